"""One visit to one page, in a tab of its own."""

import base64
import re
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from sayso.checks.app.browser.connection import CommandFailed, Connection, Json
from sayso.checks.app.browser.errors import PageError, from_stack
from sayso.checks.app.browser.events import TabEvents
from sayso.checks.app.browser.project_files import ProjectFiles, is_library
from sayso.checks.app.browser.scripts import Script
from sayso.checks.app.model import NO_ANSWER, Problem, ProblemKind, Visit

_IN_PAGE = Path(__file__).with_name("in_page.js").read_text(encoding="utf-8")
# A page may poll or move for ever. These are the longest waits after its last script has loaded.
_BUSY_S, _CALL_S = 2.0, 10.0
_MAX_RELOADS = 3
_DROPPED = re.compile(r"EMPTY_RESPONSE|CONNECTION_(RESET|CLOSED)")
_Lines = dict[str, tuple[int, ...]]


class Tab:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._id = connection.call("Target.createTarget", url="about:blank")["targetId"]
        attached = connection.call("Target.attachToTarget", targetId=self._id, flatten=True)
        self._session: str = attached["sessionId"]
        self._events = TabEvents(self._id)
        self._scripts: dict[str, Script] = {}
        connection.listener = self._take
        for domain in ("Page", "Runtime", "Network", "Debugger", "Profiler", "Inspector"):
            self._send(f"{domain}.enable")
        self._send("Debugger.setSkipAllPauses", skip=True)
        self._send("Page.addScriptToEvaluateOnNewDocument", source=_IN_PAGE)
        self._call("Profiler.startPreciseCoverage", callCount=False, detailed=True)

    def load(self, url: str, headers: dict[str, str]) -> bool:
        """Whether the page came to rest. Raises `TimeoutError`."""
        self._reset(url, headers)
        failure = self._call("Page.navigate", url=url).get("errorText", "")
        if failure and self._events.status is None:
            if _DROPPED.search(failure):
                self._events.errors["document"] = PageError(ProblemKind.SERVER, NO_ANSWER)
            return False
        for _ in range(_MAX_RELOADS):
            self._settle()
            if not self._events.outdated:
                return not self._events.crashed
            self._events.loaded = self._events.outdated = False
            self._send("Page.reload")
        return False

    def report(self, files: ProjectFiles, screenshot: Path, *, settled: bool | None) -> Visit:
        """`settled` is None where the time ran out."""
        events = self._events
        contents: Json = {}
        ran: _Lines = {}
        idle: _Lines = {}
        picture = ""
        with suppress(TimeoutError, CommandFailed):
            if settled:
                contents = self._ask("contents")
                ran, idle = self._lines_run(files)
                shot = self._call("Page.captureScreenshot", optimizeForSpeed=True)
                screenshot.write_bytes(base64.b64decode(shot["data"]))
                picture = str(screenshot)
        held = [from_stack(ProblemKind.BOUNDARY, stack) for stack in contents.get("caught", ())]
        errors = _distinct([*events.errors.values(), *held])
        return Visit(
            status=events.status,
            url=contents.get("url") or events.url,
            problems=tuple(self._problem(e, files, contents.get("overlay", "")) for e in errors),
            refused=tuple(dict.fromkeys(events.refused)),
            links=tuple(dict.fromkeys(contents.get("links", ()))),
            blank=contents.get("blank", False),
            asks_password=contents.get("asksForPassword", False),
            denied=events.denied,
            got_no_json=events.got_no_json,
            timed_out=settled is None or (not settled and events.status is not None),
            in_browser=True,
            screenshot=picture,
            ran=ran,
            idle=idle,
            used=tuple(sorted(set(map(files.find, events.assets)) - {""})),
        )

    def close(self) -> None:
        self._connection.send("Target.closeTarget", targetId=self._id)

    def _reset(self, url: str, headers: dict[str, str]) -> None:
        """Nothing that an earlier page stored reaches this one. The cache of files stays."""
        origin = "{}://{}".format(*urlsplit(url))
        self._send("Storage.clearDataForOrigin", origin=origin, storageTypes="all")
        self._call("Network.clearBrowserCookies")
        others = {name: value for name, value in headers.items() if name.lower() != "cookie"}
        self._send("Network.setExtraHTTPHeaders", headers=others)
        cookies = ";".join(value for name, value in headers.items() if name not in others)
        for name, _, value in (c.strip().partition("=") for c in cookies.split(";") if c.strip()):
            self._call("Network.setCookie", name=name, value=value, url=origin, path="/")

    def _settle(self) -> None:
        events, steps, since = self._events, -1, 0.0
        while not events.crashed:
            if events.loading:
                self._connection.read()
                continue
            if steps != events.steps:
                steps, since = events.steps, time.monotonic()
            requests = events.requests
            try:
                page = self._ask("activity")
            except CommandFailed:  # it went to another page meanwhile
                continue
            waited = time.monotonic() - since
            busy = page.get("busy") or requests != events.requests
            waiting = events.calling or (page.get("hydrating") and (events.status or 0) < 400)
            rests = waited > (_CALL_S if waiting else _BUSY_S if busy else 0)
            if rests and steps == events.steps:
                return

    def _lines_run(self, files: ProjectFiles) -> tuple[_Lines, _Lines]:
        ran: dict[str, set[int]] = {}
        idle: dict[str, set[int]] = {}
        for entry in self._call("Profiler.takePreciseCoverage")["result"]:
            url = entry["url"]
            # React makes up scripts under about: to give the server's stacks their places.
            if url.startswith(("http", "webpack")) and not is_library(url):
                script = self._script(entry["scriptId"], files)
                for path, line, did in script.lines(entry["functions"]) if script else ():
                    ran.setdefault(path, set())
                    (ran if did else idle).setdefault(path, set()).add(line)
        return _in_order(ran), _in_order(idle)

    def _problem(self, error: PageError, files: ProjectFiles, overlay: str) -> Problem:
        frames = []
        for url, line, column in error.stack:
            if line < 0:
                frames.append((files.find(url), 0))
            elif not is_library(url) and (script := self._script(self._at(url, line), files)):
                frames.append(script.place(line, column))
        own = tuple(dict.fromkeys(frame for frame in frames if frame[0]))
        text = overlay if overlay and error.kind is ProblemKind.SCRIPT else error.text
        return Problem(error.kind, error.message, own, text[:5000], error.before_refusals)

    def _at(self, url: str, line: int) -> str:
        """The id of a script. Those that stand in a page all have the page's URL."""
        scripts = reversed(self._events.scripts.items())
        named = ((number, script) for number, script in scripts if script["url"] == url)
        return next((number for number, script in named if script["startLine"] <= line), "")

    def _script(self, number: str, files: ProjectFiles) -> Script | None:
        if number not in self._scripts and (parsed := self._events.scripts.get(number)):
            read = partial(self._source, number)
            self._scripts[number] = Script(parsed, self._events.url, files, read)
        return self._scripts.get(number)

    def _source(self, number: str) -> str:
        with suppress(TimeoutError, CommandFailed):
            return str(self._call("Debugger.getScriptSource", scriptId=number)["scriptSource"])
        return ""

    def _ask(self, question: str) -> Json:
        expression = f"window.__saysoPage?.{question}()"
        reply = self._call(
            "Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True
        )
        return reply["result"].get("value") or {}

    def _take(self, message: Json) -> None:
        if message.get("sessionId") != self._session:
            return
        event = message.get("params", {})
        if message["method"] == "Page.javascriptDialogOpening":
            self._send("Page.handleJavaScriptDialog", accept=True, promptText="1")
        elif message["method"] == "Debugger.paused":
            self._send("Debugger.resume")
        self._events.take(message["method"], event)

    def _send(self, method: str, **params: Any) -> None:
        self._connection.send(method, self._session, **params)

    def _call(self, method: str, **params: Any) -> Json:
        return self._connection.call(method, self._session, **params)


def _in_order(lines: dict[str, set[int]]) -> _Lines:
    return {path: tuple(sorted(numbers)) for path, numbers in lines.items()}


def _distinct(errors: list[PageError]) -> list[PageError]:
    """A framework tells of one error several times, and in several ways."""
    found: dict[str, PageError] = {}
    for error in errors:
        if (first := found.setdefault(error.message, error)).kind is ProblemKind.CONSOLE:
            found[error.message] = error._replace(before_refusals=first.before_refusals)
    return list(found.values())
