"""A gate, and the line of the project's that leads to it."""

import re
from dataclasses import dataclass

from sayso.report import GateKind

Variables = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class FileFilter:
    """Which changed files a commit hook is given. Patterns search paths from the root."""

    wanted: tuple[str, ...]  # each must match
    excluded: str = ""

    def takes(self, path: str) -> bool:
        is_excluded = self.excluded and re.search(self.excluded, path)
        return not is_excluded and all(re.search(pattern, path) for pattern in self.wanted)


@dataclass(frozen=True)
class Origin:
    """Where a command comes from, and how it is run there."""

    source: str  # the file that asks for it
    folder: str = ""
    variables: Variables = ()
    # None: nothing enforces or forgives it, so its kind decides whether a new fault fails.
    enforced: bool | None = None
    kind: GateKind | None = None  # by the name of the script or target that holds it
    title: str = ""
    files: FileFilter | None = None
    guessed: bool = False
    fails_on_rewrite: bool = False  # as under pre-commit, where a formatter is thereby a check


Line = tuple[str, Origin]  # of shell


@dataclass(frozen=True)
class Gate:
    """One program, with the project's own arguments. A linter is kept from rewriting files."""

    kind: GateKind
    tool: str
    command: str  # a line of shell
    folder: str  # where it runs, from the repository's root
    source: str
    title: str  # as the project starts it: "npm run lint"
    enforced: bool  # a new fault fails the change, and is not just a note
    direct: bool = False  # a known linter or type checker, which needs no sandbox
    guessed: bool = False  # the project configures the tool, and the arguments are sayso's
    variables: Variables = ()
    files: FileFilter | None = None  # the changed files that it takes follow the command
    reads: tuple[str, ...] = ()  # the suffixes of its sources; empty if they are unknown
    lists_files: bool = False  # it exits with 0, and fails by printing anything

    @property
    def label(self) -> str:
        return f"{self.title} in {self.folder}/" if self.folder else self.title

    @property
    def names(self) -> tuple[str, ...]:
        """What `gates.skip` may call it."""
        return self.kind.value, self.tool, self.command, self.title, self.label

    @property
    def makes_files(self) -> bool:
        return self.kind in (GateKind.BUILD, GateKind.PREPARE) and not self.direct
