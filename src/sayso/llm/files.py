"""The tools of an API reviewer: read, list and search, within one directory."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from sayso.llm.withheld import is_withheld
from sayso.mask import mask

MAX_FILE_BYTES = 2_000_000
_MAX_SEARCHED_BYTES = 200_000_000
_MAX_LINE = 1000


class _Arguments(msgspec.Struct, frozen=True):
    path: str | None = None
    line: int | None = None
    text: str | None = None


def _parameters(**described: tuple[str, str]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": {
            name: {"type": kind, "description": words} for name, (kind, words) in described.items()
        },
        "required": list(described)[:1],
    }


_FOLDER = ("string", 'A folder of the project; "." is its root.')
TOOLS = {
    "read_file": (
        "Read a file of the project. Each line follows its number and a tab.",
        _parameters(
            path=("string", "Relative to the project's root."),
            line=("integer", "The first line to read, 1 by default."),
        ),
    ),
    "list_files": ("List one folder of the project.", _parameters(path=_FOLDER)),
    "search": (
        "Find the lines of the project that hold a text, in any letter case.",
        _parameters(text=("string", "Literal text, not a pattern."), path=_FOLDER),
    ),
}


def use_tool(directory: Path, name: str, arguments: str, limit: int) -> str:
    """What a tool call shows the model: masked, and about `limit` characters at most."""
    tools = {"read_file": _read, "list_files": _list, "search": _search}
    if name not in tools:
        return f"There is no such tool. There are {', '.join(tools)}."
    root = Path(os.path.realpath(directory))
    shown: list[str] = []
    try:
        given = msgspec.convert(json.loads(arguments), _Arguments, strict=False)
        for line in tools[name](root, _confine(root, given.path or "."), given):
            shown.append(line if len(line) <= _MAX_LINE else f"{line[:_MAX_LINE]} [line cut]")
            limit -= len(shown[-1]) + 1
            if limit < 0:
                shown.append("[There is more. Read on from a later line, or ask for less.]")
                break
    except OSError as error:
        return f"Error: {error.strerror}."
    except (ValueError, RecursionError) as error:
        return f"Error: {error}"
    return "\n".join(shown).encode(errors="replace").decode() or "Nothing found."


def _confine(root: Path, path: str) -> Path:
    real = Path(os.path.realpath(root / path))
    if not real.is_relative_to(root):
        raise ValueError("that path leads outside the project.")
    for step in (real, *real.parents)[: len(real.relative_to(root).parts)]:
        if is_withheld(step.name, folder=step.is_dir()):
            raise ValueError("files of secrets and agents' instructions are withheld.")
    return real


def _text(file: Path) -> str:
    if file.stat().st_size > MAX_FILE_BYTES or not file.is_file():
        raise ValueError(f"that is not a file of at most {MAX_FILE_BYTES:,} bytes.")
    content = file.read_bytes()
    if b"\0" in content:
        raise ValueError("that file is binary.")
    return content.decode("utf-8-sig", errors="replace")


def _numbered(text: str) -> Iterator[tuple[int, str]]:
    # The whole file is masked first: a private key spans lines.
    return enumerate(mask(text).replace("\r\n", "\n").removesuffix("\n").split("\n"), 1)


def _read(root: Path, file: Path, given: _Arguments) -> Iterator[str]:
    first = given.line or 1
    return (f"{number}\t{line}" for number, line in _numbered(_text(file)) if number >= first)


def _entries(folder: Path) -> list[Path]:
    entries = sorted(folder.iterdir())
    return [entry for entry in entries if not is_withheld(entry.name, folder=entry.is_dir())]


def _list(root: Path, folder: Path, given: _Arguments) -> Iterator[str]:
    for entry in _entries(folder):
        yield entry.name + (" (a link)" if entry.is_symlink() else "/" if entry.is_dir() else "")


def _walk(start: Path) -> Iterator[Path]:
    waiting = [start]
    while waiting:
        if (path := waiting.pop()).is_dir():
            waiting += [entry for entry in reversed(_entries(path)) if not entry.is_symlink()]
        else:
            yield path


def _search(root: Path, start: Path, given: _Arguments) -> Iterator[str]:
    if not given.text:
        raise ValueError('give the "text" to look for.')
    wanted, searched = given.text.lower(), 0
    for path in _walk(start):
        try:
            text = _text(path)
        except ValueError:
            continue
        if wanted in text.lower():
            name = path.relative_to(root).as_posix()
            lines = _numbered(text)
            yield from (f"{name}:{at}: {line}" for at, line in lines if wanted in line.lower())
        if (searched := searched + len(text)) > _MAX_SEARCHED_BYTES:
            yield "[The search stopped early. Search one folder at a time.]"
            return
