"""New suppressions and swallowed errors. Honest code has many, so they make one note."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from sayso import languages
from sayso.checks.lines import quote
from sayso.checks.shortcuts.model import NAME, added_code
from sayso.git import Change, FileChange
from sayso.report import Finding, advisory, count
from sayso.syntax.branches import swallowed_errors

_SHOWN = 8
Place = tuple[str, int, str]  # a path, a line's number, and its text


def find(change: Change, source: Sequence[FileChange]) -> Iterator[Finding]:
    found = {
        "suppression": _suppressions(change, source),
        "swallowed error": [place for file in source for place in _swallowed(file)],
    }
    if places := [place for each in found.values() for place in each]:
        what = " and ".join(count(len(each), noun) for noun, each in found.items() if each)
        shown = [f"{path}:{number}  {quote(line)}" for path, number, line in places[:_SHOWN]]
        path, number, _ = places[0]
        yield advisory(
            NAME,
            "suppressions",
            f"The change adds {what}.",
            path=path,
            line=number,
            evidence="\n".join(shown if places[1:] else [quote(places[0][2])]),
            subject="suppressions",
        )


def _mark(path: str, line: str) -> str:
    pattern = languages.of(path).suppressions
    found = re.search(pattern, line) if pattern else None
    return re.sub(r"\W", "", found[0]) if found else ""


def _suppressions(change: Change, source: Sequence[FileChange]) -> list[Place]:
    """Without those on lines that were only moved, or edited."""
    added = [(f, n, x) for f in source for n, x in added_code(f).items() if _mark(f.path, x)]
    removed = [(f, x.strip()) for f in (change.files if added else ()) for _, x in f.removed()]
    moved = {line for _, line in removed}
    edited = Counter((f.path, _mark(f.path, line)) for f, line in removed)
    places = []
    for file, number, line in sorted(added, key=lambda each: each[2].strip() not in moved):
        edited[key := (file.path, _mark(file.path, line))] -= 1
        if edited[key] < 0 and line.strip() not in moved:
            places.append((file.path, number, line))
    return places


def _swallowed(file: FileChange) -> list[Place]:
    added = added_code(file)
    if not any(re.search(r"except|catch|suppress|\bpass\b", line) for line in added.values()):
        return []
    now = swallowed_errors(file.path, file.new_text)
    new = [number for number in now if number in added or number + 1 in added]
    more = len(now) - len(swallowed_errors(file.old_path, file.old_text)) if new else 0
    lines = file.new_text.split("\n")
    return [(file.path, number, lines[number - 1]) for number in new[: max(more, 0)]]
