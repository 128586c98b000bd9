"""The tests, lint and build on the head alone. With no base to compare, nothing blocks."""

from itertools import filterfalse

from sayso import process, runners
from sayso.checks.commands import CANNOT_START
from sayso.checks.context import Context
from sayso.checks.obstacles import Obstacles
from sayso.checks.regression.edits import Edits
from sayso.checks.regression.evidence import Evidence
from sayso.checks.regression.gaps import NO_COMMAND
from sayso.checks.regression.matrix import HEAD, Matrix, labelled
from sayso.checks.regression.reruns import run_again
from sayso.checks.regression.results import EVERYTHING, Results
from sayso.checks.session import open_session
from sayso.report import CellPurpose, Finding, Result, advisory, result, unverified


def check(context: Context, *, tests: bool, lint: bool) -> Result:
    head = context.change.head
    suites = runners.find_suites(head, context.config.checks) if tests else []
    matrix = Matrix(context, {}, labelled(suites))
    with open_session(context, head, "new code") as session:
        ran = matrix.run(session, HEAD, CellPurpose.EVERYTHING, EVERYTHING)
        if lint:
            session.step("lint")
    steps = [_step(context, n, session.steps[n]) for n in ("build", "lint") if n in session.steps]
    judged = _tests(context, matrix, ran) if tests else Result()
    return sum(steps, judged) + Result(cells=tuple(matrix.done))


def _tests(context: Context, matrix: Matrix, head: Results) -> Result:
    if not matrix.new_suites:
        return unverified("tests", NO_COMMAND)
    evidence = Evidence(Edits(context.change, context.kinds, set()), head, Results())
    run_again(matrix, evidence)
    head, obstacles, red, problems = evidence.head, Obstacles(context), [], []
    for test in filterfalse(evidence.again.passed, head.red):
        # The agent's own run may have had what this one lacks.
        if lacks := obstacles.of(test.case.message, test.case):
            problems.append(f"{test} {lacks}")
        else:
            red.append(_failing("tests", f"{test} fails", test.case.message))
    problems += _incomplete(head)
    if not (red or any(cell.passed for cell in matrix.done)):
        problems.append("No test passed.")
    if problems:
        return unverified("tests", problems[0]) + Result(findings=tuple(red))
    return result("tests", "", red, weaker=head.by_exit_status)


def _incomplete(head: Results) -> list[str]:
    """What does not load may only lack a package here, so it shows nothing either way."""
    unloaded = (f"{error.path or 'The suite'} does not load." for _, error in head.load_errors)
    return list(filter(None, [head.problem, *unloaded]))


def _step(context: Context, name: str, done: process.Finished) -> Result:
    if done.timed_out or done.code in CANNOT_START:
        return unverified(name, f"The {name} command did not run to its end.")
    if lacks := Obstacles(context).of_command(name, done):
        return unverified(name, f"The {name} command {lacks}")
    failure = [] if done.ok else [_failing(name, f"{name} fails", process.tail(done.output))]
    return result(name, "", failure)


def _failing(source: str, message: str, evidence: str) -> Finding:
    return advisory(source, "already-failing", message, evidence=evidence)
