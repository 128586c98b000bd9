"""A syntax tree as a list of tokens that formatting does not change.

The list holds the tree's structure, so that indentation and precedence count, and parentheses
need not.
"""

import hashlib
import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from ast_grep_py import SgNode

from sayso.syntax.comments import Comments
from sayso.syntax.parse import Source, is_comment, parts, text_of

BROKEN = "\0broken"

Item = SgNode | str
# These hold text that none of their children does.
_WHOLE = frozenset({"format_specifier", "raw_string_literal", "string_literal", "template_type"})
_TUPLES = frozenset({"tuple", "expression_list", "pattern_list", "tuple_pattern"})
_LONE_COMMA_MATTERS = _TUPLES | {
    "subscript",
    "expression_statement",
    "tuple_expression",
    "tuple_type",
    "token_tree",
    "case_clause",
}
_OPTIONAL_PARENTHESES = _TUPLES | {"import_from_statement", "with_clause"}
_LOOPS = frozenset({"for_statement", "for_clause"})
_MEMBER_LISTS = frozenset({"object_type", "interface_body"})
_ESCAPE = re.compile(r"""\\(['"])|(\\.)""", re.DOTALL)


def fingerprint(words: Iterable[str]) -> str:
    return hashlib.blake2b("\0".join(words).encode(), digest_size=12).hexdigest()


def tokens(source: Source, nodes: Sequence[SgNode], omit: Collection[SgNode] = ()) -> Iterator[str]:
    """The tokens of the nodes. `BROKEN` is among them wherever the text does not parse."""
    comments = Comments(source)
    pending: list[Item] = list(reversed(nodes))
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            yield node
            continue
        if omit and node in omit:
            continue
        kind = node.kind()
        if kind == "ERROR":
            yield from (BROKEN, node.text())
        elif is_comment(kind):
            if comments.does_something(node.text()):
                yield node.text().strip()
        elif kind in _WHOLE or not (children := node.children()):
            if kind == "}":
                comments.end_block()
            yield from _leaf(node, kind, node is source.root)
        else:
            pending += reversed(_branch(source.language, node, kind, children))


def is_docstring(statement: SgNode) -> bool:
    inner = statement.children() if statement.kind() == "expression_statement" else []
    if len(inner) != 1 or inner[0].kind() != "string":
        return False
    return text_of(inner[0].child(0)).lower().rstrip("'\"") in ("", "r", "u")


def _leaf(node: SgNode, kind: str, is_root: bool) -> list[str]:
    if is_root:
        return [f"({kind}", ")"]
    if kind == "line_continuation":
        return []
    if kind == "jsx_text":
        return (
            re.sub(r"(?<!\s)\s*\n\s*", "\n", node.text()).strip("\n").replace(" ", "\n").split("\n")
        )
    return [node.text() or BROKEN]  # the parser fills a gap with an empty node


def _branch(language: str, node: SgNode, kind: str, children: list[SgNode]) -> list[Item]:
    if kind == "string":
        return _string(language, node, children)
    if kind == "parenthesized_expression" and _only_wraps(language, node):
        return [c for c in children if c.kind() not in ("(", ")") or not c.text()]
    if kind == "formal_parameters" and language == "javascript":
        inner = parts(node)
        if len(inner) == 1 and inner[0].text().isidentifier() and children[-1].text():
            return [inner[0].text()]  # `(x) => x` is `x => x`
    marks: list[Item] = []
    if language == "python" and kind in ("module", "block"):
        marks = [] if _aligned(node, kind) else [BROKEN]
        children = [c for c in children if not is_docstring(c) or ">>>" in c.text()]
    label = "tuple" if kind in _TUPLES else kind
    return [f"({label}", *marks, *_without_style(language, kind, children), ")"]


def _without_style(language: str, kind: str, children: list[SgNode]) -> list[SgNode]:
    kinds = [child.kind() for child in children]
    optional: set[str] = set()
    if language in ("python", "javascript", "go") and kind not in _LOOPS:
        optional = {";", "empty_statement"}
    if language == "python" and kind in _OPTIONAL_PARENTHESES:
        optional = {"(", ")"}
    elif kind in _MEMBER_LISTS:
        optional = {";", ","}
    trailing = None
    if "," in kinds and not (kind in _LONE_COMMA_MATTERS and kinds.count(",") == 1):
        at = len(kinds) - 1 - kinds[::-1].index(",")
        is_last = all(k in (")", "]", "}", ">", ";") or is_comment(k) for k in kinds[at + 1 :])
        if is_last and kinds[at - 1] not in (",", "["):  # `[1,,]` has a hole
            trailing = at
    return [
        child
        for at, child in enumerate(children)
        if at != trailing and (kinds[at] not in optional or not child.text())
    ]


def _only_wraps(language: str, node: SgNode) -> bool:
    inner = parts(node)
    if len(inner) != 1:
        return False
    if language == "rust":
        return inner[0].kind() != "field_expression"  # `(a.b)()` calls a field, not a method
    is_chain = inner[0].kind() in ("member_expression", "call_expression", "subscript_expression")
    if language == "javascript" and is_chain and "?." in inner[0].text():
        return text_of(node.next())[:1] not in (".", "[", "(")  # these end the optional chain
    return True


def _string(language: str, node: SgNode, children: list[SgNode]) -> list[Item]:
    if len(children) < 2 or not children[-1].text() or any(c.kind() == "ERROR" for c in children):
        return [BROKEN, node.text()]
    if language != "python":
        return ["(string", _unescape_quotes(node.text()[1:-1]), ")"]
    prefix = "".join(sorted(children[0].text().lower().strip("'\"u")))
    items: list[Item] = [f"(string {prefix}"]
    for child in children[1:-1]:
        if child.kind() == "interpolation" and all(c.kind() != "=" for c in child.children()):
            items.append(child)
        else:
            items.append(child.text() if "r" in prefix else _unescape_quotes(child.text()))
    # The closing token of a raw string takes in the backslashes before it.
    return [*items, children[-1].text().rstrip("'\""), ")"]


def _unescape_quotes(text: str) -> str:
    return _ESCAPE.sub(r"\1\2", text)


def _aligned(block: SgNode, kind: str) -> bool:
    """The parser forgives a stray indent, and Python does not."""
    columns, last_line = {0} if kind == "module" else set(), -1
    for statement in parts(block):
        span = statement.range()
        if span.start.line != last_line and statement.kind() != "line_continuation":
            columns.add(span.start.column)
        last_line = span.end.line
    return len(columns) <= 1
