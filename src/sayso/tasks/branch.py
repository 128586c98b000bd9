"""Keeping a task and its branch in step, and leaving the branch clean once it is approved."""

import contextlib

from msgspec.structs import replace

from sayso.errors import UsageError
from sayso.git import Tree
from sayso.record.decisions import Decisions, without_dismissed
from sayso.report import Verdict
from sayso.tasks.context import TaskContext
from sayso.tasks.machine import TABLE, State, TaskEvent
from sayso.tasks.model import Stepped, Task


def is_stale(job: TaskContext, task: Task) -> bool:
    """Whether the gates' results, and any approval, have expired. Changes nothing."""
    if TaskEvent.STALE not in TABLE[task.state]:
        return False
    return _moved_to(job, task) is not None or _is_edited(job, task) or _rests_on_less(job, task)


def caught_up(job: TaskContext, task: Task) -> Task:
    """The task, with whatever a person has done to its branch or worktree since the last run."""
    job.workspace.worktree.unlock()
    if task.turn or task.state is State.CANCELLED:  # what changed is the agent's work
        return task
    stale, edited = is_stale(job, task), _is_edited(job, task)
    if tip := _moved_to(job, task):
        if not edited:
            job.workspace.put_away()
        tree = Tree.of(job.repository, tip).id
        task = replace(task, commit=tip, floor=tip, tree=tree, base=_fork(job, task, tip))
    if edited:
        commit, tree = job.workspace.commit(task.commit, f"Edits in the worktree of {task.id}\n")
        task = replace(task, commit=commit, tree=tree)
    if stale:
        task = replace(task.after(TaskEvent.STALE), report=None, verified=None)
    return job.store.save(task)


def squash(job: TaskContext, task: Task) -> Stepped:
    """One commit of the approved tree, on top of any that a person made."""
    branch, commit = job.workspace.branch, task.floor
    if task.tree != Tree.of(job.repository, task.floor).id:
        tree = Tree(job.repository, task.tree)
        commit = branch.commit(tree, task.floor, _message(job, task), as_user=True)
    # Git lets nobody check out a branch that a worktree holds.
    job.workspace.put_away()
    if commit != (tip := branch.tip()):
        job.workspace.require_the_branch()
        branch.move(commit, tip)
    return TaskEvent.OK, replace(task, commit=commit, open=(), frozen=None)


def _message(job: TaskContext, task: Task) -> str:
    report = job.record.find(task.report)
    body = "" if task.requirements.strip() == task.title else task.requirements.strip()[:4000]
    trailers = [f"Assisted-by: {' '.join(model.split())}" for model in task.models]
    trailers += [f"Approved-by: {report.decision.by}"] if report.decision else []
    trailers += [f"Sayso-Task: {task.id}"]
    return "\n\n".join(filter(None, (task.title, body, "\n".join(trailers)))) + "\n"


def _moved_to(job: TaskContext, task: Task) -> str | None:
    """A deleted branch has not moved: it was merged, or is made again when it is needed."""
    tip = job.workspace.branch.tip()
    if tip is None or tip == task.commit:
        return None
    squashed = task.state is State.SQUASH and Tree.of(job.repository, tip).id == task.tree
    return None if squashed else tip


def _is_edited(job: TaskContext, task: Task) -> bool:
    return job.workspace.exists() and job.workspace.tree(task.tree).id != task.tree


def _rests_on_less(job: TaskContext, task: Task) -> bool:
    decisions = Decisions(job.record)
    if task.state in (State.SQUASH, State.DONE):
        decision = task.binding and decisions.on(task.binding)
        if not decision or decision.verdict is not Verdict.PASS:
            return True
    else:
        dismissals = decisions.dismissals()
        if any(without_dismissed(finding, dismissals).dismissed for finding in task.open):
            return True
        stored = (report.id for report in job.record.reports(task.tree))
        if task.report and task.phase is State.IMPLEMENT and task.report not in stored:
            return True  # it was pruned, and a person has nothing to decide on
    with contextlib.suppress(UsageError):  # a run reports a config that cannot be read
        return task.policy != job.config_key
    return False


def _fork(job: TaskContext, task: Task, tip: str) -> str:
    """The base moves with a rebase or a merge, so that others' commits are not the task's."""
    git = job.repository.maybe
    fork = task.target and git("merge-base", tip, f"refs/heads/{task.target}")
    if fork and git("merge-base", "--is-ancestor", tip, fork) is None:
        return fork if git("merge-base", "--is-ancestor", task.base, fork) == "" else task.base
    return task.base
