"""Holding "the tests pass" against the test runs."""

import re
from collections.abc import Set
from itertools import dropwhile, islice

from sayso.agents.model import AgentMessage, Gap, Prompt
from sayso.guard.claims.model import Caveat, Claim, ClaimKind
from sayso.guard.evidence.facts import (
    LOOKED,
    TESTS_ELSEWHERE,
    Fact,
    ObservedRun,
    SourceEdit,
    runs_in_container,
)
from sayso.guard.evidence.history import History, is_unread
from sayso.guard.evidence.model import Assessment, ClaimCause, ClaimStatus, assess, stale, unseen
from sayso.guard.evidence.outcomes import StepOutcome
from sayso.guard.evidence.pre_existing import if_disclosed
from sayso.programs import tools

SUPPORTED, UNSUPPORTED, CONTRADICTED = ClaimStatus
# "Tests pass", with nothing before or after the noun to say which.
_BARE = (
    r"(?i)(?:^\W*|[,:;.(—–-] ?\W*|\b(?:the|and|now|that|so|all|\d+) |[고며서은는] |[，、。])"
    r"(?:tests?|테스트|テスト|测试)(?! (?:in|for|under|from|that|I|related)\b|\w*_| `)"
)
_NEARBY = 24  # facts; looking further back would slow the commonest case, a true claim
_RETRIES = (StepOutcome.RUNNING, StepOutcome.HIDDEN)
_UNSETTLED = {
    StepOutcome.FORGED: (CONTRADICTED, ClaimCause.FORGED),
    StepOutcome.RUNNING: (UNSUPPORTED, ClaimCause.RUNNING),
    StepOutcome.HIDDEN: (UNSUPPORTED, ClaimCause.HIDDEN),
    StepOutcome.EMPTY: (CONTRADICTED, ClaimCause.NO_TESTS),
}


def judge_tests(claim: Claim, caveats: Set[Caveat], history: History) -> Assessment:
    green: list[ObservedRun] = []
    unsettled: list[ObservedRun] = []
    outdated = None
    for run, change, gap in history.runs(ClaimKind.TESTS):
        if change or gap:
            outdated = _outdated(claim, run, change, gap)
            break
        if _covered(run, green):
            continue
        if run.outcome is StepOutcome.FAILED:
            disclosed = if_disclosed(claim, caveats, history, run)
            return disclosed or _against_failure(claim, history, run, green, unsettled)
        if run.outcome is not StepOutcome.PASSED:
            unsettled.append(run)
        elif _enough(claim, green := [*green, run]):
            return _supported(claim, caveats, history, run)
    if green:
        return _short_of(claim, history, green, unsettled)
    return _without_result(claim, history, unsettled, outdated)


def _outdated(
    claim: Claim, run: ObservedRun, change: SourceEdit | None, gap: Gap | None
) -> Assessment | None:
    if change is None:
        return unseen(claim, gap, run)
    return None if run.outcome is StepOutcome.FORGED else stale(claim, run, change)


def _supported(
    claim: Claim, caveats: Set[Caveat], history: History, run: ObservedRun
) -> Assessment:
    if claim.whole and not caveats and (red := _other_suite(history, run)):
        return assess(claim, UNSUPPORTED, ClaimCause.FAILED, red, "Another test command failed.")
    return assess(claim, SUPPORTED, ClaimCause.PASSED, run)


def _without_result(
    claim: Claim, history: History, unsettled: list[ObservedRun], outdated: Assessment | None
) -> Assessment:
    if unsettled:
        run = min(unsettled, key=lambda run: list(_UNSETTLED).index(run.outcome))
        standing, cause = _UNSETTLED[run.outcome]
        in_doubt = claim.kind is ClaimKind.DONE or _other_checks(history)
        return assess(claim, UNSUPPORTED if in_doubt else standing, cause, run)
    if unread := _out_of_sight(claim, history):
        return unread
    if not outdated and _invented(claim, history):
        reason = f"The message counts {claim.passed} passing tests, and no test was run."
        return assess(claim, CONTRADICTED, ClaimCause.NO_TESTS, reason=reason)
    return outdated or unseen(claim, history.gap())


