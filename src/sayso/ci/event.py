"""What started this pipeline, from GitHub's payload or GitLab's variables."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec import Struct

from sayso.errors import UsageError

# These hold the repository's secrets and a writing token, whoever's code is checked out.
_PRIVILEGED = ("pull_request_target", "workflow_run", "issue_comment")
_QUEUED = re.compile(r"refs/heads/gh-readonly-queue/.+/pr-(\d+)-[0-9a-f]+")


@dataclass(frozen=True, kw_only=True)
class CiEvent:
    """Commits are hashes, and empty where the event names none."""

    commit: str = ""  # what the pipeline runs on: for a pull request, a trial merge
    proposed: str = ""  # a pull request's own last commit
    target: str = ""  # the commit that the work would land on
    target_branch: str = ""
    before: str | None = None  # where a push found the branch; None for no push
    number: int | None = None  # of the pull request, on GitHub


class Account(Struct, frozen=True):
    login: str
    type: str = "User"


class PullRequestRef(Struct, frozen=True):
    sha: str
    ref: str = ""


class PullRequest(Struct, frozen=True):
    number: int
    head: PullRequestRef
    base: PullRequestRef
    user: Account | None = None


class _MergeGroup(Struct):
    base_sha: str
    base_ref: str
    head_ref: str


class _GitHubRepository(Struct):
    default_branch: str = ""


class _GitHubPayload(Struct):
    pull_request: PullRequest | None = None
    merge_group: _MergeGroup | None = None
    repository: _GitHubRepository | None = None
    before: str = ""


def on_github(env: Mapping[str, str]) -> bool:
    return env.get("GITHUB_ACTIONS") == "true"


def read_event(env: Mapping[str, str]) -> CiEvent:
    if on_github(env):
        return _github(env)
    return _gitlab(env) if env.get("GITLAB_CI") else CiEvent()


def named_commit(sha: str) -> str:
    """Both services write a row of zeros for no commit."""
    return sha if sha.strip("0") else ""


def _github(env: Mapping[str, str]) -> CiEvent:
    name, commit = env.get("GITHUB_EVENT_NAME", ""), env.get("GITHUB_SHA", "")
    if name in _PRIVILEGED:
        raise UsageError(f'"{name}" would give secrets to a fork\'s code. Use "pull_request".')
    path = env.get("GITHUB_EVENT_PATH", "")
    try:
        payload = msgspec.json.decode(Path(path).read_bytes(), type=_GitHubPayload)
    except (OSError, ValueError, RecursionError) as error:
        raise UsageError(f"The event cannot be read ({error}). Check GITHUB_EVENT_PATH.") from error
    if pull := payload.pull_request:
        return CiEvent(
            commit=commit,
            proposed=pull.head.sha,
            target=pull.base.sha,
            target_branch=pull.base.ref,
            number=pull.number,
        )
    if group := payload.merge_group:
        queued = _QUEUED.fullmatch(group.head_ref)
        return CiEvent(
            commit=commit,
            target=group.base_sha,
            target_branch=group.base_ref.removeprefix("refs/heads/"),
            number=int(queued[1]) if queued else None,
        )
    default = payload.repository.default_branch if payload.repository else ""
    on_default = env.get("GITHUB_REF") == f"refs/heads/{default}"
    return _branch(commit, default, on_default, payload.before if name == "push" else None)


def _gitlab(env: Mapping[str, str]) -> CiEvent:
    commit = env.get("CI_COMMIT_SHA", "")
    if branch := env.get("CI_MERGE_REQUEST_TARGET_BRANCH_NAME"):
        # The two hashes are set only for merged results and merge trains.
        return CiEvent(
            commit=commit,
            proposed=env.get("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA") or commit,
            target=env.get("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", ""),
            target_branch=branch,
        )
    default, pushed = env.get("CI_DEFAULT_BRANCH", ""), env.get("CI_PIPELINE_SOURCE") == "push"
    before = env.get("CI_COMMIT_BEFORE_SHA", "") if pushed else None
    return _branch(commit, default, env.get("CI_COMMIT_BRANCH") == default, before)


def _branch(commit: str, default: str, on_default: bool, before: str | None) -> CiEvent:
    # Judged by its last push alone, a broken branch would turn green with an edit to its README.
    if default and not on_default:
        return CiEvent(commit=commit, target_branch=default)
    return CiEvent(commit=commit, before=before and named_commit(before))
