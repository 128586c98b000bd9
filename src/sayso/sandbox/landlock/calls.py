"""The system calls that the supervisor judges. Each returns, or raises the `OSError` to give."""

import errno
import os
import re
import socket
import struct
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from . import kernel
from .caller import AT_FDCWD, Caller, is_confined, processes, status

_NO_FOLLOW, _FOLLOW = 0x100, 0x400  # AT_SYMLINK_…
_OF_A_PROCESS = re.compile(rb"/proc/(\d+)(/task/\d+)?(/(?!net$)\w+)?")
_OF_THE_MACHINE = re.compile(
    rb"/proc/(cpuinfo|meminfo|stat|loadavg|uptime|version|filesystems|sys/(kernel|vm|fs)/.*)"
)
_LOOPBACK = re.compile(rb"(\0{10}\xff\xff)?(\x7f...|\0{4})|\0{15}[\0\1]", re.DOTALL)
_LISTENING = "0A"
_TCP_TABLES = ("/proc/net/tcp", "/proc/net/tcp6")

_own_servers: set[int] = set()  # their inodes


class Proceed(Exception):
    """The kernel is to make the call itself, under Landlock's rules."""


class Opened(NamedTuple):
    """A file to hand to the caller."""

    descriptor: int
    flags: int


def _int(argument: int) -> int:
    """An argument of 32 bits: the rest of its register may hold anything."""
    return (argument + 2**31) % 2**32 - 2**31


def _openat(caller: Caller, folder: int, path: int, flags: int) -> Opened:
    """Landlock can give all of /proc or none, and all of it shows other programs' arguments."""
    with suppress(OSError):
        if os.fsdecode(name := caller.text(path)) in _TCP_TABLES:
            return Opened(caller.keep(_own_rows(name)), flags & os.O_CLOEXEC)
        if name.startswith(b"/proc/"):
            found = caller.find(AT_FDCWD, name)
            process = _OF_A_PROCESS.fullmatch(place := os.readlink(found))
            if is_confined(int(process[1])) if process else _OF_THE_MACHINE.fullmatch(place):
                return Opened(caller.keep(os.open(found, os.O_RDONLY)), flags & os.O_CLOEXEC)
    raise Proceed


def _own_rows(table: bytes) -> int:
    """A file that lists the command's own servers, as it would in a network of its own."""
    with open(table, "rb") as file:
        heading, *rows = file
    own = (row for row in rows if int(row.split()[9]) in _own_servers)
    os.pwrite(copy := os.memfd_create("tcp"), b"".join([heading, *own]), 0)
    return copy


def _target(caller: Caller, folder: int, path: int, flags: int = 0) -> bytes:
    name = caller.text(path) if path else b""
    return caller.inside(caller.find(_int(folder), name, follow=not flags & _NO_FOLLOW))


def _fchmodat(caller: Caller, folder: int, path: int, mode: int) -> None:
    os.chmod(_target(caller, folder, path), mode & 0o7777)


def _fchownat(caller: Caller, folder: int, path: int, user: int, group: int, flags: int) -> None:
    os.chown(_target(caller, folder, path, flags), _int(user), _int(group))


def _utimensat(caller: Caller, folder: int, path: int, times: int, flags: int) -> None:
    given = caller.read(times, 32).ljust(32) if times else None
    kernel.call("utimensat", AT_FDCWD, _target(caller, folder, path, flags), given, 0)


def _truncate(caller: Caller, path: int, length: int) -> None:
    kernel.call("truncate", _target(caller, AT_FDCWD, path), length)


def _entry(caller: Caller, folder: int, path: int) -> bytes:
    """A name in a writable folder."""
    parent, name = os.path.split(caller.text(path).rstrip(b"/"))
    return caller.inside(caller.find(_int(folder), parent), errno.EACCES) + b"/" + name


def _renameat2(caller: Caller, folder: int, old: int, to: int, new: int, flags: int) -> None:
    source, target = _entry(caller, folder, old), _entry(caller, to, new)
    kernel.call("renameat2", AT_FDCWD, source, AT_FDCWD, target, flags)


def _linkat(caller: Caller, folder: int, old: int, to: int, new: int, flags: int) -> None:
    found = caller.find(_int(folder), caller.text(old), follow=bool(flags & _FOLLOW))
    source = caller.inside(found, errno.EXDEV)  # at which programs copy the file instead
    kernel.call("linkat", AT_FDCWD, source, AT_FDCWD, _entry(caller, to, new), _FOLLOW)


