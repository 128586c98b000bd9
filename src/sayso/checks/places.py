"""Comparing two failures of one test by the error's type and place. Its text varies by the run."""

import posixpath
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from sayso.git import Change, FileChange, Tree
from sayso.runners import failures


@dataclass(frozen=True)
class Failure:
    error: str
    frames: Sequence[tuple[str, int]]  # those in the project, the innermost first

    @classmethod
    def read(cls, message: str, tree: Tree, test_path: str | None) -> "Failure":
        placed = ((_find(path, tree, test_path), line) for path, line in failures.frames(message))
        return cls(failures.error_type(message), [(path, line) for path, line in placed if path])

    def is_in(self, paths: Collection[str]) -> bool:
        return any(path in paths for path, _ in self.frames)

    def line_in(self, path: str | None) -> int:
        """Where it left a file; 0 if it does not say."""
        return next((line for at, line in reversed(self.frames) if at == path), 0)


def differs(before: Failure, after: Failure, change: Change) -> bool:
    """What only one of the two tells is no difference."""
    if before.error and after.error and before.error != after.error:
        return True
    if not (before.frames and after.frames):
        return False
    (old_path, old_line), (path, line) = before.frames[0], after.frames[0]
    file = _changed(old_path, change)
    if (file.path if file else old_path) == path and line in lines_now(old_path, old_line, change):
        return False
    moved = _line(change.base, old_path, old_line) == _line(change.head, path, line)
    return not (file and moved)


def new_faults(
    before: str, after: Sequence[str], change: Change, code: Collection[str]
) -> set[str]:
    """What each of a command's failures on the head shows, and its failure on the base does not.

    `code` names the changed source files.
    """
    return set.intersection(*(set(_new_faults(before, each, change, code)) for each in after))


def _new_faults(before: str, after: str, change: Change, code: Collection[str]) -> Iterator[str]:
    if known := failures.failed_names(before):
        yield from failures.failed_names(after) - known
    old = Failure.read(failures.without_warnings(before), change.base, None)
    new = Failure.read(failures.without_warnings(after), change.head, None)
    for path, line in new.frames:
        here = Failure(new.error, [(path, line)])
        is_new = all(differs(Failure(old.error, [at]), here, change) for at in old.frames)
        # A script that gets further than it did is on its way to a fix.
        stood = [lines_now(path, was, change).start for at, was in old.frames if at == path]
        stops_sooner = bool(stood) and line < min(stood)
        if is_new and (path in code or stops_sooner):
            yield f"{path}:{line}"


def lines_now(old_path: str, line: int, change: Change) -> range:
    """What became of a line of the base: one line of the head, or all that replaced its hunk."""
    file, shift = _changed(old_path, change), 0
    blobs = (file.old.blob, file.new.blob) if file and file.old and file.new else ("", "")
    for old, new in change.hunks.get(blobs, []):
        if line in old:
            return new
        # Git numbers an empty range by the line before it.
        if old.start < line:
            shift += len(new) - len(old)
    return range(line + shift, line + shift + 1)


def _changed(old_path: str, change: Change) -> FileChange | None:
    return next((file for file in change.files if file.old and file.old_path == old_path), None)


def _line(tree: Tree, path: str, number: int) -> str:
    return "".join(tree.text(path).split("\n")[number - 1 : number]).strip()


@lru_cache(maxsize=256)
def _find(written: str, tree: Tree, test_path: str | None) -> str:
    """Go and Java give a file's name alone, Cargo its path in a crate, and others all of it."""
    parts = posixpath.normpath(written).split("/")
    if {"node_modules", "site-packages"}.intersection(parts):
        return ""
    ends = ("/".join(parts[start:]) for start in range(len(parts) if not parts[0] else 1))
    if whole := next((end for end in ends if end in tree), ""):
        return whole
    ending = [path for path in tree.entries if path.endswith("/" + "/".join(parts))]
    return max(ending, key=lambda p: len(posixpath.commonpath([p, test_path or ""])), default="")
