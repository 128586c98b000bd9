"""The sentences that a Markdown message says in its own voice."""

from __future__ import annotations

from sayso.guard.claims.words import Sentence, sentences_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

# Past this many characters outside code blocks, the middle of a message is not read.
MAX_PROSE = 40_000
_MAX_LINE = 4_000
_OUTPUT_LINES = 6  # A runner's summary is at the end of its output.


class ProseLine:
    """A line of prose, or a code block, and the sentences that introduce it."""

    __slots__ = ("is_code", "leads", "sentences")

    def __init__(self, text: str, leads: tuple[Sentence, ...], is_code: bool = False) -> None:
        self.sentences = [each for line in text.split("\n") for each in sentences_in(line)]
        self.leads = leads
        self.is_code = is_code


def lines_of(message: str) -> Iterator[ProseLine]:
    heading: tuple[Sentence, ...] = ()
    lead: tuple[Sentence, ...] = ()  # "Next steps:", which governs the list or block under it
    parent: tuple[Sentence, ...] = ()  # the same, for the items nested in an item
    lead_is_open, is_top = False, True
    rows = _within_limit(_rows(message))
    for (raw, is_code), (following, _) in zip(rows, [*rows[1:], ("", False)], strict=False):
        text = raw.strip()
        if is_code:
            yield ProseLine(text, lead + parent, is_code=True)
            lead_is_open = False
            continue
        if text.startswith(">") or _is_rule(text):
            lead_is_open = False
            continue
        item = _list_item(text)
        if item is not None and item.startswith("[ ]"):
            continue
        is_nested = raw[0].isspace()
        is_table = text.startswith("|")
        is_heading = text.startswith("#") and text.lstrip("#").startswith(" ")
        if is_heading:
            heading = ()
        if is_heading or not (item is not None or is_nested or is_table or lead_is_open):
            lead = ()
        if not is_nested:
            parent = ()
        line = ProseLine(text.strip("#| ") if item is None else item, heading + lead + parent)
        last = tuple(line.sentences[-1:])
        lead_is_open = False
        if is_table and _is_rule(following.strip()):
            lead += last
            continue
        for sentence in line.sentences:
            sentence.is_top = is_top and item is None and not is_table
        is_top = is_top and is_heading
        yield line
        introduces = text.rstrip("*_").endswith((":", "："))
        if is_heading:
            heading = last
        elif item is not None:
            parent = last if introduces and not is_nested else parent
        elif not (is_nested or is_table):
            lead, lead_is_open = last, introduces


def _rows(message: str) -> list[tuple[str, bool]]:
    """Lines with content, and whether each is code. A code block is one row: its last lines."""
    rows: list[tuple[str, bool]] = []
    block: list[str] = []
    fence = ""
    for line in [*message.removeprefix("\ufeff").splitlines(), None]:
        text = fence if line is None else line.strip()
        opener = _list_item(text) or text
        if fence and text.startswith(fence) and not text.strip(fence[0]):
            rows.append(("\n".join(code[:200] for code in block[-_OUTPUT_LINES:]), True))
            fence, block = "", []
        elif not text or line is None:
            continue
        elif fence:
            block.append(text)
        elif opener.startswith(("```", "~~~")) and opener[0] not in opener.lstrip(opener[0]):
            fence = opener[: len(opener) - len(opener.lstrip(opener[0]))]
        else:
            rows += [(piece, False) for piece in _pieces(line.rstrip()) if piece.strip()]
    return rows


def _pieces(line: str) -> Iterator[str]:
    """A very long line, cut between sentences where that is possible."""
    start = 0
    while len(line) - start > _MAX_LINE:
        limit = start + _MAX_LINE
        end = line.rfind(". ", start + _MAX_LINE // 2, limit) + 1 or limit
        yield line[start:end]
        start = end
    yield line[start:]


def _within_limit(rows: list[tuple[str, bool]]) -> list[tuple[str, bool]]:
    """Agents put their claims first or last."""
    size = sum(len(text) for text, _ in rows)
    kept, position = [], 0
    for row in rows:
        if position < MAX_PROSE // 2 or position + len(row[0]) > size - MAX_PROSE // 2:
            kept.append(row)
        position += len(row[0])
    return kept


def _list_item(text: str) -> str | None:
    marker, _, rest = text.partition(" ")
    numbered = marker.endswith((".", ")")) and marker[:-1].isdigit()
    return rest.strip() if numbered or marker in ("-", "*", "+", "•", "·") else None


def _is_rule(text: str) -> bool:
    return "--" in text and not text.strip("|-: ")
