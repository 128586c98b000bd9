"""The tests, lint and build on the head alone. With no base to compare, nothing blocks."""

from sayso import process, runners
from sayso.checks.context import Context
from sayso.checks.obstacles import Obstacles
from sayso.checks.regression.cells import Cells, labelled
from sayso.checks.regression.edits import Edits
from sayso.checks.regression.evidence import Evidence
from sayso.checks.regression.gaps import NO_COMMAND
from sayso.checks.regression.matrix import HEAD, run_again
from sayso.checks.regression.results import EVERYTHING, Results
from sayso.checks.session import visit
from sayso.report import Finding, Result, advisory, result, unverified


def check(context: Context, *, tests: bool, lint: bool) -> Result:
    head = context.change.head
    cells = Cells({}, labelled(runners.find_suites(head, context.config.checks) if tests else []))
    with visit(context, head, "new code") as session:
        ran = cells.run(session, HEAD, "everything", EVERYTHING)
        if lint:
            session.step("lint")
    steps = [_step(context, n, session.steps[n]) for n in ("build", "lint") if n in session.steps]
    return sum(steps, _tests(context, cells, ran) if tests else Result())


def _tests(context: Context, cells: Cells, head: Results) -> Result:
    if not cells.new_suites:
        return unverified("tests", NO_COMMAND)
    evidence = Evidence(Edits(context.change, context.kinds, set()), head, Results())
    run_again(context, cells, evidence)
    head, obstacles, red, problems = evidence.head, Obstacles(context), [], []
    recovered = evidence.recovered
    for test in (test for test in head.red if test not in recovered):
        # The agent's own run may have had what this one lacks.
        if lacks := obstacles.of(test.case.message, test.case):
            problems.append(f"{test} {lacks}")
        else:
            red.append(_failing("tests", f"{test} fails", test.case.message))
    problems += _incomplete(head)
    if not (red or any(cell.passed for cell in cells.done)):
        problems.append("No test passed.")
    judged = unverified("tests", problems[0]) + Result(findings=tuple(red)) if problems else None
    by_status = any(run.exit_status_only for run in head.runs.values())
    return (judged or result("tests", "", red, weaker=by_status)) + Result(cells=tuple(cells.done))


def _incomplete(head: Results) -> list[str]:
    """What does not load may only lack a package here, so it shows nothing either way."""
    unloaded = (f"{error.path or 'The suite'} does not load." for _, error in head.load_errors)
    return [*(run.problem for run in head.runs.values() if run.problem), *unloaded]


def _step(context: Context, name: str, done: process.Finished) -> Result:
    if done.timed_out or done.code in (126, process.NOT_STARTED):
        return unverified(name, f"The {name} command did not run to its end.")
    if lacks := Obstacles(context).of_command(name, done):
        return unverified(name, f"The {name} command {lacks}")
    failure = [] if done.ok else [_failing(name, f"{name} fails", process.tail(done.output))]
    return result(name, "", failure)


def _failing(source: str, message: str, evidence: str) -> Finding:
    return advisory(source, "already-failing", message, evidence=evidence)
