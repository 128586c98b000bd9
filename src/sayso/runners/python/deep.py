"""Watching statements, and trying many mutants in forks of one start of the runner.

The other ends are injected/sayso_watch.py and injected/sayso_mutants.py.
"""

import contextlib
import json
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

from sayso.runners.base import DeepAdapter, Job, SwapJob
from sayso.runners.coverage import Coverage, MutantResult, Place, Watched
from sayso.snapshot import Snapshot

# A file, and not a variable, so that it reaches a process which a test starts with none.
REQUEST = "python-watch"
# These compile a function from its bytecode, where a probe would be an error.
_COMPILERS = re.compile(rb"^\s*(from|import) (numba|taichi|cython)\b|torch\.compile", re.M)
# The runner gets this long past the deadline to tear down.
_GRACE_SECONDS = 10


@dataclass(eq=False)
class PythonDeep(DeepAdapter):
    language = "python"
    takes_files: bool

    @contextlib.contextmanager
    def watching(self, snapshot: Snapshot, watched: Watched) -> Iterator[Coverage]:
        paths = [path for path in watched if not _COMPILERS.search(snapshot.tree.read(path) or b"")]
        request, log = snapshot.transient / REQUEST, snapshot.transient / "python-coverage"
        files = {str(snapshot.path / p): (n, set(watched[p].values())) for n, p in enumerate(paths)}
        log.write_bytes(b"")
        log.with_name("partial").write_text(ascii((str(log), files)))
        log.with_name("partial").replace(request)
        coverage = Coverage(files=set(paths))
        try:
            yield coverage
        finally:
            request.unlink(missing_ok=True)
        _read(log.read_text(errors="replace"), paths, coverage)

    def try_swaps(self, job: SwapJob) -> dict[int, MutantResult]:
        with job.open_job() as opened:
            answers = _run_in_forks(job, opened)
        rows = [row.split() for row in answers.split("\n")[:-1] if "unfit" not in row]
        # A command may start several sessions, and one that kills is enough.
        rows.sort(key=lambda row: row[1] == MutantResult.KILLED)
        return {int(number): MutantResult(word) for number, word in rows}


def _read(log: str, paths: list[str], coverage: Coverage) -> None:
    running: dict[str, tuple[str, float]] = {}  # by the process that runs tests
    seconds = coverage.seconds

    def ran(place: Place, pid: str, event: str) -> None:
        own = running.get(pid)
        tests = {test for test, _ in ([own] if own else running.values()) if test}
        coverage.tests.setdefault(place, set()).update(tests)
        if event == "shared" or not (own and tests):
            coverage.shared.add(place)

    for row in log.split("\n")[:-1]:
        with contextlib.suppress(ValueError, IndexError):  # a kill may cut a row short
            match row.split(" ", 3):
                case [pid, "test", now, id]:
                    before, since = running.get(pid, ("", 0.0))
                    seconds[before] = seconds.get(before, 0) + float(now) - since
                    running[pid] = id.encode().decode("unicode_escape"), float(now)
                case [_, "unseen", number]:
                    coverage.files.discard(paths[int(number)])
                case [pid, event, number, line]:
                    ran((paths[int(number)], int(line)), pid, event)
    if not running:  # the tests ran in a Python that the request did not reach
        coverage.files.clear()


def _run_in_forks(asked: SwapJob, job: Job) -> str:
    """A test's first failure is checked against the unedited code; if thorough, every one is."""
    cases = {case.id: case for swap in asked.swaps for case in swap.cases}
    numbers = {id: number for number, id in enumerate(cases)}
    answers, file = job.scratch / "answers", job.scratch / "mutants.json"
    left = asked.deadline - time.monotonic()
    mutants = [
        {
            "path": str(job.snapshot.path / swap.path),
            "start": swap.old.start,
            "stop": swap.old.stop,
            "lines": swap.lines,
            "within": swap.within,
            "tests": [numbers[case.id] for case in swap.cases],
        }
        for swap in asked.swaps
    ]
    request = {
        "answers": str(answers),
        "deadline": time.time() + left,
        "thorough": asked.thorough,
        "ids": list(cases),
        "seconds": [asked.case_seconds.get(id, 1.0) for id in cases],
        "mutants": mutants,
    }
    file.write_text(json.dumps(request))
    answers.touch()
    env = {**job.env, "SAYSO_MUTANTS": str(file)}
    timeout = min(job.timeout, left + _GRACE_SECONDS)
    job.suite.runner.run(replace(job, cases=list(cases.values()), env=env, timeout=timeout))
    return answers.read_text()
