"""The steps in which sayso judges: the same checks and panel as everywhere else."""

import dataclasses
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from sayso import review as reviewing
from sayso import runners
from sayso.check import check_change
from sayso.checks.kinds import FileKind, changed_code, classify
from sayso.checks.options import Options
from sayso.git import Change, Tree
from sayso.record.bindings import lasting_key
from sayso.record.locks import waits_only
from sayso.report import Finding, Intent, Report, Tier, Verdict
from sayso.review import ReviewOptions
from sayso.tasks import roles, rules
from sayso.tasks.context import TaskContext
from sayso.tasks.machine import TaskEvent
from sayso.tasks.model import Spent, Stepped, Task

MAX_OUTPUT = 12_000  # characters of the commands' output that go back to the agent
_RED = frozenset({"new-test-fails", "regression", "load-error"})
_EMPTY = rules.blocker("empty-change", "Nothing has changed, so nothing is done.")


def review_plan(job: TaskContext, task: Task) -> Stepped:
    if why := rules.over_a_cap(task.counted, job.config.tasks, new_round=False):
        return TaskEvent.CAP, replace(task, why=why)
    file = job.store.write(task, "plan.md", f"{task.plan}\n".encode())
    job.workspace.open(task.commit)  # whose HEAD is the base, wherever the user's has gone
    options = _options(job, task, task.planners, f"plan of {task.id}")
    prepared = reviewing.prepare_documents([file], job.workspace.folder, options)
    event, task = _ask_the_panel(
        job, task, dataclasses.replace(prepared, base=job.base), lasting_key(task.plan)
    )
    if event is TaskEvent.OK and task.tier is Tier.HIGH:
        return TaskEvent.PERSON, replace(task, why="The plan of a high-tier task needs a person.")
    return event, replace(task, report=None) if event is TaskEvent.OK else task


def see_tests_fail(job: TaskContext, task: Task) -> Stepped:
    change = job.change(task)
    if task.tree == job.base.id:
        return _back(task, [_EMPTY])
    if early := changed_code(change, classify(change)):
        why = "The tests come first. Undo this change to the code."
        return _back(task, [rules.blocker("code-before-tests", why, file.path) for file in early])
    task, report = _check(job, task, None)
    found = rules.blockers(report)
    others = [f for f in found if f.source in ("secrets", "rules", "policy")]
    if others:
        return rules.sent_back(task, task.tree, others)
    if not _RED.isdisjoint(finding.rule for finding in found):
        return TaskEvent.OK, replace(task, frozen=task.commit, open=(), output="", report=None)
    if report.verdict is Verdict.UNVERIFIED:
        return _unverified(task, report)
    none = rules.blocker("no-failing-test", "No new test fails, though the code is not written.")
    return rules.sent_back(task, task.tree, [none])


def verify(job: TaskContext, task: Task) -> Stepped:
    task = replace(task, verified=None)
    if task.tree == job.base.id:
        return _back(task, [_EMPTY])
    if edits := list(_edits_to_frozen_tests(job, task)):
        return _back(task, edits)
    task, report = _check(job, task, task.intent)
    if report.verdict is Verdict.FAIL:
        return rules.sent_back(task, task.tree, rules.blockers(report))
    if report.verdict is Verdict.UNVERIFIED:
        return _unverified(task, report)
    # What the checks leave to a person goes with the review to the person who decides.
    return TaskEvent.OK, replace(task, verified=report.id, open=(), output="")


def review(job: TaskContext, task: Task) -> Stepped:
    if not job.store.is_verified(task):
        return TaskEvent.STALE, task
    if why := rules.over_a_cap(task.counted, job.config.tasks, new_round=False):
        return TaskEvent.CAP, replace(task, why=why)
    options = _options(job, task, task.authors, f"task {task.id}")
    prepared = reviewing.prepare_change(job.change(task), job.config, options, waits_only(job.say))
    return _ask_the_panel(job, task, prepared, task.tree)


def _check(job: TaskContext, task: Task, intent: Intent | None) -> tuple[Task, Report]:
    options = Options(intent=intent, tier=task.tier)
    report = check_change(job.change(task), job.config, options, waits_only(job.say))
    if report.reused and report.cells and not job.record.output(report.id):  # it was pruned
        fresh = dataclasses.replace(options, fresh=True)
        report = check_change(job.change(task), job.config, fresh)
    output = job.record.output(report.id)
    job.store.log(task, report, output)
    if len(output) > MAX_OUTPUT:
        output = f"{output[: MAX_OUTPUT // 2]}\n[...]\n{output[-MAX_OUTPUT // 2 :]}"
    return replace(task, report=report.id, output=output), report


