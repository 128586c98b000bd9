"""Holding "fixed" against the command that the user pasted, or that the agent saw fail."""

import re
from collections.abc import Iterator, Set

from sayso import shell
from sayso.agents.model import Gap
from sayso.guard.claims.model import Caveat, Claim, ClaimKind
from sayso.guard.evidence.commands import (
    Words,
    arguments,
    commands_in,
    is_ordinary,
    plain_words,
    runs_the_project,
)
from sayso.guard.evidence.facts import CI, ObservedRun, ProgramRun, SourceEdit
from sayso.guard.evidence.history import History, is_unread
from sayso.guard.evidence.model import CONTRADICTED, UNSUPPORTED, Assessment, ClaimCause, assess
from sayso.guard.evidence.outcomes import StepOutcome
from sayso.programs import tools
from sayso.programs.classify import purposes_of

_WENT_WRONG = (
    r"(?i)error|fail|crash|traceback|exception|panic|broke|throws|dies|hangs|(?:not|n't) work"
    r"|오류|에러|실패|죽|안 ?[돼되됩]"
)
_QUOTED = r"`([^`\n]{3,200})`|\"([^\"\n]{3,200})\"|(?<!\w)'([^'\n]{3,200})'"
_AFTER_A_PROMPT = r"(?:\S{0,80}[$%]|\S{0,40} \S{1,40} %|[❯➜]) +(\S.{2,200})"
_LAUNCHERS = (tools.INTERPRETERS | tools.PACKAGE_MANAGERS | {"python3", "uv", "npx"}) - {"node"}
_PROMPT_READ = 20_000  # characters
_NOT_AGAIN = 'The message calls it fixed, and "{}", which failed, has not run since the edit.'
_STILL_RED = 'The message calls it fixed, and "{}" failed after the last edit.'
_EXCUSES = (Caveat.FAILURE, Caveat.UNVERIFIED, Caveat.PRE_EXISTING, Caveat.WAITING)


def judge_fixed(claim: Claim, caveats: Set[Caveat], history: History) -> Assessment | None:
    """None where no command speaks against it. What ordinary tests show is left to "done"."""
    turn = list(history.this_turn())
    if not caveats.isdisjoint(_EXCUSES) or any(isinstance(fact, Gap) for fact in turn):
        return None
    if not history.turn_changed_source():
        return None
    runs = [(each, bool(change)) for each, change, _ in history.programs(this_turn=True)]
    prompt = history.prompt()[:_PROMPT_READ]
    found = _of_pasted(claim, history, prompt, runs) or _of_seen(claim, history, runs)
    return None if found and _was_removed(found.rerun, history) else found


def _was_removed(command: str, history: History) -> bool:
    """As a script that was written to show the fault often is."""
    edits = (fact for fact in history.this_turn() if isinstance(fact, SourceEdit))
    return any(each.removed and each.what in re.split(r"[ /]", command) for each in edits)


def pasted_commands(prompt: str) -> Iterator[tuple[list[str], bool]]:
    """Those that a prompt says went wrong, each with whether it is surely a command."""
    lines = [line.strip() for line in prompt.splitlines() if line.strip()]
    for at in range(len(lines)):
        for words in (
            words for text in _said_to_fail(lines, at) for words in commands_in(text)[-1:]
        ):
            if purposes_of(words)[0].kind is not ClaimKind.SHIPPED:
                yield words, runs_the_project(words)


def _said_to_fail(lines: list[str], at: int) -> list[str]:
    line, typed = lines[at], re.match(_AFTER_A_PROMPT, lines[at])
    if (typed or _starts_a_paste(lines, at)) and _went_wrong(lines[at + 1 : at + 30]):
        return [typed[1] if typed else line]
    return ["".join(each) for each in re.findall(_QUOTED, line)] if _went_wrong([line]) else []


def _starts_a_paste(lines: list[str], at: int) -> bool:
    is_first = at == 0 or lines[at - 1].startswith("```") or lines[at - 1].endswith(":")
    return is_first and lines[at].isascii() and lines[at].split()[0] in _LAUNCHERS


