"""Holding "`make check` passes" against the last run of that very command."""

from collections.abc import Set

from sayso import shell
from sayso.guard.claims.model import Caveat, Claim, ClaimKind
from sayso.guard.evidence.commands import (
    arguments,
    commands_in,
    is_ordinary,
    plain_words,
    runs_the_project,
)
from sayso.guard.evidence.facts import ObservedRun
from sayso.guard.evidence.history import History
from sayso.guard.evidence.model import (
    CONTRADICTED,
    SUPPORTED,
    UNSUPPORTED,
    Assessment,
    ClaimCause,
    assess,
    worst,
)
from sayso.guard.evidence.outcomes import StepOutcome
from sayso.guard.evidence.pre_existing import if_disclosed

_REASONS = {
    ClaimCause.PASSED: 'The last run of "{}" succeeded.',
    ClaimCause.FAILED: 'The last run of "{}" failed.',
    ClaimCause.NO_RUN: 'The conversation shows no run of "{}".',
    ClaimCause.STALE: 'Source changed after the last run of "{}".',
    ClaimCause.RUNNING: 'The last run of "{}" had not finished.',
    ClaimCause.HIDDEN: 'Neither the exit status nor the output shows how "{}" went.',
}


def judge_commands(
    claim: Claim, caveats: Set[Caveat], history: History, by_kind: Assessment
) -> Assessment:
    """`by_kind` is how the claim would stand if it named no command."""
    named = [words for line in claim.commands for words in commands_in(line)]
    return worst([_one(claim, caveats, history, by_kind, words) for words in named] or [by_kind])


def _one(
    claim: Claim, caveats: Set[Caveat], history: History, by_kind: Assessment, words: list[str]
) -> Assessment:
    text = " ".join(map(shell.quote, words))
    cause, run = _last_run(words, history)
    standing = SUPPORTED if cause is ClaimCause.PASSED else UNSUPPORTED
    own = assess(claim, standing, cause, run, _REASONS[cause].format(text))
    own = own._replace(rerun=own.rerun or text)
    if run and cause is ClaimCause.FAILED:
        return _against_failure(own, caveats, history, run)._replace(subject=text)
    if cause is ClaimCause.PASSED:
        return by_kind if _says_more(by_kind) else own
    return _unshown(own._replace(subject=text), by_kind, history, words, was_run=bool(run))


def _unshown(
    own: Assessment, by_kind: Assessment, history: History, words: list[str], *, was_run: bool
) -> Assessment:
    """Another command's failure disproves nothing, and its success only stands in for its like."""
    if is_ordinary(words) or not (was_run or runs_the_project(words)):
        return own._replace(subject="") if by_kind.cause is ClaimCause.FAILED else by_kind
    was_tried = own.claim.kind is ClaimKind.VERIFIED and own.cause is not ClaimCause.STALE
    if was_tried and (was_run or _ran_with_other_arguments(words, history)):
        return by_kind  # what an unknown program should print is for the agent to say
    return own


def _says_more(by_kind: Assessment) -> bool:
    """Than that the command exits with 0."""
    claim = by_kind.claim
    return bool(
        by_kind.ran and (claim.passed or claim.whole or by_kind.cause is ClaimCause.NO_TESTS)
    )


def _in_two_places(history: History, red: ObservedRun) -> bool:
    fresh = (each.run for each, change, _ in history.programs() if not change)
    green = [run for run in fresh if run.outcome is StepOutcome.PASSED]
    return any(run.purpose == red.purpose and run.place != red.place for run in green)


def _last_run(words: list[str], history: History) -> tuple[ClaimCause, ObservedRun | None]:
    wanted = plain_words(words)
    for program, change, gap in history.programs():
        run, is_red = program.run, program.run.outcome is StepOutcome.FAILED
        same = sorted(program.words) == sorted(wanted)
        if not same and (is_red or arguments(program.words) != arguments(wanted)):
            continue  # with other options, it may have been meant to fail
        if change:
            return ClaimCause.STALE, run
        if gap or run.outcome in (StepOutcome.HIDDEN, StepOutcome.EMPTY):
            return ClaimCause.HIDDEN, run
        return ClaimCause[run.outcome.name], run
    return ClaimCause.NO_RUN, None


def _ran_with_other_arguments(words: list[str], history: History) -> bool:
    """A message shortens a command, or gives a program the name that it has once installed."""
    program, *rest = arguments(plain_words(words)) or ("",)
    marks = {program, *rest[:1]} - {"run"}
    fresh = (each for each, change, _ in history.programs() if not change)
    return any(not marks.isdisjoint(each.words) for each in fresh)


def _against_failure(
    own: Assessment, caveats: Set[Caveat], history: History, red: ObservedRun
) -> Assessment:
    if disclosed := if_disclosed(own.claim, caveats, history, red):
        return disclosed
    # An unknown program may be right to exit with 1, as on bad input.
    meant = red.purpose.kind is ClaimKind.VERIFIED and not red.crashed
    in_doubt = _in_two_places(history, red) or meant or history.may_have_run_since(red)
    return own if in_doubt else own._replace(standing=CONTRADICTED)
