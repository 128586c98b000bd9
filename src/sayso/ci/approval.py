"""Whether a maintainer's review settles a verdict. Pure functions."""

from collections.abc import Callable, Sequence

from sayso.ci.github import PullReview
from sayso.record.decisions import with_decision
from sayso.record.reports import now
from sayso.report import Decision, Report, Verdict


def is_open(report: Report) -> bool:
    """One that is bound to no trees stands for a job that never answered, and may hide a fail."""
    return report.verdict in (Verdict.NEEDS_HUMAN, Verdict.UNVERIFIED) and bool(report.binding)


def approver(
    reviews: Sequence[PullReview], commit: str, author: str, may_write: Callable[[str], bool]
) -> str | None:
    """A maintainer whose last word approves this commit, while no other asks for changes."""
    last = {
        review.user.login: review
        for review in reviews
        if review.user and review.user.type == "User" and review.user.login != author
        if review.state not in ("COMMENTED", "PENDING")
    }
    approving = (who for who, r in last.items() if (r.state, r.commit_id) == ("APPROVED", commit))
    objecting = (who for who, review in last.items() if review.state == "CHANGES_REQUESTED")
    found = next(filter(may_write, approving), None)
    return None if found is None or any(map(may_write, objecting)) else found


def approved(report: Report, by: str, commit: str) -> Report:
    if report.binding is None or not is_open(report):
        return report
    decision = Decision(
        run=report.id,
        binding=report.binding,
        verdict=Verdict.PASS,
        reason=f"an approving review of {commit[:8]}",
        by=by,
        created=now(),
    )
    return with_decision(report, decision)
