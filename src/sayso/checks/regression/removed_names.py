"""What a test is about, and whether the change took that out of the source or reverted it."""

import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from sayso import syntax
from sayso.git import Change, FileChange
from sayso.git.history import Footprint, footprints
from sayso.runners import failures
from sayso.syntax import Definition

# Literals, comparisons, and the names of assertions.
_EXPECTED = re.compile(
    r"""\b\d[\w.]*|"[^"\n]*"|'[^'\n]*'|[=!<>]=+| [<>] """
    r"|\b(?:[Tt]rue|[Ff]alse|None|null|nil|not|is)\b"
    r"|\bassert[A-Z_]\w+|\.(?:to[A-Z]|strict|deep|equal)\w*"
)
# What `git revert` writes, and a squashed pull request keeps.
_REVERTS = re.compile(r"This reverts commit ([0-9a-f]{40,64})")
# Later commits may have reworded the rest of its lines.
_ENOUGH = 0.7


class Subjects:
    def __init__(self, change: Change, code: Sequence[FileChange]) -> None:
        self._change, self._code = change, code

    @cached_property
    def _defined(self) -> set[str]:
        """By the changed source files, in the base."""
        return {
            n for file in self._code for n in syntax.defined_names(file.old_path, file.old_text)
        }

    @cached_property
    def _removed(self) -> set[str]:
        left = {n for file in self._code for n in syntax.identifiers(file.path, file.new_text)}
        gone = (file.old_path for file in self._code if file.old and file.new is None)
        return (self._defined - left) | set(map(module_name, gone))

    def removed(self, failure: str) -> set[str]:
        """The names that the change removes. The runner's own word counts, for a reused name."""
        return self._removed | (failures.missing_definitions(failure) & self._defined)

    def raised(self, failure: str) -> bool:
        """Whether a failure comes from inside a changed source file."""
        return any(f"{file.path}:" in failure for file in self._code)

    def called_by(self, test: Definition) -> set[str]:
        """The functions and classes of the changed source that a test calls."""
        return set(re.findall(r"(\w+)\s*\(", test.source)) & self._defined

    def reverted(self, path: str | None, test: Definition) -> str | None:
        """The reverted commit that added this test."""
        lines = {
            _line(path or "", text) for text in test.source.split("\n") if test.name[-1] in text
        }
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


def module_name(path: str) -> str:
    folder, name = posixpath.split(path)
    stem = name.partition(".")[0] or name
    return posixpath.basename(folder) or stem if stem in ("__init__", "index", "mod") else stem


def mentions(text: str, names: set[str]) -> set[str]:
    return names & {*re.findall(r"\w+", text), *re.findall(r"[\w-]+", text)}


def values_in(code: str) -> list[str]:
    return [value.replace('"', "'") for value in _EXPECTED.findall(code)]


def expects_the_same(was: Definition, now: Definition, renamed: set[str]) -> bool:
    """Whether a rewritten test keeps every value and comparison, so that only its calls differ."""
    old, new = Counter(values_in(was.source)), Counter(values_in(now.source))
    return now.assertions >= was.assertions and all(mentions(t, renamed) for t in old - new)


def _line(path: str, text: str) -> tuple[str, str]:
    return posixpath.basename(path), "".join(text.split())
