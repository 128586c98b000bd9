"""Counting how claims stood, for `sayso log --stats`, in state that the stop saves anyway."""

from __future__ import annotations

from sayso.guard.evidence import Cause, Standing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sayso.guard.evidence import Judgement
    from sayso.guard.turns import Call


def tally(call: Call, judgements: list[Judgement]) -> None:
    """The worst claim of each kind. A subagent's counts when its parent repeats it."""
    if call.payload.subagent:
        return
    # To own up, or to be done with nothing changed, is to claim nothing that could be false.
    made = (
        each
        for each in judgements
        if each.standing is not Standing.SUPPORTED
        or each.cause not in (Cause.OWNED_UP, Cause.UNCHANGED)
    )
    worst_last = sorted(made, key=lambda each: list(Standing).index(each.standing))
    call.conversation.note_claims({j.claim.kind.value: j.standing.value for j in worst_last})
