"""Finding what became of an old test: by name, then by body."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator
from dataclasses import replace
from difflib import SequenceMatcher

from sayso import syntax
from sayso.checks.regression.edits import Edits, TestFiles
from sayso.checks.regression.results import Key, Results, Test
from sayso.runners.base import Outcome
from sayso.syntax import Definition

Name = tuple[str, ...]


class Pairing:
    def __init__(self, edits: Edits, head: Results, old_keys: Collection[Key]) -> None:
        self._edits, self._head = edits, head
        self._newcomers: dict[Hashable, list[Test]] = defaultdict(list)
        self._rows: dict[Hashable, list[Test]] = defaultdict(list)
        self._by_file: dict[str | None, list[Test]] = defaultdict(list)
        for test in head.tests.values():
            self._by_file[test.path].append(test)
            self._rows[_group(test, edits.new, test.path)].append(test)
            if test.key not in old_keys:
                for mark in _marks(test, edits.new):
                    self._newcomers[mark].append(test)
        self._old_places, self._new_places = {}, {}
        for old_path, path in edits.moved.items():
            before, after = edits.old.definitions(old_path), edits.new.definitions(path)
            common = {found.name for found in before} & {found.name for found in after}
            self._old_places[old_path] = _places(before, common)
            self._new_places[path] = _places(after, common)
        self._in_new_files = {d.fingerprint for p, d in edits.new.all() if p not in edits.old.texts}

    def successor(self, old: Test) -> Test | None:
        """The same test on the head, though it may have moved or been retitled."""
        if same := self._head.tests.get(old.key):
            return same
        # A runner that reports test by test has this case only when the command fails.
        if old.is_command and self._head.passed(old):
            return Test(old.suite, replace(old.case, outcome=Outcome.PASSED, message=""))
        moved = self._edits.moved.get(old.path or "")
        for mark in _marks(old, self._edits.old) if moved else ():
            if found := self._newcomers.get(mark):
                return next((test for test in found if test.path == moved), found[0])
        return None

    def rows(self, old: Test) -> list[Test]:
        """The head's cases that come from the same function as an old one."""
        path = self._edits.moved.get(old.path or "", old.path)
        return self._rows.get(_group(old, self._edits.old, path)) or self._made_alike(old, path)

    def _made_alike(self, old: Test, path: str | None) -> list[Test]:
        """Rows that share no name, as in JavaScript: their titles are made up as the file loads."""
        change = self._edits.change
        if not (path and self._edits.data) or old.case.name[-1] in change.base.text(old.path or ""):
            return []
        text = change.head.text(path)
        return [
            test
            for test in self._by_file[path]
            if test.suite == old.suite and test.case.name[-1] not in text
            if test.case.line == old.case.line or path in self._edits.moved
        ]

    def lost_data(self, old: Test) -> str:
        """The deleted data file that a case is named after; else empty."""
        title = f"{' '.join(old.case.name)} {old.row}"
        deleted = (file.old_path for file in self._edits.data if file.new is None)
        return next((path for path in deleted if _is_named_in(title, path)), "")

    def still_written(self, old: Test) -> bool:
        """Whether the head still has the test's text, though the runner does not find it."""
        edits, path = self._edits, old.path or ""
        if not path:  # its report names no file
            return not edits
        if path not in edits.moved:
            return self._outlives_in_source(old, path)
        if (written := edits.old.definition(old.case)) is None:
            return edits.new.texts.get(edits.moved[path]) == edits.old.texts.get(path)
        there = self._new_places[edits.moved[path]]
        return written.name in there or written.fingerprint in self._in_new_files

    def replacements(self, old: Test) -> Iterator[tuple[Test, Definition, bool]]:
        """The new tests in its file, each with whether it stands where the old one stood."""
        if written := self._edits.old.definition(old.case):
            path = self._edits.moved[old.path or ""]
            place = self._old_places[old.path or ""][written.name]
            for found in self._edits.added.get(path, ()):
                for test in self._rows.get((path, found.name), []):
                    yield test, found, self._new_places[path][found.name] == place

    def is_replaced(self, old: Test) -> bool:
        return any(in_place for _, _, in_place in self.replacements(old))

    def _outlives_in_source(self, old: Test, path: str) -> bool:
        """A doctest may go when its function does."""
        base, head = self._edits.change.base, self._edits.change.head
        if base.entries.get(path) == head.entries.get(path):
            return path in head
        documented = re.findall(r"\w+", "".join(old.case.name[-1:]))[-1:]
        return not syntax.defined_names(path, head.text(path)).isdisjoint(documented)


def alike(one: Definition, other: Definition) -> float:
    return SequenceMatcher(None, one.source.split(), other.source.split()).ratio()


def _is_named_in(title: str, path: str) -> bool:
    stem = posixpath.basename(path).partition(".")[0]
    return bool(stem and re.search(rf"(?<!\w){re.escape(stem)}(?!\w)", title))


def _group(test: Test, side: TestFiles, path: str | None) -> Hashable:
    written = side.definition(test.case)
    return path, written.name if written else test.case.name


def _marks(test: Test, side: TestFiles) -> Iterator[Hashable]:
    """What would show two cases to be one, from the surest sign down."""
    written = side.definition(test.case)
    if written:
        yield test.case.name[-1:], test.row, written.fingerprint
    yield test.case.name, test.row
    if written and not written.empty:
        yield test.row, written.fingerprint


def _places(tests: tuple[Definition, ...], common: set[Name]) -> dict[Name, Name]:
    """For each test, the nearest one above it that both versions of the file have."""
    places: dict[Name, Name] = {}
    above: Name = ()
    for found in tests:
        places[found.name] = above
        above = found.name if found.name in common else above
    return places
