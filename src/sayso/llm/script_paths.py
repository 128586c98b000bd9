"""Where a command reviewer's relative paths lead: never to a file that the change can edit."""

import os
import threading
from collections.abc import Collection, Sequence
from functools import cached_property
from pathlib import Path

from sayso import config
from sayso.git import Change, Tree


class ScriptPaths:
    """`change` is None for an artifact. `scratch` is an empty folder that outlasts the review."""

    def __init__(
        self, base: Tree | None, change: Change | None, given: Path | None, scratch: Path
    ) -> None:
        self._base, self._change, self._scratch = base, change, scratch
        layers = [each for each in config.read_layers(base, given) if "reviewers" in each.settings]
        file = Path(layers[-1].origin) if layers else None
        # The folder of the file that names the reviewers, unless that file is the base's.
        self._beside = file.absolute().parent if file and file.is_file() else None
        self._checking_out = threading.Lock()

    def of(self, command: Sequence[str]) -> Path | None:
        """The folder from which this command's relative paths count."""
        root = self._base.repository.root if self._base else None
        words = [word for word in command if not os.path.isabs(word)]
        for folder in filter(None, (self._beside, root)):
            paths = [self._in_project(folder / word) for word in words]
            if any(path and self._is_controlled(path) for path in paths):
                return self._base_copy() / os.path.relpath(folder.resolve(), root)
            if any(os.path.isfile(folder / word) for word in words):
                return folder
        # `python -m reviewer` names no file, and imports from the origin.
        if "-m" in command and self._base and not self._is_outside(self._beside):
            return self._base_copy()
        return self._beside if self._is_outside(self._beside) else None

    def _is_outside(self, folder: Path | None) -> bool:
        return folder is not None and self._in_project(folder) is None

    def _in_project(self, place: Path) -> str | None:
        if self._base is None:
            return None
        # A link's own place counts, since the change could point it elsewhere.
        full = Path(os.path.realpath(place.parent), place.name)
        for each in (Path(os.path.normpath(place)), Path(os.path.normpath(full))):
            if each.is_relative_to(self._base.repository.root):
                return each.relative_to(self._base.repository.root).as_posix()
        return None

    def _is_controlled(self, path: str) -> bool:
        """Whether the working tree's file cannot be trusted, so that the base's has to serve."""
        if self._base and path in self._base:
            return True
        if self._change is None:
            return False
        steps = [path, *map(str, Path(path).parents)]  # a folder on the way may be a link
        if self._beside is None:
            return any(step in self._change.head for step in steps)
        # A file of the user's own may name the user's own untracked script.
        return any(step in self._committed for step in steps)

    @cached_property
    def _committed(self) -> Collection[str]:
        change = self._change
        return Tree.of(change.repository, change.head_commit).entries if change else ()

    def _base_copy(self) -> Path:
        folder = self._scratch / "base"
        with self._checking_out:
            if self._base and not folder.exists():
                folder.mkdir()
                self._base.check_out(folder, self._scratch / "index")
        return folder
