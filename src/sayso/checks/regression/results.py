"""The outcomes of one cell of the two-by-two, over all suites."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property

from sayso.runners.base import WHOLE_COMMAND, Case, LoadError, Outcome, Run, Suite
from sayso.runners.failures import only_lacks_a_name

Key = tuple[str, str]


class TestStatus(Enum):
    PASSED = "passed"
    SKIPPED = "skipped"
    RED = "red"
    UNLOADED = "unloaded"  # its file could not be imported or compiled
    ABSENT = "absent"
    UNKNOWN = "unknown"  # its suite did not run, or not to the end

    @property
    def failing(self) -> bool:
        return self in (TestStatus.RED, TestStatus.UNLOADED)


_STATUSES = {
    Outcome.LISTED: TestStatus.UNKNOWN,
    Outcome.PASSED: TestStatus.PASSED,
    Outcome.SKIPPED: TestStatus.SKIPPED,
    Outcome.ERROR: TestStatus.RED,
    Outcome.FAILED: TestStatus.RED,
}


@dataclass(frozen=True)
class Test:
    """A case, and the label of its suite."""

    suite: str
    case: Case

    @property
    def key(self) -> Key:
        return self.suite, self.case.id

    @property
    def path(self) -> str | None:
        return self.case.path

    @property
    def is_command(self) -> bool:
        """Whether it stands for the exit status of its suite's whole command."""
        return self.case.id == WHOLE_COMMAND

    @property
    def row(self) -> str:
        """What its id adds to its function's name: a parametrised test's values."""
        own = "".join(self.case.name[-1:])
        return self.case.id.rpartition(own)[2] if own else ""

    def __str__(self) -> str:
        return self.case.id


