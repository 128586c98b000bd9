"""From the changed files to what is worth watching and trying. Pure functions."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from sayso import languages, syntax
from sayso.git import FileChange
from sayso.paths import is_beside_product
from sayso.syntax.behaviour import Behaviour, Function, Piece, Statement, behaviour
from sayso.syntax.mutations import MAY_HANG, Mutation, mutations
from sayso.syntax.quiet import LOGGING

_GENERATED = re.compile(r"@generated|DO NOT EDIT|(?i:auto-?generated (file|by))")
_LINT_WAIVER = re.compile(
    r"(//|#) ?(nolint|NOLINT|NOSONAR|nosec|lint:|rubocop:|shellcheck ).*|#!?\[allow\(.*?\)\]"
)
_IMPORT = re.compile(r"(import|use|using|require|#include|package)\b")
Hunk = tuple[range, range]  # lines of the base, and of the head


@dataclass(frozen=True)
class Mutant:
    """An edit that some test ought to notice."""

    path: str
    line: int
    old: range  # the head's lines that it replaces
    was: tuple[str, ...]
    lines: tuple[str, ...]
    undo: bool  # or else a mutation
    rank: int = 0
    # Only a test that runs one of these statements can notice it. None of them: any test can.
    through: tuple[Statement, ...] = ()
    function: Function | None = None  # that holds all of it in its body
    words: tuple[str, str] = ("", "")  # what a mutation replaces, and with what


@dataclass
class ChangedFile:
    """A changed file."""

    path: str
    lines: list[str]
    language: str | None = None  # if its statements are known
    statements: dict[Statement, Piece] = field(default_factory=dict)  # the changed ones
    trials: list[Mutant] = field(default_factory=list)

    @property
    def watched(self) -> set[Statement]:
        return {*self.statements, *(each for trial in self.trials for each in trial.through)}

    def text_with(self, trial: Mutant) -> str:
        before, after = self.lines[: trial.old.start - 1], self.lines[trial.old.stop - 1 :]
        return "\n".join([*before, *trial.lines, *after])


def is_program(file: FileChange) -> bool:
    """Whether it is code of the product's that a person wrote."""
    known = languages.of(file.path).is_program
    # By the base where it can be, so that to add the mark hides no edit.
    top = (file.old_text or file.new_text)[:600]
    apart = is_beside_product(file.path) or _GENERATED.search(top)
    return bool(file.new_bytes and (known or file.new_bytes.startswith(b"#!")) and not apart)


def subject_of(file: FileChange, hunks: Sequence[Hunk], *, undo: bool) -> ChangedFile:
    old, new = _lines(file.old_text), _lines(file.new_text)
    subject = ChangedFile(file.path, new)
    near = [line for _, added in hunks for line in added or (added.start, added.start + 1)]
    now = behaviour(file.path, file.new_text, near)
    if now is None:
        undone = (_undo(subject, old, hunk) for hunk in hunks if undo and file.old and hunk[1])
        subject.trials = [trial for trial in undone if _may_matter(subject, trial)]
        return subject
    then = behaviour(file.path, file.old_text, [line for removed, _ in hunks for line in removed])
    live = [hunk for hunk in hunks if then is None or then.words(hunk[0]) != now.words(hunk[1])]
    subject.language = now.source.language
    for piece in (piece for _, added in live for piece in now.acting(added)):
        if piece.statement:
            subject.statements.setdefault(piece.statement, piece)
    if undo and file.old:
        subject.trials += _undos(subject, old, live, now)
    changed = {line for _, added in live for line in added}
    subject.trials += [_mutant(subject, now, each) for each in mutations(now, changed)]
    return subject


def most_telling_first(trials: Iterable[Mutant]) -> list[Mutant]:
    """Each function gets its first trial before any gets a second, and so does each line."""
    turns: Counter[object] = Counter()

    def take_turn(key: object) -> int:
        turns[key] += 1
        return turns[key]

    ranked = sorted(trials, key=lambda trial: (not trial.undo, trial.rank))
    on_line = {t: 1 if t.undo else take_turn((t.path, t.line)) for t in ranked}
    ranked.sort(key=on_line.__getitem__)
    in_function = {t: 0 if t.undo else take_turn((t.path, t.function)) for t in ranked}
    # One hang can cost as much as all the other trials.
    return sorted(in_function, key=lambda t: (t.rank == MAY_HANG, in_function[t]))


def _undos(
    subject: ChangedFile, old: list[str], hunks: list[Hunk], now: Behaviour
) -> Iterator[Mutant]:
    only_removes = not subject.statements
    for hunk in hunks:
        removed, added = hunk
        pieces, around = now.acting(added), now.around(added.start)
        functions = {piece.function for piece in pieces} or {around}
        if not pieces and not (only_removes and around):
            continue  # to put back what was dead, or what other code now does, fails no test
        if not removed and _only_defines(added, functions):
            continue  # without a new function, a test only misses its name
        outer = min(functions, key=lambda function: function.line if function else 0)
        inside = outer is not None and outer.line not in added and added.stop <= outer.end + 1
        inside = inside and not any(p.signature and p.function is None for p in pieces)
        through = [piece.statement for piece in pieces if piece.statement]
        through += [f.entry for p in pieces for f in (p.function, p.signature) if f]
        through += [outer.entry] if outer else []
        yield _undo(subject, old, hunk, tuple(dict.fromkeys(through)), outer if inside else None)


def _only_defines(lines: range, functions: set[Function | None]) -> bool:
    return any(functions) and all(function.line in lines for function in functions if function)


def _undo(
    subject: ChangedFile,
    old: list[str],
    hunk: Hunk,
    through: tuple[Statement, ...] = (),
    function: Function | None = None,
) -> Mutant:
    removed, added = hunk
    # Git numbers an empty side by the line before it.
    span = added or range(added.start + 1, added.start + 1)
    was, lines = tuple(subject.lines[n - 1] for n in added), tuple(old[n - 1] for n in removed)
    line = next((s.line for s in through if s.line in added), max(1, added.start))
    return Mutant(subject.path, line, span, was, lines, True, 0, through, function)


def _may_matter(subject: ChangedFile, trial: Mutant) -> bool:
    lines = [line.strip() for line in (*trial.was, *trial.lines) if line.strip()]
    if all(LOGGING.match(line) or _IMPORT.match(line) for line in lines):
        return False
    texts = ("\n".join(subject.lines), subject.text_with(trial))
    return not syntax.same_code(subject.path, *(_LINT_WAIVER.sub("", text) for text in texts))


def _mutant(subject: ChangedFile, now: Behaviour, mutation: Mutation) -> Mutant:
    text, piece, start, stop = now.source.text, mutation.piece, mutation.start, mutation.stop
    first, last = text.count("\n", 0, start) + 1, text.count("\n", 0, stop) + 1
    was = tuple(subject.lines[first - 1 : last])
    before = text[text.rfind("\n", 0, start) + 1 : start]
    after = text[stop : stop + len(was[-1])].partition("\n")[0]
    lines = tuple(f"{before}{mutation.text}{after}".split("\n"))
    through = [piece.statement, piece.signature.entry if piece.signature else None]
    return Mutant(
        subject.path,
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
