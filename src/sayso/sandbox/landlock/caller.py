"""A confined thread that waits in a system call, as the supervisor sees it."""

import errno
import os
import re
from contextlib import ExitStack, suppress

from . import kernel

AT_FDCWD = -100
_OWN = re.compile(rb"^/proc/(self|thread-self)(?=/|$)")


class Caller(ExitStack):
    """What it opens is closed on leaving it.

    The thread's memory can change at any time. So each value is read once, and each file is
    opened first, and then both judged and used through that one descriptor.
    """

    def __init__(self, thread: int, writable: list[bytes]) -> None:
        super().__init__()
        self.thread, self._writable = thread, writable

    def keep(self, descriptor: int) -> int:
        self.callback(os.close, descriptor)
        return descriptor

    def read(self, address: int, size: int) -> bytes:
        try:
            return os.pread(self.keep(os.open(f"/proc/{self.thread}/mem", 0)), size, address)
        except OverflowError:
            raise kernel.error(errno.EFAULT) from None

    def text(self, address: int) -> bytes:
        return self.read(address, 4096).partition(b"\0")[0]

    def descriptor(self, number: int) -> int:
        """The supervisor's own descriptor for one of the thread's."""
        process = self.keep(kernel.call("pidfd_open", status(self.thread, "Tgid"), 0))
        return self.keep(kernel.call("pidfd_getfd", process, number, 0))

    def find(self, folder: int, path: bytes, *, follow: bool = True) -> bytes:
        """A path that stays with the file that the thread means. With no path, that is `folder`."""
        start = b"cwd" if folder == AT_FDCWD else b"fd/%d" % folder
        if path.startswith(b"/"):
            path = _OWN.sub(b"/proc/%d" % self.thread, path)
        else:
            follow = follow or not path
            path = b"/proc/%d/%b%b" % (self.thread, start, path and b"/" + path)
        found = self.keep(os.open(path, os.O_PATH | (0 if follow else os.O_NOFOLLOW)))
        return b"/proc/self/fd/%d" % found

    def inside(self, found: bytes, refusal: int = errno.EPERM) -> bytes:
        """What `find` gave, if it lies in a writable folder."""
        place = os.readlink(found) + b"/"
        if not any(place.startswith(folder + b"/") for folder in self._writable):
            raise kernel.error(refusal)
        return found


def status(process: int, field: str) -> int:
    """A number from the process's status, or 0 if it has ended."""
    with suppress(OSError), open(f"/proc/{process}/status", "rb") as file:
        if found := re.search(rb"\n%b:\s*(\d+)" % field.encode(), file.read()):
            return int(found[1])
    return 0


def processes() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]


def is_confined(process: int) -> bool:
    """Whether it descends from the supervisor, which adopts the orphans."""
    while process > 1:
        if (process := status(process, "PPid")) == os.getpid():
            return True
    return False
