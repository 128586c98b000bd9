"""A snapshot: a tree on disk, outside the user's checkout."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from sayso import process
from sayso.git import Tree
from sayso.snapshot import views
from sayso.snapshot.ignored import Ignored
from sayso.snapshot.links import outside_place


@dataclass(frozen=True)
class Snapshot:
    path: Path  # where the tree's files are; free of symbolic links
    tree: Tree
    # A folder beside it that outlives a run, for what is slow to make again.
    cache: Path
    ignored: Ignored
    # The environments whose packages a stand-in may link to: the user shares them, or a sandbox
    # keeps them read-only.
    linkable: Collection[str] = ()

    @property
    def environments(self) -> dict[str, Path]:
        """The user's virtual environments and `node_modules` folders.

        A snapshot never holds them until a runner puts a stand-in there, and a stand-in is left
        alone when the snapshot moves to another tree.
        """
        return self.ignored.environments

    @cached_property
    def views(self) -> dict[Path, Path]:
        """The places at which commands see a file or folder of the user's, read-only."""
        inside = {self.path / path: source for path, source in self.ignored.read_only.items()}
        outside = (target for target, is_copied in self.ignored.outside.items() if not is_copied)
        return inside | {outside_place(self.cache, target): Path(target) for target in outside}

    def wrap(self, command: process.Command) -> process.Command:
        """The command to run here."""
        return views.wrap(command, self.views) if self.views else command

    @property
    def transient(self) -> Path:
        """A folder beside it that is emptied whenever it is handed out, also after a kill."""
        return self.cache / "transient"

    @property
    def build_mark(self) -> Path:
        """A file that is touched as `checks.build` starts here: what is newer, it has made."""
        return self.transient / "build-started"

    @property
    def checkouts(self) -> tuple[Path, ...]:
        """The user's own folders, from which no test may load the project's code."""
        return self.tree.repository.checkouts()

    def relative(self, path: str | Path) -> str | None:
        """An absolute path as a path from the repository's root; None if it is elsewhere."""
        try:
            return Path(path).relative_to(self.path).as_posix()
        except ValueError:
            return None
