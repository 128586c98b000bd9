"""Which changed lines can run at all. Pure functions."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sayso import languages
from sayso.git import Change, FileChange
from sayso.paths import is_beside_product
from sayso.runners.watch import WATCHERS
from sayso.syntax.behaviour import Behaviour, Piece, Statement, behaviour
from sayso.syntax.parse import language_of, parse
from sayso.syntax.runnable import Probe, Runnable, entry_of, runnable_lines

_GENERATED = re.compile(r"@generated|DO NOT EDIT|(?i:auto-?generated (file|by))")
_CANNOT_RUN = re.compile(
    r"(?i)\.(svg|png|jpe?g|gif|webp|avif|ico|woff2?|[ot]tf|eot|\w*ignore|example|sample)$"
)
Hunk = tuple[range, range]  # lines of the base, and of the head
MAX_LINES = 5000  # that are watched in one change
_IDLE = re.compile(r"[\s()\[\]{};,]*($|#( |$)|//|/\*|\*[ /]|\{/\*|<!--)")


@dataclass(frozen=True)
class WatchedFile:
    path: str
    # The changed lines that can run, each with its place to watch where there is one.
    lines: dict[int, Runnable | None]
    language: str = ""  # of its watcher
    unwatched: str = ""  # why a program has none
    # The starts of functions that only lose lines, or gain such as logging and imports.
    entries: tuple[Runnable, ...] = ()

    @property
    def is_asset(self) -> bool:
        """A template, HTML, a style sheet or data: what is used, and not run."""
        return not (self.language or self.unwatched)

    @property
    def cannot_run(self) -> bool:
        """A picture, a font, a list of files to ignore, or an example of settings."""
        return self.is_asset and bool(_CANNOT_RUN.search(self.path))

    @property
    def probes(self) -> set[Probe]:
        return {each.probe for each in (*self.lines.values(), *self.entries) if each}


def watched_files(code: Sequence[FileChange], change: Change) -> list[WatchedFile]:
    """Without the files that only set the project up, and those that it does not ship."""
    found, room = [], MAX_LINES
    for file in code:
        if is_program(file):
            size = len(file.added())
            too_many = f"only {MAX_LINES:,} changed lines are watched"
            found.append(_program(file, change) if size <= room else _plain(file, too_many))
            room -= size if size <= room else 0
        elif _is_asset(file):
            found.append(_plain(file))
    return found


def _is_asset(file: FileChange) -> bool:
    name = file.path.rpartition("/")[2]
    sets_up = name in (*languages.every("manifests"), *languages.every("lockfiles"))
    sets_up = sets_up or re.fullmatch(languages.any_pattern("package_files"), name) is not None
    is_apart = languages.of(name).is_program or is_beside_product(file.path)
    return bool(file.new_bytes) and not (sets_up or is_apart)


def _plain(file: FileChange, unwatched: str = "") -> WatchedFile:
    lines = (number for number, text in file.added() if not _IDLE.match(text))
    return WatchedFile(file.path, dict.fromkeys(lines), unwatched=unwatched)


def _program(file: FileChange, change: Change) -> WatchedFile:
    language, hunks = languages.of(file.path).name or "", hunks_of(file, change)
    if language not in WATCHERS or not language_of(file.path):
        return _plain(file, "sayso cannot watch this kind of file")
    if now := behaviour_near(file, hunks):
        lines = runnable_lines(now, (added for _, added in live_hunks(file, hunks, now)))
        entries = tuple(_entries(file, hunks, now, set(lines)))
        return WatchedFile(file.path, dict(lines), language, entries=entries)
    source = parse(file.path, file.new_text)
    numbers = [number for number, _ in file.added()]
    own = WATCHERS[language].runnable(source, numbers) if source else None
    if own is None:
        return _plain(file, "it is too large, or sayso cannot parse it")
    return WatchedFile(file.path, dict(own), language)


def _entries(
    file: FileChange, hunks: Sequence[Hunk], now: Behaviour, counted: set[int]
) -> Iterator[Runnable]:
    old, new = dict(file.removed()), dict(file.added())
    for removed, added in hunks:
        texts = [*(old.get(n, "") for n in removed), *(new.get(n, "") for n in added)]
        if counted.isdisjoint(added) and not all(map(_IDLE.match, texts)):
            function = now.around(added.start)
            # What follows a function's last line may be anything, such as another one deleted.
            if function and (added or added.start < function.end):
                yield entry_of(function)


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
