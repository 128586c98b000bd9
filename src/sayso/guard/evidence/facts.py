"""From events to the facts that bear on a claim: runs with their outcomes, and changes."""

from __future__ import annotations

import posixpath
import shlex
from collections import namedtuple

from sayso.agents.model import AgentMessage, FileEdit, Gap, Prompt, RanCommand
from sayso.guard.claims.model import ClaimKind
from sayso.guard.evidence import changes
from sayso.guard.evidence.classify import ANY, PASSIVE, CommandPurpose, jobs_of
from sayso.guard.evidence.outcomes import CommandLine, StepOutcome
from sayso.guard.evidence.steps import steps_of
from sayso.guard.evidence.summaries import shortened

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping

    from sayso.agents.model import Event

    Configured = list[tuple[list[str], ClaimKind]]

_CONFIGURED = {"test": ClaimKind.TESTS, "lint": ClaimKind.LINT, "build": ClaimKind.BUILD}
LOOKED = CommandPurpose(ClaimKind.VERIFIED, "look")  # a command that only reads


class ObservedRun(
    namedtuple(
        "ObservedRun",
        "job outcome time fresh_until line evidence rerun cwd counts failed cut",
        defaults=("", "", "", (), frozenset(), False),
    )
):
    __slots__ = ()

    job: CommandPurpose
    outcome: StepOutcome
    time: float
    fresh_until: float  # a change later than this makes it stale
    line: str
    evidence: str
    rerun: str
    cwd: str
    counts: tuple[int, ...]
    failed: frozenset[str]
    cut: bool  # a filter may have dropped some of its summaries


class SourceEdit(namedtuple("SourceEdit", "time what certain")):
    __slots__ = ()

    time: float
    what: str  # a file's name, or if it is not certain, the command
    certain: bool


Fact = ObservedRun | SourceEdit | Prompt | AgentMessage | Gap


def facts_of(
    events: Iterable[Event], root: str = "", commands: Mapping[str, str | None] | None = None
) -> Iterator[Fact]:
    """Newest first, like the events. A fact keeps a few lines of its command's output at most."""
    configured = [
        (step.words, kind)
        for name, kind in _CONFIGURED.items()
        for step in steps_of((commands or {}).get(name) or "")
        if step.words and step.words[0] not in PASSIVE
    ]
    for event in events:
        if isinstance(event, RanCommand):
            yield from reversed(list(_of_command(event, root or event.cwd, configured)))
        elif not isinstance(event, FileEdit):
            yield event
        elif changes.is_source(event.path, root):
            yield SourceEdit(event.time, posixpath.basename(event.path.replace("\\", "/")), True)


def _of_command(
    command: RanCommand, root: str, configured: Configured
) -> Iterator[ObservedRun | SourceEdit]:
    steps, cwd, began = steps_of(command.command), command.cwd, command.started or command.time
    line = CommandLine(command, steps, [_jobs(step.words, configured) for step in steps])
    if not steps and command.command.strip():
        yield SourceEdit(began, "a command too long to read", False)
    elif not any(line.jobs):
        forged = _quote(line.forged())
        job, outcome = (
            (CommandPurpose(ClaimKind.TESTS, "echo"), StepOutcome.FORGED)
            if forged
            else (LOOKED, None)
        )
        time, shown = command.time, shortened(command.command)
        yield ObservedRun(job, outcome or StepOutcome.PASSED, time, time, shown, forged)
    for at, step in enumerate(steps):
        if line.names[at] == "cd" and step.words[1:]:
            cwd = posixpath.normpath(posixpath.join(cwd, step.words[1]))
        in_project = cwd == command.cwd or changes.is_source(posixpath.join(cwd, "_"), root)
        for job in line.jobs[at]:
            # Tests in a scratch folder say nothing of the project's.
            if run := _run(
                line, at, job if in_project else CommandPurpose(ClaimKind.VERIFIED, job.tool), cwd
            ):
                yield run
        paths = [
            path if path[:1] in "~$" else posixpath.join(cwd, path)
            for path in changes.written_by(step)
            if not (line.jobs[at] and path in step.writes)  # a program's own log
        ]
        if written := [path for path in paths if changes.is_source(path, root)]:
            yield SourceEdit(command.time, posixpath.basename(written[0]), True)
        elif in_project and (what := changes.possible_writer(step, command.command)):
            yield SourceEdit(began, what, False)


def _run(line: CommandLine, at: int, job: CommandPurpose, cwd: str) -> ObservedRun | None:
    command, step, summary = line.command, line.steps[at], line.summary(job)
    outcome = line.outcome(at, job)
    if outcome is None:
        return None
    rows = {StepOutcome.PASSED: summary.good, StepOutcome.EMPTY: summary.empty}.get(outcome)
    if rows is None:
        rows = summary.bad or line.rows[-4:]
    if outcome is StepOutcome.FAILED and not rows:
        rows = ["(no output, and a status other than 0)"]
    # A line can format or generate files before it tests them, so its end is what counts, unless
    # something else could have changed them meanwhile.
    followed = any(job.kind is ClaimKind.VERIFIED for jobs in line.jobs[at + 1 :] for job in jobs)
    until = ((command.background or followed) and command.started) or command.time
    rerun = step.text
    if cwd != command.cwd:
        rerun = f"cd {shlex.quote(cwd)} && {rerun}"
    run = ObservedRun(
        job, outcome, command.time, until, shortened(command.command), _quote(rows), rerun, cwd
    )
    return run._replace(counts=tuple(summary.counts), failed=summary.failed, cut=step.piped)


def _jobs(words: list[str], configured: Configured) -> list[CommandPurpose]:
    """The project's own test command is the whole suite, whatever it is called or selects."""
    jobs = jobs_of(words)
    for start, kind in configured:
        if jobs and start in (words[: len(start)], _after_dashes(words)):
            tool = next((job.tool for job in jobs if job.kind is kind), None)
            added = words[len(start) :] if words[: len(start)] == start else []
            more = tuple(word for word in added if not word.startswith("-"))
            if not (added and tool):
                others = [job for job in jobs if job.kind not in (kind, ClaimKind.VERIFIED)]
                jobs = [
                    CommandPurpose(kind, kind.value if tool in (ANY, None) else tool, more),
                    *others,
                ]
    return jobs


def _after_dashes(words: list[str]) -> list[str]:
    return words[3:] if words[1:3] == ["run", "--"] else []


def _quote(rows: list[str]) -> str:
    rows = list(dict.fromkeys(rows))
    return "\n".join(rows if len(rows) <= 5 else rows[:3] + rows[-2:])
