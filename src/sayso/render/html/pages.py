"""The pictures of the page: each changed page before and after, and what findings show."""

import base64
from dataclasses import dataclass
from itertools import islice

from sayso.git import Repository
from sayso.record.reports import Record
from sayso.record.screenshots import read_screenshot
from sayso.render.routes import ordered
from sayso.report import Report, RouteResult, RouteStatus

MAX_PAGES, MAX_BYTES = 20, 20 * 2**20
_SEARCHED_REPORTS = 10


@dataclass(frozen=True)
class PagePair:
    route: RouteResult
    before: str  # a data URL; empty where there is no picture
    after: str


class Pictures:
    """From the record of the repository, as many as fit in one file."""

    def __init__(self, report: Report, repository: Repository | None) -> None:
        self._report, self._room = report, MAX_BYTES
        self._record = Record.of(repository) if repository else None

    def url(self, path: str) -> str:
        png = read_screenshot(self._record.folder, path) if self._record and path else b""
        if not png or len(png) > self._room:
            return ""
        self._room -= len(png)
        return f"data:image/png;base64,{base64.b64encode(png).decode()}"

    def pairs(self) -> list[PagePair]:
        routes = ordered(self._report.routes)
        shown = [
            r for r in routes if r.screenshot and (r.changed or r.status is RouteStatus.BROKEN)
        ]
        earlier = self._of_the_base() if shown else {}
        pairs = (
            PagePair(
                route,
                self.url(route.screenshot_before or earlier.get((route.app, route.route), "")),
                self.url(route.screenshot),
            )
            for route in shown[:MAX_PAGES]
        )
        return [pair for pair in pairs if pair.after]

    def _of_the_base(self) -> dict[tuple[str, str], str]:
        """An earlier check may have had this base as its head."""
        if not (self._record and self._report.base):
            return {}
        reports = list(islice(self._record.reports(self._report.base), _SEARCHED_REPORTS))
        routes = (route for report in reversed(reports) for route in report.routes)
        return {(route.app, route.route): route.screenshot for route in routes if route.screenshot}
