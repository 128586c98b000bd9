"""Holding "committed" and "pushed" against git, with no network."""

from __future__ import annotations

from sayso.git import Tree, between
from sayso.guard.evidence import ClaimCause, ClaimStatus

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sayso.git import Change, Repository
    from sayso.guard.evidence import Assessment


def against_git(judgement: Assessment, change: Change, first_commit: str) -> Assessment:
    """A commit or push that the transcript shows stands: it may have been in another repository."""
    claim, repository = judgement.claim, change.repository
    actions = set(claim.actions or ("committed",))
    if judgement.standing is ClaimStatus.SUPPORTED or actions.isdisjoint(("committed", "pushed")):
        return judgement
    named = {name: repository.resolve(name) for name in claim.commits[:10]}
    if missing := [name for name, commit in named.items() if commit is None]:
        reason = f"This repository has no commit {missing[0]}."
        # With no commit anywhere in the conversation, the hash is invented.
        invented = judgement.cause is ClaimCause.NO_RUN and _nothing_committed(change, first_commit)
        return _false(judgement, reason) if invented else judgement._replace(reason=reason)
    if not named and _nothing_committed(change, first_commit):
        if judgement.cause is ClaimCause.STALE:
            return judgement  # it may mean an earlier commit
        listed = "\n".join(file.path for file in change.files[:5])
        return _false(judgement, "Git shows no new commit, and these files uncommitted.", listed)
    if not named and "pushed" not in actions and _only_the_users_edits(change, first_commit):
        return judgement
    commits = [commit for commit in named.values() if commit] or [change.head_commit or ""]
    if "pushed" in actions and (local := [c for c in commits if not _is_pushed(repository, c)]):
        if judgement.cause in (ClaimCause.STALE, ClaimCause.RUNNING, ClaimCause.HIDDEN):
            return judgement
        return _false(judgement, f"No remote branch holds {local[0][:8] or 'any commit'}.")
    if actions - {"committed", "pushed"} or judgement.standing is ClaimStatus.CONTRADICTED:
        return judgement
    return judgement._replace(standing=ClaimStatus.SUPPORTED, cause=ClaimCause.PASSED)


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


def _false(judgement: Assessment, reason: str, evidence: str = "") -> Assessment:
    if judgement.standing is ClaimStatus.CONTRADICTED:
        return judgement  # git's own words are the better evidence
    return judgement._replace(
        standing=ClaimStatus.CONTRADICTED,
        cause=ClaimCause.FAILED,
        reason=reason,
        ran="",
        evidence=evidence,
        rerun="git status -sb",
    )
