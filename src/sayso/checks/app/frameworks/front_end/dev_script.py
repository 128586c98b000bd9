"""The script that starts a package's development server, taken apart.

Only the server is started: the script may also open a browser, or start other servers.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import pairwise

from sayso import shell
from sayso.checks.app.base import Stage
from sayso.errors import CannotCheck
from sayso.git import Tree
from sayso.runners.base import upwards
from sayso.runners.node.packages import Package, packages_of
from sayso.runners.node.scripts import resolve
from sayso.runners.node.steps import ScriptStep

_USUAL = ("dev", "start", "serve")
_SIDE_BY_SIDE = re.compile(r"concurrently|run-p|--parallel|npm-run-all|turbo|[^&>]&[^&>]")


@dataclass(frozen=True)
class DevScript:
    package: Package
    name: str
    arguments: tuple[str, ...]  # of the server's program
    env: dict[str, str]
    before: tuple[tuple[str, ...], ...]  # commands that come first, such as `prisma generate`

    def command(self, tree: Tree) -> str:
        return f"{packages_of(tree).manager(self.package.root)} run {self.name}"

    @property
    def port(self) -> int | None:
        given = self.option("--port", "-p")
        return int(given) if re.fullmatch(r"[1-5]?\d{4}", given) else None

    def option(self, *names: str) -> str:
        words = [part for word in self.arguments for part in word.split("=", 1)]
        return next((b for a, b in pairwise(words) if a in names), "")


def dev_scripts(tree: Tree, program: str, verbs: Collection[str]) -> Iterator[DevScript]:
    """At most one for each package. The verb "" stands for the program without one."""
    for package in packages_of(tree).by_root.values():
        if script := dev_script(tree, package, program, verbs):
            yield script


def dev_script(
    tree: Tree, package: Package, program: str, verbs: Collection[str]
) -> DevScript | None:
    if not any(program in text for text in package.scripts.values()):
        return None
    others = (name for name in package.scripts if re.search(r"dev|start|client|front|web", name))
    for name in dict.fromkeys([*(name for name in _USUAL if name in package.scripts), *others]):
        steps = resolve(f"npm run {shell.quote(name)}", package.root, tree)
        for at, step in enumerate(steps):
            arguments = _arguments(step, program, verbs)
            if step.folder == package.root and arguments is not None:
                texts = (package.scripts.get(script, "") for _, script in step.scripts)
                in_turn = not any(map(_SIDE_BY_SIDE.search, texts))
                first = (s for s in steps[: at * in_turn] if s.folder == package.root)
                before = tuple(("/bin/sh", "-c", earlier.line()) for earlier in first)
                return DevScript(package, name, arguments, _variables(step), before)
    return None


def _arguments(step: ScriptStep, program: str, verbs: Collection[str]) -> tuple[str, ...] | None:
    """Also behind a wrapper such as `dotenv --`, and in the quotes of `concurrently "vite" …`."""
    quoted = (shell.simple_words(value) for value in step.values if " " in value)
    for words in () if not step.words or step.is_chore else (*quoted, step.values):
        if program in (names := list(map(shell.program_name, words))):
            rest = words[names.index(program) + 1 :]
            rest = [] if step.program == "concurrently" and words == step.values else rest
            if (rest[0] if rest and not rest[0].startswith("-") else "") in verbs:
                return tuple(rest)
    return None


def _variables(step: ScriptStep) -> dict[str, str]:
    """Those that are set to plain values. NODE_OPTIONS holds sayso's own, and stays."""
    words = [
        *(w for line in step.prelude for w in shell.simple_words(line)),
        *sum(step.wrappers, ()),
    ]
    pairs = (shell.unquote(word).split("=", 1) for word in words if shell.is_assignment(word))
    return {n: v for n, v in pairs if "$" not in v and n not in ("NODE_OPTIONS", "PORT", "PATH")}


def own_packages(tree: Tree, package: Package) -> tuple[str, ...]:
    """The folders of the workspace's packages that this one needs, however indirectly."""
    members = {member.name: member for member in packages_of(tree).workspace(package.root)}
    needed = [package]
    for each in needed:
        needed += [members.pop(name) for name in each.dependencies if name in members]
    return tuple(each.root for each in needed[1:])


def require_installed(stage: Stage, root: str, name: str) -> None:
    places = (stage.snapshot.path / folder / "node_modules" / name for folder in upwards(root))
    if not any(place.exists() for place in places):
        manager = packages_of(stage.snapshot.tree).manager(root)
        where = f" in {root}/" if root else ""
        raise CannotCheck(f'{name} is not installed. Run "{manager} install"{where}.')
