"""What an exception or a console message in a page amounts to."""

import re
from typing import NamedTuple

from sayso.checks.app.browser.connection import Json
from sayso.checks.app.model import ProblemKind

_FRAME = re.compile(r"(?m)^\s+at (?:async )?(?:[^(\n]*? \()?(\S+):(\d+):(\d+)\)?$")
# The functions from which frameworks log an error that took the place of a page, or of a part.
_BOUNDARIES = frozenset(
    {
        *("logCaughtError", "logCapturedError", "componentDidCatch"),  # React
        *("handleError", "triggerError"),  # Vue and its router
        *("handle_error", "invoke_error_boundary"),  # Svelte and SvelteKit
    }
)
# Reported as uncaught, though the page works, or would for a person at a real screen.
_HARMLESS = re.compile(
    r"(?i)^(?:\w*Error: )?(?:Hydration failed|Text content does not match|NEXT_[A-Z_]+"
    r"|There was an error (?:while hydrating|during concurrent rendering)"
    r"|Switched to client rendering|The server could not finish this Suspense boundary"
    r"|This Suspense boundary received an update|This root received an early update)"
    r"|^(?:Abort|NotAllowed|NotSupported|NotReadable|Canceled|GeolocationPosition)Error\b"
    r"|Requested device not found|WebGL context|WebGPU|WebSocket closed without opened"
)


class StackFrame(NamedTuple):
    url: str
    line: int  # from 0, as is the column
    column: int


class PageError(NamedTuple):
    kind: ProblemKind
    text: str
    stack: tuple[StackFrame, ...] = ()
    before_refusals: bool = False

    @property
    def message(self) -> str:
        return self.text.strip().partition("\n")[0][:500]


def from_stack(kind: ProblemKind, text: str, *others: StackFrame) -> PageError:
    """An error's own stack comes first: a framework throws it again from somewhere else."""
    own = [StackFrame(url, int(row) - 1, int(at) - 1) for url, row, at in _FRAME.findall(text)]
    kind = ProblemKind.CONSOLE if _HARMLESS.search(text.strip().partition("\n")[0]) else kind
    return PageError(kind, text, (*own, *others))


def from_exception(details: Json) -> PageError:
    """Of the event `Runtime.exceptionThrown`."""
    text = _shown(details["exception"]) if "exception" in details else details["text"]
    place = StackFrame(details.get("url", ""), details["lineNumber"], details["columnNumber"])
    return from_stack(ProblemKind.EXCEPTION, text, place, *_called_from(details))


def from_console(call: Json) -> PageError:
    """Of the event `Runtime.consoleAPICalled`."""
    error = next((value for value in call["args"] if value.get("subtype") == "error"), None)
    if error is None:
        words = [_shown(value) for value in call["args"]] or [""]
        rest = iter(words[1:])
        first = re.sub(r"%[sdoOifc]", lambda mark: next(rest, "") * (mark[0] != "%c"), words[0])
        return PageError(ProblemKind.CONSOLE, " ".join([first, *rest]), _called_from(call))
    caught = any(
        frame["functionName"].rstrip("$0123456789") in _BOUNDARIES and _in_framework(frame["url"])
        for frame in call.get("stackTrace", {}).get("callFrames", ())
    )
    return from_stack(ProblemKind.BOUNDARY if caught else ProblemKind.CONSOLE, _shown(error))


def _in_framework(url: str) -> bool:
    """A project may have a `handleError` of its own, for errors that it expects."""
    return "node_modules" in url or "/_next/" in url


def _called_from(event: Json) -> tuple[StackFrame, ...]:
    frames = event.get("stackTrace", {}).get("callFrames", ())
    return tuple(StackFrame(f["url"], f["lineNumber"], f["columnNumber"]) for f in frames)


def _shown(value: Json) -> str:
    fields = value.get("preview", {}).get("properties", ())
    if fields and value.get("subtype") != "error":
        return "{" + ", ".join(f"{field['name']}: {field.get('value')}" for field in fields) + "}"
    return str(value.get("description", value.get("value", value["type"])))
