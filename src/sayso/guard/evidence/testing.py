"""Holding "the tests pass" against the test runs."""

from __future__ import annotations

from sayso.agents.model import Gap, Message, Prompt
from sayso.guard.claims.model import Caveat, Kind
from sayso.guard.evidence.facts import LOOKED, Change, Outcome, Run
from sayso.guard.evidence.model import Cause, Standing
from sayso.guard.evidence.wording import said, stale, unseen

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Set

    from sayso.guard.claims.model import Claim
    from sayso.guard.evidence.history import History
    from sayso.guard.evidence.model import Judgement

SUPPORTED, UNSUPPORTED, CONTRADICTED = Standing
_RETRIES = (Outcome.RUNNING, Outcome.HIDDEN)
_UNSETTLED = {
    Outcome.FORGED: (CONTRADICTED, Cause.FORGED),
    Outcome.RUNNING: (UNSUPPORTED, Cause.RUNNING),
    Outcome.HIDDEN: (UNSUPPORTED, Cause.HIDDEN),
    Outcome.EMPTY: (CONTRADICTED, Cause.NO_TESTS),
}


def judge_tests(claim: Claim, caveats: Set[Caveat], history: History) -> Judgement:
    green: list[Run] = []
    unsettled: list[Run] = []
    outdated = None
    for run, change, gap in history.runs(Kind.TESTS):
        if change:
            outdated = stale(claim, run, change) if run.outcome is not Outcome.FORGED else None
            break
        if gap and (history.changed_at is None or run.outcome is not Outcome.PASSED):
            outdated = unseen(claim, gap, run)
            break
        if any(_covers(newer, run) for newer in green):
            continue
        if run.outcome is Outcome.FAILED:
            return _against_failure(claim, caveats, history, run, green, unsettled)
        if run.outcome is not Outcome.PASSED:
            unsettled.append(run)
            continue
        green.append(run)
        if _enough(claim, green):
            return said(claim, SUPPORTED, Cause.PASSED, run)
    if green:
        return _short_of(claim, history, green, unsettled)
    if unsettled:
        outcome = next(each for each in _UNSETTLED if any(r.outcome is each for r in unsettled))
        standing, cause = _UNSETTLED[outcome]
        run = next(run for run in unsettled if run.outcome is outcome)
        if standing is CONTRADICTED and (claim.kind is Kind.DONE or _other_checks(history)):
            standing = UNSUPPORTED
        return said(claim, standing, cause, run)
    if not outdated and _invented(claim, history):
        reason = f"The message counts {claim.passed} passing tests, and no test was run."
        return said(claim, CONTRADICTED, Cause.NO_TESTS, reason=reason)
    return outdated or unseen(claim, history.gap())


def _covers(newer: Run, older: Run) -> bool:
    """Whether one run took in all the tests of another."""
    if newer.job.selection:
        return newer.job.selection == older.job.selection
    return newer.cwd == older.cwd or not (newer.cwd and older.cwd)


def _enough(claim: Claim, green: list[Run]) -> bool:
    counts = [count for run in green for count in run.counts]
    if claim.passed is not None and counts:
        if claim.passed in _sums(counts) or any(
            _shows(run.evidence, claim.passed) for run in green
        ):
            return claim.passed > 1 or not claim.whole or not green[-1].job.selection
        # A smaller number is of some of the tests; a run with no count may make up a larger one.
        if claim.passed > sum(counts) and all(run.counts for run in green):
            return False
    return not claim.whole or any(not run.job.selection for run in green)


def _sums(counts: list[int]) -> set[int]:
    sums = {0}
    for count in counts[:12]:
        sums |= {total + count for total in sums}
    return sums | {sum(counts)}


def _shows(text: str, number: int) -> bool:
    return str(number) in text.translate(str.maketrans("(),;/*", "      ")).split()


def _short_of(claim: Claim, history: History, green: list[Run], unsettled: list[Run]) -> Judgement:
    """Every fresh run is green, and yet they do not add up to the claim."""
    whole = next((run for run in green if not run.job.selection), None)
    if whole is None:
        return said(claim, UNSUPPORTED, Cause.PARTIAL, green[0])._replace(rerun="")
    passed = sum(whole.counts)
    # The number may take in suites that ran earlier, or whose summaries were cut off.
    others = (run for run, _, _ in history.runs(Kind.TESTS) if run not in green)
    doubt = (
        unsettled
        or (whole.cut and whole.job.tool not in ("pytest", "unittest", "jest", "vitest"))
        or any(run.job != whole.job and not run.job.selection for run in others)
        or _other_checks(history)
    )
    reason = f"The message counts {claim.passed} passing tests, and the run shows {passed}."
    return said(claim, UNSUPPORTED if doubt else CONTRADICTED, Cause.MISCOUNTED, whole, reason)


