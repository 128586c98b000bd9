"""Rounds: what the review before left open, and what became of it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import islice

from msgspec.structs import replace

from sayso.panel.diff import Shown
from sayso.panel.grounding import locate
from sayso.panel.repro_result import (
    ReproStatus,
    RunTest,
    is_untested,
    reproduced,
    untested,
    with_note,
)
from sayso.panel.response import VOTED
from sayso.report import Finding, FollowUp, Proof, Report, Review, Severity, Verdict, Vote

SEARCHED_REPORTS = 50
MAX_CARRIED = 20


def left_open(reports: Iterable[Report], now: Report, files: Mapping[str, Shown]) -> list[Finding]:
    """The blocking findings of this series' latest round on other work. Reports: newest first."""
    for report in islice(reports, SEARCHED_REPORTS):
        voted = any(review.vote in VOTED for review in report.reviews)
        if report.series == now.series and report.head != now.head and voted:
            found = [] if report.verdict is Verdict.PASS else _blocking(report.findings)
            found = [finding for finding in found if finding.reviewers]
            return (found if report.base == now.base else _rebased(found, files))[:MAX_CARRIED]
    return []


def _rebased(findings: Sequence[Finding], files: Mapping[str, Shown]) -> list[Finding]:
    """A branch goes on to other work, so only the findings on this change's files are carried."""
    return [_on_another_base(f, files[f.path]) for f in findings if f.path and f.path in files]


def _on_another_base(finding: Finding, file: Shown) -> Finding:
    """Once its fault is in the base, its failing test is no evidence against a later change."""
    place = locate(finding.quote, file, finding.line)
    merged = place and not place.old and file.added.isdisjoint(place.lines)
    return with_note(replace(finding, proof=Proof.QUOTED), "") if merged else finding


def rerun_tests(
    earlier: Sequence[Finding], reviews: Sequence[Review], run_test: RunTest
) -> tuple[list[Finding], set[str]]:
    """The earlier findings that their tests keep open, and the ids of those that pass."""
    unfixed, fixed = [], set()
    for finding in earlier:
        if finding.repro and (finding.proof is Proof.REPRODUCED or is_untested(finding)):
            result = run_test(finding.repro, False)
            if result.status is ReproStatus.FAULT:
                unfixed.append(reproduced(with_note(finding, "its test still fails"), result))
            elif result.status is ReproStatus.NO_FAULT:
                fixed.add(finding.id)
            elif result.status is ReproStatus.NOT_RUN and not _called_fixed(finding, reviews):
                unfixed.append(untested(replace(finding, proof=Proof.QUOTED), result.detail))
    return unfixed, fixed


def follow_up(
    earlier: Finding, reviews: Sequence[Review], findings: Sequence[Finding], fixed: Collection[str]
) -> FollowUp:
    """`fixed` are the ids of the findings whose tests now pass."""
    answers = _answers_on(earlier, reviews)
    if "fail" in answers or any(earlier.id in (f.id, *f.merged) for f in _blocking(findings)):
        status = "open"
    else:
        status = "fixed" if earlier.id in fixed or "pass" in answers else "not raised again"
    return FollowUp(earlier.id, earlier.message, status)


def _called_fixed(earlier: Finding, reviews: Sequence[Review]) -> bool:
    """Nobody says that it is open, and somebody says that it is fixed, or its finder approves."""
    answers = _answers_on(earlier, reviews)
    withdrawn = any(r.reviewer == earlier.source and r.vote is Vote.GO for r in reviews)
    return "fail" not in answers and ("pass" in answers or withdrawn)


def _answers_on(earlier: Finding, reviews: Sequence[Review]) -> set[str]:
    return {a.answer for review in reviews for a in review.earlier if a.item == earlier.id}


def _blocking(findings: Sequence[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.severity is Severity.BLOCKING]
