"""The recipe: find the apps that the change can affect, visit the head, and then maybe the base."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial

import msgspec

from sayso import sandbox
from sayso.checks.apis.python import declared
from sayso.checks.app import findings, judge
from sayso.checks.app.driver import patterns
from sayso.checks.app.driver.messages import Attempt, Observed, Sighting, Target
from sayso.checks.app.edits import edits_of
from sayso.checks.app.errors import TreeFiles
from sayso.checks.app.find import find_apps, own_files, servers_beside
from sayso.checks.app.findings import Judged
from sayso.checks.app.judge import Before, Judge
from sayso.checks.app.lines_ran import note_pages
from sayso.checks.app.model import Visit
from sayso.checks.app.sandboxed import Returned, Trip, drive
from sayso.checks.context import Context
from sayso.checks.coverage.collector import LineCollector, RanBy
from sayso.checks.obstacles import is_a_dependency
from sayso.checks.session import HeadSession, open_session
from sayso.errors import CannotCheck
from sayso.git import Change, Tree
from sayso.paths import lists_packages
from sayso.report import Result, RouteStatus
from sayso.runners.failures import named_variables
from sayso.snapshot import Snapshot

MAX_APPS = 6
Checkout = Callable[[Tree], AbstractContextManager[Snapshot]]


def check(context: Context) -> Result:
    """Beside the tests, in a snapshot of its own: a server writes files that they would see."""
    if context.config.checks.setup or not (trips := _trips(context)):
        return Result()
    links = not any(app.copies_packages for trip in trips for app in (trip.app, *trip.beside))
    take = partial(context.snapshots.for_sandbox, links_packages=links)
    return _check_all(context, trips, lambda tree: contextlib.nullcontext(take(tree)))


def after_setup(context: Context) -> Result:
    """`checks.setup` may be what installs the packages, so the app runs where that has run."""
    if not context.config.checks.setup:
        return context.results[findings.NAME]

    @contextlib.contextmanager
    def set_up(tree: Tree) -> Iterator[Snapshot]:
        is_head = tree is context.change.head
        if is_head and context.shared(HeadSession).steps:
            yield context.snapshots.head()
            return
        with open_session(context, tree, "new code" if is_head else "old code") as session:
            yield session.snapshot

    return _check_all(context, _trips(context), set_up)


def _trips(context: Context) -> list[Trip]:
    head, trips = context.change.head, []
    apps = find_apps(head, context.config.app) if context.code else []
    for app in apps:
        own = set(own_files(app, apps, (file.path for file in context.code)))
        beside = servers_beside(app, apps, head)
        others = [file.path for file in context.code if file.path not in own]
        called = sorted({path for api in beside for path in own_files(api, apps, others)})
        if changed := [file for file in context.code if file.path in own or file.path in called]:
            edits = edits_of(app, changed, own_files(app, apps, head.entries), head)
            # No import tells which pages call a changed API, so more of them are opened.
            edits = msgspec.structs.replace(edits, scripts=(*edits.scripts, *called))
            trips.append(Trip(app, beside, edits))
    return sorted(trips, key=lambda trip: -len(trip.edits.lines))


def _check_all(context: Context, trips: Sequence[Trip], checkout: Checkout) -> Result:
    found = Result()
    for number, trip in enumerate(trips):
        try:
            if why := sandbox.problem():
                raise CannotCheck(f"sayso starts a program only in a sandbox. {why}")
            if number >= MAX_APPS:
                raise CannotCheck(
                    f"One check starts {MAX_APPS} programs at most. Split the change."
                )
            found += _check_one(context, trip, checkout)
        except CannotCheck as error:
            found += findings.not_started(trip.app, str(error))
    return findings.summed_up(found)


def _check_one(context: Context, trip: Trip, checkout: Checkout) -> Result:
    change, app, lines = context.change, trip.app, context.shared(LineCollector)
    context.progress(f"starting {app.name}: new code")
    by = RanBy.ROUTE if app.serves else RanBy.SCRIPT
    with (
        checkout(change.head) as snapshot,
        lines.watching(snapshot, by, on_disk=app.probes_on_disk),
    ):
        head = _drive(context, snapshot, trip)
    sources = TreeFiles(head.root, app.root, change.head.entries)
    added = {file.path: dict(file.added()) for file in context.code}
    deciding = Judge(sources, sources, added, partial(_is_declared, change))
    attempts = _attempts(head.observed)
    is_new, base = _visit_base(context, trip, checkout, _for_base(context, attempts, deciding))
    if base:
        deciding = replace(deciding, base=TreeFiles(base.root, app.root, change.base.entries))
    judged = []
    for attempt in attempts:
        before = (
            Before(is_new=True) if is_new else _before(attempt, base.observed if base else None)
        )
        judgement, note = deciding.route(attempt, before), judge.note(attempt, before)
        shown = attempt.target.changed or judgement.status is RouteStatus.BROKEN or note
        after = _keep(context, head, attempt.first) if shown else ""
        earlier = _keep(context, base, before.sighting) if shown else ""
        judged.append(Judged(attempt, judgement, before.is_new, note, after, earlier))
    judged = _without_made_up_values(context, trip, checkout, head, deciding, judged)
    note_pages(lines, judged)
    return findings.of_app(app, judged, head.observed, change.head.__contains__)


def _without_made_up_values(
    context: Context,
    trip: Trip,
    checkout: Checkout,
    head: Returned,
    deciding: Judge,
    judged: list[Judged],
) -> list[Judged]:
    """The base cannot show that a value is harmless where only the change reads the variable."""
    broken = [at for at, each in enumerate(judged) if each.judgement.status is RouteStatus.BROKEN]
    if not broken:
        return judged
    added = "\n".join(text for file in context.change.files for _, text in file.added())
    if not (names := named_variables(added, head.made_up)):
        return judged
    targets = _asked_again([each.attempt for each in judged], broken)
    again = replace(trip, only=tuple(t for t in targets if t.path), unset=frozenset(names))
    with contextlib.suppress(CannotCheck), checkout(context.change.head) as snapshot:
        seen = _drive(context, snapshot, again).observed
        return [
            replace(
                each,
                judgement=deciding.unless_made_up(
                    each.judgement, each.attempt.target, _before(each.attempt, seen).sighting, names
                ),
            )
            for each in judged
        ]
    return judged


def _is_declared(change: Change, package: str) -> bool:
    """A new dependency may go by another name than its module."""
    lists = (file for file in change.files if lists_packages(file.path))
    added = declared.words(text for file in lists for _, text in file.added())
    is_own = any(f"/{package}/" in f"/{path.removesuffix('.py')}/" for path in change.head.entries)
    is_new = declared.names_module(added, package) and not is_own
    return is_new or is_a_dependency(package, change.head)


def _drive(context: Context, snapshot: Snapshot, trip: Trip) -> Returned:
    returned = drive(context, snapshot, trip)
    side = "new code" if snapshot.tree is context.change.head else "old code"
    printed = f"{returned.observed.failed_steps}{returned.observed.log}"
    context.log(f"{trip.app.name} on {side}: {trip.app.command}", printed)
    return returned


def _attempts(observed: Observed) -> list[Attempt]:
    """Without "/" where the app turns out to have nothing there."""
    if observed.failed_start:
        return [observed.failed_start]
    return [a for a in observed.attempts if a.target.listed or a.first.visit.status != 404]


def _for_base(context: Context, attempts: list[Attempt], deciding: Judge) -> tuple[Target, ...]:
    def is_wanted(attempt: Attempt) -> bool:
        is_shown = attempt.target.changed and attempt.first.visit.screenshot
        return deciding.needs_base(attempt) or bool(is_shown and context.options.before_screenshots)

    return _asked_again(attempts, [at for at, attempt in enumerate(attempts) if is_wanted(attempt)])


def _asked_again(attempts: list[Attempt], wanted: list[int]) -> tuple[Target, ...]:
    """With the plain requests that came before, since one may have changed the server's state."""
    return tuple(
        attempt.target
        if attempt.first.visit.in_browser or attempt.first.visit.screenshot
        else attempt.target.without_browser()
        for at, attempt in enumerate(attempts[: max(wanted, default=-1) + 1])
        if at in wanted or not (attempt.first.visit.in_browser or attempt.target.route.page)
    )


