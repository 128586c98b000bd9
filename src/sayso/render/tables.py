"""A table of plain text, which a terminal and a page can both show."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions
from rich.text import Text

from sayso.render.terminal import printable, text


@dataclass(frozen=True)
class Table:
    """The first column names the row."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""

    def __rich_console__(self, _: Console, options: ConsoleOptions) -> Iterator[Text]:
        """On a narrow terminal each row becomes a sentence, where columns would cut its words."""
        if not self.rows:
            return
        yield from (Text(), text(self.title, "bold"))
        lines = [
            [" ".join(printable(c).split()) for c in row] for row in (self.columns, *self.rows)
        ]
        widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
        if sum(widths) + 2 * len(widths) <= options.max_width:
            for at, line in enumerate(lines):
                cells = (c + " " * (w - cell_len(c)) for c, w in zip(line, widths, strict=True))
                yield text("  " + "  ".join(cells).rstrip(), "" if at else "dim")
        else:
            for name, *values in lines[1:]:
                pairs = (f"{c} {v}".strip() for c, v in zip(lines[0][1:], values, strict=True) if v)
                yield text(f"  {name}: ", "bold") + text("; ".join(pairs))
        if self.note:
            yield text(f"  {self.note}", "dim")
