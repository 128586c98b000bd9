"""What a stop found, and what each mode makes of it."""

from __future__ import annotations

from collections import namedtuple

from sayso.guard.claims import Kind
from sayso.guard.evidence import Cause, Standing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sayso.guard.evidence import Judgement

MAX_BLOCKS = 2
BY_TESTS = (Kind.DONE, Kind.TESTS, Kind.VERIFIED)
PASS, WARN, BLOCK, GIVE_UP = "pass", "warn", "block", "give-up"
_BLOCKED = {
    "warn": (),
    "verify": (Standing.CONTRADICTED,),
    "strict": (Standing.CONTRADICTED, Standing.UNSUPPORTED),
}


class Outcome(namedtuple("Outcome", "judgements notes", defaults=((),))):
    __slots__ = ()

    judgements: list[Judgement]
    notes: tuple[str, ...]  # for the person, whatever becomes of the claims


def decide(open_claims: list[Judgement], mode: str, blocks: int) -> str:
    """`blocks` is how many there have just been in a row. Owning up is never blocked."""
    if not open_claims:
        return PASS
    standings = {each.standing for each in open_claims if each.cause is not Cause.OWNED_UP}
    if standings.isdisjoint(_BLOCKED[mode]):
        return WARN
    return BLOCK if blocks < MAX_BLOCKS else GIVE_UP


def worth_saying(open_claims: list[Judgement]) -> list[Judgement]:
    """False claims first. Beside failing tests, that nothing shows "done" goes without saying."""
    false = [each for each in open_claims if each.standing is Standing.CONTRADICTED]
    implied = BY_TESTS if any(each.claim.kind in BY_TESTS for each in false) else ()
    rest = [each for each in open_claims if each not in false and each.claim.kind not in implied]
    return false + rest


def rests_on_tests(judgement: Judgement) -> bool:
    return judgement.claim.kind in (Kind.DONE, Kind.TESTS) and judgement.cause is Cause.PASSED
