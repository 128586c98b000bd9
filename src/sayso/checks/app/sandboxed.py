"""Running the driver for one app on one tree, in the closed sandbox."""

import contextlib
import json
import re
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import psutil

import sayso
from sayso import process, runners, sandbox
from sayso.checks.app.base import App, Stage
from sayso.checks.app.browser.locate import find_browser
from sayso.checks.app.driver.messages import AppEdits, Observed, Plan, Program, Target
from sayso.checks.app.variables import made_up, own_values
from sayso.checks.context import Context
from sayso.errors import CannotCheck
from sayso.runners.base import Job
from sayso.runners.sandboxed import closed
from sayso.sandbox import visible
from sayso.snapshot import Snapshot
from sayso.snapshot.moves import moved_variables

_PRELOAD = Path(__file__).with_name("preload.cjs")
_PACKAGES = (sayso, msgspec, psutil)
_DRIVER = (
    "import sys; sys.path.append(sys.argv.pop(1)); "
    "from sayso.checks.app.driver.main import main; main()"
)
_TO_WIND_UP = 2.0  # seconds
_VARIABLES = {"BROWSER": "none", "NO_COLOR": "1", "PYTHONUNBUFFERED": "1"}
# An app that asked its own API through a proxy would be refused.
_PROXY = re.compile(r"(?i)(https?|all)_proxy")
_PAGE_FILES = (".html", ".ejs", ".pug", ".hbs", ".handlebars", ".njk", ".jinja", ".jinja2", ".j2")


@dataclass(frozen=True)
class Trip:
    """What to start and visit."""

    app: App
    beside: Sequence[App]
    edits: AppEdits
    only: tuple[Target, ...] | None = None
    unset: frozenset[str] = frozenset()  # variables that get no made-up value


@dataclass(frozen=True)
class Returned:
    observed: Observed
    root: str  # the snapshot's path, which errors name
    pictures: Mapping[str, bytes]  # by `Visit.screenshot`
    made_up: frozenset[str]  # the variables that got a value which is not the user's


def drive(context: Context, snapshot: Snapshot, trip: Trip) -> Returned:
    """Raises `CannotCheck` where nothing could be tried."""
    with _scratch() as (scratch, tag):
        given = moved_variables(snapshot, process.tagged(context.env, tag))
        given = {name: value for name, value in given.items() if not _PROXY.fullmatch(name)}
        apps = [trip.app, *trip.beside]
        envs = [runners.activate(snapshot, app.root, given, scratch) for app in apps]
        values = [made_up(snapshot, a.root, e, trip.unset) for a, e in zip(apps, envs, strict=True)]
        programs = [
            _program(a, Stage(snapshot, e, scratch, v | own_values(snapshot, a.root, e)), given, v)
            for a, e, v in zip(apps, envs, values, strict=True)
        ]
        browser, browser_folders = find_browser(context.config.app.browser) or ("", [])
        plan = _plan(context, snapshot, trip, programs, scratch, tag, browser)
        (scratch / "plan").write_bytes(msgspec.json.encode(plan))
        needs = [
            runners.sandbox_needs(snapshot, a.root, e) for a, e in zip(apps, envs, strict=True)
        ]
        readable = [folder for folders, _ in needs for folder in folders]
        readable += [Path(folder) for each in programs for folder in each.launch.readable]
        toolchains = [*browser_folders, *(folder for _, folders in needs for folder in folders)]
        toolchains += visible.of_python(Path(sys.executable), Path(sys.base_prefix))
        job = Job(runners.plain_suite(""), snapshot, given, plan.seconds + 10, scratch)
        done = _execute(closed(job, readable=readable, toolchains=toolchains + _packages()))
        return _returned(done, scratch, snapshot, frozenset().union(*values))


@contextlib.contextmanager
def _scratch() -> Iterator[tuple[Path, str]]:
    tag = uuid.uuid4().hex
    with tempfile.TemporaryDirectory(prefix="sayso-", ignore_cleanup_errors=True) as folder:
        try:
            yield Path(folder).resolve(), tag
        finally:
            process.end_tagged(tag)  # the sandbox of macOS ends nothing by itself


def _program(app: App, stage: Stage, common: Mapping[str, str], values: dict[str, str]) -> Program:
    env = {**values, **stage.env, **_VARIABLES}
    launch = app.framework.launch(app, stage)
    options = launch.env.get("NODE_OPTIONS", env.get("NODE_OPTIONS", ""))
    preloaded = f"--require={json.dumps(str(_PRELOAD), ensure_ascii=False)} {options}".strip()
    launch = msgspec.structs.replace(launch, env=launch.env | {"NODE_OPTIONS": preloaded})
    own = {name: value for name, value in env.items() if value != common.get(name)}
    return Program(str(stage.snapshot.path / app.root), own, launch)


def _plan(
    context: Context,
    snapshot: Snapshot,
    trip: Trip,
    programs: Sequence[Program],
    scratch: Path,
    tag: str,
    browser: str,
) -> Plan:
    config, deadline, app = context.config.app, context.options.deadline, trip.app
    left = config.budget if deadline is None else deadline - time.monotonic() - _TO_WIND_UP
    has_pages = app.front_end or any(route.page for route in programs[0].launch.routes)
    has_pages |= any(
        p.endswith(_PAGE_FILES) and p.startswith(app.root) for p in snapshot.tree.entries
    )
    return Plan(
        root=str(snapshot.path),
        scratch=str(scratch),
        tag=tag,
        program=programs[0],
        beside=tuple(programs[1:]),
        seconds=min(config.budget, left),
        edits=trip.edits,
        paths=config.paths if app.serves else (),
        only=trip.only,
        login=config.login or "",
        browser=browser,
        expects_pages=app.serves and has_pages,
    )


def _packages() -> list[Path]:
    return [Path(package.__path__[0]) for package in _PACKAGES]


def _execute(job: Job) -> process.Finished:
    # Python has to list the folder that holds a package, and the real one holds much else.
    (library := job.scratch / "library").mkdir()
    for package in _packages():
        (library / package.name).symlink_to(package)
    python = Path(sys.executable).resolve()
    words = (python, "-I", "-S", "-c", _DRIVER, library, job.scratch / "plan", job.scratch / "seen")
    return job.execute(list(map(str, words)))


def _returned(
    done: process.Finished, scratch: Path, snapshot: Snapshot, names: frozenset[str]
) -> Returned:
    try:
        observed = msgspec.json.decode(_written(scratch / "seen"), type=Observed)
    except ValueError:
        why = "time ran out" if done.timed_out else process.tail(done.output, 3)
        raise CannotCheck(f"It could not be visited in the sandbox: {why}") from None
    if not observed.allows_servers:
        raise CannotCheck(
            f"The sandbox ({sandbox.name()}) allows no server here. "
            "To try the program outside it, set checks.smoke in sayso.toml."
        )
    pictures = {str(file): _written(file) for file in scratch.glob("*.png")}
    return Returned(observed, str(snapshot.path), pictures, names)


def _written(file: Path) -> bytes:
    """The app can write there too, and a link would lead out of the sandbox."""
    return file.read_bytes() if file.is_file() and not file.is_symlink() else b""
