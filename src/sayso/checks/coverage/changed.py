"""Which changed lines can run at all. Pure functions."""

import re
from collections.abc import Sequence

from sayso import languages
from sayso.git import Change, FileChange
from sayso.paths import is_beside_product
from sayso.syntax.behaviour import Behaviour, Piece, Statement, behaviour

_GENERATED = re.compile(r"@generated|DO NOT EDIT|(?i:auto-?generated (file|by))")
Hunk = tuple[range, range]  # lines of the base, and of the head


def is_program(file: FileChange) -> bool:
    """Whether it is code of the product's that a person wrote."""
    known = languages.of(file.path).is_program
    # By the base where it can be, so that to add the mark hides no edit.
    top = (file.old_text or file.new_text)[:600]
    apart = is_beside_product(file.path) or _GENERATED.search(top)
    return bool(file.new_bytes and (known or file.new_bytes.startswith(b"#!")) and not apart)


def hunks_of(file: FileChange, change: Change) -> list[Hunk]:
    if file.old and file.new:
        return change.hunks.get((file.old.blob, file.new.blob), [])
    return [(range(0), range(1, len(file.added()) + 1))]


def behaviour_near(file: FileChange, hunks: Sequence[Hunk]) -> Behaviour | None:
    near = [line for _, added in hunks for line in added or (added.start, added.start + 1)]
    return behaviour(file.path, file.new_text, near)


def live_hunks(change: FileChange, hunks: Sequence[Hunk], now: Behaviour) -> list[Hunk]:
    """Those that may change what the code does."""
    then = behaviour(change.path, change.old_text, [line for old, _ in hunks for line in old])
    return [(old, new) for old, new in hunks if not then or then.words(old) != now.words(new)]


def statements_of(hunks: list[Hunk], now: Behaviour) -> dict[Statement, Piece]:
    found: dict[Statement, Piece] = {}
    for piece in (piece for _, added in hunks for piece in now.acting(added)):
        if piece.statement:
            found.setdefault(piece.statement, piece)
    return found
