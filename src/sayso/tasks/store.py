"""Tasks in the record: `tasks/ID/` holds `state.json`, `verification.log` and the plan."""

import re
from pathlib import Path

from sayso.errors import CannotCheck, UsageError
from sayso.git import Repository
from sayso.record.store import JsonStore, save
from sayso.report import Report
from sayso.tasks.model import Task

# A run's id is all hexadecimal, so the first letter tells the two apart.
ID = re.compile(r"t[0-9a-f]{1,6}", re.IGNORECASE)
_REMEDY = (
    "The work is safe on the task's branch: "
    'start again from there, with "sayso task new --base BRANCH".'
)
_NOT_SAVED = "The task cannot be saved."


class Store:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self._tasks = JsonStore(repository.record_dir / "tasks", Task, _REMEDY)

    def folder(self, id: str) -> Path:
        return self._tasks.folder / id

    def ids(self) -> list[str]:
        return sorted(path.parent.name for path in self._tasks.paths("*/state.json"))

    def find(self, start: str) -> str:
        found = [id for id in self.ids() if ID.fullmatch(start) and id.startswith(start.lower())]
        if len(found) > 1:
            raise UsageError(f'Several tasks start with "{start}". Give more of the id.')
        if not found:
            raise UsageError(f'No task has the id "{start}". See "sayso task list".')
        return found[0]

    def load(self, id: str) -> Task:
        path = self.folder(id) / "state.json"
        task = self._tasks.read(path)
        if task.id != id:
            raise self._tasks.damaged(path, f"it is the state of {task.id}")
        return task

    def all(self) -> tuple[list[Task], list[str]]:
        """Oldest first, and what is wrong with those that cannot be read."""
        tasks, damaged = [], []
        for id in self.ids():
            try:
                tasks.append(self.load(id))
            except CannotCheck as error:
                damaged.append(str(error))
        return sorted(tasks, key=lambda task: task.created), damaged

    def save(self, task: Task) -> Task:
        return self._tasks.write(f"{task.id}/state.json", task, _NOT_SAVED)

    def write(self, task: Task, name: str, content: bytes) -> Path:
        path = self.folder(task.id) / name
        save(path, content, _NOT_SAVED)
        return path

    def log(self, task: Task, report: Report, output: str) -> None:
        """Add a run of the checks, and what their commands printed, to `verification.log`."""
        lines = [
            f"{_heading(task.tree, report.id)} round {task.spent.rounds}: {report.verdict}",
            *(f"{check.name}: {check.verdict}: {check.summary}" for check in report.checks),
            f"\n{output.strip()}\n\n",
        ]
        self.write(task, "verification.log", self._log(task) + "\n".join(lines).encode())

    def is_verified(self, task: Task) -> bool:
        """Whether the log holds the run that let this very tree through."""
        return bool(
            task.verified and _heading(task.tree, task.verified).encode() in self._log(task)
        )

    def _log(self, task: Task) -> bytes:
        path = self.folder(task.id) / "verification.log"
        return path.read_bytes() if path.exists() else b""


def _heading(tree: str, run: str) -> str:
    return f"══ tree {tree}, run {run},"
