"""Visiting what the change can affect, in order, for as long as there is time."""

import os
import re
from collections.abc import Iterator

from msgspec.structs import replace

from sayso.checks.app.driver import patterns
from sayso.checks.app.driver.choice import FEW, UNKNOWN, Chosen, choose, spoils
from sayso.checks.app.driver.client import path_on
from sayso.checks.app.driver.messages import Attempt, Plan, Target
from sayso.checks.app.driver.visitor import Visitor
from sayso.checks.app.model import Route, Visit

# A page is slow to open. Those far from the change are opened only while a changed script has not
# run, and up to this number.
MAX_PAGES = 15
MAX_LINKS = 30
_DOWNLOAD = re.compile(r"\.(?!html?$)\w{2,5}$")


class Tour:
    def __init__(self, plan: Plan, visitor: Visitor) -> None:
        self._plan, self._visitor, self._server = plan, visitor, visitor.server
        self._prefix = self._server.program.launch.prefix.rstrip("/")
        self._links: dict[str, None] = {}
        self._not_run = set(plan.edits.scripts)
        self.attempts: dict[str, Attempt] = {}  # by path
        self.late: list[Target] = []

    @property
    def routes(self) -> dict[str, Route]:
        """By path, with the prefix. Of two with one path, a server takes the first."""
        told = (notice.route for notice in self._server.notices if notice.route)
        routes = map(self._placed, [*self._server.program.launch.routes, *told])
        return {route.path: route for route in reversed(list(routes))}

    def repeat(self, targets: tuple[Target, ...]) -> None:
        for target in targets:
            if self._visitor.seconds_left > 0:
                own = self.routes.get(target.route.path) if target.route.command else None
                asked = replace(target, route=own) if own else target  # it may start otherwise here
                self.attempts[target.path] = Attempt(
                    target, self._visitor.look(asked, in_browser=True)
                )

    def explore(self) -> None:
        if not self.routes:
            self._visit_home()  # a server may list its routes only once it is asked for one
        choice = choose(list(self.routes.values()), self._plan.edits)
        harmless = [each for each in choice.routes if not spoils(each.route.path)]
        for chosen in harmless:
            self._visit_route(chosen)
        for path in self._plan.paths:
            known = self.routes.get(patterns.best_match(self.routes, path) or "", Route(path))
            self._visit(Target(replace(known, path=path), path), is_near=True)
        if choice.is_wide:
            self._visit_home()
            self._follow_links()
        for chosen in choice.routes[len(harmless) :]:
            self._visit_route(chosen)

    def _placed(self, route: Route) -> Route:
        root, prefix = self._plan.root, "" if route.command else self._prefix
        files = tuple(os.path.relpath(os.path.join(root, file), root) for file in route.files)
        examples = tuple(prefix + path for path in route.examples)
        return replace(route, path=prefix + route.path, files=files, examples=examples)

    def _visit_home(self) -> None:
        if self._server.origin:
            home = f"{self._prefix}/"
            self._visit(
                Target(self.routes.get(home, Route(home)), home, listed=False), is_near=True
            )

    def _visit_route(self, chosen: Chosen) -> None:
        route, distance, is_near = chosen
        target = Target(route, route.path, changed=is_near and distance < UNKNOWN)
        if not route.command and patterns.has_parameters(route.path):
            real = self._real_path(route.path) if self._has_room(route, is_near) else None
            target = replace(target, path=real or patterns.guess(route.path), guessed=not real)
        elif route.examples:  # with the query that it requires
            target = replace(target, path=route.examples[0])
        if not self._visit(target, is_near=is_near):
            self.late.append(target)

    def _visit(self, target: Target, *, is_near: bool) -> bool:
        """False where it was left out."""
        if known := self.attempts.get(target.path):
            if target.changed and not known.target.changed:
                self.attempts[target.path] = replace(known, target=target)
            return True
        if not self._has_room(target.route, is_near):
            return False
        in_browser = is_near or self._wants_other_pages
        first = self._visitor.look(target, in_browser=in_browser)
        again = first.looks_broken and self._visitor.seconds_left > 0
        second = self._visitor.look(target, in_browser=in_browser) if again else None
        self.attempts[target.path] = Attempt(target, first, second)
        self._links |= {path_on(self._server.origin, link): None for link in first.visit.links}
        self._not_run -= {path for path in first.visit.ran if self._covers(path, first.visit)}
        return True

    def _has_room(self, route: Route, is_near: bool) -> bool:
        unanswered = sum(attempt.first.visit.timed_out for attempt in self.attempts.values())
        is_cheap = not route.page and unanswered < FEW
        return self._visitor.seconds_left > 0 and (is_near or is_cheap or self._wants_other_pages)

    @property
    def _wants_other_pages(self) -> bool:
        pages = [
            a.first
            for a in self.attempts.values()
            if a.first.visit.in_browser or a.target.route.page
        ]
        broken = sum(page.looks_broken for page in pages)
        return bool(self._not_run) and len(pages) < MAX_PAGES and broken < FEW

    def _covers(self, path: str, visit: Visit) -> bool:
        """Whether the changed lines mostly ran. Some, as a click's handler, run on no page."""
        changed = set(self._plan.edits.lines.get(path, ()))
        ran = changed.intersection(visit.ran[path])
        return len(ran) >= len(changed.intersection(visit.idle.get(path, ())) - ran)

    def _real_path(self, pattern: str) -> str | None:
        """From the app's data, a link, or the list that its parent gives."""
        routes = self.routes
        if pattern in routes and routes[pattern].examples:
            return routes[pattern].examples[0]
        for source in self._sources_of(pattern, routes):
            if linked := self._linked(pattern, routes):
                return linked
            path = self._real_path(source) if patterns.has_parameters(source) else source
            if path and self._visit(Target(routes[source], path), is_near=True):
                is_parent = source.rstrip("/") == patterns.parent(pattern).rstrip("/")
                record = self._visitor.records.get(path, {}) if is_parent else {}
                if item := patterns.from_record(pattern, path, record):
                    return item
        return self._linked(pattern, routes)

    def _sources_of(self, pattern: str, routes: dict[str, Route]) -> Iterator[str]:
        above = patterns.parent(pattern).rstrip("/")
        nearest = (above, f"{above}/", f"{above}s", f"{above}s/", f"{self._prefix}/")
        return (path for path in dict.fromkeys(nearest) if path in routes)

    def _linked(self, pattern: str, routes: dict[str, Route]) -> str | None:
        fitting = (link for link in self._links if link and patterns.matches(pattern, link))
        return next((p for p in fitting if patterns.best_match(routes, p) == pattern), None)

    def _follow_links(self) -> None:
        """To what no listed route serves: static files, or all of an app that lists nothing."""
        routes = self.routes
        for number in range(MAX_LINKS):
            paths = (link.partition("?")[0] for link in self._links if link)
            new = (p for p in paths if p not in self.attempts and not _DOWNLOAD.search(p))
            unlisted = (p for p in new if not (spoils(p) or patterns.best_match(routes, p)))
            path = next(unlisted, None)
            if path is None or not self._visit(Target(Route(path), path), is_near=number < FEW):
                return
