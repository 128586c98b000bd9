"""A reviewer's copy of a tree, with the secrets in every one of its files masked."""

import threading
from collections.abc import Callable, Iterator
from pathlib import Path

from sayso import process
from sayso.git import Tree
from sayso.git.secret_files import encoding_of

MAX_FILE_BYTES = 5_000_000
_LEFT_OUT = b"[This file is too large to search for secrets, so sayso left its content out.]\n"


class MaskedCopy:
    """Safe to use from several threads. The files are searched once, however many copies follow."""

    def __init__(self, tree: Tree, masked: Callable[[str, str], str]) -> None:
        """`masked` takes a file's path and its text."""
        self._tree, self._masked = tree, masked
        self._edits: dict[str, bytes] | None = None
        self._searching = threading.Lock()

    def fill(self, folder: Path) -> None:
        """An empty folder, whose parent is scratch space too."""
        folder = folder.resolve()
        self._tree.check_out(folder, folder.with_name("index"))
        with self._searching:
            if self._edits is None:
                self._edits = dict(self._search(folder))
        for path, content in self._edits.items():
            (folder / path).write_bytes(content)

    def _search(self, folder: Path) -> Iterator[tuple[str, bytes]]:
        # On disk and not in the blobs, since a filter such as git-crypt's decrypts at checkout.
        for path, entry in self._tree.entries.items():
            process.raise_if_stopped()
            file = folder / path
            if not entry.is_file or not _is_plain_file(file):
                continue
            with file.open("rb") as stream:
                content = stream.read(MAX_FILE_BYTES + 1)
            if len(content) > MAX_FILE_BYTES:
                yield path, _LEFT_OUT
            elif (masked := self._without_secrets(path, content)) is not None:
                yield path, masked

    def _without_secrets(self, path: str, content: bytes) -> bytes | None:
        encoding = encoding_of(content)
        errors = "surrogateescape" if encoding == "utf-8" else "replace"
        text = content.decode(encoding, errors)
        if "\0" in text[:8000]:  # binary, as git sees it
            return None
        masked = self._masked(path, text)
        return None if masked == text else masked.encode(encoding, errors)


def _is_plain_file(file: Path) -> bool:
    """Where names ignore case, a link can take the place of a file or of its folder."""
    return file.is_file() and file.resolve() == file
