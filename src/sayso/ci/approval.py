"""Whether a maintainer's review settles a verdict. Pure functions."""

import hashlib
import re
from collections.abc import Callable, Sequence

from sayso.ci.github import PullReview
from sayso.record.decisions import with_decision
from sayso.record.reports import now
from sayso.render.accept import HowToAccept, opening
from sayso.report import Decision, Report, Verdict


def is_open(report: Report) -> bool:
    """One that is bound to no trees stands for a job that never answered, and may hide a fail."""
    return bool(opening(report))


def required_line(report: Report) -> str:
    """What a review must say to overrule a `fail`, which an approval alone never does.

    It names what fails, so it outlasts a second run, and covers no failure that was not shown.
    """
    if report.verdict is not Verdict.FAIL:
        return ""
    failing = {each.id for each in report.findings if each.verdict is Verdict.FAIL}
    failing |= {each.name for each in report.checks if each.verdict is Verdict.FAIL}
    return f"/sayso approve {hashlib.sha256(ascii(sorted(failing)).encode()).hexdigest()[:12]}"


def advice(report: Report, *, takes_approvals: bool) -> HowToAccept:
    """A job's record is thrown away, so no command at a terminal would do."""
    if not (start := opening(report)):
        return HowToAccept()
    if not takes_approvals:
        return HowToAccept(
            f"{start}. This job reads no approvals, so it takes a maintainer who may merge past "
            'it. On GitHub, a pull request\'s "report" job reads them.'
        )
    line = required_line(report)
    how = f"{start}. A maintainer other than the author must approve this commit"
    if not line:
        return HowToAccept(f"{how}, then run the report job again.")
    return HowToAccept(
        f"{how} with this line in the review, then run the report job again:", (line,)
    )


def approver(
    reviews: Sequence[PullReview],
    commit: str,
    author: str,
    may_write: Callable[[str], bool],
    line: str = "",
) -> str | None:
    """A maintainer whose last word approves this commit, while no other asks for changes."""
    last = {
        review.user.login: review
        for review in reviews
        if review.user and review.user.type == "User" and review.user.login != author
        if review.state not in ("COMMENTED", "PENDING")
    }
    approving = (
        who
        for who, review in last.items()
        if (review.state, review.commit_id) == ("APPROVED", commit) and _says(review, line)
    )
    objecting = (who for who, review in last.items() if review.state == "CHANGES_REQUESTED")
    found = next(filter(may_write, approving), None)
    return None if found is None or any(map(may_write, objecting)) else found


def _says(review: PullReview, line: str) -> bool:
    """At the start of a line, so that to quote sayso's comment is not to say it."""
    return not line or bool(re.search(rf"(?im)^[ \t`]*{re.escape(line)}\b", review.body or ""))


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
