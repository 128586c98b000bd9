"""`--pr`: push an approved branch, and open a draft pull request through `gh`."""

import os
import re

from msgspec.structs import replace

from sayso import process
from sayso.agents.headless import find_program
from sayso.errors import CannotCheck, UsageError
from sayso.git import Repository, without_git_variables
from sayso.git.remote import SECONDS, push
from sayso.render.tasks import pull_request_body
from sayso.tasks.context import TaskContext
from sayso.tasks.model import Task

_NO_PROMPTS = {"GIT_TERMINAL_PROMPT": "0", "GH_PROMPT_DISABLED": "1"}
_URL = re.compile(r"https?://\S+/pull/\d+")


def publish(job: TaskContext, task: Task) -> Task:
    if (gh := find_program("gh")) is None:
        raise UsageError('--pr needs GitHub\'s "gh" on PATH. Install it, and run "gh auth login".')
    root, remote = job.repository.root, _remote(job.repository)
    if task.pushed != task.commit:
        # By its hash, so that what goes out is what was approved, whatever the branch does now.
        if failure := push(root, remote, task.commit, job.workspace.branch.ref):
            raise _failed(task, "git push", failure)
        # Later work is squashed on top of this, or its push would need force.
        task = job.store.save(replace(task, pushed=task.commit, floor=task.commit))
    if task.pull_request:
        return task
    body = pull_request_body(task.requirements, job.record.find(task.report))
    command = [gh, "pr", "create", "--draft", "--head", task.branch, "--title", task.title]
    command += ["--body-file", "-", *(["--base", task.target] if task.target else [])]
    env = without_git_variables(os.environ) | _NO_PROMPTS
    done = process.run(command, cwd=root, env=env, timeout=SECONDS, stdin=body.encode())
    url = _URL.search(done.output)
    # A run that was killed may have opened it already, and then gh's error names it.
    if not (done.ok or (url and "already exists" in done.output)):
        raise _failed(task, "gh pr create", done.output)
    return job.store.save(replace(task, pull_request=url[0] if url else "opened"))


def _remote(repository: Repository) -> str:
    remotes = repository.text("remote").split()
    wanted = repository.maybe("config", "remote.pushDefault") or "origin"
    if wanted not in remotes and len(remotes) != 1:
        raise UsageError('--pr needs a remote "origin". Add it, with "git remote add".')
    return wanted if wanted in remotes else remotes[0]


def _failed(task: Task, what: str, output: str) -> CannotCheck:
    return CannotCheck(
        f'"{what}" failed: {process.tail(output, 6)}\nThe approval stands. Fix that, and '
        f'run "sayso task run {task.id} --pr" again.'
    )
