"""Where snapshots are kept, and for how long."""

import contextlib
import hashlib
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from sayso.folders import cache_folder
from sayso.git import Repository
from sayso.snapshot.files import remove

KEPT_REPOSITORIES = 6
KEPT_DAYS = 14
# It names the repository. A folder without it is not sayso's, and is never deleted.
_MARKER = "sayso-repository"
_ROOT_FILES = {
    # Backup programs skip a folder with this file: https://bford.info/cachedir/
    "CACHEDIR.TAG": "Signature: 8a477f597d28d172789f06886806bc55\n",
    ".gitignore": "*\n",  # the home folder may be a repository
}


@dataclass(frozen=True)
class SnapshotFolder:
    """The folder that holds one repository's snapshots."""

    folder: Path

    @classmethod
    def of(cls, repository: Repository) -> "SnapshotFolder":
        return cls(root() / hashlib.sha256(os.fsencode(repository.common_dir)).hexdigest()[:8])

    @property
    def repository(self) -> str:
        return os.fsdecode((self.folder / _MARKER).read_bytes())

    @property
    def last_used(self) -> float:
        return (self.folder / _MARKER).stat().st_mtime

    def lock(self) -> FileLock:
        return FileLock(locks() / self.folder.name, thread_local=False)

    def use(self, repository: Repository) -> None:
        make_root()
        self.folder.mkdir(exist_ok=True)
        (self.folder / _MARKER).write_bytes(os.fsencode(repository.checkouts()[-1]))

    def delete(self) -> bool:
        """False if a run is using it."""
        with contextlib.suppress(Timeout), self.lock().acquire(blocking=False):
            remove(self.folder)
            return True
        return False


def root() -> Path:
    """A short path with no dot folder.

    Express and many glob libraries refuse a file below a dot folder, and a socket's path can have
    104 bytes.
    """
    usual, home = Path(cache_folder()).resolve(), Path.home().resolve()
    if _is_hidden(usual) and not _is_hidden(home) and os.access(home, os.W_OK):
        return home / "sayso-cache"
    return usual / "s"


def locks() -> Path:
    return Path(cache_folder()).resolve() / "locks"


def make_root() -> Path:
    """For the user alone, as it holds copies of files such as `.env`."""
    folder = root()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name, content in _ROOT_FILES.items():
        if not (folder / name).exists():
            (folder / name).write_text(content)
    return folder


def remove_root() -> None:
    """Unless it holds anything more."""
    if {place.name for place in root().iterdir()} <= _ROOT_FILES.keys():
        remove(root())


def snapshot_folders() -> Iterator[SnapshotFolder]:
    return (SnapshotFolder(marker.parent) for marker in root().glob(f"*/{_MARKER}"))


def prune() -> None:
    with contextlib.suppress(OSError):  # another run is pruning
        latest = sorted(snapshot_folders(), key=lambda each: -each.last_used)
        for rank, each in enumerate(latest):
            if rank >= KEPT_REPOSITORIES or time.time() - each.last_used > KEPT_DAYS * 86400:
                each.delete()


def _is_hidden(folder: Path) -> bool:
    return any(part.startswith(".") for part in folder.parts)
