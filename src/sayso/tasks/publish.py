"""`--pr`: push an approved branch, and open a draft pull request through `gh`."""

import os
import re
from collections.abc import Sequence

from msgspec.structs import replace

from sayso import process
from sayso.agents.headless import find_program
from sayso.errors import CannotCheck, UsageError
from sayso.git import without_git_variables
from sayso.render.tasks import pull_request_body
from sayso.tasks.context import TaskContext
from sayso.tasks.model import Task

SECONDS = 600
_URL = re.compile(r"https?://\S+/pull/\d+")


def publish(job: TaskContext, task: Task) -> Task:
    gh, remotes = find_program("gh"), job.repository.text("remote").split()
    if gh is None:
        raise UsageError('--pr needs GitHub\'s "gh" on PATH. Install it, and run "gh auth login".')
    remote = job.repository.maybe("config", "remote.pushDefault") or "origin"
    if remote not in remotes and len(remotes) != 1:
        raise UsageError('--pr needs a remote "origin". Add it, with "git remote add".')
    remote = remote if remote in remotes else remotes[0]
    if task.pushed != task.commit:
        # By its hash, so that what goes out is what was approved, whatever the branch does now.
        done = _run(job, ["git", "push", remote, f"{task.commit}:{job.workspace.branch.ref}"])
        if not done.ok:
            raise _failed(task, "git push", done)
        # Later work is squashed on top of this, or its push would need force.
        task = job.store.save(replace(task, pushed=task.commit, floor=task.commit))
    if task.pull_request:
        return task
    body = pull_request_body(task.requirements, job.record.find(task.report))
    command = [gh, "pr", "create", "--draft", "--head", task.branch, "--title", task.title]
    command += ["--body-file", "-", *(["--base", task.target] if task.target else [])]
    done = _run(job, command, body.encode())
    url = _URL.search(done.output)
    # A run that was killed may have opened it already, and then gh's error names it.
    if not (done.ok or (url and "already exists" in done.output)):
        raise _failed(task, "gh pr create", done)
    return job.store.save(replace(task, pull_request=url[0] if url else "opened"))


def _run(job: TaskContext, command: Sequence[str], stdin: bytes | None = None) -> process.Finished:
    env = without_git_variables(os.environ) | {
        "GIT_TERMINAL_PROMPT": "0",
        "GH_PROMPT_DISABLED": "1",
    }
    return process.run(command, cwd=job.repository.root, env=env, timeout=SECONDS, stdin=stdin)


def _failed(task: Task, what: str, done: process.Finished) -> CannotCheck:
    return CannotCheck(
        f'"{what}" failed: {process.tail(done.output, 6)}\nThe approval stands. Mend that, and '
        f'run "sayso task run {task.id} --pr" again.'
    )
