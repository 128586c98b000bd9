"""Running mutants within a budget: many to a start of the runner where that is sound."""

import contextlib
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from sayso import process
from sayso.checks.context import Context
from sayso.checks.deep.coverage import ChangeCoverage, CoveringTests, selection
from sayso.checks.deep.plan import ChangedFile, Mutant
from sayso.checks.regression.results import Results, Test, TestStatus
from sayso.checks.session import open_session
from sayso.git import Tree
from sayso.runners import DEEP_ADAPTERS
from sayso.runners.base import Job, Run, Suite, Swap, SwapJob
from sayso.runners.coverage import MutantResult, with_texts

# A run has hung once it takes this many times as long as the head's, and this much longer.
_SLOWER, _SECONDS, _THOROUGH_SECONDS = 3, 1.0, 3.0
_MOST_A_SECOND = 100  # no fork is quicker, so more mutants are not worth preparing


class MutantRun(NamedTuple):
    result: MutantResult
    failed: frozenset[tuple[str, str]] = frozenset()  # the keys of the tests


def judge(
    results: Results, tests: list[Test], failed_steps: Collection[str], late: MutantResult | None
) -> MutantRun:
    """What a run on a mutant shows. `late` is what it means that time ran out, if it did."""
    if failed := [test for test in tests if results.status(test) is TestStatus.RED]:
        is_killed = any(map(results.shows_behaviour, failed))
        result = MutantResult.KILLED if is_killed else MutantResult.INVALID
        return MutantRun(result, frozenset(test.key for test in failed))
    statuses = set(map(results.status, tests))
    if statuses <= {TestStatus.PASSED} and not results.problem:
        return MutantRun(MutantResult.SURVIVED)
    return MutantRun(late or _unfinished(statuses, failed_steps))


def _unfinished(statuses: set[TestStatus], failed_steps: Collection[str]) -> MutantResult:
    if "setup" in failed_steps:
        return MutantResult.UNSURE
    is_invalid = bool(failed_steps) or TestStatus.UNLOADED in statuses
    return MutantResult.INVALID if is_invalid else MutantResult.KILLED


def settle(
    tests: CoveringTests,
    everything: list[Test],
    swapped: MutantResult | None,
    run: Callable[[list[Test]], MutantResult],
    *,
    trust_survival: bool,
) -> MutantResult:
    """Goes on from the nearest tests, or from a swap's result, to every test if need be."""
    if not tests.near:
        return MutantResult.UNSURE
    result = swapped or run(tests.near)
    if not swapped and len(tests.near) == len(everything):
        return result
    is_open = result is MutantResult.SURVIVED and (bool(tests.rest) or not trust_survival)
    # A test that fails alone may only miss the tests before it.
    return run(everything) if is_open or result is MutantResult.UNSURE else result


def confirm(
    on_mutant: Callable[[], MutantRun],
    on_head: Callable[[], MutantRun],
    steady: set[tuple[str, str]],
) -> MutantResult:
    """A failure must come again, and go with the mutant. `steady` are tests that have done so."""
    first = on_mutant()
    if first.result is not MutantResult.KILLED or steady & first.failed:
        return first.result
    for again, expected in ((on_mutant, MutantResult.KILLED), (on_head, MutantResult.SURVIVED)):
        if (result := again().result) is not expected:
            return result if result is MutantResult.LEFT_OUT else MutantResult.UNSURE
    steady |= first.failed
    return MutantResult.KILLED


