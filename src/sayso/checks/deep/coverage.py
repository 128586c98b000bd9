"""Which tests run the changed statements: what never ran, and which tests can kill a mutant."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from sayso.checks.context import Context
from sayso.checks.coverage.collector import LineCollector, RanBy
from sayso.checks.deep.plan import ChangedFile, Mutant
from sayso.checks.regression.results import Results, Test
from sayso.checks.session import open_session
from sayso.runners.base import Case, Outcome, Run, Suite, Swap
from sayso.runners.coverage import Coverage
from sayso.runners.watch import WATCHERS
from sayso.runners.watch.base import WatchRequest
from sayso.runners.watch.node import NodeWatcher
from sayso.syntax.behaviour import Statement


def watch_again(
    context: Context, suites: Mapping[str, Suite], files: Iterable[ChangedFile], head: Results
) -> None:
    """With probes in the files, where the head's own run could not be watched."""
    lines, language = context.shared(LineCollector), NodeWatcher.language
    own = {file.path for file in files if file.language == language and file.watched}
    if own <= lines.of_tests.files:
        return
    asked = WatchRequest(lines.probes(language, RanBy.TEST), by_test=True, on_disk=True)
    with (
        open_session(context, context.change.head, "new code, watched", clean=True) as session,
        WATCHERS[language].watching(session.snapshot, asked) as coverage,
    ):
        runs = {
            label: session.run(suites[label], *selection(suites[label], run, [*run.cases.values()]))
            for label, run in head.runs.items()
        }
    if all(map(Results(runs).passed, head.where(Outcome.PASSED))):
        lines.note(coverage, RanBy.TEST)


def selection(suite: Suite, head: Run, cases: Sequence[Case]) -> tuple[Sequence[Case], list[str]]:
    """Asking for tests by name or file also turns off coverage, whose threshold is no test."""
    if len(cases) < sum(case.outcome is Outcome.PASSED for case in head.cases.values()):
        return cases, []
    files, adapter = {case.path or "" for case in head.cases.values()}, suite.runner.deep
    return [], sorted(files) if adapter and adapter.takes_files and all(files) else []


class CoveringTests(NamedTuple):
    """Tests that pass on the head."""

    near: list[Test]  # the likeliest to kill the mutant first
    rest: list[Test]  # those that might kill it too, though they were not seen to run the line


@dataclass(frozen=True)
class ChangeCoverage:
    head: Results
    coverage: Coverage
    test_files: frozenset[str]  # that the change adds or edits

    @cached_property
    def passed(self) -> list[Test]:
        return self.head.where(Outcome.PASSED)

    def never_run(self, file: ChangedFile) -> list[Statement]:
        if file.path not in self.coverage.files:
            return []
        never = (s for s in file.statements if (file.path, s.line) not in self.coverage.tests)
        return sorted(never, key=lambda statement: statement.offset)

    def worth_trying(self, file: ChangedFile) -> list[Mutant]:
        """Without the mutants that could only repeat that some lines never run."""
        never = {statement.line for statement in self.never_run(file)}

        def is_unreached(mutant: Mutant) -> bool:
            if not mutant.undo:
                own = mutant.through[0]
                return not never.isdisjoint(range(own.line, own.end + 1))
            if (
                self._is_in_watched_function(mutant)
                and not mutant.places & self.coverage.tests.keys()
            ):
                return True
            return not never.isdisjoint(statement.line for statement in mutant.through)

        return [mutant for mutant in file.mutants if not is_unreached(mutant)]

    def covering(self, mutant: Mutant) -> CoveringTests:
        seen_to_run = self._seen_to_run(mutant)
        if mutant.function and not mutant.function.cached and self.is_local(mutant):
            return CoveringTests(seen_to_run, [])
        # The change's own tests are the likeliest to feel what ran before them.
        own = [test for test in self.passed if test.path in self.test_files]
        near = {test.key: test for test in (*seen_to_run, *own)}
        if not near:
            return CoveringTests(self.passed, [])
        return CoveringTests(list(near.values()), [t for t in self.passed if t.key not in near])

    def is_local(self, mutant: Mutant) -> bool:
        """Whether all that a mutant does is done while a test runs, in that test's process."""
        return self._is_in_watched_function(mutant) and not mutant.places & self.coverage.shared

    def swap(self, mutant: Mutant, tests: list[Test], suite: str) -> Swap | None:
        """None unless one suite can try the mutant by swapping the body of a function."""
        if not mutant.function or mutant.path not in self.coverage.files:
            return None
        if {test.suite for test in tests} != {suite}:
            return None
        line, cases = mutant.function.entry.line, [test.case for test in tests]
        return Swap(mutant.path, mutant.old, mutant.lines, line, cases, self.is_local(mutant))

    def _is_in_watched_function(self, mutant: Mutant) -> bool:
        return mutant.function is not None and mutant.path in self.coverage.files

    def _seen_to_run(self, mutant: Mutant) -> list[Test]:
        """The change's own first, then those that run the most of the mutant, then the quickest."""
        if mutant.path not in self.coverage.files:
            return []
        by_place = [self.coverage.tests.get(place, set()) for place in mutant.places]

        def runs(test: Test) -> int:
            return sum(not names.isdisjoint((test.case.id, test.path)) for names in by_place)

        def rank(test: Test) -> tuple[bool, int, float]:
            seconds = self.coverage.seconds.get(test.case.id, 0)
            return test.path not in self.test_files, -runs(test), seconds

        return sorted(filter(runs, self.passed), key=rank)