@dataclass(frozen=True)
class Results:
    runs: Mapping[str, Run] = field(default_factory=dict)  # by the suite's label

    @cached_property
    def tests(self) -> Mapping[Key, Test]:
        found = (Test(s, case) for s, run in self.runs.items() for case in run.cases.values())
        return {test.key: test for test in found}

    @property
    def load_errors(self) -> list[tuple[str, LoadError]]:
        return [(suite, error) for suite, run in self.runs.items() for error in run.load_errors]

    def where(self, *outcomes: Outcome) -> list[Test]:
        return [test for test in self.tests.values() if test.case.outcome in outcomes]

    @property
    def red(self) -> list[Test]:
        return self.where(Outcome.FAILED, Outcome.ERROR)

    @property
    def problem(self) -> str:
        """Why the first suite that did not run to its end did not."""
        return next((run.problem for run in self.runs.values() if run.problem), "")

    @property
    def shows_nothing(self) -> bool:
        return all(r.problem and not (r.cases or r.load_errors) for r in self.runs.values())

    @property
    def by_exit_status(self) -> bool:
        return any(run.exit_status_only for run in self.runs.values())

    def status(self, test: Test) -> TestStatus:
        if found := self.tests.get(test.key):
            return _STATUSES[found.case.outcome]
        if self.load_error(test.suite, test.path):
            return TestStatus.UNLOADED
        run = self.runs.get(test.suite)
        if run is None or run.problem:
            return TestStatus.UNKNOWN
        if test.is_command:
            return TestStatus.RED if run.exit_code else TestStatus.PASSED
        return TestStatus.ABSENT

    def having(self, status: TestStatus, tests: Iterable[Test]) -> list[Test]:
        """Those of these tests that have a status here."""
        return [test for test in tests if self.status(test) is status]

    def passed(self, test: Test) -> bool:
        return self.status(test) is TestStatus.PASSED

    def why(self, test: Test) -> str:
        """What the runner said of a test that did not pass here."""
        if found := self.tests.get(test.key):
            return found.case.message
        error = self.load_error(test.suite, test.path)
        return error.message if error else self.runs.get(test.suite, Run()).problem

    def shows_behaviour(self, test: Test) -> bool:
        """Whether it ran and failed on what the code does, and not only on a missing name."""
        return self.status(test) is TestStatus.RED and not only_lacks_a_name(self.why(test))

    def load_error(self, suite: str, path: str | None) -> LoadError | None:
        """The error that kept a file from loading: its own, or a folder's above it."""
        parts = (path or "").split("/")
        places = ("/".join(parts[:depth]) for depth in range(len(parts), -1, -1))
        return next(filter(None, (self._errors.get((suite, place)) for place in places)), None)

    @cached_property
    def _errors(self) -> Mapping[tuple[str, str], LoadError]:
        return {(suite, error.path): error for suite, error in self.load_errors}

    def only(self, tests: Iterable[Test]) -> "Results":
        """What these results say of some tests, and no more."""
        cases: dict[str, dict[str, Case]] = {}
        for found in filter(None, (self.tests.get(test.key) for test in tests)):
            cases.setdefault(found.suite, {})[found.case.id] = found.case
        return Results({s: replace(self.runs[s], cases=cases[s], load_errors=()) for s in cases})

    def without(self, errors: Collection[tuple[str, LoadError]]) -> "Results":
        left = {s: [e for e in r.load_errors if (s, e) not in errors] for s, r in self.runs.items()}
        return Results({s: replace(run, load_errors=left[s]) for s, run in self.runs.items()})

    def under_ids_of(self, first: "Results", tests: Iterable[Test]) -> "Results":
        """These results, for tests of the `first` run whose ids differ in every run.

        Such a test is known by its position among its function's rows, or else in its file.
        """
        runs = dict(self.runs)
        for test in tests:
            theirs, ours = first._in_file_of(test), self._in_file_of(test)
            if rows := [case for case in ours if case.name == test.case.name]:
                theirs, ours = [case for case in theirs if case.name == test.case.name], rows
            same = ours[theirs.index(test.case)] if len(ours) == len(theirs) else test.case
            if (test.suite, same.id) not in first.tests:
                cases = {**runs[test.suite].cases, test.case.id: replace(same, id=test.case.id)}
                del cases[same.id]
                runs[test.suite] = replace(runs[test.suite], cases=cases)
        return Results(runs)

    def _in_file_of(self, test: Test) -> list[Case]:
        cases = self.runs.get(test.suite, Run()).cases.values()
        return [case for case in cases if case.path == test.path]

    def then(self, later: "Results") -> "Results":
        """These results, with what a later run of the same tree adds or replaces."""
        runs = dict(self.runs)
        for suite, run in later.runs.items():
            first = runs.get(suite, Run())
            errors = list(dict.fromkeys([*first.load_errors, *run.load_errors]))
            runs[suite] = replace(run, cases={**first.cases, **run.cases}, load_errors=errors)
        return Results(runs)


@dataclass(frozen=True)
class Selection:
    """The tests that a cell is to run."""

    tests: tuple[Test, ...] = ()
    files: frozenset[str] = frozenset()
    everything: bool = False

    @classmethod
    def of(cls, tests: Iterable[Test], files: Iterable[str] = ()) -> "Selection":
        return cls(tuple({test.key: test for test in tests}.values()), frozenset(files))

    @classmethod
    def suites_of(cls, tests: Iterable[Test]) -> "Selection":
        """All of each suite that holds one of these tests."""
        whole = Case(WHOLE_COMMAND, None, (WHOLE_COMMAND,), Outcome.LISTED)
        return cls.of(Test(test.suite, whole) for test in tests)

    def part_in(self, label: str, suite: Suite) -> tuple[list[Case], list[str]] | None:
        """The cases and the files to ask of a suite: none of either for all, None for nothing."""
        cases = [test.case for test in self.tests if test.suite == label]
        if self.everything or any(case.id == WHOLE_COMMAND for case in cases):
            return [], []
        files = sorted(path for path in self.files if _may_hold(suite, path))
        return (cases, files) if cases or files else None

    def __bool__(self) -> bool:
        return bool(self.tests or self.files or self.everything)


def _may_hold(suite: Suite, path: str) -> bool:
    is_folder = "." not in path.rpartition("/")[2]
    return suite.holds(path) and (suite.may_run(path) or is_folder)


def files_of(tests: Iterable[Test]) -> set[str]:
    return {test.path for test in tests if test.path}


EVERYTHING = Selection(everything=True)
