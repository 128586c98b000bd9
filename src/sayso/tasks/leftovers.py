"""Files that were made in a task's worktree and are on no commit. They outlive the worktree."""

import itertools
import os
from collections.abc import Container, Iterator
from pathlib import Path

from sayso.paths import is_cache
from sayso.snapshot.untracked import is_environment


def folder_for(worktree: Path) -> Path:
    return worktree.with_suffix(".kept")


def keep(folder: Path, into: Path, *, tracked: Container[str], since_ns: int) -> None:
    """Move what was written after a time, caches and installed packages aside."""
    for path in list(_files(folder)):
        if path not in tracked and (folder / path).lstat().st_ctime_ns > since_ns:
            # An earlier worktree of the task may have left a file at this path, or above it.
            homes = (into / f"again-{n}" if n else into for n in itertools.count())
            place = next(home / path for home in homes if _is_free(home / path))
            place.parent.mkdir(parents=True, exist_ok=True)
            (folder / path).rename(place)


def kept(worktree: Path) -> list[str]:
    folder = folder_for(worktree)
    return sorted(str(folder / path) for path in _files(folder))


def _files(folder: Path, prefix: str = "") -> Iterator[str]:
    for name in os.listdir(folder) if folder.is_dir() else ():
        place = folder / name
        if is_cache(name) or prefix + name == ".git" or name == "node_modules":
            continue
        if place.is_symlink() or not place.is_dir():
            yield prefix + name
        elif not is_environment(place):
            yield from _files(place, f"{prefix}{name}/")


def _is_free(place: Path) -> bool:
    above = (parent for parent in place.parents if os.path.lexists(parent))
    nearest = next(above)
    return not os.path.lexists(place) and nearest.is_dir() and nearest.resolve() == nearest
