"""What a report of the checks makes of a claim. Pure."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass

from sayso.guard.claims import Caveat, ClaimKind
from sayso.guard.evidence import Assessment, ClaimCause, ClaimStatus
from sayso.render.accept import at_a_terminal
from sayso.report import Finding, Report, Severity, Verdict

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
    judgement: Assessment, checked: Checked, owned: Set[Caveat], commands: Mapping[str, str | None]
) -> Assessment:
    report, kind = checked.report, judgement.claim.kind
    if report is None:
        return _open(judgement, checked.shortfall)
    if kind in (ClaimKind.LINT, ClaimKind.BUILD):
        return _step(judgement, report, owned, commands.get(kind.value) or "")
    if report.verdict is Verdict.FAIL:
        return _false(judgement, "The checks fail.", report, _forcing(report, Verdict.FAIL))
    red = [f for f in report.findings if f.source == "tests" and f.rule in _RED_BEFORE]
    # An old failure is not the change's fault, and yet with it "all tests pass" is untrue.
    if kind is ClaimKind.TESTS and judgement.claim.whole and red and Caveat.FAILURE not in owned:
        return _false(judgement, "Not all tests pass.", report, red)
    tests = next((check for check in report.checks if check.name == "tests"), None)
    if checked.shortfall:
        return _open(judgement, checked.shortfall)
    if kind is not ClaimKind.TESTS and report.verdict is not Verdict.UNVERIFIED:
        return _true(judgement)
    if tests is None or not report.cells or Verdict.UNVERIFIED in (tests.verdict, tests.floor):
        return _uncounted(judgement, report) or _open(judgement, _why_unverified(report))
    if kind is not ClaimKind.TESTS:
        return _open(judgement, _why_unverified(report))
    if red and Caveat.FAILURE not in owned:
        return _open(judgement, f"{red[0].message}.")
    return (None if tests.weaker else _uncounted(judgement, report)) or _true(judgement)


def reviewed(judgement: Assessment, report: Report) -> Assessment:
    """What the panel makes of a claim that the checks support."""
    if report.verdict is Verdict.FAIL:
        blocking = [each for each in report.findings if each.severity is Severity.BLOCKING]
        return _false(judgement, "The review fails.", report, blocking)
    if report.verdict is Verdict.UNVERIFIED:
        return judgement._replace(
            standing=ClaimStatus.UNSUPPORTED,
            cause=ClaimCause.PARTIAL,
            reason=f"The checks pass, and the review has no verdict. {_why_unverified(report)}",
            ran="",
            evidence="",
            rerun="sayso review",
        )
    return judgement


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
    if not found and report.verdict is not Verdict.NEEDS_HUMAN:
        return []
    lines = [f"  {_placed(finding)}" for finding in found[:MAX_FINDINGS]]
    if not found:
        lines = [f"  {c.summary}" for c in report.checks if c.verdict is Verdict.NEEDS_HUMAN]
    if len(found) > MAX_FINDINGS:
        lines.append(f"  and {len(found) - MAX_FINDINGS} more")
    return [f'This needs your eye ("sayso show {report.id}"):', *lines]


def _uncounted(judgement: Assessment, report: Report) -> Assessment | None:
    """A claim of more passing tests than there are. A smaller number is of some of them."""
    runs = [cell for cell in report.cells if cell.purpose == "everything"]
    claimed, real = judgement.claim.passed or 0, sum(cell.passed for cell in runs)
    if not real or claimed <= real or judgement.standing is ClaimStatus.SUPPORTED:
        return None
    reason = f"The message counts {claimed} passing tests, and sayso's run shows {real}."
    elsewhere = report.verdict is Verdict.UNVERIFIED or any(cell.skipped for cell in runs)
    if judgement.cause not in _NO_SOURCE or elsewhere:
        return judgement._replace(reason=reason, cause=ClaimCause.MISCOUNTED)
    return judgement._replace(
        standing=ClaimStatus.CONTRADICTED,
        cause=ClaimCause.MISCOUNTED,
        reason=reason,
        ran="",
        evidence="",
    )


def _step(judgement: Assessment, report: Report, owned: Set[Caveat], command: str) -> Assessment:
    name = judgement.claim.kind.value
    check = next((check for check in report.checks if check.name == name), None)
    if check is None or not speaks_for(command, judgement):
        return judgement
    failures = [finding for finding in report.findings if finding.source == name]
    if check.verdict is Verdict.FAIL or (failures and Caveat.FAILURE not in owned):
        return _false(judgement, f"The {name} command fails.", report, failures)
    if check.verdict is Verdict.UNVERIFIED:
        return _open(judgement, check.summary)
    return _true(judgement)


def speaks_for(command: str | None, judgement: Assessment) -> bool:
    """A configured linter says nothing of another that the claim names."""
    tools = judgement.claim.tools if judgement.claim.kind is ClaimKind.LINT else ()
    return bool(command) and all(tool in (command or "") for tool in tools)


def _forcing(report: Report, verdict: Verdict) -> list[Finding]:
    return [finding for finding in report.findings if finding.verdict is verdict]


def _why_unverified(report: Report) -> str:
    summaries = (check.summary for check in report.checks if check.verdict is Verdict.UNVERIFIED)
    return next(summaries, "sayso found no test to run.")


def _true(judgement: Assessment) -> Assessment:
    return judgement._replace(standing=ClaimStatus.SUPPORTED, cause=ClaimCause.PASSED)


def _open(judgement: Assessment, why: str) -> Assessment:
    if judgement.standing is ClaimStatus.SUPPORTED:
        return judgement
    return judgement._replace(reason=f"{judgement.reason} {why}".strip())


def _false(
    judgement: Assessment, reason: str, report: Report, findings: Sequence[Finding]
) -> Assessment:
    lines = []
    for finding in findings[:MAX_FINDINGS]:
        quoted = [line for line in finding.evidence.splitlines() if line.strip()][:LINES_EACH]
        if quoted and quoted[-1].endswith(":"):  # what it introduces was cut
            quoted.pop()
        lines += [_placed(finding), *(f"  {line}" for line in quoted)]
    summaries = [f"{c.name}: {c.summary}" for c in report.checks if c.verdict is Verdict.FAIL]
    if summaries:
        reason = f"{reason[:-1]} ({'; '.join(summaries)}). Details: sayso show {report.id}"
    return judgement._replace(
        standing=ClaimStatus.CONTRADICTED,
        cause=ClaimCause.FAILED,
        reason=reason,
        ran="",
        evidence="\n".join(lines),
    )


def _placed(finding: Finding) -> str:
    place = ":".join(str(part) for part in (finding.path, finding.line) if part)
    return f"{finding.message} ({place})" if place else finding.message
