"""What a snapshot gets beside its tree: the user's environments, and files that git ignores."""

import hashlib
import os
import posixpath
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from sayso.git import Tree
from sayso.git.trees import LINK, read_blobs
from sayso.snapshot import limits, views
from sayso.snapshot.files import can_clone
from sayso.snapshot.limits import Limit
from sayso.snapshot.links import Places, is_harmless
from sayso.snapshot.survey import Survey
from sayso.snapshot.untracked import NODE_CACHES, Untracked, find_untracked, is_under

# A build would fail on a read-only one, and makes a missing one again.
_BUILD_OUTPUT = re.compile(r"[._]?(build|dist|out|bin|obj|lib|te?mp)\b.*|cmake-build.*")


@dataclass
class Ignored:
    """Each by its path from the root, with the place where it really is."""

    environments: dict[str, Path] = field(default_factory=dict)
    copied: dict[str, Path] = field(default_factory=dict)
    empty_folders: tuple[str, ...] = ()
    # Named in the config. Nothing else is linked.
    shared: dict[str, Path] = field(default_factory=dict)
    linkable: tuple[str, ...] = ()  # the environments that the config shares
    read_only: dict[str, Path] = field(default_factory=dict)
    # What a snapshot lacks, or holds read-only: why, and the remedy.
    left_out: dict[str, str] = field(default_factory=dict)
    # What links lead to outside the checkout, and whether it is copied or else read-only.
    outside: dict[str, bool] = field(default_factory=dict)
    withheld: tuple[str, ...] = ()  # from one snapshot, to see whether its tests need them
    survey: Survey = field(default_factory=Survey, compare=False)

    def present(self) -> set[str]:
        """The paths that a snapshot holds, environments aside."""
        return {*self.copied, *self.shared, *self.read_only}

    def only(self, keep: Callable[[str], bool]) -> "Ignored":
        """The environments, and the chosen ones of the copied files. No link leads outside."""
        copied = {path: place for path, place in self.copied.items() if keep(path)}
        return Ignored(self.environments, copied, self.empty_folders, survey=self.survey)

    def places(self, checkouts: Collection[Path]) -> Places:
        folders = {place.resolve(): name for name, place in self.environments.items()}
        return Places(dict.fromkeys(checkouts, "") | folders)

    def stamp(self) -> str:
        """Changes when one of these files does, or a package is installed, edited or removed."""
        shared = (place.resolve() for place in self.shared.values())
        places = [*self.copied.values(), *self.read_only.values(), *shared]
        places += [*map(Path, self.outside), *self._packages()]
        states = {str(place): self.survey.measure(place).state for place in places}
        states |= {
            str(place): str(place.lstat().st_mtime_ns)
            for folder in self.environments.values()
            for place in folder.glob("lib/*/site-packages")
        }
        names: list[Collection[str]] = [self.left_out, self.environments, self.empty_folders]
        facts = (sorted(states.items()), [sorted(each) for each in names])
        return hashlib.sha256(ascii(facts).encode()).hexdigest()

    def links(self) -> Iterator[tuple[str, str]]:
        """Each link among the copied files and packages: its path from the root, and its place."""
        yield from ((path, str(at)) for path, at in self.copied.items() if at.is_symlink())
        for name, folder in _node_modules(self).items():
            for link in self.survey.measure(folder).links:
                yield name + link.removeprefix(str(folder)), link

    def _packages(self) -> list[Path]:
        entries = (entry for folder in _node_modules(self).values() for entry in folder.iterdir())
        return [entry for entry in entries if not NODE_CACHES.fullmatch(entry.name)]


def find_ignored(
    tree: Tree, share: Collection[str] = (), *, into: Path | None = None, viewing: bool = False
) -> Ignored:
    """`into` is where the copies will be. `viewing` says that commands get `Snapshot.wrap`."""
    share = {posixpath.normpath(path) for path in share}
    untracked = find_untracked(tree, share)
    chooser = _Chooser(tree, share, into, viewing)
    chooser.take_files(untracked)
    chooser.take_environments(untracked)
    chooser.follow_links()
    others = {*chooser.found.left_out, *untracked.paths()}
    chooser.found.empty_folders = tuple(p for p in untracked.empty if not is_under(p, others))
    return chooser.found


def tracked_links(tree: Tree) -> dict[str, str]:
    """Each link's text."""
    blobs = {path: entry.blob for path, entry in tree.entries.items() if entry.mode == LINK}
    texts = read_blobs(tree.repository, list(blobs.values()))
    return {path: os.fsdecode(texts[blob]) for path, blob in blobs.items()}


