"""A `node_modules` for a snapshot, made of copies of the packages that the user has installed.

Packages are linked only where the user shares them, or a sandbox keeps them read-only. Even then
one link to the whole folder would not do: the workspace's own packages, which are links inside it,
would lead back to the user's checkout.
"""

import os
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from sayso.runners.node.packages import Package, join, packages_of
from sayso.snapshot import Snapshot, remove
from sayso.snapshot.copier import Copier
from sayso.snapshot.moves import moved_text

MARKER = ".sayso-stand-in"
# pnpm's and Bun's stores. An entry's `node_modules` has a package, and links to what it needs.
_STORES = (".pnpm", ".bun", ".store")
# Written to by `prisma generate`, a usual first step of a test script.
_GENERATED = (".prisma", "@prisma/client")


def installed(folder: Path) -> Iterator[Path]:
    """The packages, programs and store entries of a `node_modules`, without caches and state."""
    for entry in sorted(folder.iterdir()):
        name = entry.name
        if (name.startswith("@") or name in (".bin", *_STORES)) and entry.is_dir():
            for inner in sorted(entry.iterdir()):
                if name in _STORES and inner.name == "node_modules":
                    yield from installed(inner)
                elif name not in _STORES or inner.is_dir():
                    yield inner
        elif not name.startswith(".") or name in _GENERATED:
            yield entry


class StandIns:
    """All of a snapshot's, made together because each may link into the others."""

    def __init__(self, snapshot: Snapshot, sources: Mapping[str, Path]) -> None:
        self._snapshot = snapshot
        self._sources = sources
        self._places = snapshot.ignored.places(snapshot.checkouts)

    def make(self) -> None:
        """Or bring them up to date, and undo whatever a command has written in them."""
        entries = {
            entry: (name, self._snapshot.path / name / entry.relative_to(source))
            for name, source in self._sources.items()
            for entry in installed(source)
        }
        local = self._local_copies(list(entries))
        copied = self._to_copy(list(entries), local) if self._snapshot.linkable else set()
        self._remove_others({place for _, place in entries.values()})
        with Copier(self._snapshot, "packages") as copier:
            for entry, (name, place) in entries.items():
                if entry in local:
                    copier.link(place, local[entry])
                elif entry.is_symlink():
                    copier.link(place, self._link_text(copier, entry, name, place))
                elif entry.parent.name == ".bin" and entry.is_file():
                    _copy_launcher(self._snapshot, copier, entry, place)
                elif name in self._snapshot.linkable and entry not in copied:
                    copier.link(place, entry)
                else:
                    copier.copy(entry, place)

    def _remove_others(self, places: set[Path]) -> None:
        """What a command added, caches included."""
        pending = [self._snapshot.path / name for name in self._sources]
        holders = {*pending, *(parent for place in places for parent in place.parents)}
        while pending:
            place = pending.pop()
            if place in holders and place.is_dir() and not place.is_symlink():
                pending += place.iterdir()
            elif place not in places:
                remove(place)

    def _link_text(self, copier: Copier, link: Path, name: str, place: Path) -> str:
        target = self._places.target(str(link), os.readlink(link))
        if name in self._snapshot.linkable and self._places.inside(target) is None:
            return target
        return copier.safe_text(str(link), os.readlink(link), str(place))

    def _local_copies(self, entries: list[Path]) -> dict[Path, Path]:
        """Where Yarn and pnpm have copied a `file:` dependency, and where it came from."""
        packages = packages_of(self._snapshot.tree).by_root
        folders = {
            name: folder
            for package in packages.values()
            for name, spec in package.dependencies.items()
            if spec.startswith("file:") and (folder := join(package.root, spec[5:])) in packages
        }
        return {e: self._snapshot.path / folders[_name(e)] for e in entries if _name(e) in folders}

    def _to_copy(self, entries: list[Path], local: Mapping[Path, Path]) -> set[Path]:
        """Of packages that may be linked: those that get written to, or load the project's code."""
        # Vitest keeps the compiler's state for type tests inside its own package.
        stateful = {"vitest"} if any("-d.ts" in p for p in self._snapshot.tree.entries) else set()
        own = set(map(_name, [*filter(self._is_project_code, entries), *local]))
        folders = [entry for entry in entries if entry.is_dir() and not entry.is_symlink()]
        written = {entry for entry in folders if _name(entry) in (*_GENERATED, *stateful)}
        return _with_dependants(written, own | stateful, folders)

    def _is_project_code(self, link: Path) -> bool:
        if not link.is_symlink() or link.parent.name == ".bin":
            return False
        inside = self._places.inside(self._places.target(str(link), os.readlink(link)))
        return inside is not None and "node_modules" not in inside.split("/")


def _with_dependants(copied: set[Path], names: set[str], folders: list[Path]) -> set[Path]:
    """With the packages that need one of these names, however indirectly."""
    needs = {entry: _needs(entry) for entry in folders} if names else {}
    while more := {entry for entry in needs.keys() - copied if needs[entry] & names}:
        copied, names = copied | more, names | set(map(_name, more))
    return copied


def _copy_launcher(snapshot: Snapshot, copier: Copier, script: Path, place: Path) -> None:
    # pnpm writes shell scripts, which put the checkout's folders on NODE_PATH.
    copier.make_parent(place)
    remove(place)
    place.write_bytes(os.fsencode(moved_text(snapshot, os.fsdecode(script.read_bytes()))))
    shutil.copymode(script, place)


def _name(entry: Path) -> str:
    """The name of the package that an entry is, or that a store's entry is for."""
    if entry.parent.name in _STORES:
        return (entry.name[0] + entry.name[1:].partition("@")[0]).replace("+", "/")
    scope = entry.parent.name
    return f"{scope}/{entry.name}" if scope.startswith("@") or scope == ".bin" else entry.name


def _needs(entry: Path) -> set[str]:
    folder = entry / "node_modules" / _name(entry) if entry.parent.name in _STORES else entry
    try:
        return set(Package.read("", (folder / "package.json").read_bytes()).needs)
    except OSError:
        return set()