@dataclass
class MutantRunner:
    context: Context
    suites: Mapping[str, Suite]
    files: Mapping[str, ChangedFile]
    coverage: ChangeCoverage
    head_seconds: float
    deadline: float
    thorough: bool  # a survivor must pass every test, and a failure must be confirmed
    _quickest: float = 0.0  # of the runs in a snapshot
    _steady: set[tuple[str, str]] = field(default_factory=set)

    def run(self, mutants: Sequence[Mutant]) -> dict[Mutant, MutantResult]:
        results = dict.fromkeys(mutants, MutantResult.LEFT_OUT)
        mutants = mutants[: max(0, int((self.deadline - time.monotonic()) * _MOST_A_SECOND))]
        covering = {mutant: self.coverage.covering(mutant) for mutant in mutants}
        swapped = dict(pair for label in self.suites for pair in self._swapped(label, covering))
        # To confirm a survivor tells more than to start on another mutant.
        for mutant in sorted(mutants, key=lambda m: swapped.get(m) is not MutantResult.SURVIVED):
            # A swap in memory misses what the function did on import, or in another process.
            is_whole = mutant not in swapped or self.coverage.is_local(mutant)
            results[mutant] = settle(
                covering[mutant],
                self.coverage.passed,
                swapped.get(mutant),
                partial(self._in_snapshot, mutant),
                trust_survival=is_whole and not self.thorough,
            )
        return results

    def _swapped(
        self, label: str, covering: Mapping[Mutant, CoveringTests]
    ) -> list[tuple[Mutant, MutantResult]]:
        if (adapter := self.suites[label].runner.deep) is None:
            return []
        ours = [m for m in covering if self.files[m.path].language == adapter.language]
        swaps = {m: swap for m in ours if (swap := self.coverage.swap(m, covering[m].near, label))}
        if not swaps or time.monotonic() > self.deadline:
            return []
        mutants, job = list(swaps), self._swap_job(label, list(swaps.values()))
        return [(mutants[at], result) for at, result in adapter.try_swaps(job).items()]

    def _swap_job(self, label: str, swaps: list[Swap]) -> SwapJob:
        context, suite = self.context, self.suites[label]

        @contextlib.contextmanager
        def open_job() -> Iterator[Job]:
            context.progress(f"deep: {len(swaps)} mutants")
            with (
                open_session(context, context.change.head, "new code") as session,
                session.job(suite) as job,
            ):
                yield job

        def run_files(tree: Tree, files: Sequence[str]) -> Run:
            with process.until(self.deadline), open_session(context, tree, "mutants") as session:
                return session.run(suite, files=files)

        return SwapJob(
            swaps,
            context.change.head,
            self.coverage.head.runs[label],
            self.head_seconds,
            self.coverage.coverage.seconds,
            self.deadline,
            self.thorough,
            open_job,
            run_files,
        )

    def _in_snapshot(self, mutant: Mutant, tests: list[Test]) -> MutantResult:
        # A run of every test is not begun where only a failure could end it in time.
        expected = self.head_seconds if len(tests) == len(self.coverage.passed) else self._quickest
        if self.deadline - time.monotonic() <= expected:
            return MutantResult.LEFT_OUT
        head, text = self.context.change.head, self.files[mutant.path].text_with(mutant)
        for adapter in DEEP_ADAPTERS.values():
            text = adapter.loadable(mutant.path, text)
        run = partial(self._run, f"mutant at {mutant.path}:{mutant.line}", tests)
        on_mutant, on_head = partial(run, with_texts(head, {mutant.path: text})), partial(run, head)
        return confirm(on_mutant, on_head, self._steady) if self.thorough else on_mutant().result

    def _run(self, title: str, tests: list[Test], tree: Tree) -> MutantRun:
        started, runs = time.monotonic(), {}
        with process.until(self.deadline), open_session(self.context, tree, title) as session:
            failed_steps = [name for name, step in session.steps.items() if not step.ok]
            slack = _THOROUGH_SECONDS if self.thorough else _SECONDS
            hung = time.monotonic() + self.head_seconds * _SLOWER + slack
            for label in () if failed_steps else dict.fromkeys(test.suite for test in tests):
                cases = [test.case for test in tests if test.suite == label]
                head, suite = self.coverage.head.runs[label], self.suites[label]
                # Where the head is red, a run that stops at a failure may stop at an old one.
                with process.until(hung):
                    runs[label] = session.run(
                        suite, *selection(suite, head, cases), bail=not head.any_red
                    )
            ended = time.monotonic()
        self._quickest = min(self._quickest or ended - started, ended - started)
        return judge(Results(runs), tests, failed_steps, if_late(ended, hung, self.deadline))


def if_late(ended: float, hung: float, deadline: float) -> MutantResult | None:
    """A mutant that hangs its tests is killed. One that the budget cuts short shows nothing."""
    if ended < min(hung, deadline):
        return None
    return MutantResult.KILLED if hung < deadline else MutantResult.LEFT_OUT