def _back(task: Task, found: Sequence[Finding]) -> Stepped:
    return rules.sent_back(replace(task, report=None, output=""), task.tree, found)


def _unverified(task: Task, report: Report) -> Stepped:
    """Tests that hang or exit early may be the agent's doing, so it gets one round for them."""
    found = rules.blockers(report)
    tried = {id for each in task.setbacks for id in each.blockers}
    doubts = [check for check in report.checks if check.verdict is Verdict.UNVERIFIED]
    if any(c.name == "tests" for c in doubts) and tried.isdisjoint(f.id for f in found):
        return rules.sent_back(task, task.tree, found)
    return _halt(replace(task, open=tuple(found)), report)


def _halt(task: Task, report: Report) -> Stepped:
    lines = [f"{c.name}: {c.summary}" for c in report.checks if c.verdict is Verdict.UNVERIFIED]
    lines += [f"{each.reviewer}: {each.why}" for each in report.reviews if each.why]
    return TaskEvent.HALT, replace(task, problem="\n".join(lines) or "The result is unverified.")


def _edits_to_frozen_tests(job: TaskContext, task: Task) -> Iterator[Finding]:
    if task.frozen is None:
        return
    then, now = Tree.of(job.repository, task.frozen), Tree(job.repository, task.tree)
    # After a rebase, the task's base is no longer the one on which the tests were written.
    start = Tree.of(job.repository, job.repository.text("merge-base", task.frozen, task.base))
    for path, kind in classify(Change(start, then, "")).items():
        if kind is FileKind.SOURCE:  # tests inside a source file, as in Rust
            code = now.read(path)
            unchanged = runners.mix(path, code, then.read(path)) == runners.mix(path, code, code)
        else:
            unchanged = kind is not FileKind.TEST or then.entries.get(path) == now.entries.get(path)
        if not unchanged:
            why = f"These tests are frozen. Put them back as commit {task.frozen[:12]} has them."
            yield rules.blocker("frozen-test", why, path)


def _options(job: TaskContext, task: Task, authors: Sequence[str], series: str) -> ReviewOptions:
    return ReviewOptions(
        checks=Options(intent=task.intent),
        requirements=[task.requirements, *task.answers],
        authors=authors,
        tier=task.tier,
        blind=[Tier.HIGH],
        config=job.config_file,
        series=series,
        announce=job.say,
    )


def _ask_the_panel(
    job: TaskContext, task: Task, prepared: reviewing.ReviewJob, subject: str
) -> Stepped:
    left = max(job.config.tasks.max_cost - task.counted.cost, 0)
    panel = replace(job.config.panel, max_cost=min(job.config.panel.max_cost, left))
    prepared = dataclasses.replace(prepared, config=replace(job.config, panel=panel))
    # Who really wrote it is known only now: a gateway or a rescue may have brought in a family.
    nobody = roles.no_reviewer(job, prepared.draft.authors) if prepared.rules.seats else ""
    if nobody and not job.config.reviewers:
        return TaskEvent.PERSON, replace(task, why=f"No model has reviewed this. {nobody}")
    report = reviewing.review(prepared, waits_only(job.say))
    if report.series == prepared.draft.series:
        task = _charged(task, report)
    found = rules.blockers(report)
    task = replace(task, report=report.id, open=tuple(found))
    if report.verdict is Verdict.FAIL:
        return rules.sent_back(task, subject, found, report.earlier)
    if nobody:
        return TaskEvent.PERSON, replace(task, open=(), why=f"No model has reviewed this. {nobody}")
    if report.verdict is Verdict.UNVERIFIED:
        return _halt(replace(task, open=()), report)
    if report.verdict is Verdict.NEEDS_HUMAN:
        return TaskEvent.PERSON, replace(task, why="The gates leave this to a person.")
    return TaskEvent.OK, replace(task, open=())


def _charged(task: Task, report: Report) -> Task:
    if report.id in task.paid:
        return task
    cost = sum(each.cost or 0.0 for each in report.charges)
    return replace(task.charged(Spent(cost=cost)), paid=(*task.paid, report.id))
