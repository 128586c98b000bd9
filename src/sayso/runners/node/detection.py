"""Which packages of a tree have tests, and the command for each."""

import functools
import posixpath
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from sayso import paths
from sayso.git import Tree
from sayso.runners.base import upwards
from sayso.runners.node.packages import Package, Packages, packages_of
from sayso.runners.node.scripts import resolve
from sayso.runners.node.steps import ScriptStep

EXTENSIONS = ("js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts")
TEST_FILES = tuple(f"*test*.{e}" for e in EXTENSIONS) + tuple(f"*spec*.{e}" for e in EXTENSIONS)
_SCRIPTS = ("test", "test:unit", "test:ci", "test:run", "tests", "unit")
_PLACEHOLDER = "no test specified"
_ASIDE = paths.TESTS | paths.DEMOS | paths.BENCHMARKS | {"e2e", "playground", "playgrounds"}
_CONFIGS = ("jest.config", "vitest.config", "vite.config", "vitest.workspace")
_PROJECTS = re.compile(r"\b(projects|workspace)['\"]?\s*:|defineWorkspace")
# For a package with no script: the dependency or import that gives the runner away.
_BY_DEPENDENCY = {"vitest": "npx vitest run", "jest": "npx jest", "mocha": "npx mocha"}
_BY_IMPORT = {"bun:test": "bun test", "node:test": "node --test"}


@dataclass(frozen=True)
class TestCommand:
    root: str
    command: str
    steps: tuple[ScriptStep, ...]

    @property
    def runners(self) -> set[str]:
        return {step.runner[0] for step in self.steps if step.runner}


def own_steps(command: str, root: str, tree: Tree) -> list[ScriptStep]:
    """A detected command's steps, without the tests of packages that get a suite of their own."""
    packages = packages_of(tree)
    return [
        step
        for step in resolve(command, root, tree)
        if not (step.fanned_out and _is_testing(step))
        or not _script_command(packages.by_root[step.scripts[-1][0]], packages)
    ]


@functools.lru_cache(maxsize=4)
def test_commands(tree: Tree) -> tuple[TestCommand, ...]:
    packages = packages_of(tree)
    members = {member.root for root in {"", *packages.by_root} for member in packages.members(root)}
    found: dict[str, TestCommand] = {}
    for root, package in packages.by_root.items():
        command = _script_command(package, packages)
        if command and not _is_sample(root, members):
            own = TestCommand(root, command, tuple(own_steps(command, root, tree)))
            outer = list(filter(None, map(found.get, upwards(root))))
            apart = root in members or packages.locked_by(root) or not outer
            if apart and not any(_includes(other, own, packages) for other in outer):
                found[root] = own
    return tuple(found.values()) or _unscripted(packages)


def other_scripts(tree: Tree) -> list[tuple[str, str]]:
    """The folder and command of tests that no runner here can report on one by one."""
    others = []
    for test in test_commands(tree):
        if _runs_whole(test, tree):
            others.append((test.root, test.command))
        else:
            others += [
                (step.folder, _prepared(step, test.steps)) for step in _more_tests(test.steps)
            ]
    return others


def steps_left_over(tree: Tree) -> list[ScriptStep]:
    """The steps of the test scripts that no suite runs."""
    split = (test for test in test_commands(tree) if not _runs_whole(test, tree))
    return [step for test in split for step in left_over(test.steps)]


def left_over(steps: Sequence[ScriptStep]) -> list[ScriptStep]:
    """The steps that inspect the code, and all else that follows the last of the tests."""
    more = _more_tests(steps)
    last = max((at for at, step in enumerate(steps) if step.runner or step in more), default=-1)
    return [
        step
        for at, step in enumerate(steps)
        if step.is_lint or (at > last and not step.is_chore and not step.checks_coverage)
    ]


def _runs_whole(test: TestCommand, tree: Tree) -> bool:
    if test.runners:
        return False
    is_foreign = any(step.is_other_runner for step in test.steps)
    return is_foreign or len(test.steps) == len(resolve(test.command, test.root, tree))


def _more_tests(steps: Sequence[ScriptStep]) -> list[ScriptStep]:
    """A test script before the last runner is run with it, as any step there is."""
    last = max((at for at, step in enumerate(steps) if step.runner), default=-1)
    more = (
        step
        for at, step in enumerate(steps)
        if step.is_other_runner or (at > last and step.is_test_script and not step.is_lint)
    )
    return list(dict.fromkeys(more))


def _prepared(test: ScriptStep, steps: Sequence[ScriptStep]) -> str:
    """A step's line, after those that it may depend on, such as a build that it serves."""
    before, more = steps[: steps.index(test)], _more_tests(steps)
    lines = [
        f"(cd {shlex.quote(posixpath.relpath(f'/{s.folder}', f'/{test.folder}'))} && {s.line()})"
        for s in before
        if not (s.is_lint or s.checks_coverage or s.runner or s in more)
    ]
    # Without CI, Playwright is usually set to test a server that is already up: the user's own.
    return " && ".join([*lines, *["export CI=true"] * test.is_other_runner, test.line()])


def _script_command(package: Package, packages: Packages) -> str | None:
    manager = packages.manager(package.root)
    for name in _SCRIPTS:
        script = package.scripts.get(name, "")
        if script.strip() and _PLACEHOLDER not in script.lower():
            # `bun test` is Bun's runner, whatever the script says.
            short = name == "test" and manager != "bun"
            return f"{manager} test" if short else f"{manager} run {name}"
    return None


def _is_testing(step: ScriptStep) -> bool:
    return bool(step.runner) or any(name in _SCRIPTS for _, name in step.scripts[1:])


def _is_sample(root: str, members: set[str]) -> bool:
    if root in members:
        return paths.under(root, paths.EXAMPLES | paths.TEMPLATES | paths.FIXTURES)
    return paths.is_other_project(root) or paths.under(f"{root}/", _ASIDE)


def _includes(outer: TestCommand, inner: TestCommand, packages: Packages) -> bool:
    """Whether an outer package's command runs an inner package's tests as well."""
    if any(step.folder == inner.root and _is_testing(step) for step in outer.steps):
        return True
    if not outer.runners & inner.runners & {"jest", "vitest"}:
        return False
    package, tree = packages.by_root[outer.root], packages.tree
    names = ["package.json", *(f"{c}.{e}" for c in _CONFIGS for e in (*EXTENSIONS, "json"))]
    return any(
        name.startswith("vitest.workspace") or _PROJECTS.search(tree.text(package.path(name)))
        for name in names
        if package.path(name) in tree
    )


def _unscripted(packages: Packages) -> tuple[TestCommand, ...]:
    tree, root = packages.tree, packages.by_root.get("")
    commands = [c for name, c in _BY_DEPENDENCY.items() if root and name in root.dependencies]
    if not commands and any(path.endswith(EXTENSIONS) for path in tree.entries):
        commands = [
            command
            for module, command in _BY_IMPORT.items()
            if any(
                "fixture" not in path and "testdata" not in path
                for path in tree.mentioning([f'"{module}"', f"'{module}'"], TEST_FILES)
            )
        ]
    return tuple(TestCommand("", c, tuple(resolve(c, "", tree))) for c in commands[:1])
