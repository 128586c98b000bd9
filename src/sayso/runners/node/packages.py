"""The packages of a tree: their `package.json` files, workspaces and package managers."""

import functools
import json
import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from pathspec import GitIgnoreSpec

from sayso.git import Tree
from sayso.runners.base import files_named, upwards

LOCKFILES = {
    "pnpm-lock.yaml": "pnpm",
    "pnpm-workspace.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
}
MANAGERS = frozenset(LOCKFILES.values())
_DEPENDENCIES = ("devDependencies", "peerDependencies", "optionalDependencies", "dependencies")
_PNPM_PACKAGES = re.compile(r"^packages:((?:.*\n?)(?:[\s#-].*\n?)*)", re.MULTILINE)
_YAML_ITEM = re.compile(r"(?:^\s*-\s|[\[,])\s*['\"]?([^'\"\s,\]#]+)", re.MULTILINE)


@dataclass(frozen=True)
class Package:
    root: str  # its folder, from the repository's root
    name: str
    version: str
    scripts: Mapping[str, str]
    dependencies: Mapping[str, str]  # of every kind
    needs: tuple[str, ...]  # the dependencies that it loads once it is installed
    entry_points: tuple[str, ...]  # from its own folder
    workspaces: tuple[str, ...]  # globs
    manager: str  # as declared; mostly empty

    @classmethod
    def read(cls, root: str, content: bytes | None) -> "Package":
        fields = manifest(content) or {}
        return cls(
            root,
            str(fields.get("name", "")),
            str(fields.get("version", "")),
            _table(fields.get("scripts")),
            {n: v for kind in _DEPENDENCIES for n, v in _table(fields.get(kind)).items()},
            tuple(name for kind in _DEPENDENCIES[1:] for name in _table(fields.get(kind))),
            tuple(_strings([fields.get(key) for key in ("main", "module", "exports", "bin")])),
            tuple(_strings(fields.get("workspaces"))),
            str(fields.get("packageManager", "")).partition("@")[0],
        )

    def path(self, name: str) -> str:
        return join(self.root, name)


class Packages:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        paths = [path for path in files_named(tree, "package.json") if "node_modules/" not in path]
        tree.preload(paths)
        roots = {posixpath.dirname(path): path for path in paths}
        self.by_root = {root: Package.read(root, tree.read(roots[root])) for root in sorted(roots)}
        self._members: dict[str, list[Package]] = {}

    def above(self, folder: str) -> list[Package]:
        """The packages that hold a folder, the nearest first."""
        return [self.by_root[root] for root in upwards(folder) if root in self.by_root]

    def manager(self, folder: str) -> str:
        for root in upwards(folder):
            if root in self.by_root and self.by_root[root].manager in MANAGERS:
                return self.by_root[root].manager
            if locked := self.locked_by(root):
                return locked
        return "npm"

    def locked_by(self, root: str) -> str | None:
        return next((m for name, m in LOCKFILES.items() if join(root, name) in self.tree), None)

    def members(self, root: str) -> list[Package]:
        """The packages of the workspace that is declared in a folder."""
        if root not in self._members:
            spec = _workspace_spec(self._globs(root))
            prefix = f"{root}/" if root else ""
            self._members[root] = [
                package
                for folder, package in (self.by_root.items() if spec.patterns else ())
                if folder != root and folder.startswith(prefix)
                if spec.match_file(f"{folder.removeprefix(prefix)}/package.json")
            ]
        return self._members[root]

    def workspace(self, folder: str) -> list[Package]:
        """The packages of the nearest workspace at or above a folder."""
        return next(filter(None, map(self.members, upwards(folder))), [])

    def _globs(self, root: str) -> list[str]:
        declared = self.by_root[root].workspaces if root in self.by_root else ()
        lerna = manifest(self.tree.read(join(root, "lerna.json"))) or {}
        pnpm = _PNPM_PACKAGES.search(self.tree.text(join(root, "pnpm-workspace.yaml")))
        listed = _YAML_ITEM.findall(pnpm[1]) if pnpm else []
        return [*declared, *_strings(lerna.get("packages")), *listed]


@functools.lru_cache(maxsize=4)
def packages_of(tree: Tree) -> Packages:
    return Packages(tree)


def manifest(content: bytes | None) -> dict[str, Any] | None:
    """A JSON object; None for anything else."""
    try:
        fields = json.loads(content or b"")
    except (ValueError, RecursionError):
        return None
    return fields if isinstance(fields, dict) else None


def join(folder: str, path: str) -> str:
    joined = posixpath.normpath(posixpath.join(folder, path))
    return "" if joined == "." else joined


def _workspace_spec(globs: list[str]) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(
        f"{'!' * glob.startswith('!')}/{join(glob.lstrip('!/'), 'package.json')}" for glob in globs
    )


def _table(value: object) -> dict[str, str]:
    items = value.items() if isinstance(value, dict) else ()
    return {name: text for name, text in items if isinstance(text, str)}


def _strings(value: object) -> Iterator[str]:
    pending = [value]
    for item in pending:
        if isinstance(item, str):
            yield item
        elif isinstance(item, dict | list):
            pending.extend(item.values() if isinstance(item, dict) else item)
