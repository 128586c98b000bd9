"""Requirements as numbered items, so that each can be answered on its own."""

import re
from collections.abc import Iterable, Iterator

from sayso.mask import mask

_LISTED = re.compile(r"(?:[-*+•]|\d{1,3}[.)])[ \t]+(?=\S)")
_FENCE = re.compile(r"\s*(```|~~~)")
_LEADS_IN = re.compile(r"#{1,6} [^\n]*|\*\*[^\n]*\*\*|[^\n]*[:：]")


def itemise(texts: Iterable[str]) -> tuple[str, ...]:
    """An item for each paragraph or top-level entry of a list. No word is lost."""
    return tuple(item for text in texts for item in _items(mask(text)))


def _items(text: str) -> list[str]:
    items: list[str] = []
    heading = ""
    for block in filter(None, _blocks(text.removeprefix("\ufeff"))):
        if _LEADS_IN.fullmatch(block):
            heading += f"{block}\n"
        elif items and not heading and (block[0].isspace() or _FENCE.match(block)):
            items[-1] += f"\n{block}"  # an example belongs to what it follows
        else:
            items.append(heading + block)
            heading = ""
    return [*items, heading.rstrip()] if heading else items


def _blocks(text: str) -> Iterator[str]:
    lines: list[str] = []
    fenced = False
    for line in map(str.rstrip, text.splitlines()):
        if fenced:
            lines.append(line)
        elif not line or _LISTED.match(line):
            yield "\n".join(lines)
            lines = [_LISTED.sub("", line, 1)] if line else []
        else:
            lines.append(line)
        fenced ^= bool(_FENCE.match(line))
    yield "\n".join(lines)
