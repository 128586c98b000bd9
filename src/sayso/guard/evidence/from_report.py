"""What a report of the checks makes of a claim. Pure."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass

from sayso.checks.coverage.summary import lines_summary, never_run
from sayso.guard.claims import Caveat, ClaimKind
from sayso.guard.evidence.model import CONTRADICTED, SUPPORTED, UNSUPPORTED, Assessment, ClaimCause
from sayso.render.accept import at_a_terminal
from sayso.report import CellPurpose, CheckResult, Finding, Report, Severity, Verdict

MAX_FINDINGS, LINES_EACH = 3, 3
_RED_BEFORE = ("already-failing", "fails-differently")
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


def rule(
    prior: Assessment, checked: Checked, caveats: Set[Caveat], commands: Mapping[str, str | None]
) -> Assessment:
    report, kind = checked.report, prior.claim.kind
    if report is None:
        return _undecided(prior, checked.shortfall)
    if kind in (ClaimKind.LINT, ClaimKind.BUILD):
        return _step(prior, report, caveats, commands.get(kind.value) or "")
    if report.verdict is Verdict.FAIL:
        return _contradicted(prior, "The checks fail.", report, _forcing(report, Verdict.FAIL))
    if kind is ClaimKind.TESTS:
        return _tests(prior, report, checked.shortfall, caveats)
    if checked.shortfall or report.verdict is Verdict.UNVERIFIED:
        return _undecided(prior, checked.shortfall or _why_unverified(report))
    return _supported(prior)


def _tests(prior: Assessment, report: Report, shortfall: str, caveats: Set[Caveat]) -> Assessment:
    # An old failure is not the change's fault, and yet with it "all tests pass" is untrue.
    red = [f for f in _undisclosed(report, "tests", caveats) if f.rule in _RED_BEFORE]
    if prior.claim.whole and red:
        return _contradicted(prior, "Not all tests pass.", report, red)
    if shortfall:
        return _undecided(prior, shortfall)
    return _of_whole_suite(prior, report, red)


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
        blocking = [each for each in report.findings if each.severity is Severity.BLOCKING]
        return _contradicted(prior, "The review fails.", report, blocking)
    if report.verdict is Verdict.UNVERIFIED:
        reason = f"The checks pass, and the review has no verdict. {_why_unverified(report)}"
        return Assessment(
            prior.claim, UNSUPPORTED, ClaimCause.PARTIAL, reason, rerun="sayso review"
        )
    return prior


def left_to_a_person(report: Report) -> list[str]:
    """For the person alone: the agent is never told how a refusal is overruled."""
    refused = report.verdict in (Verdict.FAIL, Verdict.NEEDS_HUMAN)
    advice = at_a_terminal(report).lines() if refused else []
    if report.verdict is Verdict.FAIL and advice:
        advice[0] = f"Run {report.id} fails. {advice[0]}"
    lines = [*_to_look_at(report), *advice]
    return ["\n".join(lines)] if lines else []


def _to_look_at(report: Report) -> list[str]:
    found = _forcing(report, Verdict.NEEDS_HUMAN)
    found += [finding for finding in report.findings if finding.rule == "rewritten-test"]
    lines = [f"  {_placed(finding)}" for finding in found[:MAX_FINDINGS]]
    lines = lines or [f"  {c.summary}" for c in report.checks if c.verdict is Verdict.NEEDS_HUMAN]
    if len(found) > MAX_FINDINGS:
        lines.append(f"  and {len(found) - MAX_FINDINGS} more")
    needed = found or report.verdict is Verdict.NEEDS_HUMAN
    return [f'This needs your eye ("sayso show {report.id}"):', *lines] if needed else []


def _uncounted(prior: Assessment, report: Report) -> Assessment | None:
    """A claim of more passing tests than there are. A smaller number is of some of them."""
    runs = [cell for cell in report.cells if cell.purpose == CellPurpose.EVERYTHING]
    claimed, real = prior.claim.passed or 0, sum(cell.passed for cell in runs)
    if not 0 < real < claimed or prior.standing is SUPPORTED:
        return None
    reason = f"The message counts {claimed} passing tests, and sayso's run shows {real}."
    left_out = report.verdict is Verdict.UNVERIFIED or any(cell.skipped for cell in runs)
    if prior.cause not in _NO_SOURCE or left_out:
        return prior._replace(reason=reason, cause=ClaimCause.MISCOUNTED)
    return prior.overruled(CONTRADICTED, ClaimCause.MISCOUNTED, reason)


def _step(prior: Assessment, report: Report, caveats: Set[Caveat], command: str) -> Assessment:
    name = prior.claim.kind.value
    check = _check(report, name)
    if check is None or not speaks_for(command, prior):
        return prior
    if check.verdict is Verdict.FAIL or _undisclosed(report, name, caveats):
        failures = [finding for finding in report.findings if finding.source == name]
        return _contradicted(prior, f"The {name} command fails.", report, failures)
    if check.verdict is Verdict.UNVERIFIED:
        return _undecided(prior, check.summary)
    return _supported(prior)


def speaks_for(command: str | None, prior: Assessment) -> bool:
    """A configured linter says nothing of another that the claim names."""
    tools = prior.claim.tools if prior.claim.kind is ClaimKind.LINT else ()
    return bool(command) and all(tool in (command or "") for tool in tools)


def _forcing(report: Report, verdict: Verdict) -> list[Finding]:
    return [finding for finding in report.findings if finding.verdict is verdict]


def _why_unverified(report: Report) -> str:
    summaries = (check.summary for check in report.checks if check.verdict is Verdict.UNVERIFIED)
    return " ".join([next(summaries, "sayso found no test to run."), *_idle_lines(report)])


def _idle_lines(report: Report) -> list[str]:
    return [f"The checks {lines_summary(report.lines)}."] if never_run(report.lines) else []


def files_never_run(report: Report) -> list[str]:
    """For the person, of a pass. A branch that was not taken is too common to speak up for."""
    is_idle = any(file.never_run and not file.ran for file in report.lines)
    return _idle_lines(report) if is_idle and report.verdict is Verdict.PASS else []


def _supported(prior: Assessment) -> Assessment:
    return prior._replace(standing=SUPPORTED, cause=ClaimCause.PASSED)


def _undecided(prior: Assessment, why: str) -> Assessment:
    if prior.standing is SUPPORTED:
        return prior
    return prior._replace(reason=f"{prior.reason} {why}".strip())


def _contradicted(
    prior: Assessment, reason: str, report: Report, findings: Sequence[Finding]
) -> Assessment:
    lines = []
    for finding in findings[:MAX_FINDINGS]:
        quoted = [line for line in finding.evidence.splitlines() if line.strip()][:LINES_EACH]
        if quoted and quoted[-1].endswith(":"):  # what it introduces was cut
            quoted.pop()
        picture = [f"  Screenshot: {finding.screenshot}"] if finding.screenshot else []
        lines += [_placed(finding), *picture, *(f"  {line}" for line in quoted)]
    lines += _idle_lines(report) if lines else []
    summaries = [f"{c.name}: {c.summary}" for c in report.checks if c.verdict is Verdict.FAIL]
    if summaries:
        reason = f"{reason[:-1]} ({'; '.join(summaries)}). Details: sayso show {report.id}"
    return prior.overruled(CONTRADICTED, ClaimCause.FAILED, reason, "\n".join(lines))


def _placed(finding: Finding) -> str:
    place = ":".join(str(part) for part in (finding.path, finding.line) if part)
    return f"{finding.message} ({place})" if place else finding.message
