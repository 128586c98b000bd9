"""The test files that a change can reach, nearest first."""

from sayso.checks import importers
from sayso.checks.importers import test_files
from sayso.git import Change

__all__ = ["rings", "test_files"]


def rings(change: Change) -> list[list[str]]:
    """Changed tests with those named after changed files, then those one import away, and so on."""
    paths = {path for file in change.files for path in (file.old_path, file.path)}
    return list(filter(None, importers.rings(change.head, test_files(change.head), paths)))
