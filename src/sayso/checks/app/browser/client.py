"""The browser that the driver opens pages in."""

import os
import time
from contextlib import suppress
from pathlib import Path

from sayso.checks.app.browser.connection import CommandFailed, Connection
from sayso.checks.app.browser.project_files import ProjectFiles
from sayso.checks.app.browser.tab import Tab
from sayso.checks.app.model import BrowserGone, Visit

_START_S, _REPORT_S = 60, 15
# The first that starts is used. Chromium's own sandbox cannot be set up inside most of sayso's,
# and Seatbelt refuses the Mach ports through which its processes find each other.
_ATTEMPTS = (
    (),
    ("--no-sandbox", "--no-zygote", "--in-process-gpu"),
    ("--no-sandbox", "--no-zygote", "--in-process-gpu", "--single-process"),
)


class Browser:
    """A `PageOpener`. `profile` is a new folder."""

    def __init__(self, program: str, profile: Path) -> None:
        self._files: dict[Path, ProjectFiles] = {}
        for flags in _ATTEMPTS[os.geteuid() == 0 :]:  # its own sandbox refuses root
            try:
                self._connection, tab = _started(program, profile / str(len(flags)), flags)
                self._unused = [tab]
                return
            except BrowserGone:
                if flags == _ATTEMPTS[-1]:
                    raise

    def open(
        self, url: str, *, root: Path, headers: dict[str, str], screenshot: Path, timeout: float
    ) -> Visit:
        files = self._files.setdefault(root, ProjectFiles(root))
        self._connection.deadline = time.monotonic() + timeout
        try:
            tab = self._unused.pop() if self._unused else Tab(self._connection)
        except (TimeoutError, CommandFailed):
            return Visit(url=url, timed_out=True, in_browser=True)
        settled = None
        with suppress(TimeoutError, CommandFailed):
            settled = tab.load(url, headers)
        self._connection.deadline = time.monotonic() + (_REPORT_S if settled else 1)
        visit = tab.report(files, screenshot, settled=settled)
        tab.close()
        return visit

    def close(self) -> None:
        self._connection.close()


def _started(program: str, profile: Path, flags: tuple[str, ...]) -> tuple[Connection, Tab]:
    """A browser that has shown that it can run a page."""
    connection = Connection(program, profile, *flags)
    connection.deadline = time.monotonic() + _START_S
    try:
        connection.call("Browser.setDownloadBehavior", behavior="deny")
        return connection, Tab(connection)
    except (BrowserGone, TimeoutError, CommandFailed) as error:
        connection.close()
        raise BrowserGone(str(error) or f"It did not start in {_START_S} s.") from None
