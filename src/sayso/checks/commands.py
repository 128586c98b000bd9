"""The configured commands, from `setup` to `teardown`: blamed only where the base passes."""

from collections.abc import Collection, Mapping
from functools import partial

from sayso import process
from sayso.checks.context import Context, Later
from sayso.checks.coverage.collector import LineCollector, RanBy
from sayso.checks.obstacles import Obstacles
from sayso.checks.places import new_faults
from sayso.checks.session import HeadSession, open_session
from sayso.git import Tree
from sayso.report import Finding, Proof, Result, Verdict, advisory, blocking, result, unverified

CANNOT_START = (126, process.NOT_STARTED)
_AFTER_TESTS = ("smoke", "lint")


def setup(context: Context) -> Later:
    """It runs as the session opens, if any check needs one."""
    return partial(_judge, context, "setup")


def build(context: Context) -> Later:
    if context.config.checks.build:
        context.shared(HeadSession).open()
    return partial(_judge, context, "build")


def smoke(context: Context) -> Later:
    if context.config.checks.smoke and not context.only_prose:
        session = context.shared(HeadSession).open()
        with context.shared(LineCollector).watching(session.snapshot, RanBy.SCRIPT):
            session.step("smoke")
    return partial(_judge, context, "smoke")


def lint(context: Context) -> Later:
    """A linter, like a build, may read prose that no test does."""
    if context.config.checks.lint:
        context.shared(HeadSession).open().step("lint")
    return partial(_judge, context, "lint")


def teardown(context: Context) -> Result:
    head = context.shared(HeadSession)
    head.close()
    done = head.steps.get("teardown")
    if done is None or done.ok:
        return Result()
    return _noted("teardown", "teardown failed, and may have left something behind", done)


def _judge(context: Context, name: str) -> Result:
    done = context.shared(HeadSession).steps.get(name)
    if done is None or (done.ok and name == "setup"):
        return Result()
    if done.ok:
        return result(name, "")
    on_base, on_head_again = context.shared(_reruns)
    base, again = on_base[name], on_head_again.get(name)
    if again and again.ok and base.ok:
        return _flaky(name, done)
    faults = _new_faults(context, base, done, again) if again else []
    return blame(Obstacles(context), name, done, base, faults)


def _reruns(context: Context) -> tuple[Mapping[str, process.Finished], ...]:
    """What failed runs on the base, and where that differs, on the head again in a clean folder."""
    on_head = context.shared(HeadSession).steps
    failed = [name for name, done in on_head.items() if not done.ok and name != "teardown"]
    on_base = _run(context, context.change.base, "the base", failed)

    def differs(name: str) -> bool:
        if on_base[name].ok:
            return not on_head[name].timed_out
        # A linter that a project lets fail complains of most new code too.
        compared = name in ("build", "smoke")
        return compared and bool(_new_faults(context, on_base[name], on_head[name]))

    return on_base, _run(
        context, context.change.head, "new code, again", [*filter(differs, failed)]
    )


def _run(
    context: Context, tree: Tree, title: str, names: Collection[str]
) -> Mapping[str, process.Finished]:
    if not names:
        return {}
    with open_session(context, tree, title, clean=True) as session:
        for name in _AFTER_TESTS:
            if name in names:
                session.step(name)
    return {name: session.steps[name] for name in names}


def _new_faults(context: Context, base: process.Finished, *head: process.Finished) -> list[str]:
    if base.ok or any(done.ok or done.timed_out for done in head):
        return []
    code = {file.path for file in context.code}
    return sorted(new_faults(base.output, [done.output for done in head], context.change, code))


def _flaky(name: str, first: process.Finished) -> Result:
    message = f"{name} failed, then passed in a clean folder"
    if name not in _AFTER_TESTS:
        return unverified(name, f"{message}. The tests ran after the failure: check again.")
    return result(name, message, [_finding(name, "flaky", message, first)])


def blame(
    obstacles: Obstacles, name: str, head: process.Finished, base: process.Finished, new: list[str]
) -> Result:
    """For a command that failed on the head. `new` are the faults that only the head shows."""
    if head.timed_out or base.timed_out:
        return unverified(name, f"The {name} command ran out of time. Raise checks.timeout.")
    if not base.ok and (name == "setup" or head.code in CANNOT_START):
        why = _ending(head, 3)
        return unverified(name, f"The {name} command does not work. Fix checks.{name}: {why}")
    if base.code in CANNOT_START:
        why = _ending(base, 3)
        return unverified(name, f"The {name} command fails, and could not run on the base: {why}")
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
    evidence = _ending(done)
    return advisory(name, rule, message, evidence=evidence, proof=Proof.REPRODUCED, subject=name)


def _ending(done: process.Finished, *lines: int) -> str:
    return process.tail(done.output, *lines) or f"exit status {done.code}"
