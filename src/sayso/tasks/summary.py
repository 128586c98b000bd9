"""A task as it stands, for a person or a script."""

from pathlib import Path

from sayso.errors import CannotCheck, UsageError
from sayso.render.tasks import TaskSummary
from sayso.report import Verdict
from sayso.tasks import branch, leftovers, lock
from sayso.tasks.context import TaskContext
from sayso.tasks.machine import State, TaskEvent
from sayso.tasks.model import Task
from sayso.tasks.store import Store

_DECIDE = 'sayso approve|reject {id} --reason "…"'
_REDIRECT = 'sayso task answer {id} "what to do otherwise"'
_NEXT = {
    State.AWAITING_ANSWER: ['sayso task answer {id} "…"'],
    State.AWAITING_PLAN_APPROVAL: [_DECIDE, _REDIRECT],
    State.AWAITING_APPROVAL: ["git diff {base} {branch}", _DECIDE, _REDIRECT],
    State.AWAITING_RESCUE: ['sayso task answer {id} "Cause: … Evidence: … Fix: …"'],
    State.NEEDS_HUMAN: [_REDIRECT],
    State.REJECTED: [_REDIRECT],
    State.DONE: ["git merge {branch}", "sayso task run {id} --pr"],
    State.CANCELLED: [],
}


def current(store: Store, task: Task) -> TaskSummary:
    """From outside a run. An expired approval shows as expired, though no run has said so."""
    if lock.runner(store.folder(task.id)):
        return summarise(store, task, running=True)
    if task.verdict is not Verdict.UNVERIFIED and (
        why := _why_stale(TaskContext(store, task), task)
    ):
        return summarise(store, task.after(TaskEvent.STALE), why=why)
    return summarise(store, task)


def _why_stale(job: TaskContext, task: Task) -> str:
    try:
        stale = branch.is_stale(job, task)
    except (CannotCheck, UsageError) as error:  # one task's lost base must not hide the others
        return f"Its base or its config can no longer be read: {error}"
    return "The work, the config or a decision has changed since the gates ran." if stale else ""


def summarise(store: Store, task: Task, *, running: bool = False, why: str = "") -> TaskSummary:
    hints = [] if running else list(_NEXT.get(task.state, ["sayso task run {id}"]))
    if task.report and task.state in (State.NEEDS_HUMAN, State.AWAITING_RESCUE):
        hints += [_DECIDE] if task.phase is State.IMPLEMENT else []
    names = {"id": task.id, "base": task.base[:12], "branch": task.branch}
    return TaskSummary(
        id=task.id,
        state=task.state.value,
        branch=task.branch,
        verdict=task.verdict,
        title=task.title,
        running=running,
        why=why or task.problem or task.why,
        question=task.question,
        open=task.open,
        report=task.report,
        rounds=task.spent.rounds,
        seconds=round(task.spent.seconds, 1),
        cost=round(task.spent.cost, 4),
        worktree=task.worktree,
        kept=tuple(leftovers.kept(Path(task.worktree))),
        record=str(store.folder(task.id)),
        pull_request=task.pull_request,
        next=tuple(hint.format(**names) for hint in hints),
    )
