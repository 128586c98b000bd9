"""Claims and caveats, as plain values."""

from collections import namedtuple
from enum import StrEnum

from sayso.programs import ClaimKind as ClaimKind


class Caveat(StrEnum):
    """What a message can disclose about its own work."""

    UNVERIFIED = "unverified"  # or unfinished: the work as a whole
    PARTIAL = "partial"  # one thing was not checked, which says nothing of the rest
    FAILURE = "failure"
    PRE_EXISTING = "pre-existing"
    WAITING = "waiting"


ACTIONS = ("committed", "pushed", "merged", "deployed", "pull-request")
TOOLS = ("curl", "browser")


# Importing `dataclasses` or `typing` would cost the hook more than finding the claims does.
class Claim(
    namedtuple(
        "Claim",
        "kind quote language implicit passed total whole actions commits tools commands ci fixed",
        defaults=("en", False, None, None, False, (), (), (), (), False, False),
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
    commands: tuple[str, ...]  # tests, lint, build, verified: those said to pass, as written
    ci: bool  # tests, lint, build: said of CI, not of a local run
    fixed: bool  # done: it says that a fault is gone


class Mention(namedtuple("Mention", "name quote")):
    """A file or a tool, and the sentence that names it."""

    __slots__ = ()

    name: str
    quote: str
