"""A source file as its named parts, each with the names that it uses."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from ast_grep_py import SgNode

from sayso.syntax.names import mentioned
from sayso.syntax.parse import is_identifier, parse

_VALUES = ("_declarator", "assignment", "assignment_expression", "pair")
_KINDS = ("_definition", "_declaration", "_item", "_spec", *_VALUES)
# A caller names what holds one of these.
_IMPLICIT = ("constructor", "exports", "setUp", "setUpClass", "setup_method")


@dataclass(frozen=True)
class Block:
    """A function, a method, a type, or a variable outside any function."""

    name: str
    lines: range  # from 1, decorators included
    is_function: bool
    uses: frozenset[str] = frozenset()  # outside the blocks that it holds


@lru_cache(maxsize=64)
def blocks(path: str, text: str) -> tuple[Block, ...]:
    """A class comes before its members. None are found in an unknown language."""
    source = parse(path, text)
    found: list[tuple[Block, set[str]]] = []
    pending: list[tuple[SgNode, set[str]]] = [(source.root, set())] if source else []
    while pending:
        node, uses = pending.pop()
        own = node.field("definition") or node
        is_value = own.kind().endswith(_VALUES)
        value = (own.field("value") or own.field("right") or own) if is_value else own
        is_function = bool(re.search("function|method", value.kind()))
        if name := _name(own):
            span, uses = node.range(), set()
            lines = range(span.start.line + 1, span.end.line + 2)
            found.append((Block(name, lines, is_function), uses))
        if (name and is_value) or (is_function and not is_value) or is_identifier(node.kind()):
            uses.update(mentioned(node))
        else:
            pending += [(child, uses) for child in reversed(own.named_children())]
    return tuple(replace(block, uses=frozenset(uses)) for block, uses in found)


def _name(node: SgNode) -> str:
    if not node.kind().endswith(_KINDS):
        return ""
    named = node.field("name") or node.field("left") or node.field("key")
    named = named and (named.field("property") or named)  # as in `exports.name = ...`
    name = named.text() if named and is_identifier(named.kind()) else ""
    return "" if name in _IMPLICIT or name.startswith("__") else name
