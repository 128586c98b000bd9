"""Why git failed, and repairing sayso's own objects, which a power cut can leave empty."""

import contextlib
import errno
import os
import re
import zlib
from pathlib import Path

from sayso.errors import errno_in, is_full, remedy

OLDEST_GIT = (2, 31)
_DAMAGED = re.compile(
    r"object file .* is empty|is corrupt|corrupt loose|inflate: |unable to unpack"
    r"|Files don't match"  # git-lfs
)
_MISSING = re.compile(
    r"bad (tree )?object|(unable to|could not) read (tree|sha1|\w{40})|not a tree"
)
_UNREADABLE = re.compile(r"open\(\"(.+)\"\): |could not open '(.+)'|^fatal: (/.+?): ", re.MULTILINE)


def too_old(version: str) -> str:
    """Cause and remedy for the answer of `git version`; empty if that git will do."""
    found = re.search(r"(\d+)\.(\d+)", version)
    if found is None or (int(found[1]), int(found[2])) >= OLDEST_GIT:
        return ""
    return (
        f"git {found[0]} is too old: sayso needs {OLDEST_GIT[0]}.{OLDEST_GIT[1]} or later. "
        "Install a newer git, from your system's backports, Homebrew or conda-forge."
    )


def speaks_of_damage(message: str) -> bool:
    return bool(_DAMAGED.search(message))


def delete_damaged(record: Path) -> bool:
    """Whether there were any. Git never writes an object again while a file has its name."""
    damaged = [path for path in record.glob("objects/??/*") if not _is_whole(path)]
    damaged += [
        path for path in record.glob("filters/lfs/objects/??/??/*") if not _has_its_hash(path)
    ]
    for path in damaged:
        path.unlink(missing_ok=True)
    return bool(damaged)


def _is_whole(path: Path) -> bool:
    if path.name.startswith("tmp_"):  # another git is writing it
        return True
    stream = zlib.decompressobj()
    with contextlib.suppress(FileNotFoundError, zlib.error), path.open("rb") as file:
        while chunk := file.read(2**16):
            stream.decompress(chunk)
    return stream.eof


def _has_its_hash(path: Path) -> bool:
    import hashlib  # the guard's hook has no time to load it at every stop

    with contextlib.suppress(FileNotFoundError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == path.name
    return False


def advice(message: str, root: Path, objects: Path) -> str:
    """The remedy for what git printed; empty where sayso knows none."""
    if full := next(filter(is_full, (objects, root)), None):
        return f"The disk that holds {full} is full. {remedy(errno.ENOSPC, str(full))}"
    code = errno.EACCES if "insufficient permission" in message else errno_in(message)
    if code is not None:
        named = _UNREADABLE.search(message)
        place = root / named[named.lastindex or 0] if named else _closed_folder(objects)
        return remedy(code, str(place))
    if _DAMAGED.search(message) or _MISSING.search(message):
        return f'Run "git fsck". If that finds nothing wrong, delete {objects}.'
    return ""


def _closed_folder(objects: Path) -> Path:
    """Git does not say which of the store's folders refused it."""
    closed = [place for place in objects.glob("??") if not os.access(place, os.W_OK)]
    return closed[0] if closed else objects
