"""Trying many edits for one start of Jest or Vitest.

Both load the modules afresh for each test file. So the edited functions go into their file side by
side, and a numbered copy of a test file runs the version of that number. Copy 0 runs no edit.
"""

import posixpath
from collections.abc import Mapping

from sayso.git import Tree
from sayso.git.trees import Entry
from sayso.runners.node.environment import ASSETS
from sayso.runners.node.watch import without_type_checks
from sayso.syntax.switches import switched

RUNNERS = ("jest", "vitest")


def with_versions(path: str, text: str, versions: Mapping[int, str]) -> tuple[str, set[int]]:
    """The file's new text, and the numbers of the versions that it could take in."""
    text, taken = switched(path, text, versions, "__saysoVersion()")
    return without_type_checks(path, f"{text}\n{(ASSETS / 'switch.js').read_text()}"), taken


def name_of_copy(test_file: str, number: int) -> str:
    folder, name = posixpath.split(test_file)
    stem, dot, rest = name.partition(".")
    return posixpath.join(folder, f"{stem}-sayso{number}{dot}{rest}")


def copy(tree: Tree, test_file: str, number: int) -> dict[str, Entry]:
    """The entries of a copy, with the snapshots that it expects."""
    own = name_of_copy(test_file, number)
    sources = {own: test_file, _snapshots(own): _snapshots(test_file)}
    return {path: tree.entries[source] for path, source in sources.items() if source in tree}


def _snapshots(test_file: str) -> str:
    folder, name = posixpath.split(test_file)
    return posixpath.join(folder, "__snapshots__", f"{name}.snap")
