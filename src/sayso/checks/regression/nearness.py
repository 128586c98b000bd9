"""Whether tests that could not run might have seen a fault that those which passed did not.

Many projects have a few tests that always lack a network or a service. Those leave a change
unverified only where they are a real share of the tests nearest to some part of it.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property

from sayso import syntax
from sayso.checks import importers
from sayso.checks.kinds import has_runner
from sayso.checks.regression.edits import TestFiles
from sayso.checks.regression.evidence import Evidence
from sayso.checks.regression.results import Test
from sayso.git import FileChange
from sayso.runners.base import Outcome
from sayso.syntax import Block
from sayso.syntax.parse import language_of

# So many passing tests make up for one, as near as they are, that could not run.
OUTNUMBERED = 10
# With so many passing tests that call a function, tests further from it are not asked for.
ENOUGH_CALLERS = 3
# Outside any function, such a line is an import, a comment or a bracket.
_INERT = re.compile(
    r"""\s*($|#|//|/?\*|(import|from|use|package)\b|[})\]]|\w+,$|"[\w./-]+"$|.*\brequire\()"""
)


class Nearness:
    def __init__(self, code: Sequence[FileChange], evidence: Evidence) -> None:
        self._code, self._evidence, self._head = code, evidence, evidence.edits.change.head
        self._passed = {*evidence.head.where(Outcome.PASSED), *evidence.recovered}
        self._uses: dict[Test, frozenset[str]] = {}

    def missed(self, stopped: Collection[Test]) -> set[Test]:
        """Those of the `stopped` tests without which the change is not tested."""
        # A whole command may have tested anything.
        missed = {test for test in stopped if test.path is None and self._code}
        programs = [file for file in self._code if has_runner(file.path)]
        for file in self._code:
            if rest := set(stopped) - missed:
                missed |= self._missed_for(file, rest, alone=file in programs or not programs)
        return missed

    def calls_changed_code(self, test: Test) -> bool:
        parts = ((file, name) for file in self._code for name in self._changed_names(file) if name)
        return any(ring for file, name in parts for ring in self._callers(file, name, [test]))

    def _missed_for(self, file: FileChange, stopped: set[Test], *, alone: bool) -> set[Test]:
        tests, is_open, is_called = [*self._passed, *stopped], False, True
        for name in self._changed_names(file):
            missed, passed = weigh(self._callers(file, name, tests), stopped, ENOUGH_CALLERS)
            if missed:
                return missed
            shown = any(map(self._evidence.fails_before, passed))
            is_open |= len(passed) < ENOUGH_CALLERS and not shown
            is_called &= bool(passed)
        if not is_open:
            return set()
        if is_called:
            # These call other functions of the file, none of which leads to what changed.
            stopped = stopped - self._calling_into(file, stopped)
            tests = [*self._passed, *stopped]
        missed, passed = weigh(self._importers(file, tests), stopped, OUTNUMBERED)
        return missed or (_by_share(file, tests, stopped, passed) if alone else set())

    def _calling_into(self, file: FileChange, tests: set[Test]) -> set[Test]:
        functions = {b.name for b in syntax.blocks(file.path, file.new_text) if b.is_function}
        return {test for test in tests if self._uses_any(test, functions)}

    def _changed_names(self, file: FileChange) -> list[str]:
        """The functions, types and variables that a file's edits lie in; "" is the rest of it."""
        old, new = file.old_text.split("\n"), file.new_text.split("\n")
        hunks = [(range(1, len(old) + 1), range(1, len(new) + 1))]
        if file.old and file.new:
            hunks = self._evidence.edits.change.hunks.get((file.old.blob, file.new.blob), [])
        names = {
            *_names_at(file.old_path, old, (line for lines, _ in hunks for line in lines)),
            *_names_at(file.path, new, (line for _, lines in hunks for line in lines)),
        }
        return sorted(names) or [""]

    def _callers(self, file: FileChange, name: str, tests: list[Test]) -> Iterator[set[Test]]:
        """The tests that use a name, then those that use what uses it in its file, and so on."""
        language = language_of(file.path)
        alike = [test for test in tests if language_of(test.path or "") == language]
        blocks, names, asked = syntax.blocks(file.path, file.new_text), {name} - {""}, set[str]()
        while names:
            yield (ring := {test for test in alike if self._uses_any(test, names)})
            asked |= names
            names = _leading_to(names, blocks, named=bool(ring)) - asked

    def _importers(self, file: FileChange, tests: list[Test]) -> Iterator[set[Test]]:
        paths = {file.old_path, file.path, *importers.naming(self._head, file.path)}
        for ring in map(set, importers.rings(self._head, {t.path or "" for t in tests}, paths)):
            yield {test for test in tests if test.path in ring}

    def _uses_any(self, test: Test, names: set[str]) -> bool:
        path = test.path or ""
        if names.isdisjoint(self._words.get(path, ())):
            return False
        if test not in self._uses:
            self._uses[test] = _used_by(test, self._head.text(path)) or self._words[path]
        return not names.isdisjoint(self._uses[test])

    @cached_property
    def _words(self) -> dict[str, frozenset[str]]:
        """Of each test file, so that only those which may use a name are parsed."""
        head = self._evidence.head
        paths = {t.path for t in head.tests.values()} | {e.path for _, e in head.load_errors}
        files = [path for path in paths if path and path in self._head]
        self._head.preload(files)
        return {path: frozenset(re.findall(r"\w+", self._head.text(path))) for path in files}


