"""What a message asserts, and what it discloses. No model, no network.

This runs at every stop of an agent, so the package imports only what `json` has already loaded.
"""

from sayso.guard.claims.detect import asks, caveats, failures, find_claims
from sayso.guard.claims.language import language_of
from sayso.guard.claims.model import Caveat, Claim, ClaimKind

__all__ = [
    "Caveat",
    "Claim",
    "ClaimKind",
    "asks",
    "caveats",
    "failures",
    "find_claims",
    "language_of",
]
