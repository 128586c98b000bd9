"""Gathers the events of one tab. It does no I/O."""

import posixpath
from collections.abc import Callable
from urllib.parse import urldefrag, urlsplit

from sayso import languages
from sayso.checks.app.browser.connection import Json
from sayso.checks.app.browser.errors import PageError, StackFrame, from_console, from_exception
from sayso.checks.app.model import ProblemKind

_CALLS = ("Fetch", "XHR")
_NEVER_END = ("EventSource", "Media", "Ping")
# A hosting platform answers these, and no development server does.
_OF_A_PLATFORM = ("/_vercel/", "/.netlify/", "/cdn-cgi/", "/__/firebase/", "/.auth/")
_NOT_FORWARDED = "x-sayso-refused"  # a header, from a development server's proxy
_MAX_ERRORS = 200


def is_local(url: str) -> bool:
    return urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")


class TabEvents:
    def __init__(self, frame: str) -> None:
        self._frame = frame  # the id of the tab's top frame
        self.status: int | None = None
        self.url = ""
        self.loaded = self.crashed = self.denied = self.got_no_json = False
        self.outdated = False  # Vite has bundled the dependencies again, under the page's feet
        self.steps = 0  # grows when a document or a script starts or ends loading
        self.requests = 0  # grows with every local request
        self.pending: dict[str, tuple[str, str, str]] = {}  # type, URL and loader, by request
        self.errors: dict[object, PageError] = {}
        self.refused: list[str] = []
        self.assets: list[str] = []
        self.scripts: dict[str, Json] = {}
        self._from_vite = self._call_refused = False

    @property
    def loading(self) -> bool:
        kinds = {kind for kind, url, _ in self.pending.values() if is_local(url)}
        return not self.loaded or bool(kinds & {"Document", "Script"})

    @property
    def calling(self) -> bool:
        return any(kind in _CALLS for kind, _, _ in self.pending.values())

    def take(self, method: str, event: Json) -> None:
        if handler := _HANDLERS.get(method):
            handler(self, event)

    def _requested(self, event: Json) -> None:
        kind, url = event.get("type", ""), event["request"]["url"]
        # A worker has no loader, and the end of its script's request is told to the worker alone.
        if kind not in _NEVER_END and event["loaderId"] and url.startswith("http"):
            self.pending[event["requestId"]] = kind, url, event["loaderId"]
            self.requests += 1
            self.steps += kind in ("Document", "Script")
            self._from_vite |= url.endswith("/@vite/client")

    def _answered(self, event: Json) -> None:
        response, kind = event["response"], event["type"]
        url, status = response["url"], response["status"]
        if kind == "Document" and event.get("frameId") == self._frame:
            self.status = status
            if status >= 500:
                self._add("document", PageError(ProblemKind.SERVER, f"HTTP {status}"))
        if status >= 400 or response["mimeType"] == "text/event-stream":
            self.pending.pop(event["requestId"], None)
        if not is_local(url):
            return
        if status >= 400 and urlsplit(url).path.startswith(_OF_A_PLATFORM):
            self._refuse(kind, url)
        elif kind == "Script":
            self._script_answered(url, status, response)
        elif kind in _CALLS:
            self._call_answered(url, status, response)
        if status < 400:
            self.assets.append(url)

    def _script_answered(self, url: str, status: int, response: Json) -> None:
        if status == 504 and self._from_vite:
            self.outdated = True
        elif status >= 400 or response["mimeType"] == "text/html":
            answer = status if status >= 400 else "with HTML"
            text = f"The script {urlsplit(url).path} answered {answer}"
            self._add(url, PageError(ProblemKind.SCRIPT, text, (StackFrame(url, -1, 0),)))

    def _call_answered(self, url: str, status: int, response: Json) -> None:
        path = urlsplit(url).path
        self.denied |= status in (401, 403)
        self.got_no_json |= status >= 400 or status == 204 or "json" not in response["mimeType"]
        # A server of files alone gives its index page or a bare 404, where an API is meant to be.
        is_index = self._from_vite and status == 200 and response["mimeType"] == "text/html"
        headers = set(map(str.lower, response["headers"]))
        is_bare = status == 404 and "content-type" not in headers
        is_api = not posixpath.splitext(path)[1] or languages.of(path).is_program
        if (is_api and (is_index or is_bare)) or _NOT_FORWARDED in headers:
            self._refuse("Fetch", url)
        elif status >= 500:
            self._add(url, PageError(ProblemKind.SERVER, f"{path} answered {status}"))

    def _ended(self, event: Json) -> None:
        kind, url, _ = self.pending.pop(event["requestId"], ("", "", ""))
        self.steps += kind in ("Document", "Script")
        failure = event.get("errorText", "")
        # A port of sayso's choosing is not among the origins that an API allows.
        is_closed = "CONNECTION_REFUSED" in failure or "corsErrorStatus" in event
        if failure and (is_closed or not is_local(url)) and kind in ("Script", *_CALLS):
            self._refuse(kind, url)

    def _refuse(self, kind: str, url: str) -> None:
        self.refused.append(url)
        self._call_refused |= kind in _CALLS

    def _navigated(self, event: Json) -> None:
        frame = event["frame"]
        if frame["id"] != self._frame:
            return
        if urldefrag(frame["url"]).url == self.url:  # a reload, after which the page starts anew
            answer = self.errors.get("document")  # which came before this event
            self.errors = {"document": answer} if answer and (self.status or 0) >= 500 else {}
            self.outdated = self._call_refused = False
        self.url, self.loaded = frame.get("unreachableUrl") or frame["url"], False
        self.pending = {n: r for n, r in self.pending.items() if r[2] == frame["loaderId"]}
        self.steps += 1

    def _stopped_loading(self, event: Json) -> None:
        self.loaded |= event["frameId"] == self._frame and self.url.startswith("http")

    def _threw(self, event: Json) -> None:
        details = event["exceptionDetails"]
        self._add(details["exceptionId"], from_exception(details))

    def _handled_late(self, event: Json) -> None:
        self.errors.pop(event["exceptionId"], None)

    def _logged(self, event: Json) -> None:
        if event["type"] == "error":
            error = from_console(event)
            self._add(error[:2], error)

    def _parsed(self, event: Json) -> None:
        if event["url"]:
            self.scripts[event["scriptId"]] = event

    def _crashed(self, _: Json) -> None:
        self.crashed = True

    def _add(self, key: object, error: PageError) -> None:
        limit = _MAX_ERRORS // 2 if error.kind is ProblemKind.CONSOLE else _MAX_ERRORS
        if len(self.errors) < limit:
            self.errors.setdefault(key, error._replace(before_refusals=not self._call_refused))


_HANDLERS: dict[str, Callable[[TabEvents, Json], None]] = {
    "Network.requestWillBeSent": TabEvents._requested,
    "Network.responseReceived": TabEvents._answered,
    "Network.loadingFinished": TabEvents._ended,
    "Network.loadingFailed": TabEvents._ended,
    "Page.frameNavigated": TabEvents._navigated,
    "Page.frameStoppedLoading": TabEvents._stopped_loading,
    "Runtime.exceptionThrown": TabEvents._threw,
    "Runtime.exceptionRevoked": TabEvents._handled_late,
    "Runtime.consoleAPICalled": TabEvents._logged,
    "Debugger.scriptParsed": TabEvents._parsed,
    "Inspector.targetCrashed": TabEvents._crashed,
}
