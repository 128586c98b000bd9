"""What a caller can ask of the checks."""

from dataclasses import dataclass

from sayso.report import Intent


@dataclass(frozen=True)
class Options:
    intent: Intent | None = None
    fresh: bool = False  # reuse no earlier result
    # On `time.monotonic()`: a command that would run past it is ended, and counts as unverified.
    deadline: float | None = None
    # Run these test files alone. Such a partial run can fail, and never passes.
    only: tuple[str, ...] = ()
