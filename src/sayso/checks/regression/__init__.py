"""The two-by-two: old and new code against old and new tests, for about the cost of one run."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor

from msgspec.structs import replace

from sayso import process, runners
from sayso.checks.commands import AFTER_TESTS, judge_commands
from sayso.checks.context import Context
from sayso.checks.kinds import FileKind
from sayso.checks.regression.cells import Cells, labelled
from sayso.checks.regression.edits import Edits
from sayso.checks.regression.evidence import Evidence
from sayso.checks.regression.fail_before import judge_fail_before
from sayso.checks.regression.failures import judge_failures
from sayso.checks.regression.from_junit import reported_results
from sayso.checks.regression.gaps import NO_COMMAND, find_gaps
from sayso.checks.regression.ignored_files import judge_ignored_files
from sayso.checks.regression.matrix import HEAD, gather, run_again
from sayso.checks.regression.old_tests import judge_old_tests
from sayso.checks.regression.removed_names import Subjects
from sayso.checks.regression.results import EVERYTHING, Results, Selection
from sayso.checks.regression.reverts import Reverts
from sayso.checks.session import TreeSession, visit
from sayso.report import Finding, Intent, Result, Severity, Verdict, count, result, unverified
from sayso.runners.base import Outcome, Suite

MAX_FINDINGS_OF_A_RULE = 50
# Is given the head's visit, its suites and the run of its tests, and gives that run's results.
Watch = Callable[[TreeSession, Mapping[str, Suite], Callable[[], Results]], Results]


def check(context: Context, watch: Watch = lambda here, suites, run: run()) -> Result:
    change, settings = context.change, context.config.checks
    if all(kind is FileKind.PROSE for kind in context.kinds.values()):
        skipped = result("tests", "only prose changed, so no test was run", qualified=True)
        return skipped + _lint_prose(context)
    old, new = (labelled(runners.find_suites(t, settings)) for t in (change.base, change.head))
    # A suite that the change makes undetectable is still run.
    cells = Cells(old, new | {label: s for label, s in old.items() if not _replaced(s, new)})
    with (
        ThreadPoolExecutor(1) as beside,
        process.stopping_workers(),
        visit(context, change.head, "new code") as here,
    ):
        # Listing runs no test, so it can go beside the run, unless it needs the same services.
        listing = (
            None if settings.setup or settings.teardown else beside.submit(_list, context, cells)
        )
        head = watch(here, cells.new_suites, lambda: _new_code_new_tests(context, cells, here))
        for name in AFTER_TESTS:
            here.step(name)
    commands = judge_commands(context, here.steps)
    if not cells.new_suites:
        needed = context.code or FileKind.TEST in context.kinds.values()
        return (unverified("tests", NO_COMMAND) if needed else Result()) + commands
    listed = listing.result() if listing else _list(context, cells)
    has_cases = {test.path or "" for run in (head, listed) for test in run.tests.values()}
    seen = Evidence(Edits(change, context.kinds, has_cases), head, listed)
    run_again(context, cells, seen)
    if head.tests or head.load_errors or not all(run.problem for run in head.runs.values()):
        gather(context, cells, seen)
    return _judge(context, cells, seen) + commands + Result(cells=tuple(cells.done))


def _lint_prose(context: Context) -> Result:
    """A build or a linter may read what no test does."""
    if not (context.config.checks.build or context.config.checks.lint):
        return Result()
    with visit(context, context.change.head, "new code") as here:
        here.step("lint")
    return judge_commands(context, here.steps)


def _new_code_new_tests(context: Context, cells: Cells, here: TreeSession) -> Results:
    if context.options.junit:
        return reported_results(context, cells, here)
    if context.options.only:
        return cells.run(here, HEAD, "the nearest", Selection.of([], context.options.only))
    return cells.run(here, HEAD, "everything", EVERYTHING)


def _replaced(suite: Suite, new: Mapping[str, Suite]) -> bool:
    return any(other.root == suite.root and other.runner is suite.runner for other in new.values())


def _list(context: Context, cells: Cells) -> Results:
    if context.options.only or not cells.old_suites:
        return Results()
    with visit(context, context.change.base, "old code") as here:
        return cells.list(here)


def _judge(context: Context, cells: Cells, seen: Evidence) -> Result:
    subjects, reverts = Subjects(context.code), Reverts(context.change, context.code)
    findings = [*judge_failures(context, seen), *judge_old_tests(seen, subjects, reverts)]
    reasons, aside = find_gaps(context, cells.new_suites, seen)
    if all(finding.verdict is not Verdict.FAIL for finding in findings):
        findings += judge_ignored_files(context, cells, seen.head)
    blocked = any(finding.verdict is Verdict.FAIL for finding in findings)
    by_status = any(run.exit_status_only for run in seen.head.runs.values())
    summary = _summary(seen, findings) + (" (a partial run)" if context.options.only else "")
    stopped = [finding.message for finding in findings if finding.rule == "could-not-run"]
    judged = result(
        "tests",
        summary if blocked else " ".join([*stopped[:1], *reasons]) or summary,
        _capped(findings),
        aside,
        floor=Verdict.UNVERIFIED if reasons else Verdict.PASS,
        weaker=by_status,
        brief=" ".join(["Not every test could run.", *reasons]) if stopped and not blocked else "",
    )
    wants_proof = context.code and context.options.intent is not Intent.REFACTOR
    # Where tests could not run, their absence from the proof is not the author's fault.
    if wants_proof and not reasons and all(f.verdict is Verdict.PASS for f in findings):
        judged += judge_fail_before(seen, context.options.intent)
    return judged


def _summary(seen: Evidence, findings: list[Finding]) -> str:
    rules = Counter(finding.rule for finding in findings if finding.severity is Severity.BLOCKING)
    total, broke, flaky = len(seen.head.tests), rules.pop("regression", 0), seen.recovered
    if all(run.exit_status_only for run in seen.head.runs.values()):
        ends = "fails" if len(seen.head.red) > len(flaky) else "passes"
        parts = [f"the command {ends}, by its exit status alone"]
    elif broke:
        parts = [f"{broke:,} of {total:,} broke"]
    else:
        others = {
            "failed": [test for test in seen.head.red if test not in flaky],
            "flaky": flaky,
            "skipped": seen.head.where(Outcome.SKIPPED),
        }
        parts = [f"{len(seen.head.where(Outcome.PASSED)):,} passed"]
        parts += [f"{len(tests):,} {word}" for word, tests in others.items() if tests]
    hidden = sum(number for rule, number in rules.items() if rule.endswith("-test"))
    if hidden:
        parts.append(
            f"but {count(hidden, 'old test')} no longer {'holds' if hidden == 1 else 'hold'}"
        )
    if unloaded := len(seen.head.load_errors):
        parts.append(f"{count(unloaded, 'file')} did not load")
    return ", ".join(parts)


def _capped(findings: Iterable[Finding]) -> Iterator[Finding]:
    groups: dict[tuple[str, Verdict], list[Finding]] = {}
    for finding in findings:
        groups.setdefault((finding.rule, finding.verdict), []).append(finding)
    for group in groups.values():
        yield from group[:MAX_FINDINGS_OF_A_RULE]
        if rest := group[MAX_FINDINGS_OF_A_RULE:]:
            more = f"and {len(rest):,} more like it"
            yield replace(rest[0], message=more, evidence="", path=None, line=None, subject=more)
