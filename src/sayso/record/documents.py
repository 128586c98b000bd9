"""Small versioned JSON files, read and written with the standard library alone."""

from __future__ import annotations

import json
import os

from sayso.files import write_whole

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SCHEMA = 1
MAX_BYTES = 4 * 2**20


def read(path: str) -> dict[str, Any]:
    """Empty for a file that is missing, damaged or of another version: all can be made again."""
    try:
        with open(path, "rb") as file:
            document = json.loads(file.read(MAX_BYTES))
    except (OSError, ValueError, RecursionError):
        return {}
    return document if isinstance(document, dict) and document.pop("schema", 0) == SCHEMA else {}


def write(path: str, document: dict[str, Any]) -> None:
    write_whole(path, json.dumps({"schema": SCHEMA, **document}).encode() + b"\n")


def newest_first(folder: str, since: float = 0.0) -> list[str]:
    """The paths of a folder's documents that were written at or after `since`."""
    try:
        with os.scandir(folder) as entries:
            dated = [(e.stat().st_mtime, e.path) for e in entries if e.name.endswith(".json")]
    except FileNotFoundError:
        return []
    return [path for written, path in sorted(dated, reverse=True) if written >= since]
