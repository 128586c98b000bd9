"""The head's failures once more, to find those that are flaky or depend on other tests.

Each run has a clean folder: a test that passes on what an earlier run left is not flaky.
"""

from itertools import filterfalse

from sayso.checks.regression.evidence import Evidence
from sayso.checks.regression.matrix import HEAD, Matrix, outside_full_runs
from sayso.checks.regression.results import Results, Selection, Test, TestStatus, files_of
from sayso.report import CellPurpose
from sayso.runners import failures
from sayso.runners.base import LoadError

_Unloaded = list[tuple[str, LoadError]]  # each with its suite


def run_again(matrix: Matrix, evidence: Evidence) -> None:
    if not matrix.context.options.junit:
        _load_again(matrix, evidence)
    first = evidence.head
    if not first.red:
        return
    again = _run(matrix, CellPurpose.FLAKY, Selection.of(first.red))
    unstable = [test for test in again.having(TestStatus.ABSENT, first.red) if test.path]
    if unstable:
        ran = _run(matrix, CellPurpose.FLAKY, Selection.of([], files_of(unstable)))
        again = again.then(ran.under_ids_of(first, unstable).only(unstable))
    doubted = outside_full_runs(filter(again.passed, first.red), first.red)
    # Twice, so that a test that fails every other time is not taken for one that depends on order.
    for _ in range(2):
        if doubted:
            ran = _run(matrix, CellPurpose.ORDER, matrix.as_at_first(doubted))
            again = again.then(ran.under_ids_of(first, unstable).only(doubted))
            doubted = list(filterfalse(again.passed, doubted))
    evidence.again, evidence.unstable = again, unstable
    evidence.ordered = {test.key for test in doubted}


def _load_again(matrix: Matrix, evidence: Evidence) -> None:
    """A file that loads by itself, and then among the others, gives the head its tests."""
    doubted = [each for each in evidence.head.load_errors if _may_be_flaky(evidence, *each)]
    chosen = Selection.of([], (error.path for _, error in doubted))
    for purpose in (CellPurpose.FLAKY, CellPurpose.ORDER):
        if not doubted:
            return
        ran = _run(matrix, purpose, chosen)
        loaded = _loaded(ran, doubted)
        doubted = [(suite, error) for suite, error in doubted if error.path in files_of(loaded)]
        chosen = matrix.as_at_first(loaded)
    evidence.flaky_loads = doubted
    evidence.head = evidence.head.without(doubted).then(ran.only(loaded))


def _may_be_flaky(evidence: Evidence, suite: str, error: LoadError) -> bool:
    is_steady = evidence.listing.load_error(suite, error.path)
    is_file = error.path in evidence.edits.change.head
    return is_file and not is_steady and not failures.only_lacks_a_name(error.message)


def _loaded(ran: Results, doubted: _Unloaded) -> list[Test]:
    places = {(suite, error.path) for suite, error in doubted}
    theirs = (test for test in ran.tests.values() if (test.suite, test.path) in places)
    return [t for t in theirs if not (ran.runs[t.suite].problem or ran.load_error(t.suite, t.path))]


def _run(matrix: Matrix, purpose: CellPurpose, chosen: Selection) -> Results:
    head = matrix.context.change.head
    return matrix.run_on(head, "new code, again", HEAD, purpose, chosen)
