"""Values that are known to be secret, and where a text holds one: whole, escaped or shortened."""

import _thread
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache

from sayso.mask.settings import is_too_short, is_words, secrets_in
from sayso.mask.shapes import looks_random, starts_word

MARKER = "[secret masked by sayso]"
# How test runners, and providers that echo a key, show that they left something out.
_CUT = r"(?:\.\.\.|…|\*\*\*|\[\d+ chars\])"
_CUT_AFTER = rf"""["']? ?[\[<(]?{_CUT}"""
_CUT_BEFORE = rf"""{_CUT}[\]>)]? ?["']?\Z"""
_SPREAD = r"([{(\[,]\s*|\n[+-]?[ \t]+)\.\.\.\Z"  # as in "{...items}", which leaves nothing out
_END = 3  # the fewest characters beside a cut that are hidden
_PIECE = 12  # a random piece of this length is found with no cut beside it
_LONG_LINE = 200  # sayso cuts longer lines without a mark

# Each value, with a test of whether it is an ordinary word or number after all.
_remembered: dict[str, Callable[[str], bool] | None] = {}
_waiting: dict[str, Callable[[], None]] = {}
_loading = _thread.allocate_lock()


def remember(value: str, is_ordinary: Callable[[str], bool] | None = None) -> None:
    """Mask this value from now on. Without `is_ordinary`, short plain words are left alone."""
    for line in _lines(value, words_too=is_ordinary is not None):
        _remembered[line] = is_ordinary if is_words(line) or line.isdigit() else None


def remember_variables(
    env: Mapping[str, str], is_ordinary: Callable[[str], bool] | None = None
) -> None:
    for value in (found for name, text in env.items() for found in secrets_in(name, text)):
        remember(value, is_ordinary)


def before_masking(name: str, load: Callable[[], None]) -> None:
    """Have `load` remember its values once a text is masked, which many runs never need."""
    _waiting[name] = load


def spans(text: str, also: Iterable[str]) -> Iterator[tuple[int, int]]:
    with _loading:
        for name in list(_waiting):
            _waiting[name]()
            del _waiting[name]
    values = _remembered | dict.fromkeys((*_in_variables(tuple(os.environ.items())), *also))
    for value, is_ordinary in values.items():
        found = [span for form in _forms(value) for span in _places(text, form)]
        if found and not (is_ordinary and is_ordinary(value)):
            yield from found


def _places(text: str, value: str) -> Iterator[tuple[int, int]]:
    for offset, anchor in _anchors(value):
        at = text.find(anchor)
        while at >= 0:
            start = at - _alike(text[max(at - offset, 0) : at][::-1], value[:offset][::-1])
            end = at + _alike(text[at : at + len(value)], value[offset:])
            if _gives_away(text, start, end, value):
                yield start, end
            at = text.find(anchor, at + 1)


def _alike(one: str, other: str) -> int:
    """The length of their common start."""
    pairs = enumerate(zip(one, other, strict=False))
    return next((n for n, (a, b) in pairs if a != b), min(len(one), len(other)))


@lru_cache(maxsize=4096)
def _anchors(value: str) -> tuple[tuple[int, str], ...]:
    """Short parts of the value, one of which lies in any piece that is worth hiding."""
    size, last = _PIECE // 2, len(value) - _END
    inner = range(size, min(len(value), 200) - size + 1, size)
    return (0, value[:_END]), (last, value[last:]), *((n, value[n : n + size]) for n in inner)


def _gives_away(text: str, start: int, end: int, value: str) -> bool:
    """Whether this piece of the value is more than a likeness."""
    piece = text[start:end]
    opens, closes = starts_word(text, start), not text[end : end + 1].isalnum()
    if piece == value:
        return (opens and closes) or len(value) >= _PIECE or not value.isalnum()
    cut_after, cut_before = _is_cut_after(text, end), _is_cut_before(text, start, piece)
    is_head, is_tail = opens and value.startswith(piece), closes and value.endswith(piece)
    if (cut_after and is_head) or (cut_before and (cut_after or is_tail)):
        return True
    return _is_telling(piece, value, is_cut=cut_before or cut_after)


def _is_cut_after(text: str, end: int) -> bool:
    is_long_line = end > _LONG_LINE and "\n" not in text[end - _LONG_LINE : end]
    is_marked = re.match(_CUT_AFTER, text[end : end + 24])
    return bool(is_marked) or (is_long_line and text[end : end + 1] in "\n")


def _is_cut_before(text: str, start: int, piece: str) -> bool:
    before = text[max(start - 80, 0) : start]
    is_spread = is_words(piece) and re.search(_SPREAD, before)
    return bool(re.search(_CUT_BEFORE, before)) and not is_spread


def _is_telling(piece: str, value: str, *, is_cut: bool) -> bool:
    if len(piece) < _PIECE // 2 or is_words(piece.strip(" _.-")):
        return False
    is_most = len(piece) >= _PIECE and 3 * len(piece) >= 2 * len(value)
    return is_cut or is_most or looks_random(piece)


@lru_cache(maxsize=4096)
def _forms(value: str) -> frozenset[str]:
    """As a repr, JSON, a URL or a page spells it."""
    if re.fullmatch(r"[\w.-]*", value, re.ASCII):
        return frozenset([value])
    from html import escape
    from urllib.parse import quote, quote_plus

    raw = value.encode(errors="replace")
    in_code = (repr(value)[1:-1], repr(raw)[2:-1], json.dumps(value)[1:-1])
    return frozenset([value, *in_code, escape(value), quote(raw, safe=""), quote_plus(raw)])


@lru_cache(maxsize=8)
def _in_variables(env: tuple[tuple[str, str], ...]) -> tuple[str, ...]:
    named = (found for name, value in env for found in secrets_in(name, value))
    return tuple(line for value in named for line in _lines(value, words_too=False))


def _lines(value: str, *, words_too: bool) -> list[str]:
    """The value's lines, but for those such as "postgres" or "true" that ordinary text holds."""
    ordinary = r"-----.*" + ("" if words_too else r"|[a-z_]{,15}|[A-Za-z_.-]{,7}")
    lines = (line.strip() for line in value.splitlines() if not is_too_short(line.strip()))
    return [line for line in lines if not re.fullmatch(ordinary, line) and line not in MARKER]