def weigh(
    rings: Iterable[set[Test]], stopped: set[Test], enough: int
) -> tuple[set[Test], set[Test]]:
    """Go outwards until `enough` tests have passed. Gives those missed, and those that passed."""
    near: set[Test] = set()
    for ring in rings:
        near |= ring
        if len(near & stopped) * OUTNUMBERED > len(near - stopped):
            return near & stopped, near - stopped
        if len(near - stopped) >= enough:
            break
    return set(), near - stopped


def _leading_to(names: set[str], blocks: Sequence[Block], *, named: bool) -> set[str]:
    """What uses these names. Where no test `named` them, a framework may call them."""
    users = {block.name for block in blocks if block.uses & names} - names
    if users or named:
        return users
    own = [block for block in blocks if block.name in names]
    return {block.name for block in blocks for each in own if each.lines.start in block.lines}


def _by_share(
    file: FileChange, tests: list[Test], stopped: set[Test], near: set[Test]
) -> set[Test]:
    """A test also reaches code that it never imports: through a URL, a fixture or a program."""
    suites = {test.suite for test in tests if _may_run(test, file)}
    theirs = {test for test in tests if test.suite in suites}
    share = len(theirs & stopped) * (1 if near else OUTNUMBERED)
    return theirs & stopped if share > len(theirs - stopped) else set()


def _may_run(test: Test, file: FileChange) -> bool:
    return not has_runner(file.path) or language_of(test.path or "") == language_of(file.path)


def _names_at(path: str, lines: list[str], numbers: Iterable[int]) -> Iterator[str]:
    blocks = syntax.blocks(path, "\n".join(lines))
    innermost = {number: block.name for block in blocks for number in block.lines}
    for number in numbers:
        if number in innermost or not _INERT.match("".join(lines[number - 1 : number])):
            yield innermost.get(number, "")


def _used_by(test: Test, text: str) -> frozenset[str]:
    """The names in a test, and in the helpers and fixtures of its file that it uses."""
    written = TestFiles({test.path or "": text}).definition(test.case)
    if written is None:
        return frozenset()
    # A test may have the name of the function that it calls.
    own = [name for name in written.name[-1:] if written.source.count(name) > 1]
    helpers = syntax.blocks(test.path or "", text)
    used, more = set[str](), {*written.names, *written.name[:-1], *own}
    while more:
        used |= more
        more = {name for block in helpers if block.name in more for name in block.uses} - used
    return frozenset(used)
