"""Telling GitHub the verdict. Nothing that goes wrong here changes it."""

import os
import re
from collections.abc import Callable
from functools import cached_property

from sayso.ci import approval
from sayso.ci.event import CiEvent, PullRequest
from sayso.ci.github import GitHub, GitHubError
from sayso.render.accept import HowToAccept
from sayso.render.markdown import COMMENT_BYTES, render_markdown
from sayso.report import Report


def write_summary(report: Report, advice: HowToAccept) -> None:
    """A fork's pull request gets no comment, so the way to settle it is told here too."""
    _append("GITHUB_STEP_SUMMARY", render_markdown(report, advice=advice))


def write_output(report: Report) -> None:
    _append("GITHUB_OUTPUT", f"verdict={report.verdict}\n")


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with open(path, "a", encoding="utf-8") as file:
            file.write(text)


class PullRequestThread:
    """One pull request's reviews and comments."""

    def __init__(self, event: CiEvent, number: int, warn: Callable[[str], None]) -> None:
        self._github, self._event, self._number = GitHub(os.environ), event, number
        self._warn = warn

    @cached_property
    def _pull(self) -> PullRequest:
        return self._github.pull_request(self._number)

    def settled(self, report: Report) -> Report:
        if not approval.is_open(report):
            return report
        try:
            # A push takes a pull request out of the merge queue, so its head is the queued one.
            commit = self._event.proposed or self._pull.head.sha
            author = self._pull.user.login if self._pull.user else ""
            reviews = self._github.reviews(self._number)
            line = approval.required_line(report)
            by = approval.approver(reviews, commit, author, self._github.may_write, line)
        except GitHubError as error:
            self._warn(f'No approval counts ({error}). The job needs "pull-requests: read".')
            return report
        return approval.approved(report, by, commit) if by else report

    def comment(self, report: Report, name: str, author: str) -> None:
        marker = f"<!-- sayso report: {re.sub(r'[^A-Za-z0-9]+', '-', name)} -->\n"
        advice = approval.advice(report, takes_approvals=True)
        body = marker + render_markdown(report, COMMENT_BYTES, advice)
        try:
            if self._pull.head.sha != self._event.proposed:
                return  # a later commit's run has the word, or this is the merge queue
            for comment in self._github.comments(self._number):
                mine = comment.user and comment.user.login.lower() == author.lower()
                if mine and comment.body.startswith(marker.strip()):
                    self._github.edit_comment(comment, body)
                    return
            self._github.add_comment(self._number, body)
        except GitHubError as error:
            self._warn(
                f"The comment was not posted ({error}); the job's summary has the report. "
                'It takes "pull-requests: write", which a fork\'s run never has.'
            )