def _node_modules(ignored: Ignored) -> dict[str, Path]:
    named = ignored.environments.items()
    return {name: at.resolve() for name, at in named if posixpath.basename(name) == "node_modules"}


class _Chooser:
    """Chooses between a copy, a read-only view and nothing."""

    def __init__(self, tree: Tree, share: set[str], into: Path | None, viewing: bool) -> None:
        self.found = Ignored()
        self._tree, self._share, self._into, self._viewing = tree, share, into, viewing
        self._views = 0

    def take_files(self, untracked: Untracked) -> None:
        sizes, files = untracked.sizes, untracked.files
        over = limits.too_much(sizes)
        if over and self._clones(files[max(sizes, key=lambda path: sizes[path].size)]):
            over = limits.too_much({path: file._replace(size=0) for path, file in sizes.items()})
        self.found.shared = untracked.shared
        self.found.copied = {
            path: at
            for path, at in files.items()
            if path not in over and sizes[path].unit not in over
        }
        folders = {f.unit: _above(files[p], p, f.unit) for p, f in sizes.items() if f.unit in over}
        places = {**folders, **files, **untracked.crowded}
        for path, limit in (over | dict.fromkeys(untracked.crowded, limits.FOLDER)).items():
            is_plain = not (path.endswith("*") or _BUILD_OUTPUT.fullmatch(places[path].name))
            if self._leave(path, places[path] if is_plain else None, limit):
                self.found.read_only[path] = places[path]

    def take_environments(self, untracked: Untracked) -> None:
        self.found.environments = {
            name: place
            for name, place in untracked.environments.items()
            if not is_under(name, self.found.left_out)
        }
        self.found.linkable = tuple(n for n in self.found.environments if is_under(n, self._share))
        for name, folder in _node_modules(self.found).items():
            _, size, files, _ = self.found.survey.measure(folder)
            size = 0 if size > limits.PACKAGES.size and self._clones(folder) else size
            if not (name in self.found.linkable or limits.PACKAGES.allows(size, files)):
                del self.found.environments[name]
                self._leave(name, None, limits.PACKAGES)

    def follow_links(self) -> None:
        found, root = self.found, self._tree.repository.root
        places, seen = found.places(self._tree.repository.checkouts()), set()
        pending = [(p, str(root / p), text) for p, text in tracked_links(self._tree).items()]
        pending += [(path, link, os.readlink(link)) for path, link in found.links()]
        while pending:
            path, link, text = pending.pop()
            target = places.target(link, text)
            if is_under(path, self._share):
                found.shared |= {path: Path(target)} if path in self._tree else {}
            elif not (target in seen or places.inside(target) or is_harmless(target)):
                seen.add(target)
                more = self._take_outside(path, target)
                pending += [(path, inner, os.readlink(inner)) for inner in more]

    def _take_outside(self, path: str, target: str) -> tuple[str, ...]:
        """Gives the links in the copy."""
        limit = limits.PACKAGES if "node_modules" in path.split("/") else limits.FOLDER
        if any(
            own.is_relative_to(target) for own in (self._tree.repository.root, self._into) if own
        ):
            self.found.left_out[path] = f"a link to {target}, which holds the project or its copy"
            return ()
        _, size, files, links = self.found.survey.measure(target, limit.files)
        if limit.allows(0 if size > limit.size and self._clones(Path(target)) else size, files):
            self.found.outside[target] = True
            return links
        if self._leave(path, Path(target), limit):
            self.found.outside[target] = False
        return ()

    def _leave(self, path: str, source: Path | None, limit: Limit) -> bool:
        """Note that it is not copied. Gives whether commands get a read-only view of `source`."""
        has_room = self._viewing and self._views < views.MAX_VIEWS
        shown = has_room and source is not None and views.can_view(source, self.found.survey)
        self._views += shown
        self.found.left_out[path] = (
            f"{'read-only' if shown else 'left out'}, as it is over a snapshot's limit of "
            f'{limit}. To let tests use and change yours, add "{path.removesuffix("/*")}" to '
            "snapshot.share in sayso.toml"
        )
        return shown

    def _clones(self, source: Path) -> bool:
        files = (Path(at, name) for at, _, names in os.walk(source) for name in names)
        sample = source if source.is_file() else next((f for f in files if f.is_file()), None)
        return bool(self._into and sample and can_clone(sample, self._into))


def _above(place: Path, path: str, unit: str) -> Path:
    """Where a unit is, given the path and place of a file in it."""
    return Path(str(place).removesuffix(path), unit)
