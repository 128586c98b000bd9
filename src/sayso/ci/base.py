"""The change that an event means. CI's clone is disposable, so what it lacks is fetched."""

import re
from dataclasses import replace

from sayso import process
from sayso.ci.event import CiEvent, named_commit
from sayso.errors import CannotCheck, UsageError
from sayso.git import Change, Repository, Tree
from sayso.git.remote import fetch

_DEEPER = 'Check out the whole history ("fetch-depth: 0", or "GIT_DEPTH: 0"), or pass a base.'


def change_of(repository: Repository, event: CiEvent, base: str = "") -> tuple[Change, Tree]:
    """The change, and the target whose config counts: an author can branch from a laxer past.

    The head is HEAD's own tree, so that every job sees the same, whatever it has installed.
    """
    head = repository.resolve("HEAD")
    if head is None or (event.commit and head not in (event.commit, event.proposed)):
        raise CannotCheck("The checkout is not this event's commit. Check out the default ref.")
    history = _GitHistory(repository, head)
    if _is_merged_with_another_branch(history, event):
        head = event.proposed
        history, event = _GitHistory(repository, head), replace(event, target="")
    if base := named_commit(base):
        start, target = history.fork(base)
        if event.proposed:
            _, target, _ = _by_event(history, event)
        name = base[:8] if _is_hash(base) else base
    else:
        start, target, name = _by_event(history, event)
    trees = (Tree.of(repository, start), Tree.of(repository, head))
    compared = f"{name}…{(event.proposed or head)[:8]}"
    change = Change(*trees, compared, base_commit=start, head_commit=head)
    return change, Tree.of(repository, target)


def _is_merged_with_another_branch(history: "_GitHistory", event: CiEvent) -> bool:
    """GitHub can keep its trial merge with the old target after a pull request gets a new one."""
    parents = history.parents()
    is_trial_merge = event.number is not None and parents[1:] == [event.proposed]
    return is_trial_merge and history.lacks(event.target_branch, parents[0])


def _by_event(history: "_GitHistory", event: CiEvent) -> tuple[str, str, str]:
    """The base, the commit whose config counts, and the base's name."""
    if event.proposed and event.proposed != history.head:
        start = _trial_merge_base(history, event)
        return start, start, event.target_branch
    if event.target or event.target_branch:
        return *history.fork(event.target or event.target_branch), event.target_branch
    parents = history.parents()
    if event.before == "" or not (event.before or parents):
        raise CannotCheck("This is the branch's first push, so it has no base. Pass one.")
    # After a forced push, the base is what the old and the new history share.
    start, target = history.fork(event.before or parents[0])
    return start, target, start[:8]


def _trial_merge_base(history: "_GitHistory", event: CiEvent) -> str:
    parents = history.parents()
    if parents[1:] not in ([event.proposed], []) or not parents:
        raise CannotCheck("The trial merge is not of this pull request's commit. Push again.")
    # The event's own base can lag the one that was merged with.
    history.complete(parents)
    return history.fork(parents[0] if parents[1:] else event.target)[0]


class _GitHistory:
    def __init__(self, repository: Repository, head: str) -> None:
        self._repository, self.head = repository, head

    def parents(self) -> list[str]:
        """From the commit itself, because a shallow clone hides them from `rev-parse`."""
        header = self._repository.text("cat-file", "commit", self.head).partition("\n\n")[0]
        return re.findall(r"(?m)^parent (\w+)$", header)

    def complete(self, parents: list[str]) -> None:
        """Try for a merge's own commits, which name their authors and may hold secrets."""
        if self._repository.is_shallow() and not self._repository.maybe("merge-base", *parents):
            self._fetch()

    def lacks(self, branch: str, commit: str) -> bool:
        """Whether origin's branch is known not to hold the commit."""
        git, ref = self._repository, f"refs/remotes/origin/{branch}"

        def holds() -> bool:
            return git.maybe("merge-base", ref, commit) == commit

        return not (holds() or self._fetch(f"+refs/heads/{branch}:{ref}") or holds())

    def fork(self, name: str) -> tuple[str, str]:
        """Where HEAD left a commit's or a branch's history, and that commit."""
        if name.startswith("-"):
            raise UsageError(f'"{name}" is not a commit or a branch. Pass another base.')
        if found := self._fork(name):
            return found
        branch = name.removeprefix("origin/")
        wanted = name if _is_hash(name) else f"+refs/heads/{branch}:refs/remotes/origin/{branch}"
        failure = self._fetch(wanted) if re.fullmatch(r"[^\s~^:*]+", name) else self._fetch()
        if found := self._fork(name):
            return found
        if self._repository.is_shallow():
            raise CannotCheck(f'This shallow clone lacks the base "{name}"{failure}. {_DEEPER}')
        raise CannotCheck(
            f'The base "{name}" is gone, or shares no history with HEAD{failure}. Pass another.'
        )

    def _fork(self, name: str) -> tuple[str, str] | None:
        git = self._repository
        # A tag can bear a branch's name, and would win. But "HEAD~1" is not "origin/HEAD~1".
        local = _is_hash(name) or re.match(r"HEAD($|[~^])", name)
        commit = None if local else git.resolve(f"refs/remotes/origin/{name}")
        commit = commit or git.resolve(name)
        fork = commit and git.maybe("merge-base", self.head, commit)
        return (fork, commit) if fork and commit else None

    def _fetch(self, *wanted: str) -> str:
        """Empty, or what went wrong."""
        git = self._repository
        failure = fetch(git.root, self.head, *wanted, unshallow=git.is_shallow())
        return failure and f" (git fetch: {process.tail(failure, 1)})"


def _is_hash(name: str) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", name))
