"""The project's own commands that make its build output: package scripts and make targets."""

import contextlib
import posixpath
import re
import time
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from sayso import process, sandbox
from sayso.git import Tree
from sayso.runners import sandbox_needs
from sayso.runners.base import Job, upwards
from sayso.runners.command import make_targets
from sayso.runners.node import execution
from sayso.runners.node.packages import packages_of
from sayso.snapshot.files import make_folder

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
    return [
        recipe
        for folder in folders
        for recipe in (*_scripts(folder, tree), *_goals(folder, outputs, tree))
    ]


def _scripts(folder: str, tree: Tree) -> list[Recipe]:
    package = packages_of(tree).by_root.get(folder)
    names = [name for name in _SCRIPTS if package and name in package.scripts]
    return [Recipe(folder, f"npm run {name}", name) for name in names[:2]]


def _goals(folder: str, outputs: Collection[str], tree: Tree) -> list[Recipe]:
    if not (targets := make_targets(tree, folder)):
        return []
    files = {posixpath.relpath(path, folder or ".") for path in outputs}
    own = sorted(name for name in targets & files if re.fullmatch(r"\w[\w./-]*", name))
    goals = [" ".join(own)] if own else [name for name in _TARGETS if name in targets][:2]
    return [Recipe(folder, f"make {goal}") for goal in goals]


def package_folder(path: str, tree: Tree) -> str:
    """The folder of the package that holds a file; the root where none does."""
    return next((each.root for each in packages_of(tree).above(posixpath.dirname(path))), "")


def runs_any(job: Job, wanted: Iterable[Recipe]) -> bool:
    """Whether the job runs one of these by itself."""
    scripts = execution.scripts_run(job)
    return any((recipe.folder, recipe.script) in scripts for recipe in wanted)


def closed(job: Job, *, readable: Iterable[Path] = (), toolchains: Iterable[Path] = ()) -> Job:
    """The job, for commands that nobody asked for: they reach no network, and only the snapshot.

    Ask `sandbox.problem()` first: with no sandbox, `execute` raises `CannotCheck`.
    """
    snapshot = job.snapshot
    needed, programs = sandbox_needs(snapshot, job.suite.root, job.env)
    history = snapshot.tree.repository.common_dir / "objects"
    needed += [history, *snapshot.ignored.shared.values(), *readable]
    programs += toolchains
    # A compiler's cache takes long to fill, so it outlives the job.
    make_folder(snapshot.cache, caches := snapshot.cache / "sandbox-caches")
    with contextlib.suppress(FileExistsError):
        (job.scratch / "cache").symlink_to(caches)

    def confine(command: process.Command, cwd: Path, env: Mapping[str, str]) -> process.Command:
        return sandbox.wrap(
            command,
            cwd=cwd,
            env=env,
            scratch=job.scratch,
            writable=[snapshot.path, snapshot.cache],
            readable=needed,
            toolchains=programs,
            hidden=snapshot.checkouts,
        )

    return replace(job, confine=confine)


def build(job: Job, recipe: Recipe) -> str:
    """Why it failed; empty if it did not."""
    if why := sandbox.problem():
        return f'sayso runs "{recipe.command}" by itself only in a sandbox. {why}'
    deadline = time.monotonic() + job.timeout
    if failure := execution.build(closed(job), recipe.command, recipe.folder, deadline):
        return f'"{recipe.command}" failed in the sandbox:\n{process.tail(failure[1].output, 6)}'
    return ""
