"""Running one cell of the two-by-two."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from sayso.checks.regression.results import Results, Selection
from sayso.checks.session import TreeSession
from sayso.report import Cell
from sayso.runners.base import WHOLE_COMMAND, Outcome, Run, Suite, whole_command


def labelled(suites: Sequence[Suite]) -> dict[str, Suite]:
    """Each suite under a label that is the same in the base and the head."""
    found: dict[str, Suite] = {}
    for suite in suites:
        label = f"{suite.runner.name} in {suite.root}" if suite.root else suite.runner.name
        found[f"{label} ({suite.command})" if label in found else label] = suite
    return found


@dataclass
class Cells:
    old_suites: Mapping[str, Suite]
    new_suites: Mapping[str, Suite]
    done: list[Cell] = field(default_factory=list)

    def run(
        self, visit: TreeSession, cell: tuple[str, str], purpose: str, chosen: Selection
    ) -> Results:
        """`cell` says whether the code, and whether the tests, are "old" or "new"."""
        runs = {}
        for label, suite in (self.old_suites if cell[1] == "old" else self.new_suites).items():
            cases = [test.case for test in chosen.tests if test.suite == label]
            files = sorted(path for path in chosen.files if _may_hold(suite, path))
            if chosen.everything or any(case.id == WHOLE_COMMAND for case in cases):
                cases, files = [], []
            elif not (cases or files):
                continue
            started = time.monotonic()
            run = visit.run(suite, cases, files)
            runs[label] = run if cases or files else _with_exit_status(run)
            name = label.replace(suite.runner.name, run.stand_in or suite.runner.name, 1)
            self.done.append(_cell(name, cell, purpose, run, time.monotonic() - started))
        return Results(runs)

    def list(self, visit: TreeSession) -> Results:
        """The base's tests, for the suites whose runner can name them without running them."""
        listed = {label: visit.list_cases(suite) for label, suite in self.old_suites.items()}
        return Results({label: run for label, run in listed.items() if run and not run.problem})


def _may_hold(suite: Suite, path: str) -> bool:
    is_folder = "." not in path.rpartition("/")[2]
    return suite.holds(path) and (suite.may_run(path) or is_folder)


def _with_exit_status(run: Run) -> Run:
    if run.exit_code == 0 or run.problem or run.any_red or not run.cases:
        return run
    whole = whole_command(run.exit_code, run.output)
    return replace(run, cases={**run.cases, WHOLE_COMMAND: whole})


def _cell(label: str, cell: tuple[str, str], purpose: str, run: Run, seconds: float) -> Cell:
    counts = Counter(case.outcome for case in run.cases.values())
    return Cell(
        suite=label,
        code=cell[0],
        tests=cell[1],
        purpose=purpose,
        passed=counts[Outcome.PASSED],
        failed=counts[Outcome.FAILED] + counts[Outcome.ERROR] + len(run.load_errors),
        skipped=counts[Outcome.SKIPPED],
        seconds=round(seconds, 2),
    )
