"""The test files whose tests, though unedited, may mean something else after the change."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable
from itertools import filterfalse

from sayso import languages, syntax
from sayso.checks.kinds import has_runner, is_test_side
from sayso.checks.regression.edits import Edits
from sayso.git import FileChange
from sayso.paths import is_test_file


def affected_files(edits: Edits) -> set[str] | None:
    """By their paths in the base; None for all of them."""
    support = list(filterfalse(_same_code, edits.support))
    if any(_reaches_all(file, edits) for file in support):
        return None
    readers = _readers(filterfalse(_serves_its_folder, support), edits)
    if readers is None:
        return None
    holders = [file for file in edits.holders if _shared_part_differs(file, edits)]
    lenders = [file for file in holders if _lost_shared_code(file, edits)]
    names = [_stem(file.old_path) for file in lenders]
    borrowers = edits.has_cases.intersection(edits.change.base.mentioning(names, whole=True))
    inside = _served_by([*support, *lenders], edits)
    return {file.old_path for file in holders} | inside | readers | borrowers


def _served_by(files: list[FileChange], edits: Edits) -> set[str]:
    """The runner loads some files for a whole folder, unasked."""
    loaded = (f for f in files if _serves_its_folder(f) and (f.old_bytes + f.new_bytes).strip())
    folders = tuple(posixpath.dirname(file.old_path) for file in loaded)
    return {path for path in edits.has_cases if path.startswith(folders)}


def _same_code(file: FileChange) -> bool:
    return bool(file.old and file.new) and syntax.same_code(file.path, file.old_text, file.new_text)


def _serves_its_folder(file: FileChange) -> bool:
    is_shared = languages.of(file.old_path).package_is_folder and is_test_file(file.old_path)
    return is_shared or f"/{file.old_path}".endswith(("/conftest.py", "/__init__.py"))


def _reaches_all(file: FileChange, edits: Edits) -> bool:
    """A runner's settings, and a helper that any test may import."""
    if file in edits.partial or "__mocks__/" in file.path:
        return True
    return bool(file.old) and has_runner(file.old_path) and not _serves_its_folder(file)


def _shared_part_differs(file: FileChange, edits: Edits) -> bool:
    if not (file.old and file.new):
        return False
    old, new = edits.old.outlines[file.old_path], edits.new.outlines[file.path]
    if old is None or new is None or any(found.focused for found in new.tests):
        return True
    if file in edits.partial:  # the shared part of a source file is the source
        return False
    return old.shared != new.shared or not old.imports <= new.imports


def _lost_shared_code(file: FileChange, edits: Edits) -> bool:
    """Whether a helper that other test files may borrow was edited, and not only added to."""
    old, new = edits.old.outlines[file.old_path], edits.new.outlines[file.path]
    return bool(old and new and old.shared - new.shared)


def _readers(data: Iterable[FileChange], edits: Edits) -> set[str] | None:
    """The test files that read these fixtures and golden files; None where there is no telling."""
    owners, words = set(), defaultdict[str, set[str]](set)
    for folder, name in (posixpath.split(file.old_path) for file in data if file.old):
        if named := _owners(name, edits):
            owners |= named
        else:
            parts = folder.split("/")
            words["/".join(parts[:2])] |= {name, _stem(name), *parts[1:], parts[-1]}
    base = edits.change.base
    found = [set(base.mentioning(each - {"test", "tests"}, whole=True)) for each in words.values()]
    # A helper or a conftest.py may read them for any test.
    others = set().union(*found) - edits.has_cases
    if any(is_test_side(path, base) for path in filter(has_runner, others)):
        return None
    readers = [each & edits.has_cases for each in found]
    return owners.union(*readers) if all(readers) else None


def _owners(snapshot: str, edits: Edits) -> set[str]:
    """A file of snapshots is named after its file of tests."""
    name = snapshot.removesuffix(".snap").replace(".ambr", ".py")
    return {path for path in edits.has_cases if f"/{path}".endswith(f"/{name}")}


def _stem(path: str) -> str:
    return posixpath.basename(path).rpartition(".")[0]
