"""Running a script's steps as its package manager would, and the builds that they need first."""

import hashlib
import os
import shutil
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from sayso import process, sandbox
from sayso.runners import failures
from sayso.runners.base import Job, upwards
from sayso.runners.node.detection import TEST_FILES
from sayso.runners.node.environment import bin_folders
from sayso.runners.node.packages import Package, Packages, join, packages_of
from sayso.runners.node.scripts import resolve
from sayso.runners.node.steps import ScriptStep
from sayso.runners.sandboxed import closed
from sayso.snapshot import Snapshot, remove

_NOT_FOUND = 127
Failure = tuple[ScriptStep, process.Finished]
_SCRIPTS = ("build", "compile", "prepare")
_SET_BUILD = 'To run it outside, set "build" under [checks] in sayso.toml.'
_TASK_GRAPHS = ("turbo.json", "nx.json")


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


def refresh(job: Job, steps: Sequence[ScriptStep], deadline: float) -> Failure | str | None:
    """Build what the steps load from ignored output, which is stale when copied from a checkout.

    Nobody asked for these builds, so they run in the closed sandbox. A text says why one cannot.
    """
    for package, script, outputs in _plan(job, steps):
        if _is_built(job.snapshot, package, outputs):
            continue
        needs = f'The tests need "npm run {script}" in {package.root or "the repository"}'
        if why := sandbox.problem():
            return f"{needs}, which sayso runs only in a sandbox. {why} {_SET_BUILD}"
        inside = closed(job) if job.confine is Job.confine else job
        if failure := _build(inside, package, script, outputs, deadline):
            if failures.reaches_out(failure[1].output):
                return f"{needs}, which the sandbox keeps from the network. {_SET_BUILD}"
            return failure
    return None


def _is_built(snapshot: Snapshot, package: Package, outputs: list[str]) -> bool:
    """Whether `checks.build` has written to each of these."""
    if not snapshot.build_mark.exists():
        return False
    started = snapshot.build_mark.stat().st_mtime_ns
    tops = (snapshot.path / package.path(output) for output in outputs)
    return all(
        any(
            each.is_file() and each.stat().st_mtime_ns >= started for each in (top, *top.rglob("*"))
        )
        for top in tops
    )


def scripts_run(job: Job) -> set[tuple[str, str]]:
    """Each package's root and script that a job runs, by its command or through `refresh`."""
    steps = resolve(job.suite.command, job.suite.root, job.snapshot.tree)
    planned = {(package.root, script) for package, script, _ in _plan(job, steps)}
    return planned | {script for step in steps for script in step.scripts}


def _plan(job: Job, steps: Sequence[ScriptStep]) -> Iterator[tuple[Package, str, list[str]]]:
    packages = packages_of(job.snapshot.tree)
    scripted = {script for step in steps for script in step.scripts}
    folders = dict.fromkeys(step.folder for step in steps if step.runner)
    needed = {p.root: p for folder in folders for p in _loaded(packages, folder, job)}
    for package in needed.values():
        script = next((name for name in _SCRIPTS if name in package.scripts), None)
        outputs = _outputs(package, packages, job)
        if script and outputs and (package.root, script) not in scripted:
            yield package, script, outputs


def _loaded(packages: Packages, folder: str, job: Job) -> list[Package]:
    """The packages whose entry points the tests in a folder may load, dependencies first."""
    own = packages.above(folder)[:1]
    tested = [*own, *(packages.members(own[0].root) if own else ())]
    used = dependencies(tested, packages)
    return [*used, *(p for p in tested if p not in used and _loads_itself(p, packages, job))]


def dependencies(users: Sequence[Package], packages: Packages) -> list[Package]:
    members = {m.name: m for user in users[:1] for m in packages.workspace(user.root)}
    ordered: list[Package] = []
    pending = [(name, False) for user in users for name in user.dependencies]
    while pending:
        name, ready = pending.pop()
        if ready:
            ordered.append(members[name])
        elif name in members and (name, True) not in pending and members[name] not in ordered:
            pending += [(name, True), *((other, False) for other in members[name].dependencies)]
    return ordered


def _loads_itself(package: Package, packages: Packages, job: Job) -> bool:
    outputs = _outputs(package, packages, job)
    if not outputs:
        return False
    specifiers = [package.name, "..", "../", "../..", "../../"]
    words = [f"./{output}" for output in outputs]
    for opening in ("from ", "require(", "import("):
        words += [f"{opening}{quote}{name}{quote}" for name in specifiers for quote in "'\""]
    return bool(packages.tree.mentioning(words, [package.path(glob) for glob in TEST_FILES]))


def _outputs(package: Package, packages: Packages, job: Job) -> list[str]:
    """The top files and folders of a package that hold its entry points, and are not tracked."""
    tops = {join("", entry).partition("/")[0] for entry in package.entry_points}
    return [
        top
        for top in sorted(tops - {"", "..", "node_modules"})
        if "*" not in top and package.path(top) not in packages.tree
        if (job.snapshot.path / package.path(top)).exists() or _built_for_tests(package, packages)
        if not any(path.startswith(f"{package.path(top)}/") for path in packages.tree.entries)
    ]


def _built_for_tests(package: Package, packages: Packages) -> bool:
    """Whether the workspace's own test command builds it, so that the user need not have."""
    return any(
        any(outer.path(name) in packages.tree for name in _TASK_GRAPHS)
        or any("build" in outer.scripts.get(name, "") for name in ("pretest", "test"))
        for outer in packages.above(package.root)[1:]
    )


def _build(
    job: Job, package: Package, script: str, outputs: list[str], deadline: float
) -> Failure | None:
    tree, folder = job.snapshot.tree, job.snapshot.path / package.root
    builds = job.snapshot.cache / "node-builds" / _digest(package.root)
    cached = builds / _inputs(package, packages_of(tree))
    # An incremental compiler would take what came from the checkout as up to date.
    for stale in [*(folder / output for output in outputs), *folder.glob("*.tsbuildinfo")]:
        remove(stale)
    if cached.is_dir():
        shutil.copytree(cached, folder, symlinks=True, dirs_exist_ok=True)
        return None
    if failure := build(job, f"npm run {script}", package.root, deadline):
        return failure
    shutil.rmtree(builds, ignore_errors=True)
    shutil.copytree(
        folder,
        builds / "partial",
        symlinks=True,
        ignore=lambda at, names: set(names) - set(outputs) if at == str(folder) else (),
    ).rename(cached)
    return None


def _inputs(package: Package, packages: Packages) -> str:
    """A digest of the tree, without the workspace's packages that this one does not use."""
    used = [package, *dependencies([package], packages)]
    members = packages.workspace(package.root)
    unused = tuple(f"{member.root}/" for member in members if member not in used)
    inside = tuple(f"{member.root}/" if member.root else "" for member in used)
    entries = packages.tree.entries.items()
    return _digest(
        repr([e for e in entries if e[0].startswith(inside) or not e[0].startswith(unused)])
    )


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24]
