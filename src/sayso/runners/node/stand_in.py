"""A `node_modules` for a snapshot, made of links to the packages that the user has installed.

One link to the whole folder would not do: the workspace's own packages, which are links inside it,
would lead back to the user's checkout, and caches and installs would write into the user's folder.
"""

import os
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from sayso.runners.node.packages import Package, join, packages_of
from sayso.snapshot import Snapshot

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
        # From where each thing is, to where its counterpart goes. The most specific comes first.
        places = {checkout.resolve(): snapshot.path for checkout in snapshot.checkouts}
        places |= {source: snapshot.path / name for name, source in sources.items()}
        self._places = sorted(places.items(), key=lambda place: -len(place[0].parts))

    def make(self) -> None:
        entries = [entry for source in self._sources.values() for entry in installed(source)]
        local = self._local_copies(entries)
        copied = self._to_copy(entries, local)
        for entry in entries:
            place = self._counterpart(entry)
            place.parent.mkdir(parents=True, exist_ok=True)
            if entry in local:
                place.symlink_to(local[entry])
            elif entry.is_symlink():
                place.symlink_to(self._counterpart(_target(entry)))
            elif entry.parent.name == ".bin" and entry.is_file():
                self._copy_launcher(entry, place)
            elif entry in copied:
                shutil.copytree(entry, place, symlinks=True)
            else:
                place.symlink_to(entry)

    def _counterpart(self, path: Path) -> Path:
        for source, place in self._places:
            if path.is_relative_to(source):
                return place / path.relative_to(source)
        return path

    def _copy_launcher(self, script: Path, place: Path) -> None:
        # pnpm writes shell scripts, which put the checkout's folders on NODE_PATH.
        content = script.read_bytes()
        for checkout in self._snapshot.checkouts:
            for start in (b'"', b":"):
                old, new = (start + os.fsencode(f"{p}/") for p in (checkout, self._snapshot.path))
                content = content.replace(old, new)
        place.write_bytes(content)
        shutil.copymode(script, place)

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
        """Packages that get written to, or that would load the checkout's code through a link."""
        links = [entry for entry in entries if entry.is_symlink() and entry.parent.name != ".bin"]
        own = [link for link in links if self._is_project_code(_target(link))]
        wanted = {_name(entry) for entry in [*own, *local]}
        folders = [entry for entry in entries if entry.is_dir() and not entry.is_symlink()]
        written = set(_GENERATED)
        if any("-d.ts" in path for path in self._snapshot.tree.entries):
            # Vitest keeps the compiler's state for type tests inside its own package.
            written.add("vitest")
            wanted.add("vitest")
        copied = {entry for entry in folders if _name(entry) in written}
        needs = {entry: _needs(entry) for entry in folders} if wanted else {}
        while more := {e for e, names in needs.items() if e not in copied and names & wanted}:
            copied |= more
            wanted |= {_name(entry) for entry in more}
        return copied

    def _is_project_code(self, path: Path) -> bool:
        inside = self._snapshot.relative(self._counterpart(path))
        return inside is not None and "node_modules" not in inside.split("/")


def _target(link: Path) -> Path:
    return Path(os.path.normpath(link.parent / link.readlink()))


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
