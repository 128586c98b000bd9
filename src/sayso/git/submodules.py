"""The repositories of a checkout's submodules."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from sayso.git.repository import Repository


class Submodule(Repository):
    """Objects that sayso makes for it go to the store of the repository that holds it."""

    def __init__(self, parent: Repository, root: Path, git_dir: Path) -> None:
        super().__init__(root, git_dir, git_dir, git_dir / "index")
        self.record_dir, self.objects = parent.record_dir, parent.objects

    def call(
        self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None
    ) -> "subprocess.CompletedProcess[bytes]":
        theirs = str(self.common_dir / "objects").replace("\\", "\\\\").replace('"', '\\"')
        stores = {"GIT_ALTERNATE_OBJECT_DIRECTORIES": f'"{theirs}"'}
        return super().call(*args, stdin=stdin, env={**stores, **(env or {})})

    def commit_edits(self, tree: str, parent: str) -> str:
        """The same edits always give the same commit."""
        who = "sayso <sayso@localhost> 0 +0000"
        text = f"tree {tree}\nparent {parent}\nauthor {who}\ncommitter {who}\n\nEdits\n"
        return self.text("hash-object", "-w", "-t", "commit", "--stdin", stdin=text.encode())


def find_submodules(parent: Repository, path: str) -> list[Submodule]:
    """One for each checkout that has initialised it. A new worktree has not."""
    roots = (checkout / path for checkout in parent.checkouts())
    return [
        Submodule(parent, root, root / git_dir)
        for root in roots
        if os.path.lexists(root / ".git")
        and (git_dir := parent.maybe("rev-parse", "--resolve-git-dir", str(root / ".git")))
    ]
