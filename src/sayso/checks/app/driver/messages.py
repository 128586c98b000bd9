"""What the driver is asked to do, and what it answers."""

from msgspec import Struct
from msgspec.structs import replace

from sayso.checks.app.model import Excuse, Launch, ProblemKind, Route, Visit


class Program(Struct, frozen=True):
    folder: str  # absolute
    env: dict[str, str]  # added to the driver's own
    launch: Launch


class AppEdits(Struct, frozen=True, kw_only=True):
    """What the change did to an app. Paths are from the repository's root."""

    lines: dict[str, tuple[int, ...]] = {}  # of each changed file, on the head
    loaded_by: dict[str, tuple[str, ...]] = {}  # for those files, their importers, and so on
    scripts: tuple[str, ...] = ()  # the changed files that a browser could run
    entry: str = ""  # the file that the app starts from, which every route depends on


class Target(Struct, frozen=True):
    """One thing to visit."""

    route: Route
    path: str  # with values for the parameters
    changed: bool = False
    guessed: bool = False  # a value in it is made up
    listed: bool = True  # the app, its config or a link says that it exists

    def without_browser(self) -> "Target":
        return self if self.route.page else replace(self, route=replace(self.route, page=False))


class Plan(Struct, frozen=True, kw_only=True):
    root: str  # of the snapshot
    scratch: str
    tag: str  # marks every process
    program: Program
    beside: tuple[Program, ...] = ()  # servers that its pages may call; they are not visited
    seconds: float
    edits: AppEdits = AppEdits()
    paths: tuple[str, ...] = ()  # to visit whatever has changed
    only: tuple[Target, ...] | None = None  # on the base: visit these, in this order, once
    login: str = ""
    browser: str = ""
    expects_pages: bool = False  # so the browser starts beside the server, and not when needed


class Sighting(Struct, frozen=True, kw_only=True):
    """A visit, with what the server said meanwhile."""

    visit: Visit
    refused: tuple[str, ...] = ()  # to what the servers could not connect
    refused_earlier: tuple[str, ...] = ()
    excuses: tuple[Excuse, ...] = ()
    lacks_api: bool = False  # a server beside the app does not listen

    @property
    def looks_broken(self) -> bool:
        return any(each.kind is not ProblemKind.CONSOLE for each in self.visit.problems)


class Attempt(Struct, frozen=True):
    target: Target
    first: Sighting
    second: Sighting | None = None  # where the first looked broken, and there was time


class Observed(Struct, frozen=True, kw_only=True):
    allows_servers: bool = True  # whether the sandbox does
    failed_start: Attempt | None = None
    attempts: tuple[Attempt, ...] = ()
    late: tuple[Target, ...] = ()  # the change may affect them, and they were left out
    routes: tuple[str, ...] = ()  # all that the app lists
    no_browser: str = ""  # why a page was only requested
    no_login: str = ""  # why the configured login did not work
    failed_steps: str = ""  # what the steps before the server printed, where they failed
    log: str = ""
