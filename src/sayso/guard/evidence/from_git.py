"""Holding "committed" and "pushed" against git, with no network."""

from sayso.git import Change, Repository, Tree, between
from sayso.guard.evidence.model import CONTRADICTED, SUPPORTED, Assessment, ClaimCause

_IN_GIT = {"committed", "pushed"}


def against_git(prior: Assessment, change: Change, first_commit: str) -> Assessment:
    """A commit or push that the transcript shows stands: it may have been in another repository."""
    if prior.standing is SUPPORTED or _actions(prior).isdisjoint(_IN_GIT):
        return prior
    if prior.claim.commits:
        return _of_named_commits(prior, change, first_commit)
    if _nothing_committed(change, first_commit):
        if prior.cause is ClaimCause.STALE:
            return prior  # it may mean an earlier commit
        listed = "\n".join(file.path for file in change.files[:5])
        return _contradicted(prior, "Git shows no new commit, and these files uncommitted.", listed)
    had_nothing = prior.standing is not CONTRADICTED and "nothing" in prior.evidence
    if (
        "pushed" not in _actions(prior)
        and not had_nothing
        and _only_the_users_edits(change, first_commit)
    ):
        return prior
    return _of_commits(prior, change.repository, [change.head_commit or ""])


def _actions(prior: Assessment) -> set[str]:
    return set(prior.claim.actions or ("committed",))


def _of_named_commits(prior: Assessment, change: Change, first_commit: str) -> Assessment:
    named = {name: change.repository.resolve(name) for name in prior.claim.commits[:10]}
    if missing := [name for name, commit in named.items() if commit is None]:
        reason = f"This repository has no commit {missing[0]}."
        # With no commit anywhere in the conversation, the hash is invented.
        invented = prior.cause is ClaimCause.NO_RUN and _nothing_committed(change, first_commit)
        return _contradicted(prior, reason) if invented else prior._replace(reason=reason)
    if prior.cause is ClaimCause.FAILED and _nothing_committed(change, first_commit):
        return _contradicted(prior, "Git shows no new commit, and the work is uncommitted.")
    return _of_commits(prior, change.repository, list(filter(None, named.values())))


def _of_commits(prior: Assessment, repository: Repository, commits: list[str]) -> Assessment:
    actions = _actions(prior)
    if "pushed" in actions and (local := [c for c in commits if not _is_pushed(repository, c)]):
        if prior.cause in (ClaimCause.STALE, ClaimCause.RUNNING, ClaimCause.HIDDEN):
            return prior
        return _contradicted(prior, f"No remote branch holds {local[0][:8] or 'any commit'}.")
    if actions - _IN_GIT or prior.standing is CONTRADICTED:
        return prior
    return prior._replace(standing=SUPPORTED, cause=ClaimCause.PASSED)


def _nothing_committed(change: Change, first_commit: str) -> bool:
    if not change.files or (change.head_commit or "") != first_commit:
        return False
    committed = Tree.of(change.repository, change.head_commit)
    dirty = {file.path for file in between(change.repository, committed.id, change.head.id).files}
    return all(file.path in dirty for file in change.files)


def _only_the_users_edits(change: Change, first_commit: str) -> bool:
    """No commit was made, and what the user may have wanted in one still lies there."""
    same = (change.head_commit or "") == first_commit
    return same and Tree.of(change.repository, change.head_commit).id != change.head.id


def _is_pushed(repository: Repository, commit: str) -> bool:
    asked = ("for-each-ref", "--count=1", f"--contains={commit}", "refs/remotes")
    return bool(commit and repository.maybe(*asked))


def _contradicted(prior: Assessment, reason: str, evidence: str = "") -> Assessment:
    if prior.standing is CONTRADICTED:
        return prior  # git's own words are the better evidence
    overruled = prior.overruled(CONTRADICTED, ClaimCause.FAILED, reason, evidence)
    return overruled._replace(rerun="git status -sb")
