"""Starts a command confined, supervises it, and ends all that it leaves running.

There are three processes. The first is the one that sayso waits for, and kills at a timeout. The
supervisor outlives it for long enough to end the rest. The third becomes the command.
"""

import json
import os
import select
import signal
import socket
import struct
import sys
from contextlib import suppress
from typing import NoReturn

from . import kernel, ruleset, seccomp
from .caller import is_confined, processes
from .supervisor import Supervisor

_DIE_WITH_PARENT, _ADOPT_ORPHANS, _NO_NEW_PRIVILEGES = 1, 36, 38  # of prctl


def main() -> NoReturn:
    settings, command = json.loads(sys.argv[1]), sys.argv[2:]
    if not kernel.NUMBERS or sys.maxsize < 2**32:
        sys.exit("it needs a 64-bit Python on x86_64 or aarch64")
    try:
        abi = min(ruleset.version(), settings["abi"] or sys.maxsize)
    except OSError as error:
        sys.exit(f"the kernel does not offer it ({error.strerror})")
    kernel.call("prctl", _NO_NEW_PRIVILEGES, 1)
    kernel.call("capset", struct.pack("Ii", 0x20080522, 0), bytes(24))  # root keeps no capability
    kernel.call("prctl", _DIE_WITH_PARENT, signal.SIGKILL)
    first = kernel.call("pidfd_open", os.getpid(), 0)
    if supervisor := os.fork():
        _exit_as(os.waitpid(supervisor, 0)[1])
    os.setsid()
    kernel.call("prctl", _ADOPT_ORPHANS, 1)
    ours, theirs = socket.socketpair()
    if not (child := os.fork()):
        _become(command, abi, settings["writable"], settings["readable"], theirs)
    theirs.close()
    writable = [os.fsencode(os.path.realpath(path)) for path in settings["writable"]]
    if not (listeners := socket.recv_fds(ours, 1, 1)[1]):
        _exit_as(os.waitpid(child, 0)[1])
    try:
        status = _supervise(Supervisor(listeners[0], writable), first, child)
    finally:
        _end_all()
    _exit_as(status)


def _become(
    command: list[str], abi: int, writable: list[str], readable: list[str], out: socket.socket
) -> NoReturn:
    try:
        os.setsid()
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        ruleset.restrict(abi, writable, readable)
        # Not `socket.send_fds`: it imports a module, and nobody answers for `open` yet.
        rights = socket.SOL_SOCKET, socket.SCM_RIGHTS, struct.pack("i", seccomp.install(abi))
        out.sendmsg([b"."], [rights])
        os.execv(command[0], command)
    except OSError as error:
        print(f"the command cannot be confined ({error.strerror})", file=sys.stderr, flush=True)
    os._exit(127)


def _supervise(supervisor: Supervisor, first: int, child: int) -> int:
    """Until the command ends, or the first process. Returns the command's wait status."""
    child_ended, wake = os.pipe2(os.O_NONBLOCK)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    os.write(wake, b".")  # it may have ended already
    events = select.poll()
    for descriptor in (supervisor.listener, child_ended, first):
        events.register(descriptor, select.POLLIN)
    while first not in (ready := dict(events.poll())):
        if ready.get(supervisor.listener, 0) & select.POLLIN:
            supervisor.answer_one()
        if child_ended in ready:
            os.read(child_ended, 4096)
            # Orphans are collected too, or they would seem alive to whoever waits for them.
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == child:
                    return ended[1]
    return signal.SIGKILL


def _end_all() -> None:
    with suppress(ChildProcessError):
        while True:
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
            for process in filter(is_confined, processes()):
                with suppress(ProcessLookupError):
                    os.kill(process, signal.SIGKILL)


def _exit_as(status: int) -> NoReturn:
    code = os.waitstatus_to_exitcode(status)
    os._exit(code if code >= 0 else 128 - code)
