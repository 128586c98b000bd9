"""Taking a task as far as it can go. Its state is saved after every step."""

import time
from collections.abc import Callable, Mapping

from msgspec.structs import replace

from sayso.tasks import branch, cast, gates, turns
from sayso.tasks.job import Job
from sayso.tasks.machine import Event, State
from sayso.tasks.model import Stepped, Task

STEPS: Mapping[State, Callable[[Job, Task], Stepped]] = {
    State.PLAN: turns.plan,
    State.PLAN_REVIEW: gates.review_plan,
    State.WRITE_TESTS: turns.write_tests,
    State.SEE_TESTS_FAIL: gates.see_tests_fail,
    State.IMPLEMENT: turns.implement,
    State.VERIFY: gates.verify,
    State.REVIEW: gates.review,
    State.RESCUE: turns.rescue,
    State.SQUASH: branch.squash,
}


def advance(job: Job, task: Task) -> Task:
    if task.state in STEPS and task.state is not State.SQUASH:
        cast.require_a_sound_set_up(job, task)
    if task.problem:
        task = job.store.save(replace(task, problem=""))
    while step := STEPS.get(task.state):
        started, state = time.monotonic(), task.state
        event, task = step(job, replace(task, policy=job.policy_key))
        task = job.store.save(task.after(event, time.monotonic() - started))
        if event is not Event.SKIP:
            job.say(f"{state}: {event}")
        if event is Event.HALT:
            break
    return task
