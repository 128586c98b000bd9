"""Paths with parameters, such as "/orders/{id:int}". Pure functions."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from urllib.parse import quote

_PARAMETER = re.compile(r"\{(\w*)(?::(\w+))?\}")
_VALUES = {"int": r"\d+", "path": ".*"}
_MADE_UP = {"uuid": "00000000-0000-4000-8000-000000000001"}


def has_parameters(pattern: str) -> bool:
    return bool(_PARAMETER.search(pattern))


def matches(pattern: str, path: str) -> bool:
    return bool(_compiled(pattern).fullmatch(path.partition("?")[0].rstrip("/")))


def best_match(patterns: Iterable[str], path: str) -> str | None:
    """ "/orders/new" is its own route, and no value for "/orders/{id}"."""
    found = (pattern for pattern in patterns if matches(pattern, path))
    return min(found, key=lambda p: (":path}" in p, p.count("{"), -len(p)), default=None)


def parent(pattern: str) -> str:
    """Where the values of its last parameter are mostly listed: "/orders" for "/orders/{id}"."""
    return pattern[: pattern.rindex("{")].rpartition("/")[0] or "/"


def from_record(pattern: str, listed_at: str, record: Mapping[str, str]) -> str | None:
    """The path of an item of the list that the pattern's parent answered with."""
    last = list(_PARAMETER.finditer(pattern))[-1]
    ending = re.split(r"_|(?=[A-Z])", last[1])[-1].lower()  # "id", for "order_id" and "orderId"
    key = next((key for key in (last[1], ending, "id", "_id", "slug") if record.get(key)), None)
    if key is None:
        return None
    return f"{listed_at.rstrip('/')}/{quote(record[key], safe='')}{pattern[last.end() :]}"


def guess(pattern: str) -> str:
    return _PARAMETER.sub(lambda found: _MADE_UP.get(found[2], "1"), pattern)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    pieces = _PARAMETER.split(pattern.rstrip("/"))
    values = [*(_VALUES.get(kind, "[^/]+") for kind in pieces[2::3]), ""]
    return re.compile("".join(re.escape(t) + v for t, v in zip(pieces[::3], values, strict=True)))
