"""The two-by-two: old and new code against old and new tests, for about the cost of one run."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from msgspec.structs import replace

from sayso import process
from sayso.checks.context import Context, Later
from sayso.checks.kinds import FileKind
from sayso.checks.regression.edits import Edits
from sayso.checks.regression.evidence import Evidence
from sayso.checks.regression.expectations import in_a_refactor
from sayso.checks.regression.fail_before import judge_fail_before
from sayso.checks.regression.failures import judge_failures
from sayso.checks.regression.from_junit import reported_results
from sayso.checks.regression.gaps import NO_COMMAND, find_gaps
from sayso.checks.regression.ignored_files import judge_ignored_files
from sayso.checks.regression.matrix import HEAD, Matrix, fill_in
from sayso.checks.regression.old_tests import judge_old_tests
from sayso.checks.regression.reruns import run_again
from sayso.checks.regression.results import EVERYTHING, Results, Selection
from sayso.checks.regression.watched import clear_of_blame, undisturbed
from sayso.checks.session import HeadSession, TreeSession
from sayso.report import CellPurpose, Finding, Intent, Result, Verdict, count, result, unverified
from sayso.runners.base import Outcome, Suite

NAME = "tests"
MAX_FINDINGS_OF_A_RULE = 50
# Is given the head's session, its suites and the run of its tests, and gives that run's results.
Watch = Callable[[TreeSession, Mapping[str, Suite], Callable[[], Results]], Results]


def watchers(_: Context) -> list[Watch]:
    """An earlier check adds to `context.shared(watchers)` to see the head's tests run."""
    return []


def check(context: Context) -> Result | Later:
    if context.only_prose:
        return result(NAME, "only prose changed, so no test was run", qualified=True)
    matrix, settings = Matrix.of(context), context.config.checks
    session = context.shared(HeadSession).open()
    run: Callable[[], Results] = partial(_new_code_new_tests, matrix, session)
    for watch in context.shared(watchers):
        run = partial(watch, session, matrix.new_suites, run)
    with ThreadPoolExecutor(1) as beside, process.stopping_workers():
        # Listing runs no test, so it can go beside the run, unless it needs the same services.
        shares_services = settings.setup or settings.teardown
        listing = matrix.listing if shares_services else beside.submit(matrix.listing).result
        return partial(_compare, matrix, run(), listing)


def _new_code_new_tests(matrix: Matrix, session: TreeSession) -> Results:
    options = matrix.context.options
    if options.junit:
        return reported_results(matrix, session)
    if options.only:
        return matrix.run(session, HEAD, CellPurpose.NEAREST, Selection.of([], options.only))
    return matrix.run(session, HEAD, CellPurpose.EVERYTHING, EVERYTHING)


def _compare(matrix: Matrix, head: Results, listing: Callable[[], Results]) -> Result:
    context = matrix.context
    if not matrix.new_suites:
        needed = context.code or FileKind.TEST in context.kinds.values()
        return unverified(NAME, NO_COMMAND) if needed else Result()
    head, listed = undisturbed(matrix, head), listing()
    has_cases = {test.path or "" for test in (*head.tests.values(), *listed.tests.values())}
    evidence = Evidence(Edits(context.change, context.kinds, has_cases), head, listed)
    run_again(matrix, evidence)
    clear_of_blame(matrix, evidence)
    if not head.shows_nothing:
        fill_in(matrix, evidence)
    return judge(matrix, evidence) + Result(cells=tuple(matrix.done))


def judge(matrix: Matrix, evidence: Evidence) -> Result:
    context = matrix.context
    findings = [*judge_failures(context, evidence), *judge_old_tests(context.code, evidence)]
    if context.options.intent is Intent.REFACTOR:
        findings = list(in_a_refactor(findings, evidence))
    reasons, aside = find_gaps(context, matrix.new_suites, evidence)
    if not _fails(findings):
        findings += judge_ignored_files(matrix, evidence.head)
    summary = _summary(evidence, findings) + (" (a partial run)" if context.options.only else "")
    brief = ""
    if not _fails(findings):
        stopped = [finding.message for finding in findings if finding.rule == "could-not-run"]
        summary = " ".join([*stopped[:1], *reasons]) or summary
        brief = " ".join(["Not every test could run.", *reasons]) if stopped else ""
    floor, weaker = Verdict.UNVERIFIED if reasons else Verdict.PASS, evidence.head.by_exit_status
    shown = _capped(findings)
    judged = result(NAME, summary, shown, aside, floor=floor, weaker=weaker, brief=brief)
    return judged + _proof(context, evidence, judged)


def _proof(context: Context, evidence: Evidence, tests: Result) -> Result:
    """Where tests could not run, their absence from the proof is not the author's fault."""
    intent, passed = context.options.intent, tests.checks[0].verdict is Verdict.PASS
    wanted = context.code and passed and intent is not Intent.REFACTOR
    return judge_fail_before(evidence, intent) if wanted else Result()


def _fails(findings: list[Finding]) -> bool:
    return any(finding.verdict is Verdict.FAIL for finding in findings)


def _summary(evidence: Evidence, findings: list[Finding]) -> str:
    rules = Counter(finding.rule for finding in findings if finding.verdict is not Verdict.PASS)
    parts = _counts(evidence, broke=rules["regression"])
    if hidden := sum(number for rule, number in rules.items() if rule.endswith("-test")):
        verb = "holds" if hidden == 1 else "hold"
        parts.append(f"but {count(hidden, 'old test')} no longer {verb}")
    if unloaded := len(evidence.head.load_errors):
        parts.append(f"{count(unloaded, 'file')} did not load")
    return ", ".join(parts)


def _counts(evidence: Evidence, broke: int) -> list[str]:
    head, flaky = evidence.head, len(evidence.recovered)
    failed = len(head.red) - flaky
    if all(run.exit_status_only for run in head.runs.values()):
        return [f"the command {'fails' if failed else 'passes'}, by its exit status alone"]
    if broke:
        return [f"{broke:,} of {len(head.tests):,} broke"]
    others = {"failed": failed, "flaky": flaky, "skipped": len(head.where(Outcome.SKIPPED))}
    passed = f"{len(head.where(Outcome.PASSED)):,} passed"
    return [passed, *(f"{number:,} {word}" for word, number in others.items() if number)]


def _capped(findings: Iterable[Finding]) -> Iterator[Finding]:
    groups: dict[tuple[str, Verdict], list[Finding]] = {}
    for finding in findings:
        groups.setdefault((finding.rule, finding.verdict), []).append(finding)
    for group in groups.values():
        yield from group[:MAX_FINDINGS_OF_A_RULE]
        if rest := group[MAX_FINDINGS_OF_A_RULE:]:
            more = f"and {len(rest):,} more like it"
            yield replace(rest[0], message=more, evidence="", path=None, line=None, subject=more)
