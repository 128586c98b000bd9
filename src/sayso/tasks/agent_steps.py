"""The steps in which an agent works. What it did is read from the tree, never from its words."""

import secrets
import time
from collections.abc import Iterator
from importlib import resources
from string import Template

from msgspec.structs import replace

from sayso.agents.headless import PromptRequest
from sayso.llm import families
from sayso.mask import mask
from sayso.report import Finding, Intent, Tier
from sayso.tasks import roles, rules
from sayso.tasks.context import TaskContext
from sayso.tasks.lock import environment
from sayso.tasks.machine import State, TaskEvent
from sayso.tasks.model import AgentTurn, Spent, Stepped, Task

MAX_MESSAGE = 100_000  # characters, from the end
MAX_FINDINGS = 30


def plan(job: TaskContext, task: Task) -> Stepped:
    if not roles.plans(job, task):
        return TaskEvent.SKIP, task
    if capped := _capped(job, task):
        return capped
    task, turn = _turn(job, task, "planner")
    if job.workspace.branch.tip() != task.commit or job.workspace.tree(task.tree).id != task.tree:
        job.workspace.worktree.settle(task.commit)
        job.workspace.close()  # a planner's edits are no part of the work
    if turn.error or not turn.text.strip():
        return _halt(task, f"The planner gave no plan. {turn.error}")
    # A plan may well list open questions, so only a marked one pauses the task.
    if asked := rules.question(turn.text, worked=True):
        return TaskEvent.ASK, replace(task, question=asked)
    return TaskEvent.OK, replace(task, plan=turn.text.strip())


def write_tests(job: TaskContext, task: Task) -> Stepped:
    usual = job.config.tasks.test_first and task.intent is not Intent.REFACTOR
    if task.test_first or (usual and task.tier is not Tier.TRIVIAL):
        return implement(job, task)
    return TaskEvent.SKIP, task


def implement(job: TaskContext, task: Task) -> Stepped:
    return _capped(job, task) or _edit(job, task, "implementer")


def rescue(job: TaskContext, task: Task) -> Stepped:
    if task.rescued:
        return TaskEvent.CAP, replace(task, why=f"{task.why} It has had its rescue.")
    if job.config.roles.rescue is None:
        return TaskEvent.PERSON, task
    event, task = _capped(job, task) or _edit(job, task, "rescue")
    return event, replace(rules.with_help(task), rescued=True) if event is TaskEvent.OK else task


def _capped(job: TaskContext, task: Task) -> Stepped | None:
    paid_for = task.turn and task.turn.finished
    why = not paid_for and rules.over_a_cap(task.counted, job.config.tasks, new_round=True)
    return (TaskEvent.CAP, replace(task, why=why, turn=None)) if why else None


def _edit(job: TaskContext, task: Task, role: str) -> Stepped:
    task, turn = _turn(job, task, role)
    message = f"Round {task.spent.rounds} of task {task.id}: {task.state}\n"
    commit, tree = job.workspace.commit(task.commit, message)
    worked, task = tree != task.tree, replace(task, commit=commit, tree=tree)
    if worked:
        task = replace(task, report=None, verified=None)
    if turn.error and not worked:
        # An expired login is no round of the agent's.
        return _halt(task.charged(Spent(rounds=-1)), f"The {role} changed nothing: {turn.error}")
    if turn.error:
        job.say(f"the {role} ended with an error, so its files decide: {turn.error}")
    elif asked := rules.question(turn.text, worked=worked):
        return TaskEvent.ASK, replace(task, question=asked)
    return TaskEvent.OK, task


def _turn(job: TaskContext, task: Task, role: str) -> tuple[Task, AgentTurn]:
    """The agent's answer is saved as soon as it is given, so that it is never paid for twice."""
    job.workspace.open(task.commit)
    if not (task.turn and task.turn.finished):
        task = job.store.save(_ask(job, task, role))
    return replace(task, turn=None), task.turn or AgentTurn()


