from sayso.guard.claims.detect import find_claims
from sayso.guard.claims.disclosed import asks, caveats, failures
from sayso.guard.claims.language import language_of
from sayso.guard.claims.mentions import all_committed, changed_files, tools_used
from sayso.guard.claims.model import Caveat, Claim, ClaimKind, Mention

__all__ = [
    "Caveat",
    "Claim",
    "ClaimKind",
    "Mention",
    "all_committed",
    "asks",
    "caveats",
    "changed_files",
    "failures",
    "find_claims",
    "language_of",
    "tools_used",
]
