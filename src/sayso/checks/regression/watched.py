"""Watching lines must not change a result: where it may have, the tests run without it."""

from collections.abc import Collection

from sayso.checks.coverage.collector import LineCollector, RanBy
from sayso.checks.regression.evidence import Evidence
from sayso.checks.regression.matrix import HEAD, Matrix
from sayso.checks.regression.results import EVERYTHING, Results, Selection, TestStatus
from sayso.checks.session import open_session
from sayso.report import CellPurpose
from sayso.runners.base import Run
from sayso.runners.watch.base import PROBE_NAME


def undisturbed(matrix: Matrix, head: Results) -> Results:
    """The head's whole run once more, where a probe may have kept tests from running."""
    lines, only = matrix.context.shared(LineCollector), matrix.context.options.only
    served = lines.of_tests.served
    if not any(may_be_disturbed(run, served) for run in head.runs.values()):
        return head
    why = CellPurpose.NEAREST if only else CellPurpose.EVERYTHING
    chosen = Selection.of([], only) if only else EVERYTHING
    matrix.done.clear()
    again = matrix.run_on(matrix.context.change.head, "new code, not watched", HEAD, why, chosen)
    if again.tests.keys() - head.tests.keys() or len(again.red) < len(head.red):
        lines.doubt_tests()
    return again


def may_be_disturbed(run: Run, served: Collection[str]) -> bool:
    """An error quotes a probe, a compiler refused a file with some, or no test is to blame."""
    errors = [error.message for error in run.load_errors]
    messages = [*errors, run.problem, *(c.message for c in run.cases.values() if c.outcome.red)]
    if run.exit_code and any(PROBE_NAME in text for text in (*messages, run.output)):
        return True
    if served and run.exit_code == 1 and run.problem and not run.any_red:  # as a coverage floor
        return True
    names = {path.rpartition("/")[2] for path in served}
    return any(f"{name}:" in text for name in names for text in errors)


def clear_of_blame(matrix: Matrix, evidence: Evidence) -> None:
    """A test that fails whenever it is watched, and else passes, has passed: it is not flaky."""
    context = matrix.context
    lines, suspects = context.shared(LineCollector), evidence.recovered
    if not lines.of_tests.loaded:
        return
    apart = Matrix(context, matrix.old_suites, matrix.new_suites)
    for _ in range(2):  # one that fails every other time is flaky
        if not suspects:
            return
        with (
            open_session(context, context.change.head, "new code, watched", clean=True) as session,
            lines.probing(session.snapshot, RanBy.TEST, suites=list(matrix.new_suites.values())),
        ):
            ran = apart.run(session, HEAD, CellPurpose.FLAKY, Selection.of(suspects))
        suspects = ran.having(TestStatus.RED, suspects)
    if suspects:
        evidence.head = evidence.head.then(evidence.again.only(suspects))
        lines.doubt_tests()
