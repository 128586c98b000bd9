"""The project's own commands that make its build output: scripts, make targets and setup.py."""

import posixpath
import re
import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from sayso import process, sandbox
from sayso.git import Tree
from sayso.runners.base import Job, upwards
from sayso.runners.command import make_targets
from sayso.runners.node import execution
from sayso.runners.node.packages import packages_of
from sayso.runners.python import extensions
from sayso.runners.sandboxed import closed

_SCRIPTS = ("build", "compile", "generate", "codegen", "prepare")
_TARGETS = ("build", "all", "generate", "gen", "proto", "protos")


@dataclass(frozen=True)
class Recipe:
    folder: str
    command: str
    script: str = ""  # its name in package.json, if that is where it is from


def recipes(outputs: Collection[str], sources: Iterable[str], tree: Tree) -> list[Recipe]:
    """The project's own commands that may make these outputs, the nearest first."""
    sources = list(sources)
    return extension_recipes(outputs, sources, tree) + [
        recipe
        for folder in _folders([*sources, *outputs])
        for recipe in (*_scripts(folder, tree), *_goals(folder, outputs, tree))
    ]


def extension_recipes(outputs: Collection[str], sources: Iterable[str], tree: Tree) -> list[Recipe]:
    """Those for Python's compiled modules."""
    folders = _folders(sources) if any(path.endswith(extensions.BUILT) for path in outputs) else []
    return [Recipe(f, command) for f in folders if (command := extensions.build_command(f, tree))]


def _folders(paths: Iterable[str]) -> list[str]:
    starts = set(map(posixpath.dirname, paths))
    return sorted({f for start in starts for f in upwards(start)}, key=lambda f: (-len(f), f))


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


def build(job: Job, recipe: Recipe) -> str:
    """Why it failed; empty if it did not."""
    if why := sandbox.problem():
        return f'sayso runs "{recipe.command}" by itself only in a sandbox. {why}'
    deadline = time.monotonic() + job.timeout
    if failure := execution.build(closed(job), recipe.command, recipe.folder, deadline):
        return f'"{recipe.command}" failed in the sandbox:\n{process.tail(failure[1].output, 6)}'
    return ""
