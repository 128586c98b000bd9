"""Where a link leads in a snapshot: never to a file of the user's that can be written."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path


class Places:
    """The user's folders that a snapshot holds, each with its path from the snapshot's root."""

    def __init__(self, folders: Mapping[Path, str]) -> None:
        # The longest first, for a worktree inside the main checkout.
        self._folders = sorted(
            ((f"{folder}/", name) for folder, name in folders.items()), key=lambda f: -len(f[0])
        )

    def inside(self, path: str) -> str | None:
        """An absolute path of the user's, from the snapshot's root."""
        for folder, name in self._folders:
            if f"{path}/".startswith(folder):
                return os.path.normpath(os.path.join(name, path[len(folder) :]))
        return None

    def target(self, link: str, text: str) -> str:
        """The absolute path that a link with this text leads to in the user's own folders."""
        given = os.path.join(os.path.dirname(link), text)
        plain = os.path.normpath(given)
        return plain if self.inside(plain) is not None else os.path.realpath(given)


def is_harmless(target: str) -> bool:
    """A device or socket, or a file that the user cannot make writable, as a system's program."""
    if os.path.isfile(target):
        return not os.access(target, os.W_OK) and os.stat(target).st_uid != os.getuid()
    return os.path.exists(target) and not os.path.isdir(target)


def outside_place(cache: Path, target: str) -> Path:
    """Where a snapshot keeps its copy of something outside the checkout."""
    key = hashlib.sha256(os.fsencode(target)).hexdigest()[:12]
    return cache / "outside" / key / (os.path.basename(target) or "root")
