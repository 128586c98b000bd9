"""Rounds: what the review before left open, and what became of it."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from msgspec.structs import replace

from sayso.panel.diff import Shown
from sayso.panel.grounding import locate
from sayso.report import Finding, FollowUp, Proof, Report, Review, Severity, Verdict, Vote

SEARCHED_REPORTS = 50
MAX_CARRIED = 20


def left_open(reports: Iterable[Report], now: Report, files: Mapping[str, Shown]) -> list[Finding]:
    """The blocking findings of this series' latest round on other work. Reports: newest first."""
    for report in islice(reports, SEARCHED_REPORTS):
        voted = any(review.vote in (Vote.GO, Vote.NO_GO) for review in report.reviews)
        if report.series != now.series or report.head == now.head or not voted:
            continue
        return [
            finding if report.base == now.base else _on_another_base(finding, files)
            for finding in report.findings
            if finding.reviewers
            and finding.severity is Severity.BLOCKING
            and report.verdict is not Verdict.PASS
            # A branch goes on to other work.
            and (finding.path in files or report.base == now.base)
        ][:MAX_CARRIED]
    return []


def _on_another_base(finding: Finding, files: Mapping[str, Shown]) -> Finding:
    """Once its fault is in the base, its failing test is no evidence against a later change."""
    file = files[finding.path or ""]
    place = locate(finding.quote, file, finding.line)
    merged = place and not place.old and file.added.isdisjoint(place.lines)
    return replace(finding, proof=Proof.QUOTED, note="") if merged else finding


def called_fixed(earlier: Finding, reviews: Sequence[Review]) -> bool:
    """Nobody says that it is open, and somebody says that it is fixed, or its finder approves."""
    said = {a.answer for review in reviews for a in review.earlier if a.item == earlier.id}
    withdrawn = any(r.reviewer == earlier.source and r.vote is Vote.GO for r in reviews)
    return "fail" not in said and ("pass" in said or withdrawn)


def follow_up(
    earlier: Finding, reviews: Sequence[Review], findings: Sequence[Finding], *, test_passes: bool
) -> FollowUp:
    said = {a.answer for review in reviews for a in review.earlier if a.item == earlier.id}
    blocking = (finding for finding in findings if finding.severity is Severity.BLOCKING)
    if "fail" in said or any(earlier.id in (finding.id, *finding.merged) for finding in blocking):
        status = "open"
    else:
        status = "fixed" if test_passes or "pass" in said else "not raised again"
    return FollowUp(earlier.id, earlier.message, status)
