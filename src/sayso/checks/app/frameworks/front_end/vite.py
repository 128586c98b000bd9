"""Vite, with React, Vue, Svelte, SvelteKit or no framework."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec
from msgspec.structs import replace

from sayso.checks.app.base import App, Stage
from sayso.checks.app.frameworks.front_end.api_ports import api_ports
from sayso.checks.app.frameworks.front_end.dev_script import (
    DevScript,
    dev_script,
    dev_scripts,
    own_packages,
    require_installed,
)
from sayso.checks.app.frameworks.front_end.folder_routes import files_in, route
from sayso.checks.app.frameworks.front_end.modules import SUFFIXES
from sayso.checks.app.frameworks.front_end.plain_html import pages_in
from sayso.checks.app.frameworks.front_end.routers import client_routes
from sayso.checks.app.frameworks.front_end.sveltekit import kit_routes
from sayso.checks.app.model import Launch, Route
from sayso.errors import CannotCheck
from sayso.git import Tree
from sayso.runners.node.packages import Package, join, packages_of
from sayso.runners.node.stand_in import installed
from sayso.snapshot import remove

_SERVER = Path(__file__).with_name("vite_server.mjs")
_VERBS = ("", "dev", "serve")
_SERVE_THEIR_OWN_PAGES = ("@tanstack/react-start", "@react-router/dev", "@remix-run/dev", "vike")
# Their pages need a desktop shell or a browser's extension interface around them.
_NOT_FOR_A_TAB = ("vite-plugin-electron", "electron", "@tauri-apps/api", "@crxjs/vite-plugin")
_ROUTES_BY_FILE = ("vite-plugin-pages", "unplugin-vue-router")


class Vite:
    name = "Vite"
    suffixes = (*SUFFIXES, ".html")

    def find(self, tree: Tree) -> list[App]:
        return [
            App(
                self,
                package.root,
                script.command(tree),
                sources=own_packages(tree, package),
                front_end=True,
            )
            for script in dev_scripts(tree, "vite", _VERBS)
            if (package := script.package).dependencies.keys().isdisjoint(_NOT_FOR_A_TAB)
            if _serves_its_own_pages(package) or _index_folder(tree, package.root) is not None
        ]

    def launch(self, app: App, stage: Stage) -> Launch:
        tree = stage.snapshot.tree
        package = packages_of(tree).by_root.get(app.root)
        if not package or not (script := dev_script(tree, package, "vite", _VERBS)):
            raise CannotCheck("No script starts Vite here. Set app.start.")
        require_installed(stage, app.root, "vite")
        settings = {
            "options": _options(script),
            "port": script.port,
            # A package of the workspace may be bundled too, and it differs from tree to tree.
            "cacheDir": "" if app.sources else _cache_folder(stage, app.root),
            "routes": msgspec.to_builtins(list(vite_routes(tree, package))),
        }
        file = stage.scratch / "vite.json"
        file.write_text(json.dumps(settings))
        return Launch(
            command=("node", str(_SERVER), str(file)),
            env=script.env,
            prepare=script.before,
            api_ports=api_ports(stage, app.root, script.port or _own_port(tree, package)),
        )


def _own_port(tree: Tree, package: Package) -> int:
    configs = (tree.text(package.path(f"vite.config{suffix}")) for suffix in SUFFIXES)
    found = re.search(r"\bport: *(\d{4,5})\b", "\n".join(configs))
    return int(found[1]) if found else 5173


def _cache_folder(stage: Stage, root: str) -> str:
    """For bundled dependencies. Vite tells their age by files that a snapshot does not have."""
    snapshot = stage.snapshot
    installs = (entry for folder in snapshot.environments.values() for entry in _installed(folder))
    ages = sorted((str(entry), entry.lstat().st_mtime_ns) for entry in installs)
    own = snapshot.cache / f"vite-{_digest(root)}"
    if not (kept := own / _digest(ages)).is_dir():
        remove(own)
    # Plugins, and the browser client, know a library by this folder's name.
    return str(kept / "node_modules" / ".vite")


def _installed(environment: Path) -> Iterable[Path]:
    return installed(environment) if environment.name == "node_modules" else ()


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:12]


def vite_routes(tree: Tree, package: Package) -> Iterator[Route]:
    if "@sveltejs/kit" in package.dependencies:
        yield from kit_routes(tree, package.root)
        return
    folder = _index_folder(tree, package.root)
    # A page that is not a module's is served as it is, mostly from public/.
    pages = [] if folder is None else list(pages_in(tree, folder, _is_bundled))
    home = next((page for page in pages if page.path == "/"), Route("/", page=True))
    routes = [*client_routes(tree, package.root), *_routes_by_file(tree, package)]
    yield from (replace(each, files=(*each.files, *home.files)) for each in routes)
    if not any(each.path.strip("/#") == "" for each in routes):
        yield home
    yield from (page for page in pages if page is not home)


def _routes_by_file(tree: Tree, package: Package) -> Iterator[Route]:
    if not package.dependencies.keys().isdisjoint(_ROUTES_BY_FILE):
        pages = files_in(tree, package.path("src/pages"), (".vue", ".jsx", ".tsx"))
        for name, path in pages.items():
            yield route(re.sub(r"(^|/)index$", "", name), path, page=True)


def _is_bundled(html: str) -> bool:
    return bool(re.search(r"""type=['"]?module""", html))


def _serves_its_own_pages(package: Package) -> bool:
    return not package.dependencies.keys().isdisjoint(("@sveltejs/kit", *_SERVE_THEIR_OWN_PAGES))


def _index_folder(tree: Tree, root: str) -> str | None:
    """Vite's own root. A library that Vite builds has none."""
    usual = (join(root, name) for name in (".", "src", "client", "app", "web", "frontend"))
    packages = packages_of(tree).by_root
    own = (folder for folder in usual if folder == root or folder not in packages)
    return next((folder for folder in own if join(folder, "index.html") in tree), None)


def _options(script: DevScript) -> dict[str, str]:
    given = {
        "configFile": script.option("--config", "-c"),
        "mode": script.option("--mode", "-m"),
        "base": script.option("--base"),
    }
    return {name: value for name, value in given.items() if value}
