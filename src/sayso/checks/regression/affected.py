"""The test files whose tests, though unedited, may mean something else after the change."""

import posixpath
from collections import defaultdict

from sayso import languages, syntax
from sayso.checks.kinds import has_runner, is_test_side
from sayso.checks.regression.edits import Edits
from sayso.git import FileChange
from sayso.paths import is_test_file


def disturbed_files(edits: Edits) -> set[str] | None:
    """By their paths in the base; None for all of them."""
    support = [file for file in edits.support if not _same_code(file)]
    if any(_reaches_all(file, edits) for file in support):
        return None
    holders = [file for file in edits.holders if _shared_part_differs(file, edits)]
    lenders = [file for file in holders if _lost_shared_code(file, edits)]
    # The runner loads these for a whole folder, unasked.
    folders = tuple(
        posixpath.dirname(file.old_path)
        for file in (*support, *lenders)
        if _serves_its_folder(file) and (file.old_bytes + file.new_bytes).strip()
    )
    data = [file.old_path for file in support if file.old and not _serves_its_folder(file)]
    readers = _readers(data, edits)
    if readers is None:
        return None
    borrowers = _mentioning({_stem(file.old_path) for file in lenders}, edits)
    inside = {path for path in edits.has_cases if path.startswith(folders)}
    return {file.old_path for file in holders} | inside | readers | borrowers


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


def _readers(data: list[str], edits: Edits) -> set[str] | None:
    """The test files that read these fixtures and golden files; None where there is no telling."""
    by_name = defaultdict(set)
    for path in edits.has_cases:
        by_name[posixpath.basename(path)].add(path)
    owners, words = set(), defaultdict[str, set[str]](set)
    for path in data:
        folder, name = posixpath.split(path)
        if named := by_name.get(name.removesuffix(".snap").replace(".ambr", ".py")):
            owners |= named
        else:
            parts = folder.split("/")
            words["/".join(parts[:2])] |= {name, _stem(name), *parts[1:], parts[-1]}
    base = edits.change.base
    found = [set(base.mentioning(each - {"test", "tests"}, whole=True)) for each in words.values()]
    # A helper or a conftest.py may read them for any test.
    others = set().union(*found) - edits.has_cases
    if any(has_runner(path) and is_test_side(path, base) for path in others):
        return None
    readers = [each & edits.has_cases for each in found]
    return owners.union(*readers) if all(readers) else None


def _mentioning(words: set[str], edits: Edits) -> set[str]:
    return set(edits.change.base.mentioning(words, whole=True)) & edits.has_cases


def _stem(path: str) -> str:
    return posixpath.basename(path).rpartition(".")[0]
