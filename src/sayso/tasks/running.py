"""Taking a task as far as it can go. Its state is saved after every step."""

import time
from collections.abc import Callable, Mapping

from msgspec.structs import replace

from sayso.tasks import agent_steps, branch, gates, roles
from sayso.tasks.context import TaskContext
from sayso.tasks.machine import State, TaskEvent
from sayso.tasks.model import Stepped, Task

STEPS: Mapping[State, Callable[[TaskContext, Task], Stepped]] = {
    State.PLAN: agent_steps.plan,
    State.PLAN_REVIEW: gates.review_plan,
    State.WRITE_TESTS: agent_steps.write_tests,
    State.SEE_TESTS_FAIL: gates.see_tests_fail,
    State.IMPLEMENT: agent_steps.implement,
    State.VERIFY: gates.verify,
    State.REVIEW: gates.review,
    State.RESCUE: agent_steps.rescue,
    State.SQUASH: branch.squash,
}


def advance(job: TaskContext, task: Task) -> Task:
    if task.state in STEPS and task.state is not State.SQUASH:
        roles.require_a_sound_set_up(job, task)
    if task.problem:
        task = job.store.save(replace(task, problem=""))
    while step := STEPS.get(task.state):
        started, state = time.monotonic(), task.state
        event, task = step(job, replace(task, policy=job.config_key))
        task = job.store.save(task.after(event, time.monotonic() - started))
        if event is not TaskEvent.SKIP:
            job.say(f"{state}: {event}")
        if event is TaskEvent.HALT:
            break
    return task
