"""One run at a time for the same inputs, so that the others can take its result."""

import contextlib
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from sayso import process
from sayso.errors import CannotCheck

Progress = Callable[[str], None]


@contextlib.contextmanager
def locked(
    record: Path, key: str, what: str, progress: Progress, deadline: float | None
) -> Iterator[None]:
    """The system frees the lock when its holder dies, however that happens."""
    lock = FileLock(record / "tmp" / f"{key}.lock")
    while True:
        with contextlib.suppress(Timeout):
            lock.acquire(timeout=0.2)
            break
        process.raise_if_stopped()
        if deadline is not None and time.monotonic() > deadline:
            raise CannotCheck(f"Another {what} of the same work is running. Try again after it.")
        progress(process.Waiting(f"waiting for another {what} of the same work"))
    try:
        yield
    finally:
        lock.release()


def waits_only(say: Progress) -> Progress:
    """For a log or a pipe, which get no progress: it says once what a run is waiting for."""
    shown: set[str] = set()

    def progress(doing: str) -> None:
        if isinstance(doing, process.Waiting) and doing not in shown:
            shown.add(doing)
            say(doing)

    return progress
