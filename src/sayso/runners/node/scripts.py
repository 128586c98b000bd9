"""Following a command through `package.json` scripts to the programs that it runs."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from fnmatch import fnmatchcase

from sayso import shell
from sayso.git import Tree
from sayso.runners.node.calls import SERIES, TASK_RUNNERS, ManagerCall, read_call
from sayso.runners.node.packages import MANAGERS, Package, join, packages_of
from sayso.runners.node.steps import PROGRAMS, ScriptStep, program

# Scripts are followed this deep, and this many in all. The rest is left to the package manager.
MAX_DEPTH, MAX_SCRIPTS = 10, 2000
_IN_PLACE = (shell.MEASURES, shell.SURROUNDS)
_WRAPPERS = {name.split()[0] for name, (effect, _) in shell.WRAPPERS.items() if effect in _IN_PLACE}
_WRAPPED = {*PROGRAMS, *MANAGERS, *SERIES, *TASK_RUNNERS, *_WRAPPERS, "cross-env", "npx"}
_LAUNCHING = {"exec", "x", "--", "--yes", "-y", "--no", "--no-install"}


def resolve(command: str, folder: str, tree: Tree) -> list[ScriptStep]:
    """The programs that a command runs in a folder, in order."""
    return list(_Resolver(tree).commands(command, ScriptStep(folder)))


class _Resolver:
    def __init__(self, tree: Tree) -> None:
        self._packages = packages_of(tree)
        self._followed = 0

    def commands(self, line: str, context: ScriptStep) -> Iterator[ScriptStep]:
        for command in shell.commands_of(line):
            yield from self._step(_unwrapped(context.running(command)))

    def _step(self, step: ScriptStep) -> Iterable[ScriptStep]:
        call = read_call(step.words)
        if call is None or len(step.scripts) >= MAX_DEPTH or self._followed >= MAX_SCRIPTS:
            return [step]
        if not (scripts := self._scripts(call, step.folder)):
            return self._program(step, call)
        inner = [s for package, name in scripts for s in self._script(step, call, package, name)]
        # A script whose failure is forgiven, or whose output is piped, cannot be run in parts.
        return inner if not step.tail or any(s.runner for s in inner) else [step]

    def _scripts(self, call: ManagerCall, folder: str) -> list[tuple[Package, str]]:
        return [
            (package, name)
            for package in self._targets(call, folder)
            for wanted in call.names
            for name in package.scripts
            if _names_script(wanted, name)
        ]

    def _program(self, step: ScriptStep, call: ManagerCall) -> Iterable[ScriptStep]:
        name = call.names[0] if call.may_be_program and call.filters is None else ""
        if name not in _WRAPPED:
            return [step]
        moved = replace(step, words=(name, *call.arguments), folder=join(step.folder, call.folder))
        return [moved] if name in MANAGERS else self._step(_unwrapped(moved))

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
            f"post{name}": package.scripts.get(f"post{name}", ""),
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
                yield from self.commands(line, context)


def _unwrapped(step: ScriptStep) -> ScriptStep:
    """The step with its variables, launchers and wrappers set apart from its program."""
    while len(step.words) > 1:
        values = step.values
        if shell.is_assignment(values[0]):
            prelude = (*step.prelude, f"export {step.words[0]}")
            step = replace(step, words=step.words[1:], prelude=prelude)
        elif at := _needless_words(values):
            step = replace(step, words=step.words[at:])
        # These have too many options to list, so the program is the first word that we know.
        elif step.program in _WRAPPERS and (at := _known_program(values)):
            step = replace(step, words=step.words[at:], wrappers=(*step.wrappers, step.words[:at]))
        else:
            break
    return step


def _needless_words(values: list[str]) -> int:
    """How many words a wrapper has that changes nothing for us."""
    effect, inner = shell.wrapper_of(values)
    at = len(values) - len(inner) if inner else 0
    # `npx` would download a program that is missing. The project's own are on the PATH.
    if effect == shell.LAUNCHES:
        return at if values[at] in _WRAPPED and _LAUNCHING.issuperset(values[1:at]) else 0
    return int(effect == shell.SETS and at == 1)


def _known_program(values: list[str]) -> int:
    return next((at for at, value in enumerate(values) if at and program(value) in _WRAPPED), 0)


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
