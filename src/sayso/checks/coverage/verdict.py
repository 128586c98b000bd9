"""The report's list of lines, and the verdict on a change that no test can speak for."""

import contextlib
from collections.abc import Callable, Mapping, Sequence

from msgspec.structs import replace

from sayso.checks.context import Context
from sayso.checks.coverage.collector import LineCollector, RanBy
from sayso.checks.coverage.tally import file_lines, is_exercised, to_exercise
from sayso.checks.regression import NAME as TESTS
from sayso.checks.regression import watchers
from sayso.checks.regression.gaps import only_lacks_tests
from sayso.checks.regression.results import Results
from sayso.checks.session import TreeSession
from sayso.report import (
    FileLines,
    GateKind,
    GateStatus,
    Intent,
    Result,
    RouteResult,
    RouteStatus,
    Unreached,
    Verdict,
    result,
    worst,
)
from sayso.runners.base import Suite

_NOTHING = "nothing ran it"
# Such a route ran changed lines, and then failed.
_FAILED = (Unreached.SERVICE, Unreached.UNCLEAR, Unreached.START)


def watch(context: Context) -> Result:
    """Have the head's tests watched."""
    lines = context.shared(LineCollector)

    def watched(
        session: TreeSession, suites: Mapping[str, Suite], run: Callable[[], Results]
    ) -> Results:
        with contextlib.ExitStack() as stack:
            if suites and not context.options.junit:
                every = list(suites.values())
                stack.enter_context(lines.watching(session.snapshot, RanBy.TEST, suites=every))
            head = run()
        lines.lacks_tests = only_lacks_tests(context, suites, head)
        return head

    context.shared(watchers).append(watched)
    return Result()


def check(context: Context) -> Result:
    lines, options = context.shared(LineCollector), context.options
    partial = "only the nearest tests ran" if options.only else ""
    partial = "the tests ran elsewhere" if options.junit else partial
    files = (file_lines(f, lines.runs[f.path], lines.started, partial) for f in lines.files)
    # Tests are not watched for the data and templates that they read.
    has_routes = bool(context.checked.routes)
    shown = {file.path for file in lines.files if has_routes or not file.is_asset}
    return Result(lines=tuple(file for file in files if file.changed and file.path in shown))


def without_tests(context: Context) -> Result:
    """The result of the tests once more, now that the program has run."""
    lines, tests, checked = context.shared(LineCollector), context.results[TESTS], context.checked
    if not (lines.lacks_tests and tests.checks):
        return tests
    needed = {file.path: file for file in to_exercise(lines.files)}
    idle = [path for path, file in needed.items() if not is_exercised(file, lines.runs[path])]
    counted = [file for file in checked.lines if file.path in needed]
    smokes = _passed(context, "smoke")
    why = shortfall(checked.routes, counted, idle, smokes=smokes) if needed else _NOTHING
    if context.options.intent in (Intent.FIX, Intent.FEATURE):
        why = why or f"a {context.options.intent} needs a test that fails before"
    first, *others = tests.checks
    if not why:
        summary = "there are none, but the running program ran the change"
        verdict = worst(finding.verdict for finding in tests.findings)
        first = replace(result(TESTS, summary, qualified=True).checks[0], verdict=verdict)
    elif worst(c.verdict for c in checked.checks) is not Verdict.FAIL and (
        state := _state(context)
    ):
        first = replace(first, summary=f"It {state}, but {why}. {first.summary}")
    return replace(tests, checks=(first, *others))


def shortfall(
    routes: Sequence[RouteResult],
    files: Sequence[FileLines],
    idle: Sequence[str],
    *,
    smokes: bool = False,
) -> str:
    """Why the running program does not speak for a change. Empty if it does."""
    if not (smokes or any(route.status is RouteStatus.WORKED for route in routes)):
        return _NOTHING
    for route in routes:
        failed = route.status in (RouteStatus.BROKEN, RouteStatus.BROKEN_BEFORE)
        if route.changed and (failed or route.cause in _FAILED):
            return f"{route.route} did not work"
    if idle:
        return f"not all that changed in {idle[0]} was seen to run"
    if 2 * sum(file.ran for file in files) < sum(file.changed for file in files):
        return "under half of the changed lines ran"
    return ""


def _passed(context: Context, name: str) -> bool:
    """Of a configured command. One that was broken before has a finding."""
    done = context.results.get(name, Result())
    return [check.verdict for check in done.checks] == [Verdict.PASS] and not done.findings


def _state(context: Context) -> str:
    checked = context.checked
    starts = any(route.status is RouteStatus.WORKED for route in checked.routes)
    builds = [gate.status for gate in checked.gates if gate.kind is GateKind.BUILD]
    is_built = set(builds) == {GateStatus.PASSED} or _passed(context, "build")
    return " and ".join(["builds"] * is_built + ["starts"] * starts)
