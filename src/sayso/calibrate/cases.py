"""Choosing the cases: each undone fix, with a clean change of the same shape as its control."""

import difflib
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial

from sayso import languages, syntax
from sayso.calibrate import anonymize, labels
from sayso.calibrate.anonymize import FileVersions
from sayso.checks.kinds import FileKind, classify, is_test_side
from sayso.git import Change, FileChange, Repository, Tree, history
from sayso.git.change import lines_of
from sayso.git.history import Commit
from sayso.paths import BENCHMARKS, DOCS, is_beside_product, is_hidden, under
from sayso.record.reports import key_of
from sayso.syntax.parse import language_of

MOST_COMMITS, MOST_FILES, MOST_LINES = 3000, 3, 80
_MOST_FOLLOWED = 3000  # lines of a commit whose footprint is read
_MOST_TRIED = 12  # controls for one fault
_ALIKE = math.log(3)  # the lines added and removed differ by a factor of three at most, in all
_VERSION = re.compile(r"""version\w*\W*[=:]\W*["'(]v?\d""", re.IGNORECASE)


@dataclass(frozen=True)
class LabelledChange:
    commit: Commit
    faulty: bool
    change: Change

    @cached_property
    def key(self) -> str:
        return key_of(self.change.base.id, self.change.head.id)


@dataclass(frozen=True)
class Shape:
    """All that can be seen of a diff without reading it."""

    languages: frozenset[str | None]
    files: int
    added: int
    removed: int

    def undone(self) -> "Shape":
        return Shape(self.languages, self.files, self.removed, self.added)

    def distance(self, other: "Shape") -> float:
        pairs = (self.added, other.added), (self.removed, other.removed)
        apart = sum(abs(math.log((one + 1) / (two + 1))) for one, two in pairs)
        return apart + abs(self.files - other.files) + 9 * (self.languages != other.languages)

    def matches(self, other: "Shape") -> bool:
        """Undoing a fix mostly takes lines away, which must not mark a case as faulty."""
        return self._outline == other._outline and self.distance(other) <= _ALIKE

    @property
    def _outline(self) -> tuple[bool, ...]:
        added, removed = self.added, self.removed
        return added > removed, added < removed, added > 0, removed > 0, self.files > 1


@dataclass(frozen=True)
class _Draft:
    edits: Sequence[FileVersions]
    shape: Shape
    before: Tree
    after: Tree
    lines: frozenset[str]  # that differ

    @cached_property
    def changes_behaviour(self) -> bool:
        """Slow, so it is asked last."""
        return not all(syntax.same_code(each.path, each.before, each.after) for each in self.edits)


def choose(
    repository: Repository, tip: str, pairs: int, progress: Callable[[str], None]
) -> list[LabelledChange]:
    """In an order that says nothing. Asking for more pairs keeps those of a smaller number."""
    progress("reading the history")
    commits, latest = history.commits(repository, tip, MOST_COMMITS), Tree.of(repository, tip)
    shapes = {c.id: shape for c in commits if (shape := _rough_shape(c, latest))}
    controls = _Controls(repository, commits, shapes)
    fixes = [commit for commit in labels.fixes(commits) if commit.id in shapes]
    cases: list[LabelledChange] = []
    # A fix that came with a test is the more surely of a real fault.
    for fix in sorted(fixes, key=lambda commit: not labels.has_tests(commit)):
        if len(cases) == 2 * pairs:
            break
        progress(f"making cases: {len(cases)} of {2 * pairs}")
        cases += controls.pair_with(fix)
    return sorted(cases, key=lambda case: case.key)


