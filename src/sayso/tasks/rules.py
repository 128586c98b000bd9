"""When a task goes on, and when it stops for help. Pure functions."""

import re
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from sayso.config.schema import TasksConfig
from sayso.report import BLIND, PANEL, Finding, Report, Severity, Verdict, advisory, blocking, count
from sayso.tasks.machine import TaskEvent
from sayso.tasks.model import FailedRound, Spent, Stepped, Task

SURVIVES = 3  # rounds
REPORT_SECTIONS = ("Cause", "Evidence", "Fix")
_MARKED = re.compile(r"^[ \t*_#>-]*+QUESTION[*_]*:[\s*_]*(\S.*)", re.MULTILINE | re.DOTALL)
_SECTION = re.compile(
    r"(?:^[ \t#*]*+|(?<=[.;!?] ))(?:root )?(cause|evidence|fix)[ \t*]*+(?::|\r?$)",
    re.MULTILINE | re.IGNORECASE,
)


def blocker(rule: str, message: str, path: str | None = None) -> Finding:
    return blocking(advisory("task", rule, message, path=path, subject=rule))


def blockers(report: Report) -> list[Finding]:
    """Everything in the way of a pass, with one finding at least for each check that is."""
    found = [finding for finding in report.findings if finding.severity is Severity.BLOCKING]
    found += [
        blocker(f"{check.name}-{check.verdict}", f"{check.name}: {check.summary}")
        for check in report.checks
        if check.verdict in (Verdict.FAIL, Verdict.UNVERIFIED)
        and all(finding.check != check.name for finding in found)
        and (check.name, check.verdict) != (BLIND, Verdict.FAIL)  # its findings are the panel's
    ]
    if report.decision and report.decision.verdict is Verdict.FAIL:
        found.append(blocker("rejected", f"A person rejected this: {report.decision.reason}"))
    # An objection need not cite a line: a requirement may simply be missing.
    unmet = (
        blocker(f"{PANEL}-{answer.item}", f"Reviewer {review.reviewer}: {answer.why}")
        for review in report.reviews
        for answer in (*review.checklist, *review.requirements)
        if answer.answer == "fail" and answer.why
    )
    cited = any(finding.reviewers for finding in found)
    return found + (list(unmet) if report.verdict is Verdict.FAIL and not cited else [])


def sent_back(task: Task, work: str, found: Sequence[Finding], also: Iterable[str] = ()) -> Stepped:
    """A gate failed. `also` are the ids of earlier findings that reviewers still hold open."""
    earlier = [each for each in task.setbacks if each.round != task.spent.rounds]
    ids = {*also, *(id for finding in found for id in (finding.id, *finding.merged))}
    why = ""
    if any(each.work == work for each in earlier):
        why = "The work has stopped changing."
    elif any(sum(id in each.blockers for each in earlier) + 1 >= SURVIVES for id in ids):
        why = f"A blocker has survived {SURVIVES} rounds."
    setbacks = (*earlier, FailedRound(task.spent.rounds, work, tuple(sorted(ids))))
    task = replace(task, open=tuple(found), setbacks=setbacks, why=why)
    return TaskEvent.STUCK if why else TaskEvent.FAIL, task


def with_help(task: Task) -> Task:
    """After a rescue or an answer, blockers count anew. A tree that failed still has."""
    return replace(task, setbacks=tuple(replace(each, blockers=()) for each in task.setbacks))


def over_a_cap(counted: Spent, caps: TasksConfig, *, new_round: bool) -> str:
    if new_round and counted.rounds >= caps.max_rounds:
        return f"It has had {count(counted.rounds, 'round')} (tasks.max_rounds)."
    if counted.seconds >= caps.max_seconds:
        return f"It has taken {counted.seconds:,.0f} s (tasks.max_seconds)."
    if counted.cost and counted.cost >= caps.max_cost:
        return f"It has cost ${counted.cost:.2f} (tasks.max_cost)."
    return ""


def question(message: str, *, worked: bool) -> str:
    """What an agent asks. "Shall I add more?" after real work is politeness, and asks nothing."""
    if marked := _MARKED.search(message):
        return marked[1].strip()
    asks = not worked and re.search(r"[?？][*_)\"']*(\s|$)|？", message[-600:])
    return message.strip()[-2000:] if asks else ""


def missing_sections(report: str) -> list[str]:
    """The parts of a rescue report that are absent, or say next to nothing."""
    parts = _SECTION.split(report)
    said = {n.lower() for n, text in zip(parts[1::2], parts[2::2], strict=True) if _says(text)}
    return [name for name in REPORT_SECTIONS if name.lower() not in said]


def _says(text: str) -> bool:
    return len(re.findall(r"\w", text)) >= 10
