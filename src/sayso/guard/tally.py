"""Counting how claims stood, for `sayso log --stats`, in state that the stop saves anyway."""

from __future__ import annotations

from sayso.guard.evidence import ClaimCause, ClaimStatus

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sayso.guard.events import HookContext
    from sayso.guard.evidence import Assessment


def tally(call: HookContext, judgements: list[Assessment]) -> None:
    """The worst claim of each kind. A subagent's counts when its parent repeats it."""
    if call.payload.subagent:
        return
    # To own up, or to be done with nothing changed, is to claim nothing that could be false.
    made = (
        each
        for each in judgements
        if each.standing is not ClaimStatus.SUPPORTED
        or each.cause not in (ClaimCause.OWNED_UP, ClaimCause.UNCHANGED)
    )
    worst_last = sorted(made, key=lambda each: list(ClaimStatus).index(each.standing))
    call.conversation.note_claims({j.claim.kind.value: j.standing.value for j in worst_last})
