"""A stamp of files outside the tree, which changes when one of them does."""

import contextlib
import hashlib
import os
import stat
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from sayso.snapshot import cache

# Past this, to look takes longer than most tests do.
MAX_FILES = 300_000
# With dot folders, what working on a library leaves in it.
_LITTER = ("__pycache__", "node_modules")


@dataclass(frozen=True)
class Stamp:
    digest: str
    changed_at: float  # the latest change, in seconds since the epoch


def stamp(places: Collection[str], checkouts: Collection[Path]) -> Stamp | None:
    """A place that ends in `/` stands for all that is under it. None where that is too much."""
    digest, latest = hashlib.sha256(), 0.0
    found = list(islice(_files(places, set(map(str, (*checkouts, cache.root())))), MAX_FILES + 1))
    if len(found) > MAX_FILES:
        return None
    for path in sorted(found):
        with contextlib.suppress(OSError):
            state, changed_at = _state(path)
            digest.update(os.fsencode(f"{path} {state}\0"))
            latest = max(latest, changed_at)
    return Stamp(digest.hexdigest(), latest)


def _state(path: str) -> tuple[object, float]:
    about = os.stat(path)
    if stat.S_ISDIR(about.st_mode):  # not its time: pyenv touches its shims in every new shell
        return sorted(name for name in os.listdir(path) if not name.startswith(".")), 0.0
    # uv links one file into many environments, and each new link counts as a change of status.
    changed_at = about.st_ctime if about.st_nlink == 1 else about.st_mtime
    return (about.st_ino, about.st_size, about.st_mtime_ns, changed_at), changed_at


def _files(places: Collection[str], skipped: set[str]) -> Iterator[str]:
    yield from (place for place in places if not place.endswith("/"))
    pending = [os.path.realpath(place) for place in places if place.endswith("/")]
    while pending:
        folder = pending.pop()
        if folder in skipped:
            continue
        skipped.add(folder)  # links may lead in circles
        with contextlib.suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if not entry.is_dir():
                    yield entry.path
                elif not (entry.name in _LITTER or entry.name.startswith(".")):
                    pending.append(os.path.realpath(entry) if entry.is_symlink() else entry.path)
