"""Looking a reviewer's findings up in the files. No I/O but `ReviewInput.read`."""

import posixpath
import re
from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from msgspec.structs import replace

from sayso.git.change import lines_of
from sayso.mask import MARKER, mask
from sayso.panel.diff import Shown
from sayso.panel.reply import RawFinding
from sayso.panel.review_input import ReviewInput
from sayso.report import Finding, Proof, Severity, demoted

UNSUPPORTED, PRE_EXISTING = "unsupported", "pre-existing"
NEAR_LINES = 3
MAX_LINE = 500  # characters of a quoted line that are kept
_ITEMS = re.compile(r"requirements|correctness|security|regressions|scope|project-\d+")
# What a model copies along with a line: the diff's sign, or a line number.
_GUTTER = re.compile(r"^(?:[+-]|\s*\d+\s*[:|\t→])", re.MULTILINE)
# A model may give the path in its own copy, or with the diff's "a/" or "b/". By its first folder:
_PREFIXES = {"": 40, "..": 40, "a": 2, "b": 2}  # how many of its tails to try
_ELLIPSIS = re.compile(r"\.\.\.|…")
_FUNCTION = re.compile(r"(function|method|constructor)_(definition|declaration|item|expression)")


@dataclass(frozen=True)
class QuotedLines:
    lines: range  # that the quote covers
    old: bool  # on the base's side


def ground(
    raw: RawFinding, reviewer: str, reviewed: ReviewInput, *, has_requirements: bool
) -> Finding:
    """The finding at its true place. One that the files do not bear out is set aside."""
    file = _file(raw.path, raw.quote, reviewed)
    place = locate(raw.quote, file, raw.line) if file else None
    finding = _at(raw, reviewer, file, place) if file and place else _finding(raw, reviewer, file)
    # Work that was asked for and not done lies in untouched code, or in none.
    undone = has_requirements and (raw.item == "requirements" or not raw.path)
    if why := _why_unsupported(raw, file, place, undone):
        return _aside(finding, UNSUPPORTED, why)
    if undone or _is_changed(file, place, reviewed) or _in_the_diff(raw.cause, reviewed):
        return finding
    return _aside(finding, PRE_EXISTING, "the change did not touch this code")


def _why_unsupported(
    raw: RawFinding, file: Shown | None, place: QuotedLines | None, undone: bool
) -> str:
    if not raw.message:
        return "it gives no reason"
    if file is None and (raw.quote or not undone):
        return "it cites no file that exists"
    if raw.quote and place is None:
        return "its quote is not in that file"
    masked = MARKER in raw.message or (MARKER in raw.quote and not raw.repro)
    return "it rests on text that sayso masked" if masked else ""


def locate(quote: str, file: Shown, near: int | None = None) -> QuotedLines | None:
    """Where a quote stands, whatever its spacing: on a changed line if it can, and nearest."""
    for spelling in _spellings(mask(quote)):
        places = [QuotedLines(lines, False) for lines in _occurrences(spelling, file.new)]
        removed = (at for at in _occurrences(spelling, file.old) if not file.removed.isdisjoint(at))
        places += [QuotedLines(lines, True) for lines in removed]
        if places:
            return min(places, key=lambda place: _distance(place, file, near))
    return None


def _distance(place: QuotedLines, file: Shown, near: int | None) -> tuple[bool, bool, bool, int]:
    untouched = not place.old and file.added.isdisjoint(place.lines)
    return near not in place.lines, untouched, place.old, abs(place.lines[0] - (near or 0))


def _spellings(quote: str) -> Iterator[str]:
    yield quote
    bare = re.sub(r"\A```\w*\n|\n```\Z|\A`|`\Z", "", quote)
    yield _GUTTER.sub("", bare)
    for other_side in "-+":
        one_side = (line for line in lines_of(bare) if not line.startswith(other_side))
        yield _GUTTER.sub("", "\n".join(one_side))


