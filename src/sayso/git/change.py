"""A change: a base tree, a head tree, and the files that differ."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property

from sayso.errors import once_more_if_repaired
from sayso.git.base import default_base, named_base
from sayso.git.repository import Repository
from sayso.git.trees import Entry, Tree, decode, flagged, read_blobs, staged_tree, working_tree

MAX_READ_BYTES = 20 * 2**20
_HUNKS = re.compile(
    rb"^index (\w+)\.\.(\w+)|^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE
)
Lines = list[tuple[int, str]]


class FileChange:
    """One changed file. A side is None where the file does not exist there."""

    def __init__(
        self, change: "Change", path: str, old_path: str, old: Entry | None, new: Entry | None
    ) -> None:
        self._change = change
        self.path = path
        self.old_path = old_path  # differs from `path` for a moved file
        self.old = old
        self.new = new

    def __repr__(self) -> str:
        return f"FileChange({self.path!r})"

    @property
    def old_bytes(self) -> bytes:
        """Empty for no file, a link, a submodule, or a file that is too large to read."""
        return self._change.content(self.old)

    @property
    def new_bytes(self) -> bytes:
        return self._change.content(self.new)

    @property
    def old_text(self) -> str:
        return decode(self.old_bytes)

    @property
    def new_text(self) -> str:
        return decode(self.new_bytes)

    @property
    def too_large(self) -> bool:
        return any(self._change.size(entry) > MAX_READ_BYTES for entry in (self.old, self.new))

    def added(self) -> Lines:
        """The lines that the change adds, each with its number in the head, from 1."""
        return self._differing(self.new_text, self.old_text, 1) if self.new else []

    def removed(self) -> Lines:
        """The lines that the change removes, each with its number in the base."""
        return self._differing(self.old_text, self.new_text, 0) if self.old else []

    def _differing(self, text: str, other: str, side: int) -> Lines:
        lines = lines_of(text)
        if not (self.old and self.new and other):
            return list(enumerate(lines, 1))
        hunks = self._change.hunks.get((self.old.blob, self.new.blob))
        if not hunks:  # moved as it is, or binary in git's eyes
            known = set(lines_of(other))
            return [(number, line) for number, line in enumerate(lines, 1) if line not in known]
        return [(n, lines[n - 1]) for hunk in hunks for n in hunk[side] if n <= len(lines)]


class Change:
    def __init__(
        self,
        base: Tree,
        head: Tree,
        compared: str,
        *,
        base_commit: str | None = None,
        head_commit: str | None = None,
        left_out: Mapping[str, str] | None = None,
        read_head: Callable[[], Tree] | None = None,
    ) -> None:
        self.repository = base.repository
        self.base = base
        self.head = head
        self.compared = compared  # in words: "main…working tree"
        self.base_commit = base_commit
        self.head_commit = head_commit  # what HEAD was; the head tree may hold more
        self.left_out = left_out or {}
        self._read_head = read_head  # for a head that the user can go on editing

    def since(self) -> "Change | None":
        """What the user's files have gained since the head was read; None for nothing."""
        now = self._read_head() if self._read_head else self.head
        return None if now.id == self.head.id else Change(self.head, now, "")

    def unmerged(self) -> set[str]:
        """The paths whose conflicts git holds to be unresolved."""
        env = {"GIT_INDEX_FILE": str(self.repository.index)}
        return {row.partition("\t")[2] for row in self.repository.paths("ls-files", "-zu", env=env)}

    @cached_property
    def local_edits(self) -> list[str]:
        """Changed files that no commit would hold, under `skip-worktree` or `assume-unchanged`."""
        blobs = flagged(self.repository) if self._read_head else {}
        files = (file for file in (self.files if blobs else ()) if file.path in blobs)
        return [file.path for file in files if not file.new or file.new.blob != blobs[file.path]]

    @cached_property
    def files(self) -> list[FileChange]:
        return list(self._files(iter(self._diff("-z", "--raw").split(b"\0")[:-1])))

    @cached_property
    def steps(self) -> list[tuple[str, str]]:
        """Each commit and its tree, oldest first, that lies between the base and the head."""
        if not (self.base_commit and self.head_commit):
            return []
        span = f"{self.base_commit}..{self.head_commit}"
        rows = self.repository.text("log", "--reverse", "--format=%H %T", span, "--").splitlines()
        pairs = (row.partition(" ") for row in rows)
        return [(commit, tree) for commit, _, tree in pairs if tree != self.head.id]

    @cached_property
    def hunks(self) -> Mapping[tuple[str, str], list[tuple[range, range]]]:
        """Old and new line numbers, by the pair of blobs. Git's quoting of paths plays no part."""
        options = ("-p", "-U0", "--inter-hunk-context=0", "--diff-filter=MR", "--full-index")
        patch = self._diff(*options, "--ignore-cr-at-eol")
        hunks: dict[tuple[str, str], list[tuple[range, range]]] = {}
        current: list[tuple[range, range]] = []
        for match in _HUNKS.finditer(patch):
            if match[1]:
                current = hunks[match[1].decode(), match[2].decode()] = []
            else:
                old, old_count, new, new_count = (int(n or 1) for n in match.groups()[2:])
                current.append((range(old, old + old_count), range(new, new + new_count)))
        return hunks

    def preload(self) -> None:
        """Read the changed files now."""
        _ = self._contents

    def content(self, entry: Entry | None) -> bytes:
        return self._contents.get(entry.blob, b"") if entry and entry.is_file else b""

    def size(self, entry: Entry | None) -> int:
        return self._sizes.get(entry.blob, 0) if entry else 0

    @cached_property
    def _sizes(self) -> Mapping[str, int]:
        blobs = {e.blob for file in self.files for e in (file.old, file.new) if e and e.is_file}
        asked = "".join(f"{blob}\n" for blob in blobs).encode()
        rows = self.repository.text("cat-file", "--batch-check", stdin=asked).splitlines()
        return {w[0]: int(w[2]) if len(w) == 3 else 0 for w in map(str.split, rows)}

    @cached_property
    def _contents(self) -> Mapping[str, bytes]:
        small = [blob for blob, size in self._sizes.items() if size <= MAX_READ_BYTES]
        return read_blobs(self.repository, small)

    def _diff(self, *options: str) -> bytes:
        fixed = ("-r", "-M", "-l1000", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none")
        return self.repository.git("diff-tree", *fixed, *options, self.base.id, self.head.id)

    def _files(self, fields: Iterator[bytes]) -> Iterator[FileChange]:
        for about in fields:
            old_mode, new_mode, old, new, status = about.decode()[1:].split()
            old_path = os.fsdecode(next(fields))
            path = os.fsdecode(next(fields)) if status[0] == "R" else old_path
            yield FileChange(
                self,
                path,
                old_path,
                None if status == "A" else Entry(old_mode, old),
                None if status == "D" else Entry(new_mode, new),
            )


def read_change(repository: Repository, base: str | None = None, *, staged: bool = False) -> Change:
    """Freeze the working tree, or the index, and find what to compare it with."""
    return once_more_if_repaired(lambda: _read_change(repository, base, staged))


def _read_change(repository: Repository, base: str | None, staged: bool) -> Change:
    def read_head() -> tuple[Tree, dict[str, str]]:
        return (staged_tree(repository), {}) if staged else working_tree(repository)

    head_commit = repository.resolve("HEAD")
    start = named_base(repository, base, head_commit) if base is not None else None
    head, left_out = read_head()
    dirty = staged or head.id != Tree.of(repository, head_commit).id
    if base is None:
        start, base = default_base(repository, head_commit, dirty)
    elif len(base) >= 40 and base.isalnum():
        base = base[:8]
    head_name = "index" if staged else "working tree" if dirty else "HEAD"
    base_tree = Tree.of(repository, start)
    change = Change(
        base_tree,
        head,
        f"{base}…{head_name}",
        base_commit=None if start == base_tree.id else start,
        head_commit=head_commit,
        left_out=left_out,
        read_head=lambda: read_head()[0],
    )
    change.preload()  # a damaged object shows here, and not in the middle of a check
    return change


def between(repository: Repository, base: str, head: str) -> Change:
    """The change from one tree to another."""
    return Change(Tree(repository, base), Tree(repository, head), f"{base[:8]}…{head[:8]}")


def lines_of(text: str) -> list[str]:
    # Git ends a line at "\n" alone; `splitlines` would also end one at a form feed.
    lines = text.replace("\r\n", "\n").split("\n")
    return lines if lines[-1] else lines[:-1]
