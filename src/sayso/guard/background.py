"""A check in a process of its own, which can go on after the hook has had to reply.

A checkout has one at a time. It ends when a source file changes, and at its time limit.
"""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
import uuid
import zlib
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from sayso import process
from sayso.config import load
from sayso.errors import CannotCheck, UsageError, crash_message
from sayso.git import Change, Tree
from sayso.guard.baseline import repository_at
from sayso.guard.evidence import is_source
from sayso.guard.fast_path import TouchedFiles
from sayso.guard.watchdog import Watchdog
from sayso.record.locate import RecordLocation, locate
from sayso.record.reports import Record
from sayso.record.store import JsonStore
from sayso.report import Report

_POLL, _WATCH = 0.02, 2.0  # seconds


class BackgroundJob(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    base: str
    head: str
    compared: str
    base_commit: str | None
    head_commit: str | None
    left_out: dict[str, str]
    hashed: float  # when the head was read
    config_file: str
    pid: int = 0
    report: str = ""  # its id, once there is one
    problem: str = ""  # or why there is none


class Background:
    def __init__(self, place: RecordLocation) -> None:
        self._place = place
        self._store = JsonStore(Path(place.record, "guard", "jobs"), BackgroundJob)
        self._name = f"{zlib.crc32(os.fsencode(place.root)):08x}.json"
        self._child: subprocess.Popen[bytes] | None = None
        self._started: BackgroundJob | None = None

    def job(self) -> BackgroundJob | None:
        return next(self._store.readable(self._name), None)

    def has(self, change: Change) -> bool:
        job = self.job()
        return bool(job and (job.base, job.head) == (change.base.id, change.head.id))

    def save(self, job: BackgroundJob) -> None:
        self._store.write(self._name, job, "The check could not go on in the background.")

    def lock(self, job: BackgroundJob) -> FileLock:
        """Held for as long as the job's process lives, so its pid is not another's."""
        return FileLock(Path(self._place.record, "tmp", f"{job.id}.lock"))

    def is_running(self, job: BackgroundJob) -> bool:
        if self._child:
            return self._child.poll() is None
        try:
            with self.lock(job).acquire(timeout=0):
                return not job.pid and time.time() < job.hashed + 30  # it is still starting
        except Timeout:
            return True

    def start(self, change: Change, hashed: float, config_file: str) -> None:
        self.cancel()
        job = BackgroundJob(
            id=uuid.uuid4().hex,
            base=change.base.id,
            head=change.head.id,
            compared=change.compared,
            base_commit=change.base_commit,
            head_commit=change.head_commit,
            left_out=dict(change.left_out),
            hashed=hashed,
            config_file=config_file,
        )
        self.save(job)
        self._started = job
        # The agent waits for whatever holds the hook's output, and kills the hook's process group.
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", "sayso.guard.background", job.id],
            cwd=self._place.root,
            env=process.tagged(os.environ, job.id),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    def cancel(self) -> None:
        if (job := self.job()) and job.pid and self.is_running(job):
            with contextlib.suppress(ProcessLookupError):
                os.kill(job.pid, signal.SIGTERM)
        (self._store.folder / self._name).unlink(missing_ok=True)

    def result(self, deadline: float = 0.0) -> Report | None:
        """None while it runs, at the deadline. Raises `CannotCheck` if it ended with no report."""
        awaited = self._started or self.job()

        def same() -> BackgroundJob | None:
            """Another conversation's job can take its place."""
            return now if (now := self.job()) and awaited and now.id == awaited.id else None

        while (job := same()) and not (job.report or job.problem):
            if not self.is_running(job):
                job = same()
                break
            if time.monotonic() >= deadline:
                return None
            time.sleep(_POLL)
        if job:
            (self._store.folder / self._name).unlink(missing_ok=True)
        if not (job and job.report):
            raise CannotCheck((job and job.problem) or "The checks were ended before a verdict.")
        return Record(Path(self._place.record)).find(job.report)


def main(id: str) -> None:
    place = locate(os.getcwd())
    background = Background(place)

    def save(**fields: object) -> bool:
        """Unless a newer job has taken its place."""
        if (now := background.job()) and now.id == id:
            background.save(msgspec.structs.replace(now, **fields))
        return bool(now and now.id == id)

    def give_up() -> None:
        process.end_tagged(id)
        os._exit(1)

    if (job := background.job()) is None or job.id != id:
        return
    with background.lock(job):
        try:
            if save(pid=os.getpid()):
                save(report=_check(place, job, Watchdog(give_up)).id)
        except (CannotCheck, UsageError) as error:
            save(problem=str(error))
        except Exception as error:
            save(problem=crash_message(error))
        finally:
            process.end_tagged(id)


def _check(place: RecordLocation, job: BackgroundJob, watchdog: Watchdog) -> Report:
    from sayso.check import check_change
    from sayso.checks.options import Options

    repository = repository_at(place)
    change = Change(
        Tree(repository, job.base),
        Tree(repository, job.head),
        job.compared,
        base_commit=job.base_commit,
        head_commit=job.head_commit,
        left_out=job.left_out,
    )
    config = load(change.base, Path(job.config_file) if job.config_file else None)
    watchdog.allow(max(config.guard.time_limit, config.guard.budget))
    watch = (place, job, time.monotonic() + config.guard.budget, watchdog)
    threading.Thread(target=_end_when_outdated, args=watch, daemon=True).start()
    return check_change(change, config, Options(deadline=watchdog.deadline))


def _end_when_outdated(
    place: RecordLocation, job: BackgroundJob, unwatched: float, watchdog: Watchdog
) -> None:
    """Once no hook waits for it. It would hold up the agent's own `sayso check` of a newer tree."""
    time.sleep(max(0.0, unwatched - time.monotonic()))
    while os.path.isdir(place.record):
        if any(map(is_source, TouchedFiles(place, job.head, job.hashed).paths() or ())):
            break
        time.sleep(_WATCH)
    watchdog.end_now()


if __name__ == "__main__":
    main(sys.argv[1])