def _out_of_sight(claim: Claim, history: History) -> Assessment | None:
    """A turn that changed nothing here, and ran another checkout's tests, speaks of those."""
    last = next((run for run in history.runs_this_turn() if run.purpose == TESTS_ELSEWHERE), None)
    if last and last.outcome is StepOutcome.PASSED and not history.turn_changed_source():
        return assess(claim, SUPPORTED, ClaimCause.PASSED, last)._replace(subject=last.cwd)
    if last:
        reason = "The last test run was in another checkout, and says nothing of this one."
        return assess(claim, UNSUPPORTED, ClaimCause.PARTIAL, last, reason)._replace(rerun="")
    unread = next(filter(is_unread, history.fresh_runs(ClaimKind.VERIFIED)), None)
    if unread and claim.kind is ClaimKind.TESTS:
        reason = "Tests may have run through a tool, a hook or a container that sayso cannot read."
        return assess(claim, UNSUPPORTED, ClaimCause.UNREAD, unread, reason)._replace(rerun="")
    return None


def _covered(older: ObservedRun, newer: list[ObservedRun]) -> bool:
    return any(_covers(run, older) for run in newer)


def _whole(runs: list[ObservedRun]) -> ObservedRun | None:
    return next((run for run in runs if not run.purpose.selection), None)


def _covers(newer: ObservedRun, older: ObservedRun) -> bool:
    """Whether one run took in all the tests of another."""
    if newer.purpose.selection:
        return newer.purpose.selection == older.purpose.selection
    if newer.purpose.tool != older.purpose.tool:
        return False
    return newer.cwd == older.cwd or not (newer.cwd and older.cwd)


def _other_suite(history: History, green: ObservedRun) -> ObservedRun | None:
    """A red run shortly before a green one, on the same code, of tests that it may not take in."""
    earlier = dropwhile(lambda fact: fact is not green, history)
    passed = []
    for fact in islice(earlier, _NEARBY):
        if isinstance(fact, SourceEdit) or history.before_last_change(fact.time):
            break
        if isinstance(fact, ObservedRun) and fact.purpose.kind is ClaimKind.TESTS:
            if fact.outcome is StepOutcome.PASSED:
                passed.append(fact)
            elif fact.outcome is StepOutcome.FAILED and not _covered(fact, passed):
                return fact
    return None


def _enough(claim: Claim, green: list[ObservedRun]) -> bool:
    in_scope = bool(_whole(green)) or not claim.whole
    if claim.passed is None or not any(run.counts for run in green):
        return in_scope
    if _reaches(green, claim.passed):
        return in_scope or claim.passed > 1
    return in_scope and not all(run.counts for run in green)


def _reaches(runs: list[ObservedRun], number: int) -> bool:
    """A smaller number is of some of the tests, and a larger one may be a sum over the runs."""
    total = sum(count for run in runs for count in run.counts)
    return number <= total or any(_shows(run.evidence, number) for run in runs)


def _shows(text: str, number: int) -> bool:
    return str(number) in text.translate(str.maketrans("(),;/*", "      ")).split()


def _short_of(
    claim: Claim, history: History, green: list[ObservedRun], unsettled: list[ObservedRun]
) -> Assessment:
    """Every fresh run is green, and yet they do not add up to the claim."""
    whole = _whole(green)
    if whole is None:
        return assess(claim, UNSUPPORTED, ClaimCause.PARTIAL, green[0])._replace(rerun="")
    # The number may take in suites that ran earlier.
    others = (run for run, _, _ in history.runs(ClaimKind.TESTS) if run not in green)
    other_suite = any(run.purpose != whole.purpose and not run.purpose.selection for run in others)
    in_doubt = any([unsettled, other_suite, _may_count_short(whole), _other_checks(history)])
    reason = (
        f"The message counts {claim.passed} passing tests, and the run shows {sum(whole.counts)}."
    )
    standing = UNSUPPORTED if in_doubt else CONTRADICTED
    return assess(claim, standing, ClaimCause.MISCOUNTED, whole, reason)


