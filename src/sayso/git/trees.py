"""Git trees: reading them, making one from the working tree, and editing them."""

import contextlib
import os
import re
from collections import namedtuple
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from sayso.errors import CannotCheck, once_more_if_repaired
from sayso.git.invocation import NOT_IGNORED
from sayso.git.repository import GitError, Repository
from sayso.git.submodules import find_submodules

LINK, SUBMODULE = "120000", "160000"
MAX_UNTRACKED_BYTES = 100 * 2**20
# The user's own settings would leave files out of a snapshot, or change their line ends.
_AS_STORED = ("-c", "core.sparseCheckout=false", "-c", "core.autocrlf=false", "-c", "core.eol=lf")
_CLOSED_FOLDER = re.compile(rb"could not open directory '(.+)': ")


class Entry(namedtuple("Entry", "mode blob")):
    mode: str
    blob: str

    @property
    def is_file(self) -> bool:
        return self.mode not in (LINK, SUBMODULE)

    @property
    def is_submodule(self) -> bool:
        return self.mode == SUBMODULE


class Tree:
    """A frozen set of files. Paths are relative to the repository's root, with `/`."""

    def __init__(self, repository: Repository, id: str) -> None:
        self.repository = repository
        self.id = id
        self._read: dict[str, bytes] = {}

    @classmethod
    def empty(cls, repository: Repository) -> "Tree":
        return cls(repository, repository.text("mktree"))

    @classmethod
    def of(cls, repository: Repository, commit: str | None) -> "Tree":
        """A commit's tree; the empty one for no commit."""
        if commit is None:
            return cls.empty(repository)
        return cls(repository, repository.text("rev-parse", f"{commit}^{{tree}}"))

    @cached_property
    def entries(self) -> Mapping[str, Entry]:
        entries = {}
        for row in self.repository.paths("ls-tree", "-r", "-z", "--full-tree", self.id):
            about, _, path = row.partition("\t")
            entries[path] = Entry(about[:6], about[about.rindex(" ") + 1 :])
        return entries

    def __contains__(self, path: str) -> bool:
        return path in self.entries

    def read(self, path: str) -> bytes | None:
        """A regular file's content. A link's target is never read."""
        entry = self.entries.get(path)
        if entry is None or not entry.is_file:
            return None
        if path not in self._read:
            self._read[path] = self.repository.git("cat-file", "blob", entry.blob)
        return self._read[path]

    def text(self, path: str) -> str:
        """A file as text; empty where there is none."""
        return decode(self.read(path) or b"")

    def preload(self, paths: Iterable[str]) -> None:
        """Fetch many files in one call, for `read` and `text` to answer from."""
        wanted = {p: e.blob for p in paths if (e := self.entries.get(p)) and e.is_file}
        blobs = read_blobs(self.repository, list(wanted.values()))
        self._read.update({path: blobs[blob] for path, blob in wanted.items()})

    def mentioning(
        self, words: Iterable[str], patterns: Sequence[str] = (), *, whole: bool = False
    ) -> list[str]:
        """The text files, among those matching git's path `patterns`, that hold any word."""
        listed = "".join(f"{word}\n" for word in words if word and "\n" not in word)
        if not listed:
            return []
        options = ["-lzIFw" if whole else "-lzIF", "--no-textconv", "-f", "-"]
        done = self.repository.call(
            "grep", *options, self.id, "--", *patterns, stdin=os.fsencode(listed)
        )
        if done.returncode > 1:
            raise self.repository.failure(("grep",), done.stderr)
        return [row.partition(":")[2] for row in os.fsdecode(done.stdout).split("\0")[:-1]]

    def with_entries(self, edits: Mapping[str, Entry | None]) -> "Tree":
        """This tree with some paths set or, for None, removed."""
        if not edits:
            return self
        gone = Entry("0", "0" * len(self.id))
        rows = [f"{(e or gone).mode} {(e or gone).blob}\t{path}\0" for path, e in edits.items()]
        with _scratch_index(self.repository) as env:
            self.repository.git("read-tree", self.id, env=env)
            listing = os.fsencode("".join(sorted(rows)))  # removals sort first
            self.repository.git("update-index", "-z", "--index-info", stdin=listing, env=env)
            return Tree(self.repository, self.repository.text("write-tree", env=env))

    def check_out(self, folder: Path, index: Path) -> list[str]:
        """Bring a folder of sayso's, with its own index, to this tree. Gives what changed."""
        env = {"GIT_WORK_TREE": str(folder), "GIT_INDEX_FILE": str(index)}
        moved = self.repository.paths("diff-index", "-z", "--name-only", self.id, env=env)
        self.repository.git(*_AS_STORED, "read-tree", "--reset", "-u", self.id, env=env)
        return moved

    def absent_from(self, checkout: Path) -> list[str]:
        """The topmost files and folders of a checkout of which this tree has nothing."""
        with _scratch_index(self.repository) as env:
            self.repository.git("read-tree", self.id, env=env)
            return self.repository.untracked(checkout, Path(env["GIT_INDEX_FILE"]))

    def store(self, content: bytes, mode: str = "100644") -> Entry:
        """An entry for new content, to give to `with_entries`."""
        return Entry(mode, self.repository.text("hash-object", "-w", "--stdin", stdin=content))


def decode(content: bytes) -> str:
    return content.decode("utf-8-sig", errors="replace")