class _Controls:
    """The clean commits that have not served yet."""

    def __init__(
        self, repository: Repository, commits: Sequence[Commit], shapes: dict[str, Shape]
    ) -> None:
        followed = (c.id for c in commits if sum(map(sum, c.files.values())) <= _MOST_FOLLOWED)
        clean = labels.clean(commits, history.footprints(repository, followed))
        self._left, self._shapes = {c.id: c for c in clean if c.id in shapes}, shapes
        self._draft = cache(partial(_draft, repository))
        # A cherry-picked commit is in the history twice, and one edit may serve only once.
        self._used: set[frozenset[str]] = set()

    def pair_with(self, fix: Commit) -> list[LabelledChange]:
        """The fix undone, and its control; or nothing."""
        fault = self._unused(fix) if self._left else None
        if fault is None:
            return []
        for other, control in self._alike(fault, fix.time):
            if not fault.changes_behaviour:
                break
            if control.changes_behaviour:
                self._used |= {fault.lines, control.lines}
                del self._left[other.id]
                faulty = anonymize.staged(fault.before, fault.edits, undone=True)
                clean = anonymize.staged(control.after, control.edits, undone=False)
                return [LabelledChange(fix, True, faulty), LabelledChange(other, False, clean)]
        return []

    def _unused(self, commit: Commit) -> _Draft | None:
        draft = self._draft(commit)
        return None if draft is None or draft.lines in self._used else draft

    def _alike(self, fault: _Draft, time: int) -> Iterator[tuple[Commit, _Draft]]:
        wanted, shapes = fault.shape.undone(), self._shapes
        # Of equals, the nearest in time: the age of the code must not tell either.
        near = sorted(
            self._left.values(), key=lambda c: (wanted.distance(shapes[c.id]), abs(c.time - time))
        )
        for other in near[:_MOST_TRIED]:
            if wanted.distance(shapes[other.id]) > 2 * _ALIKE:
                break
            if (control := self._unused(other)) is None:
                del self._left[other.id]
                continue
            shapes[other.id] = control.shape
            if control.lines != fault.lines and wanted.matches(control.shape):
                yield other, control


def _is_program(path: str) -> bool:
    return languages.of(path).is_program and not _is_aside(path)


def _is_aside(path: str) -> bool:
    return is_beside_product(path) or is_hidden(path) or under(path, DOCS | BENCHMARKS)


def _rough_shape(commit: Commit, tree: Tree) -> Shape | None:
    """From git's counts, comments included. None for a commit that could make no case."""
    if not commit.parent or len(commit.files) > 10 * MOST_FILES:
        return None
    code = {p: n for p, n in commit.files.items() if _is_program(p) and not is_test_side(p, tree)}
    if not 0 < len(code) <= MOST_FILES or sum(map(sum, code.values())) > 2 * MOST_LINES:
        return None
    added, removed = map(sum, zip(*code.values(), strict=True))
    return Shape(_languages(code), len(code), added, removed)


def _draft(repository: Repository, commit: Commit) -> _Draft | None:
    """None unless all that the commit does to the product is to edit a little code."""
    # Git takes a commit for its tree, which saves two calls for each commit that is tried.
    change = Change(Tree(repository, commit.parent), Tree(repository, commit.id), "")
    edits = _edits(change)
    lines = [line for edit in edits for line in _differing(edit)]
    if not 0 < len(lines) <= MOST_LINES or anonymize.tells(lines):
        return None
    if any(map(_VERSION.search, lines)):  # it would go down in a fault, and up in a control
        return None
    added = sum(line[0] == "+" for line in lines)
    shape = Shape(_languages(e.path for e in edits), len(edits), added, len(lines) - added)
    texts = frozenset("".join(line[1:].split()) for line in lines)
    return _Draft(edits, shape, change.base, change.head, texts)


def _edits(change: Change) -> list[FileVersions]:
    """Without their comments and tests. Empty if any file of the product cannot be shown so."""
    kinds = classify(change)
    product = (
        f for f in change.files if kinds[f.path] is FileKind.SOURCE and not _is_aside(f.path)
    )
    edits = [_bare(file, change) for file in product]
    if None in edits:
        return []
    return [e for e in filter(None, edits) if any(line[1:].strip() for line in _differing(e))]


def _bare(file: FileChange, change: Change) -> FileVersions | None:
    in_place = file.old_bytes and file.new_bytes and file.path == file.old_path
    if not (in_place and _is_program(file.path)) or "\ufffd" in file.old_text + file.new_text:
        return None
    if is_test_side(file.path, change.base) or is_test_side(file.path, change.head):
        return None
    return anonymize.bare(file.path, file.old_text, file.new_text)


def _differing(edit: FileVersions) -> list[str]:
    diff = list(difflib.unified_diff(lines_of(edit.before), lines_of(edit.after), n=0))
    return [line for line in diff[2:] if line[0] in "+-"]


def _languages(paths: Iterable[str]) -> frozenset[str | None]:
    return frozenset(map(language_of, paths))
