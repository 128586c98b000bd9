"""Cargo updates its lockfile by itself, so a green test run says nothing of the one in git."""

import posixpath

from sayso.git import Tree
from sayso.runners.base import upwards
from sayso.runners.manifests.base import (
    Dependency,
    Ecosystem,
    Lock,
    Manifest,
    items,
    locked_versions,
    read_toml,
    table,
)

_KINDS = ("dependencies", "dev-dependencies", "build-dependencies")


class Crates(Ecosystem):
    def read(self, path: str, tree: Tree) -> Manifest | None:
        if posixpath.basename(path) != "Cargo.toml":
            return None
        above = (posixpath.join(f, "Cargo.toml") for f in upwards(posixpath.dirname(path)))
        own, *outer = (read_toml(tree, each) for each in above)
        shared = next(filter(None, (table(m, "workspace") for m in (own, *outer))), {})
        names = (
            table(spec).get("package") or table(shared, "dependencies", key).get("package") or key
            for section in (own, *table(own, "target").values())
            for kind in _KINDS
            for key, spec in table(section, kind).items()
        )
        return Manifest(path, tuple(Dependency(str(name)) for name in names))

    def locks(self, path: str, tree: Tree) -> list[Lock]:
        own = table(read_toml(tree, path), "package").get("name")
        for folder in upwards(posixpath.dirname(path)):
            lock = posixpath.join(folder, "Cargo.lock")
            packages = map(table, items(read_toml(tree, lock).get("package")))
            versions = locked_versions((str(p.get("name")), p.get("version")) for p in packages)
            if str(own) in versions:
                return [Lock(lock, versions, "cargo check")]
        return []