def _went_wrong(lines: list[str]) -> bool:
    return any(re.search(_WENT_WRONG, re.sub(r"`[^`]*`", "", line)) for line in lines)


Runs = list[tuple[ProgramRun, bool]]  # newest first, each with whether source changed afterwards


def _of_pasted(claim: Claim, history: History, prompt: str, runs: Runs) -> Assessment | None:
    """A pasted log also shows the commands that the first one started."""
    for words, is_sure in pasted_commands(prompt):
        wanted = arguments(plain_words(words))
        same = [each for each in runs if arguments(each[0].words) == wanted]
        if same or is_sure:
            return _unproven(claim, history, words, same, prompt)
    return None


def _of_seen(claim: Claim, history: History, runs: Runs) -> Assessment | None:
    """A failure that an edit followed. A later run with other arguments may correct a typo."""
    for program, was_edited in runs:
        run = program.run
        if not was_edited or run.outcome is not StepOutcome.FAILED or run.purpose == CI:
            continue
        words = commands_in(run.rerun)[-1:]
        if words and (runs_the_project(words[0]) or _is_own_crash(program)):
            same = [each for each in runs if _program(each[0].words) == _program(program.words)]
            if found := _unproven(claim, history, words[0], same, ""):
                return found
    return None


def _is_own_crash(program: ProgramRun) -> bool:
    typed = program.words[0] in tools.INTERPRETERS | tools.PACKAGE_MANAGERS
    scratch = any(folder in program.run.rerun for folder in tools.SCRATCH)
    return program.run.crashed and not (typed or scratch)


def _program(words: Words) -> Words:
    return arguments(words)[: 2 if words[0] in tools.TASK_RUNNERS | tools.COMPILING else 1]


def _unproven(
    claim: Claim, history: History, words: list[str], same: Runs, prompt: str
) -> Assessment | None:
    text, kind = " ".join(map(shell.quote, words)), purposes_of(words)[0].kind
    last, was_edited = (same[0][0].run, same[0][1]) if same else (None, True)
    if _may_have_passed(last, history):
        return None
    cause = ClaimCause.STALE if was_edited else ClaimCause.FAILED
    reason = (_NOT_AGAIN if was_edited else _STILL_RED).format(text)
    found = assess(claim, UNSUPPORTED, cause, last, reason)
    found = found._replace(rerun=found.rerun or text)
    if is_ordinary(words):
        return _for_the_gates(found, kind, history)
    if last and not was_edited:
        return _still_red(found._replace(subject=text), last, same, prompt)
    return found._replace(subject=text)


def _may_have_passed(last: ObservedRun | None, history: History) -> bool:
    if last is None:
        return any(map(is_unread, history.runs_this_turn()))
    return last.outcome is not StepOutcome.FAILED or history.may_have_run_since(last)


def _for_the_gates(found: Assessment, kind: ClaimKind, history: History) -> Assessment | None:
    """The project's gates can settle lint or a build, and so can any run of that kind."""
    if kind is ClaimKind.TESTS or found.cause is ClaimCause.FAILED:
        return None  # it may fail on the base too
    later = next(history.runs(kind), None)
    if later and later[0].outcome is not StepOutcome.FAILED and not later[1]:
        return None
    return found._replace(claim=found.claim._replace(kind=kind))


def _still_red(found: Assessment, last: ObservedRun, same: Runs, prompt: str) -> Assessment | None:
    """A fix can be to exit with a clear message, so only a crash or the old error disproves it."""
    if (False, StepOutcome.PASSED) in {(edited, each.run.outcome) for each, edited in same}:
        return None
    if last.purpose.kind is not ClaimKind.VERIFIED:
        return found
    if last.crashed or last.evidence in {each.run.evidence for each, edited in same if edited}:
        return found._replace(standing=CONTRADICTED) if prompt else found
    return None
