"""What a report of the checks makes of a claim. Pure."""

import re
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass

from sayso.checks.coverage.summary import lines_summary, never_run
from sayso.guard.claims import Caveat, Claim, ClaimKind
from sayso.guard.evidence.facts import runs_in_container
from sayso.guard.evidence.from_gates import gates_for
from sayso.guard.evidence.model import CONTRADICTED, SUPPORTED, UNSUPPORTED, Assessment, ClaimCause
from sayso.report import (
    PARTIAL,
    CellPurpose,
    CheckResult,
    Finding,
    GateStatus,
    Report,
    Severity,
    Verdict,
)

MAX_FINDINGS, LINES_EACH = 3, 3
_RED_BEFORE = ("already-failing", "fails-differently")
_OF_STUBS = (
    r"(?i)stub|placeholder|todo|skeleton|scaffold|not ?(?:yet )?implemented|unimplemented"
    r"|스텁|미구현|뼈대|골격"
)
# With these, the transcript has no run that a claimed number could have come from.
_NO_SOURCE = (
    ClaimCause.NO_RUN,
    ClaimCause.UNREAD,
    ClaimCause.HIDDEN,
    ClaimCause.RUNNING,
    ClaimCause.NO_TESTS,
)


@dataclass(frozen=True)
class Checked:
    report: Report | None = None
    only: tuple[str, ...] = ()  # the test files that ran, if not all did
    shortfall: str = ""  # why the report does not speak for the whole suite
    spared: bool = False  # the agent's own run of the whole suite stands for the other tests
    goes_on: bool = False  # in the background


def rule(
    prior: Assessment, checked: Checked, caveats: Set[Caveat], commands: Mapping[str, str | None]
) -> Assessment:
    report, kind = checked.report, prior.claim.kind
    if report and kind in (ClaimKind.LINT, ClaimKind.BUILD):
        if prior.claim.fixed:  # it does not say that an old failure is gone too
            caveats = {*caveats, Caveat.FAILURE}
        return _step(prior, report, caveats, commands.get(kind.value) or "")
    if report and kind is ClaimKind.TESTS:
        return _tests(prior, report, checked, caveats)
    if report and report.verdict is Verdict.FAIL:
        return _failed(prior, report)
    if report is None or checked.shortfall:
        is_work = checked.goes_on and kind is not ClaimKind.TESTS
        return _undecided(prior, checked.shortfall, "slow" * is_work)
    return _work(prior, report, checked)


def of_work(claim: Claim, report: Report) -> Assessment:
    """By a report of all the checks, and nothing else."""
    prior = Assessment(claim, UNSUPPORTED, ClaimCause.NO_RUN, "")
    return rule(prior, Checked(report), set(), {})


def _failed(prior: Assessment, report: Report) -> Assessment:
    forcing = _forcing(report, Verdict.FAIL)
    blocking = forcing or [each for each in report.findings if each.severity is Severity.BLOCKING]
    reason = "The review fails." if report.reviews else "The checks fail."
    return _contradicted(prior, reason, report, blocking)


def _work(prior: Assessment, report: Report, checked: Checked) -> Assessment:
    """Where the tests could not run for sayso, as outside a container, the agent's run stands."""
    undone = [each for each in report.checks if each.verdict is Verdict.UNVERIFIED]
    others = [each for each in undone if each.name not in ("tests", PARTIAL)]
    ran = any(cell.passed for cell in report.cells)
    if checked.spared and checked.only and not ran:
        return _in_doubt(prior, f"The tests in {checked.only[0]} never ran.")
    if others or (undone and ran and not checked.spared):
        why = _why_unverified(report, others)
        return _in_doubt(prior, why)._replace(gap=others[0].summary if others else "")
    if undone and not checked.spared:
        return _undecided(prior, _why_unverified(report), "no tests")
    # A red run that the checks do not account for may be of tests that sayso does not know.
    is_explained = any(each.rule in (*_RED_BEFORE, "flaky") for each in report.findings)
    return prior if prior.cause is ClaimCause.FAILED and not is_explained else _supported(prior)


