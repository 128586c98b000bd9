"""From the changed files to what is worth watching and trying. Pure functions."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from sayso import syntax
from sayso.checks.coverage.changed import Hunk, behaviour_near, live_hunks, statements_of
from sayso.git import FileChange
from sayso.runners.coverage import Place, with_lines
from sayso.syntax.behaviour import Behaviour, Function, Piece, Statement
from sayso.syntax.mutations import MAY_HANG, Mutation, mutations
from sayso.syntax.quiet import LOGGING, WAIVER

_LINT_WAIVER = re.compile(
    r"(//|#) ?(nolint|NOLINT|NOSONAR|nosec|lint:|rubocop:|shellcheck ).*|#!?\[allow\(.*?\)\]"
)
_IMPORT = re.compile(r"(import|use|using|require|#include|package)\b")


@dataclass(frozen=True)
class Mutant:
    """An edit that some test ought to kill."""

    path: str
    line: int
    old: range  # the head's lines that it replaces
    was: tuple[str, ...]
    lines: tuple[str, ...]
    undo: bool  # or else a mutation
    rank: int = 0
    # Only a test that runs one of these statements can kill it. None of them: any test can.
    through: tuple[Statement, ...] = ()
    function: Function | None = None  # that holds all of it in its body
    words: tuple[str, str] = ("", "")  # what a mutation replaces, and with what

    @property
    def places(self) -> set[Place]:
        return {(self.path, statement.line) for statement in self.through}


@dataclass
class ChangedFile:
    """The head's version of a file, with what is worth watching and trying in it."""

    path: str
    lines: list[str]
    language: str | None = None  # if its statements are known
    statements: dict[Statement, Piece] = field(default_factory=dict)  # the changed ones
    mutants: list[Mutant] = field(default_factory=list)
    waived: list[int] = field(default_factory=list)  # new lines that are marked as not to be tested

    @property
    def watched(self) -> set[Statement]:
        return {*self.statements, *(each for mutant in self.mutants for each in mutant.through)}

    def text_with(self, mutant: Mutant) -> str:
        return with_lines(self.lines, mutant.old, mutant.lines)


def plan_file(change: FileChange, hunks: Sequence[Hunk], *, undo: bool) -> ChangedFile:
    """`undo` asks for a mutant that undoes each hunk, beside the mutations."""
    file, old = ChangedFile(change.path, _lines(change.new_text)), _lines(change.old_text)
    file.waived = _new_waivers(change)
    undo = undo and change.old is not None
    if now := behaviour_near(change, hunks):
        live = live_hunks(change, hunks, now)
        file.language, file.statements = now.source.language, statements_of(live, now)
        file.mutants = [*_undos(file, old, live if undo else [], now), *_mutants(file, live, now)]
    elif undo:
        undone = (_undo(file, old, hunk) for hunk in hunks if hunk[1])
        file.mutants = list(filter(partial(_may_matter, file), undone))
    return file


def _new_waivers(change: FileChange) -> list[int]:
    before = {text.strip() for _, text in change.removed()}
    return [n for n, text in change.added() if WAIVER.search(text) and text.strip() not in before]


def _mutants(file: ChangedFile, hunks: list[Hunk], now: Behaviour) -> list[Mutant]:
    changed = {line for _, added in hunks for line in added}
    return [_mutant(file, now, mutation) for mutation in mutations(now, changed)]


def most_telling_first(mutants: Iterable[Mutant]) -> list[Mutant]:
    """Each function gets its first mutant before any gets a second, and so does each line."""
    turns: Counter[object] = Counter()

    def take_turn(key: object) -> int:
        turns[key] += 1
        return turns[key]

    ranked = sorted(mutants, key=lambda mutant: (not mutant.undo, mutant.rank))
    on_line = {t: 1 if t.undo else take_turn((t.path, t.line)) for t in ranked}
    ranked.sort(key=on_line.__getitem__)
    in_function = {t: 0 if t.undo else take_turn((t.path, t.function)) for t in ranked}
    # One hang can cost as much as all the other mutants.
    return sorted(in_function, key=lambda t: (t.rank == MAY_HANG, in_function[t]))


def _undos(
    file: ChangedFile, old: list[str], hunks: list[Hunk], now: Behaviour
) -> Iterator[Mutant]:
    for removed, added in hunks:
        pieces, around = now.acting(added), now.around(added.start)
        functions = {piece.function for piece in pieces} or {around}
        if not pieces and (file.statements or not around):
            continue  # to put back what was dead, or what other code now does, fails no test
        if not removed and _only_defines(added, functions):
            continue  # without a new function, a test only misses its name
        outer = min(functions, key=lambda function: function.line if function else 0)
        yield _undo(file, old, (removed, added), _through(pieces, outer), _holder(outer, added))


def _holder(function: Function | None, lines: range) -> Function | None:
    """The function, if its body holds all of these lines."""
    holds = function and function.line not in lines and lines.stop <= function.end + 1
    return function if holds else None


def _through(pieces: list[Piece], outer: Function | None) -> tuple[Statement, ...]:
    functions = [*(f for piece in pieces for f in (piece.function, piece.signature)), outer]
    entries = [function.entry for function in filter(None, functions)]
    return tuple(dict.fromkeys(filter(None, [*(piece.statement for piece in pieces), *entries])))


def _only_defines(lines: range, functions: set[Function | None]) -> bool:
    return any(functions) and all(function.line in lines for function in functions if function)


def _undo(
    file: ChangedFile,
    old: list[str],
    hunk: Hunk,
    through: tuple[Statement, ...] = (),
    function: Function | None = None,
) -> Mutant:
    removed, added = hunk
    # Git numbers an empty side by the line before it.
    span = added or range(added.start + 1, added.start + 1)
    was, lines = tuple(file.lines[n - 1] for n in added), tuple(old[n - 1] for n in removed)
    line = next((s.line for s in through if s.line in added), max(1, added.start))
    return Mutant(file.path, line, span, was, lines, True, 0, through, function)


def _may_matter(file: ChangedFile, mutant: Mutant) -> bool:
    lines = [line.strip() for line in (*mutant.was, *mutant.lines) if line.strip()]
    if all(LOGGING.match(line) or _IMPORT.match(line) for line in lines):
        return False
    texts = ("\n".join(file.lines), file.text_with(mutant))
    return not syntax.same_code(file.path, *(_LINT_WAIVER.sub("", text) for text in texts))


def _mutant(file: ChangedFile, now: Behaviour, mutation: Mutation) -> Mutant:
    text, piece, start, stop = now.source.text, mutation.piece, mutation.start, mutation.stop
    first, last = text.count("\n", 0, start) + 1, text.count("\n", 0, stop) + 1
    was = tuple(file.lines[first - 1 : last])
    before = text[text.rfind("\n", 0, start) + 1 : start]
    after = text[stop : stop + len(was[-1])].partition("\n")[0]
    lines = tuple(f"{before}{mutation.text}{after}".split("\n"))
    through = [piece.statement, piece.signature.entry if piece.signature else None]
    return Mutant(
        file.path,
        first,
        range(first, last + 1),
        was,
        lines,
        undo=False,
        rank=mutation.rank,
        through=tuple(filter(None, through)),
        function=piece.function,
        words=(text[start:stop], mutation.text),
    )


def _lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").split("\n")