def _occurrences(quote: str, lines: Sequence[str]) -> Iterator[range]:
    packed = ["".join(line.split()) for line in lines]
    ends, text = list(accumulate(map(len, packed))), "".join(packed)
    whole = "".join(quote.split())
    first, *rest = [*filter(None, [whole] if whole in text else _ELLIPSIS.split(whole))] or [""]
    start = text.find(first) if first else -1
    for _ in range(1000):
        end = start + len(first)
        for stretch in rest:
            if (end := text.find(stretch, end)) < 0:
                return
            end += len(stretch)
        if start < 0:
            return
        yield range(bisect_right(ends, start) + 1, bisect_right(ends, end - 1) + 2)
        start = text.find(first, start + 1)


def _file(cited: str, quote: str, reviewed: ReviewInput) -> Shown | None:
    if not cited:
        return next((file for file in reviewed.changed.values() if locate(quote, file)), None)
    path = posixpath.normpath(re.sub(r":\d+(-\d+)?$", "", cited).replace("\\", "/"))
    folders = path.split("/")
    tails = (
        "/".join(folders[at:]) for at in range(min(len(folders), _PREFIXES.get(folders[0], 1)))
    )
    longer = [file for name, file in reviewed.changed.items() if name.endswith(f"/{path}")]
    only = longer[0] if len(longer) == 1 else None
    return next(filter(None, map(reviewed.read, [cited, *tails])), only)


def _is_changed(file: Shown | None, place: QuotedLines | None, reviewed: ReviewInput) -> bool:
    """Whether the change edited these lines, the function that holds them, or their neighbours."""
    if file is None or file.path not in reviewed.changed:
        return False
    if place is None or place.old or not file.touched.isdisjoint(place.lines):
        return True
    return not file.touched.isdisjoint(_surroundings(file, place.lines))


def _surroundings(file: Shown, lines: range) -> Collection[int]:
    from sayso.syntax.parse import parse, walk  # slow to load, and seldom needed

    source = parse(file.path, "\n".join(file.new))
    for node, kind in walk(source.root) if source else ():
        if kind in ("arrow_function", "decorated_definition") or _FUNCTION.fullmatch(kind):
            span = range(node.range().start.line + 1, node.range().end.line + 2)
            if lines[0] in span:
                return span
    return range(lines[0] - NEAR_LINES, lines[-1] + NEAR_LINES + 1)


def _in_the_diff(quote: str, reviewed: ReviewInput) -> bool:
    places = ((file, locate(quote, file)) for file in reviewed.changed.values() if quote)
    return any(at and (at.old or not file.added.isdisjoint(at.lines)) for file, at in places)


def _finding(raw: RawFinding, reviewer: str, file: Shown | None, subject: str = "") -> Finding:
    return Finding(
        source=reviewer,
        reviewers=(reviewer,),
        rule=raw.item if _ITEMS.fullmatch(raw.item) else "review",
        severity=Severity.BLOCKING if raw.blocking else Severity.ADVISORY,
        path=file.path if file else raw.path or None,
        line=raw.line if file else None,
        message=raw.message or "(no message)",
        evidence=raw.quote,
        subject=subject,
        repro=raw.repro,
    )


def _at(raw: RawFinding, reviewer: str, file: Shown, place: QuotedLines) -> Finding:
    side, line = file.old if place.old else file.new, raw.line or 0
    if line not in place.lines or not side[line - 1].strip():
        line = place.lines[0]
    subject = " ".join(side[line - 1].split())[:MAX_LINE]
    # Equal lines of one file are told apart by their order, which outlasts a line number.
    if twins := sum(" ".join(other.split()) == subject for other in side[: line - 1]):
        subject += f" ({twins + 1})"
    quote = "\n".join(side[number - 1].strip()[:MAX_LINE] for number in place.lines[:10])
    note = "on a line that the change removes" if place.old else ""
    finding = _finding(raw, reviewer, file, subject)
    return replace(finding, line=line, proof=Proof.QUOTED, quote=quote, evidence=quote, note=note)


def _aside(finding: Finding, mark: str, why: str) -> Finding:
    return demoted(replace(finding, rule=mark), f"{mark}: {why}")
