"""Looking at one target: by HTTP, in the browser, or as a command."""

import contextlib
import os
import re
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from msgspec.structs import replace

from sayso.checks.app.browser.client import Browser
from sayso.checks.app.driver.client import Fetched, fetch
from sayso.checks.app.driver.messages import Plan, Sighting, Target
from sayso.checks.app.driver.server import Server
from sayso.checks.app.model import BrowserGone, PageOpener, Problem, ProblemKind, Visit

# A development server compiles a page when it is first asked for it.
_PAGE_SECONDS, _REQUEST_SECONDS, _COMMAND_SECONDS = 60, 15, 30
_WITHOUT_A_SERVICE_SECONDS = 3  # each request may wait for a database that is not there
_MAX_ERROR_PAGES = 5
_TRACEBACK = re.compile(r'^\s+(File ".+", line \d+|at .+:\d+:\d+)|Traceback \(most', re.MULTILINE)
_HEADER = re.compile(r"^([A-Za-z][\w-]*): *([ -~]+?)\r?$", re.MULTILINE)
_FROM_THE_SERVER = (ProblemKind.SERVER, ProblemKind.SCRIPT)


class Visitor:
    def __init__(self, plan: Plan, servers: Sequence[Server], deadline: float) -> None:
        self._plan, self._servers, self._deadline = plan, servers, deadline
        self.server = servers[0]
        self._browser: Future[PageOpener] | None = None
        self._logged_in: dict[str, str] = {}
        self._pictures = 0
        self._error_pages: set[str] = set()
        self.no_browser = ""
        self.records: dict[str, Mapping[str, str]] = {}  # the first item of a list, by its path
        if plan.browser and plan.expects_pages:
            self._starting_browser()

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def start(self) -> Sighting | None:
        """What went wrong; None once the server listens."""
        marks = self._marks() if self.server.child else [0] * len(self._servers)
        failed = self.server.start()
        return self._sighting(failed, marks) if failed else None

    def log_in(self, command: str) -> str:
        """Why it did not work; empty if it did."""
        script = ("/bin/sh", "-c", f'cd "$0" && {command}', self._plan.root)
        code, output = self.server.run(script, _COMMAND_SECONDS, SAYSO_APP_URL=self.server.origin)
        if code != 0:
            return f"it failed: {output.strip()[-200:] or 'it printed nothing'}"
        self._logged_in = dict(_HEADER.findall(output))
        return "" if self._logged_in else 'it printed no header, such as "Cookie: session=…"'

    def look(self, target: Target, *, in_browser: bool) -> Sighting:
        if self.server.is_down and self.server.start():  # an earlier request ended it
            return Sighting(visit=Visit(timed_out=True))
        marks = self._marks()
        if target.route.command:
            return self._sighting(self._run(target.route.command), marks)
        return self._sighting(self._request(target, in_browser), marks)

    def close(self) -> None:
        if self._browser and self._browser.done():
            with contextlib.suppress(BrowserGone):
                self._browser.result().close()

    def _request(self, target: Target, in_browser: bool) -> Visit:
        url, page = self.server.origin + target.path, target.route.page
        told = {k: v for notice in self.server.notices for k, v in notice.headers.items()}
        headers = told | self._logged_in
        printed = [server.child.printed if server.child else 0 for server in self._servers]
        if page and in_browser and (opened := self._open(url, headers)):
            return self._explained(opened, printed)
        usual = _WITHOUT_A_SERVICE_SECONDS if self.server.was_refused else _REQUEST_SECONDS
        seconds = _PAGE_SECONDS if page else usual
        fetched = fetch(url, headers, min(seconds, self.seconds_left))
        self.records[target.path] = fetched.record
        # Before the browser asks for more, such as an icon, whose error would come last in the log.
        visit = self._explained(fetched.visit, printed)
        if not (page is None and in_browser and _is_worth_opening(fetched, self.server.origin)):
            return visit
        if visit.problems:
            return self._with_picture(visit, url, headers)
        opened = self._open(url, headers)
        return self._explained(opened, printed) if opened and not opened.timed_out else visit

    def _explained(self, visit: Visit, printed: list[int]) -> Visit:
        if visit.timed_out and _TRACEBACK.search(self._log_since(printed)):
            # Express 4 never answers once an async handler has thrown.
            visit = replace(visit, problems=(Problem(ProblemKind.SERVER, "No answer"),))
        if any(problem.kind in _FROM_THE_SERVER for problem in visit.problems):
            return _with_log(visit, self._log_since(printed))
        return visit

    def _with_picture(self, failed: Visit, url: str, headers: dict[str, str]) -> Visit:
        """That is all that the browser adds to an error page, and they mostly look alike."""
        if url not in self._error_pages and len(self._error_pages) < _MAX_ERROR_PAGES:
            self._error_pages.add(url)
            if opened := self._open(url, headers):
                return replace(failed, screenshot=opened.screenshot)
        return failed

    def _open(self, url: str, headers: dict[str, str]) -> Visit | None:
        if not self._plan.browser:
            self.no_browser = "no Chrome or Chromium was found"
        if self.no_browser:
            return None
        self._pictures += 1
        try:
            browser = self._starting_browser().result(self.seconds_left)
            return browser.open(
                url,
                root=Path(self.server.program.folder),
                headers=headers,
                screenshot=Path(self._plan.scratch, f"{self._pictures}.png"),
                timeout=max(min(_PAGE_SECONDS, self.seconds_left), 0.1),
            )
        except TimeoutError:
            return Visit(url=url, timed_out=True)
        except BrowserGone as error:
            self.no_browser = f"the browser did not work ({error})"
            return None

    def _starting_browser(self) -> Future[PageOpener]:
        self._browser = self._browser or ThreadPoolExecutor(1).submit(_start_browser, self._plan)
        return self._browser

    def _run(self, command: Sequence[str]) -> Visit:
        code, output = self.server.run(command, _COMMAND_SECONDS)
        crashed = Problem(ProblemKind.EXIT, "", text=output[-20_000:])
        problems = (crashed,) if code and _TRACEBACK.search(output) else ()
        return Visit(status=code, problems=problems, timed_out=code is None)

    def _log_since(self, printed: list[int]) -> str:
        if self.server.child:
            self.server.child.settle(printed[0])
        pairs = zip(self._servers, printed, strict=True)
        return "\n".join(server.child.output(mark) for server, mark in pairs if server.child)

    def _marks(self) -> list[int]:
        return [len(server.notices) for server in self._servers]

    def _sighting(self, visit: Visit, marks: list[int]) -> Sighting:
        pairs = list(zip(self._servers, marks, strict=True))
        now = [notice for server, mark in pairs for notice in server.notices[mark:]]
        earlier = [notice for server, mark in pairs for notice in server.notices[:mark]]
        return Sighting(
            visit=self._from_root(visit),
            refused=tuple(dict.fromkeys(notice.refused for notice in now if notice.refused)),
            refused_earlier=tuple({notice.refused for notice in earlier if notice.refused}),
            excuses=tuple(notice.excuse for notice in now if notice.excuse),
            lacks_api=any(not each.origin or each.is_down for each in self._servers[1:]),
        )

    def _from_root(self, visit: Visit) -> Visit:
        def moved(path: str) -> str:
            return os.path.relpath(os.path.join(self.server.program.folder, path), self._plan.root)

        problems = (
            replace(problem, frames=tuple((moved(path), line) for path, line in problem.frames))
            for problem in visit.problems
        )
        ran, idle = ({moved(p): lines for p, lines in d.items()} for d in (visit.ran, visit.idle))
        used = tuple(map(moved, visit.used))
        return replace(visit, problems=tuple(problems), ran=ran, idle=idle, used=used)


def _start_browser(plan: Plan) -> PageOpener:
    return Browser(plan.browser, Path(plan.scratch, "browser"))


def _is_worth_opening(fetched: Fetched, origin: str) -> bool:
    status, url = fetched.visit.status or 0, fetched.visit.url
    return fetched.is_html and (status < 300 or status >= 500) and url.startswith(origin)


def _with_log(visit: Visit, log: str) -> Visit:
    problems = (
        replace(each, text=f"{log[-20_000:]}\n{each.text}")
        if each.kind in _FROM_THE_SERVER
        else each
        for each in visit.problems
    )
    return replace(visit, problems=tuple(problems))
