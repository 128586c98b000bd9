"""Moving one snapshot folder to a tree, so that nothing of an earlier run is left in it."""

import contextlib
import os
import shutil
import stat
from collections.abc import Collection, Mapping
from pathlib import Path, PurePosixPath

from sayso.git import Tree
from sayso.snapshot.ignored import Ignored

# A copied file is dated this much earlier, so that no build takes it for newer than its source.
_AGE_NS = 10 * 365 * 86400 * 10**9
_EARLIEST_NS = 11 * 365 * 86400 * 10**9  # ZIP files cannot hold a date before 1980


def check_out(tree: Tree, folder: Path, index: Path, ignored: Ignored) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    index.with_suffix(".lock").unlink(missing_ok=True)  # left by a run that was killed
    for path in tree.check_out(folder, index):
        _forget_bytecode(folder / path)
    copied, linked = (
        {path: place for path, place in places.items() if _is_free(path, tree)}
        for places in (ignored.copied, ignored.linked)
    )
    kept = {*ignored.environments, *copied}
    holders = {str(parent) for path in kept for parent in PurePosixPath(path).parents}
    for path in tree.repository.untracked(folder, index):
        _sweep(folder, path.rstrip("/"), kept, holders)
    _carry(folder, copied, linked, tree.repository.checkouts())


def remove(place: Path) -> None:
    """Delete a file or folder, also a read-only one. Links are never followed."""
    if place.is_symlink() or not place.is_dir():
        place.unlink(missing_ok=True)
        return
    shutil.rmtree(place, ignore_errors=True)
    if place.exists():
        place.chmod(stat.S_IRWXU)
        for child in place.iterdir():
            remove(child)
        place.rmdir()


def _is_free(path: str, tree: Tree) -> bool:
    """Whether the tree has no file or link at this path or above it."""
    above = (tree.entries.get(str(parent)) for parent in PurePosixPath(path).parents)
    return path not in tree and all(entry is None or entry.is_submodule for entry in above)


def _forget_bytecode(source: Path) -> None:
    # Python trusts bytecode whose source has the same size and the same second.
    if source.suffix == ".py":
        with contextlib.suppress(OSError):
            for compiled in (source.parent / "__pycache__").iterdir():
                if compiled.name.startswith(f"{source.stem}."):
                    compiled.unlink()


def _sweep(folder: Path, path: str, kept: Collection[str], holders: Collection[str]) -> None:
    place = folder / path
    if path in holders and place.is_dir() and not place.is_symlink():
        for name in os.listdir(place):
            _sweep(folder, f"{path}/{name}", kept, holders)
    elif path not in kept and place.name != "__pycache__":
        remove(place)


def _carry(
    folder: Path,
    copied: Mapping[str, Path],
    linked: Mapping[str, Path],
    checkouts: tuple[Path, ...],
) -> None:
    for path, source in {**copied, **linked}.items():
        place = folder / path
        # The user's file may be gone by now, or unreadable: the tests then say what they miss.
        with contextlib.suppress(OSError):
            about = source.lstat()
            dated = max(about.st_mtime_ns - _AGE_NS, _EARLIEST_NS)
            if place.is_file() and not place.is_symlink():
                there = place.lstat()
                if (there.st_size, there.st_mtime_ns) == (about.st_size, dated):
                    continue
            remove(place)
            place.parent.mkdir(parents=True, exist_ok=True)
            if source.is_symlink():
                place.symlink_to(_retargeted(source.readlink(), checkouts, folder))
            elif path in linked:
                place.symlink_to(source)
            else:
                shutil.copy(source, place)
                os.utime(place, ns=(dated, dated))
                _forget_bytecode(place)


def _retargeted(target: Path, checkouts: tuple[Path, ...], folder: Path) -> Path:
    inside = (folder / target.relative_to(c) for c in checkouts if target.is_relative_to(c))
    return next(inside, target)
