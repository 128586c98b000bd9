"""Running trials within a budget: many to a start of the runner where that is sound."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from sayso import process
from sayso.checks.context import Context
from sayso.checks.deep.batches import Batches
from sayso.checks.deep.coverage import ChangeCoverage, CoveringTests
from sayso.checks.deep.plan import ChangedFile, Mutant
from sayso.checks.deep.results import MutantResult
from sayso.checks.regression.results import Results, Test, TestStatus
from sayso.checks.session import TreeSession, visit
from sayso.git import Tree
from sayso.runners import python
from sayso.runners.base import Case, Outcome, Run, Suite
from sayso.runners.node import copies
from sayso.runners.node.runner import ScriptRunner
from sayso.runners.node.watch import without_type_checks
from sayso.runners.python.forks import Swap, try_in_forks

# A run has hung once it takes this many times as long as the head's, and this much longer.
_SLOWER, _SECONDS, _THOROUGH_SECONDS = 3, 1.0, 3.0
_MOST_A_SECOND = 100  # no fork is quicker, so more trials are not worth preparing


@dataclass
class MutantRunner:
    context: Context
    suites: Mapping[str, Suite]
    subjects: Mapping[str, ChangedFile]
    reaching: ChangeCoverage
    head_seconds: float
    deadline: float
    # A survivor must pass every test, and a failure must come again and go with the edit.
    thorough: bool
    _quickest: float = 0.0  # of the runs in a snapshot
    _steady: set[tuple[str, str]] = field(default_factory=set)

    def run(self, trials: Sequence[Mutant]) -> dict[Mutant, MutantResult]:
        fates = dict.fromkeys(trials, MutantResult.LEFT_OUT)
        trials = trials[: max(0, int((self.deadline - time.monotonic()) * _MOST_A_SECOND))]
        witnesses = {t: self.reaching.witnesses(self.subjects[t.path], t) for t in trials}
        quick = self._in_forks(witnesses) | self._in_batches(witnesses)
        # To confirm a survivor tells more than to start on another trial.
        ordered = sorted(trials, key=lambda trial: quick.get(trial) is not MutantResult.SURVIVED)
        return fates | {t: self._settle(t, witnesses[t], quick.get(t)) for t in ordered}

    def _settle(
        self, trial: Mutant, witnesses: CoveringTests, quick: MutantResult | None
    ) -> MutantResult:
        near, everything = witnesses.near, self.reaching.passed
        if not near:
            return MutantResult.UNSURE
        fate = quick or self._in_snapshot(trial, near)
        if not quick and len(near) == len(everything):
            return fate
        partial = witnesses.rest or self.thorough or (quick and not self.reaching.is_local(trial))
        # A test that fails alone may only miss the tests before it.
        if fate is MutantResult.UNSURE or (fate is MutantResult.SURVIVED and partial):
            return self._in_snapshot(trial, everything)
        return fate

    def _in_forks(self, witnesses: Mapping[Mutant, CoveringTests]) -> dict[Mutant, MutantResult]:
        fates: dict[Mutant, MutantResult] = {}
        for label, suite in self.suites.items():
            swaps = {
                t: Swap(t.path, t.old, t.lines, t.function.entry.line, [n.case for n in each.near])
                for t, each in witnesses.items()
                if t.function and t.path in self.reaching.reach.seen and t.path.endswith(".py")
                if {test.suite for test in each.near} == {label}
            }
            can_fork = suite.runner in (python.PYTEST, python.UNITTEST)
            if not (swaps and can_fork) or time.monotonic() > self.deadline:
                continue
            self.context.progress(f"deep: {len(swaps)} trials")
            seconds = self.reaching.reach.seconds
            with (
                visit(self.context, self.context.change.head, "new code") as here,
                here.job(suite) as job,
            ):
                asked = list(swaps.values())
                answers = try_in_forks(job, asked, seconds, self.deadline, thorough=self.thorough)
            fates |= {t: MutantResult(answers[at]) for at, t in enumerate(swaps) if at in answers}
        return fates

    def _in_batches(self, witnesses: Mapping[Mutant, CoveringTests]) -> dict[Mutant, MutantResult]:
        fates: dict[Mutant, MutantResult] = {}
        for label, suite in self.suites.items():
            files = {
                t: list(dict.fromkeys(test.path or "" for test in each.near))
                for t, each in witnesses.items()
                if self.reaching.is_local(t) and self.subjects[t.path].language == "javascript"
                if {test.suite for test in each.near} == {label}
            }
            # Copies of a test that run side by side may fail each other, over a port or a file.
            if files and suite.runner.name in copies.RUNNERS and not self.thorough:
                head = self.reaching.head.runs[label]
                batches = Batches(self.context, self.subjects, suite, head, self.deadline)
                fates |= batches.run(files, self.head_seconds)
        return fates

    def _in_snapshot(self, trial: Mutant, tests: list[Test]) -> MutantResult:
        if self.deadline - time.monotonic() <= self._expected(tests):
            return MutantResult.LEFT_OUT
        head, text = self.context.change.head, self.subjects[trial.path].text_with(trial)
        text = without_type_checks(trial.path, text)
        entry = head.store(text.encode(), head.entries[trial.path].mode)
        tree, title = head.with_entries({trial.path: entry}), f"trial at {trial.path}:{trial.line}"
        fate, failed = self._attempt(tree, title, tests)
        if (
            fate is not MutantResult.NOTICED
            or not self.thorough
            or self._steady & {t.key for t in failed}
        ):
            return fate
        for again, expected in ((tree, MutantResult.NOTICED), (head, MutantResult.SURVIVED)):
            fate, _ = self._attempt(again, title, tests)
            if fate is not expected:
                return fate if fate is MutantResult.LEFT_OUT else MutantResult.UNSURE
        self._steady |= {test.key for test in failed}
        return MutantResult.NOTICED

    def _expected(self, tests: list[Test]) -> float:
        """A run of every test is not begun where only a failure could end it in time."""
        return self.head_seconds if len(tests) == len(self.reaching.passed) else self._quickest

    def _attempt(
        self, tree: Tree, title: str, tests: list[Test]
    ) -> tuple[MutantResult, list[Test]]:
        started, runs = time.monotonic(), {}
        with process.until(self.deadline), visit(self.context, tree, title) as here:
            built = all(step.ok for step in here.steps.values())
            slack = _THOROUGH_SECONDS if self.thorough else _SECONDS
            hung = time.monotonic() + self.head_seconds * _SLOWER + slack
            for label in dict.fromkeys(test.suite for test in tests if built):
                cases = [test.case for test in tests if test.suite == label]
                head, suite = self.reaching.head.runs[label], self.suites[label]
                with process.until(hung):
                    runs[label] = run_some(here, suite, head, cases, bail=_is_green(head))
            ended = time.monotonic()
        self._quickest = min(self._quickest or ended - started, ended - started)
        results = Results(runs)
        seen = {results.seen(test) for test in tests}
        if failed := [test for test in tests if results.seen(test) is TestStatus.RED]:
            telling = any(map(results.shows_behaviour, failed))
            return (MutantResult.NOTICED if telling else MutantResult.INVALID), failed
        if seen <= {TestStatus.PASSED} and not any(run.problem for run in runs.values()):
            return MutantResult.SURVIVED, []
        if ended >= min(hung, self.deadline):
            return (MutantResult.NOTICED if hung < self.deadline else MutantResult.LEFT_OUT), []
        if "setup" in here.steps and not here.steps["setup"].ok:
            return MutantResult.UNSURE, []
        return (
            MutantResult.INVALID
            if TestStatus.UNLOADED in seen or not built
            else MutantResult.NOTICED
        ), []


def run_some(
    here: TreeSession, suite: Suite, head: Run, cases: Sequence[Case], *, bail: bool
) -> Run:
    """Asking for tests by name or file also turns off coverage, whose threshold is no test."""
    if len(cases) < sum(case.outcome is Outcome.PASSED for case in head.cases.values()):
        return here.run(suite, cases, bail=bail)
    files = {case.path or "" for case in head.cases.values()}
    by_file = isinstance(suite.runner, ScriptRunner) or suite.runner is python.PYTEST
    return here.run(suite, files=sorted(files) if by_file and all(files) else (), bail=bail)


def _is_green(run: Run) -> bool:
    """Otherwise a run that stops at its first failure may stop at an old one."""
    return not run.load_errors and not any(case.outcome.red for case in run.cases.values())
