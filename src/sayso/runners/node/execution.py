"""Running one step of a script as its package manager would."""

import os
import time
from collections.abc import Mapping
from dataclasses import replace

from sayso import process
from sayso.runners.base import Job, upwards
from sayso.runners.node.environment import bin_folders
from sayso.runners.node.packages import packages_of
from sayso.runners.node.scripts import resolve
from sayso.runners.node.steps import ScriptStep
from sayso.snapshot import Snapshot

_NOT_FOUND = 127
Failure = tuple[ScriptStep, process.Finished]


def execute(
    job: Job, step: ScriptStep, deadline: float, extra: Mapping[str, str] | None = None
) -> process.Finished:
    path = [*bin_folders(job.snapshot, step.folder), job.env.get("PATH", os.defpath)]
    env = {"PATH": os.pathsep.join(path), "INIT_CWD": str(job.cwd), **(extra or {})}
    if step.scripts:
        root, script = step.scripts[-1]
        package = packages_of(job.snapshot.tree).by_root[root]
        env["npm_lifecycle_event"] = script
        env["npm_package_name"], env["npm_package_version"] = package.name, package.version
        env["npm_package_json"] = str(job.snapshot.path / package.path("package.json"))
    suite = replace(job.suite, root=step.folder)
    return replace(job, suite=suite, timeout=deadline - time.monotonic()).execute(step.line(), env)


def build(job: Job, command: str, folder: str, deadline: float) -> Failure | None:
    """Run a command without its linters and tests, up to a step that fails."""
    for step in resolve(command, folder, job.snapshot.tree):
        if not step.is_lint and not step.runner and not (done := execute(job, step, deadline)).ok:
            return step, done
    return None


def not_installed(snapshot: Snapshot, step: ScriptStep, done: process.Finished) -> str:
    """Why a step failed, with the remedy, if that is for lack of an installation."""
    packages, folders = packages_of(snapshot.tree), upwards(step.folder)
    needs = any(package.dependencies for package in packages.above(step.folder))
    has = any((snapshot.path / folder / "node_modules").is_dir() for folder in folders)
    lacks = needs and not has and "Cannot find " in done.output and not done.ok
    if done.code != _NOT_FOUND and not lacks:
        return ""
    if not has and _uses_plug_n_play(snapshot, folders):
        return (
            "Yarn Plug'n'Play ties the dependencies to your checkout, so a snapshot cannot use "
            'them. Set checks.setup = "yarn install" and checks.env.YARN_NODE_LINKER = '
            '"node-modules" in sayso.toml.'
        )
    return (
        f'"{" ".join(step.words)}" needs something that is not installed. Run '
        f'"{packages.manager(step.folder)} install" in {step.folder or "the repository"}, and '
        f"check that {step.program} is on the PATH.\n{process.tail(done.output, 4)}"
    )


def _uses_plug_n_play(snapshot: Snapshot, folders: list[str]) -> bool:
    return any((root / f / ".pnp.cjs").exists() for root in snapshot.checkouts for f in folders)
