"""Tasks for a terminal, and an approved one for a pull request."""

import re
from collections.abc import Sequence

from msgspec import Struct
from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from sayso.render.markdown import COMMENT_BYTES, render_markdown
from sayso.render.terminal import grid, printable, text, verbatim
from sayso.render.text import STYLES, finding_lines
from sayso.render.wording import duration
from sayso.report import SCHEMA, Finding, Report, Verdict, count
from sayso.translation import translate, translate_lines

MAX_REQUIREMENTS = 20_000  # characters of them in a pull request


class TaskSummary(Struct, frozen=True, kw_only=True):
    """The JSON of a task. Its first five fields are a contract."""

    schema: int = SCHEMA
    id: str
    state: str
    branch: str
    verdict: Verdict
    title: str
    running: bool
    why: str  # it waits, or has halted
    question: str
    open: tuple[Finding, ...]
    report: str | None  # the latest run's id
    rounds: int
    seconds: float
    cost: float  # US dollars, as far as it is known
    worktree: str
    kept: tuple[str, ...]  # files that were made in a removed worktree, and are on no commit
    record: str
    pull_request: str | None
    next: tuple[str, ...]  # commands


def render_task(task: TaskSummary) -> RenderableType:
    spent = f"{count(task.rounds, 'round')}, {duration(task.seconds)}, ${task.cost:.2f}"
    said = (translate_lines(task.why), task.question, task.pull_request)
    lines = [verbatim(words) for words in said if words]
    lines += finding_lines(task.open, full=False)
    facts = {
        "Branch": f"{task.branch} ({translate(spent)})",
        "Record": task.record,
        "Kept": kept_files(task.kept),
        "Details": f"sayso show {task.report}" if task.report else "",
        "Next": "\n".join(task.next),
    }
    rows = grid(1, gap=2)
    for name, value in facts.items():
        if value:
            rows.add_row(text(name, "dim"), verbatim(value))
    middle = [Padding(Group(*lines), (1, 0, 0, 2), expand=False)] if lines else []
    return Group(_state(task) + verbatim(f"  {task.id}  {task.title}"), *middle, Text(), rows)


def kept_files(paths: Sequence[str]) -> str:
    more = [translate(f"and {len(paths) - 10:,} more")] if len(paths) > 10 else []
    return "\n".join([*paths[:10], *more])


def render_table(tasks: Sequence[TaskSummary]) -> RenderableType:
    if not tasks:
        return text('There is no task yet. Make one with "sayso task new".')
    table = Table(box=None, pad_edge=False, header_style="dim")
    table.add_column(text("task"), no_wrap=True)
    for title in ("state", "rounds", "time", "cost", "requirement"):
        table.add_column(text(title), overflow="fold")
    for task in tasks:
        cells = (str(task.rounds), duration(task.seconds), f"${task.cost:.2f}")
        table.add_row(text(task.id), _state(task), *map(text, cells), verbatim(task.title))
    return table


def pull_request_body(requirements: str, report: Report) -> str:
    evidence = render_markdown(report, COMMENT_BYTES - MAX_REQUIREMENTS)
    return f"## {translate('Requirements')}\n\n{_fenced(requirements)}\n\n{evidence}"


def _fenced(content: str) -> str:
    """In a fence, nothing is a link, a mention or an order to close an issue."""
    content = printable(content.strip())[:MAX_REQUIREMENTS]
    content = re.sub(r"`{20,}", "`" * 20, content)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", content))])
    return f"{fence}text\n{content}\n{fence}"


def _state(task: TaskSummary) -> Text:
    if task.running:
        return text(f"{task.state} (running)", "bold cyan")
    return text(task.state, f"bold {STYLES[task.verdict][1]}")
