"""`package.json`, the lockfiles of npm, pnpm, Yarn and Bun, and `node_modules`."""

import contextlib
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from sayso.git import Tree
from sayso.runners.base import upwards
from sayso.runners.manifests.base import (
    Dependency,
    Ecosystem,
    InstalledPackages,
    Lock,
    Manifest,
    locked_versions,
    minimum,
    table,
)
from sayso.runners.node.packages import LOCKFILES, join, manifest, packages_of
from sayso.snapshot import Snapshot

_KINDS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
_LOCAL = ("workspace:", "file:", "link:", "portal:", ".")
_NAME = r"(?:@[^/@\s\"]+/)?[^/@\s\",]+"
_Listed = Iterator[tuple[str, object]]  # names and versions


class NpmPackages(Ecosystem):
    def read(self, path: str, tree: Tree) -> Manifest | None:
        if posixpath.basename(path) != "package.json":
            return None
        fields, packages = manifest(tree.read(path)), packages_of(tree)
        members = {member.name for member in packages.workspace(posixpath.dirname(path))}
        forced = _overrides(path, tree)
        dependencies = (
            Dependency(
                name,
                group="" if kind == "dependencies" else kind,
                is_dev=kind == "devDependencies",
                minimum=() if name in forced else minimum(spec),
                is_local=name in members or str(spec).startswith(_LOCAL),
                is_peer=kind == "peerDependencies",
            )
            for kind in _KINDS
            for name, spec in table(fields, kind).items()
        )
        return Manifest(path, tuple(dependencies), states_needs=fields is not None)

    def locks(self, path: str, tree: Tree) -> list[Lock]:
        folder, packages = posixpath.dirname(path), packages_of(tree)
        for root in upwards(folder):
            members = packages.members(root)
            names = [name for name in _READERS if join(root, name) in tree]
            if names and (root == folder or any(member.root == folder for member in members)):
                inside = folder.removeprefix(root).lstrip("/")
                return [lock for name in names if (lock := _lock(tree, root, name, inside))]
        return []

    def installation(self, path: str, snapshot: Snapshot, env: Mapping[str, str]) -> "NodeModules":
        return NodeModules(posixpath.dirname(path), snapshot)


def _overrides(path: str, tree: Tree) -> str:
    """The text that forces versions on packages, whatever a manifest asks for."""
    folders = upwards(posixpath.dirname(path))
    fields = [manifest(tree.read(join(folder, "package.json"))) for folder in folders]
    tables = [table(each, key) for each in fields for key in ("overrides", "resolutions", "pnpm")]
    return repr(tables) + "".join(tree.text(join(f, "pnpm-workspace.yaml")) for f in folders)


def _lock(tree: Tree, root: str, name: str, folder: str) -> Lock | None:
    path = join(root, name)
    try:
        versions = locked_versions(_READERS[name](tree.text(path), folder))
    except (ValueError, RecursionError, yaml.YAMLError):
        return None
    if name == "yarn.lock":  # which, before Yarn 2, leaves out the workspace's own packages
        versions |= {member.name: set() for member in packages_of(tree).members(root)}
    return Lock(path, versions, f"{LOCKFILES[name]} install")


def _npm(text: str, folder: str) -> _Listed:
    if (lock := manifest(text.encode())) is None:
        raise ValueError("no JSON object")
    places = "|".join(re.escape(join(above, "node_modules")) for above in upwards(folder))
    reachable = re.compile(rf"(?:{places})/({_NAME})")
    for place, about in table(lock, "packages").items():
        if found := reachable.fullmatch(place):
            yield found[1], table(about).get("version")
    yield from ((name, table(v).get("version")) for name, v in table(lock, "dependencies").items())


def _pnpm(text: str, folder: str) -> _Listed:
    # Most of the file lists the packages of other packages.
    wanted = re.sub(r"(?m)^(packages|snapshots):.*\n(?:[ \n].*\n?)*", "", text)
    for lock in yaml.load_all(wanted, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
        importer = table(lock, "importers", folder or ".") or (table(lock) if not folder else {})
        for name, about in _declared(importer):
            yield name, table(about).get("version", about)


def _yarn(text: str, folder: str) -> _Listed:
    for keys, version in re.findall(r'(?m)^([^\s#].*):\r?\n(?:\s+.*\n)*?\s+version:? "?(.*)', text):
        yield from ((name, version) for name in re.findall(rf'(?:^|, )"?({_NAME})@', keys))


def _bun(text: str, folder: str) -> _Listed:
    if (lock := manifest(re.sub(r",(?=\s*[\]}])", "", text).encode())) is None:
        raise ValueError("no JSON object")
    for name, spec in _declared(table(lock, "workspaces", folder)):
        if name in table(lock, "packages"):
            yield name, ".".join(map(str, minimum(spec)))


def _declared(fields: object) -> Iterator[tuple[str, Any]]:
    return (entry for kind in _KINDS for entry in table(fields, kind).items())


_READERS: dict[str, Callable[[str, str], _Listed]] = {
    "package-lock.json": _npm,
    "npm-shrinkwrap.json": _npm,
    "pnpm-lock.yaml": _pnpm,
    "yarn.lock": _yarn,
    "bun.lock": _bun,
}


class NodeModules(InstalledPackages):
    """The user's own folders, as a package in the repository sees them."""

    def __init__(self, folder: str, snapshot: Snapshot) -> None:
        names = (join(above, "node_modules") for above in upwards(folder))
        self._folders = [snapshot.environments[n] for n in names if n in snapshot.environments]
        maps = (root / f / ".pnp.cjs" for root in snapshot.checkouts for f in upwards(folder))
        self._map = next((file.read_bytes() for file in maps if file.is_file()), b"")

    def has(self, name: str) -> bool:
        return bool(self._find(name, self._folders)) or f'["{name}", '.encode() in self._map

    def brought_by(self, dependencies: Iterable[Dependency]) -> set[str]:
        pending = [(each.name, self._folders) for each in dependencies]
        seen = set()
        for name, folders in pending:
            if (place := self._find(name, folders)) and place not in seen:
                seen.add(place)
                beside = [above for above in place.parents if above.name == "node_modules"]
                nearest = [place / "node_modules", *beside, *self._folders]
                pending += [(needed, nearest) for needed in _needs(place)]
        return {name for name, _ in pending}

    @staticmethod
    def _find(name: str, folders: list[Path]) -> Path | None:
        with contextlib.suppress(OSError, ValueError):  # a manifest may hold any name
            return next((p.resolve() for f in folders if (p := f / name).is_dir()), None)
        return None


def _needs(package: Path) -> list[str]:
    with contextlib.suppress(OSError):
        fields = manifest((package / "package.json").read_bytes())
        return [
            name for kind in _KINDS if kind != "devDependencies" for name in table(fields, kind)
        ]
    return []
