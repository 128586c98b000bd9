"""The record's reports, a line each."""

from collections.abc import Sequence
from datetime import datetime

from rich.console import RenderableType
from rich.table import Table

from sayso.render.terminal import text
from sayso.render.text import verdict_word
from sayso.report import Report


def render_history(reports: Sequence[Report]) -> RenderableType:
    if not reports:
        return text('The record holds no report yet. Run "sayso check".')
    table = Table.grid(padding=(0, 2))
    for _ in range(3):
        table.add_column(no_wrap=True)
    for report in reports:
        when = datetime.fromisoformat(report.created).astimezone().strftime("%Y-%m-%d %H:%M")
        deciding = next((c for c in report.checks if c.verdict is report.verdict), None)
        said = f"{deciding.name}: {deciding.summary}".splitlines()[0][:80] if deciding else ""
        row = (text(report.id), text(when, "dim"), verdict_word(report.verdict))
        table.add_row(*row, text(report.compared), text(said, "dim"))
    return table
