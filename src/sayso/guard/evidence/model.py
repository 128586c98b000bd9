"""What commands showed, and what that makes of a claim."""

from collections import namedtuple
from enum import StrEnum

from sayso.guard.claims.model import Claim


class ClaimStatus(StrEnum):
    SUPPORTED = "supported"
    UNSUPPORTED = "unsupported"
    CONTRADICTED = "contradicted"


class ClaimCause(StrEnum):
    """Why a claim stands as it does."""

    # supported
    PASSED = "passed"
    UNCHANGED = "unchanged"  # "done", in a turn that changed no source
    DISCLOSED = "owned-up"  # the message itself reports the failure, or says "unverified"
    # (which is unsupported beside a red run that the message leaves out)
    # unsupported
    NO_RUN = "no-run"
    STALE = "stale"
    PARTIAL = "partial"
    HIDDEN = "hidden"  # it ran, and neither its status nor its output says how it went
    RUNNING = "running"
    UNREAD = "unread"
    PRE_EXISTING = "pre-existing"  # supported, if the run was already red before the edits
    # contradicted
    FAILED = "failed"
    MISCOUNTED = "miscounted"  # unsupported, if other runs could make up the number
    NO_TESTS = "no-tests"
    FORGED = "forged"


class Assessment(
    namedtuple(
        "Assessment", "claim standing cause reason ran evidence rerun", defaults=("", "", "")
    )
):
    """`ran` and `evidence` are raw text from the transcript: mask them before showing them."""

    __slots__ = ()

    claim: Claim
    standing: ClaimStatus
    cause: ClaimCause
    reason: str  # one English sentence
    ran: str  # the command that the assessment rests on, if any
    evidence: str  # a few lines of what it printed
    rerun: str  # the command that would settle it, without pipes; empty if none was seen
