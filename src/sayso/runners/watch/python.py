"""Watching Python. The other end is python/injected/sayso_watch.py."""

import contextlib
import re
from collections.abc import Iterator, Sequence

from sayso.runners.coverage import Coverage, Place
from sayso.runners.python.stand_in import WATCH_REQUEST
from sayso.runners.watch.base import Watcher, WatchRequest, new_log, rows_of
from sayso.snapshot import Snapshot

# These compile a function from its bytecode, where a probe would be an error.
_COMPILERS = re.compile(rb"^\s*(from|import) (numba|taichi|cython)\b|torch\.compile", re.M)


class PythonWatcher(Watcher):
    language = "python"

    @contextlib.contextmanager
    def watching(self, snapshot: Snapshot, asked: WatchRequest) -> Iterator[Coverage]:
        paths = [p for p in asked.probes if not _COMPILERS.search(snapshot.tree.read(p) or b"")]
        request, log = snapshot.transient / WATCH_REQUEST, new_log(snapshot, "python-coverage")
        files = {
            str(snapshot.path / path): (number, {probe.line for probe in asked.probes[path]})
            for number, path in enumerate(paths)
        }
        assets = {str(snapshot.path / path): n for n, path in enumerate(asked.assets)}
        log.with_name("partial").write_text(ascii((str(log), files, assets, asked.by_test)))
        log.with_name("partial").replace(request)
        coverage = Coverage(unseen=set(asked.probes) - set(paths))
        try:
            yield coverage
        finally:
            request.unlink(missing_ok=True)
        _read(rows_of(log), paths, asked, coverage)


def _read(rows: list[str], paths: Sequence[str], asked: WatchRequest, coverage: Coverage) -> None:
    running: dict[str, tuple[str, float]] = {}  # by the process that runs tests
    seconds = coverage.seconds

    def ran(place: Place, pid: str, event: str) -> None:
        own = running.get(pid)
        tests = {test for test, _ in ([own] if own else running.values()) if test}
        coverage.tests.setdefault(place, set()).update(tests)
        if event == "shared" or not (own and tests):
            coverage.shared.add(place)

    for row in rows:
        with contextlib.suppress(ValueError, IndexError):
            match row.split(" ", 3):
                case [pid, "test", now, id]:
                    before, since = running.get(pid, ("", 0.0))
                    seconds[before] = seconds.get(before, 0) + float(now) - since
                    running[pid] = id.encode().decode("unicode_escape"), float(now)
                case [_, "loaded" | "unseen" as event, number]:
                    getattr(coverage, event).add(paths[int(number)])
                case [_, "blind", _]:
                    coverage.unseen.update(paths)
                case [_, "used", number]:
                    coverage.used.add(asked.assets[int(number)])
                case [pid, event, number, line]:
                    ran((paths[int(number)], int(line)), pid, event)
    # Tests may have run in a Python that the request did not reach, as under tox.
    is_reached = running if asked.suites else rows
    coverage.files = (set(paths) if is_reached else coverage.loaded) - coverage.unseen
