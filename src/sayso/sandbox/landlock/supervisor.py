"""Answers the system calls that the filter hands over."""

import errno
import struct
import threading
from contextlib import suppress

from . import kernel
from .caller import Caller
from .calls import HANDLERS, Opened, Proceed

_RECEIVE, _SEND, _ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40182103  # SECCOMP_IOCTL_NOTIF_…
_NOTICE = struct.Struct("QIIiIQ6Q")
_NAMES = {number: name for name, number in kernel.NUMBERS.items()}

_Reply = tuple[int, int, int]  # the result, minus the errno, and whether the kernel proceeds


class Supervisor:
    def __init__(self, listener: int, writable: list[bytes]) -> None:
        self.listener, self._writable = listener, writable
        # Before Linux 5.19 a signal makes a thread ask again for a call that was made already.
        self._unheard: dict[int, tuple[str, list[int], _Reply]] = {}

    def answer_one(self) -> None:
        notice = bytearray(_NOTICE.size)
        try:
            kernel.call("ioctl", self.listener, _RECEIVE, notice)
        except (FileNotFoundError, InterruptedError):  # the thread has stopped waiting
            return
        key, thread, _, number, _, _, *arguments = _NOTICE.unpack(notice)
        call = key, thread, _NAMES[number], arguments
        if _NAMES[number] == "connect":  # it may wait for a server that has its own calls to make
            threading.Thread(target=self._answer, args=call, daemon=True).start()
        else:
            self._answer(*call)

    def _answer(self, key: int, thread: int, name: str, arguments: list[int]) -> None:
        unheard = self._unheard.pop(thread, None)
        if unheard and unheard[:2] == (name, arguments):
            reply = unheard[2]
        else:
            reply = self._make(key, thread, name, arguments)
        with suppress(FileNotFoundError):
            kernel.call("ioctl", self.listener, _SEND, struct.pack("QqiI", key, *reply))
            return
        if reply in ((0, 0, 0), (0, -errno.EINPROGRESS, 0)):
            self._unheard[thread] = name, arguments, reply

    def _make(self, key: int, thread: int, name: str, arguments: list[int]) -> _Reply:
        try:
            with Caller(thread, self._writable) as caller:
                opened = HANDLERS[name](caller, arguments)
                return self._hand_over(key, opened) if opened else 0, 0, 0
        except Proceed:
            return 0, 0, 1
        except OSError as error:
            return 0, -(error.errno or errno.EPERM), 0
        except OverflowError:
            return 0, -errno.EINVAL, 0

    def _hand_over(self, key: int, opened: Opened) -> int:
        request = struct.pack("QIIII", key, 0, opened.descriptor, 0, opened.flags)
        return kernel.call("ioctl", self.listener, _ADD_DESCRIPTOR, request)
