"""The commands that a package.json names under "bin"."""

import posixpath
import re

from sayso.checks.app.base import App, Stage
from sayso.checks.app.model import Launch, Route
from sayso.git import Tree
from sayso.paths import BUILT
from sayso.runners.node.packages import Package, manifest, packages_of

_SHEBANG = re.compile(r"#! ?(?:/usr/bin/env (?:-S )?)?([^\r\n]+)")
_LOADS_BUILT = re.compile(rf"""["'`]\.[./]*/({"|".join(BUILT)}|lib)\b""")
_SOURCES = (".ts", ".tsx", ".mts", ".js", ".mjs")


class PackageBins:
    name = "bin entries"
    suffixes = (*_SOURCES, ".cjs", ".cts", ".jsx", ".sh")

    def find(self, tree: Tree) -> list[App]:
        found = {root: _bins(tree, each) for root, each in packages_of(tree).by_root.items()}
        return [
            App(self, root, "; ".join(f"{name} --help" for name in bins), serves=False)
            for root, bins in found.items()
            if bins
        ]

    def launch(self, app: App, stage: Stage) -> Launch:
        tree = stage.snapshot.tree
        package = packages_of(tree).by_root[app.root]
        bins = _bins(tree, package)
        routes = (
            Route(
                f"{name} --help",
                (*_sources(tree, package, path), package.path("package.json")),
                command=(*_interpreter(tree.text(path)), str(stage.snapshot.path / path), "--help"),
            )
            for name, path in bins.items()
        )
        # What git ignores is the user's last build, and not this tree's.
        builds = "build" in package.scripts and any(
            _needs_a_build(tree, package, path) for path in bins.values()
        )
        return Launch(routes=tuple(routes), prepare=(("npm", "run", "build"),) if builds else ())


def _bins(tree: Tree, package: Package) -> dict[str, str]:
    """Each command's file, from the repository's root."""
    given = (manifest(tree.read(package.path("package.json"))) or {}).get("bin")
    named = {package.name.rpartition("/")[2]: given} if isinstance(given, str) else given
    pairs = named.items() if isinstance(named, dict) else ()
    bins = {name: package.path(path) for name, path in pairs if name and isinstance(path, str)}
    can_be_made = "build" in package.scripts
    inside = {name: path for name, path in bins.items() if not path.startswith(("/", "../"))}
    return {name: path for name, path in inside.items() if path in tree or can_be_made}


def _interpreter(text: str) -> list[str]:
    named = _SHEBANG.match(text)
    return named[1].split() if named else ["node"]


def _needs_a_build(tree: Tree, package: Package, path: str) -> bool:
    folders = [f"{package.path(name)}/" for name in _LOADS_BUILT.findall(tree.text(path))]
    is_tracked = (any(each.startswith(folder) for each in tree.entries) for folder in folders)
    return path not in tree or not all(is_tracked)


def _sources(tree: Tree, package: Package, path: str) -> list[str]:
    """The file, and what a built one is likely to be made from."""
    if not _needs_a_build(tree, package, path):
        return [path]
    stems = (posixpath.splitext(posixpath.basename(path))[0], "cli", "index")
    likely = (package.path(f"src/{stem}{suffix}") for stem in stems for suffix in _SOURCES)
    return [each for each in dict.fromkeys((path, *likely)) if each in tree]
