"""Running one step of a script as its package manager would."""

import os
import time
from collections.abc import Mapping

from sayso import process
from sayso.runners.base import Job, upwards
from sayso.runners.node.environment import bin_folders
from sayso.runners.node.packages import join, packages_of
from sayso.runners.node.steps import ScriptStep
from sayso.snapshot import Snapshot

_NOT_FOUND = 127


def execute(
    job: Job, step: ScriptStep, deadline: float, extra: Mapping[str, str] | None = None
) -> process.Finished:
    path = [*bin_folders(job.snapshot, step.folder), job.env.get("PATH", os.defpath)]
    env = {**job.env, "PATH": os.pathsep.join(path), "INIT_CWD": str(job.cwd), **(extra or {})}
    if step.scripts:
        root, script = step.scripts[-1]
        package = packages_of(job.snapshot.tree).by_root[root]
        env["npm_lifecycle_event"] = script
        env["npm_package_name"], env["npm_package_version"] = package.name, package.version
        env["npm_package_json"] = str(job.snapshot.path / package.path("package.json"))
    return process.run(
        job.snapshot.wrap(job.confine(step.line(), job.snapshot.path / step.folder, env)),
        cwd=job.snapshot.path / step.folder,
        env=env,
        timeout=deadline - time.monotonic(),
        on_output=job.on_output,
    )


def not_installed(snapshot: Snapshot, step: ScriptStep, done: process.Finished) -> str:
    """Why a step failed, with the remedy, if that is for lack of an installation."""
    packages, folders = packages_of(snapshot.tree), upwards(step.folder)
    needs = any(package.dependencies for package in packages.above(step.folder))
    has = any((snapshot.path / join(folder, "node_modules")).is_dir() for folder in folders)
    lacks = needs and not has and "Cannot find " in done.output
    if done.ok or not (done.code == _NOT_FOUND or lacks):
        return ""
    places = [checkout / folder for checkout in snapshot.checkouts for folder in folders]
    if not has and any((place / ".pnp.cjs").exists() for place in places):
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
