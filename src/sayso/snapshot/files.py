"""Copying and deleting in a snapshot. Nothing here follows a link."""

import contextlib
import ctypes
import functools
import os
import shutil
import stat
import sys
import tempfile
from pathlib import Path

_FICLONE = 0x40049409  # from linux/fs.h


def remove(place: Path) -> None:
    """Delete a file or folder, also a read-only one."""
    if place.is_symlink() or not place.is_dir():
        place.unlink(missing_ok=True)
        return
    shutil.rmtree(place, ignore_errors=True)
    if place.exists():
        place.chmod(stat.S_IRWXU)
        for child in place.iterdir():
            remove(child)
        place.rmdir()


def make_folder(root: Path, folder: Path) -> None:
    """Make each step from `root` to `folder` a real folder, in the place of any link or file."""
    if folder != root:
        make_folder(root, folder.parent)
        if folder.is_symlink() or not folder.is_dir():
            folder.unlink(missing_ok=True)
    folder.mkdir(parents=True, exist_ok=True)


def copy_file(source: str, place: str) -> None:
    """To a place where nothing is. A hard link would not do, as a write goes through it."""
    if not _clone(source, place):
        shutil.copyfile(source, place)
    shutil.copymode(source, place)


def can_clone(source: Path, into: Path) -> bool:
    """Whether a copy in that folder takes no time or room, as on APFS, Btrfs and XFS."""
    with contextlib.suppress(OSError), tempfile.TemporaryDirectory(dir=into) as folder:
        return _clone(str(source), f"{folder}/clone")
    return False


def _clone(source: str, place: str) -> bool:
    if sys.platform == "darwin":
        return bool(_libc().clonefile(os.fsencode(source), os.fsencode(place), 0) == 0)
    import fcntl

    with open(source, "rb", 0) as old, open(place, "xb", 0) as new:
        try:
            fcntl.ioctl(new, _FICLONE, old.fileno())
        except OSError:
            return False
    return True


@functools.cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None)
