"""The project's own commands that make its build output: package scripts and make targets."""

import posixpath
import re
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from sayso import process, sandbox
from sayso.git import Tree
from sayso.runners.base import Job, upwards
from sayso.runners.command import make_targets
from sayso.runners.node import builds
from sayso.runners.node.environment import ASSETS
from sayso.runners.node.execution import execute
from sayso.runners.node.packages import packages_of
from sayso.runners.node.scripts import resolve

_SCRIPTS = ("build", "compile", "generate", "codegen", "prepare")
_TARGETS = ("build", "all", "generate", "gen", "proto", "protos")


@dataclass(frozen=True)
class Recipe:
    folder: str
    command: str
    script: str = ""  # its name in package.json, if that is where it is from


def recipes(outputs: Collection[str], sources: Iterable[str], tree: Tree) -> list[Recipe]:
    """The project's own commands that may make these outputs, the nearest first."""
    starts = dict.fromkeys(posixpath.dirname(path) for path in (*sources, *outputs))
    folders = sorted({f for start in starts for f in upwards(start)}, key=lambda f: (-len(f), f))
    return [recipe for folder in folders for recipe in _recipes_in(folder, outputs, tree)]


def _recipes_in(folder: str, outputs: Collection[str], tree: Tree) -> Iterator[Recipe]:
    package = packages_of(tree).by_root.get(folder)
    for script in [name for name in _SCRIPTS if package and name in package.scripts][:2]:
        yield Recipe(folder, f"npm run {script}", script)
    targets = make_targets(tree, folder)
    files = {posixpath.relpath(path, folder or ".") for path in outputs} if targets else set()
    own = sorted(name for name in targets & files if re.fullmatch(r"\w[\w./-]*", name))
    for goal in [" ".join(own)] if own else [name for name in _TARGETS if name in targets][:2]:
        yield Recipe(folder, f"make {goal}")


def package_folder(path: str, tree: Tree) -> str:
    """The folder of the package that holds a file; the root where none does."""
    return next((each.root for each in packages_of(tree).above(posixpath.dirname(path))), "")


def runs_any(job: Job, wanted: Iterable[Recipe]) -> bool:
    """Whether the job runs one of these by itself."""
    scripts = builds.scripts_run(job)
    return any((recipe.folder, recipe.script) in scripts for recipe in wanted)


def build(job: Job, recipe: Recipe) -> str:
    """Why it failed; empty if it did not. Nobody asked for it, so it cannot reach the world."""
    if why := sandbox.problem():
        return f'sayso runs "{recipe.command}" by itself only in a sandbox. {why}'
    snapshot, deadline = job.snapshot, time.monotonic() + job.timeout
    history = snapshot.tree.repository.common_dir / "objects"

    def confine(command: process.Command, cwd: Path, env: Mapping[str, str]) -> process.Command:
        return sandbox.wrap(
            command,
            cwd=cwd,
            env=env,
            scratch=job.scratch,
            writable=[snapshot.path, snapshot.cache],
            readable=[ASSETS, history, *snapshot.environments.values()],
        )

    for step in resolve(recipe.command, recipe.folder, snapshot.tree):
        if step.is_lint or step.runner:
            continue
        if not (done := execute(replace(job, confine=confine), step, deadline)).ok:
            return f'"{recipe.command}" failed in the sandbox:\n{process.tail(done.output, 6)}'
    return ""
