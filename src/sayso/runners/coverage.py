"""Which tests ran the watched statements of a run."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

Place = tuple[str, int]  # a file, and the first line of a statement
Watched = Mapping[str, Collection[int]]


@dataclass
class Coverage:
    # Cases' ids, or test files where the runner tells no more. No entry: it never ran.
    tests: dict[Place, set[str]] = field(default_factory=dict)
    # It also ran where other tests may feel it: on import, in a fixture or in another process.
    shared: set[Place] = field(default_factory=set)
    seen: set[str] = field(default_factory=set)  # the files of which all this is known
    seconds: dict[str, float] = field(default_factory=dict)  # what each test took

    def __add__(self, other: "Coverage") -> "Coverage":
        return Coverage(
            self.tests | other.tests,
            self.shared | other.shared,
            self.seen | other.seen,
            self.seconds | other.seconds,
        )
