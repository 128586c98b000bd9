"""`sayso run`: a command in the user's terminal, recorded as evidence for its tree."""

import contextlib
import os
import shlex
import signal
import subprocess
import sys
import termios
import threading
import time
from collections.abc import Sequence
from pathlib import Path

from sayso import process
from sayso.errors import CannotCheck, UsageError
from sayso.git import Repository, between, working_tree
from sayso.guard.edits import source_files
from sayso.mask import mask
from sayso.record import commands

TAIL_BYTES = 32 * 1024  # of the output's end, where runners sum up


def record_command(words: Sequence[str], cwd: Path) -> tuple[int, str]:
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
        if changed := source_files(between(repository, before.id, after.id)):
            path = changed[0].path
            return status, f"{path} changed meanwhile. If it is output, add it to .gitignore."
        commands.save(str(repository.record_dir), after.id, ran)
    except (CannotCheck, OSError) as error:
        return status, str(error)
    return status, ""


def _run(words: Sequence[str]) -> tuple[int, str | None]:
    """The status as a shell gives it, and the masked end of the output of one that finished."""
    tail = bytearray()
    channels = {stream: _channel(stream) for stream in (1, 2)}
    try:
        child = subprocess.Popen(words, stdout=channels[1][1], stderr=channels[2][1])
    except OSError as error:
        print(f"sayso: {words[0]!r} could not start ({error.strerror}).", file=sys.stderr)
        return (process.NOT_STARTED if isinstance(error, FileNotFoundError) else 126), None
    finally:
        for _, theirs in channels.values():
            os.close(theirs)
    copiers = [_Tee(ours, stream, tail) for stream, (ours, _) in channels.items()]
    stopped: list[int] = []

    def pass_on(number: int, _: object) -> None:
        stopped.append(number)
        if number != signal.SIGINT or not os.isatty(0):  # a terminal sends Ctrl-C to both
            child.send_signal(number)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, pass_on)
    status = child.wait()
    for copier in copiers:
        copier.finish()
    if status < 0:
        return 128 - status, None
    text = process.plain(tail.decode(errors="replace")).replace("\r\n", "\n")
    # Masked before the last cut, which could else leave half of a secret.
    return status, None if stopped else mask(text)[-TAIL_BYTES:]


def _channel(stream: int) -> tuple[int, int]:
    """Our end and the command's. It gets a terminal where we have one, for colours and progress."""
    if not os.isatty(stream):
        return os.pipe()
    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, termios.tcgetwinsize(stream))
    settings = termios.tcgetattr(theirs)
    settings[1] &= ~termios.OPOST  # the real terminal translates line ends
    termios.tcsetattr(theirs, termios.TCSANOW, settings)
    return ours, theirs


class _Tee(threading.Thread):
    """Copies a channel to one of our streams, and to the end of `tail`."""

    def __init__(self, source: int, stream: int, tail: bytearray) -> None:
        super().__init__(daemon=True)
        self._source, self._stream, self._tail = source, stream, tail
        self._writing = False
        self.start()

    def run(self) -> None:
        # A terminal ends with an error, and so does our stream when its reader leaves.
        with contextlib.suppress(OSError), open(self._source, "rb", buffering=0) as source:
            while chunk := source.read(65536):
                self._writing = True
                self._tail += chunk
                del self._tail[: -2 * TAIL_BYTES]
                while chunk:
                    chunk = chunk[os.write(self._stream, chunk) :]
                self._writing = False

    def finish(self) -> None:
        """Wait for a slow reader, and not for a daemon that still holds the channel."""
        self.join(1)
        while self.is_alive() and self._writing:
            self.join(1)
