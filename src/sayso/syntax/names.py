"""The names that a file mentions, those that it defines, and its named parts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from ast_grep_py import SgNode

from sayso.syntax.dialects import DIALECTS
from sayso.syntax.parse import first_field, is_comment, is_identifier, parse, parts, walk

_WORD = re.compile(r"[^\W\d]\w*")
_NAMED = re.compile(
    r"_(?:definition|declaration|declarator|item|signature|spec|elem|variant|constant|parameter"
    r"|alias|assignment)$|^(?:function_expression|class)$"
)
# The field that holds what is defined, where that is not "name".
_FIELDS = {
    "assignment": "left",
    "assignment_expression": "left",
    "type_alias_statement": "left",
    "field_definition": "property",
    "pair": "key",
    "arrow_function": "parameter",
    "parameter": "pattern",
    "required_parameter": "pattern",
    "optional_parameter": "pattern",
    "export_specifier": "alias",
}
_LISTS = frozenset({"parameters", "formal_parameters", "lambda_parameters", "enum_body"})
_MEMBERS = {"attribute": "attribute", "member_expression": "property"}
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


def identifiers(path: str, text: str) -> frozenset[str]:
    """Every identifier outside comments; every word, in an unknown language."""
    source = parse(path, text)
    if source is None:
        return frozenset(_WORD.findall(text))
    if source.language in DIALECTS:
        return mentioned(source.root)
    leaves = (n for n, kind in walk(source.root) if n.is_named_leaf() and not is_comment(kind))
    return frozenset(word for leaf in leaves for word in _WORD.findall(leaf.text()))


def mentioned(*nodes: SgNode) -> frozenset[str]:
    return frozenset(node.text() for node, kind in walk(*nodes) if is_identifier(kind))


def defined_names(path: str, text: str) -> frozenset[str]:
    """Functions, classes, methods, types, constants, fields and parameters; no local variable."""
    source = parse(path, text)
    if source is None:
        return frozenset()
    names: set[str] = set()
    pending = [(source.root, False)]
    while pending:
        node, local = pending.pop()
        kind = node.kind()
        for target in _targets(node, kind):
            is_variable = kind in ("assignment", "assignment_expression", "variable_declarator")
            names.update(_bound(target, members_only=local and is_variable))
        local = (local or "function" in kind or "method" in kind) and "class" not in kind
        pending += [(child, local) for child in node.named_children()]
    return frozenset(names - {"self", "cls", "_"})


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
        value = (first_field(own, "value", "right") or own) if is_value else own
        is_function = bool(re.search("function|method", value.kind()))
        if name := _name(own):
            span, uses = node.range(), set()
            lines = range(span.start.line + 1, span.end.line + 2)
            found.append((Block(name, lines, is_function), uses))
        if (name if is_value else is_function) or is_identifier(node.kind()):
            uses.update(mentioned(node))
        else:
            pending += [(child, uses) for child in reversed(own.named_children())]
    return tuple(replace(block, uses=frozenset(uses)) for block, uses in found)


def _name(node: SgNode) -> str:
    if not node.kind().endswith(_KINDS):
        return ""
    named = first_field(node, "name", "left", "key")
    named = named and (named.field("property") or named)  # as in `exports.name = ...`
    name = named.text() if named and is_identifier(named.kind()) else ""
    return "" if name in _IMPLICIT or name.startswith("__") else name


def _targets(node: SgNode, kind: str) -> list[SgNode]:
    if kind in _FIELDS:
        return node.field_children(_FIELDS[kind])
    if kind in _LISTS:
        return parts(node)
    return node.field_children("name") if _NAMED.search(kind) and kind != "import_spec" else []


def _bound(target: SgNode, members_only: bool) -> Iterator[str]:
    pending = [target]
    while pending:
        node = pending.pop()
        kind = node.kind()
        if is_identifier(kind):
            if not members_only:
                yield node.text()
        elif kind in _MEMBERS:
            yield from (member.text() for member in node.field_children(_MEMBERS[kind]))
        elif kind in ("typed_parameter", "type") or kind.endswith("assignment_pattern"):
            pending += parts(node)[:1]
        elif "pattern" in kind:
            pending += parts(node)
