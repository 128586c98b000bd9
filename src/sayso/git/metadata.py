"""A git directory for a snapshot, so that builds and tests can ask git about the project."""

import os
import shutil
from pathlib import Path

from sayso.git.repository import Repository


def lend_history(repository: Repository, git_dir: Path, commit: str | None, index: Path) -> None:
    """It borrows the user's objects and copies their refs: nothing done in it reaches them."""
    for folder in ("objects/info", "refs"):
        (git_dir / folder).mkdir(parents=True)
    refs = repository.git("for-each-ref", "--format=%(objectname) %(refname)", *_SHARED_REFS)
    stores = (repository.common_dir / "objects", repository.objects)
    files = {
        "HEAD": f"{commit or 'ref: refs/heads/main'}\n".encode(),
        "packed-refs": refs,
        "objects/info/alternates": b"".join(os.fsencode(store) + b"\n" for store in stores),
        "config": _SHA256 if len(commit or "") == 64 else b"",
    }
    for name, content in files.items():
        (git_dir / name).write_bytes(content)
    for source in (index, repository.common_dir / "shallow"):
        if source.exists():
            shutil.copy2(source, git_dir / source.name)


_SHARED_REFS = ("refs/heads", "refs/remotes", "refs/tags")
_SHA256 = b"[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n"
