"""A source file as its named parts, each with the names that it uses."""

from dataclasses import dataclass
from functools import lru_cache

from ast_grep_py import SgNode

from sayso.syntax.names import mentioned
from sayso.syntax.parse import is_identifier, parse

_KINDS = ("_definition", "_declaration", "_declarator", "_item", "_spec", "assignment")
# A caller names the class, and not one of these.
_IMPLICIT = ("constructor", "setUp", "setUpClass", "setup_method")


@dataclass(frozen=True)
class Block:
    """A function, a method, a type, or a variable outside any function."""

    name: str
    lines: range  # from 1, decorators included
    uses: frozenset[str]  # outside the blocks that it holds


@lru_cache(maxsize=64)
def blocks(path: str, text: str) -> tuple[Block, ...]:
    """A class comes before its members. None are found in an unknown language."""
    source = parse(path, text)
    found: list[tuple[str, range, set[str]]] = []
    pending: list[tuple[SgNode, set[str]]] = [(source.root, set())] if source else []
    while pending:
        node, uses = pending.pop()
        own = node.field("definition") or node
        if name := _name(own):
            span, uses = node.range(), set()
            found.append((name, range(span.start.line + 1, span.end.line + 2), uses))
        is_function = any(word in own.kind() for word in ("function", "method", "declarator"))
        if is_function or is_identifier(node.kind()):
            uses.update(mentioned(node))
        else:
            pending += [(child, uses) for child in reversed(own.named_children())]
    return tuple(Block(name, lines, frozenset(uses)) for name, lines, uses in found)


def _name(node: SgNode) -> str:
    if not node.kind().endswith(_KINDS):
        return ""
    named = node.field("name") or node.field("left")
    name = named.text() if named and is_identifier(named.kind()) else ""
    return "" if name in _IMPLICIT or name.startswith("__") else name
