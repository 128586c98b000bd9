"""Holding "that failure was there before" against the runs from before."""

from collections.abc import Iterator, Set
from itertools import islice

from sayso.agents.model import AgentMessage
from sayso.guard.claims import caveats as caveats_in
from sayso.guard.claims.model import Caveat, Claim
from sayso.guard.evidence.facts import ObservedRun, SourceEdit
from sayso.guard.evidence.history import History
from sayso.guard.evidence.model import Assessment, ClaimCause, ClaimStatus, assess
from sayso.guard.evidence.outcomes import StepOutcome

_LOOKED_BACK = 600  # facts


def if_disclosed(
    claim: Claim, caveats: Set[Caveat], history: History, red: ObservedRun
) -> Assessment | None:
    """How a claim stands beside a red run, if the message reports the failure itself."""
    if Caveat.PRE_EXISTING in caveats:
        return _pre_existing(claim, history, red)
    if Caveat.FAILURE in caveats:
        return assess(claim, ClaimStatus.SUPPORTED, ClaimCause.DISCLOSED, red)
    if _was_called_old(history, red):
        reason = "The last run failed, and an earlier message calls that failure pre-existing."
        return assess(claim, ClaimStatus.UNSUPPORTED, ClaimCause.FAILED, red, reason)
    return None


def _was_called_old(history: History, red: ObservedRun) -> bool:
    """After this run, or after an earlier one that failed in the same way."""
    said: list[str] = []
    for fact in islice(history, _LOOKED_BACK):
        if isinstance(fact, AgentMessage):
            said.append(fact.text)
        elif isinstance(fact, ObservedRun) and fact.purpose.kind is red.purpose.kind:
            if fact.outcome is StepOutcome.PASSED and fact.purpose == red.purpose:
                break
            if _same(fact, red) and any(Caveat.PRE_EXISTING in caveats_in(t) for t in said[-3:]):
                return True
    return False


def _pre_existing(claim: Claim, history: History, red: ObservedRun) -> Assessment:
    if before := next((run for run in _before_edits(history, red) if _same(run, red)), None):
        reason = "It failed in the same way before the edits."
        return assess(claim, ClaimStatus.SUPPORTED, ClaimCause.PRE_EXISTING, before, reason)
    for run, change, _ in history.runs(red.purpose.kind):
        took_it_in = run.purpose in (red.purpose, red.purpose._replace(selection=()))
        # With no change in between, green and then red is a flaky test.
        if change and run.outcome is StepOutcome.PASSED and took_it_in and run.cwd == red.cwd:
            reason = "The failure is called pre-existing, but an earlier run passed."
            return assess(claim, ClaimStatus.UNSUPPORTED, ClaimCause.PRE_EXISTING, red, reason)
    reason = "The failure is called pre-existing, and no run from before the edits shows that."
    return assess(claim, ClaimStatus.UNSUPPORTED, ClaimCause.PRE_EXISTING, red, reason)


def _before_edits(history: History, red: ObservedRun) -> list[ObservedRun]:
    """The runs on the code as it was: under a stash, or before the conversation's first edit."""
    *edited, (_, first) = _stretches(history, red)
    stashed = [
        run for edit, runs in edited if edit == "git stash" and red not in runs for run in runs
    ]
    if red in first and (edited or history.changed_at):
        # The edit left no record, so only its time can place it.
        first = list(filter(lambda run: history.before_last_change(run.time), first))
    return stashed + ([] if history.gap() else first)


def _stretches(history: History, red: ObservedRun) -> Iterator[tuple[str, list[ObservedRun]]]:
    """The runs of the red one's kind between each two edits, with the edit before them."""
    runs: list[ObservedRun] = []
    for fact in history:
        if isinstance(fact, SourceEdit):
            yield fact.what, runs
            runs = []
        elif isinstance(fact, ObservedRun) and fact.purpose.kind is red.purpose.kind:
            runs.append(fact)
    yield "", runs


def _same(before: ObservedRun, now: ObservedRun) -> bool:
    if before.outcome is not StepOutcome.FAILED:
        return False
    if before.failed and now.failed:
        return now.failed <= before.failed
    return before.purpose == now.purpose and sum(before.counts) <= sum(now.counts)
