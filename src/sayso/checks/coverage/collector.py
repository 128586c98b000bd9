"""Where every check notes what it ran: `context.shared(LineCollector)`."""

import contextlib
from collections.abc import Callable, Iterator
from enum import StrEnum
from functools import cached_property

from sayso.checks.context import Context
from sayso.checks.coverage.changed import (
    behaviour_near,
    hunks_of,
    is_program,
    live_hunks,
    statements_of,
)
from sayso.runners import DEEP_ADAPTERS
from sayso.snapshot import Snapshot


class RanBy(StrEnum):
    TEST = "test"
    ROUTE = "route"
    PAGE = "page"
    SCRIPT = "script"


class LineCollector:
    """Only the head's runs count. Paths are from the repository's root, and lines from 1."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.ran: dict[str, dict[int, set[RanBy]]] = {}  # a file that is not here was not measured
        self.served: set[str] = set()

    @contextlib.contextmanager
    def watching(self, snapshot: Snapshot, by: RanBy, *, on_disk: bool = False) -> Iterator[None]:
        """Record what Python and Node.js run in a snapshot of the head, in a sandbox or not.

        Enter it before `runners.activate`. A sandbox must let the programs write to
        `snapshot.transient`, and they need not exit cleanly. `on_disk` is for a bundler that does
        not read files through Node.js: the snapshot's files then hold the probes meanwhile.
        """
        with contextlib.ExitStack() as stack:
            seen = [
                stack.enter_context(DEEP_ADAPTERS[language].watching(snapshot, watched))
                for language, watched in self._watched.items()
            ]
            yield
        for coverage in seen:
            for path in coverage.files:
                self.ran.setdefault(path, {})
            for path, line in coverage.tests:
                self.ran.setdefault(path, {}).setdefault(line, set()).add(by)

    def add(self, path: str, by: RanBy, ran: Callable[[int, int], bool]) -> None:
        """What another tool measured of one file: whether the code at a line and column ran.

        Columns count from 0. Call it also for a file that was loaded, and of which nothing ran.
        """
        lines, text = self.ran.setdefault(path, {}), self._context.change.head.text(path)
        for watched in self._watched.values():
            for offset, line in watched.get(path, {}).items():
                if ran(line, offset - text.rfind("\n", 0, offset) - 1):
                    lines.setdefault(line, set()).add(by)

    def used(self, path: str) -> None:
        """A page or route that worked used this template, HTML, style sheet or other asset."""
        self.served.add(path)

    @cached_property
    def _watched(self) -> dict[str, dict[str, dict[int, int]]]:
        found: dict[str, dict[str, dict[int, int]]] = {}
        for file in filter(is_program, self._context.code):
            hunks = hunks_of(file, self._context.change)
            if now := behaviour_near(file, hunks):
                statements = statements_of(live_hunks(file, hunks, now), now)
                places = {statement.offset: statement.line for statement in statements}
                found.setdefault(now.source.language, {})[file.path] = places
        return found
