"""The record's reports, a line each."""

from collections.abc import Sequence
from datetime import datetime

from rich.console import RenderableType
from rich.text import Text

from sayso.render.terminal import text
from sayso.render.text import verdict_word
from sayso.report import Report


def render_history(reports: Sequence[Report]) -> RenderableType:
    """Padded lines wrap on a narrow terminal, where a table would cut its words."""
    if not reports:
        return text('The record holds no report yet. Run "sayso check".')
    rows = [_row(report) for report in reports]
    for column in zip(*rows, strict=True):
        width = max(cell.cell_len for cell in column)
        for cell in column:
            cell.pad_right(width - cell.cell_len)
    return Text("\n").join(Text("  ").join(row) for row in rows)


def _row(report: Report) -> list[Text]:
    when = datetime.fromisoformat(report.created).astimezone().strftime("%Y-%m-%d %H:%M")
    deciding = next((c for c in report.checks if c.verdict is report.verdict), None)
    said = f"{deciding.name}: {deciding.summary}".splitlines()[0] if deciding else ""
    summary = text(said, "dim")
    summary.truncate(80, overflow="crop")
    compared = " ".join(report.compared.split())
    verdict = verdict_word(report.verdict)
    return [text(report.id), text(when, "dim"), verdict, text(compared), summary]
