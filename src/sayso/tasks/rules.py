"""When a task goes on, and when it stops for help. Pure functions."""

import re
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from sayso.config.schema import TasksConfig
from sayso.report import (
    BLIND,
    PANEL,
    Finding,
    FollowUp,
    Report,
    Severity,
    Verdict,
    advisory,
    blocking,
    count,
)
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
    found += _failed_checks(report, {finding.check for finding in found})
    if report.decision and report.decision.verdict is Verdict.FAIL:
        found.append(blocker("rejected", f"A person rejected this: {report.decision.reason}"))
    if report.verdict is Verdict.FAIL and not any(finding.reviewers for finding in found):
        found += _unmet(report)
    return found


def _failed_checks(report: Report, explained: set[str]) -> Iterator[Finding]:
    for check in report.checks:
        is_the_panels = (check.name, check.verdict) == (BLIND, Verdict.FAIL)  # as are its findings
        failed = check.verdict in (Verdict.FAIL, Verdict.UNVERIFIED)
        if failed and check.name not in explained and not is_the_panels:
            yield blocker(f"{check.name}-{check.verdict}", f"{check.name}: {check.summary}")


def _unmet(report: Report) -> Iterator[Finding]:
    """An objection need not cite a line: a requirement may simply be missing."""
    for review in report.reviews:
        for answer in (*review.checklist, *review.requirements):
            if answer.answer == "fail" and answer.why:
                yield blocker(f"{PANEL}-{answer.item}", f"Reviewer {review.reviewer}: {answer.why}")


def sent_back(
    task: Task, work: str, found: Sequence[Finding], followed_up: Iterable[FollowUp] = ()
) -> Stepped:
    """A gate failed. An earlier finding that reviewers still hold open counts as found again."""
    earlier = [each for each in task.setbacks if each.round != task.spent.rounds]
    ids = {id for finding in found for id in (finding.id, *finding.merged)}
    ids |= {each.id for each in followed_up if each.status == "open"}
    why = _why_stuck(earlier, work, ids)
    setbacks = (*earlier, FailedRound(task.spent.rounds, work, tuple(sorted(ids))))
    task = replace(task, open=tuple(found), setbacks=setbacks, why=why)
    return TaskEvent.STUCK if why else TaskEvent.FAIL, task


def _why_stuck(earlier: Sequence[FailedRound], work: str, ids: set[str]) -> str:
    if any(each.work == work for each in earlier):
        return "The work has stopped changing."
    survived = any(sum(id in each.blockers for each in earlier) + 1 >= SURVIVES for id in ids)
    return f"A blocker has survived {SURVIVES} rounds." if survived else ""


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
    present = {n.lower() for n, text in zip(parts[1::2], parts[2::2], strict=True) if _says(text)}
    return [name for name in REPORT_SECTIONS if name.lower() not in present]


def _says(text: str) -> bool:
    return len(re.findall(r"\w", text)) >= 10
