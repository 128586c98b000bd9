"""Phrases for the routes of the running program."""

from collections import Counter
from collections.abc import Sequence

from sayso.render.wording import NOTE
from sayso.report import RouteResult, RouteStatus, Unreached, Verdict

# For each status, in the order in which they are shown: its words, and a key of `wording.MARKS`.
STATES = {
    RouteStatus.BROKEN: ("broken by the change", Verdict.FAIL.value),
    RouteStatus.NOT_REACHED: ("not reached", Verdict.UNVERIFIED.value),
    RouteStatus.BROKEN_BEFORE: ("broken before", NOTE),
    RouteStatus.WORKED: ("worked", Verdict.PASS.value),
}
_CAUSES = {
    Unreached.LOGIN: "login",
    Unreached.SERVICE: "a missing service",
    Unreached.DATA: "no data",
    Unreached.TIME: "no time",
    Unreached.START: "no start",
    Unreached.UNCLEAR: "an unclear failure",
}


def state(route: RouteResult) -> str:
    words = STATES[route.status][0]
    return f"{words} ({_CAUSES[route.cause]})" if route.cause else words


def tone(route: RouteResult) -> str:
    return STATES[route.status][1]


def ordered(routes: Sequence[RouteResult]) -> list[RouteResult]:
    """The worst first, and among equals those that the change touches."""
    return sorted(routes, key=lambda r: (list(STATES).index(r.status), not r.changed))


def name(route: RouteResult, routes: Sequence[RouteResult]) -> str:
    """With its app, where another has the same route."""
    apps = Counter(each.app for each in routes if each.route == route.route)
    return f"{route.route} ({route.app})" if len(apps) > 1 else route.route


def groups(routes: Sequence[RouteResult], most: int) -> list[tuple[RouteResult, list[str], int]]:
    """For each state: its first route, the names of the first few, and how many more it has."""
    found: dict[str, list[RouteResult]] = {}
    for route in ordered(routes):
        found.setdefault(state(route), []).append(route)
    return [
        (group[0], [name(route, routes) for route in group[:most]], max(len(group) - most, 0))
        for group in found.values()
    ]
