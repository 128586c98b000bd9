"""The sentences that a Markdown message says in its own voice."""

from collections.abc import Iterator
from itertools import takewhile

from sayso.guard.claims.words import Sentence, sentences_in

# Past this many characters outside code blocks, the middle of a message is not read.
MAX_PROSE = 40_000
_MAX_LINE = 4_000
_OUTPUT_LINES = 6  # A runner's summary is at the end of its output.
_HEADING, _ITEM, _TABLE, _TEXT = "heading", "item", "table", "text"


class ProseLine:
    """A line of prose, or a code block, and the sentences that introduce it."""

    def __init__(self, text: str, leads: tuple[Sentence, ...], is_code: bool = False) -> None:
        self.sentences = [each for line in text.split("\n") for each in sentences_in(line)]
        self.leads = leads
        self.is_code = is_code
        self.is_listed = False  # an item of a list, or a row of a table


class _MessageOutline:
    """What introduces the next line."""

    def __init__(self) -> None:
        self.heading: tuple[Sentence, ...] = ()
        self.lead: tuple[Sentence, ...] = ()  # "Next steps:", above a list or a block
        self.parent: tuple[Sentence, ...] = ()  # the same, for the items nested in an item
        self.lead_is_open = False  # it ended with a colon, and nothing has followed yet
        self.is_top = True

    def read(self, raw: str, following: str) -> Iterator[ProseLine]:
        text, is_nested = raw.strip(), raw[0].isspace()
        shape = _shape(text)
        self._close(shape, is_nested)
        content = _list_item(text) or text.strip("#| ")
        line = ProseLine(content, self.heading + self.lead + self.parent)
        if shape == _TABLE and _is_rule(following.strip()):  # the names of its columns
            self.lead += tuple(line.sentences[-1:])
            return
        line.is_listed = shape in (_ITEM, _TABLE)
        for sentence in line.sentences:
            sentence.is_top = self.is_top and shape in (_HEADING, _TEXT)
        self.is_top &= shape == _HEADING
        yield line
        if shape == _HEADING or not is_nested:
            self._open(shape, tuple(line.sentences[-1:]), text.rstrip("*_").endswith((":", "：")))

    def _close(self, shape: str, is_nested: bool) -> None:
        if shape == _HEADING:
            self.heading = self.lead = ()
        if shape == _TEXT and not is_nested and not self.lead_is_open:
            self.lead = ()
        if not is_nested:
            self.parent = ()
        self.lead_is_open = False

    def _open(self, shape: str, last: tuple[Sentence, ...], has_colon: bool) -> None:
        if shape == _HEADING:
            self.heading = last
        elif shape == _ITEM and has_colon:
            self.parent = last
        elif shape == _TEXT:
            self.lead, self.lead_is_open = last, has_colon


def lines_of(message: str) -> Iterator[ProseLine]:
    outline, rows = _MessageOutline(), _within_limit(_rows(message))
    for (raw, is_code), (following, _) in zip(rows, [*rows[1:], ("", False)], strict=False):
        text = raw.strip()
        if is_code:
            yield ProseLine(text, outline.lead + outline.parent, is_code=True)
        if is_code or text.startswith(">") or _is_rule(text):
            outline.lead_is_open = False
        elif not _list_item(text).startswith("[ ]"):
            yield from outline.read(raw, following)


def _shape(text: str) -> str:
    if text.startswith("#") and text.lstrip("#").startswith(" "):
        return _HEADING
    return _ITEM if _list_item(text) else _TABLE if text.startswith("|") else _TEXT


def _rows(message: str) -> list[tuple[str, bool]]:
    """Lines with content, and whether each is code. A code block is one row: its last lines."""
    rows: list[tuple[str, bool]] = []
    lines = iter(message.removeprefix("\ufeff").splitlines())
    for line in lines:
        opener = _list_item(line.strip()) or line.strip()
        if opener.startswith(("```", "~~~")) and opener[0] not in opener.lstrip(opener[0]):
            rows.append((_block(lines, opener[: opener.count(opener[0])]), True))
        else:
            rows += [(piece, False) for piece in _pieces(line.rstrip()) if piece.strip()]
    return rows


def _block(lines: Iterator[str], fence: str) -> str:
    texts = filter(None, map(str.strip, lines))
    block = list(takewhile(lambda text: text.strip(fence[0]) or len(text) < len(fence), texts))
    return "\n".join(code[:200] for code in block[-_OUTPUT_LINES:])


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
    read, position = [], 0
    for row in rows:
        if position < MAX_PROSE // 2 or position + len(row[0]) > size - MAX_PROSE // 2:
            read.append(row)
        position += len(row[0])
    return read


def _list_item(text: str) -> str:
    """What follows the bullet or number, if there is one."""
    marker, _, rest = text.partition(" ")
    numbered = marker.endswith((".", ")")) and marker[:-1].isdigit()
    return rest.strip() if numbered or marker in ("-", "*", "+", "•", "·") else ""


def _is_rule(text: str) -> bool:
    return "--" in text and not text.strip("|-: ")
