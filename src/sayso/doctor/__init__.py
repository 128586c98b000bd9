"""`doctor`: see the checks pass and fail in this repository, and say what they depend on."""

import contextlib
from pathlib import Path

from sayso.check import Progress
from sayso.config import load
from sayso.doctor import environment, gate, reviewers
from sayso.errors import CannotCheck, UsageError
from sayso.git import Repository, Tree, working_tree
from sayso.git.base import default_base
from sayso.record.reports import cleaned
from sayso.render.doctor import Diagnosis, diagnose


def examine(
    cwd: Path,
    config_file: Path | None,
    *,
    ask_reviewers: bool,
    progress: Progress,
    announce: Progress,
) -> Diagnosis:
    """`announce` is told who receives the samples, before anything is sent."""
    repository = Repository.find(cwd)
    base, (tree, _) = _next_base(repository), working_tree(repository)
    config = load(base, config_file)
    # Before the tests, so that a mistake in a reviewer's settings costs no time.
    progress("looking at the reviewers")
    known = reviewers.describe(config)
    lines = [
        *gate.prove(tree, config, progress),
        *environment.config_lines(base, tree, config_file),
        *environment.environment_lines(tree, config),
        *environment.gate_lines(base, config),
        *environment.app_lines(tree, config),
        environment.sandbox_line(),
        *environment.hook_lines(repository),
    ]
    if ask_reviewers and known:
        progress("asking the reviewers")
        lines += reviewers.try_samples(known, config, base, config_file, announce)
    else:
        lines += reviewers.login_lines(known)
    return cleaned(diagnose(lines))


def _next_base(repository: Repository) -> Tree:
    """The base of the next change made here, whose config will judge it."""
    commit = repository.resolve("HEAD")
    with contextlib.suppress(CannotCheck, UsageError):  # a shallow clone, or no default branch
        commit, _ = default_base(repository, commit, dirty=True)
    return Tree.of(repository, commit)
