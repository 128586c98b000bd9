"""`build`, `smoke` and `lint`: blamed on the change only where the base passes."""

from collections.abc import Collection, Mapping

from sayso import process
from sayso.checks.context import Context
from sayso.checks.obstacles import Obstacles
from sayso.checks.places import new_faults
from sayso.checks.session import visit
from sayso.git import Tree
from sayso.report import Finding, Proof, Result, Verdict, advisory, blocking, result, unverified

# Lint comes last, because some linters rewrite files.
AFTER_TESTS = ("smoke", "lint")
Steps = Mapping[str, process.Finished]


def judge_commands(context: Context, on_head: Steps) -> Result:
    """Judge the commands that ran on the head.

    One that failed runs on the base, and if it passes there, on the head again in a clean folder.
    """
    failed = [name for name, done in on_head.items() if not done.ok and name != "teardown"]
    on_base = _run(context, context.change.base, "the base", failed)
    broke = [name for name in failed if on_base[name].ok and not on_head[name].timed_out]
    # A linter that a project lets fail complains of most new code too.
    worse = [
        name
        for name in failed
        if name in ("build", "smoke") and _new_faults(context, on_base[name], on_head[name])
    ]
    again = _run(context, context.change.head, "new code, again", [*broke, *worse])
    judged = Result()
    for name, done in on_head.items():
        if name in broke and again[name].ok:
            judged += _flaky(name, done)
        elif name in failed:
            faults = _new_faults(context, on_base[name], done, again[name]) if name in worse else []
            judged += _blame(Obstacles(context), name, done, on_base[name], faults)
        elif not done.ok:
            judged += _noted(name, "teardown failed, and may have left something behind", done)
        elif name not in ("setup", "teardown"):
            judged += result(name, "")
    return judged


def _run(context: Context, tree: Tree, title: str, names: Collection[str]) -> Steps:
    if not names:
        return {}
    with visit(context, tree, title, clean=True) as here:
        for name in AFTER_TESTS:
            if name in names:
                here.step(name)
    return here.steps


def _new_faults(context: Context, base: process.Finished, *head: process.Finished) -> list[str]:
    if base.ok or any(done.ok or done.timed_out for done in head):
        return []
    code = {file.path for file in context.code}
    return sorted(new_faults(base.output, [done.output for done in head], context.change, code))


def _flaky(name: str, first: process.Finished) -> Result:
    message = f"{name} failed, then passed in a clean folder"
    if name not in AFTER_TESTS:
        return unverified(name, f"{message}. The tests ran after the failure: check again.")
    return result(name, message, [_finding(name, "flaky", message, first)])


def _blame(
    obstacles: Obstacles, name: str, head: process.Finished, base: process.Finished, new: list[str]
) -> Result:
    if head.timed_out or base.timed_out:
        return unverified(name, f"The {name} command ran out of time. Raise checks.timeout.")
    if not base.ok and (name == "setup" or head.code in (126, process.NOT_STARTED)):
        said = process.tail(head.output, 3) or f"exit status {head.code}"
        return unverified(name, f"The {name} command does not work. Fix checks.{name}: {said}")
    if base.code in (126, process.NOT_STARTED):
        said = process.tail(base.output, 3) or f"exit status {base.code}"
        return unverified(name, f"The {name} command fails, and could not run on the base: {said}")
    if lacks := obstacles.of_command(name, head, passed_before=base.ok):
        return unverified(name, f"The {name} command {lacks}")
    if base.ok:
        message = f"{name} passed before this change and now fails"
        return result(name, message, [blocking(_finding(name, f"{name}-broke", message, head))])
    if new:
        message = f"{name} failed before this change too, and now fails in another way: {new[0]}"
        found = _finding(name, "fails-differently", message, head)
        return result(name, message, [blocking(found, Verdict.NEEDS_HUMAN)])
    return _noted(name, f"{name} fails, as it did before this change", head)


def _noted(name: str, message: str, done: process.Finished) -> Result:
    return result(name, message, [_finding(name, "already-failing", message, done)])


def _finding(name: str, rule: str, message: str, done: process.Finished) -> Finding:
    evidence = process.tail(done.output) or f"exit status {done.code}"
    return advisory(name, rule, message, evidence=evidence, proof=Proof.REPRODUCED, subject=name)