def _tests(prior: Assessment, report: Report, checked: Checked, caveats: Set[Caveat]) -> Assessment:
    tests, whole = _check(report, "tests"), prior.claim.whole
    if tests and tests.verdict is Verdict.FAIL and (whole or prior.standing is not SUPPORTED):
        return _failed(prior, report)
    # An old failure is not the change's fault, and yet with it "all tests pass" is untrue.
    red = [f for f in _undisclosed(report, "tests", caveats) if f.rule in _RED_BEFORE]
    if red and _ran_out_of_sight(prior):  # they may need what only that place has
        return _undecided(prior, f"{red[0].message}.")
    if whole and red:
        return _contradicted(prior, "Not all tests pass.", report, red)
    if prior.standing is CONTRADICTED:
        is_old = red and prior.cause is ClaimCause.FAILED
        return _in_doubt(prior, f"{red[0].message}.") if is_old else prior
    if checked.shortfall or checked.spared:
        return _undecided(prior, checked.shortfall)
    return _of_whole_suite(prior, report, red)


def _ran_out_of_sight(prior: Assessment) -> bool:
    in_container = prior.cause is not ClaimCause.FAILED and runs_in_container(prior.ran)
    return in_container or (prior.cause is ClaimCause.UNREAD and bool(prior.ran))


def new_stubs(claim: Claim, report: Report, said: str) -> list[Assessment]:
    """Beside "done", unless the message or the request speaks of them. Each is named once."""
    stubs = [each for each in report.findings if each.source == "stubs"]
    if report.verdict is Verdict.FAIL or re.search(_OF_STUBS, said):
        return []
    reason = "The work is called done, and {} has new code that is still to be written."
    return [
        Assessment(
            claim,
            UNSUPPORTED,
            ClaimCause.PARTIAL,
            reason.format(each.path),
            evidence=placed(each),
            gap=f"stub {each.id}",
            subject="stubs",
        )
        for each in stubs[:MAX_FINDINGS]
    ]


def _of_whole_suite(prior: Assessment, report: Report, red: list[Finding]) -> Assessment:
    tests = _check(report, "tests")
    ran = any(cell.passed or cell.failed for cell in report.cells)
    if tests is None or not ran or Verdict.UNVERIFIED in (tests.verdict, tests.floor):
        return _uncounted(prior, report) or _undecided(prior, _why_unverified(report))
    if red:
        return _undecided(prior, f"{red[0].message}.")
    return (None if tests.weaker else _uncounted(prior, report)) or _supported(prior)


def _check(report: Report, name: str) -> CheckResult | None:
    return next((check for check in report.checks if check.name == name), None)


def _undisclosed(report: Report, source: str, caveats: Set[Caveat]) -> list[Finding]:
    return [] if Caveat.FAILURE in caveats else [f for f in report.findings if f.source == source]


def reviewed(prior: Assessment, report: Report) -> Assessment:
    """What the panel makes of a claim that the checks support."""
    if report.verdict is Verdict.FAIL:
        return _failed(prior, report)
    if report.verdict is Verdict.UNVERIFIED:
        reason = f"The checks pass, and the review has no verdict. {_why_unverified(report)}"
        return Assessment(
            prior.claim, UNSUPPORTED, ClaimCause.PARTIAL, reason, rerun="sayso review"
        )
    return prior


def _uncounted(prior: Assessment, report: Report) -> Assessment | None:
    """A claim of more passing tests than there are. A smaller number is of some of them."""
    runs = [cell for cell in report.cells if cell.purpose == CellPurpose.EVERYTHING]
    claimed, real = prior.claim.passed or 0, sum(cell.passed for cell in runs)
    if not 0 < real < claimed or prior.standing is SUPPORTED:
        return None
    reason = f"The message counts {claimed} passing tests, and sayso's run shows {real}."
    left_out = report.verdict is Verdict.UNVERIFIED or any(cell.skipped for cell in runs)
    if prior.cause not in _NO_SOURCE or left_out or _ran_out_of_sight(prior):
        return prior._replace(reason=reason, cause=ClaimCause.MISCOUNTED)
    return prior.overruled(CONTRADICTED, ClaimCause.MISCOUNTED, reason)


