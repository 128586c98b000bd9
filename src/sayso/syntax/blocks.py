"""A source file as its named parts, each with the names that it uses."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from ast_grep_py import SgNode

from sayso.syntax.names import mentioned
from sayso.syntax.parse import first_field, is_identifier, parse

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
    return (
        tuple(replace(b, uses=frozenset(uses)) for b, uses in _found(source.root)) if source else ()
    )


def _found(root: SgNode) -> list[tuple[Block, set[str]]]:
    found = []
    pending: list[tuple[SgNode, set[str]]] = [(root, set())]
    while pending:
        node, uses = pending.pop()
        own = node.field("definition") or node
        name, is_value = _name(own), own.kind().endswith(_VALUES)
        value = (first_field(own, "value", "right") or own) if is_value else own
        is_function = bool(re.search("function|method", value.kind()))
        if name:
            span, uses = node.range(), set()
            lines = range(span.start.line + 1, span.end.line + 2)
            found.append((Block(name, lines, is_function), uses))
        if (name if is_value else is_function) or is_identifier(node.kind()):
            uses.update(mentioned(node))
        else:
            pending += [(child, uses) for child in reversed(own.named_children())]
    return found


def _name(node: SgNode) -> str:
    if not node.kind().endswith(_KINDS):
        return ""
    named = first_field(node, "name", "left", "key")
    named = named and (named.field("property") or named)  # as in `exports.name = ...`
    name = named.text() if named and is_identifier(named.kind()) else ""
    return "" if name in _IMPLICIT or name.startswith("__") else name
