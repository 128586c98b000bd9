"""Holds claims against what a conversation's commands really showed. It runs nothing.

This is on the hook's path, so it imports little, and compiles a pattern only when it is needed.
"""

from sayso.guard.evidence.changes import is_source
from sayso.guard.evidence.model import Assessment, ClaimCause, ClaimStatus
from sayso.guard.evidence.rules import judge

__all__ = ["Assessment", "ClaimCause", "ClaimStatus", "is_source", "judge"]
