"""Which routes a change can affect, the nearest first. Pure functions."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from sayso.checks.app.driver.messages import AppEdits
from sayso.checks.app.model import Route

OWN_CODE = 0  # the distance of a route whose handler or page is what changed
UNKNOWN = 100  # and of one that only a change to something shared by all could affect
FEW = 3
# To request one of these may spoil the visits after it.
_SPOILS = re.compile(r"(?i)(log|sign)[-_]?(out|off)|delete|remove|destroy|reset|clear|shutdown")


class Chosen(NamedTuple):
    route: Route
    distance: int
    is_near: bool  # its own code changed, or it is one of the few nearest to a changed file


class Choice(NamedTuple):
    routes: list[Chosen]
    is_wide: bool  # no route is known to load one of the changed files, so any may


def choose(routes: Sequence[Route], edits: AppEdits) -> Choice:
    """The routes' files must be from the repository's root."""
    routes = sorted(routes, key=lambda r: (spoils(r.path), r.path.count("{"), len(r.path)))
    distances: dict[Route, int] = {}
    near: set[Route] = set()
    is_wide = not routes
    for path in edits.lines:
        reached = _reached(path, routes, edits)
        is_wide |= not reached
        reached = reached or dict.fromkeys(routes, UNKNOWN)
        least = min(reached.values(), default=UNKNOWN)
        nearest = [route for route, distance in reached.items() if distance == least]
        near.update(nearest if least == OWN_CODE else nearest[:FEW])
        distances |= {r: min(d, distances.get(r, UNKNOWN)) for r, d in reached.items()}
    # A request costs little, and a page much.
    is_open = any(_is_loaded_by_name(path, routes, edits) for path in edits.lines)
    affected = (
        r for r in routes if r in distances or not r.files or (is_open and _is_a_request(r))
    )
    chosen = [Chosen(route, distances.get(route, UNKNOWN), route in near) for route in affected]
    chosen.sort(key=lambda each: (spoils(each.route.path), not each.is_near, each.distance))
    return Choice(chosen, is_wide)


def spoils(path: str) -> bool:
    return bool(_SPOILS.search(path))


def _reached(path: str, routes: Sequence[Route], edits: AppEdits) -> dict[Route, int]:
    """The routes that load one changed file, each with its distance from it."""
    own = {route.files[0] for route in routes if route.files} - {edits.entry}
    importers = _importers(path, edits)
    # The entry and a router import every page, which does not make one depend on another.
    shared = _importers(path, edits, not_through=own)
    reached = {}
    for route in routes:
        steps = [importers[file] + 1 for file in route.files[:1] if file in importers]
        steps += [shared[file] + 1 for file in route.files[1:] if file in shared]
        steps += [shared[edits.entry] + 2] if edits.entry in shared else []
        if steps:
            reached[route] = OWN_CODE if _is_edited(route, path, edits) else min(steps)
    return reached


def _is_a_request(route: Route) -> bool:
    return not (route.page or route.command)


def _is_loaded_by_name(path: str, routes: Sequence[Route], edits: AppEdits) -> bool:
    """Whether a file that nothing imports leads to it, as a middleware or a template's tag does."""
    own = {file for route in routes for file in route.files}
    loaders = _importers(path, edits, not_through=own).keys() - own - {edits.entry}
    return not all(map(edits.loaded_by.get, loaders))


def _is_edited(route: Route, path: str, edits: AppEdits) -> bool:
    if route.declared and route.declared[0] == path:
        _, first, last = route.declared
        if any(first <= number <= last for number in edits.lines[path]):
            return True
    if route.files[:1] != (path,):
        return False
    return not route.lines or any(route.lines[0] <= n <= route.lines[1] for n in edits.lines[path])


def _importers(changed: str, edits: AppEdits, not_through: Collection[str] = ()) -> dict[str, int]:
    """How many imports lie between each file and the changed one."""
    distances, pending = {changed: 0}, [changed]
    for path in pending:
        for importer in () if path in not_through else edits.loaded_by.get(path, ()):
            if importer not in distances:
                distances[importer] = distances[path] + 1
                pending.append(importer)
    return distances
