"""A Python project's console scripts, and its packages that `python -m` runs."""

import configparser
import contextlib
import posixpath
import re
import tomllib
from collections.abc import Iterator

from sayso.checks.app.base import App, Stage
from sayso.checks.app.frameworks.python import entries, launch
from sayso.checks.app.model import Launch, Route
from sayso.git import Tree
from sayso.paths import is_beside_product, is_test
from sayso.runners.base import files_named, upwards, within

_MANIFESTS = ("pyproject.toml", "setup.cfg", "setup.py")
_ENTRY = re.compile(r"([\w.-]+) *= *([\w.]+(?::[\w.]+)?)")
_IN_SETUP_PY = re.compile(r"console_scripts\W[^\w\]]*((?:[\w.-]+ *= *[\w.:]+[^\w\]]*)+)")
_TAKES_ARGUMENTS = re.compile(r"argparse|argv|click|typer|fire|docopt|cli\b|import.*\bmain\b")


class ConsoleScripts:
    name = "console scripts"
    suffixes = (".py",)

    def find(self, tree: Tree) -> list[App]:
        roots = {posixpath.dirname(path) for path in files_named(tree, *_MANIFESTS)}
        roots |= {entries.project_of(tree, path) for path in files_named(tree, "__main__.py")}
        found = {root: _scripts(tree, root) for root in sorted(roots)}
        return [
            App(self, root, "; ".join(f"{name} --help" for name in scripts), serves=False)
            for root, scripts in found.items()
            if scripts
        ]

    def launch(self, app: App, stage: Stage) -> Launch:
        tree, routes, search = stage.snapshot.tree, [], []
        for name, target in _scripts(tree, app.root).items():
            module = target.partition(":")[0] if ":" in target else f"{target}.__main__"
            places = list(_places(tree, app.root, module))[:1]
            search += [folder for folder, _ in places]
            manifests = (posixpath.join(app.root, each) for each in _MANIFESTS)
            files = (*(path for _, path in places), *filter(tree.__contains__, manifests))
            command = launch.command(stage, "sayso_script.py", name.split()[-1], target)
            routes.append(Route(f"{name} --help", files, command=command))
        return Launch(routes=tuple(routes), env=launch.environment(app, stage, search))


def _scripts(tree: Tree, root: str) -> dict[str, str]:
    """By the command's name: "package.module:function", or a package for `python -m`."""
    texts = [tree.text(posixpath.join(root, name)) for name in _MANIFESTS]
    lines = [*_of_pyproject(texts[0]), *_of_setup_cfg(texts[1]), *_IN_SETUP_PY.findall(texts[2])]
    scripts = dict(found for line in lines for found in _ENTRY.findall(line))
    for path in files_named(tree, "__main__.py"):
        is_shipped = not (is_test(path) or is_beside_product(path))
        is_here = is_shipped and "/" in path and entries.project_of(tree, path) == root
        if is_here and _TAKES_ARGUMENTS.search(tree.text(path)):
            folders = upwards(posixpath.dirname(path))[1:]
            top = next((f for f in folders if f"{f}/__init__.py" not in tree), "")
            package = entries.module_name(posixpath.dirname(path), top)
            if re.fullmatch(r"\w[\w.]*", package):
                scripts[f"python -m {package}"] = package
    return scripts


def _of_pyproject(text: str) -> Iterator[str]:
    # A file that does not parse is for the syntax check to report.
    with contextlib.suppress(tomllib.TOMLDecodeError, AttributeError):
        document = tomllib.loads(text.removeprefix("\ufeff")) if "scripts" in text else {}
        for table in (document.get("project", {}), document.get("tool", {}).get("poetry", {})):
            for name, given in table.get("scripts", {}).items():
                target = given if isinstance(given, str) else given.get("callable", "")
                target = target or given.get("reference", "")
                if ":" in target:  # Poetry also ships plain files as scripts
                    yield f"{name}={target.replace(' ', '')}"


def _of_setup_cfg(text: str) -> list[str]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    with contextlib.suppress(configparser.Error):
        parser.read_string(text.removeprefix("\ufeff"))
    return parser.get("options.entry_points", "console_scripts", fallback="").splitlines()


def _places(tree: Tree, root: str, module: str) -> Iterator[tuple[str, str]]:
    """Each folder from which the module can be imported, with its file; the shallowest first."""
    stem = module.replace(".", "/")
    for path in sorted((path for path in tree.entries if stem in path), key=len):
        for ending in (f"{stem}.py", f"{stem}/__init__.py"):
            if within(path, root) and f"/{path}".endswith(f"/{ending}"):
                yield path.removesuffix(ending).rstrip("/"), path
