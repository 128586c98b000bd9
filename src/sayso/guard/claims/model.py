"""Claims and caveats, as plain values."""

from collections import namedtuple
from enum import StrEnum

from sayso.programs import ClaimKind as ClaimKind


class Caveat(StrEnum):
    """What a message can disclose about its own work."""

    UNVERIFIED = "unverified"
    FAILURE = "failure"
    PRE_EXISTING = "pre-existing"
    WAITING = "waiting"


ACTIONS = ("committed", "pushed", "merged", "deployed", "pull-request")


# Importing `dataclasses` or `typing` would cost the hook more than finding the claims does.
class Claim(
    namedtuple(
        "Claim",
        "kind quote language implicit passed total whole actions commits tools",
        defaults=("en", False, None, None, False, (), (), ()),
    )
):
    """One kind of assertion in one sentence, with the details that evidence is held against."""

    __slots__ = ()

    kind: ClaimKind
    quote: str
    language: str
    implicit: bool  # done: a report of changes ("Added…") that does not say "done"
    passed: int | None  # tests: how many are said to pass
    total: int | None  # tests: out of how many, where the sentence says so
    whole: bool  # tests: all of them, not named, new or related ones
    actions: tuple[str, ...]  # shipped: some of ACTIONS
    commits: tuple[str, ...]  # shipped: the hashes named
    tools: tuple[str, ...]  # lint, build: programs ("ruff") or jobs ("typecheck") named
