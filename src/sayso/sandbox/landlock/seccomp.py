"""The seccomp filter: which system calls are refused, and which go to the supervisor."""

import ctypes
import errno
import fcntl
import os
import signal
import socket
import struct
from collections.abc import Iterator
from typing import NamedTuple

from . import kernel, ruleset

ALLOW, SUPERVISE, FAIL = 0x7FFF0000, 0x7FC00000, 0x00050000  # FAIL is joined with an errno
# From this number on (fchmodat2), calls are newer than these rules. Libraries do without them.
_FIRST_UNKNOWN = 452
_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_NEW_LISTENER, _WAIT_KILLABLE = 1 << 3, 1 << 5


class Argument(NamedTuple):
    """Holds where an argument's low 32 bits, under the mask, have the value."""

    position: int
    value: int
    mask: int = 0xFFFFFFFF


# The calls' names, the action, and the conditions. The first rule to match wins; none allows.
Rule = tuple[str, int, tuple[Argument, ...]]


def _rule(names: str, action: int, *conditions: Argument) -> Rule:
    return names, action, conditions


def rules(abi: int) -> Iterator[Rule]:
    yield from _file_rules(abi)
    yield from _socket_rules()
    if abi < ruleset.SIGNALS:
        yield from _signal_rules()
    yield _rule("prlimit64", ALLOW, Argument(0, 0))
    # These reach what all of a user's processes share.
    yield _rule("prlimit64 add_key keyctl request_key bpf perf_event_open", FAIL | errno.EPERM)
    yield _rule("shmget shmat shmctl semget semop semtimedop semctl syslog", FAIL | errno.EPERM)
    yield _rule("msgget msgsnd msgrcv msgctl mq_open mq_unlink", FAIL | errno.EPERM)
    # A filter cannot see what these are asked to do.
    yield _rule("io_uring_setup openat2", FAIL | errno.ENOSYS)


def _file_rules(abi: int) -> Iterator[Rule]:
    for name, at in (("open", 1), ("openat", 2)):
        # Before version 3, Landlock lets a file be emptied that is not opened for writing.
        for mode in (os.O_RDONLY, 3):
            yield _rule(name, FAIL | errno.EACCES, Argument(at, mode | os.O_TRUNC, 3 | os.O_TRUNC))
        yield _rule(name, SUPERVISE, Argument(at, os.O_RDONLY, 3 | os.O_PATH))
    yield _rule("chmod fchmod fchmodat chown fchown lchown fchownat utimensat truncate", SUPERVISE)
    if abi < ruleset.MOVES:
        yield _rule("rename renameat renameat2 link linkat", SUPERVISE)
    yield _rule("utime utimes futimesat", FAIL | errno.EPERM)
    yield _rule("setxattr lsetxattr fsetxattr", FAIL | errno.ENOTSUP)
    yield _rule("removexattr lremovexattr fremovexattr", FAIL | errno.ENOTSUP)
    # Only those of terminals and pipes: others set a file's flags, though it is open for reading.
    yield _rule("ioctl", ALLOW, Argument(1, 0x5400, 0xFF00))
    yield _rule("ioctl", FAIL | errno.ENOTTY)


def _socket_rules() -> Iterator[Rule]:
    # Only streams: a datagram names its own address, which a filter cannot read.
    for kind in (socket.SOCK_STREAM, socket.SOCK_SEQPACKET):
        yield _rule("socket socketpair", ALLOW, Argument(0, socket.AF_UNIX), Argument(1, kind, 15))
    stream = Argument(1, socket.SOCK_STREAM, 15)
    for family in (socket.AF_INET, socket.AF_INET6):
        for protocol in (0, socket.IPPROTO_TCP):
            yield _rule("socket", ALLOW, Argument(0, family), stream, Argument(2, protocol))
    yield _rule("socket socketpair", FAIL | errno.EPERM)
    yield _rule("connect listen", SUPERVISE)
    for names, at in (("sendto sendmmsg", 3), ("sendmsg", 2)):  # this flag connects too
        yield _rule(names, FAIL | errno.EPERM, Argument(at, *[socket.MSG_FASTOPEN] * 2))
    # It would share a port with a server of the host. With no errno, the call does nothing.
    shares_port = Argument(1, socket.SOL_SOCKET), Argument(2, socket.SO_REUSEPORT)
    yield _rule("setsockopt", FAIL, *shares_port)


def _signal_rules() -> Iterator[Rule]:
    # Go sends this one to its own threads all the time, and other programs ignore it.
    yield _rule("tgkill", ALLOW, Argument(2, signal.SIGURG))
    yield _rule("kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo", SUPERVISE)
    yield _rule("pidfd_send_signal", FAIL | errno.ENOSYS)
    for set_owner in (fcntl.F_SETOWN, 15):  # F_SETOWN_EX
        yield _rule("fcntl", FAIL | errno.EPERM, Argument(1, set_owner))


def program(abi: int, machine: str) -> bytes:
    """The rules as classic BPF."""
    numbers = kernel.numbers(machine)
    code = [
        *((_LOAD, 0, 0, 4), (_IF_EQUAL, 1, 0, kernel.MACHINES[machine])),
        (_RETURN, 0, 0, FAIL | errno.ENOSYS),
        *((_LOAD, 0, 0, 0), (_IF_AT_LEAST, 0, 1, _FIRST_UNKNOWN)),
        (_RETURN, 0, 0, FAIL | errno.ENOSYS),
    ]
    for names, action, conditions in rules(abi):
        block = [(_RETURN, 0, 0, action)]
        for position, value, mask in conditions:
            load = (_LOAD, 0, 0, 16 + 8 * position)
            block = [load, (_AND, 0, 0, mask), (_IF_EQUAL, 0, len(block), value), *block]
        for name in filter(numbers.__contains__, names.split()):
            code += [(_LOAD, 0, 0, 0), (_IF_EQUAL, 0, len(block), numbers[name]), *block]
    return b"".join(struct.pack("HBBI", *step) for step in [*code, (_RETURN, 0, 0, ALLOW)])


def install(abi: int) -> int:
    """Filter this process and all that it starts. Returns where the supervisor listens."""
    code = program(abi, kernel.MACHINE)
    held = ctypes.create_string_buffer(code)
    about = struct.pack("HP", len(code) // 8, ctypes.addressof(held))
    # The second flag came with Linux 5.19, as did that version of Landlock.
    flags = _NEW_LISTENER | (_WAIT_KILLABLE if abi >= ruleset.MOVES else 0)
    return kernel.call("seccomp", 1, flags, about)
