"""What a person can do with a task: make it, run it, answer it, decide on it, and end it."""

import contextlib
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import psutil
from msgspec.structs import replace

from sayso.config.roles import task_config
from sayso.errors import UsageError
from sayso.folders import state_folder
from sayso.git import Tree
from sayso.git.worktrees import Branch
from sayso.mask import mask
from sayso.record.decisions import Decisions
from sayso.record.reports import now
from sayso.report import Intent, Report, Tier, Verdict
from sayso.tasks import branch, lock, rules
from sayso.tasks.context import TaskContext
from sayso.tasks.machine import CLOSED, TABLE, WAITING, State, TaskEvent
from sayso.tasks.model import Spent, Task
from sayso.tasks.store import Store

MAX_TEXT_BYTES = 200_000
Say = Callable[[str], None]


@dataclass(frozen=True, kw_only=True)
class NewTask:
    requirements: str
    base: str = "HEAD"
    intent: Intent = Intent.FEATURE
    tier: Tier | None = None
    test_first: bool = False
    config: Path | None = None


def new(store: Store, request: NewTask) -> Task:
    """It starts from a commit, so the user's uncommitted edits can never be part of it."""
    repository, requirements = store.repository, _text(request.requirements, "The requirement")
    base = repository.resolve(request.base)
    if base is None:
        remedy = "Make a first commit" if request.base == "HEAD" else "Check the spelling"
        raise UsageError(f'git knows no commit "{request.base}" to start from. {remedy}.')
    if request.test_first and request.intent is Intent.REFACTOR:
        raise UsageError("A refactor has no test that fails first. Drop --test-first or --intent.")
    tree, id = Tree.of(repository, base), f"t{os.urandom(3).hex()}"
    task_config(tree, request.config)
    worktree = Path(state_folder(), "worktrees", f"{_slug(repository.root.name)}-{id}").resolve()
    if worktree.is_relative_to(repository.root):
        raise UsageError(f"{worktree} lies in your checkout. Set XDG_STATE_HOME to another folder.")
    # Git cannot hold both a branch "sayso" and branches below that name.
    prefix = "sayso-" if Branch(repository, "sayso").tip() else "sayso/"
    ref = repository.maybe("rev-parse", "--symbolic-full-name", request.base) or ""
    task = Task(
        id=id,
        created=now(),
        requirements=requirements,
        intent=request.intent,
        tier=request.tier,
        test_first=request.test_first,
        config=str(request.config.absolute()) if request.config else None,
        checkout=str(repository.root),
        worktree=str(worktree),
        branch=f"{prefix}{id}-{_slug(requirements)}".rstrip("-"),
        target=ref.removeprefix("refs/heads/") if ref.startswith("refs/heads/") else None,
        base=base,
        floor=base,
        commit=base,
        tree=tree.id,
    )
    Branch(repository, task.branch).move(base, None)
    return store.save(task)


@contextlib.contextmanager
def opened(
    store: Store, id: str, config: Path | None = None, say: Say = lambda _: None
) -> Iterator[tuple[TaskContext, Task]]:
    """The task, up to date, and this process's alone. `config` holds for later runs too."""
    with lock.claimed(store.folder(id)):
        task = store.load(id)
        if config:
            task = replace(task, config=str(config.absolute()))
        task_config(TaskContext(store, task).base, Path(task.config) if task.config else None)
        task = branch.caught_up(TaskContext(store, task), task)
        yield TaskContext(store, task, say), task


def answered(task: Task, text: str, *, unfreeze: bool = False) -> Task:
    """A person's words go to the agent: an answer, a rescue report, or what to do otherwise."""
    text = _text(text, "The answer")
    if not _can(task, TaskEvent.ANSWER):
        raise UsageError(f'{task.id} is in "{task.state}", and waits for no answer.')
    if task.state is State.AWAITING_RESCUE:
        if missing := rules.missing_sections(text):
            raise UsageError(
                f"The rescue report says nothing under {', '.join(missing)}. Write a sentence or "
                f"more after each of {', '.join(f'{name}:' for name in rules.REPORT_SECTIONS)}"
            )
        task = replace(task, advice=text, rescued=True, session=None)
    else:
        answer = f'To the question "{task.question}": {text}' if task.question else text
        task = replace(task, answers=(*task.answers, answer), question="")
    if task.state is not State.AWAITING_ANSWER:
        task = replace(rules.with_help(task), counted=Spent())
    return replace(task.after(TaskEvent.ANSWER), frozen=None if unfreeze else task.frozen)


