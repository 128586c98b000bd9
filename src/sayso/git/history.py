"""Past commits: what each says, and which lines it touched."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from sayso.errors import CannotCheck
from sayso.git.repository import Repository

_PLAIN = ("--no-renames", "--no-ext-diff", "--no-textconv", "--no-color")
_COUNTS = re.compile(r"\n?(\d+|-)\t(\d+|-)\t(.*)", re.DOTALL)
_COMMIT = re.compile(r"[0-9a-f]{40,64}")
_SHORTEST = 7  # characters of a line that anyone could not have written anywhere
Line = tuple[str, str]  # a file's name, without the folders that may move, and a line's text


@dataclass(frozen=True)
class Commit:
    id: str
    parent: str  # empty for the first commit, and at the edge of a shallow clone
    time: int
    subject: str
    body: str
    # The lines added and removed, by path.
    files: dict[str, tuple[int, int]] = field(default_factory=dict, compare=False)


@dataclass(frozen=True)
class Footprint:
    """Lines without their spacing, so that they are known again after a formatter or a move."""

    added: set[Line] = field(default_factory=set)
    removed: set[Line] = field(default_factory=set)
    beside: set[Line] = field(default_factory=set)


def commits(repository: Repository, tip: str, most: int) -> list[Commit]:
    """Newest first, and each before its parent. Merges are left out."""
    if repository.maybe("config", "--get-regexp", r"^remote\..*\.promisor$", "true"):
        raise CannotCheck(
            "This is a partial clone, and git would download its old files one at a time. "
            "Run this in a full clone."
        )
    shape = ("-z", "--numstat", "--format=%x00%H %ct %P%x00%s%x00%b", "--encoding=UTF-8")
    listing = ("--no-merges", "--date-order", "--no-notes", "--no-relative", f"-{most}")
    fields = iter(repository.paths("log", *shape, *listing, *_PLAIN, tip, "--"))
    found: list[Commit] = []
    for each in fields:
        if counts := _COUNTS.fullmatch(each):
            added, removed = (int(n.replace("-", "0")) for n in counts.group(1, 2))
            found[-1].files[counts[3]] = added, removed
        elif each.strip():
            id, time, parent = each.split(" ")
            found.append(Commit(id, parent, int(time), next(fields), next(fields)))
    return found


def footprints(repository: Repository, ids: Iterable[str]) -> Mapping[str, Footprint]:
    # With these marks, no line of a file can pass for a heading.
    marks = [f"--output-indicator-{mark}" for mark in ("new=>", "old=<", "context==")]
    asked = "".join(f"{id}\n" for id in ids).encode()
    patch = repository.git("diff-tree", "--stdin", "-p", "-U2", *marks, *_PLAIN, stdin=asked)
    found: dict[str, Footprint] = defaultdict(Footprint)
    current, name = Footprint(), ""
    for line in os.fsdecode(patch).split("\n"):
        if line.startswith((">", "<", "=")):
            if len(text := "".join(line[1:].split())) >= _SHORTEST:
                sides = {">": current.added, "<": current.removed, "=": current.beside}
                sides[line[0]].add((name, text))
        elif line.startswith("diff --git "):
            name = posixpath.basename(line)
        elif _COMMIT.fullmatch(line):
            current = found[line]
    return found
