"""Real jobs in real snapshots, for testing a runner on its own."""

import contextlib
import tempfile
from pathlib import Path

from sayso import process
from sayso.git import Repository, read_change
from sayso.runners.base import Job, Suite
from sayso.snapshot import Snapshots


def head_tree(project):
    return read_change(Repository.find(project.root)).head


@contextlib.contextmanager
def job(
    project,
    runner,
    environment=None,
    *,
    command=None,
    suite=None,
    timeout=120,
    share=(),
    **selection,
):
    """A job on the working tree: of `suite`, a configured `command`, or the one detected suite."""
    change = read_change(Repository.find(project.root))
    if command is not None:
        suite = Suite(runner, "", command, configured=True)
    elif suite is None:
        (suite,) = runner.detect(change.head)
    with Snapshots(change, share=share) as snapshots, tempfile.TemporaryDirectory() as folder:
        snapshot, scratch, env = snapshots.head(), Path(folder), process.project_environment()
        if environment is not None:
            env |= environment.activate(snapshot, suite.root, env, scratch)
        yield Job(suite, snapshot, env, timeout, scratch, **selection)


def run(project, runner, environment=None, **options):
    with job(project, runner, environment, **options) as made:
        return runner.run(made)


def outcomes(run):
    return {case.id: str(case.outcome) for case in run.cases.values()}
