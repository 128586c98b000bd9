"""Reading a changed file as text, even one that git takes for binary."""

import codecs

from sayso.git import FileChange
from sayso.git.change import MAX_READ_BYTES
from sayso.mask import MARKER, mask

_QUOTE_CHARS = 160


def why_unread(file: FileChange) -> str:
    """Empty for a text file, and for a deleted one."""
    if file.new is None:
        return ""
    if not file.new.is_file:
        return "a submodule, whose own changes are not read" if file.new.is_submodule else "a link"
    if file.too_large:
        return f"over {MAX_READ_BYTES >> 20} MB"
    if file.new_bytes.startswith(b"version https://git-lfs.github.com/spec/"):
        return "stored in Git LFS"
    return "binary" if b"\0" in file.new_bytes else ""


def added_lines(file: FileChange, *, whole: bool = False) -> list[tuple[int, str]]:
    """Numbered from 1; all of them with `whole`. An image or the like has none."""
    if b"\0" not in file.new_bytes and not whole:
        return file.added()
    known = set() if whole else set(_lines(file.old_bytes))
    return [(n, line) for n, line in enumerate(_lines(file.new_bytes), 1) if line not in known]


def quote(line: str) -> str:
    """A line as evidence. It is masked before it is cut, since half a secret is not recognised."""
    masked = mask(line).strip()
    start = max(0, masked.find(MARKER) - _QUOTE_CHARS // 2) if len(masked) > _QUOTE_CHARS else 0
    cut = masked[start : start + _QUOTE_CHARS]
    return "…" * bool(start) + cut + "…" * (start + _QUOTE_CHARS < len(masked))


def _lines(content: bytes) -> list[str]:
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = content.decode("utf-16" if wide else "utf-8-sig", errors="replace").replace("\0", "")
    if b"\0" in content and text.count("\ufffd") > len(text) / 10:
        return []
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n")
