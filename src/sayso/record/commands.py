"""The commands that `sayso run` saw, by the tree that they ran on."""

from __future__ import annotations

import itertools
import os
from collections import namedtuple

from sayso.record import documents, pruning


class Ran(namedtuple("Ran", "command folder status output started ended")):
    __slots__ = ()

    command: str  # shell text, masked
    folder: str  # from the repository's root
    status: int
    output: str  # both streams' two ends, masked
    started: float
    ended: float


def save(record: str, tree: str, ran: Ran) -> None:
    folder = os.path.join(record, "commands")
    documents.write(os.path.join(folder, f"{tree}_{os.urandom(4).hex()}.json"), ran._asdict())
    pruning.prune(record, pruning.COMMANDS)


def on_tree(record: str, tree: str, most: int = 20) -> list[Ran]:
    """Newest first. An empty `tree` stands for any."""
    paths = documents.newest_first(os.path.join(record, "commands"))
    found = (documents.read(path) for path in paths if os.path.basename(path).startswith(tree))
    return [
        Ran(**stored) for stored in itertools.islice(found, most) if tuple(stored) == Ran._fields
    ]
