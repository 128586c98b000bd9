"""The lockfiles of uv, Poetry, PDM and Pipenv."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from packaging.utils import canonicalize_name

from sayso.git import Tree
from sayso.runners.base import upwards
from sayso.runners.manifests.base import Lock, items, locked_versions, read_toml, table
from sayso.runners.node.packages import manifest

# Several tools leave these out.
ALWAYS_THERE: dict[str, Collection[str]] = dict.fromkeys(("pip", "setuptools", "wheel"), ())


def read(path: str, tree: Tree) -> list[Lock]:
    folder, name = posixpath.split(path)
    if name == "Pipfile":
        return list(_pipenv(f"{path}.lock", tree))
    if name != "pyproject.toml":
        return []
    return [*_uv(folder, tree), *_poetry_or_pdm(folder, tree)]


def _pipenv(path: str, tree: Tree) -> Iterator[Lock]:
    if fields := manifest(tree.read(path)):
        listed = {**table(fields, "develop"), **table(fields, "default")}
        pairs = ((canonicalize_name(n), table(v).get("version")) for n, v in listed.items())
        yield Lock(path, ALWAYS_THERE | locked_versions(pairs), "pipenv lock")


def _uv(folder: str, tree: Tree) -> Iterator[Lock]:
    """It records what each project asks for, so another package's need is not enough."""
    for root in upwards(folder):
        path, inside = posixpath.join(root, "uv.lock"), folder.removeprefix(root).lstrip("/") or "."
        fields = read_toml(tree, path)
        packages = _packages(fields)
        for own in (p for p in packages if inside in table(p, "source").values()):
            about, forced = (
                table(own, "metadata"),
                _names([table(fields, "manifest").get("overrides")]),
            )
            asked = _names([about.get("requires-dist"), *table(about, "requires-dev").values()])
            versions = _versions(packages)
            names = asked if about or fields.get("revision") else set(versions)
            own_versions = {n: () if n in forced else versions.get(n, ()) for n in names}
            needs = {
                _name(p): _names(
                    [p.get("dependencies"), *table(p, "optional-dependencies").values()]
                )
                for p in packages
            }
            yield Lock(path, own_versions, "uv lock", needs=needs)
            return


def _poetry_or_pdm(folder: str, tree: Tree) -> Iterator[Lock]:
    for tool in ("poetry", "pdm"):
        if fields := read_toml(tree, path := posixpath.join(folder, f"{tool}.lock")):
            packages, groups = _packages(fields), items(table(fields, "metadata").get("groups"))
            needs = {_name(p): _names([[*p.get("dependencies", ())]]) for p in packages}
            versions = ALWAYS_THERE | _versions(packages)
            yield Lock(path, versions, f"{tool} lock", ["", *groups] if groups else None, needs)


def _packages(fields: dict[str, Any]) -> list[dict[str, Any]]:
    return list(map(table, items(fields.get("package"))))


def _versions(packages: list[dict[str, Any]]) -> dict[str, set[str]]:
    return locked_versions((_name(each), each.get("version")) for each in packages)


def _names(lists: Iterable[object]) -> set[str]:
    return {_name(each) for entries in lists for each in items(entries)}


def _name(entry: object) -> str:
    """Of a table, or at the start of a requirement."""
    return canonicalize_name(re.sub(r"[^\w.-].*", "", str(table(entry).get("name", entry))))
