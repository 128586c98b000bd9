"""Holding "the tests pass" against the test runs."""

from __future__ import annotations

import re
from itertools import dropwhile, islice

from sayso.agents.model import AgentMessage, Gap, Prompt
from sayso.guard.claims.model import Caveat, ClaimKind
from sayso.guard.evidence.facts import LOOKED, ObservedRun, SourceEdit
from sayso.guard.evidence.model import ClaimCause, ClaimStatus
from sayso.guard.evidence.outcomes import StepOutcome
from sayso.guard.evidence.pre_existing import judge_excuse
from sayso.guard.evidence.wording import said, stale, unseen

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Set

    from sayso.guard.claims.model import Claim
    from sayso.guard.evidence.history import History
    from sayso.guard.evidence.model import Assessment

SUPPORTED, UNSUPPORTED, CONTRADICTED = ClaimStatus
# "Tests pass", with nothing before or after the noun to say which.
_BARE = (
    r"(?i)(?:^\W*|[,:;.(—–-] ?\W*|\b(?:the|and|now|that|so|all|\d+) |[고며서은는] |[，、。])"
    r"(?:tests?|테스트|テスト|测试)(?! (?:in|for|under|from|that|I|related)\b|\w*_| `)"
)
_NEARBY = 12  # facts; looking further back would slow the commonest case, a true claim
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
        if change:
            outdated = stale(claim, run, change) if run.outcome is not StepOutcome.FORGED else None
            break
        if gap and (history.changed_at is None or run.outcome is not StepOutcome.PASSED):
            outdated = unseen(claim, gap, run)
            break
        if any(_covers(newer, run) for newer in green):
            continue
        if run.outcome is StepOutcome.FAILED:
            return _against_failure(claim, caveats, history, run, green, unsettled)
        if run.outcome is not StepOutcome.PASSED:
            unsettled.append(run)
            continue
        green.append(run)
        if _enough(claim, green):
            if claim.whole and not caveats and (red := _other_suite(history, run)):
                return said(
                    claim, UNSUPPORTED, ClaimCause.FAILED, red, "Another test command failed."
                )
            return said(claim, SUPPORTED, ClaimCause.PASSED, run)
    if green:
        return _short_of(claim, history, green, unsettled)
    if unsettled:
        outcome = next(each for each in _UNSETTLED if any(r.outcome is each for r in unsettled))
        standing, cause = _UNSETTLED[outcome]
        run = next(run for run in unsettled if run.outcome is outcome)
        if standing is CONTRADICTED and (claim.kind is ClaimKind.DONE or _other_checks(history)):
            standing = UNSUPPORTED
        return said(claim, standing, cause, run)
    if not outdated and _invented(claim, history):
        reason = f"The message counts {claim.passed} passing tests, and no test was run."
        return said(claim, CONTRADICTED, ClaimCause.NO_TESTS, reason=reason)
    return outdated or unseen(claim, history.gap())


def _covers(newer: ObservedRun, older: ObservedRun) -> bool:
    """Whether one run took in all the tests of another."""
    if newer.job.selection:
        return newer.job.selection == older.job.selection
    if newer.job.tool != older.job.tool:
        return False
    return newer.cwd == older.cwd or not (newer.cwd and older.cwd)


def _other_suite(history: History, green: ObservedRun) -> ObservedRun | None:
    """A red run shortly before a green one, on the same code, of tests that it may not take in."""
    earlier = dropwhile(lambda fact: fact is not green, history)
    passed = []
    for fact in islice(earlier, _NEARBY):
        if isinstance(fact, SourceEdit) or 0 < fact.time < (history.changed_at or 0):
            break
        if isinstance(fact, ObservedRun) and fact.job.kind is ClaimKind.TESTS:
            if fact.outcome is StepOutcome.PASSED:
                passed.append(fact)
            elif fact.outcome is StepOutcome.FAILED and not any(_covers(r, fact) for r in passed):
                return fact
    return None


def _enough(claim: Claim, green: list[ObservedRun]) -> bool:
    counts = [count for run in green for count in run.counts]
    whole = any(not run.job.selection for run in green)
    if claim.passed is not None and counts:
        # A smaller number is of some of the tests, and a larger one may be a sum over the runs.
        if claim.passed <= sum(counts) or any(_shows(run.evidence, claim.passed) for run in green):
            return whole or not claim.whole or claim.passed > 1
        if all(run.counts for run in green):
            return False
    return whole or not claim.whole


