"""Following a command through `package.json` scripts to the programs that it runs."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fnmatch import fnmatchcase

from sayso.git import Tree
from sayso.runners.node import shell
from sayso.runners.node.calls import SERIES, TASK_RUNNERS, ManagerCall, read_call
from sayso.runners.node.packages import MANAGERS, Package, join, packages_of
from sayso.runners.node.steps import PROGRAMS, SETTINGS, ScriptStep, program

# Scripts are followed this deep, and this many in all. The rest is left to the package manager.
MAX_DEPTH, MAX_SCRIPTS = 10, 2000
COVERAGE_WRAPPERS = {"c8", "nyc"}
_WRAPPERS = {*COVERAGE_WRAPPERS, "dotenv", "dotenvx", "env-cmd", "xvfb-run", "timeout", "time"}
_WRAPPED = {*PROGRAMS, *MANAGERS, *SERIES, *TASK_RUNNERS, *_WRAPPERS, "cross-env", "npx"}
_LAUNCHERS = re.compile(r"(npx|bunx|(npm|pnpm|yarn) exec|bun x)( --(yes|no|no-install)?| -y)* ")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")


def resolve(command: str, folder: str, tree: Tree) -> list[ScriptStep]:
    """The programs that a command runs in a folder, in order."""
    return list(_Resolver(tree).commands(shell.parse(command), ScriptStep(folder)))


class _Resolver:
    def __init__(self, tree: Tree) -> None:
        self._packages = packages_of(tree)
        self._followed = 0

    def commands(
        self, commands: Iterable[shell.ScriptCommand | shell.Subshell], context: ScriptStep
    ) -> Iterator[ScriptStep]:
        for command in commands:
            if isinstance(command, shell.Subshell):
                yield from self.commands(command.commands, context)
                continue
            step = replace(context, words=command.words, tail=command.tail)
            if step.words[0] in SETTINGS:
                context = replace(context, prelude=(*context.prelude, " ".join(step.words)))
            elif step.words[0] == "cd" and len(step.words) == 2:
                context = replace(context, folder=join(context.folder, step.values[1]))
            else:
                yield from self._step(_unwrapped(step))

    def _step(self, step: ScriptStep) -> Iterator[ScriptStep]:
        call = read_call(step.words)
        if call is None or len(step.scripts) >= MAX_DEPTH or self._followed >= MAX_SCRIPTS:
            yield step
            return
        targets = [
            (package, name)
            for package in self._targets(call, step.folder)
            for wanted in call.names
            for name in package.scripts
            if _names_script(wanted, name)
        ]
        # A script whose failure is forgiven, or whose output is piped, cannot be run in parts.
        inner = [s for package, name in targets for s in self._script(step, call, package, name)]
        if targets and (not step.tail or any(s.runner for s in inner)):
            yield from inner
        elif (
            not targets
            and call.may_be_program
            and call.filters is None
            and call.names[0] in (_WRAPPED)
        ):
            words = (call.names[0], *call.arguments)
            moved = replace(step, words=words, folder=join(step.folder, call.folder))
            yield from [moved] if call.names[0] in MANAGERS else self._step(_unwrapped(moved))
        else:
            yield step

    def _targets(self, call: ManagerCall, folder: str) -> list[Package]:
        folder = join(folder, call.folder)
        if call.filters is None:
            return self._packages.above(folder)[:1]
        chosen = [glob for glob in call.filters if not glob.startswith("!")] or ["*"]
        barred = [glob[1:] for glob in call.filters if glob.startswith("!")]
        return [
            package
            for package in self._packages.workspace(folder)
            if _chosen(package, chosen, folder) and not _chosen(package, barred, folder)
        ]

    def _script(
        self, caller: ScriptStep, call: ManagerCall, package: Package, name: str
    ) -> Iterator[ScriptStep]:
        lines = {
            f"pre{name}": package.scripts.get(f"pre{name}", ""),
            name: " ".join([package.scripts[name], *call.arguments]),
        }
        for script, line in lines.items():
            if line and (package.root, script) not in caller.scripts:
                self._followed += 1
                context = replace(
                    caller,
                    folder=package.root,
                    scripts=(*caller.scripts, (package.root, script)),
                    fanned_out=caller.fanned_out or call.filters is not None,
                )
                yield from self.commands(shell.parse(line), context)


def _unwrapped(step: ScriptStep) -> ScriptStep:
    """The step with its variables, launchers and wrappers set apart from its program."""
    while len(step.words) > 1:
        first, values = step.program, step.values
        # `npx` would download a program that is missing. The project's own are on the PATH.
        if (launcher := _LAUNCHERS.match(" ".join(values))) and (
            values[len(launcher[0].split())] in _WRAPPED
        ):
            step = replace(step, words=step.words[len(launcher[0].split()) :])
        elif _ASSIGNMENT.match(values[0]):
            prelude = (*step.prelude, f"export {step.words[0]}")
            step = replace(step, words=step.words[1:], prelude=prelude)
        elif first in ("cross-env", "env", "exec") and not values[1].startswith("-"):
            step = replace(step, words=step.words[1:])
        elif first in _WRAPPERS and (
            at := next((i for i, v in enumerate(values) if i and program(v) in _WRAPPED), 0)
        ):
            step = replace(step, words=step.words[at:], wrappers=(*step.wrappers, step.words[:at]))
        else:
            break
    return step


def _names_script(glob: str, name: str) -> bool:
    # For npm-run-all, `test:*` matches `test:unit`, and only `test:**` matches `test:unit:watch`.
    return fnmatchcase(name, glob) and ("**" in glob or name.count(":") == glob.count(":"))


def _chosen(package: Package, globs: list[str], folder: str) -> bool:
    return any(
        fnmatchcase(package.name, glob)
        or fnmatchcase(package.name, f"@*/{glob}")
        or fnmatchcase(f"{package.root}/", f"{join(folder, glob.strip('{}'))}/*")
        for glob in globs
    )
