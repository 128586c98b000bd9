"""From events to the facts that bear on a claim: runs with their outcomes, and changes."""

import posixpath
import re
from collections import namedtuple
from collections.abc import Callable, Iterable, Iterator, Mapping

from sayso import shell
from sayso.agents.model import AgentMessage, Event, FileEdit, Gap, Prompt, RanCommand, UnreadTool
from sayso.guard.claims.model import ClaimKind
from sayso.guard.evidence import changes
from sayso.guard.evidence.ci_output import ci_outcome, reads_ci
from sayso.guard.evidence.commands import plain_words
from sayso.guard.evidence.outcomes import MAX_OUTPUT, CommandLine, StepOutcome
from sayso.guard.evidence.steps import ShellStep, steps_of
from sayso.guard.evidence.summaries import rows_of, shortened, summary_of
from sayso.programs import tools
from sayso.programs.classify import CommandPurpose, purposes_of

Configured = list[tuple[list[str], ClaimKind]]

_CONFIGURED = {"test": ClaimKind.TESTS, "lint": ClaimKind.LINT, "build": ClaimKind.BUILD}
_SURELY_WHOLE = 10_000  # characters: an agent may keep only part of a longer output
_MOVING = ("-C", "--prefix", "--cwd", "--dir", "--directory")
LOOKED = CommandPurpose(ClaimKind.VERIFIED, "look")  # a command that only reads
UNREAD_TOOL = CommandPurpose(ClaimKind.VERIFIED, "unread tool")  # it may have run anything
CI = CommandPurpose(ClaimKind.VERIFIED, "look at CI")
TESTS_ELSEWHERE = CommandPurpose(ClaimKind.VERIFIED, "tests of another checkout")


