"""Which test files to run when not all fit: the nearest, by how long they took before."""

import itertools
import time
from collections.abc import Sequence
from datetime import datetime

from sayso import runners
from sayso.checks import importers
from sayso.config import Config
from sayso.git import Change
from sayso.record import documents
from sayso.record.reports import Record
from sayso.report import CellPurpose, Report, Verdict

# Among the test files, these stand for the whole check, and for all of it but the tests.
ALL, OTHER_CHECKS = "", "/"
MOST_TIMED = 2000
# A run that was cut short may have hung, or met a busy machine, so it is tried again in time.
DOUBT_SECONDS = 6 * 3600


def rings(change: Change, config: Config) -> list[list[str]]:
    """Changed tests with those named after changed files, then those one import away, and so on."""
    suites = runners.find_suites(change.head, config.checks)
    if {suite.runner.can_select for suite in suites} != {True}:
        return []  # a command that sayso does not know cannot be told which files to run
    paths = {path for file in change.files for path in (file.old_path, file.path)}
    tests = importers.test_files(change.head)
    return list(filter(None, importers.rings(change.head, tests, paths)))


class Timings:
    def __init__(self, record: Record) -> None:
        self._path = str(record.folder / "guard" / "timings.json")
        # For each test file: its seconds, whether it finished, and when that was seen.
        self._known: dict[str, tuple[float, bool, float]] = {
            path: (seconds, finished, when)
            for path, (seconds, finished, when) in documents.read(self._path).get("of", {}).items()
            if finished or when > time.time() - DOUBT_SECONDS
        }
        latest = next(filter(ran_to_the_end, itertools.islice(record.reports(), 20)), None)
        if latest and _created(latest) > self._known.get(ALL, (0, False, 0))[2]:
            # A failure takes more runs, which `SHARE` leaves time for.
            whole = latest.seconds if latest.verdict is Verdict.PASS else 0
            self._known[ALL] = (max(whole, suite_seconds(latest)), True, _created(latest))

    def of(self, path: str) -> float | None:
        return self._known[path][0] if path in self._known else None

    def fitting(self, files: Sequence[str], seconds: float, usual: float) -> list[str]:
        """As many of the files as should fit, in order. `usual` is for one never timed."""
        chosen = []
        for path in files:
            if (needs := self.of(path) or usual) <= seconds:
                chosen.append(path)
                seconds -= needs
        return chosen

    def note(self, files: Sequence[str], seconds: float, *, finished: bool) -> None:
        """Runners time a run and not its files, so each gets a share."""
        share = seconds / len(files) * (1 if finished else 2)
        for path in files:
            self._known.pop(path, None)
            self._known[path] = (round(share, 3), finished, time.time())
        documents.write(self._path, {"of": dict(list(self._known.items())[-MOST_TIMED:])})


def ran_to_the_end(report: Report) -> bool:
    """Whether the report holds a run of the whole suite."""
    tests = [check for check in report.checks if check.name == "tests"]
    return bool(report.cells and tests and tests[0].floor is Verdict.PASS)


def suite_seconds(report: Report) -> float:
    return sum(c.seconds for c in report.cells if c.purpose == CellPurpose.EVERYTHING)


def _created(report: Report) -> float:
    return datetime.fromisoformat(report.created).timestamp()