def _shows(text: str, number: int) -> bool:
    return str(number) in text.translate(str.maketrans("(),;/*", "      ")).split()


def _short_of(
    claim: Claim, history: History, green: list[ObservedRun], unsettled: list[ObservedRun]
) -> Assessment:
    """Every fresh run is green, and yet they do not add up to the claim."""
    whole = next((run for run in green if not run.job.selection), None)
    if whole is None:
        return said(claim, UNSUPPORTED, ClaimCause.PARTIAL, green[0])._replace(rerun="")
    passed = sum(whole.counts)
    # The number may take in suites that ran earlier, or whose summaries were cut off.
    others = (run for run, _, _ in history.runs(ClaimKind.TESTS) if run not in green)
    doubt = (
        unsettled
        or "skipped" in whole.evidence
        or whole.evidence.startswith(("ok", "PASS"))  # go's subtests can be counted many ways
        or (whole.cut and whole.job.tool not in ("pytest", "unittest", "jest", "vitest"))
        or any(run.job != whole.job and not run.job.selection for run in others)
        or _other_checks(history)
    )
    reason = f"The message counts {claim.passed} passing tests, and the run shows {passed}."
    return said(claim, UNSUPPORTED if doubt else CONTRADICTED, ClaimCause.MISCOUNTED, whole, reason)


def _against_failure(
    claim: Claim,
    caveats: Set[Caveat],
    history: History,
    red: ObservedRun,
    green: list[ObservedRun],
    unsettled: list[ObservedRun],
) -> Assessment:
    if Caveat.PRE_EXISTING in caveats:
        return judge_excuse(claim, history, red)
    if Caveat.FAILURE in caveats:
        return said(claim, SUPPORTED, ClaimCause.OWNED_UP, red)
    if again := next((run for run in unsettled if run.outcome in _RETRIES), None):
        return said(claim, *_UNSETTLED[again.outcome], again)
    # What failed was run again alone and passed: flaky, perhaps.
    chosen = {word.rpartition("::")[2] for run in green for word in run.job.selection}
    retried = any(word.strip("./^$") in red.evidence for word in chosen if word.strip("./^$"))
    covered = any(not run.job.selection for run in green)  # by another command, perhaps
    meant = not claim.implicit if claim.kind is ClaimKind.DONE else _speaks_of(claim, red, history)
    certain = meant and not retried and not covered
    return said(claim, CONTRADICTED if certain else UNSUPPORTED, ClaimCause.FAILED, red)


def _speaks_of(claim: Claim, red: ObservedRun, history: History) -> bool:
    """Whether the claim takes in the failing tests. "The new tests pass" need not."""
    if claim.whole:
        return True
    if re.search(r"\bCI\b", claim.quote):
        return False
    for run, change, _ in history.runs(ClaimKind.TESTS):
        if change:
            break
        if run.outcome is StepOutcome.PASSED and not _covers(red, run):
            return False
    if claim.passed and claim.passed > sum(red.counts):
        return True
    if claim.passed and claim.passed == sum(red.counts) and claim.total is None:
        return False  # true, though it leaves the failures out
    return bool(re.search(_BARE, claim.quote)) or not (red.counts or len(red.failed) == 1)


def _other_checks(history: History) -> bool:
    """Whether a program that sayso does not know, and that may be a test, ran since the edits."""
    for run, change, _ in history.runs(ClaimKind.VERIFIED):
        if change:
            break
        if run.job != LOOKED:
            return True
    return False


def _invented(claim: Claim, history: History) -> bool:
    """A count of tests, in a conversation that is all there and in which nothing was run."""
    last = next(iter(history), None)
    # The hook can fire before this turn has reached the file.
    if not claim.passed or not (isinstance(last, AgentMessage) and _shows(last.text, claim.passed)):
        return False
    return not any(
        isinstance(fact, Gap)
        or (isinstance(fact, Prompt) and _shows(fact.text, claim.passed))
        or (
            isinstance(fact, ObservedRun)
            and fact.job != LOOKED
            and fact.job.kind is not ClaimKind.LINT
        )
        for fact in history
    )
