"""Listing what a checkout holds beside a tree."""

import contextlib
import os
import posixpath
import re
import stat
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from sayso.git import Tree
from sayso.git.submodules import find_submodules
from sayso.paths import EDITORS, is_cache
from sayso.snapshot import limits
from sayso.snapshot.limits import SizedFile

NODE_CACHES = re.compile(r"\.(cache|vite.*|tmp|astro)")
# Logs, old reports, and the state of editors and agents: no test needs them, and a stale one
# could pass for a result.
_LEFT_BEHIND = re.compile(
    r"\.git|.*\.(log|swp)|sayso-cache|\.(direnv|terraform)|htmlcov|coverage(\.xml|\.out)?"
    r"|test-results|surefire-reports|(junit.*|TEST-.*|report)\.xml"
)
# These mark a build folder whose scripts name the checkout by its absolute path.
_TIED_TO_CHECKOUT = frozenset(("CMakeCache.txt", "meson-private"))


@dataclass
class Untracked:
    """Each by its path from the root. All but `sizes` give the place where it really is."""

    environments: dict[str, Path] = field(default_factory=dict)
    shared: dict[str, Path] = field(default_factory=dict)
    files: dict[str, Path] = field(default_factory=dict)
    sizes: dict[str, SizedFile] = field(default_factory=dict)
    # Folders with too many files to list.
    crowded: dict[str, Path] = field(default_factory=dict)
    # Folders with nothing to copy, such as `logs/`, in which a project expects to write.
    empty: dict[str, Path] = field(default_factory=dict)

    def paths(self) -> list[str]:
        return [*self.environments, *self.shared, *self.files, *self.crowded]

    def add(self, other: "Untracked", wanted: Collection[str]) -> None:
        for name, entries in vars(other).items():
            vars(self)[name].update({p: entry for p, entry in entries.items() if p in wanted})


def find_untracked(tree: Tree, share: Collection[str]) -> Untracked:
    """What git ignores. A linked worktree borrows from the main checkout what it lacks itself."""
    found = Untracked()
    for checkout in tree.repository.checkouts():
        taken = set(found.paths())
        holders = {folder for path in taken for folder in parents(path)}
        listed = Untracked()
        for top in (path.rstrip("/") for path in tree.absent_from(checkout)):
            if top not in holders and taken.isdisjoint((top, *parents(top))):
                _list(checkout, top, share, listed)
        wanted = tree.repository.ignored(checkout, [*listed.paths(), *listed.empty])
        wanted |= {path for path, place in listed.empty.items() if any(place.glob("*.log"))}
        wanted |= {
            *listed.environments,
            *listed.shared,
            *(p for p in listed.files if ".egg-info/" in p),
        }
        found.add(listed, wanted)
    for checkout, top in _in_submodules(tree, ""):
        listed = Untracked()
        _list(checkout, top, share, listed)
        found.add(listed, {*listed.paths(), *listed.empty})
    return found


def parents(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path


def is_under(path: str, tops: Collection[str]) -> bool:
    return path in tops or any(parent in tops for parent in parents(path))


def _is_left_behind(name: str) -> bool:
    is_spare = is_cache(name) and not name.endswith(".egg-info")
    return is_spare or name in EDITORS or bool(_LEFT_BEHIND.fullmatch(name))


def is_environment(place: Path) -> bool:
    if place.name == "node_modules" and place.is_dir():
        # Vite leaves one that holds only its cache.
        return any(not NODE_CACHES.fullmatch(name) for name in os.listdir(place))
    return os.path.exists(place / "pyvenv.cfg") or os.path.exists(place / "conda-meta")


def _in_submodules(tree: Tree, prefix: str) -> Iterator[tuple[Path, str]]:
    """Each checkout and path of what no submodule's commit holds."""
    for path in (path for path, entry in tree.entries.items() if entry.is_submodule):
        for submodule in find_submodules(tree.repository, path)[:1]:
            commit = submodule.resolve(tree.entries[path].blob) or submodule.resolve("HEAD")
            inner, full = Tree.of(submodule, commit), f"{prefix}{path}/"
            checkout = submodule.root.parents[full.count("/") - 1]
            tracked = set(submodule.paths("ls-files", "-z"))  # in another commit of it
            tracked |= {folder for file in tracked for folder in parents(file)}
            tops = (top.rstrip("/") for top in inner.absent_from(submodule.root))
            yield from ((checkout, full + top) for top in tops if top not in tracked)
            yield from _in_submodules(inner, full)


def _list(checkout: Path, top: str, share: Collection[str], into: Untracked) -> None:
    """Sort one untracked file or folder into `into`."""
    part, pending = Untracked(), [top]
    # Files in a folder that holds tracked ones too, as `data/*` beside `data/.gitkeep`.
    loose = posixpath.join(posixpath.dirname(top), "*")
    while pending:
        path = pending.pop()
        place = checkout / path
        with contextlib.suppress(OSError):
            about = place.lstat()
            if not stat.S_ISREG(about.st_mode) and is_environment(place):
                part.environments[path] = place
            elif is_under(path, share):
                part.shared[path] = place
            elif _is_left_behind(place.name) or place.name == "node_modules":
                continue
            elif stat.S_ISDIR(about.st_mode):
                pending += _children(place, path)
                part.empty |= {path: place} if _is_empty(place) else {}
            elif stat.S_ISREG(about.st_mode) or stat.S_ISLNK(about.st_mode):
                part.files[path] = place
                part.sizes[path] = SizedFile(about.st_size, loose if path == top else top)
        if len(part.files) + len(pending) > limits.FOLDER.files:
            part = _crowded(checkout, top, share)
            break
    into.add(part, {*part.paths(), *part.empty})


def _children(folder: Path, path: str) -> list[str]:
    names = os.listdir(folder)
    if (folder / ".git").is_file() or not _TIED_TO_CHECKOUT.isdisjoint(names):
        return []  # another worktree, or a build folder that would build the user's own files
    return [f"{path}/{name}" for name in names]


def _is_empty(folder: Path) -> bool:
    # Python would import what is left of a deleted package.
    names = os.listdir(folder)
    return all(_is_left_behind(n) and n not in ("__pycache__", ".git") for n in names)


def _crowded(checkout: Path, top: str, share: Collection[str]) -> Untracked:
    """Where a part of it is shared, the rest may be few enough."""
    if not any(top in parents(path) for path in share):
        return Untracked(crowded={top: checkout / top})
    found = Untracked()
    for path in _children(checkout / top, top):
        _list(checkout, path, share, found)
    return found
