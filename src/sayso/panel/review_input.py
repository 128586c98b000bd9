"""What is under review, a change or some documents, with nothing in it that is secret."""

import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal, Protocol

from sayso import process
from sayso.errors import UsageError
from sayso.git import Change, FileChange, Tree
from sayso.git.change import lines_of
from sayso.git.secret_files import encoding_of, mask_secrets_of
from sayso.git.trees import decode
from sayso.llm.withheld import is_withheld
from sayso.mask import mask
from sayso.mask.settings import passwords_in
from sayso.panel.diff import PromptFile, Shown, one_line
from sayso.paths import is_test_file
from sayso.record.locate import locate
from sayso.report import NotChecked

MAX_FILE_BYTES = 5_000_000
_LEFT_OUT = b"[This file is too large to search for secrets, so sayso left its content out.]\n"
_SECRET = "it may hold secrets, so no reviewer saw it"


class ReviewInput(Protocol):
    kind: Literal["change", "artifact"]

    @property
    def pieces(self) -> Sequence[PromptFile]: ...

    @property
    def withheld(self) -> Sequence[NotChecked]: ...

    @property
    def changed(self) -> Mapping[str, Shown]:
        """The files under review, by path. A moved file is under both of its paths."""

    def read(self, path: str) -> Shown | None:
        """Any file that a reviewer could have seen."""

    def copy_to(self, folder: Path) -> None:
        """Fill an empty folder, whose parent is scratch space too."""


def holds_secrets(path: str) -> bool:
    name = path.rpartition("/")[2]
    return is_withheld(name, folder=False) and not is_withheld(name, folder=True)


class ChangeInput:
    kind: Literal["change", "artifact"] = "change"

    def __init__(self, change: Change) -> None:
        self._change = change
        self._preparing = threading.Lock()
        self._masked_files: dict[str, bytes] | None = None

    @cached_property
    def pieces(self) -> list[PromptFile]:
        return [self._piece(file) for file in self._change.files]

    @cached_property
    def withheld(self) -> list[NotChecked]:
        return [NotChecked(f.path, _SECRET) for f in self._change.files if f.path in self._secret]

    @cached_property
    def changed(self) -> dict[str, Shown]:
        shown = [(file, self._shown(file)) for file in self._change.files]
        return {f.old_path: each for f, each in shown} | {f.path: each for f, each in shown}

    def read(self, path: str) -> Shown | None:
        if path in self.changed:
            return self.changed[path]
        content = None if holds_secrets(path) else self._change.head.read(path)
        if content is None:
            return None
        return Shown(path, lines_of(self._masked(path, decode(content))))

    def copy_to(self, folder: Path) -> None:
        folder = folder.resolve()
        with self._preparing:
            tree = self._shared_tree
        tree.check_out(folder, folder.with_name("index"))
        with self._preparing:  # the files are searched once, however many copies follow
            if self._masked_files is None:
                self._masked_files = dict(self._mask_files(tree, folder))
        for path, content in self._masked_files.items():
            (folder / path).write_bytes(content)

    @cached_property
    def _secret(self) -> set[str]:
        """The changed files that hold secrets by their name, or are such a file moved or copied.

        So do local edits that git is told to skip, which is how people keep a password out of it.
        """
        files = [*self._change.base.entries.items(), *self._change.head.entries.items()]
        blobs = {entry.blob for path, entry in files if holds_secrets(path)}

        def is_secret(file: FileChange) -> bool:
            if file.new and not file.old and file.new.blob in blobs and file.new_bytes.strip():
                return True
            is_local = file.path in self._change.local_edits
            return is_local or holds_secrets(file.path) or holds_secrets(file.old_path)

        return {file.path for file in filter(is_secret, self._change.files)}

    def _why_not_shown(self, file: FileChange) -> str:
        if file.path in self._secret:
            return "it may hold secrets"
        if file.new and not file.new.is_file:
            return "a submodule" if file.new.is_submodule else "a link"
        if file.too_large:
            return "too large to read"
        return "binary" if b"\0" in (file.new_bytes if file.new else file.old_bytes) else ""

    def _shown(self, file: FileChange) -> Shown:
        if self._why_not_shown(file):
            return Shown(file.path)
        new, old = (lines_of(self._masked(file.path, t)) for t in (file.new_text, file.old_text))
        added, removed = (frozenset(n for n, _ in side) for side in (file.added(), file.removed()))
        return Shown(file.path, new, old, added, removed)

    def _piece(self, file: FileChange) -> PromptFile:
        old = f"a/{one_line(file.old_path)}" if file.old else "/dev/null"
        new = f"b/{one_line(file.path)}" if file.new else "/dev/null"
        heading = f"--- {old}\n+++ {new}"
        if file.old and file.new and file.old.mode != file.new.mode:
            heading += f"\n(Its mode changed from {file.old.mode} to {file.new.mode}.)"
        if why := self._why_not_shown(file):
            return PromptFile(file.path, f"{heading}\n(Not shown: {why}.)")
        body = "".join(f"{line}\n" for line in self.changed[file.path].hunks())
        return PromptFile(file.path, heading, body or "(No line changed, line ends aside.)\n")

    @cached_property
    def _shared_tree(self) -> Tree:
        head = self._change.head
        gone = self._secret | set(filter(holds_secrets, head.entries))
        local = (path for path in self._change.local_edits if not holds_secrets(path))
        edits = dict.fromkeys(gone) | {path: self._change.base.entries.get(path) for path in local}
        return head.with_entries(edits)

    def _mask_files(self, tree: Tree, folder: Path) -> Iterator[tuple[str, bytes]]:
        # On disk and not in the blobs, since a filter such as git-crypt's decrypts at checkout.
        for path in tree.entries:
            process.raise_if_stopped()
            file = folder / path
            # Where names ignore case, a link can take the place of a file or of its folder.
            if not file.is_file() or file.resolve() != file:
                continue
            with file.open("rb") as stream:
                content = stream.read(MAX_FILE_BYTES + 1)
            encoding = encoding_of(content)
            errors = "surrogateescape" if encoding == "utf-8" else "replace"
            text = content.decode(encoding, errors)
            is_binary = "\0" in text[:8000]  # as git sees it
            if len(content) > MAX_FILE_BYTES:
                yield path, _LEFT_OUT
            elif not is_binary and (masked := self._masked(path, text)) != text:
                yield path, masked.encode(encoding, errors)

    @cached_property
    def _before(self) -> dict[str, FileChange]:
        return {file.path: file for file in self._change.files}

    def _masked(self, path: str, text: str) -> str:
        """A weak password stays in a test, and where the change adds it, for reviewers to judge."""
        old = self._before[path].old_text if path in self._before else text
        return mask(text, () if is_test_file(path) else passwords_in(path, old))


