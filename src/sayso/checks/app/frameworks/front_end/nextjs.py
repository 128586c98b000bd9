"""Next.js, with the app router, the pages router or both."""

import posixpath
import re
from collections.abc import Iterator

from sayso.checks.app.base import App, Stage
from sayso.checks.app.frameworks.front_end.api_ports import api_ports
from sayso.checks.app.frameworks.front_end.dev_script import (
    dev_script,
    dev_scripts,
    own_packages,
    require_installed,
)
from sayso.checks.app.frameworks.front_end.folder_routes import around, files_in, route, serves_get
from sayso.checks.app.model import PORT, Launch, Route
from sayso.errors import CannotCheck
from sayso.git import Tree
from sayso.paths import is_test_file
from sayso.runners.node.packages import join, packages_of

_VERBS = ("", "dev")
_USUAL_PORT = 3000
_SUFFIXES = (".js", ".jsx", ".ts", ".tsx", ".mdx")
_BUNDLERS = ("--turbo", "--turbopack", "--webpack")
_BASE_PATH = re.compile(r"""(?m)^[^/\n]*\bbasePath: *['"](/[\w/.-]+)['"]""")
# A private folder, and a route that is shown only in the place of another.
_NOT_SERVED = re.compile(r"(?:^|/)(?:_|@|\(\.+\))")
_QUIET = {
    "NEXT_TELEMETRY_DISABLED": "1",
    "NEXT_IGNORE_INCORRECT_LOCKFILE": "1",  # or it asks the registry, to repair the lockfile
}


class NextJs:
    name = "Next.js"
    suffixes = (*_SUFFIXES, ".mjs", ".cjs")

    def find(self, tree: Tree) -> list[App]:
        return [
            App(
                self,
                script.package.root,
                script.command(tree),
                sources=own_packages(tree, script.package),
                front_end=True,
                copies_packages=True,
                probes_on_disk=True,
            )
            for script in dev_scripts(tree, "next", _VERBS)
        ]

    def launch(self, app: App, stage: Stage) -> Launch:
        tree = stage.snapshot.tree
        package = packages_of(tree).by_root.get(app.root)
        if not package or not (script := dev_script(tree, package, "next", _VERBS)):
            raise CannotCheck("No script starts Next.js here. Set app.start.")
        require_installed(stage, app.root, "next")
        bundler = [word for word in script.arguments if word in _BUNDLERS]
        configs = (tree.text(package.path(f"next.config.{end}")) for end in ("js", "mjs", "ts"))
        base = _BASE_PATH.search("\n".join(configs))
        return Launch(
            command=("next", "dev", *bundler, "--hostname", "localhost", "--port", PORT),
            env=_QUIET | script.env,
            prepare=script.before,
            routes=tuple(next_routes(tree, app.root)),
            port=script.port or _USUAL_PORT,  # it calls itself there, and its API allows that
            api_ports=api_ports(stage, app.root, script.port or _USUAL_PORT),
            prefix=base[1] if base else "",
        )


def next_routes(tree: Tree, root: str) -> Iterator[Route]:
    def files(name: str) -> dict[str, str]:
        found = (files_in(tree, join(root, folder), _SUFFIXES) for folder in (name, f"src/{name}"))
        return next(filter(None, found), {})

    names = (
        f"{s}{n}.{e}" for s in ("", "src/") for n in ("middleware", "proxy") for e in ("js", "ts")
    )
    first = tuple(path for name in names if (path := join(root, name)) in tree)
    yield from _of_the_app_router(tree, files("app"), first)
    yield from _of_the_pages_router(tree, files("pages"), first)


def _of_the_app_router(
    tree: Tree, files: dict[str, str], first: tuple[str, ...]
) -> Iterator[Route]:
    for name, path in files.items():
        folder, kind = posixpath.split(name)
        if _NOT_SERVED.search(folder):
            continue
        if kind == "page":
            layouts = around(name, files, ("layout", "template", "loading"))
            yield route(folder, path, *layouts, *first, page=True)
        elif kind == "route" and serves_get(tree, path):
            yield route(folder, path, *first, page=False)
        elif kind in ("sitemap", "robots") and not folder:
            yield route(f"{kind}.{'xml' if kind == 'sitemap' else 'txt'}", path, page=False)


def _of_the_pages_router(
    tree: Tree, files: dict[str, str], first: tuple[str, ...]
) -> Iterator[Route]:
    shared = [files[name] for name in ("_app", "_document") if name in files]
    for name, path in files.items():
        folder = re.sub(r"(^|/)index$", "", name)
        if name.startswith("_") or name in ("404", "500") or is_test_file(path):
            continue
        if not name.startswith("api/"):
            yield route(folder, path, *shared, *first, page=True)
        # One function takes every method there, and may read a body without asking which it got.
        elif serves_get(tree, path) or not re.search(r"\bbody\b", tree.text(path)):
            yield route(folder, path, *first, page=False)
