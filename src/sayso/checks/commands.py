"""`build`, `smoke` and `lint`: blamed on the change only where the base passes."""

from collections.abc import Mapping

from sayso import process
from sayso.checks.context import Context
from sayso.checks.visits import visit
from sayso.report import Finding, Proof, Result, advisory, blocking, result, unverified

# Lint comes last, because some linters rewrite files.
AFTER_TESTS = ("smoke", "lint")


def judge_commands(context: Context, on_head: Mapping[str, process.Finished]) -> Result:
    """Judge the commands that ran on the head, running those that failed on the base too."""
    failed = [name for name, done in on_head.items() if not done.ok]
    on_base: dict[str, process.Finished] = {}
    if set(failed) - {"teardown"}:
        with visit(context, context.change.base, "the base") as base:
            for name in AFTER_TESTS:
                if name in failed:
                    base.step(name)
        on_base = base.steps
    judged = Result()
    for name, done in on_head.items():
        if name == "teardown" and not done.ok:
            judged += _noted(name, "teardown failed, and may have left something behind", done)
        elif not done.ok:
            judged += _blame(name, done, on_base[name])
        elif name not in ("setup", "teardown"):
            judged += result(name, "")
    return judged


def _blame(name: str, head: process.Finished, base: process.Finished) -> Result:
    if head.timed_out or base.timed_out:
        return unverified(name, f"The {name} command ran out of time. Raise checks.timeout.")
    if base.ok:
        message = f"{name} passed before this change and now fails"
        return result(name, message, [blocking(_finding(name, f"{name}-broke", message, head))])
    if name == "setup" or head.code in (126, process.NOT_STARTED):
        said = process.tail(head.output, 3) or f"exit status {head.code}"
        return unverified(name, f"The {name} command does not work. Mend checks.{name}: {said}")
    return _noted(name, f"{name} fails, as it did before this change", head)


def _noted(name: str, message: str, done: process.Finished) -> Result:
    return result(name, message, [_finding(name, "already-failing", message, done)])


def _finding(name: str, rule: str, message: str, done: process.Finished) -> Finding:
    evidence = process.tail(done.output) or f"exit status {done.code}"
    return advisory(name, rule, message, evidence=evidence, proof=Proof.REPRODUCED, subject=name)
