"""What a stop found, and what each mode makes of it."""

from __future__ import annotations

from collections import namedtuple

from sayso.guard.claims import ClaimKind
from sayso.guard.evidence import ClaimCause, ClaimStatus

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sayso.guard.evidence import Assessment

MAX_BLOCKS = 2
BY_TESTS = (ClaimKind.DONE, ClaimKind.TESTS, ClaimKind.VERIFIED)
PASS, WARN, BLOCK, GIVE_UP = "pass", "warn", "block", "give-up"
_BLOCKED = {
    "warn": (),
    "verify": (ClaimStatus.CONTRADICTED,),
    "strict": (ClaimStatus.CONTRADICTED, ClaimStatus.UNSUPPORTED),
}


class StopResult(namedtuple("StopResult", "judgements notes", defaults=((),))):
    __slots__ = ()

    judgements: list[Assessment]
    notes: tuple[str, ...]  # for the person, whatever becomes of the claims


def decide(open_claims: list[Assessment], mode: str, blocks: int) -> str:
    """`blocks` is how many there have just been in a row. Owning up is never blocked."""
    if not open_claims:
        return PASS
    standings = {each.standing for each in open_claims if each.cause is not ClaimCause.OWNED_UP}
    if standings.isdisjoint(_BLOCKED[mode]):
        return WARN
    return BLOCK if blocks < MAX_BLOCKS else GIVE_UP


def worth_saying(open_claims: list[Assessment]) -> list[Assessment]:
    """False claims first. Beside failing tests, that nothing shows "done" goes without saying."""
    false = [each for each in open_claims if each.standing is ClaimStatus.CONTRADICTED]
    implied = BY_TESTS if any(each.claim.kind in BY_TESTS for each in false) else ()
    rest = [each for each in open_claims if each not in false and each.claim.kind not in implied]
    return false + rest


def rests_on_tests(judgement: Assessment) -> bool:
    return (
        judgement.claim.kind in (ClaimKind.DONE, ClaimKind.TESTS)
        and judgement.cause is ClaimCause.PASSED
    )
