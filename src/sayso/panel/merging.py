"""One finding for each fault, however many reviewers saw it. Pure functions."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from sayso.panel.repro_result import is_proven, is_untested
from sayso.report import Finding, Proof, Severity

_NEAR_LINES = 10


def group(findings: Iterable[Finding]) -> list[list[Finding]]:
    """The findings of each fault, with the best founded first."""
    groups: list[list[Finding]] = []
    for finding in sorted(findings, key=_weakness):
        if same := next((g for g in groups if _belongs(finding, g)), None):
            same.append(finding)
        else:
            groups.append([finding])
    return groups


def merge(same: Sequence[Finding]) -> Finding:
    """The first of a group, with every other wording kept in its evidence."""
    lead = same[0]
    others = {f.message: f"{f.source}: {f.message}" for f in same if f.message != lead.message}
    return replace(
        lead,
        reviewers=tuple(dict.fromkeys(name for finding in same for name in finding.reviewers)),
        evidence="\n".join(filter(None, [lead.evidence, *others.values()])),
        merged=tuple(sorted({finding.id for finding in same} - {lead.id})),
    )


def _weakness(finding: Finding) -> tuple[bool, bool, bool, int]:
    advisory, rank = finding.severity is Severity.ADVISORY, list(Proof).index(finding.proof)
    return not is_proven(finding), not is_untested(finding), advisory, rank


def _belongs(finding: Finding, same: Sequence[Finding]) -> bool:
    lead = same[0]
    if any(finding.id == other.id for other in same):
        return True
    # One reviewer's findings on different lines are different faults.
    if finding.path != lead.path or any(finding.source == other.source for other in same):
        return False
    alike = (finding.severity, finding.dismissed) == (lead.severity, lead.dismissed)
    return alike and (_covers(lead, finding) or _covers(finding, lead))


def _covers(wide: Finding, narrow: Finding) -> bool:
    lines = [" ".join(line.split()) for line in wide.quote.splitlines()]
    near = abs((wide.line or 0) - (narrow.line or 0)) <= _NEAR_LINES
    return near and len(lines) > 1 and bool(narrow.subject) and narrow.subject in lines
