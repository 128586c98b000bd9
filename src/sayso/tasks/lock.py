"""One process at a time works on a task, and nothing that it starts outlives it."""

import contextlib
import os
import subprocess
import sys
import uuid
from collections.abc import Iterator, Mapping
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from sayso import process
from sayso.errors import CannotCheck
from sayso.record import documents

_END = "import sys; from sayso.process import end_tagged; end_tagged(sys.argv[1])"


@contextlib.contextmanager
def claimed(folder: Path, patience: float = 0.0) -> Iterator[None]:
    """The system frees the lock when its holder dies, however that happens."""
    lock, note, tag = FileLock(folder / "lock"), str(folder / "runner.json"), uuid.uuid4().hex
    try:
        lock.acquire(timeout=patience)
    except Timeout as error:
        raise CannotCheck(
            f'Another sayso is working on {folder.name}. Watch it with "sayso task status", or '
            f'end it with "sayso task cancel {folder.name}".'
        ) from error
    try:
        if earlier := documents.read(note).get("tag"):
            process.end_tagged(earlier)
        born = psutil.Process().create_time()
        documents.write(note, {"pid": os.getpid(), "born": born, "tag": tag})
        with no_orphans(tag):
            yield
        os.unlink(note)
    finally:
        lock.release()


def runner(folder: Path) -> psutil.Process | None:
    """The process that is working on the task."""
    note = documents.read(str(folder / "runner.json"))
    with contextlib.suppress(psutil.Error, KeyError):
        found = psutil.Process(note["pid"])
        if abs(found.create_time() - note["born"]) < 2 and found.status() != psutil.STATUS_ZOMBIE:
            return found
    return None


@contextlib.contextmanager
def no_orphans(tag: str) -> Iterator[None]:
    """If this process is killed, a watcher sees its pipe close, and ends all that it started."""
    watcher = subprocess.Popen(
        ["/bin/sh", "-c", 'read -r _; exec "$@"', "sh", sys.executable, "-P", "-c", _END, tag],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    with watcher, environment(process.tagged(os.environ, tag)):
        try:
            yield
        finally:
            watcher.kill()


@contextlib.contextmanager
def environment(variables: Mapping[str, str]) -> Iterator[None]:
    """Set variables for every program that starts meanwhile. Hence one task to a process."""
    before = dict(os.environ)
    os.environ.update(variables)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)
