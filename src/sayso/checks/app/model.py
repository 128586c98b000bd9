"""What goes into the sandbox, and what comes out. The driver loads it, so it imports little."""

from enum import StrEnum
from pathlib import Path
from typing import Protocol

from msgspec import Struct

# Names a file. Any process of an app may append a `Notice` to it, as one line of JSON.
NOTICES = "SAYSO_APP_NOTICES"
# In a command's words and in a variable's value, this stands for a free port.
PORT = "{port}"
NO_ANSWER = "The server closed the connection with no answer"


class Route(Struct, frozen=True):
    """Something to GET, or a command to run."""

    # "/orders/{id}". Write a parameter as {name}, a number as {name:int}, the rest of a path as
    # {name:path}, and leave optional ones out. For a command, its text: "tally --help".
    path: str
    # The files that make it, its own first: a handler, a page, then templates and layouts. Either
    # absolute or from the repository's root. What they import is worked out from there.
    files: tuple[str, ...] = ()
    lines: tuple[int, int] | None = None  # the first and last of its handler, in `files[0]`
    declared: tuple[str, int, int] | None = None  # a router's file, and this route's lines there
    # True: open it in the browser at once. False: never. None: if it answers with HTML.
    page: bool | None = None
    examples: tuple[str, ...] = ()  # paths with real values for the parameters, where data has some
    command: tuple[str, ...] = ()  # run this in the app's folder, and request nothing


class Excuse(Struct, frozen=True):
    """A server's word that an error comes from how sayso runs it, and not from its code."""

    message: str  # the error's first line, as its traceback has it
    cause: str  # "service", "data" or "variable"
    why: str  # a sentence, with the remedy
    only_if_new: bool = False  # it does not excuse a route that worked on the base


class Notice(Struct, frozen=True):
    """What a process in the sandbox tells the driver. Mostly one field is set."""

    route: Route | None = None  # all are given before the server answers its first request
    headers: dict[str, str] = {}  # that log a request in: {"Cookie": "sessionid=…"}
    refused: str = ""  # a host or a service to which the app could not connect
    excuse: Excuse | None = None  # given before the answer that it is about
    port: int | None = None  # the one that serves the routes, for an app that opens several


class Launch(Struct, frozen=True, kw_only=True):
    """How to start one app. All of it runs in the sandbox, in the app's folder.

    A server should print the traceback of a request that fails: that is where its error is read.
    """

    # The server. It may ignore `PORT`, which is also in the variable of that name: the driver
    # finds the port on which it listens. Empty where every route is a command.
    command: tuple[str, ...] = ()
    env: dict[str, str] = {}  # added to the stage's
    # Run first, in order: a migration, a script that lists routes. The server starts even after
    # one has failed.
    prepare: tuple[tuple[str, ...], ...] = ()
    routes: tuple[Route, ...] = ()  # those that the files show; others come as a `Notice`
    port: int | None = None  # the value for `PORT`, if it is free: another server may name it
    api_ports: tuple[int, ...] = ()  # where its pages expect the servers beside it, in their order
    prefix: str = ""  # before every path, as "/shop", where the app is not served at the root
    readable: tuple[str, ...] = ()  # other folders that the sandbox has to show


class ProblemKind(StrEnum):
    EXIT = "exit"  # the program ended before it listened, or a command printed a traceback
    SERVER = "server"  # a 5xx answer, to the route or to a request that its page made
    EXCEPTION = "exception"  # uncaught, in the page
    BOUNDARY = "boundary"  # the page's framework caught it, and drew something else
    SCRIPT = "script"  # the page's own script answered with an error, or with HTML
    CONSOLE = "console"  # any other error in the console, which is only ever a note


class Problem(Struct, frozen=True):
    kind: ProblemKind
    message: str  # its type and words: "TypeError: x is not a function"
    # Files and lines, the innermost first: absolute, or from the app's folder. 0 for no line.
    frames: tuple[tuple[str, int], ...] = ()
    text: str = ""  # the whole of it, as the program printed it
    before_refusals: bool = False  # it came in a page before any call was refused


class Visit(Struct, frozen=True, kw_only=True):
    """What one request, one opened page or one command showed."""

    status: int | None = None  # of the last answer, or a command's exit status; None for none
    url: str = ""  # where it ended, after redirects
    problems: tuple[Problem, ...] = ()  # in the order in which they came
    # Addresses that could not be loaded because the sandbox is closed. List only what can explain
    # an error: scripts and calls, and no pictures, fonts or style sheets.
    refused: tuple[str, ...] = ()
    links: tuple[str, ...] = ()  # absolute; the driver picks those of the same origin
    blank: bool = False
    asks_password: bool = False  # it shows a field for one
    denied: bool = False  # one of the page's own calls was answered with 401 or 403
    got_no_json: bool = False  # one of them was answered with something else
    timed_out: bool = False
    in_browser: bool = False
    screenshot: str = ""  # the file, if one was written
    # The lines that ran in the browser, by file: absolute, or from the app's folder.
    ran: dict[str, tuple[int, ...]] = {}
    idle: dict[str, tuple[int, ...]] = {}  # those with code that did not run; a line may be in both
    used: tuple[str, ...] = ()  # the files that the page loaded: HTML, style sheets, pictures


class BrowserGone(Exception):
    """The browser did not start, or has ended. The driver goes on with HTTP alone."""


class PageOpener(Protocol):
    """A running browser. The driver makes it in one thread, and then uses it in another."""

    def open(
        self, url: str, *, root: Path, headers: dict[str, str], screenshot: Path, timeout: float
    ) -> Visit:
        """Load a page until it settles. `root` is the app's folder. Raises `BrowserGone`."""

    def close(self) -> None: ...
