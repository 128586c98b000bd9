"""What a stop found, and what each mode makes of it."""

from __future__ import annotations

from collections import namedtuple

from sayso.guard.claims import Kind
from sayso.guard.evidence import Cause, Standing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sayso.guard.evidence import Judgement

MAX_BLOCKS = 2
PASS, WARN, BLOCK, GIVE_UP = "pass", "warn", "block", "give-up"


class Outcome(namedtuple("Outcome", "judgements notes", defaults=((),))):
    __slots__ = ()

    judgements: list[Judgement]
    notes: tuple[str, ...]  # for the person, whatever becomes of the claims


def decide(standings: set[Standing], mode: str, blocks: int) -> str:
    """`blocks` is how many there have just been in a row."""
    if standings <= {Standing.SUPPORTED}:
        return PASS
    if mode == "warn" or (mode == "verify" and Standing.CONTRADICTED not in standings):
        return WARN
    return BLOCK if blocks < MAX_BLOCKS else GIVE_UP


def rests_on_tests(judgement: Judgement) -> bool:
    return judgement.claim.kind in (Kind.DONE, Kind.TESTS) and judgement.cause is Cause.PASSED
