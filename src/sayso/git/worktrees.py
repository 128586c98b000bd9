"""A task's branch and worktree: the only things that sayso writes in the user's repository."""

import os
import shutil
from pathlib import Path

from sayso.git.repository import Repository
from sayso.git.trees import Tree

_SAYSO = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "sayso"), ("EMAIL", "sayso@localhost"))
}


class Branch:
    def __init__(self, repository: Repository, name: str) -> None:
        self.repository, self.name, self.ref = repository, name, f"refs/heads/{name}"

    def tip(self) -> str | None:
        return self.repository.resolve(self.ref)

    def move(self, commit: str, expected: str | None) -> None:
        """Fails if the branch is not at `expected`, which is None for a new one."""
        _theirs(self.repository, "update-ref", self.ref, commit, expected or "")

    def commit(self, tree: Tree, parent: str, message: str, *, as_user: bool = False) -> str:
        """A commit in the user's own object store, to which nothing points yet."""
        repository = self.repository
        known = as_user and all(
            repository.maybe("-c", "user.useConfigOnly=true", "var", f"GIT_{who}_IDENT")
            for who in ("AUTHOR", "COMMITTER")
        )
        commit = repository.text(
            *("commit-tree", "--no-gpg-sign", "-p", parent, tree.id),
            stdin=message.encode(),
            env=None if known else _SAYSO,
        )
        wanted = f"{commit}\n^{parent}\n".encode()
        pack = repository.git("pack-objects", "-q", "--revs", "--stdout", stdin=wanted)
        _theirs(repository, "unpack-objects", "-q", stdin=pack)
        return commit


class Worktree:
    """The folder's name must be unique in the repository: git names its own files after it."""

    def __init__(self, branch: Branch, folder: Path) -> None:
        self.branch, self.folder = branch, folder
        common = branch.repository.common_dir
        self._admin = common / "worktrees" / folder.name
        self.repository = Repository(folder, self._admin, common, self._admin / "index")
        self.repository.filters_write = True

    def exists(self) -> bool:
        return self.folder.is_dir() and self._admin.is_dir()

    def add(self) -> None:
        """With no files yet. Git refuses if the branch is checked out elsewhere."""
        options = ("worktree", "add", "-q", "--no-checkout")
        _theirs(self.branch.repository, *options, str(self.folder), self.branch.name)

    def forget(self) -> None:
        # "git worktree prune" would also drop the user's worktrees on an unplugged disk.
        shutil.rmtree(self._admin, ignore_errors=True)

    def unlock(self) -> None:
        """Remove the locks of a git that was killed. No other process may be at work here."""
        ref = self.repository.common_dir / f"{self.branch.ref}.lock"
        for lock in (ref, *self._admin.glob("*.lock")):
            lock.unlink(missing_ok=True)

    def settle(self, commit: str) -> None:
        """Put HEAD on the branch, and the branch and index at `commit`. No file changes."""
        link = self.folder / ".git"
        if not link.is_dir():  # the agent may have deleted it, or the repository has moved
            link.write_bytes(b"gitdir: " + os.fsencode(self._admin) + b"\n")
        _theirs(self.repository, "symbolic-ref", "HEAD", self.branch.ref)
        _theirs(self.repository, "reset", "-q", "--mixed", commit, "--")

    def elsewhere(self) -> str | None:
        """Another checkout that has the branch, whose HEAD would move with it."""
        listing = self.branch.repository.text("worktree", "list", "--porcelain")
        for lines in map(str.splitlines, listing.split("\n\n")):
            place = lines[0].removeprefix("worktree ")
            if f"branch {self.branch.ref}" in lines and Path(place).name != self.folder.name:
                return place
        return None


def _theirs(repository: Repository, *args: str, stdin: bytes = b"") -> None:
    """Run git on the user's objects alone. The identity is for the reflog."""
    objects = str(repository.common_dir / "objects")
    stores = {"GIT_OBJECT_DIRECTORY": objects, "GIT_ALTERNATE_OBJECT_DIRECTORIES": ""}
    repository.git(*args, stdin=stdin, env=stores | _SAYSO)
