"""Conflict markers that a merge, a rebase or a stash left in the change."""

import re
from collections.abc import Iterator

from sayso.checks.context import Context
from sayso.checks.kinds import FileKind
from sayso.git import FileChange
from sayso.report import Finding, Result, advisory, blocking, count, result

NAME = "conflicts"
# Tools name a side by its branch or commit. Prompts use the same marks with other words.
_MARKER = re.compile(
    r"(?:<{7,}|>{7}) (?!(?i:search|replace|find|original|updated|old|new)$)"
    r"(?:HEAD\b.*|[\w./@:+-]*[a-z\d][\w./@:+-]*|[0-9a-f]{7,64}\b.*"
    r"|Updated upstream|Stash(?:ed changes| base)|Temporary merge branch \d|[Cc]onflict \d+ of.*)"
)
_MARK = re.compile(rb"<<<<<<< |>>>>>>> ")
_FENCE = re.compile(r"\s*(```|~~~)")


def check(context: Context) -> Result:
    marked = [file for file in context.readable if _MARK.search(file.new_bytes)]
    unmerged = context.change.unmerged() if marked else set()
    findings = [
        finding
        for file in marked
        if (finding := _finding(file, context.kinds[file.path], file.path in unmerged))
    ]
    if not findings:
        return Result()
    return result(NAME, f"conflict markers in {count(len(findings), 'file')}", findings)


def _finding(file: FileChange, kind: FileKind, unmerged: bool) -> Finding | None:
    added = {number for number, _ in file.added()}
    found = [each for each in markers(file.new_text, any_name=unmerged) if each[0] in added]
    if not found:
        return None
    real = [(number, line) for number, line, fenced in found if not _on_purpose(kind, fenced)]
    number, line = real[0] if real else found[0][:2]
    message = f"{file.path} holds conflict markers. Resolve the conflict."
    note = advisory(
        NAME, "conflict-markers", message, path=file.path, line=number, evidence=line, subject=line
    )
    return blocking(note) if real or unmerged else note


def _on_purpose(kind: FileKind, fenced: bool) -> bool:
    """As in a test, or a page about merging."""
    return kind is FileKind.TEST or (fenced and kind is FileKind.PROSE)


def markers(text: str, *, any_name: bool = False) -> Iterator[tuple[int, str, bool]]:
    """Each line that starts or ends a conflict: its number, its text, and if it is in a code fence.

    One is enough, since people who resolve a conflict by hand often leave one behind. A lone end
    after deeply quoted mail is none.
    """
    fenced, is_open = False, False
    is_mail = "\n>>>>>> " in text
    for number, line in enumerate(map(str.rstrip, text.split("\n")), 1):
        starts = line.startswith("<<<<<<<")
        if (_MARKER.fullmatch(line) and (starts or not is_mail)) or (starts and any_name):
            yield number, line, fenced
            is_open = starts
        elif not is_open and _FENCE.match(line):
            fenced = not fenced
