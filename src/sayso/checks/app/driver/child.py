"""One of the app's processes, and what it prints."""

import contextlib
import os
import signal
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence

_KEPT_BYTES = 2**17
_groups: set[int] = set()


class Child:
    """It has a process group of its own. Raises `OSError` where it cannot start."""

    def __init__(self, command: Sequence[str], folder: str, env: Mapping[str, str]) -> None:
        self.process = subprocess.Popen(
            command,
            cwd=folder,
            env={**env, "PWD": folder},
            stdin=subprocess.PIPE,  # some development servers exit once their input ends
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
            process_group=0,
        )
        _groups.add(self.process.pid)
        self._kept, self._printed = b"", 0
        self._reading = threading.Lock()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    @property
    def printed(self) -> int:
        """How much so far: a mark for `output`."""
        return self._printed

    def output(self, since: int = 0) -> str:
        if self.process.poll() is not None:
            self._reader.join(0.3)  # a descendant may hold the pipe
        with self._reading:
            recent = self._kept[max(len(self._kept) - (self._printed - since), 0) :]
        return recent.decode(errors="replace")

    def settle(self, since: int) -> None:
        """A server may log an error after it has answered."""
        for turn in range(20):
            before = self._printed
            time.sleep(0.05)
            if before == self._printed and (before > since or turn >= 4):
                return

    def finish(self, seconds: float) -> int | None:
        """The exit status of a command that gets no input; None if it took too long."""
        if self.process.stdin:
            self.process.stdin.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            return self.process.wait(max(seconds, 0))
        self.end()
        return None

    def end(self) -> None:
        _kill(self.process.pid)
        _groups.discard(self.process.pid)
        self.process.wait()

    def _read(self) -> None:
        while self.process.stdout and (chunk := self.process.stdout.read(65536)):
            with self._reading:
                self._kept = (self._kept + chunk)[-_KEPT_BYTES:]
                self._printed += len(chunk)


def end_all() -> None:
    for group in list(_groups):
        _kill(group)


def _kill(group: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)
