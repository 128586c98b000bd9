"""Express: the project's own start script, without the program that restarts it on edits."""

import json
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from sayso import paths, shell
from sayso.checks.app.base import App, Stage
from sayso.checks.app.model import Launch
from sayso.git import Tree
from sayso.languages.javascript import JAVASCRIPT
from sayso.runners.node.packages import Package, packages_of
from sayso.runners.node.scripts import resolve
from sayso.runners.node.steps import ScriptStep

_HOOK = Path(__file__).with_name("express_routes.cjs")
_SCRIPTS = (
    *("dev", "start:dev", "dev:server", "server:dev", "dev:api", "dev:backend", "devstart"),
    *("server", "start", "serve", "watch"),
)
_USUAL_ENTRIES = ("server.js", "app.js", "index.js", "src/server.js", "src/app.js", "src/index.js")
_RUNTIMES = ("node", "tsx", "ts-node", "ts-node-esm", "babel-node", "vite-node", "esno", "bun")
_WATCHERS = {"nodemon": "", "node-dev": "", "ts-node-dev": "ts-node", "tsnd": "ts-node"}
_WATCH_WORD = re.compile(r"watch|--(watch|hot|inspect|clear-screen|respawn)\S*")
_PASSED_ON = re.compile(r"--(require|import|loader|env-file|experimental|transpile|files)\S*|-[rT]")
_TAKES_A_VALUE = ("-r", "--require", "--import", "--loader", "--env-file")
_NOT_THE_ENTRY = (*_TAKES_A_VALUE, "--watch", "-w", "--ignore", "-i", "--config", "-e", "--ext")
_ENV_FILE = re.compile(r"--env-file[= ](?:\./)?([\w.-]+)(?!\S)")
_USES_EXPRESS = ('"express"', "'express'")


class Express:
    name = "Express"
    suffixes = JAVASCRIPT.suffixes

    def find(self, tree: Tree) -> list[App]:
        found = []
        for package in packages_of(tree).by_root.values():
            if "express" in package.needs and (start := _start(package, tree)):
                command, _, entry = start
                found.append(App(self, package.root, command, entry, _sources(package, tree)))
        return found

    def launch(self, app: App, stage: Stage) -> Launch:
        tree = stage.snapshot.tree
        package = packages_of(tree).by_root[app.root]
        _, steps, entry = _start(package, tree) or ("", [], "")
        *first, server = (_as_command(step, stage) for step in steps)
        if not entry and "build" in package.scripts:  # it runs what the build makes
            first = [
                *(_as_command(s, stage) for s in resolve("npm run build", app.root, tree)),
                *first,
            ]
        env = listing_routes(stage) | {
            "npm_package_name": package.name,
            "npm_package_version": package.version,
        }
        return Launch(command=server, prepare=tuple(first), env=env)


def listing_routes(stage: Stage) -> dict[str, str]:
    """The variables under which any Express server tells its routes."""
    hook = f"--enable-source-maps --require={json.dumps(str(_HOOK), ensure_ascii=False)}"
    return {"NODE_OPTIONS": f"{stage.env.get('NODE_OPTIONS', '')} {hook}".strip()}


def _start(package: Package, tree: Tree) -> tuple[str, list[ScriptStep], str] | None:
    """The command for people, its steps up to the server, and the server's file if git has it."""
    commands = [f"npm run {name}" for name in _SCRIPTS if name in package.scripts]
    files = [name for name in _USUAL_ENTRIES if ".listen(" in tree.text(package.path(name))]
    found = [
        (command, *server)
        for command in (*commands, *(f"node {name}" for name in files))
        if (server := _server(resolve(command, package.root, tree), package, tree))
    ]
    is_used = found and tree.mentioning(_USES_EXPRESS, [f"{package.path('*')}.*[jt]s"])
    # One that runs the source needs no build.
    return min(found, key=lambda each: not each[2]) if is_used else None


def _server(
    steps: Sequence[ScriptStep], package: Package, tree: Tree
) -> tuple[list[ScriptStep], str] | None:
    """The last step is the server, where a script runs it as plain code."""
    if not steps or steps[-1].folder != package.root:
        return None
    *first, last = steps
    words = _without_watcher(last.values, package, tree)
    if not words or shell.program_name(words[0]) not in _RUNTIMES:
        return None
    script = next(_arguments(words[1:]), "")
    if not script or paths.is_test(script):
        return None
    entry = _tracked(package.path(script), package, tree)
    server = ScriptStep(
        last.folder, tuple(map(shlex.quote, words)), "", last.prelude, last.wrappers
    )
    return [*first, server], entry


def _without_watcher(words: list[str], package: Package, tree: Tree) -> list[str]:
    words = words[1:] if words[0] == "npx" else words
    if (program := shell.program_name(words[0]) if words else "") not in _WATCHERS:
        return [word for word in words if not _WATCH_WORD.fullmatch(word)]
    settings = re.search(r'"exec"\s*:\s*"([^"]+)"', tree.text(package.path("nodemon.json")))
    runtime, rest = settings[1] if settings else _WATCHERS[program], words[1:]
    if at := next((at for at, word in enumerate(words[:-1]) if word in ("--exec", "-x")), 0):
        runtime, rest = words[at + 1], [*words[1:at], *words[at + 2 :]]
    given = shell.simple_words(runtime)
    script = [] if any(_arguments(given[1:])) else [next(_arguments(rest), _main(package))]
    default = "ts-node" if "".join(script).endswith(".ts") else "node"
    options = [
        word
        for before, word in zip(["", *rest], rest, strict=False)
        if _PASSED_ON.fullmatch(word) or before in _TAKES_A_VALUE
    ]
    return [*(given or [default]), *options, *script]


def _arguments(words: Sequence[str]) -> Iterator[str]:
    """Those that are neither an option nor its value."""
    pairs = zip(["", *words], words, strict=False)
    return (word for before, word in pairs if word[:1] != "-" and before not in _NOT_THE_ENTRY)


def _main(package: Package) -> str:
    return package.entry_points[0] if package.entry_points else "index.js"


def _tracked(path: str, package: Package, tree: Tree) -> str:
    path = package.path(_main(package)) if path == package.root else path
    tried = (path, *(path + end for end in (".js", ".ts", "/index.js", "/index.ts")))
    return next((each for each in tried if each in tree), "")


def _as_command(step: ScriptStep, stage: Stage) -> tuple[str, ...]:
    folder = shlex.quote(str(stage.snapshot.path / step.folder))
    words = [*(word for wrapper in step.wrappers for word in wrapper), *step.words, step.tail]
    # Node.js exits without such a file. The variables of `.env.example` have made-up values.
    made = [f"[ -e ./{name} ] || : > ./{name}" for name in _ENV_FILE.findall(" ".join(step.values))]
    return ("/bin/sh", "-c", "\n".join([f"cd {folder}", *made, *step.prelude, " ".join(words)]))


def _sources(package: Package, tree: Tree) -> tuple[str, ...]:
    """The packages of its workspace that it needs, however indirectly."""
    members = {each.name: each for each in packages_of(tree).workspace(package.root)}
    needed = [package]
    for each in needed:
        needed += [members.pop(name) for name in each.dependencies if name in members]
    return tuple(each.root for each in needed[1:])