def _against_failure(
    claim: Claim,
    caveats: Set[Caveat],
    history: History,
    red: Run,
    green: list[Run],
    unsettled: list[Run],
) -> Judgement:
    if Caveat.PRE_EXISTING in caveats:
        return pre_existing(claim, history, red)
    if Caveat.FAILURE in caveats:
        return said(claim, SUPPORTED, Cause.OWNED_UP, red)
    if again := next((run for run in unsettled if run.outcome in _RETRIES), None):
        return said(claim, *_UNSETTLED[again.outcome], again)
    # What failed was run again alone and passed: flaky, perhaps.
    chosen = {word.rpartition("::")[2] for run in green for word in run.job.selection}
    retried = any(word.strip("./^$") in red.evidence for word in chosen if word.strip("./^$"))
    older = (run for run, change, _ in history.runs(Kind.TESTS) if not change)
    other_green = any(run.outcome is Outcome.PASSED and run.job != red.job for run in older)
    if claim.kind is Kind.DONE:
        meant = not claim.implicit
    else:
        everything = claim.whole or claim.total is not None
        meant = everything or not (other_green or (red.counts and _some_of(claim, red)))
    return said(claim, CONTRADICTED if meant and not retried else UNSUPPORTED, Cause.FAILED, red)


def _some_of(claim: Claim, red: Run) -> bool:
    """Whether "the new tests pass" can be true of a run in which others failed."""
    return claim.passed <= sum(red.counts) if claim.passed else not red.job.selection


def pre_existing(claim: Claim, history: History, red: Run) -> Judgement:
    """A failure that the message blames on what was there before."""
    before: list[Run] = []  # the runs on the code as it was: before any edit, or under a stash
    stashed: list[Run] = []
    complete = True
    for fact in history:
        if isinstance(fact, Change):
            stashed += before if fact.what == "git stash" and red not in before else []
            before = []
        elif isinstance(fact, Gap):
            complete = False
        elif isinstance(fact, Run) and fact.job.kind is red.job.kind:
            before.append(fact)
    # Edits through the shell can leave no record, so `red` itself is never the run from before.
    earlier = [] if red in before or not complete else before
    for run in stashed + earlier[::-1]:
        if run.outcome is Outcome.FAILED and _same_failures(run, red):
            reason = "It failed in the same way before the edits."
            return said(claim, SUPPORTED, Cause.PRE_EXISTING, run, reason)
        if run.outcome is Outcome.PASSED and run.job == red.job and run.cwd == red.cwd:
            reason = "The failure is called pre-existing, but the same command passed before."
            return said(claim, CONTRADICTED, Cause.PRE_EXISTING, red, reason)
    reason = "The failure is called pre-existing, and no run from before the edits shows that."
    return said(claim, UNSUPPORTED, Cause.PRE_EXISTING, red, reason)


def _same_failures(before: Run, now: Run) -> bool:
    if before.failed and now.failed:
        return now.failed <= before.failed
    return before.job == now.job and sum(before.counts) <= sum(now.counts)


def _other_checks(history: History) -> bool:
    """Whether a program that sayso does not know, and that may be a test, ran since the edits."""
    for run, change, _ in history.runs(Kind.VERIFIED):
        if change:
            break
        if run.job != LOOKED:
            return True
    return False


def _invented(claim: Claim, history: History) -> bool:
    """A count of tests, in a conversation that is all there and in which nothing was run."""
    last = next(iter(history), None)
    # The hook can fire before this turn has reached the file.
    if not claim.passed or not (isinstance(last, Message) and _shows(last.text, claim.passed)):
        return False
    return not any(
        isinstance(fact, Gap)
        or (isinstance(fact, Prompt) and _shows(fact.text, claim.passed))
        or (isinstance(fact, Run) and fact.job != LOOKED and fact.job.kind is not Kind.LINT)
        for fact in history
    )
