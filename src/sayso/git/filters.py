"""Letting the user's clean and smudge filters work, without letting them write to the repository.

A filter such as git-lfs, git-fat or git-crypt keeps its state in the git directory. It is given
a private one, in the record, which holds a copy of that state.
"""

import contextlib
import os
from collections.abc import Mapping
from pathlib import Path

from sayso.files import write_whole

FOLDER = "filters"
# The commands that sayso runs, and that may start a filter.
COMMANDS = frozenset({"diff-files", "diff-index", "read-tree", "update-index", "write-tree"})
LISTING = ("config", "-z", "--get-regexp", r"^(filter\..*\.(clean|smudge|process)|lfs\.storage)$")
# Git's own folders, and those that are reached in another way.
_NOT_COPIED = frozenset(
    {"branches", "hooks", "lfs", "logs", "modules", "objects", "refs", "reftable", "rr-cache"}
    | {"rebase-apply", "rebase-merge", "sayso", "sequencer", "svn", "worktrees"}
)


class Filters:
    def __init__(self, listing: str, git_dir: Path, common_dir: Path, record: Path) -> None:
        """`listing` is git's answer to `LISTING`."""
        self._commands = dict(row.partition("\n")[::2] for row in listing.split("\0")[:-1])
        self._lfs = common_dir / (self._commands.pop("lfs.storage", "") or "lfs")
        self._common_dir, self._record, self._private = common_dir, record, record / FOLDER
        if self._commands:
            self._prepare(git_dir)

    def settings(self) -> list[str]:
        """Git's options that start each filter in the private directory."""
        return [
            word
            for key, command in self._commands.items()
            if command
            for word in ("-c", f'{key}=export GIT_DIR="$SAYSO_FILTERS"; {command}')
        ]

    def environment(self, env: Mapping[str, str]) -> dict[str, str]:
        """git-lfs reads the `lfs` folder beside each alternate object store."""
        stores = env["GIT_ALTERNATE_OBJECT_DIRECTORIES"]
        borrowed = self._private / "borrowed"
        if (borrowed / "lfs").is_symlink():
            stores += f"{os.pathsep}{borrowed / 'objects'}"
        return {"SAYSO_FILTERS": str(self._private), "GIT_ALTERNATE_OBJECT_DIRECTORIES": stores}

    def _prepare(self, git_dir: Path) -> None:
        self._private.mkdir(mode=0o700, exist_ok=True)  # the config may hold a password
        (self._private / "refs").mkdir(exist_ok=True)
        # git-lfs downloads from the remote of the user's branch.
        write_whole(self._private / "HEAD", (git_dir / "HEAD").read_bytes())
        config = (self._common_dir / "config").read_bytes()
        write_whole(self._private / "config", config + b"\n[lfs]\n\tstorage = lfs\n")
        if self._lfs != self._common_dir / "lfs":
            self._borrow_lfs()
        if not all(key.startswith("filter.lfs.") for key in self._commands):
            self._copy_state()

    def _borrow_lfs(self) -> None:
        link = self._private / "borrowed" / "lfs"
        (link.parent / "objects").mkdir(parents=True, exist_ok=True)
        if link.resolve() != self._lfs.resolve():
            link.unlink(missing_ok=True)
            with contextlib.suppress(FileExistsError):  # another run was quicker
                link.symlink_to(self._lfs)

    def _copy_state(self) -> None:
        for folder in self._common_dir.iterdir():
            if folder.name not in _NOT_COPIED and folder != self._record and folder.is_dir():
                for source in filter(Path.is_file, folder.rglob("*")):
                    with contextlib.suppress(OSError):  # the filter says what it misses
                        _copy(source, self._private / source.relative_to(self._common_dir))


def _copy(source: Path, target: Path) -> None:
    about = source.stat()
    if target.exists() and target.stat().st_mtime_ns == about.st_mtime_ns:
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)
    if source.parent.name == "keys":  # no copy may outlive "git-crypt lock"
        target.symlink_to(source)
    elif about.st_mode & 0o200:
        import shutil  # the guard's hook has no time to load it at every stop

        shutil.copy2(source, target)
    else:  # stored content, which may be large, and which no filter edits in place
        os.link(source, target)
