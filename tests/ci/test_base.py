"""Each event's base, in a clone of depth 1."""

import pytest

from sayso.ci.base import change_of
from sayso.ci.event import read_event
from sayso.errors import CannotCheck, UsageError
from sayso.git import Repository
from support.github import checkout, event_variables, propose, pull_request

ZEROS = "0" * 40


@pytest.fixture
def origin(project):
    project.commit({"sayso.toml": "# lax\n"})
    return project


def span(clone, name, commit, base="", **payload):
    env = event_variables(clone.root.parent, name, commit, **payload)
    return change_of(Repository.find(clone.root), read_event(env), base)


def paths(found):
    change, _ = found
    return [file.path for file in change.files]


def config(found):
    _, target = found
    return target.text("sayso.toml")


@pytest.mark.parametrize("merged", [True, False])
def test_a_pull_request_is_its_own_files_under_the_targets_policy(origin, merged):
    pull, merge = propose(origin, {"mine": ""}, meanwhile={"sayso.toml": "# strict\n"})
    if not merged:
        pull["base"]["sha"] = origin.git("rev-parse", "main")
    clone = checkout(origin, merge if merged else pull["head"]["sha"])
    clone.write({"installed.lock": "left by an earlier step"})
    found = span(clone, "pull_request", merge, pull_request=pull)
    assert paths(found) == ["mine"] and config(found) == "# strict\n"


@pytest.mark.parametrize("shallow", [True, False])
def test_a_pull_request_with_a_new_target_is_not_judged_by_its_merge_with_the_old(origin, shallow):
    origin.git("switch", "-qc", "release")
    release = origin.commit({"sayso.toml": "# strict\n"})
    origin.git("switch", "-q", "main")
    origin.commit({"unreleased": ""})
    pull, merge = propose(origin, {"mine": ""}, meanwhile={"later": ""})
    pull["base"] = {"ref": "release", "sha": release}
    found = span(checkout(origin, merge, shallow=shallow), "pull_request", merge, pull_request=pull)
    assert paths(found) == ["mine", "unreleased"]
    assert config(found) == "# strict\n"


def test_a_merge_queues_entry_is_compared_with_the_entry_before(origin):
    ahead, head = origin.commit({"theirs": ""}), origin.commit({"mine": "1"})
    ref = f"refs/heads/gh-readonly-queue/main/pr-7-{ahead}"
    group = {"base_sha": ahead, "base_ref": "refs/heads/main", "head_sha": head, "head_ref": ref}
    assert paths(span(checkout(origin, head), "merge_group", head, merge_group=group)) == ["mine"]
    env = event_variables(origin.root.parent, "merge_group", head, merge_group=group)
    assert read_event(env).number == 7


def test_a_push_is_all_its_commits_and_a_schedule_the_last(origin):
    before = origin.git("rev-parse", "HEAD")
    origin.commit({"a": "1"})
    head = origin.commit({"b": "2"})
    assert paths(span(checkout(origin, head), "push", head, before=before)) == ["a", "b"]
    assert paths(span(checkout(origin, head), "schedule", head)) == ["b"]


def test_a_base_that_counts_from_head_is_not_read_as_the_remotes(origin):
    behind, _, head = (origin.commit({name: name}) for name in "abc")
    clone = checkout(origin, head, shallow=False)
    clone.git("update-ref", "refs/remotes/origin/HEAD", behind)
    assert paths(span(clone, "schedule", head, "HEAD~1")) == ["c"]


def test_a_branch_is_compared_with_the_default_one_whatever_came_before(origin):
    origin.git("switch", "-qc", "work")
    first, head = origin.commit({"a": "1"}), origin.commit({"b": "2"})
    clone, pushed = checkout(origin, head), {"ref": "refs/heads/work"}
    for before in (ZEROS, "f" * 40, first):
        assert paths(span(clone, "push", head, before=before, **pushed)) == ["a", "b"]
    assert paths(span(clone, "push", head, ZEROS, **pushed)) == ["a", "b"]
    assert paths(span(clone, "push", head, first, **pushed)) == ["b"]


def test_a_forced_push_is_compared_with_what_both_histories_share(origin):
    before = origin.commit({"dropped": "1"})
    origin.git("reset", "-q", "--hard", "HEAD~")
    head = origin.commit({"kept": "2"})
    assert paths(span(checkout(origin, head), "push", head, before=before)) == ["kept"]


@pytest.mark.parametrize(("before", "why"), [(ZEROS, "first push"), ("f" * 40, "fffff")])
def test_with_no_real_base_nothing_is_guessed(origin, before, why):
    head = origin.commit({"a": "1"})
    with pytest.raises(CannotCheck, match=why):
        span(checkout(origin, head), "push", head, before=before)


def test_a_shallow_clone_that_cannot_fetch_names_the_remedy(origin):
    pull, merge = propose(origin, {"mine": ""})
    clone = checkout(origin, merge)
    clone.git("remote", "set-url", "origin", str(origin.root / "gone"))
    with pytest.raises(CannotCheck, match="fetch-depth: 0"):
        span(clone, "pull_request", merge, pull_request=pull)


def test_another_commit_or_a_privileged_event_is_refused(origin):
    pull = pull_request("a" * 40, "b" * 40)
    with pytest.raises(CannotCheck, match="not this event's commit"):
        span(origin, "pull_request", "c" * 40, pull_request=pull)
    with pytest.raises(UsageError, match="would give secrets"):
        span(origin, "pull_request_target", origin.git("rev-parse", "HEAD"), pull_request=pull)


@pytest.mark.parametrize("merged", [True, False])
def test_a_gitlab_merge_request(origin, merged):
    pull, merge = propose(origin, {"mine": ""}, meanwhile={"sayso.toml": "# strict\n"})
    head, target = pull["head"]["sha"], origin.git("rev-parse", "main")
    env = {
        "GITLAB_CI": "true",
        "CI_COMMIT_SHA": merge if merged else head,
        "CI_COMMIT_BEFORE_SHA": ZEROS,
        "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
        "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": head * merged,
        "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": target * merged,
    }
    clone = checkout(origin, env["CI_COMMIT_SHA"])
    found = change_of(Repository.find(clone.root), read_event(env))
    assert paths(found) == ["mine"] and config(found) == "# strict\n"
