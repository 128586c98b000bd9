"""`sayso run`: a command in the user's terminal, kept as evidence for the tree that it ran on."""

import contextlib
import os
import shlex
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from pathlib import Path

from sayso import process
from sayso.errors import CannotCheck, UsageError
from sayso.git import Repository, between, working_tree
from sayso.guard.evidence import is_source
from sayso.mask import mask
from sayso.record import commands

KEPT_BYTES = 32 * 1024  # of the output's end, where runners sum up


def witness(words: Sequence[str], cwd: Path) -> tuple[int, str]:
    """The command's status, and why it is no evidence, if it is not. It runs in any case."""
    try:
        repository = Repository.find(cwd)
        before, _ = working_tree(repository)
    except (CannotCheck, UsageError) as error:
        return _run(words)[0], str(error)
    started = time.time()
    status, output = _run(words)
    if output is None:
        return status, "It did not run to its end."
    folder = os.path.relpath(cwd.resolve(), repository.root)
    ran = commands.Ran(mask(shlex.join(words)), folder, status, output, started, time.time())
    try:
        after, _ = working_tree(repository)
        moved = between(repository, before.id, after.id).files
        if path := next((file.path for file in moved if is_source(file.path)), None):
            return status, f"{path} changed meanwhile. If it is output, add it to .gitignore."
        commands.save(str(repository.record_dir), after.id, ran)
    except (CannotCheck, OSError) as error:
        return status, str(error)
    return status, ""


def _run(words: Sequence[str]) -> tuple[int, str | None]:
    """The status as a shell gives it, and the masked end of the output of one that finished."""
    kept = bytearray()
    channels = {stream: _channel(stream) for stream in (1, 2)}
    try:
        child = subprocess.Popen(words, stdout=channels[1][1], stderr=channels[2][1])
    except OSError as error:
        print(f"sayso: {words[0]!r} could not start ({error.strerror}).", file=sys.stderr)
        return (process.NOT_STARTED if isinstance(error, FileNotFoundError) else 126), None
    finally:
        for _, theirs in channels.values():
            os.close(theirs)
    copiers = [_Tee(ours, stream, kept) for stream, (ours, _) in channels.items()]
    for copier in copiers:
        copier.start()
    stopped: list[int] = []

    def pass_on(number: int, _: object) -> None:
        stopped.append(number)
        if number != signal.SIGINT or not os.isatty(0):  # a terminal sends Ctrl-C to both
            child.send_signal(number)

    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), pass_on)
    status = child.wait()
    for copier in copiers:
        copier.finish()
    if status < 0 or stopped:
        return (128 - status if status < 0 else status), None
    text = process.plain(kept.decode(errors="replace")).replace("\r\n", "\n")
    # Masked before the last cut, which could else leave half of a secret.
    return status, mask(text)[-KEPT_BYTES:]


def _channel(stream: int) -> tuple[int, int]:
    """Our end and the command's. It gets a terminal where we have one, for colours and progress."""
    if sys.platform == "win32" or not os.isatty(stream):
        return os.pipe()
    import termios

    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, termios.tcgetwinsize(stream))
    settings = termios.tcgetattr(theirs)
    settings[1] &= ~termios.OPOST  # the real terminal translates line ends
    termios.tcsetattr(theirs, termios.TCSANOW, settings)
    return ours, theirs


class _Tee(threading.Thread):
    """Copies a channel to one of our streams, and to the end of `kept`."""

    def __init__(self, source: int, stream: int, kept: bytearray) -> None:
        super().__init__(daemon=True)
        self._source, self._stream, self._kept = source, stream, kept
        self._writing = False

    def run(self) -> None:
        # A terminal ends with an error, and so does our stream when its reader leaves.
        with contextlib.suppress(OSError), open(self._source, "rb", buffering=0) as source:
            while chunk := source.read(65536):
                self._writing = True
                self._kept += chunk
                del self._kept[: -2 * KEPT_BYTES]
                while chunk:
                    chunk = chunk[os.write(self._stream, chunk) :]
                self._writing = False

    def finish(self) -> None:
        """Wait for a slow reader, and not for a daemon that still holds the channel."""
        self.join(1)
        while self.is_alive() and self._writing:
            self.join(1)
