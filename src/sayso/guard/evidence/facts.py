"""From events to the facts that bear on a claim: runs with their outcomes, and changes."""

import posixpath
from collections import namedtuple
from collections.abc import Iterable, Iterator, Mapping

from sayso import shell
from sayso.agents.model import AgentMessage, Event, FileEdit, Gap, Prompt, RanCommand
from sayso.guard.claims.model import ClaimKind
from sayso.guard.evidence import changes
from sayso.guard.evidence.outcomes import CommandLine, StepOutcome
from sayso.guard.evidence.steps import steps_of
from sayso.guard.evidence.summaries import shortened
from sayso.programs import tools
from sayso.programs.classify import CommandPurpose, purposes_of

Configured = list[tuple[list[str], ClaimKind]]

_CONFIGURED = {"test": ClaimKind.TESTS, "lint": ClaimKind.LINT, "build": ClaimKind.BUILD}
LOOKED = CommandPurpose(ClaimKind.VERIFIED, "look")  # a command that only reads


class ObservedRun(
    namedtuple(
        "ObservedRun",
        "purpose outcome time fresh_until line evidence rerun cwd counts failed cut",
        defaults=("", "", "", (), frozenset(), False),
    )
):
    __slots__ = ()

    purpose: CommandPurpose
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
    configured = _configured(commands or {})
    for event in events:
        if isinstance(event, RanCommand):
            yield from reversed(list(_of_command(event, root or event.cwd, configured)))
        elif not isinstance(event, FileEdit):
            yield event
        elif changes.is_source(event.path, root):
            yield SourceEdit(event.time, posixpath.basename(event.path.replace("\\", "/")), True)


def _configured(commands: Mapping[str, str | None]) -> Configured:
    return [
        (step.words, kind)
        for name, kind in _CONFIGURED.items()
        for step in steps_of(commands.get(name) or "")
        if step.name not in ("", *tools.PASSIVE)
    ]


def _of_command(
    command: RanCommand, root: str, configured: Configured
) -> Iterator[ObservedRun | SourceEdit]:
    steps, cwd = steps_of(command.command), command.cwd
    line = CommandLine(command, steps, [_purposes(step.words, configured) for step in steps])
    if not any(line.purposes):
        yield _of_idle_line(line)
    for at, step in enumerate(steps):
        if step.name == "cd" and step.words[1:]:
            cwd = posixpath.normpath(posixpath.join(cwd, step.words[1]))
        in_project = cwd == command.cwd or changes.is_source(posixpath.join(cwd, "_"), root)
        for purpose in line.purposes[at]:
            # Tests in a scratch folder say nothing of the project's.
            counted = purpose if in_project else CommandPurpose(ClaimKind.VERIFIED, purpose.tool)
            yield from _run(line, at, counted, cwd)
        yield from _edit(line, at, cwd, root, in_project)


def _of_idle_line(line: CommandLine) -> ObservedRun | SourceEdit:
    """A line that checks nothing."""
    command = line.command
    if not line.steps and command.command.strip():
        return SourceEdit(command.started or command.time, "a command too long to read", False)
    run = ObservedRun(
        LOOKED, StepOutcome.PASSED, command.time, command.time, shortened(command.command)
    )
    if forged := line.forged():
        echo = CommandPurpose(ClaimKind.TESTS, "echo")
        return run._replace(purpose=echo, outcome=StepOutcome.FORGED, evidence=_quote(forged))
    return run


def _edit(
    line: CommandLine, at: int, cwd: str, root: str, in_project: bool
) -> Iterator[SourceEdit]:
    command, step = line.command, line.steps[at]
    redirected = [] if line.purposes[at] else step.writes  # else a program's own log
    for path in changes.written_by(step) + redirected:
        if changes.is_source(path if path[:1] in "~$" else posixpath.join(cwd, path), root):
            yield SourceEdit(command.time, posixpath.basename(path), True)
            return
    if in_project and (what := changes.possible_writer(step, command.command)):
        yield SourceEdit(command.started or command.time, what, False)


def _run(line: CommandLine, at: int, purpose: CommandPurpose, cwd: str) -> Iterator[ObservedRun]:
    command, step, summary = line.command, line.steps[at], line.summary(purpose)
    if outcome := line.outcome(at, purpose):
        yield ObservedRun(
            purpose,
            outcome,
            command.time,
            _fresh_until(line, at),
            shortened(command.command),
            _quote(line.evidence(purpose, outcome)),
            step.text if cwd == command.cwd else f"cd {shell.quote(cwd)} && {step.text}",
            cwd,
            tuple(summary.counts),
            summary.failed,
            step.piped,
        )


def _fresh_until(line: CommandLine, at: int) -> float:
    """A line can format or generate files before it tests them, so its end is what counts.

    That is, unless something else could have changed them meanwhile.
    """
    command, later = line.command, line.purposes[at + 1 :]
    followed = any(each.kind is ClaimKind.VERIFIED for step in later for each in step)
    return ((command.background or followed) and command.started) or command.time


def _purposes(words: list[str], configured: Configured) -> list[CommandPurpose]:
    """The project's own test command is the whole suite, whatever it is called or selects."""
    found = purposes_of(words)
    for start, kind in configured if found else ():
        if words[: len(start)] == start:
            found = _as_configured(found, kind, words[len(start) :])
        elif words[1:] == ["run", "--", *start]:
            found = _as_configured(found, kind, [])
    return found


def _as_configured(
    found: list[CommandPurpose], kind: ClaimKind, added: list[str]
) -> list[CommandPurpose]:
    tool = {each.kind: each.tool for each in reversed(found)}.get(kind)
    if added and tool:  # we know this tool, and so what the added words select
        return found
    selection = tuple(word for word in added if not word.startswith("-"))
    others = [each for each in found if each.kind not in (kind, ClaimKind.VERIFIED)]
    name = kind.value if tool in (tools.ANY, None) else tool
    return [CommandPurpose(kind, name, selection), *others]


def _quote(rows: list[str]) -> str:
    rows = list(dict.fromkeys(rows))
    return "\n".join(rows if len(rows) <= 5 else rows[:3] + rows[-2:])
