"""How much is copied into a snapshot, and what gives way."""

import heapq
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

MB = 2**20
# With no more large files than this, a folder's other files are still copied.
_FEW = 16


class Limit(NamedTuple):
    size: int
    files: int

    def allows(self, size: int, files: int) -> bool:
        return size <= self.size and files <= self.files

    def __str__(self) -> str:
        return f"{self.size // MB:,} MB or {self.files:,} files"


# For each folder at the repository's root, and for the files there.
FOLDER = Limit(256 * MB, 10_000)
TOTAL = Limit(1024 * MB, 30_000)
# For each `node_modules`.
PACKAGES = Limit(4096 * MB, 400_000)


class SizedFile(NamedTuple):
    size: int
    unit: str  # the files of one unit stay or go together


def too_much(files: Mapping[str, SizedFile]) -> dict[str, Limit]:
    """The files and units to leave out, each with the limit that it is over."""
    folders: dict[str, dict[str, SizedFile]] = defaultdict(dict)
    for path, file in files.items():
        folders[path.partition("/")[0] if "/" in path else ""][path] = file
    over = {name: FOLDER for folder in folders.values() for name in _largest(folder, FOLDER)}
    rest = {path: f for path, f in files.items() if path not in over and f.unit not in over}
    return over | dict.fromkeys(_largest(rest, TOTAL), TOTAL)


def _largest(files: Mapping[str, SizedFile], limit: Limit) -> list[str]:
    """A few files if that is enough, and otherwise whole units."""
    size, count = sum(file.size for file in files.values()), len(files)
    if count <= limit.files:
        few = heapq.nlargest(_FEW, files, key=lambda path: files[path].size)
        for taken in range(len(few) + 1):
            if size - sum(files[path].size for path in few[:taken]) <= limit.size:
                return few[:taken]
    units: dict[str, list[int]] = defaultdict(list)
    for file in files.values():
        units[file.unit].append(file.size)
    weights = {u: max(sum(s) / limit.size, len(s) / limit.files) for u, s in units.items()}
    left = []
    for unit in sorted(units, key=lambda unit: (-weights[unit], unit)):
        if limit.allows(size, count):
            break
        left.append(unit)
        size, count = size - sum(units[unit]), count - len(units[unit])
    return left