def _visit_base(
    context: Context, trip: Trip, checkout: Checkout, targets: tuple[Target, ...]
) -> tuple[bool, Returned | None]:
    """Whether the app is new, and what the base showed, if it was asked."""
    if not targets:
        return False, None
    apps = find_apps(context.change.base, context.config.app)
    same = (app for app in apps if (app.name, app.serves) == (trip.app.name, trip.app.serves))
    if (old := next(same, None)) is None:
        return True, None
    context.progress(f"starting {old.name}: old code")
    only = tuple(target for target in targets if target.path)
    beside = servers_beside(old, apps, context.change.base)
    with contextlib.suppress(CannotCheck), checkout(context.change.base) as snapshot:
        return False, _drive(context, snapshot, Trip(old, beside, trip.edits, only))
    return False, None


def _before(attempt: Attempt, base: Observed | None) -> Before:
    target = attempt.target
    if base is None:
        return Before()
    if not target.path:
        return Before(base.failed_start.first if base.failed_start else Sighting(visit=Visit()))
    if not (seen := next((a.first for a in base.attempts if a.target.path == target.path), None)):
        return Before()
    listed = target.route.path in base.routes
    is_absent = seen.visit.status == 404 and not (
        listed and patterns.has_parameters(target.route.path)
    )
    # A single-page app answers 200 to any path.
    is_unlisted = (
        base.routes and target.route.files and not patterns.best_match(base.routes, target.path)
    )
    return Before(seen, bool(is_absent or is_unlisted))


def _keep(context: Context, returned: Returned | None, sighting: Sighting | None) -> str:
    png = returned and sighting and returned.pictures.get(sighting.visit.screenshot)
    return context.screenshot(png) if png else ""
