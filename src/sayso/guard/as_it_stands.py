"""Running the tests, lint or build on the head alone, for a claim with no change to check."""

import time
from collections.abc import Collection

from sayso import process, runners
from sayso.checks.context import Context
from sayso.checks.kinds import classify
from sayso.checks.obstacles import Obstacles
from sayso.checks.options import Options
from sayso.checks.regression.cells import Cells, labelled
from sayso.checks.regression.edits import Edits
from sayso.checks.regression.evidence import Evidence
from sayso.checks.regression.gaps import NO_COMMAND
from sayso.checks.regression.matrix import HEAD, run_again
from sayso.checks.regression.results import EVERYTHING, Results, TestStatus
from sayso.checks.session import visit
from sayso.config import Config
from sayso.git import Change
from sayso.guard.budget import SHARE
from sayso.guard.claims import ClaimKind
from sayso.guard.evidence.from_report import Checked
from sayso.guard.timings import ALL, Timings
from sayso.record.reports import Record, new_report
from sayso.report import Finding, Result, advisory, result, unverified
from sayso.snapshot import Snapshots


def observe(
    change: Change, policy: Config, kinds: Collection[ClaimKind], deadline: float
) -> Checked:
    """The report blames the change for nothing, so it is not kept in the record."""
    timings, seen = Timings(Record.of(change.repository)), Result()
    slow = f"The whole suite does not fit the guard's budget of {policy.guard.budget:g} s."
    if ClaimKind.TESTS in kinds and (timings.of(ALL) or 0) > (deadline - time.monotonic()) * SHARE:
        return Checked(shortfall=slow)
    with Snapshots(change, deadline=deadline, share=policy.snapshot.share) as snapshots:
        context = Context(
            change=change,
            config=policy,
            options=Options(deadline=deadline),
            kinds={},
            code=[],
            readable=[],
            snapshots=snapshots,
            env=process.tagged(process.project_environment() | policy.checks.env, snapshots.tag),
            progress=lambda _: None,
            log=lambda *_: None,
        )
        found = runners.find_suites(change.head, policy.checks) if ClaimKind.TESTS in kinds else []
        cells = Cells({}, labelled(found))
        with visit(context, change.head, "new code") as here:
            head = cells.run(here, HEAD, "everything", EVERYTHING)
            if ClaimKind.LINT in kinds:
                here.step("lint")
        if ClaimKind.TESTS in kinds:
            seen = _tests(context, cells, head)
        steps = [_step(context, n, here.steps[n]) for n in ("build", "lint") if n in here.steps]
    finished = time.monotonic() < deadline
    if seen.cells:
        timings.note([ALL], seen.cells[0].seconds, finished=finished)
    return Checked(new_report(change, sum(steps, seen)), shortfall="" if finished else slow)


def _tests(context: Context, cells: Cells, head: Results) -> Result:
    if not cells.new_suites:
        return unverified("tests", NO_COMMAND)
    seen = Evidence(Edits(context.change, classify(context.change), set()), head, Results())
    run_again(context, cells, seen)
    head, again = seen.head, seen.again
    obstacles, red, stopped = Obstacles(context), [], []
    for test in (test for test in head.red if again.seen(test) is not TestStatus.PASSED):
        # The agent's own run may have had what this one lacks.
        if lacks := obstacles.of(test.case.message, test.case):
            stopped.append(f"{test} {lacks}")
        else:
            red.append(_failing("tests", f"{test} fails", test.case.message))
    # What does not load may only lack a package here, so it shows nothing either way.
    problems = [*stopped, *(run.problem for run in head.runs.values() if run.problem)]
    problems += [f"{error.path or 'The suite'} does not load." for _, error in head.load_errors]
    if not (problems or red or any(cell.passed for cell in cells.done)):
        problems = ["No test passed."]
    by_status = any(run.exit_status_only for run in head.runs.values())
    judged = result("tests", "", red, weaker=by_status)
    if problems:
        judged = unverified("tests", problems[0]) + Result(findings=tuple(red))
    return judged + Result(cells=tuple(cells.done))


def _step(context: Context, name: str, done: process.Finished) -> Result:
    if done.timed_out or done.code in (126, process.NOT_STARTED):
        return unverified(name, f"The {name} command did not run to its end.")
    if lacks := Obstacles(context).of_command(name, done):
        return unverified(name, f"The {name} command {lacks}")
    failure = [] if done.ok else [_failing(name, f"{name} fails", process.tail(done.output))]
    return result(name, "", failure)


def _failing(source: str, message: str, evidence: str) -> Finding:
    return advisory(source, "already-failing", message, evidence=evidence)
