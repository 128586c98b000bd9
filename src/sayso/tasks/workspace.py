"""Where a task's agents work: its worktree, with stand-ins for the user's environments."""

import json
import os
from functools import cached_property
from pathlib import Path

from filelock import FileLock

from sayso import process
from sayso.config.roles import task_config
from sayso.errors import CannotCheck
from sayso.files import write_whole
from sayso.git import Entry, Repository, Tree, between, working_tree
from sayso.git.worktrees import Branch, Worktree
from sayso.snapshot import Snapshot, remove
from sayso.snapshot.checkout import check_out
from sayso.snapshot.ignored import find_ignored
from sayso.snapshot.moves import moved_variables
from sayso.snapshot.untracked import is_under
from sayso.tasks import leftovers
from sayso.tasks.model import Task


class Workspace:
    def __init__(self, repository: Repository, task: Task) -> None:
        self._repository, self._task = repository, task
        self.folder = Path(task.worktree)
        self.branch = Branch(repository, task.branch)
        self.worktree = Worktree(self.branch, self.folder)
        self._cache = self.folder.with_suffix(".cache")
        # The paths that came from the user's checkout. It is written last and deleted first, so a
        # worktree that is half made or half removed is never taken for somebody's work.
        self._borrowed = self._cache / "borrowed.json"
        # The tree's links that sayso pointed at a copy, each with the text that it gave them.
        self._redirected = self._cache / "redirected.json"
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
        snapshot = self._snapshot(Tree.of(self._repository, commit))
        redirected = check_out(snapshot, self.worktree.repository.index)
        links = {path: os.readlink(self.folder / path) for path in redirected}
        write_whole(self._redirected, json.dumps(links).encode())
        borrowed = [*snapshot.ignored.present(), *snapshot.environments]
        write_whole(self._borrowed, json.dumps(borrowed).encode())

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
        if self._borrowed.exists():
            made, into = self._borrowed.stat().st_mtime_ns, leftovers.folder_for(self.folder)
            tracked = Tree.of(self._repository, self.branch.tip() or self._task.commit).entries
            leftovers.keep(self.folder, into, tracked=tracked, since_ns=made)
            leftovers.keep(self._cache / "outside", into / "outside", tracked=(), since_ns=made)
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
        now = Tree(self._repository, working_tree(self.worktree.repository, to_commit=True)[0].id)
        borrowed = set(json.loads(self._borrowed.read_bytes()))
        links = json.loads(self._redirected.read_bytes()) if self._redirected.exists() else {}
        if not (borrowed or links) or now.id == last:
            return now
        change = between(self._repository, last, now.id)
        added = (file.path for file in change.files if not file.old)
        edits: dict[str, Entry | None] = {p: None for p in added if is_under(p, borrowed)}
        for path, text in links.items():
            if (self.folder / path).is_symlink() and os.readlink(self.folder / path) == text:
                edits[path] = change.base.entries.get(path)
        return now.with_entries(edits)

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

        scratch = self._cache / "scratch"
        scratch.mkdir(exist_ok=True)
        place = self._snapshot(Tree(self._repository, tree))
        env = moved_variables(place, process.project_environment())
        return runners.activate(place, "", env, scratch)

    def _snapshot(self, tree: Tree) -> Snapshot:
        ignored = find_ignored(tree, self._share, into=self._cache)
        return Snapshot(self.folder, tree, self._cache, ignored, ignored.linkable)

    @cached_property
    def _share(self) -> tuple[str, ...]:
        config = Path(self._task.config) if self._task.config else None
        return task_config(Tree.of(self._repository, self._task.base), config).snapshot.share
