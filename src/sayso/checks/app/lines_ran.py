"""Telling the count of changed lines what the browser ran."""

from collections.abc import Iterable

from sayso.checks.app.model import Visit
from sayso.checks.coverage.collector import LineCollector, RanBy


def note_pages(lines: LineCollector, visits: Iterable[Visit]) -> None:
    """Of pages that worked."""
    for visit in visits:
        for path in {*visit.ran, *visit.idle}:
            lines.add(path, RanBy.PAGE, visit.ran.get(path, ()), visit.idle.get(path, ()))
        for path in visit.used:
            lines.used(path)
