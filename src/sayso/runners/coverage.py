"""What a watched run shows: which statements run, in which tests, and which kill a mutant."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from sayso.git import Tree

Place = tuple[str, int]  # a file, and the first line of a statement


class MutantResult(StrEnum):
    KILLED = "killed"
    SURVIVED = "survived"
    INVALID = "invalid"  # it does not compile or load, which says nothing of the tests
    UNSURE = "unsure"  # no test that could kill it gives a steady answer
    LEFT_OUT = "left out"


@dataclass
class Coverage:
    # Cases' ids, or test files where the runner tells no more. No entry: it never ran.
    tests: dict[Place, set[str]] = field(default_factory=dict)
    # It also ran where other tests may feel it: on import, in a fixture or in another process.
    shared: set[Place] = field(default_factory=set)
    files: set[str] = field(default_factory=set)  # the files of which all this is known
    seconds: dict[str, float] = field(default_factory=dict)  # what each test took
    loaded: set[str] = field(default_factory=set)  # the files that were loaded with their probes
    served: set[str] = field(default_factory=set)  # those that a compiler was given with them
    unseen: set[str] = field(default_factory=set)  # those that may have run without them
    used: set[str] = field(default_factory=set)  # the assets that were read

    def __add__(self, other: "Coverage") -> "Coverage":
        return Coverage(
            self.tests | other.tests,
            self.shared | other.shared,
            self.files | other.files,
            self.seconds | other.seconds,
            self.loaded | other.loaded,
            self.served | other.served,
            self.unseen | other.unseen,
            self.used | other.used,
        )


def with_texts(tree: Tree, texts: Mapping[str, str]) -> Tree:
    """The tree, with other contents for some of its files."""
    modes = {path: tree.entries[path].mode for path in texts}
    return tree.with_entries({p: tree.store(text.encode(), modes[p]) for p, text in texts.items()})


def with_lines(lines: Sequence[str], old: range, new: Sequence[str]) -> str:
    """A file's text, with others in the place of some of its lines, which count from 1."""
    return "\n".join([*lines[: old.start - 1], *new, *lines[old.stop - 1 :]])