class ObservedRun(
    namedtuple(
        "ObservedRun",
        "purpose outcome time fresh_until line evidence rerun cwd counts failed cut crashed",
        defaults=("", "", "", (), frozenset(), False, False),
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
    cut: bool  # a filter, or the agent's limit on output, may have dropped some of its summaries
    crashed: bool

    @property
    def place(self) -> tuple[str, bool]:
        return self.cwd, runs_in_container(self.line)


def runs_in_container(line: str) -> bool:
    return any(step.name in tools.RUN_OTHERS for step in steps_of(line))


class ProgramRun(namedtuple("ProgramRun", "time words run")):
    """A step as a whole, where an `ObservedRun` is one of its jobs."""

    __slots__ = ()

    time: float
    words: tuple[str, ...]  # as `plain_words` gives them
    run: ObservedRun


class UsedTool(namedtuple("UsedTool", "time name")):
    __slots__ = ()

    time: float
    name: str  # one that a message can say it used


class SourceEdit(namedtuple("SourceEdit", "time what certain removed", defaults=(False,))):
    __slots__ = ()

    time: float
    what: str  # a file's name, or if it is not certain, the command
    certain: bool
    removed: bool


Fact = ObservedRun | ProgramRun | UsedTool | SourceEdit | FileEdit | Prompt | AgentMessage | Gap


def facts_of(
    events: Iterable[Event],
    root: str = "",
    commands: Mapping[str, str | None] | None = None,
    is_elsewhere: Callable[[str], bool] = lambda _: False,
) -> Iterator[Fact]:
    """Newest first, like the events. A fact keeps a few lines of its command's output at most.

    `is_elsewhere` says whether a folder is in another checkout.
    """
    configured = _configured(commands or {})
    for event in events:
        if isinstance(event, RanCommand):
            facts = _of_command(event, root or event.cwd, configured, is_elsewhere)
            yield from reversed(list(facts))
        elif isinstance(event, UnreadTool):
            yield ObservedRun(UNREAD_TOOL, StepOutcome.HIDDEN, event.time, event.time, event.name)
        else:
            yield event
        if isinstance(event, FileEdit) and changes.is_source(event.path, root):
            yield SourceEdit(event.time, posixpath.basename(event.path.replace("\\", "/")), True)


def _configured(commands: Mapping[str, str | None]) -> Configured:
    return [
        (step.words, kind)
        for name, kind in _CONFIGURED.items()
        for step in steps_of(commands.get(name) or "")
        if step.name not in ("", *tools.PASSIVE)
    ]


def _of_command(
    command: RanCommand, root: str, configured: Configured, is_elsewhere: Callable[[str], bool]
) -> Iterator[Fact]:
    steps, cwd = steps_of(command.command), command.cwd
    line = CommandLine(command, steps, [_purposes(step.words, configured) for step in steps])
    if not any(line.purposes):
        yield _of_idle_line(line)
    yield from (UsedTool(command.time, name) for name in _tools_in(command.command))
    for at, step in enumerate(steps):
        if step.name == "cd" and step.words[1:]:
            cwd = posixpath.normpath(posixpath.join(cwd, step.words[1]))
        in_project = cwd == command.cwd or changes.is_source(posixpath.join(cwd, "_"), root)
        if line.purposes[at]:
            yield from _of_step(line, at, cwd, in_project, is_elsewhere(_folder_of(step, cwd)))
        yield from _edit(line, at, cwd, root, in_project)


def _tools_in(command: str) -> list[str]:
    return [name for name, pattern in tools.USES.items() if re.search(pattern, command)]


def _folder_of(step: ShellStep, cwd: str) -> str:
    options = zip(step.words, step.words[1:], strict=False)
    moved = next((value for option, value in options if option in _MOVING), "")
    return posixpath.join(cwd, moved) if moved else cwd


def _of_step(
    line: CommandLine, at: int, cwd: str, in_project: bool, elsewhere: bool
) -> Iterator[ObservedRun | ProgramRun]:
    """What runs in a scratch folder or another checkout says nothing of this one."""
    is_here = in_project and not elsewhere
    for purpose in line.purposes[at]:
        runs = list(_run(line, at, purpose, cwd))
        if is_here or (in_project and purpose.kind is ClaimKind.SHIPPED):
            yield from runs
        elif elsewhere and purpose.kind is ClaimKind.TESTS:
            yield from (run._replace(purpose=TESTS_ELSEWHERE) for run in runs)
        else:
            yield from _run(line, at, CommandPurpose(ClaimKind.VERIFIED, purpose.tool), cwd)
    yield from _as_a_whole(line, at, cwd, is_here)


def _as_a_whole(
    line: CommandLine, at: int, cwd: str, is_here: bool
) -> Iterator[ObservedRun | ProgramRun]:
    first = line.purposes[at][0]
    if first.kind is ClaimKind.SHIPPED:
        yield from _of_git_hook(line) if line.status(at) in (0, None) else ()
    elif reads_ci(line.steps[at].words):
        yield _of_ci(line, at, cwd)
    elif is_here and (outcome := line.exit_outcome(at)):
        shown = line.summary(first).bad or line.ending[-4:]
        run = _observed(line, at, first, outcome, cwd)
        run = run._replace(evidence=_quote(shown), crashed=line.crashed())
        yield ProgramRun(run.time, plain_words(line.steps[at].words), run)


def _of_git_hook(line: CommandLine) -> Iterator[ObservedRun]:
    """A commit or push whose output tells of checks that the line did not start."""
    command = line.command
    if all(each.kind is ClaimKind.SHIPPED for step in line.purposes for each in step):
        summary = summary_of(ClaimKind.TESTS, "", line.ending)
        if summary.good or re.search(
            r"\.{3}Passed|husky|lefthook|pre-(?:commit|push)", command.output
        ):
            shown = shortened(command.command)
            yield ObservedRun(UNREAD_TOOL, StepOutcome.HIDDEN, command.time, command.time, shown)


def _of_ci(line: CommandLine, at: int, cwd: str) -> ProgramRun:
    step, output = line.steps[at], line.command.output[-MAX_OUTPUT:]
    # One line of JSON can be of any length.
    rows = output.splitlines() if "--json" in step.words else rows_of(output)
    outcome, shown = ci_outcome(step.words, rows, line.status(at), cut=line.is_filtered(at))
    outcome = StepOutcome.RUNNING if line.command.running else outcome
    run = _observed(line, at, CI, outcome, cwd)._replace(evidence=_quote([*map(shortened, shown)]))
    return ProgramRun(run.time, tuple(step.words), run)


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
) -> Iterator[SourceEdit | FileEdit]:
    command, step = line.command, line.steps[at]
    redirected = [] if line.purposes[at] else step.writes  # else a program's own log
    written = changes.written_by(step) + redirected
    yield from (FileEdit(command.time, path) for path in written if path != "/dev/null")
    for path in written:
        if changes.is_source(path if path[:1] in "~$" else posixpath.join(cwd, path), root):
            yield SourceEdit(command.time, posixpath.basename(path), True, step.name == "rm")
            return
    if in_project and (what := changes.possible_writer(step, command.command)):
        yield SourceEdit(command.started or command.time, what, False)


def _run(line: CommandLine, at: int, purpose: CommandPurpose, cwd: str) -> Iterator[ObservedRun]:
    if outcome := line.outcome(at, purpose):
        summary = line.summary(purpose)
        yield _observed(line, at, purpose, outcome, cwd)._replace(
            evidence=_quote(line.evidence(purpose, outcome)),
            counts=tuple(summary.counts),
            failed=summary.failed,
        )


def _observed(
    line: CommandLine, at: int, purpose: CommandPurpose, outcome: StepOutcome, cwd: str
) -> ObservedRun:
    command, step = line.command, line.steps[at]
    return ObservedRun(
        purpose,
        outcome,
        command.time,
        _fresh_until(line, at),
        shortened(command.command),
        rerun=step.text if cwd == command.cwd else f"cd {shell.quote(cwd)} && {step.text}",
        cwd=cwd,
        cut=step.piped or len(command.output) > _SURELY_WHOLE,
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
