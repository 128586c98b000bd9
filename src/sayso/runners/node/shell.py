"""A line of shell, as the commands that it runs one after another."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ast_grep_py import SgNode, SgRoot

# A longer line is one opaque command. This also bounds the depth of its syntax tree.
MAX_LENGTH = 2000
_SEPARATORS = {"&&", ";", "(", ")", "comment"}


@dataclass(frozen=True)
class ScriptCommand:
    words: tuple[str, ...]  # as written, with their quotes and globs
    tail: str = ""  # the redirections, pipe or `|| fallback` that follow


@dataclass(frozen=True)
class Subshell:
    commands: tuple["ScriptCommand | Subshell", ...]


def parse(line: str) -> list[ScriptCommand | Subshell]:
    """Conditions, loops and background jobs are kept whole, as one command for `eval`."""
    if len(line) <= MAX_LENGTH:
        root = SgRoot(line, "bash").root()
        if not root.find(kind="ERROR") and all(part.kind() != "&" for part in root.children()):
            return list(_commands(root))
    return [_opaque(line)]


def unquote(word: str) -> str:
    try:
        return "".join(shlex.split(word))
    except ValueError:
        return word


def _commands(node: SgNode) -> Iterator[ScriptCommand | Subshell]:
    kind, parts = node.kind(), node.children()
    if kind in ("command", "declaration_command", "unset_command"):
        yield ScriptCommand(tuple(part.text() for part in parts))
    elif kind == "variable_assignment":
        yield ScriptCommand(("export", node.text()))
    elif kind in ("pipeline", "redirected_statement") or any(p.kind() == "||" for p in parts):
        # The grammar nests `a && b | c` as `(a && b) | c`, so the rest belongs to the last one.
        found = list(_commands(parts[0]))
        if found and isinstance(last := found.pop(), ScriptCommand):
            yield from found
            yield replace(last, tail=last.tail + node.text()[len(parts[0].text()) :])
        else:
            yield _opaque(node.text())
    elif kind in ("program", "list", "subshell"):
        found = [c for part in parts if part.kind() not in _SEPARATORS for c in _commands(part)]
        yield from [Subshell(tuple(found))] if kind == "subshell" else found
    else:
        yield _opaque(node.text())


def _opaque(text: str) -> ScriptCommand:
    return ScriptCommand(("eval", shlex.quote(text)))
