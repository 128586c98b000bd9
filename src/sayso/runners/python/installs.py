"""Copies of the project that are installed in the user's environment."""

import contextlib
import csv
import functools
import json
import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

from sayso.git import Tree
from sayso.runners.base import files_named
from sayso.runners.python.layout import is_aside
from sayso.snapshot import Snapshot

_MANIFESTS = ("pyproject.toml", "setup.cfg", "setup.py")
_NAME = re.compile(
    r"""(?:^\[(?:project|tool\.poetry|metadata)\]\s*\n(?:(?!\[).*\n)*?|\bsetup\((?s:.*?)\b)"""
    r"""name\s*=\s*["']?([\w.-]+)""",
    re.M,
)


@dataclass
class Installs:
    # Editable installs that point at some other clone: its folder, and the snapshot's.
    clones: dict[str, str] = field(default_factory=dict)
    # The snapshot's folders that must be searched before each site-packages folder.
    sources: dict[str, list[str]] = field(default_factory=dict)
    # The installed packages and modules that those folders replace.
    copies: list[str] = field(default_factory=list)


def find_installs(snapshot: Snapshot, sites: Sequence[str]) -> Installs:
    projects = _projects(snapshot.tree)
    installs = Installs()
    for site in sites:
        for info in sorted(Path(site).glob("*.dist-info")):
            origin, editable = _origin(info)
            name = _normal(info.name.partition("-")[0])
            folder = projects.get(name, _project_at(snapshot, origin))
            if folder is None:
                continue
            if editable and origin and not snapshot.relative(origin):
                installs.clones[str(origin)] = str(snapshot.path / folder)
            for module in _top_modules(info):
                source = _source_folder(snapshot.tree, folder, module)
                installs.copies.append(str(Path(site, module.removesuffix("/__init__.py"))))
                known = installs.sources.setdefault(site, [])
                if source is not None and str(snapshot.path / source) not in known:
                    known.append(str(snapshot.path / source))
    return installs


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()


@functools.lru_cache(maxsize=2)
def _projects(tree: Tree) -> dict[str, str]:
    """The folder of each distribution that the repository defines, by its name."""
    manifests = [p for p in files_named(tree, *_MANIFESTS) if not is_aside(posixpath.dirname(p))]
    tree.preload(manifests)
    names = {path: _NAME.search(tree.text(path)) for path in sorted(manifests, key=len)[::-1]}
    return {_normal(name[1]): posixpath.dirname(path) for path, name in names.items() if name}


def _origin(info: Path) -> tuple[Path | None, bool]:
    """The folder that a distribution was installed from, and whether it is editable."""
    with contextlib.suppress(OSError, ValueError):
        match json.loads((info / "direct_url.json").read_bytes()):
            case {"url": str(url), "dir_info": dict(about)}:
                return Path(unquote(urlsplit(url).path)).resolve(), bool(about.get("editable"))
    return None, False


def _project_at(snapshot: Snapshot, origin: Path | None) -> str | None:
    """A project whose manifest computes its name is known by where it was installed from."""
    for checkout in snapshot.checkouts:
        if origin and origin.is_relative_to(checkout):
            folder = "/".join(origin.relative_to(checkout).parts)
            if any(posixpath.join(folder, name) in snapshot.tree for name in _MANIFESTS):
                return folder
    return None


def _top_modules(info: Path) -> Iterator[str]:
    """A distribution's outermost Python files: `shop/__init__.py`, and not `shop/cart.py`."""
    try:
        rows = (info / "RECORD").read_text(encoding="utf-8", errors="replace").splitlines()
    except OSError:
        return
    files = {row[0] for row in csv.reader(rows) if row and not row[0].startswith(("..", "/"))}
    # Flit's --symlink records only the link to a package.
    files |= {f"{f}/__init__.py" for f in files if "." not in f and (info.parent / f).is_dir()}
    for file in sorted(files):
        if file.endswith(".py") and not re.match(r"_.*(editable|_loader)", file):
            parents = Path(file.removesuffix("/__init__.py")).parents
            if not any(f"{parent.as_posix()}/__init__.py" in files for parent in parents):
                yield file


def _source_folder(tree: Tree, project: str, module: str) -> str | None:
    """The folder from which the tree provides an installed module."""
    prefix = f"{project}/" if project else ""
    folders = [
        path.removesuffix(module).rstrip("/")
        for path in tree.entries
        if path.startswith(prefix) and f"/{path}".endswith(f"/{module}")
    ]
    own = (folder for folder in folders if not is_aside(folder[len(prefix) :]))
    return min(own, key=len, default=None)