def read_blobs(repository: Repository, blobs: Sequence[str]) -> dict[str, bytes]:
    if not blobs:
        return {}
    answer = repository.git("cat-file", "--batch", stdin="\n".join(blobs).encode() + b"\n")
    contents, at = {}, 0
    for blob in blobs:
        start = answer.index(b"\n", at) + 1
        size = answer[at:start].split()[-1]
        if not size.isdigit():
            raise GitError(f'The object {blob} is missing. Run "git fetch", or "git fsck".')
        contents[blob] = answer[start : start + int(size)]
        at = start + int(size) + 1
    return contents


def staged_tree(repository: Repository) -> Tree:
    with _scratch_index(repository, repository.index) as env:
        if repository.paths("ls-files", "-z", "--unmerged", env=env):
            raise CannotCheck('The index holds merge conflicts. Resolve them, and "git add" them.')
        return Tree(repository, repository.text("write-tree", env=env))


def working_tree(repository: Repository, *, to_commit: bool = False) -> tuple[Tree, dict[str, str]]:
    """The working tree, untracked files included, and what was left out of it, with the reason.

    Edits in a submodule become a commit that only sayso has, unless the tree is `to_commit`.
    """
    return once_more_if_repaired(lambda: _hash_working_tree(repository, to_commit))


def flagged(repository: Repository) -> dict[str, str]:
    """The blob, in the index, of each file that git is told not to look at."""
    env = {"GIT_INDEX_FILE": str(repository.index)}
    rows = (row.partition("\t") for row in repository.paths("ls-files", "-zvs", env=env))
    return {path: about.split()[2] for about, _, path in rows if about[0] in "hsS"}


def _hash_working_tree(repository: Repository, to_commit: bool) -> tuple[Tree, dict[str, str]]:
    with _scratch_index(repository, repository.index) as env:
        _clear_flags(repository, env)
        others, closed = _untracked(repository, env)
        untracked, left_out = _worth_hashing(repository.root, others)
        changed = repository.paths("diff-files", "-z", "--name-only", env=env)
        _update_index(repository, "--add --remove --replace", [*changed, *untracked], env)
        tree = Tree(repository, repository.text("write-tree", env=env))
    return tree if to_commit else _with_submodule_edits(tree, changed), left_out | closed


def _with_submodule_edits(tree: Tree, changed: list[str]) -> Tree:
    edits, root = {}, tree.repository.root
    for path in (path for path in changed if os.path.lexists(f"{root}/{path}/.git")):
        for submodule in find_submodules(tree.repository, path)[:1]:
            edited, last = working_tree(submodule)[0], submodule.resolve("HEAD")
            if last and edited.id != Tree.of(submodule, last).id:
                edits[path] = Entry(SUBMODULE, submodule.commit_edits(edited.id, last))
    return tree.with_entries(edits)


def _clear_flags(repository: Repository, env: dict[str, str]) -> None:
    """Make git look at every file, but for those that a sparse checkout lacks."""
    rows = [row for row in repository.paths("ls-files", "-zv", env=env) if row[0] != "H"]
    _update_index(repository, "--no-assume-unchanged", [r[2:] for r in rows if r[0] in "hs"], env)
    skipped = [row[2:] for row in rows if row[0] in "sS"]
    if skipped and repository.maybe("config", "--bool", "core.sparseCheckout") == "true":
        skipped = [path for path in skipped if os.path.lexists(f"{repository.root}/{path}")]
    _update_index(repository, "--no-skip-worktree", skipped, env)


def _untracked(repository: Repository, env: dict[str, str]) -> tuple[list[str], dict[str, str]]:
    """The untracked files, and the folders that git passed over with a mere warning."""
    done = repository.call("ls-files", "-zo", *NOT_IGNORED, env=env)
    if done.returncode:
        raise repository.failure(("ls-files",), done.stderr)
    closed = map(os.fsdecode, _CLOSED_FOLDER.findall(done.stderr))
    why = 'a folder that you may not read; see "ls -ld" for its owner'
    return os.fsdecode(done.stdout).split("\0")[:-1], dict.fromkeys(closed, why)


def _worth_hashing(root: Path, untracked: list[str]) -> tuple[list[str], dict[str, str]]:
    environments = tuple(p[:-10] for p in untracked if p.endswith("/pyvenv.cfg"))
    wanted, left_out = [], {}
    for path in untracked:
        if path.endswith("/"):
            left_out[path] = "an untracked git repository"
        elif not path.startswith(environments):
            with contextlib.suppress(FileNotFoundError):
                if (root / path).lstat().st_size > MAX_UNTRACKED_BYTES:
                    left_out[path] = f"untracked, and over {MAX_UNTRACKED_BYTES >> 20} MB"
                else:
                    wanted.append(path)
    return wanted, left_out


def _update_index(repository: Repository, how: str, paths: list[str], env: dict[str, str]) -> None:
    if paths:
        listing = os.fsencode("".join(f"{path}\0" for path in dict.fromkeys(paths)))
        repository.git("update-index", *how.split(), "-z", "--stdin", stdin=listing, env=env)


@contextlib.contextmanager
def _scratch_index(repository: Repository, like: Path | None = None) -> Iterator[dict[str, str]]:
    index = repository.scratch() / f"index-{os.urandom(8).hex()}"
    try:
        if like is not None and like.exists():
            # The copy keeps its time, by which git tells entries that it may not trust.
            # (`shutil` would do it, and takes the guard's hook too long to import.)
            about = like.stat()
            index.write_bytes(like.read_bytes())
            os.utime(index, ns=(about.st_atime_ns, about.st_mtime_ns))
        yield {"GIT_INDEX_FILE": str(index)}
    finally:
        index.unlink(missing_ok=True)