def _socket(caller: Caller, number: int) -> socket.socket:
    """The caller's socket, tied to the loopback device, whatever address it was bound to."""
    copy = caller.enter_context(socket.socket(fileno=os.dup(caller.descriptor(_int(number)))))
    device = socket.SOL_SOCKET, socket.SO_BINDTODEVICE
    if copy.family != socket.AF_UNIX and copy.getsockopt(*device, 16) != b"lo\0":
        copy.setsockopt(*device, b"lo")
    return copy


def _listen(caller: Caller, number: int, backlog: int) -> None:
    server = _socket(caller, number)
    _own_servers.add(os.fstat(server.fileno()).st_ino)
    server.listen(_int(backlog))


def _connect(caller: Caller, number: int, pointer: int, size: int) -> None:
    client, address = _socket(caller, number), caller.read(pointer, size & 0xFF)
    if client.family == socket.AF_UNIX:
        path = address[2:].partition(b"\0")[0]
        if not path:  # an abstract name, which may be the host's
            raise kernel.error(errno.ECONNREFUSED)
        found = caller.inside(caller.find(AT_FDCWD, path), errno.ECONNREFUSED)
        address = struct.pack("H", socket.AF_UNIX) + found
    elif not _LOOPBACK.fullmatch(
        address[4:8] if client.family == socket.AF_INET else address[8:24]
    ):
        raise kernel.error(errno.ENETUNREACH)
    elif not (servers := _servers_on(int.from_bytes(address[2:4]))) or servers - _own_servers:
        raise kernel.error(errno.ECONNREFUSED)
    kernel.call("connect", client.fileno(), address, len(address))


def _servers_on(port: int) -> set[int]:
    rows: list[list[str]] = []
    for table in filter(os.path.exists, _TCP_TABLES):
        with open(table) as file:
            rows += map(str.split, file)
    return {int(row[9]) for row in rows if row[3] == _LISTENING and row[1].endswith(f":{port:04X}")}


def _kill(caller: Caller, target: int) -> None:
    # The command has a session of its own, so a group is wholly inside or wholly outside.
    target = _int(target)
    reached = [target] if target > 0 else [p for p in processes() if status(p, "NSpgid") == -target]
    if target == 0 or (target != -1 and any(map(is_confined, reached))):
        raise Proceed
    raise kernel.error(errno.ESRCH)


# Each takes the caller and the call's six arguments. An older call is a case of a newer one.
HANDLERS: dict[str, Callable[[Caller, list[int]], Opened | None]] = {
    "open": lambda caller, a: _openat(caller, AT_FDCWD, *a[:2]),
    "openat": lambda caller, a: _openat(caller, *a[:3]),
    "chmod": lambda caller, a: _fchmodat(caller, AT_FDCWD, *a[:2]),
    "fchmod": lambda caller, a: _fchmodat(caller, a[0], 0, a[1]),
    "fchmodat": lambda caller, a: _fchmodat(caller, *a[:3]),
    "chown": lambda caller, a: _fchownat(caller, AT_FDCWD, a[0], a[1], a[2], 0),
    "lchown": lambda caller, a: _fchownat(caller, AT_FDCWD, a[0], a[1], a[2], _NO_FOLLOW),
    "fchown": lambda caller, a: _fchownat(caller, a[0], 0, a[1], a[2], 0),
    "fchownat": lambda caller, a: _fchownat(caller, *a[:5]),
    "utimensat": lambda caller, a: _utimensat(caller, *a[:4]),
    "truncate": lambda caller, a: _truncate(caller, *a[:2]),
    "rename": lambda caller, a: _renameat2(caller, AT_FDCWD, a[0], AT_FDCWD, a[1], 0),
    "renameat": lambda caller, a: _renameat2(caller, a[0], a[1], a[2], a[3], 0),
    "renameat2": lambda caller, a: _renameat2(caller, *a[:5]),
    "link": lambda caller, a: _linkat(caller, AT_FDCWD, a[0], AT_FDCWD, a[1], 0),
    "linkat": lambda caller, a: _linkat(caller, *a[:5]),
    "listen": lambda caller, a: _listen(caller, *a[:2]),
    "connect": lambda caller, a: _connect(caller, *a[:3]),
    **dict.fromkeys(
        ("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo"),
        lambda caller, a: _kill(caller, a[0]),
    ),
}
