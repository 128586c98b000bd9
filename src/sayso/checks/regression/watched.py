"""The head's run once more, where watching its lines may have upset it."""

from collections.abc import Collection

from sayso.checks.coverage.collector import LineCollector, RanBy
from sayso.checks.regression.matrix import HEAD, Matrix
from sayso.checks.regression.results import EVERYTHING, Results
from sayso.report import CellPurpose
from sayso.runners.base import Run
from sayso.runners.watch.base import PROBE_NAME


def undisturbed(matrix: Matrix, head: Results) -> Results:
    """Other failures are run again in any case, and never with probes."""
    lines = matrix.context.shared(LineCollector)
    probed = lines.of_tests.served
    if not any(may_be_disturbed(run, probed) for run in head.runs.values()):
        return head
    why = CellPurpose.NEAREST if matrix.context.options.only else CellPurpose.EVERYTHING
    chosen = matrix.as_at_first([]) if matrix.context.options.only else EVERYTHING
    matrix.done.clear()
    again = matrix.run_on(matrix.context.change.head, "new code, not watched", HEAD, why, chosen)
    if again.tests.keys() - head.tests.keys() or len(again.red) < len(head.red):
        for path in probed:
            lines.runs[path].unseen.add(RanBy.TEST)
        lines.of_tests.files -= probed
    return again


def may_be_disturbed(run: Run, probed: Collection[str]) -> bool:
    """An error quotes a probe, or a compiler refused a file that had some."""
    errors = [error.message for error in run.load_errors]
    messages = [*errors, run.problem, *(c.message for c in run.cases.values() if c.outcome.red)]
    if run.exit_code and any(PROBE_NAME in text for text in (*messages, run.output)):
        return True
    names = {path.rpartition("/")[2] for path in probed}
    return any(f"{name}:" in text for name in names for text in errors)
