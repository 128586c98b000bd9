"""Telling the count of changed lines what the browser ran."""

from collections.abc import Iterable

from sayso.checks.app.findings import Judged
from sayso.checks.app.model import ProblemKind, Visit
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
            lines.add(path, RanBy.PAGE, *ran_and_idle(visit, path))
        # A page's address seldom holds the name of its HTML file.
        markup = (path for path in each.attempt.target.route.files if path.endswith(".html"))
        for path in (*visit.used, *(markup if each.attempt.target.route.page else ())):
            lines.used(path)


def ran_and_idle(visit: Visit, path: str) -> tuple[set[int], set[int]]:
    """The browser counts a block as run although an exception cut it short."""
    thrown = (each for each in visit.problems if each.kind is ProblemKind.EXCEPTION)
    stops = [line for each in thrown for file, line in each.frames if file == path]
    ran = set(visit.ran.get(path, ()))
    cut = {line for line in ran if stops and line >= min(stops)}
    return ran - cut, cut.union(visit.idle.get(path, ()))
