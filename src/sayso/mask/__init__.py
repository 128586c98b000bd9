"""Finding and hiding secret values. Standard library only, because the guard's hook uses it."""

from collections.abc import Iterable

from sayso.mask import known
from sayso.mask.known import MARKER, before_masking, remember, remember_variables
from sayso.mask.shapes import (
    ASSIGNED,
    AWS_KEY_ID,
    PRIVATE_KEY,
    URL_PASSWORD,
    Secret,
    find,
    is_stand_in,
    looks_random,
)

__all__ = [
    "ASSIGNED",
    "AWS_KEY_ID",
    "MARKER",
    "PRIVATE_KEY",
    "URL_PASSWORD",
    "Secret",
    "before_masking",
    "find",
    "find_known",
    "is_stand_in",
    "looks_random",
    "mask",
    "remember",
    "remember_variables",
]


def find_known(text: str) -> list[Secret]:
    """Where the text holds a value of the user's own files or variables, whatever its looks."""
    return [Secret(*span, "one of your own settings") for span in sorted(known.spans(text, ()))]


def mask(text: str, also: Iterable[str] = ()) -> str:
    """The text with `MARKER` for each secret value. Quotes and line numbers stay.

    `also` are values to hide in this text alone.
    """
    spans = [(secret.start, secret.end) for secret in find(text)]
    spans += known.spans(text, also)
    pieces, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [text[done:start], MARKER]
        done = max(done, end)
    return "".join(pieces) + text[done:]
