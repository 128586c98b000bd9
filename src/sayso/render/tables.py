"""A table of plain text, which a terminal and a page can both show."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions
from rich.text import Text

from sayso.render.terminal import padded, printable, text, verbatim
from sayso.translation import translate


@dataclass(frozen=True)
class Table:
    """The first column names the row."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    has_names: bool = True  # in its first column, and not sayso's words

    def shown(self, row: Sequence[str]) -> list[str]:
        return [row[0] if self.has_names else translate(row[0]), *map(translate, row[1:])]

    def __rich_console__(self, _: Console, options: ConsoleOptions) -> Iterator[Text]:
        """On a narrow terminal each row becomes a sentence, where columns would cut its words."""
        if not self.rows:
            return
        yield from (Text(), text(self.title, "bold"))
        rows = (map(translate, self.columns), *map(self.shown, self.rows))
        lines = [[" ".join(printable(cell).split()) for cell in row] for row in rows]
        widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
        if sum(widths) + 2 * len(widths) <= options.max_width:
            for at, line in enumerate(lines):
                cells = (padded(c, w) for c, w in zip(line, widths, strict=True))
                yield verbatim("  " + "  ".join(cells).rstrip(), "" if at else "dim")
        else:
            for name, *values in lines[1:]:
                pairs = (f"{c} {v}".strip() for c, v in zip(lines[0][1:], values, strict=True) if v)
                yield verbatim(f"  {name}: ", "bold") + verbatim("; ".join(pairs))
        if self.note:
            yield text(f"  {self.note}", "dim")
