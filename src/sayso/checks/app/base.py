"""What a framework is, and what it takes and gives. This all runs outside the sandbox."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from sayso.checks.app.model import Launch
from sayso.git import Tree
from sayso.snapshot import Snapshot


@dataclass(frozen=True)
class App:
    """A program that can be started, as a tree's files show it."""

    framework: "Framework"
    root: str  # the folder that it runs in, from the repository's root ("" is the root)
    command: str  # as a person would type it there; `doctor` shows it
    entry: str = ""  # the file that it starts from, from the repository's root, if one is known
    # Other folders whose code it runs, such as the packages of its workspace that it needs.
    sources: tuple[str, ...] = ()
    serves: bool = True  # False for commands that end, such as console scripts
    front_end: bool = False  # its pages may call another of the repository's servers
    # Its bundler refuses links to packages, so they are copied, which is slow the first time.
    copies_packages: bool = False
    probes_on_disk: bool = False  # its bundler does not read files through Node.js

    @property
    def name(self) -> str:
        return f"{self.framework.name} in {self.root}/" if self.root else self.framework.name


@dataclass(frozen=True)
class Stage:
    """Where an app is about to start."""

    snapshot: Snapshot  # holds the head or the base, and is the app's alone
    env: Mapping[str, str]  # already points at the snapshot's own environments
    scratch: Path  # a new folder, which the sandbox can write
    variables: Mapping[str, str]  # what the project's `.env` files, or their examples, add to `env`


class Framework(Protocol):
    @property
    def name(self) -> str:
        """For people: "Express"."""

    @property
    def suffixes(self) -> tuple[str, ...]:
        """Of its own source files. A change to another language's source alone starts nothing."""

    def find(self, tree: Tree) -> list[App]:
        """Its apps, from the files alone, and quickly where there are none.

        Examples, fixtures and templates are left out afterwards.
        """

    def launch(self, app: App, stage: Stage) -> Launch:
        """How to start one of them. It runs none of the project's code: `Launch` does that.

        Scripts that ship with sayso, anywhere in its package, can be read in the sandbox.
        Raises `CannotCheck`, with the remedy, where it cannot be started.
        """