def _ask(job: TaskContext, task: Task, role: str) -> Task:
    agent, caps, folder = roles.agent(job, role), job.config.tasks, job.workspace.folder
    about, text = agent.describe(), _prompt(task, job.config.checks.test)
    variables = job.workspace.variables(task.tree) | job.config.checks.env
    # It counts among the authors from now: killed halfway, it has still written something.
    task = job.store.save(replace(_credited(task, role, about.family), turn=AgentTurn()))
    job.say(f"{task.state}: the {role} works, through {about.recipient}")
    who = f"{role} {agent.config.agent}"
    request = PromptRequest(
        prompt=text,
        directory=folder,
        deadline=time.monotonic() + min(caps.timeout, caps.max_seconds - task.counted.seconds),
        max_cost=max(caps.max_cost - task.counted.cost, 0),
        origin=folder,
    )
    with environment(variables):
        answer = agent.implement(request, dict([task.session]).get(who) if task.session else None)
    task = _credited(task, role, families.of_model(answer.model))
    name = "" if role == "planner" else answer.model or agent.config.agent
    error = answer.error.message if answer.error else ""
    return replace(
        task.charged(Spent(rounds=1, cost=answer.cost or 0.0)),
        turn=AgentTurn(True, mask(answer.text[-MAX_MESSAGE:]).replace("\0", ""), mask(error)),
        session=(who, answer.session) if answer.session and not error else None,
        models=tuple(dict.fromkeys(filter(None, (*task.models, name)))),
    )


def _credited(task: Task, role: str, family: str | None) -> Task:
    if family is None:
        return task
    if role == "planner":
        return replace(task, planners=tuple(sorted({*task.planners, family})))
    return replace(task, authors=tuple(sorted({*task.authors, family})))


def _halt(task: Task, problem: str) -> Stepped:
    return TaskEvent.HALT, replace(task, problem=problem.strip())


def _prompt(task: Task, test_command: str | None) -> str:
    """Each prompt stands alone, since a command keeps no conversation."""
    token = secrets.token_hex(4)
    ending = Template(_template("ending")).substitute(token=token)
    parts = [_template(task.state), *_notes(task, test_command), ending]
    sections = {
        "Requirements": task.requirements,
        "What the person who asked has added": "\n\n".join(task.answers),
        "Your last plan" if task.state is State.PLAN else "The plan": task.plan,
        "A person's report on why this was stuck": task.advice,
    }
    parts += [f"# {title}\n\n{text}" for title, text in sections.items() if text]
    evidence = {"findings": "\n\n".join(map(_finding, task.open[:MAX_FINDINGS]))}
    if task.open:
        parts.append("# The last round did not pass\n\nIts work is still in place. Fix this:")
        evidence |= {"output": task.output} if task.output else {}
        parts += [
            f"<<<BEGIN {n} {token}>>>\n{t}\n<<<END {n} {token}>>>" for n, t in evidence.items()
        ]
    return "\n\n".join(part.strip() for part in parts) + "\n"


def _notes(task: Task, test_command: str | None) -> Iterator[str]:
    if task.frozen:
        yield f"The tests of commit {task.frozen[:12]} are frozen. Put any more in new files."
    elif task.phase is State.IMPLEMENT and task.intent is not Intent.REFACTOR:
        yield "A change to code needs a test that fails without it."
    if test_command:
        yield f"The tests run with: {test_command}"
    if task.turn:
        yield "An earlier attempt at this was interrupted. Its edits may be incomplete."


def _finding(finding: Finding) -> str:
    place = ":".join(str(part) for part in (finding.path, finding.line) if part)
    lines = [f"- {place}: {finding.message}" if place else f"- {finding.message}"]
    lines += dict.fromkeys(filter(None, (finding.quote, finding.evidence)))
    if finding.repro:
        test = finding.repro
        lines += [f"A reviewer's test, {test.case or test.path}:", test.content]
    return "\n".join(lines)


def _template(name: str) -> str:
    return (resources.files("sayso.tasks") / "prompts" / f"{name}.md").read_text("utf-8")
