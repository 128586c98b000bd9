"""How long this repository's tests take, so that the guard starts nothing that cannot finish."""

import itertools
import time
from collections.abc import Sequence
from datetime import datetime

from sayso.record import documents
from sayso.record.reports import Record
from sayso.report import Report, Verdict

ALL = ""  # stands for the whole suite, among the test files
MOST_KEPT = 2000
# A run that was cut short may have hung, or met a busy machine, so it is tried again in time.
DOUBT_SECONDS = 6 * 3600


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
            self._known[ALL] = (_head_seconds(latest), True, _created(latest))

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
        documents.write(self._path, {"of": dict(list(self._known.items())[-MOST_KEPT:])})


def ran_to_the_end(report: Report) -> bool:
    """Whether the report holds a run of the whole suite."""
    tests = [check for check in report.checks if check.name == "tests"]
    return bool(report.cells and tests and tests[0].floor is Verdict.PASS)


def _head_seconds(report: Report) -> float:
    return sum(cell.seconds for cell in report.cells if cell.purpose == "everything")


def _created(report: Report) -> float:
    return datetime.fromisoformat(report.created).timestamp()