def to_decide(job: TaskContext, task: Task, verdict: Verdict) -> Report:
    """The report that a person must see before deciding."""
    event = TaskEvent.APPROVE if verdict is Verdict.PASS else TaskEvent.REJECT
    on_plan = task.state in (State.PLAN_REVIEW, State.AWAITING_PLAN_APPROVAL)
    if _can(task, event) and task.report:
        report = job.record.find(task.report)
        if on_plan or (report.head == task.tree and task.phase is State.IMPLEMENT):
            return report
    raise UsageError(
        f'{task.id} is in "{task.state}", with no result for its present work to {event}. '
        f'See "sayso task run {task.id}".'
    )


def decide(job: TaskContext, task: Task, verdict: Verdict, reason: str, by: str) -> Task:
    if branch.is_stale(job, task):
        raise UsageError(f'The work changed while you read. Run "sayso task run {task.id}".')
    report = Decisions(job.record).decide(to_decide(job, task, verdict), verdict, reason, by)
    task = replace(task, binding=report.binding)
    if verdict is Verdict.FAIL:
        task = replace(task, open=tuple(rules.blockers(report)))
        return job.store.save(task.after(TaskEvent.REJECT))
    task = task.after(TaskEvent.APPROVE)
    if task.state is not State.SQUASH:
        return job.store.save(replace(task, open=(), report=None))
    event, task = branch.squash(job, job.store.save(task))
    return job.store.save(task.after(event))


def cancel(store: Store, id: str) -> Task:
    """Ends its run, if any. The branch and the worktree stay."""
    if runner := lock.runner(store.folder(id)):
        with contextlib.suppress(psutil.Error):
            runner.terminate()
    with lock.claimed(store.folder(id), patience=60):
        task = store.load(id)
        if task.state is State.DONE:
            raise UsageError(f'{id} is done. To take that back, run "sayso reject {id}".')
        return task if task.state is State.CANCELLED else store.save(task.after(TaskEvent.CANCEL))


def clean(store: Store, id: str) -> bool:
    """Remove the worktree, after committing what is in it. False if there was none."""
    with lock.claimed(store.folder(id)):
        task = store.load(id)
        job = TaskContext(store, task)
        if not job.workspace.folder.exists():
            job.workspace.close()  # git's own note of it may be left
            return False
        if task.turn and task.state not in CLOSED:
            raise UsageError(f"{id} was interrupted in an agent's turn. Run it, or cancel it.")
        if task.state is not State.CANCELLED:
            branch.caught_up(job, task)
        elif job.workspace.exists():
            tip = job.workspace.branch.tip() or task.commit
            job.workspace.commit(tip, f"Unfinished work of task {id}\n")
        job.workspace.put_away()
        return True


def _can(task: Task, event: TaskEvent) -> bool:
    """A person has a say where the task rests, and not in a gate that has yet to run."""
    rests = task.state in WAITING | CLOSED or bool(task.problem)
    return rests and event in TABLE[task.state]


def _text(given: str, what: str) -> str:
    content = given.encode(errors="replace")
    if len(content) > MAX_TEXT_BYTES:
        raise UsageError(f"{what} is over {MAX_TEXT_BYTES // 1000} KB. Shorten it, or divide it.")
    text = content.decode("utf-8-sig").replace("\r\n", "\n").strip()
    if not text:
        raise UsageError(f"{what} is empty. Say it in a sentence or more.")
    return mask(text)


def _slug(text: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", text.partition("\n")[0].lower())[:5])[:40].strip("-")
