"""The two ways in which sayso stops short of a verdict. Each message gives cause and remedy."""

import errno
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    T = TypeVar("T")

_FULL = "Free some room on that disk, and try again."
_IN_THE_WAY = "Something of another kind is in the way there. Move it or delete it."
_REMEDIES = {
    errno.ENOSPC: _FULL,
    errno.EDQUOT: _FULL,
    errno.EFBIG: 'Raise the limit on the size of files ("ulimit -f").',
    errno.EROFS: "Run sayso where it can write there, and outside any sandbox.",
    errno.EMFILE: 'Raise the limit on open files ("ulimit -n").',
    errno.ENFILE: "Close some programs, and try again.",
    errno.ENOMEM: "Close some programs, and try again.",
    errno.EAGAIN: 'Close some programs, or raise the limit on processes ("ulimit -u").',
    errno.EIO: "Check that disk.",
    errno.ENOLCK: "Keep the repository and the cache folder on a disk that supports locks.",
    errno.ENOTDIR: _IN_THE_WAY,
    errno.EISDIR: _IN_THE_WAY,
    errno.EEXIST: _IN_THE_WAY,
}
_LEAST_ROOM_BYTES = 2**20
_REFUSED = (errno.EACCES, errno.EPERM)


class UsageError(Exception):
    """The command line or the configuration is wrong: exit 2."""


class CannotCheck(Exception):
    """Something outside the change stands in the way: the verdict is `unverified`."""

    repaired = False  # sayso has removed the cause


def once_more_if_repaired(work: "Callable[[], T]") -> "T":
    try:
        return work()
    except CannotCheck as error:
        if not error.repaired:
            raise
    return work()


def require_a_supported_system() -> None:
    if sys.platform == "win32":
        raise CannotCheck(
            'sayso does not run on native Windows. Install WSL ("wsl --install"), and run sayso '
            "and your agent there."
        )


def crash_message(error: BaseException) -> str:
    """For an error that nothing caught. sayso takes the blame only where the machine has none."""
    return machine_problem(error) or (
        f"sayso itself failed ({type(error).__name__}: {error}), so nothing is known. "
        "Run it again with SAYSO_DEBUG=1, and report what it prints."
    )


def machine_problem(error: BaseException) -> str:
    """Cause and remedy, where the machine or the installation is at fault; else empty."""
    if isinstance(error, MemoryError):
        return f"The memory ran out. {_REMEDIES[errno.ENOMEM]}"
    if isinstance(error, ImportError):
        return f"A part of sayso does not load ({error}). Install sayso again."
    if not isinstance(error, OSError):
        return ""
    if error.errno in _REMEDIES or error.errno in _REFUSED:
        return file_problem(error)
    if error.errno == errno.ENOENT and "No usable temporary directory" in str(error):
        return f"{error.strerror}. Free some room there, or set TMPDIR to a folder that has some."
    if error.errno == errno.ENOENT and not _has_current_folder():
        return 'The current folder has been deleted. Go to the project with "cd".'
    return ""


def file_problem(error: OSError, place: object = "") -> str:
    """Cause and remedy. `place` is for an error that names no file, as a failed write does not."""
    named = error.filename2 or error.filename
    path = os.fsdecode(named) if isinstance(named, str | bytes | os.PathLike) else str(place)
    where = f": {path}" if path else ""
    return f"{error.strerror or error}{where}. {remedy(error.errno, path)}".strip()


def is_full(place: "str | os.PathLike[str]") -> bool:
    """For a program that does not say why it could not write."""
    try:
        disk = os.statvfs(place)
    except OSError:
        return False
    no_inode = disk.f_files > 0 and disk.f_favail == 0
    no_room = disk.f_blocks > 0 and disk.f_bavail * disk.f_frsize < _LEAST_ROOM_BYTES
    return no_inode or no_room  # some network disks give no totals


def errno_in(text: str) -> int | None:
    """The system's error that another program's message quotes."""
    return next((code for code in (*_REMEDIES, *_REFUSED) if os.strerror(code) in text), None)


def remedy(code: int | None, path: str) -> str:
    if code == errno.ENOSPC and not path:
        return 'Free some room on the disk that "df" shows as full, and try again.'
    if code not in _REFUSED:
        return _REMEDIES.get(code or 0, "")
    if foreign := _foreign_part(path):
        return (
            f"{foreign} belongs to another user, as after a run under sudo or in a container. "
            f'If it should be yours, run: sudo chown -R "$USER" {_quoted(foreign)}'
        )
    return 'Give yourself access to it with "chmod", and run sayso outside any sandbox.'


def _foreign_part(path: str) -> str:
    """The top of what another user owns at this path, if that lies in a folder of this user's."""
    place, foreign = os.path.abspath(path) if path else os.sep, ""
    while place != os.path.dirname(place):
        if os.path.lexists(place):
            if os.lstat(place).st_uid == os.geteuid():
                return foreign
            foreign = place
        place = os.path.dirname(place)
    return ""


def _quoted(path: str) -> str:
    import shlex  # the guard's hook has no time to load it at every stop

    return shlex.quote(path)


def _has_current_folder() -> bool:
    try:
        return bool(os.getcwd())
    except FileNotFoundError:
        return False
