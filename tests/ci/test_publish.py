"""Approvals and the comment, against GitHub's API on loopback."""

import pytest

from sayso.ci.approval import approver, required_line
from sayso.ci.event import Account, CiEvent
from sayso.ci.github import PullReview
from sayso.ci.publish import PullRequestThread
from sayso.report import Binding, Verdict
from support.github import BOT, TOKEN, MockGitHub, person, pull_request
from support.reports import a_finding, a_report

HEAD = "a" * 40
OPEN = a_report(Verdict.NEEDS_HUMAN, binding=Binding("work"))


@pytest.fixture
def github(monkeypatch):
    with MockGitHub() as mock:
        mock.pull, mock.warnings = pull_request(HEAD, "b" * 40), []
        for name, value in (mock.env | {"GITHUB_TOKEN": TOKEN}).items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("no_proxy", "*")
        yield mock


def conversation(github, proposed=HEAD):
    return PullRequestThread(CiEvent(proposed=proposed), 7, github.warnings.append)


@pytest.mark.parametrize(
    ("story", "settles"),
    [
        ("ann APPROVED head", True),
        ("ann APPROVED head, ann COMMENTED head", True),
        ("ann CHANGES_REQUESTED old, ann APPROVED head", True),
        ("ann APPROVED head, visitor CHANGES_REQUESTED head", True),
        ("ann APPROVED old", False),
        ("ann DISMISSED head", False),
        ("ann APPROVED head, ann DISMISSED head", False),
        ("ann APPROVED head, ann CHANGES_REQUESTED head", False),
        ("bob CHANGES_REQUESTED old, ann APPROVED head", False),
        ("author APPROVED head", False),
        ("visitor APPROVED head", False),
        ("app[bot] APPROVED head", False),
    ],
)
def test_whose_approval_counts(story, settles):
    reviews = [
        PullReview(state, commit, Account(who, "Bot" if "[bot]" in who else "User"))
        for who, state, commit in map(str.split, story.split(","))
    ]
    found = approver(reviews, "head", "author", lambda who: who != "visitor")
    assert found == ("ann" if settles else None)


def test_an_approval_settles_what_is_open_and_nothing_else(github):
    github.review("maintainer")
    for verdict in (Verdict.NEEDS_HUMAN, Verdict.UNVERIFIED):
        settled = conversation(github).settled(a_report(verdict, binding=Binding("work")))
        assert (settled.verdict, settled.overruled) == (Verdict.PASS, verdict)
        assert settled.decision.by == "maintainer"
    for closed in (a_report(Verdict.FAIL, binding=Binding("work")), a_report(Verdict.UNVERIFIED)):
        assert conversation(github).settled(closed) == closed


def test_a_fail_yields_only_to_a_review_that_names_what_fails(github):
    def failing(*subjects):
        findings = tuple(a_finding(subject=subject) for subject in subjects)
        return a_report(Verdict.FAIL, findings=findings, binding=Binding("work"))

    line = required_line(failing("a"))
    for who, body in (("maintainer", f"> {line}"), ("author", line), ("visitor", line)):
        github.review(who, body=body)
        assert conversation(github).settled(failing("a")).verdict is Verdict.FAIL
    github.review("maintainer", body=f"A sample key.\r\n`{line}`\r\n")
    assert conversation(github).settled(failing("a")).verdict is Verdict.PASS
    assert conversation(github).settled(failing("a", "b")).verdict is Verdict.FAIL


def test_an_approval_of_a_later_commit_is_not_this_runs_but_holds_in_the_queue(github):
    github.review("maintainer")
    assert conversation(github, "c" * 40).settled(OPEN) == OPEN
    assert conversation(github, "").settled(OPEN).verdict is Verdict.PASS


def test_permission_is_asked_for_and_every_page_is_read(github):
    for who in ("visitor", "stranger", "maintainer"):
        github.review(who)
    github.reviews += [{"user": None, "state": "COMMENTED", "commit_id": None}] * 100
    github.review("maintainer", "CHANGES_REQUESTED")
    assert conversation(github).settled(OPEN) == OPEN and github.warnings == []


def test_one_comment_is_kept_and_nobody_elses_is_touched(github):
    conversation(github).comment(OPEN, "sayso", BOT["login"])
    (own,) = github.comments
    assert "NEEDS-HUMAN" in own["body"] and "approve this commit" in own["body"]
    others = [{"user": person("visitor"), "body": own["body"]}] * 100
    others += [{"user": BOT, "body": f"> {own['body']}"}]
    github.comments[:] = [{**each, "id": n} for n, each in enumerate([*others, own])]
    conversation(github).comment(a_report(Verdict.PASS), "sayso", BOT["login"])
    assert [each["id"] for each in github.comments if "PASS" in each["body"]] == [101]
    conversation(github, "c" * 40).comment(OPEN, "sayso", BOT["login"])  # a stale run
    assert len(github.comments) == 102 and "PASS" in github.comments[-1]["body"]


def test_a_short_rate_limit_is_waited_out_and_a_long_one_is_no_approval(github):
    github.review("maintainer")
    github.failures = [(403, {"retry-after": "0"})]
    assert conversation(github).settled(OPEN).verdict is Verdict.PASS
    github.failures = [(403, {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "9" * 11})]
    assert conversation(github).settled(OPEN) == OPEN
    assert "No approval counts" in github.warnings[0]
