"""Finding what became of an old test: by name, then by body."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator
from difflib import SequenceMatcher

from sayso.checks.two_by_two.edits import Edits, Side
from sayso.checks.two_by_two.results import Key, Results, Test
from sayso.syntax import Definition


class Pairing:
    def __init__(self, edits: Edits, head: Results, old_keys: Collection[Key]) -> None:
        self._edits, self._head = edits, head
        self._newcomers: dict[Hashable, list[Test]] = defaultdict(list)
        self._rows: dict[Hashable, list[Test]] = defaultdict(list)
        for test in head.tests.values():
            self._rows[_group(test, edits.new, test.path)].append(test)
            if test.key not in old_keys:
                for mark in _marks(test, edits.new):
                    self._newcomers[mark].append(test)

    def successor(self, old: Test) -> Test | None:
        """The same test on the head, though it may have moved or been retitled."""
        if same := self._head.tests.get(old.key):
            return same
        moved = self._edits.moved.get(old.path or "")
        for mark in _marks(old, self._edits.old) if moved else ():
            if found := self._newcomers.get(mark):
                return next((test for test in found if test.path == moved), found[0])
        return None

    def rows(self, old: Test) -> list[Test]:
        """The head's cases that come from the same function as an old one."""
        path = self._edits.moved.get(old.path or "", old.path)
        return self._rows.get(_group(old, self._edits.old, path), [])

    def still_written(self, old: Test) -> tuple[str, Definition | None] | None:
        """Where the head still has the test's text, whether or not the runner finds it."""
        edits, path = self._edits, old.path or ""
        if path not in edits.moved:
            return (path, None) if path in edits.change.head and not self._in_source(path) else None
        if (written := edits.old.definition(old.case)) is None:
            same = edits.new.texts.get(edits.moved[path]) == edits.old.texts.get(path)
            return (edits.moved[path], None) if same else None
        there = edits.new.definitions(edits.moved[path])
        if found := next((d for d in there if d.name == written.name), None):
            return edits.moved[path], found
        moved = ((p, d) for p, d in edits.new.all() if p not in edits.old.texts)
        return next((pair for pair in moved if pair[1].fingerprint == written.fingerprint), None)

    def replacements(self, old: Test) -> Iterator[tuple[Test, float, bool]]:
        """New tests in its file: each, how alike the two read, and whether it took its place."""
        edits, written = self._edits, self._edits.old.definition(old.case)
        path = edits.moved.get(old.path or "")
        before, after = edits.old.definitions(old.path), edits.new.definitions(path)
        kept = {d.name for d in before} & {d.name for d in after}
        if written is None:
            return
        for found in (d for p, d in edits.added if p == path):
            alike = SequenceMatcher(None, written.source.split(), found.source.split()).ratio()
            in_place = _place(written, before, kept) == _place(found, after, kept)
            for test in self._rows.get((path, found.name), []):
                yield test, alike, in_place

    def _in_source(self, path: str) -> bool:
        """A doctest goes when its function does."""
        base, head = self._edits.change.base, self._edits.change.head
        return base.entries.get(path) != head.entries.get(path)


def _group(test: Test, side: Side, path: str | None) -> Hashable:
    written = side.definition(test.case)
    return path, written.name if written else test.case.name


def _marks(test: Test, side: Side) -> Iterator[Hashable]:
    """What would show two cases to be one, from the surest sign down."""
    written, own = side.definition(test.case), test.case.name[-1:]
    row = test.case.id.rpartition(own[0])[2] if own and own[0] else ""
    if written:
        yield own, row, written.fingerprint
    yield test.case.name, row
    if written and not written.empty:
        yield row, written.fingerprint


def _place(
    found: Definition, among: tuple[Definition, ...], kept: set[tuple[str, ...]]
) -> tuple[str, ...] | None:
    """The nearest test above it that both versions of the file have."""
    return next((d.name for d in reversed(among) if d.line < found.line and d.name in kept), None)
