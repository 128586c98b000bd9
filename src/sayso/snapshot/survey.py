"""The size and state of files and folders, without reading them or following a link."""

import hashlib
import os
import stat
from collections.abc import Collection
from typing import NamedTuple

# Looking at more would take seconds in every run.
MAX_FILES = 400_000
# Never measured, and never copied.
SKIPPED = frozenset((".git", "__pycache__"))


class Measure(NamedTuple):
    state: str  # changes with any write to it, or to a file in it
    size: int = 0
    files: int = 0
    links: tuple[str, ...] = ()  # the symbolic links that it is or holds


class Survey:
    """Looks at each folder once, so one survey is for one moment."""

    def __init__(self, skipped: Collection[str] = SKIPPED) -> None:
        self._skipped = skipped
        self._folders: dict[str, Measure] = {}

    def measure(self, place: "str | os.PathLike[str]", most: int = MAX_FILES) -> Measure:
        """It stops after `most` files, and then gives a state that equals no other."""
        path = os.fspath(place)
        try:
            about = os.lstat(path)
        except OSError:
            return Measure("")
        if stat.S_ISDIR(about.st_mode):
            return self._folders.get(path) or self._folder(path, about, most)
        state = f"{about.st_mode} {about.st_size} {about.st_mtime_ns} {about.st_ctime_ns}"
        return Measure(state, about.st_size, 1, (path,) if stat.S_ISLNK(about.st_mode) else ())

    def _folder(self, path: str, about: os.stat_result, most: int) -> Measure:
        try:
            names = sorted(name for name in os.listdir(path) if name not in self._skipped)
        except OSError:
            return Measure("unreadable")
        states, size, files = [str(about.st_mode)], 0, 0
        links: list[str] = []
        for name in names:
            inner = self.measure(f"{path}/{name}", most - files)
            states += (name, inner.state)
            size, files = size + inner.size, files + inner.files
            links += inner.links
            if files > most:
                return Measure(os.urandom(16).hex(), size, files)
        state = hashlib.sha256(os.fsencode("\0".join(states))).hexdigest()[:32]
        self._folders[path] = Measure(state, size, files, tuple(links))
        return self._folders[path]