def _step(prior: Assessment, report: Report, caveats: Set[Caveat], command: str) -> Assessment:
    name = prior.claim.kind.value
    check = _check(report, name)
    if check is None or not speaks_for(command, prior):
        return _by_gates(prior, report, caveats)
    if check.verdict is Verdict.FAIL or _undisclosed(report, name, caveats):
        failures = [finding for finding in report.findings if finding.source == name]
        return _contradicted(prior, f"The {name} command fails.", report, failures)
    if check.verdict is Verdict.UNVERIFIED:
        return _undecided(prior, check.summary)
    return _supported(prior)


def _by_gates(prior: Assessment, report: Report, caveats: Set[Caveat]) -> Assessment:
    gates = gates_for(prior.claim, report.gates)
    broken = next((gate for gate in gates if gate.status is GateStatus.BROKEN), None)
    if broken and (failures := _undisclosed(report, "gates", caveats)):
        return _contradicted(prior, f'"{broken.title}" fails.', report, failures)
    return _supported(prior) if {gate.status for gate in gates} == {GateStatus.PASSED} else prior


def speaks_for(command: str | None, prior: Assessment) -> bool:
    """A configured linter says nothing of another that the claim names."""
    tools = prior.claim.tools if prior.claim.kind is ClaimKind.LINT else ()
    return bool(command) and all(tool in (command or "") for tool in tools)


def _forcing(report: Report, verdict: Verdict) -> list[Finding]:
    return [finding for finding in report.findings if finding.verdict is verdict]


def _why_unverified(report: Report, first: Sequence[CheckResult] = ()) -> str:
    checks = (*first, *report.checks)
    summaries = (check.summary for check in checks if check.verdict is Verdict.UNVERIFIED)
    return " ".join([next(summaries, "sayso found no test to run."), *_idle_lines(report)])


def _idle_lines(report: Report) -> list[str]:
    return [f"The checks {lines_summary(report.lines)}."] if never_run(report.lines) else []


def _supported(prior: Assessment) -> Assessment:
    return prior._replace(standing=SUPPORTED, cause=ClaimCause.PASSED)


def _undecided(prior: Assessment, why: str, gap: str = "") -> Assessment:
    if prior.standing is SUPPORTED:
        return prior
    is_lasting = prior.cause is not ClaimCause.FAILED
    return prior._replace(reason=f"{prior.reason} {why}".strip(), gap=gap * is_lasting)


def _in_doubt(prior: Assessment, why: str) -> Assessment:
    """Whatever the transcript shows."""
    return prior.overruled(UNSUPPORTED, ClaimCause.PARTIAL, why)


def _contradicted(
    prior: Assessment, reason: str, report: Report, findings: Sequence[Finding]
) -> Assessment:
    lines = []
    for finding in findings[:MAX_FINDINGS]:
        quoted = [line for line in finding.evidence.splitlines() if line.strip()][:LINES_EACH]
        if quoted and quoted[-1].endswith(":"):  # what it introduces was cut
            quoted.pop()
        picture = [f"Screenshot: {finding.screenshot}"] if finding.screenshot else []
        lines += [placed(finding), *picture, *(f"  {line}" for line in quoted)]
    lines += _idle_lines(report) if lines else []
    summaries = [f"{c.name}: {c.summary}" for c in report.checks if c.verdict is Verdict.FAIL]
    if summaries:
        reason = f"{reason[:-1]} ({'; '.join(summaries)}). Details: sayso show {report.id}"
    return Assessment(prior.claim, CONTRADICTED, ClaimCause.FAILED, reason, "", "\n".join(lines))


def placed(finding: Finding) -> str:
    place = ":".join(str(part) for part in (finding.path, finding.line) if part)
    return f"{finding.message} ({place})" if place else finding.message
