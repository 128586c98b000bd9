"""Where a command's relative paths lead: beside the config file that names it, or into the project.

A reviewer never gets a file that the change can edit. A task's agent runs its worktree's own.
"""

import os
import threading
from collections.abc import Collection, Sequence
from functools import cached_property
from pathlib import Path

from sayso import config
from sayso.agents.headless import find_program
from sayso.git import Change, Tree


def for_role(command: Sequence[str], base: Tree, layer: config.Layer | None) -> tuple[str, ...]:
    """The command, with a full path for a program or script that the task's worktree lacks."""

    def located(word: str) -> str:
        if os.path.normpath(word) in base:
            return word
        places = (folder / word for folder in _folders(layer, base))
        return next((str(place) for place in places if os.path.isfile(place)), word)

    program, *arguments = command
    # Found now, because the worktree's stand-ins will come first on PATH.
    program = located(program) if os.path.dirname(program) else find_program(program) or program
    if script := next((word for word in arguments if not word.startswith("-")), None):
        arguments[arguments.index(script)] = located(script)
    return (program, *arguments)


def _beside(layer: config.Layer | None) -> Path | None:
    """The folder of a config file, unless that file is the base's."""
    return Path(layer.origin).absolute().parent if layer and os.path.isfile(layer.origin) else None


def _folders(layer: config.Layer | None, base: Tree | None) -> list[Path]:
    """Where a script is looked for, in order."""
    return list(filter(None, (_beside(layer), base.repository.root if base else None)))


class ScriptPaths:
    """For reviewers. `change` is None for an artifact. `scratch` is empty, and outlasts them."""

    def __init__(
        self, base: Tree | None, change: Change | None, given: Path | None, scratch: Path
    ) -> None:
        self._base, self._change, self._scratch = base, change, scratch
        layers = [each for each in config.read_layers(base, given) if "reviewers" in each.settings]
        layer = layers[-1] if layers else None
        self._beside, self._folders = _beside(layer), _folders(layer, base)
        self._checking_out = threading.Lock()

    def of(self, command: Sequence[str]) -> Path | None:
        """The folder from which this command's relative paths count."""
        words = [word for word in command if not os.path.isabs(word)]
        if folder := next(
            filter(None, (self._within(each, words) for each in self._folders)), None
        ):
            return folder
        if self._beside and self._in_project(self._beside) is None:
            return self._beside
        # `python -m reviewer` names no file, and imports from the origin.
        return self._base_copy() if "-m" in command and self._base else None

    def _within(self, folder: Path, words: Sequence[str]) -> Path | None:
        """The folder, or the base's copy of it, if one of the words names a file there."""
        paths = filter(None, (self._in_project(folder / word) for word in words))
        if self._base and any(map(self._is_controlled, paths)):
            return self._base_copy() / os.path.relpath(folder.resolve(), self._base.repository.root)
        return folder if any(os.path.isfile(folder / word) for word in words) else None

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
