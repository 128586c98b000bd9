"""Which changed files can alter what a gate says."""

import posixpath
import re

from sayso import languages, paths
from sayso.git import Tree
from sayso.report import GateKind
from sayso.runners.base import within
from sayso.runners.gates.model import Gate
from sayso.runners.gates.tools import SCRIPTS
from sayso.runners.node.execution import dependencies
from sayso.runners.node.packages import packages_of

_SETTINGS = re.compile(r"\.(?!git).*|.*\.(toml|ini|cfg|jsonc?)|.*(rc|\.config\.\w+)")
_MAKE_PAGES = re.compile(r"\b(vitepress|docusaurus|astro|mkdocs|sphinx-build|eleventy|hugo)\b")


def affects(path: str, gate: Gate, tree: Tree) -> bool:
    if gate.files:
        return gate.files.takes(path)
    name, is_inside = posixpath.basename(path), within(path, gate.folder)
    if paths.is_manifest(path) or paths.is_lockfile(path) or _SETTINGS.fullmatch(name):
        is_above = within(gate.folder, posixpath.dirname(path))
        if (is_above or is_inside) and not paths.is_tool_file(path):
            return True
    if gate.reads and not path.endswith(gate.reads):
        return False
    if gate.kind in (GateKind.LINT, GateKind.FORMAT):
        return is_inside or ".." in gate.command
    if paths.is_prose(path) or paths.is_tool_file(path):
        return is_inside and bool(_MAKE_PAGES.search(gate.command))
    return is_inside or _may_import(path, gate, tree)


def _may_import(path: str, gate: Gate, tree: Tree) -> bool:
    """For a file outside the gate's folder."""
    packages = packages_of(tree)
    if gate.folder not in packages.by_root:
        return languages.of(path).is_program
    owner = next((each.root for each in packages.above(posixpath.dirname(path))), "")
    if within(gate.folder, owner):
        return path.endswith(SCRIPTS)
    by_path = [f"../{posixpath.basename(owner)}/"]
    return owner in used_packages(gate.folder, tree) or bool(
        tree.mentioning(by_path, [gate.folder])
    )


def used_packages(folder: str, tree: Tree) -> list[str]:
    """The folders of the workspace's packages that the package in this one needs."""
    packages = packages_of(tree)
    return [each.root for each in dependencies(packages.above(folder)[:1], packages)]