class DocumentsInput:
    kind: Literal["change", "artifact"] = "artifact"
    withheld: Sequence[NotChecked] = ()

    def __init__(self, files: Sequence[Path], cwd: Path) -> None:
        mask_secrets_of(locate(str(cwd)).root)
        places = [Path(os.path.abspath(cwd / file)) for file in files]
        inside = all(place.is_relative_to(cwd) for place in places)
        top = cwd if inside else Path(os.path.commonpath([place.parent for place in places]))
        self.texts = {place.relative_to(top).as_posix(): read_document(place) for place in places}
        self.pieces = [PromptFile(p, f"=== {one_line(p)}", text) for p, text in self.texts.items()]
        self.changed = {}
        for path, text in self.texts.items():
            lines = lines_of(text)
            self.changed[path] = Shown(path, lines, added=frozenset(range(1, len(lines) + 1)))

    def read(self, path: str) -> Shown | None:
        return self.changed.get(path)

    def copy_to(self, folder: Path) -> None:
        for path, text in self.texts.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text, encoding="utf-8")


def read_document(path: Path, most: int = MAX_FILE_BYTES) -> str:
    """A text that the user named, masked, and the same whatever its BOM and line ends."""
    if holds_secrets(path.name) or holds_secrets(Path(os.path.realpath(path)).name):
        raise UsageError(f"{path} may hold secrets, so no model is sent it. Name another file.")
    try:
        with path.open("rb") as file:
            content = file.read(most + 1)
    except OSError as error:
        raise UsageError(f"{path} cannot be read ({error.strerror}). Check the path.") from error
    if len(content) > most:
        raise UsageError(f"{path} is over {most // 1000:,} KB. Shorten it, or divide it.")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise UsageError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from error
    if "\0" in text or not text.strip():
        raise UsageError(f"{path} holds no text. Write it first, or name another file.")
    return mask("".join(f"{line}\n" for line in lines_of(text)))