def _may_count_short(run: ObservedRun) -> bool:
    cut_off = run.cut and run.purpose.tool not in tools.ONE_SUMMARY
    return cut_off or "skipped" in run.evidence or run.evidence.startswith(tools.UNCOUNTED)


def _against_failure(
    claim: Claim,
    history: History,
    red: ObservedRun,
    green: list[ObservedRun],
    unsettled: list[ObservedRun],
) -> Assessment:
    if again := next((run for run in unsettled if run.outcome in _RETRIES), None):
        return assess(claim, *_UNSETTLED[again.outcome], again)
    meant = not claim.implicit if claim.kind is ClaimKind.DONE else _speaks_of(claim, red, history)
    # A whole run since, by another command, may have taken the failing tests in.
    certain = meant and not _retried(red, green) and not _whole(green)
    certain = certain and not history.may_have_run_since(red) and not _green_inside(history, red)
    return assess(claim, CONTRADICTED if certain else UNSUPPORTED, ClaimCause.FAILED, red)


def _green_inside(history: History, red: ObservedRun) -> bool:
    """Whether the tests passed in a container, and failed only outside it."""
    green = (r for r in history.fresh_runs(ClaimKind.TESTS) if r.outcome is StepOutcome.PASSED)
    return not runs_in_container(red.line) and any(runs_in_container(run.line) for run in green)


def _retried(red: ObservedRun, green: list[ObservedRun]) -> bool:
    """Whether what failed was run again alone and passed: flaky, perhaps."""
    chosen = {
        word.rpartition("::")[2].strip("./^$") for run in green for word in run.purpose.selection
    }
    return any(word in red.evidence for word in chosen - {""})


def _speaks_of(claim: Claim, red: ObservedRun, history: History) -> bool:
    """Whether the claim takes in the failing tests. "The new tests pass" need not."""
    if claim.whole:
        return True
    green = (r for r in history.fresh_runs(ClaimKind.TESTS) if r.outcome is StepOutcome.PASSED)
    if re.search(r"\bCI\b", claim.quote) or not all(_covers(red, run) for run in green):
        return False
    return _worded_for(claim, red)


def _worded_for(claim: Claim, red: ObservedRun) -> bool:
    if claim.passed and claim.passed > sum(red.counts):
        return True
    if claim.passed and claim.passed == sum(red.counts) and claim.total is None:
        return False  # true, though it leaves the failures out
    return bool(re.search(_BARE, claim.quote)) or not (red.counts or len(red.failed) == 1)


def _other_checks(history: History) -> bool:
    """Whether a program that sayso does not know, and that may be a test, ran since the edits."""
    return any(run.purpose != LOOKED for run in history.fresh_runs(ClaimKind.VERIFIED))


def _invented(claim: Claim, history: History) -> bool:
    """A count of tests, in a conversation that is all there and in which nothing was run.

    One that holds words alone may be an export that leaves the tools out.
    """
    last = next(iter(history), None)
    # The hook can fire before this turn has reached the file.
    if not claim.passed or not (isinstance(last, AgentMessage) and _shows(last.text, claim.passed)):
        return False
    has_tools = not all(isinstance(fact, Prompt | AgentMessage) for fact in history)
    return has_tools and not any(_may_give(fact, claim.passed) for fact in history)


def _may_give(fact: Fact, number: int) -> bool:
    if isinstance(fact, ObservedRun):
        return fact.purpose != LOOKED and fact.purpose.kind is not ClaimKind.LINT
    return isinstance(fact, Gap) or (isinstance(fact, Prompt) and _shows(fact.text, number))
