"""Telling the count of changed lines what the browser ran."""

from collections.abc import Iterable

from sayso.checks.app.findings import Judged
from sayso.checks.coverage.collector import LineCollector, RanBy
from sayso.report import RouteStatus


def note_pages(lines: LineCollector, judged: Iterable[Judged]) -> None:
    for each in judged:
        visit = each.attempt.first.visit
        if each.judgement.status is not RouteStatus.WORKED:
            for path, ran in visit.ran.items():
                lines.add_failed(path, ran)
            continue
        for path in {*visit.ran, *visit.idle}:
            lines.add(path, RanBy.PAGE, visit.ran.get(path, ()), visit.idle.get(path, ()))
        # A page's address seldom holds the name of its HTML file.
        markup = (path for path in each.attempt.target.route.files if path.endswith(".html"))
        for path in (*visit.used, *(markup if each.attempt.target.route.page else ())):
            lines.used(path)
