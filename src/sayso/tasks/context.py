"""What every step of a task is given."""

import hashlib
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import msgspec

from sayso.config import Config
from sayso.config.roles import task_config
from sayso.git import Change, Repository, Tree
from sayso.record.bindings import lasting_form
from sayso.record.reports import Record
from sayso.tasks.model import Task
from sayso.tasks.store import Store
from sayso.tasks.workspace import Workspace


class TaskContext:
    def __init__(self, store: Store, task: Task, say: Callable[[str], None] = lambda _: None):
        self.store, self.say = store, say
        self.repository = _home(store.repository, Path(task.checkout))
        self.record = Record.of(self.repository)
        self.workspace = Workspace(self.repository, task)
        self.config_file = Path(task.config) if task.config else None
        self._base = task.base

    @cached_property
    def base(self) -> Tree:
        return Tree.of(self.repository, self._base)

    @cached_property
    def config(self) -> Config:
        return task_config(self.base, self.config_file)

    @property
    def config_key(self) -> str:
        """A hash of what the gates obey. Roles and caps can change under an approval."""
        c = self.config
        gate = msgspec.json.encode(lasting_form([c.checks, c.rules, c.panel, c.reviewers, c.tiers]))
        return hashlib.sha256(gate).hexdigest()[:24]

    def change(self, task: Task) -> Change:
        """As it will be once it is squashed, so that no abandoned round is held against it."""
        head, compared = Tree(self.repository, task.tree), f"{task.base[:8]}…{task.branch}"
        return Change(self.base, head, compared, base_commit=task.base, head_commit=task.floor)


def _home(current: Repository, checkout: Path) -> Repository:
    """The checkout in which the task was made, even if the command is given in its worktree."""
    if current.root != checkout and (checkout / ".git").exists():
        original = Repository.find(checkout)
        if original.common_dir == current.common_dir:
            return original
    return current
