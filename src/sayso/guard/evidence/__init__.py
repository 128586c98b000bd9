"""Holds claims against what a conversation's commands really showed. Pure: it runs nothing.

judge(claims, caveats, events, *, changed_at=None, root="", commands=None) -> list[Judgement]

`events` come newest first, as from `sayso.agents.transcripts.newest_first(path)`, and are read
only as far as needed. `changed_at` is the time of the last source change, where the caller knows
it from the tree. `root` is the project's folder. `commands` maps "test", "lint" and "build" to the
project's configured commands.
"""

from sayso.guard.evidence.model import Cause, Judgement, Standing

__all__ = ["Cause", "Judgement", "Standing"]
