"""What a report gives the guard to say, apart from the claims. Pure."""

from collections.abc import Iterable

from sayso.guard.decide import UNSUPPORTED, WORK
from sayso.guard.evidence import Assessment, ClaimCause
from sayso.guard.evidence.from_report import MAX_FINDINGS, placed
from sayso.render.accept import at_a_terminal
from sayso.report import Report, RouteStatus, Verdict

_IDLE = "idle"  # opens a key of the things that have been named as never exercised


def left_to_a_person(report: Report) -> list[str]:
    """For the person alone: the agent is never told how a refusal is overruled."""
    refused = report.verdict in (Verdict.FAIL, Verdict.NEEDS_HUMAN)
    advice = at_a_terminal(report).lines() if refused else []
    if report.verdict is Verdict.FAIL and advice:
        advice[0] = f"Run {report.id} fails. {advice[0]}"
    lines = [*_to_look_at(report), *advice]
    crashes = [check.summary for check in report.checks if check.name == "sayso"]
    return ["\n".join(lines), *crashes] if lines else crashes


def _to_look_at(report: Report) -> list[str]:
    found = [finding for finding in report.findings if finding.verdict is Verdict.NEEDS_HUMAN]
    found += [f for f in report.findings if f.rule == "rewritten-test" and f not in found]
    lines = [f"  {placed(finding)}" for finding in found[:MAX_FINDINGS]]
    lines = lines or [f"  {c.summary}" for c in report.checks if c.verdict is Verdict.NEEDS_HUMAN]
    if len(found) > MAX_FINDINGS:
        lines.append(f"  and {len(found) - MAX_FINDINGS} more")
    needed = found or report.verdict is Verdict.NEEDS_HUMAN
    return [f'This needs your eye ("sayso show {report.id}"):', *lines] if needed else []


def never_exercised(report: Report, said: Iterable[str]) -> list[Assessment]:
    """The changed pages and routes that could not be opened, each once in a conversation."""
    named = {name for key in said for name in key.split("\n")[1:]}
    missed = {
        f"{route.app} {route.route}": f"{route.route} ({route.cause})"
        for route in report.routes
        if route.changed and route.status is RouteStatus.NOT_REACHED
    }
    new = {name: text for name, text in missed.items() if name not in named}
    reason = f"These changed, and were never opened: {', '.join([*new.values()][:MAX_FINDINGS])}."
    found = Assessment(WORK, UNSUPPORTED, ClaimCause.PARTIAL, reason, gap="\n".join([_IDLE, *new]))
    return [found] if new and report.verdict is not Verdict.FAIL else []
