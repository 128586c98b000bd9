"""One configuration file, from bytes to checked settings, with errors that name the key."""

import difflib
import re
import tomllib
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import inspect

from sayso.config.schema import Config
from sayso.errors import UsageError

MAX_BYTES = 256 * 1024
MAX_NESTING = 32
_DEEP_KEY = re.compile(rf"^[ \t\[]*(?:[\w\"'-]+[ \t]*\.[ \t]*){{{MAX_NESTING}}}", re.MULTILINE)
_TOML_WORDS = {
    "str": "text in quotes",
    "object": "a table",
    "array": "a list",
    "float": "a number",
    "int": "a whole number",
    "bool": "true or false",
}


def parse(content: bytes, origin: str) -> dict[str, Any]:
    """The file's settings, all of them known and of the right type."""
    if len(content) > MAX_BYTES:
        raise UsageError(f"{origin} is over {MAX_BYTES // 1024} KB. Is it the right file?")
    try:
        text = content.decode("utf-8-sig")
        if _DEEP_KEY.search(text):
            raise RecursionError
        settings = tomllib.loads(text)
        msgspec.convert(settings, Config)
    except UnicodeDecodeError as error:
        raise UsageError(f"{origin} is not UTF-8 text. Save it again as UTF-8.") from error
    except RecursionError as error:
        raise UsageError(f"{origin} nests over {MAX_NESTING} levels. Flatten it.") from error
    except msgspec.ValidationError as error:
        raise UsageError(f"{origin}: {_explain(str(error))}") from error
    except ValueError as error:
        raise UsageError(f"{origin} is not valid TOML: {error}. Correct that line.") from error
    return settings


def _explain(error: str) -> str:
    problem, _, place = error.partition(" - at `$.")
    place = place.rstrip("`")
    table = re.sub(r"\[.*?\]", "", place)
    known = dict(_keys(inspect.type_info(Config)))
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", problem, re.DOTALL):
        key = f"{place}.{unknown[1]}".lstrip(".")
        return f'unknown key "{key}". {_suggestion(unknown[1], table, list(known))}'
    if choices := _choices(known.get(table)):
        return f'"{place}" must be one of {", ".join(choices)}, in quotes and in lower case.'
    problem = re.sub(
        r"Expected `str` matching regex .*", "is empty; fill it in or remove it", problem
    )
    problem = re.sub(r"`(\w+)(?: \| null)?`", lambda m: _TOML_WORDS.get(m[1], m[1]), problem)
    return f'"{place}": {problem[:1].lower()}{problem[1:]}.'


def _suggestion(key: str, table: str, known: list[str]) -> str:
    beside = [name.rpartition(".")[2] for name in known if name.rpartition(".")[0] == table]
    if close := difflib.get_close_matches(key.lower(), beside, 1, cutoff=0.7):
        return f'Did you mean "{close[0]}"?'
    if homes := [name for name in known if name.rpartition(".")[2] == key.lower()]:
        return f'It belongs elsewhere: did you mean "{homes[0]}"?'
    return f"The keys there are {', '.join(beside)}."


def _keys(kind: inspect.Type, prefix: str = "") -> Iterator[tuple[str, inspect.Type]]:
    if isinstance(kind, inspect.StructType):
        for field in kind.fields:
            yield prefix + field.encode_name, field.type
            yield from _keys(field.type, f"{prefix}{field.encode_name}.")
    for inner in _within(kind):
        yield from _keys(inner, prefix)


def _choices(kind: inspect.Type | None) -> list[str]:
    if isinstance(kind, inspect.LiteralType):
        return [f'"{value}"' for value in kind.values]
    optional = isinstance(kind, inspect.UnionType)
    return [choice for inner in _within(kind) if optional for choice in _choices(inner)]


def _within(kind: inspect.Type | None) -> tuple[inspect.Type, ...]:
    if isinstance(kind, inspect.VarTupleType):
        return (kind.item_type,)
    return kind.types if isinstance(kind, inspect.UnionType) else ()
