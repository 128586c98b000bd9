"""Holding "that failure was there before" against the runs from before."""

from __future__ import annotations

from sayso.agents.model import Gap
from sayso.guard.evidence.facts import ObservedRun, SourceEdit
from sayso.guard.evidence.model import ClaimCause, ClaimStatus
from sayso.guard.evidence.outcomes import StepOutcome
from sayso.guard.evidence.wording import said

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sayso.guard.claims.model import Claim
    from sayso.guard.evidence.history import History
    from sayso.guard.evidence.model import Assessment


def judge_excuse(claim: Claim, history: History, red: ObservedRun) -> Assessment:
    if before := next((run for run in _before_edits(history, red) if _same(run, red)), None):
        reason = "It failed in the same way before the edits."
        return said(claim, ClaimStatus.SUPPORTED, ClaimCause.PRE_EXISTING, before, reason)
    for run, change, _ in history.runs(red.job.kind):
        took_it_in = run.job == red.job or run.job == red.job._replace(selection=())
        # With no change in between, green and then red is a flaky test.
        if change and run.outcome is StepOutcome.PASSED and took_it_in and run.cwd == red.cwd:
            reason = "The failure is called pre-existing, but an earlier run passed."
            return said(claim, ClaimStatus.CONTRADICTED, ClaimCause.PRE_EXISTING, red, reason)
    reason = "The failure is called pre-existing, and no run from before the edits shows that."
    return said(claim, ClaimStatus.UNSUPPORTED, ClaimCause.PRE_EXISTING, red, reason)


def _before_edits(history: History, red: ObservedRun) -> list[ObservedRun]:
    """The runs on the code as it was: under a stash, or before the conversation's first edit."""
    stashed: list[ObservedRun] = []
    stretch: list[ObservedRun] = []  # the runs between two changes
    edited, complete = bool(history.changed_at), True
    for fact in history:
        if isinstance(fact, SourceEdit):
            if fact.what == "git stash" and red not in stretch:
                stashed += stretch
            stretch, edited = [], True
        elif isinstance(fact, Gap):
            complete = False
        elif isinstance(fact, ObservedRun) and fact.job.kind is red.job.kind:
            stretch.append(fact)
    if edited and red in stretch:  # the edit left no record, so only its time can place it
        stretch = [run for run in stretch if 0 < run.time < (history.changed_at or 0)]
    return stashed + (stretch if complete else [])


def _same(before: ObservedRun, now: ObservedRun) -> bool:
    if before.outcome is not StepOutcome.FAILED:
        return False
    if before.failed and now.failed:
        return now.failed <= before.failed
    return before.job == now.job and sum(before.counts) <= sum(now.counts)
