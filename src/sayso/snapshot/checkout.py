"""Moving one snapshot folder to a tree, so that nothing of an earlier run is left in it."""

import contextlib
import hashlib
import os
from collections.abc import Collection
from pathlib import Path

from sayso.errors import CannotCheck
from sayso.git import Tree
from sayso.git.submodules import find_submodules
from sayso.snapshot.copier import Copier
from sayso.snapshot.files import make_folder, remove
from sayso.snapshot.ignored import tracked_links
from sayso.snapshot.links import outside_place
from sayso.snapshot.model import Snapshot
from sayso.snapshot.moves import moved_code, names_of_checkouts
from sayso.snapshot.untracked import is_under, parents


def check_out(snapshot: Snapshot, index: Path) -> list[str]:
    """Gives the tree's links that had to be pointed elsewhere."""
    folder, ignored = snapshot.path, snapshot.ignored
    snapshot.cache.mkdir(parents=True, exist_ok=True)
    trees = _check_out_trees(snapshot, snapshot.tree, "", index)
    tracked = {
        prefix + path
        for prefix, (tree, _) in trees.items()
        for path, entry in tree.entries.items()
        if not entry.is_submodule
    }
    holders = {parent for path in tracked for parent in parents(path)}
    free = {p for p in ignored.present() if p not in holders and not is_under(p, tracked)}
    _move_paths(snapshot, tracked)
    _sweep(folder, trees, {*ignored.environments, *free.intersection(ignored.copied)})
    for path in (path for path in ignored.empty_folders if not is_under(path, tracked)):
        make_folder(folder, folder / path)
    with Copier(snapshot, "copies") as copier:
        for path in free:
            if path in ignored.shared:
                copier.link(folder / path, ignored.shared[path])
            elif path in ignored.read_only:
                _make_mount_point(copier, ignored.read_only[path], folder / path)
            elif copier.copy(ignored.copied[path], folder / path):
                _forget_bytecode(folder / path)
        _copy_outside(snapshot, copier)
        return _redirect_links(snapshot, copier, trees)


# Of the tree and each of its submodules, by the prefix of its paths: the tree and its index.
_Trees = dict[str, tuple[Tree, Path]]


def _check_out_trees(snapshot: Snapshot, tree: Tree, prefix: str, index: Path) -> _Trees:
    folder, trees = snapshot.path / prefix, {prefix: (tree, index)}
    make_folder(snapshot.path, folder)
    index.with_suffix(".lock").unlink(missing_ok=True)  # left by a run that was killed
    for path in tree.check_out(folder, index):
        _forget_bytecode(folder / path)
    for path in (path for path, entry in tree.entries.items() if entry.is_submodule):
        name = hashlib.sha256(os.fsencode(prefix + path)).hexdigest()[:12]
        inner = _submodule_tree(tree, path)
        trees |= _check_out_trees(snapshot, inner, f"{prefix}{path}/", snapshot.cache / name)
    return trees


def _submodule_tree(tree: Tree, path: str) -> Tree:
    """One that the user has not initialised is empty, as it is in their checkout."""
    commit, submodules = tree.entries[path].blob, find_submodules(tree.repository, path)
    for submodule in submodules:
        if found := submodule.resolve(commit, "tree"):
            return Tree(submodule, found)
    if submodules:
        raise CannotCheck(
            f'The submodule {path} lacks the commit {commit[:8]}. Run "git fetch" in {path}.'
        )
    return Tree.empty(tree.repository)


def _move_paths(snapshot: Snapshot, tracked: Collection[str]) -> None:
    """Git sees such a file as edited, and so writes it anew for the next tree."""
    for path in snapshot.tree.mentioning(names_of_checkouts(snapshot)):
        place = snapshot.path / path
        if path in tracked and not place.is_symlink():
            text = os.fsdecode(place.read_bytes())
            if (moved := moved_code(snapshot, text)) != text:
                place.write_bytes(os.fsencode(moved))
                _forget_bytecode(place)


def _forget_bytecode(source: Path) -> None:
    # Python trusts bytecode whose source has the same size and the same second.
    cache = source.parent / "__pycache__"
    if source.suffix == ".py" and cache.resolve() == cache:
        with contextlib.suppress(OSError):
            for compiled in cache.iterdir():
                if compiled.name.startswith(f"{source.stem}."):
                    compiled.unlink()


def _sweep(folder: Path, trees: _Trees, spared: Collection[str]) -> None:
    holders = {parent for path in spared for parent in parents(path)}
    pending = [
        prefix + path.rstrip("/")
        for prefix, (tree, index) in trees.items()
        for path in tree.repository.untracked(folder / prefix, index)
    ]
    pending += [f"{prefix}.git" for prefix in trees if prefix]
    while pending:
        path = pending.pop()
        place = folder / path
        if path in spared:
            continue
        if not place.is_dir() or place.is_symlink():
            remove(place)
        elif path in holders:
            pending += [f"{path}/{name}" for name in os.listdir(place)]
        elif place.name != "__pycache__":
            remove(place)


def _copy_outside(snapshot: Snapshot, copier: Copier) -> None:
    outside = snapshot.ignored.outside
    copies = {outside_place(snapshot.cache, t).parent for t, copied in outside.items() if copied}
    make_folder(snapshot.cache, snapshot.cache / "outside")
    for holder in set((snapshot.cache / "outside").iterdir()) - copies:
        remove(holder)
    for target, is_copied in outside.items():
        if is_copied:
            copier.copy(Path(target), outside_place(snapshot.cache, target))
        else:
            _make_mount_point(copier, Path(target), outside_place(snapshot.cache, target))


def _make_mount_point(copier: Copier, source: Path, place: Path) -> None:
    copier.make_parent(place)
    if source.is_dir():
        place.mkdir()
    else:
        place.touch()


def _redirect_links(snapshot: Snapshot, copier: Copier, trees: _Trees) -> list[str]:
    redirected, shared = [], snapshot.ignored.shared
    for prefix, (tree, _) in trees.items():
        for name, text in tracked_links(tree).items():
            path = prefix + name
            place, theirs = snapshot.path / path, snapshot.checkouts[0] / path
            safe = str(shared.get(path) or copier.safe_text(str(theirs), text, str(place)))
            if safe != text:
                copier.link(place, safe)
                redirected.append(path)
    return redirected
