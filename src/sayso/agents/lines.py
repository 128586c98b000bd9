"""Reading a JSON Lines file from its end, while an agent may still be writing to it."""

from __future__ import annotations

import json
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from datetime import datetime
    from typing import Any

    Json = dict[str, Any]
else:
    from _datetime import datetime  # Python 3.11's `datetime` first defines it all in Python

# Longer lines hold images or whole files. They are skipped, so that memory stays bounded.
MAX_LINE = 8 * 2**20
_BLOCK = 2**16
# Nobody promises these formats. A record of another shape is skipped, and the rest still count.
MISSHAPEN = (AttributeError, LookupError, TypeError, ValueError)
NO_SUBAGENT = "a subagent's transcript was not found"


class ReadLimitReached(Exception):
    """The byte limit has been reached."""


class ReadLimit:
    """The bytes that may still be read, shared by a conversation's files."""

    def __init__(self, limit: float) -> None:
        self.left = limit

    def spend(self, size: int) -> None:
        self.left -= size
        if self.left < 0:
            raise ReadLimitReached


def backwards(path: str, budget: ReadLimit) -> Iterator[bytes]:
    """The file's lines, last first."""
    position = os.path.getsize(path)
    pieces: list[bytes] = []  # of the line that began before the block, last first
    length = 0
    while position:
        size = min(_BLOCK, position)
        position -= size
        budget.spend(size)
        # Hundreds of subagents' files can be part read at once, so none is held open.
        with open(path, "rb") as file:
            file.seek(position)
            *lines, last = file.read(size).split(b"\n")
        length += len(last)
        if length <= MAX_LINE:
            pieces.append(last)
        if lines:
            if length <= MAX_LINE:
                yield b"".join(reversed(pieces))
            yield from reversed(lines[1:])
            pieces, length = [lines[0]], len(lines[0])
    if length <= MAX_LINE:
        yield b"".join(reversed(pieces))


def head(path: str, size: int = 4 * _BLOCK) -> bytes:
    with open(path, "rb") as file:
        return file.read(size)


def parse(line: bytes | str) -> Json:
    """The line's object; empty for half a line, or anything else that is not one."""
    text = line if isinstance(line, str) else line.decode(errors="replace")
    try:
        record = json.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return {}
    return record if isinstance(record, dict) else {}


def first_record(path: str) -> Json:
    return parse(head(path).partition(b"\n")[0])


def time_of(record: Json) -> float:
    try:
        return datetime.fromisoformat(record["timestamp"]).timestamp()
    except MISSHAPEN:
        return 0.0


def text_of(content: Any) -> str:
    """Agents give content either as a string or as a list of parts."""
    if not isinstance(content, list):
        return content if isinstance(content, str) else ""
    texts = (part.get("text") for part in content if isinstance(part, dict))
    return "\n".join(text for text in texts if isinstance(text, str))


def field(record: Json, *keys: str) -> str:
    """The first of these keys that has a value, as text."""
    return str(next(filter(None, map(record.get, keys)), ""))


def between(text: str, opening: str, closing: str) -> str:
    return text.partition(opening)[2].partition(closing)[0]


def whole_number(value: object) -> int | None:
    try:
        return int(str(value))
    except ValueError:
        return None


def is_within(folder: object, root: str) -> bool:
    if not isinstance(folder, str) or not os.path.isabs(folder) or "\0" in folder:
        return False
    return os.path.join(os.path.realpath(folder), "").startswith(os.path.join(root, ""))
