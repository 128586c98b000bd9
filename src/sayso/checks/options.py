"""What a caller can ask of the checks."""

from dataclasses import dataclass
from pathlib import Path

from sayso.report import Intent, Tier


@dataclass(frozen=True)
class Options:
    intent: Intent | None = None
    deep: bool = False  # also ask how much of the change the tests cover
    tier: Tier | None = None  # what the caller raises the tier to, whose config may ask for `deep`
    fresh: bool = False  # reuse no earlier result
    # On `time.monotonic()`: a command that would run past it is ended, and counts as unverified.
    deadline: float | None = None
    # Run these test files alone. Such a partial run can fail, and never passes.
    only: tuple[str, ...] = ()
    skip: tuple[str, ...] = ()  # the names of checks to leave out, which is a partial run too
    # JUnit XML that stands for the run on the head, and how many such files there should be.
    junit: tuple[Path, ...] = ()
    shards: int = 0
    # Also open the changed pages on the base, for a report that shows them side by side.
    before_screenshots: bool = False
