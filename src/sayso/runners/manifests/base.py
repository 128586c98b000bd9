"""What a project declares that it depends on, what it has locked, and what is installed."""

import json
import re
import tomllib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from sayso.git import Tree
from sayso.snapshot import Snapshot


@dataclass(frozen=True)
class Dependency:
    name: str  # as its ecosystem compares names
    group: str = ""  # empty for what every installation gets
    is_dev: bool = False  # users of the project do not get it
    minimum: tuple[int, ...] = ()  # the lowest version that will do, where that is plain
    is_local: bool = False  # it is a folder on this machine
    is_peer: bool = False  # whoever uses the project supplies it
    marker: str = ""  # the condition under which it is installed
    extras: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Manifest:
    path: str
    dependencies: tuple[Dependency, ...]
    states_needs: bool = True  # it says what the product needs, even if that is nothing
    has_unknown: bool = False  # some of that is computed, or has no name


@dataclass(frozen=True)
class Lock:
    """A lockfile, as far as it concerns one manifest."""

    path: str
    versions: Mapping[str, Collection[str]]  # by name; there may be none, as for a folder
    command: str  # that brings it up to date
    groups: Collection[str] | None = None  # those that it covers, if not all
    needs: Mapping[str, Collection[str]] = field(default_factory=dict)  # of each package


class Ecosystem:
    def read(self, path: str, tree: Tree) -> Manifest | None:
        """None for a file that is none of its manifests."""
        raise NotImplementedError

    def locks(self, path: str, tree: Tree) -> list[Lock]:
        raise NotImplementedError

    def installation(
        self, path: str, snapshot: Snapshot, env: Mapping[str, str]
    ) -> "InstalledPackages | None":
        """None where the tools that run the tests fetch what they lack."""
        return None


class InstalledPackages:
    def has(self, name: str) -> bool:
        raise NotImplementedError

    def applies(self, dependency: Dependency) -> bool:
        """Whether it is meant for this machine."""
        return not dependency.marker

    def brought_by(self, dependencies: Iterable[Dependency]) -> set[str]:
        """Their names, and those of all that the installed ones need in turn."""
        raise NotImplementedError

    def providers(self, module: str) -> set[str]:
        """The installed packages that hold a module."""
        return {module} if self.has(module) else set()


def minimum(spec: object) -> tuple[int, ...]:
    plain = re.fullmatch(
        r"(?:[\^~v]|[>=~]?=)? *(\d{1,9}(?:\.\d{1,9})*)(?: *,? *<[^|]*)?", str(spec)
    )
    return numbers(plain[1]) if plain else ()


def numbers(version: str) -> tuple[int, ...]:
    return (*map(int, re.findall(r"\d{1,9}", version)), 0, 0, 0)[:3]


def parses(tree: Tree, path: str) -> bool:
    """False only for JSON or TOML that does not."""
    try:
        if path.endswith((".json", ".toml", "Pipfile")):
            (json.loads if path.endswith(".json") else tomllib.loads)(tree.text(path))
    except (ValueError, RecursionError):
        return False
    return True


def read_toml(tree: Tree, path: str) -> dict[str, Any]:
    try:
        return tomllib.loads(tree.text(path))
    except (ValueError, RecursionError):
        return {}


def table(value: object, *keys: str) -> dict[str, Any]:
    """What nested tables hold under these keys; empty if that is no table."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def items(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def locked_versions(packages: Iterable[tuple[str, object]]) -> dict[str, set[str]]:
    versions: dict[str, set[str]] = {}
    for name, version in packages:
        number = re.match(r"(?:==|v)?(\d+(?:\.\d+)*)", str(version))
        versions.setdefault(name, set()).update([number[1]] if number else ())
    return versions
