"""Where a task's agents work: its worktree, with stand-ins for the user's environments."""

import dataclasses
import json
from pathlib import Path, PurePosixPath

from filelock import FileLock

from sayso import process
from sayso.errors import CannotCheck
from sayso.files import write_whole
from sayso.git import Repository, Tree, between, working_tree
from sayso.git.worktrees import Branch, Worktree
from sayso.snapshot import Snapshot, remove
from sayso.snapshot.checkout import check_out
from sayso.snapshot.ignored import find_ignored
from sayso.tasks.model import Task


class Workspace:
    def __init__(self, repository: Repository, task: Task) -> None:
        self._repository = repository
        self.folder = Path(task.worktree)
        self.branch = Branch(repository, task.branch)
        self.worktree = Worktree(self.branch, self.folder)
        self._cache = self.folder.with_suffix(".cache")
        # The paths that came from the user's checkout. It is written last and deleted first, so a
        # worktree that is half made or half removed is never taken for somebody's work.
        self._borrowed = self._cache / "borrowed.json"
        # Git fails on meeting a worktree that another git is making.
        self._alone = FileLock(repository.record_dir / "worktrees.lock")

    def exists(self) -> bool:
        return self._borrowed.exists() and self.worktree.exists()

    def open(self, commit: str) -> None:
        """Make the worktree, unless it is there."""
        if self.exists():
            return
        self.close()
        self.require_the_branch()
        if self.branch.tip() is None:
            self.branch.move(commit, None)
        self._cache.mkdir(parents=True)
        with self._alone:
            self.worktree.add()
        tree = Tree.of(self._repository, commit)
        # An agent would write through a link, into the user's own folder.
        ignored = dataclasses.replace(find_ignored(tree), linked={})
        check_out(tree, self.folder, self.worktree.repository.index, ignored)
        write_whole(self._borrowed, json.dumps([*ignored.copied, *ignored.environments]).encode())

    def put_away(self) -> None:
        """Remove a worktree whose work is committed, unless it holds what no commit takes."""
        if left_out := self.exists() and working_tree(self.worktree.repository)[1]:
            listed = "; ".join(f"{path} ({why})" for path, why in [*left_out.items()][:10])
            raise CannotCheck(
                f"{self.folder} holds what is not on the branch: {listed}. "
                "Move, delete or commit that, then go on."
            )
        self.close()

    def close(self) -> None:
        self._borrowed.unlink(missing_ok=True)
        with self._alone:
            self.worktree.forget()
        remove(self.folder)
        remove(self._cache)

    def require_the_branch(self) -> None:
        with self._alone:
            place = self.worktree.elsewhere()
        if place:
            raise CannotCheck(
                f"{self.branch.name} is checked out in {place}, which sayso will not touch. "
                "Switch to another branch there, and run the task again."
            )

    def tree(self, last: str) -> Tree:
        """The files as they are, without litter or anything borrowed. `last` is a tree of it."""
        now = Tree(self._repository, working_tree(self.worktree.repository)[0].id)
        borrowed = set(json.loads(self._borrowed.read_bytes()))
        if not borrowed or now.id == last:
            return now
        added = (
            file.path for file in between(self._repository, last, now.id).files if not file.old
        )
        return now.with_entries(
            {p: None for p in added if borrowed & {p, *map(str, PurePosixPath(p).parents)}}
        )

    def commit(self, parent: str, message: str) -> tuple[str, str]:
        """Commit the files, whatever was done to HEAD and the index. Gives the commit and tree."""
        self.worktree.unlock()
        self.require_the_branch()
        self.worktree.settle(parent)
        last = Tree.of(self._repository, parent).id
        tree = self.tree(last)
        if tree.id == last:
            return parent, last
        commit = self.branch.commit(tree, parent, message)
        self.worktree.settle(commit)
        return commit, tree.id

    def variables(self, tree: str) -> dict[str, str]:
        """Those under which the project's tests load the worktree's code."""
        from sayso import runners  # slow to load, and most commands on a task need none

        files, scratch = Tree(self._repository, tree), self._cache / "scratch"
        scratch.mkdir(exist_ok=True)
        place = Snapshot(self.folder, files, self._cache, find_ignored(files).environments)
        return runners.activate(place, "", process.project_environment(), scratch)
