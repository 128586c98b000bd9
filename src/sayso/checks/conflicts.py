"""Conflict markers that a merge, a rebase or a stash left in the change."""

import re
from collections.abc import Iterator

from sayso.checks.context import Context
from sayso.checks.kinds import Kind
from sayso.git import FileChange
from sayso.report import Finding, Result, advisory, blocking, count, result

NAME = "conflicts"
_START = re.compile(r"<{7,} (.+)")
_END = re.compile(r">{7,} ")
# What git and Jujutsu call the first side. Prompts for models use the same marks with other words.
_FIRST_SIDE = re.compile(
    r"(HEAD|ours|Updated upstream|Stash base|[0-9a-f]{7,64}|[Cc]onflict \d+ of)\b"
)
_FENCE = re.compile(r"\s*(```|~~~)")


def check(context: Context) -> Result:
    marked = [file for file in context.readable if b"<<<<<<< " in file.new_bytes]
    unmerged = context.change.unmerged() if marked else set()
    findings = [
        finding
        for file in marked
        if (finding := _finding(file, context.kinds[file.path], file.path in unmerged))
    ]
    if not findings:
        return Result()
    return result(NAME, f"conflict markers in {count(len(findings), 'file')}", findings)


def _finding(file: FileChange, kind: Kind, unmerged: bool) -> Finding | None:
    added = {number for number, _ in file.added()}
    starts = [start for start in conflicts(file.new_text) if start[0] in added]
    if not starts:
        return None
    # A test or a page about merging holds markers on purpose.
    real = [
        (number, line)
        for number, line, fenced in starts
        if _FIRST_SIDE.match(line.lstrip("< ")) and kind is not Kind.TEST
        if not (fenced and kind is Kind.PROSE)
    ]
    number, line = real[0] if real else starts[0][:2]
    message = f"{file.path} holds conflict markers. Resolve the conflict."
    found = advisory(
        NAME, "conflict-markers", message, path=file.path, line=number, evidence=line, subject=line
    )
    if real or unmerged:
        return blocking(found)
    return found if _FIRST_SIDE.match(line.lstrip("< ")) else None


def conflicts(text: str) -> Iterator[tuple[int, str, bool]]:
    """The first line of each whole conflict: its number, its text, and if it is in a code fence."""
    start, fenced = None, False
    for number, line in enumerate(text.split("\n"), 1):
        if _START.match(line):
            start = (number, line.rstrip(), fenced)
        elif start and _END.match(line):
            yield start
            start = None
        elif not start and _FENCE.match(line):
            fenced = not fenced
