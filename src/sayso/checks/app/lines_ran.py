"""Telling the count of changed lines what the browser ran."""

from collections import defaultdict
from collections.abc import Iterable

from sayso.checks.app.model import Visit
from sayso.checks.coverage.collector import LineCollector, RanBy


def note_pages(lines: LineCollector, visits: Iterable[Visit]) -> None:
    """Of pages that worked."""
    ran: dict[str, set[int]] = defaultdict(set)
    for visit in visits:
        for path, numbers in visit.ran.items():
            ran[path].update(numbers)
        for path in visit.idle:
            ran[path].update()
        for path in visit.used:
            lines.used(path)
    for path in ran:
        _add(lines, path, ran[path])


def _add(lines: LineCollector, path: str, ran: set[int]) -> None:
    lines.add(path, RanBy.PAGE, lambda line, _: line in ran)
