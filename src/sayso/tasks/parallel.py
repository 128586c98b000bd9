"""Several tasks side by side. Each has a process of its own, since it sets its own variables."""

import contextlib
import math
import os
import sys
import uuid
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec
import psutil

from sayso import process
from sayso.tasks.lock import no_orphans

PATIENCE = 60  # seconds for interrupted runs to end by themselves


class _RunOutput(msgspec.Struct):
    error: str = ""


def run_all(
    ids: Sequence[str], jobs: int, options: Sequence[str], ended: Callable[[str], None]
) -> Mapping[str, str]:
    """Gives the error of each task whose run could not start or end as it should."""

    def run(id: str) -> str:
        process.raise_if_stopped()
        command = [sys.executable, "-P", "-m", "sayso", "task", "run", id, "--json", *options]
        done = process.run(
            command, cwd=Path.cwd(), env=os.environ, timeout=math.inf, separate_stderr=True
        )
        ended(id)
        try:
            return msgspec.json.decode(done.output, type=_RunOutput).error
        except ValueError:
            return "" if done.code in (0, 1, 4) else f"Its run ended with status {done.code}."

    with no_orphans(uuid.uuid4().hex), ThreadPoolExecutor(jobs) as pool, process.stopping_workers():
        try:
            return {id: error for id, error in zip(ids, pool.map(run, ids), strict=True) if error}
        except KeyboardInterrupt:
            _interrupt(psutil.Process().children())
            raise


def _interrupt(runs: Sequence[psutil.Process]) -> None:
    """Ctrl-C does not reach their sessions, and a run that is only killed tears nothing down."""
    for run in runs:
        with contextlib.suppress(psutil.Error):
            run.terminate()
    psutil.wait_procs(runs, PATIENCE)
