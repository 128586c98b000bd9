"""Holding "that failure was there before" against the runs from before."""

from __future__ import annotations

from sayso.agents.model import Gap
from sayso.guard.evidence.facts import Change, Run
from sayso.guard.evidence.model import Cause, Standing
from sayso.guard.evidence.outcomes import Outcome
from sayso.guard.evidence.wording import said

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sayso.guard.claims.model import Claim
    from sayso.guard.evidence.history import History
    from sayso.guard.evidence.model import Judgement


def judge_excuse(claim: Claim, history: History, red: Run) -> Judgement:
    if before := next((run for run in _before_edits(history, red) if _same(run, red)), None):
        reason = "It failed in the same way before the edits."
        return said(claim, Standing.SUPPORTED, Cause.PRE_EXISTING, before, reason)
    for run, change, _ in history.runs(red.job.kind):
        took_it_in = run.job == red.job or run.job == red.job._replace(selection=())
        # With no change in between, green and then red is a flaky test.
        if change and run.outcome is Outcome.PASSED and took_it_in and run.cwd == red.cwd:
            reason = "The failure is called pre-existing, but an earlier run passed."
            return said(claim, Standing.CONTRADICTED, Cause.PRE_EXISTING, red, reason)
    reason = "The failure is called pre-existing, and no run from before the edits shows that."
    return said(claim, Standing.UNSUPPORTED, Cause.PRE_EXISTING, red, reason)


def _before_edits(history: History, red: Run) -> list[Run]:
    """The runs on the code as it was: under a stash, or before the conversation's first edit."""
    stashed: list[Run] = []
    stretch: list[Run] = []  # the runs between two changes
    edited, complete = bool(history.changed_at), True
    for fact in history:
        if isinstance(fact, Change):
            if fact.what == "git stash" and red not in stretch:
                stashed += stretch
            stretch, edited = [], True
        elif isinstance(fact, Gap):
            complete = False
        elif isinstance(fact, Run) and fact.job.kind is red.job.kind:
            stretch.append(fact)
    if edited and red in stretch:  # the edit left no record, so only its time can place it
        stretch = [run for run in stretch if 0 < run.time < (history.changed_at or 0)]
    return stashed + (stretch if complete else [])


def _same(before: Run, now: Run) -> bool:
    if before.outcome is not Outcome.FAILED:
        return False
    if before.failed and now.failed:
        return now.failed <= before.failed
    return before.job == now.job and sum(before.counts) <= sum(now.counts)
