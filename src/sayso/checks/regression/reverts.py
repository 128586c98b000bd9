"""Tests that go because the change reverts the commit that brought them, with its code."""

import posixpath
import re
from collections.abc import Sequence
from functools import cached_property

from sayso.git import Change, FileChange
from sayso.git.history import Footprint, footprints
from sayso.syntax import Definition

# What `git revert` writes, and a squashed pull request keeps.
_REVERTS = re.compile(r"This reverts commit ([0-9a-f]{40,64})")
# Later commits may have reworded the rest of its lines.
_ENOUGH = 0.7


class Reverts:
    def __init__(self, change: Change, code: Sequence[FileChange]) -> None:
        self._change, self._code = change, code

    def of(self, path: str, test: Definition) -> str | None:
        """The reverted commit that added this test."""
        lines = {_line(path, text) for text in test.source.split("\n") if test.name[-1] in text}
        return next((id for id, commit in self._undone.items() if lines & commit.added), None)

    @cached_property
    def _undone(self) -> dict[str, Footprint]:
        """A message alone is not enough: the commit's source lines must be gone too."""
        change, repository = self._change, self._change.repository
        if not (change.base_commit and change.head_commit):
            return {}
        span = f"{change.base_commit}..{change.head_commit}"
        named = _REVERTS.findall(repository.text("log", "--format=%B", span, "--"))
        commits = footprints(repository, filter(repository.resolve, named)) if named else {}
        return {id: commit for id, commit in commits.items() if self._is_undone(commit)}

    def _is_undone(self, commit: Footprint) -> bool:
        names = {posixpath.basename(file.old_path) for file in self._code}
        added = {line for line in commit.added - commit.removed if line[0] in names}
        gone = {_line(file.old_path, text) for file in self._code for _, text in file.removed()}
        return bool(added) and len(added & gone) >= _ENOUGH * len(added)


def _line(path: str, text: str) -> tuple[str, str]:
    return posixpath.basename(path), "".join(text.split())
