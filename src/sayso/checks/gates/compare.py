"""Which of the head's diagnostics the base did not have, wherever the code has moved since."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import NamedTuple

from sayso.checks.gates.diagnostics import Diagnostic
from sayso.checks.places import lines_now
from sayso.git import Change, Tree

_RULE = re.compile(r"\b[A-Z]{1,4}\d{3,5}\b|(?<=\[)[\w-]+(?=\]$)|(?<= )@?[\w-]+/[\w/-]+$")
# What differs in one message from tree to tree: counts and lines, and the folders of paths.
_VARYING = re.compile(r"\b\d+\b|[^\s'\"`(]*/")


class Difference(NamedTuple):
    new: list[Diagnostic]
    gone: int  # how many of the base's the head lacks


class _Facts(NamedTuple):
    """Of a diagnostic, in the head's terms."""

    path: str
    line: int
    message: str
    rule: str
    source: str  # the text of its line


# From the closest match to the loosest. Each diagnostic of the base excuses one of the head.
_MATCHES: tuple[Callable[[_Facts], Hashable], ...] = (
    lambda it: (it.path, it.message, it.line),
    lambda it: (it.path, it.message, it.source),
    lambda it: (it.path, it.rule, it.line),  # its message names something that was renamed
    lambda it: (it.path, it.rule, it.source or it.line),
    lambda it: (it.source or it.path, it.message),  # its code moved to another file
    lambda it: (it.path, it.message),  # its line was edited
)


def difference(
    before: Sequence[Diagnostic], after: Sequence[Diagnostic], change: Change
) -> Difference:
    renamed = {file.old_path: file.path for file in change.files if file.old}
    old_source, new_source = sources(change.base, before), sources(change.head, after)

    def moved(each: Diagnostic) -> _Facts:
        line = lines_now(each.path, each.line, change).start if each.path in renamed else each.line
        return _facts(each, renamed.get(each.path, each.path), each.line and line, old_source(each))

    old = list(map(moved, before))
    new = [(_facts(each, each.path, each.line, new_source(each)), each) for each in after]
    for key in _MATCHES:
        waiting: defaultdict[Hashable, list[_Facts]] = defaultdict(list)
        for facts in old:
            waiting[key(facts)].append(facts)
        new = [pair for pair in new if not (waiting[key(pair[0])] and waiting[key(pair[0])].pop())]
        old = [facts for group in waiting.values() for facts in group]
    return Difference([each for _, each in new], len(old))


def plain_message(diagnostic: Diagnostic) -> str:
    return _VARYING.sub("", diagnostic.message)


def sources(tree: Tree, diagnostics: Sequence[Diagnostic]) -> Callable[[Diagnostic], str]:
    """Gives the text of a diagnostic's line."""
    tree.preload({each.path for each in diagnostics})
    lines = cache(lambda path: tree.text(path).split("\n"))
    return lambda each: "".join(lines(each.path)[each.line - 1 : each.line]).strip()


def _facts(each: Diagnostic, path: str, line: int, source: str) -> _Facts:
    message, rule = plain_message(each), _RULE.search(each.message)
    return _Facts(path, line, message, rule[0] if rule else message, source)
