"""What the change does to the tests, from the files alone, and the two mixed trees."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from sayso import languages, runners, syntax
from sayso.checks.kinds import FileKind, listed_by_tests
from sayso.git import Change, Entry, FileChange, Tree
from sayso.paths import is_test_file
from sayso.runners.base import Case
from sayso.syntax import Definition, Outline

_NO_TESTS = Outline((), frozenset(), frozenset())


class TestFiles:
    """The changed files that can hold tests, as the base or the head has them."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        self.texts = texts
        self.outlines = {path: syntax.outline(path, text) for path, text in texts.items()}

    def definitions(self, path: str | None) -> tuple[Definition, ...]:
        return (self.outlines.get(path or "") or _NO_TESTS).tests

    def all(self) -> Iterator[tuple[str, Definition]]:
        return ((path, found) for path in self.texts for found in self.definitions(path))

    def live(self) -> Iterator[Definition]:
        return (found for _, found in self.all() if not (found.disabled or found.empty))

    def definition(self, case: Case) -> Definition | None:
        """Where a case is written. Of two with one name the later counts, as in Python."""
        namesakes = self._by_own_name.get((case.path, "".join(case.name[-1:])), [])
        exact = [found for found in namesakes if case.name[-len(found.name) :] == found.name]
        if exact or len(namesakes) == 1:
            return (exact or namesakes)[-1]
        line = case.line or 0
        within = (d for d in self.definitions(case.path) if d.line <= line <= d.end_line)
        return next(within, None)

    def is_written_twice(self, case: Case) -> bool:
        return len(self._by_own_name.get((case.path, "".join(case.name[-1:])), [])) > 1

    @cached_property
    def _by_own_name(self) -> Mapping[tuple[str | None, str], list[Definition]]:
        index: dict[tuple[str | None, str], list[Definition]] = {}
        for path, found in self.all():
            index.setdefault((path, found.name[-1]), []).append(found)
        return index


class Edits:
    def __init__(self, change: Change, kinds: Mapping[str, FileKind], has_cases: set[str]) -> None:
        """`has_cases` holds the paths in which a runner found tests."""
        self.change, self.has_cases = change, has_cases
        self.files = [
            f for f in change.files if kinds[f.path] is kinds[f.old_path] is FileKind.TEST
        ]
        # Source files with inline tests, and manifests with a part for the runner.
        self.partial = set(filter(_steers_tests, set(change.files) - set(self.files)))
        inline = (file for file in self.partial if languages.of(file.path).inline_tests)
        written = [*self.files, *inline]
        self.old = TestFiles({file.old_path: file.old_text for file in written if file.old})
        self.new = TestFiles({file.path: file.new_text for file in written if file.new})
        self.moved = {file.old_path: file.path for file in written}
        self.holders = set(filter(self._has_tests, written))
        # Deleted from a folder of data that is outside the tests, and that only they list.
        self.listed = listed_by_tests(change, kinds)
        self.support = {*self.files, *self.partial, *self.listed} - self.holders

    @cached_property
    def data(self) -> list[FileChange]:
        """What cases may be made from."""
        return [f for f in self.change.files if f in self.support and f not in self.partial]

    @cached_property
    def moved_from(self) -> Mapping[str, str]:
        return {path: old_path for old_path, path in self.moved.items()}

    def __bool__(self) -> bool:
        return bool(self.files or self.partial or self.listed)

    @cached_property
    def old_code_new_tests(self) -> Tree:
        return self._mixed(self.change.base, self.change.head)

    @cached_property
    def new_code_old_tests(self) -> Tree:
        restored = {file.old_path: file.old for file in self.listed}
        return self._mixed(self.change.head, self.change.base).with_entries(restored)

    def _mixed(self, code: Tree, tests: Tree) -> Tree:
        paths = {path for file in self.files for path in (file.old_path, file.path)}
        entries: dict[str, Entry | None] = {path: tests.entries.get(path) for path in paths}
        for path in (file.path for file in self.partial):
            content = runners.mix(path, code.read(path), tests.read(path))
            entries[path] = None if content is None else code.store(content)
        return code.with_entries(entries)

    @cached_property
    def added(self) -> Mapping[str, list[Definition]]:
        """By file, the tests that the change writes anew: neither moved, retitled nor edited."""
        bodies = {found.fingerprint for _, found in self.old.all()}
        names = {(self.moved[path], found.name) for path, found in self.old.all()}
        added: dict[str, list[Definition]] = {}
        for path, found in self.new.all():
            if found.fingerprint not in bodies and (path, found.name) not in names:
                added.setdefault(path, []).append(found)
        return added

    def is_added(self, case: Case) -> bool:
        return self.new.definition(case) in self.added.get(case.path or "", ())

    @cached_property
    def silenced(self) -> list[str]:
        """The names of the old tests that are now deleted, disabled or empty."""
        remaining = {mark for found in self.new.live() for mark in (found.name, found.fingerprint)}
        return [d.name[-1] for d in self.old.live() if not {d.name, d.fingerprint} & remaining]

    def is_edited(self, case: Case, side: TestFiles) -> bool:
        """Whether a case of one side is written differently, or not at all, on the other."""
        if case.path is None:
            return bool(self)
        if case.path not in side.texts:
            return False
        found = side.definition(case)
        return found is None or (case.path, found.name, found.fingerprint) not in self._unchanged

    @cached_property
    def _unchanged(self) -> set[tuple[str, tuple[str, ...], str]]:
        old, new = ({(p, d.name, d.fingerprint) for p, d in s.all()} for s in (self.old, self.new))
        return old & new

    @cached_property
    def edited_files(self) -> set[str]:
        """The base's files in which some test is not what it was."""
        changed = set()
        for file in self.holders:
            old, new = self.old.definitions(file.old_path), self.new.definitions(file.path)
            names = {found.name for found in old}
            remaining = sorted((d.name, d.fingerprint) for d in new if d.name in names)
            same = remaining == sorted((d.name, d.fingerprint) for d in old)
            if file.old and not (same and old and file.path == file.old_path):
                changed.add(file.old_path)
        return changed

    def _has_tests(self, file: FileChange) -> bool:
        written = self.old.definitions(file.old_path) or self.new.definitions(file.path)
        if is_test_file(file.old_path) or languages.of(file.path).inline_tests:
            return bool(written or {file.path, file.old_path} & self.has_cases)
        return bool({file.path, file.old_path} & self.has_cases or (written and not file.new))

    def spliced(self, pairs: Iterable[tuple[str, Definition, Definition]]) -> Tree:
        """The base, with single tests replaced by their new versions and nothing else."""
        files: dict[str, list[str]] = {}
        for path, old, new in sorted(set(pairs), key=lambda pair: -pair[1].line):
            lines = files.setdefault(path, self.old.texts[path].split("\n"))
            written = self.new.texts[self.moved[path]].split("\n")
            lines[old.line - 1 : old.end_line] = written[new.line - 1 : new.end_line]
        base = self.change.base
        return base.with_entries({p: base.store("\n".join(t).encode()) for p, t in files.items()})


def _steers_tests(file: FileChange) -> bool:
    old, new = (file.old_bytes if file.old else None), (file.new_bytes if file.new else None)
    return file.path == file.old_path and runners.mix(file.path, old, new) != old
