"""A past commit, done or undone, with nothing left in it that tells which of the two it is."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from ast_grep_py import SgNode

from sayso import syntax
from sayso.checks.kinds import is_test_side
from sayso.git import Change, Entry, Tree
from sayso.syntax.parse import Source, is_comment, parse, parts

_RELEASE_NOTES = re.compile(
    r"(.*/)?((change(s|log)|history|news|releases?([-_]?notes)?|whats_?new|todo|bugs"
    r"|known[-_]issues|변경[-_ ]?(사항|이력|내역))([-_.][\w.-]*)?(\.(md|rst|txt|adoc))"
    r"|change(s|log)|history|news|todo|bugs"
    r"|(\.changeset|change(s|log)\.d|newsfragments|release-?notes)/.*)",
    re.IGNORECASE,
)
# In a name or a string, where they cannot be taken out.
_TELLING = re.compile(
    r"(?<![a-z])((?i:(bug|hot)?fix(e[sd]|me)?|bugs?|regression|work_?around|cve|ghsa)(?![a-z])"
    r"|(?i:issues?|gh)[-_/ #]?\d)|(?<=[a-z])(Fix|Bug|Workaround)(?![a-z])|(?<!디)버그"
)


@dataclass(frozen=True)
class FileVersions:
    """One file, before and after the commit."""

    path: str
    before: str
    after: str


@dataclass(frozen=True)
class _Prose:
    start: int
    text: str
    filler: str = ""  # what has to stand there in its absence


def bare(path: str, before: str, after: str) -> FileVersions | None:
    """Without tests, and without the comments that only one side has. None if it does not parse."""
    one, other = (parse(path, syntax.with_tests_from(path, text, "")) for text in (before, after))
    if one is None or other is None:
        return None
    lines = one.text.split("\n"), other.text.split("\n")
    hunks = list(SequenceMatcher(None, *lines).get_grouped_opcodes(1))
    old = list(_prose(one, [range(hunk[0][1], hunk[-1][2]) for hunk in hunks]))
    new = list(_prose(other, [range(hunk[0][3], hunk[-1][4]) for hunk in hunks]))
    had, has = (Counter(each.text for each in side) for side in (old, new))
    gone = (had - has) + (has - had)
    return FileVersions(
        path,
        _without(one.text, [each for each in old if each.text in gone]),
        _without(other.text, [each for each in new if each.text in gone]),
    )


def tells(lines: Sequence[str]) -> bool:
    return any(map(_TELLING.search, lines))


def staged(setting: Tree, edits: Sequence[FileVersions], *, undone: bool) -> Change:
    """The edits in `setting`, which is the tree that they lead to, as it was committed.

    A fix's test may be committed before the fix, so no case keeps any test.
    """
    hidden: dict[str, Entry | None] = {
        path: None
        for path in setting.entries
        if is_test_side(path, setting) or _RELEASE_NOTES.fullmatch(path)
    }

    def with_texts(texts: dict[str, str]) -> Tree:
        stored = {p: setting.store(t.encode(), setting.entries[p].mode) for p, t in texts.items()}
        return setting.with_entries(hidden | stored)

    before = with_texts({edit.path: edit.before for edit in edits})
    after = with_texts({edit.path: edit.after for edit in edits})
    return Change(after, before, "") if undone else Change(before, after, "")


def _prose(source: Source, hunks: Sequence[range]) -> Iterator[_Prose]:
    """The comments and docstrings that reach into these lines, the last first."""
    pending = [source.root]
    while pending:
        node = pending.pop()
        span, kind = node.range(), node.kind()
        if not any(span.start.line < hunk.stop and hunk.start <= span.end.line for hunk in hunks):
            continue
        if is_comment(kind):
            yield _Prose(span.start.index, node.text().rstrip("\n"))
        elif source.language == "python" and _is_docstring(node):
            yield _Prose(span.start.index, node.text(), "..." * (len(parts(node.parent())) == 1))
        else:
            pending += node.named_children()


def _is_docstring(node: SgNode) -> bool:
    return node.kind() == "expression_statement" and [p.kind() for p in parts(node)] == ["string"]


def _without(text: str, last_first: Sequence[_Prose]) -> str:
    for each in last_first:
        before, after = text[: each.start], text[each.start + len(each.text) :]
        if each.filler or after.lstrip(" \t")[:1] not in ("\n", ""):
            joins = before[-1:].isalnum() and after[:1].isalnum()
            text = before + (each.filler or " " * joins) + after
        else:
            before, after = before.rstrip(" \t"), after.lstrip(" \t")
            text = before + (after[1:] if before[-1:] in ("\n", "") else after)
    return text
