"""Whether an edit leaves code as it was, by a list of tokens that formatting does not change.

The list holds the tree's structure, so that indentation and precedence count, and parentheses
need not.
"""

import hashlib
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise, zip_longest

from ast_grep_py import SgNode

from sayso import languages
from sayso.syntax.dialects import DIALECTS
from sayso.syntax.dialects.base import BROKEN, Dialect, Item, without
from sayso.syntax.parse import TUPLES, Source, is_comment, parse, parts, walk

_DIRECTIVE = re.compile(
    r"^#!|^#.{0,40}coding[:=]|^///\s*<|^//[#@] source"
    r"|@(?:jest|vitest)-|@ts-|@jsx|@flow|@vite-ignore|__PURE__|\bwebpack[A-Z]|@ngInject"
    r"|^\W{1,8}(?:type: |noqa|nosec|nolint|NOLINT|NOSONAR|(?:pragma|pylint|mypy|pyright|ruff|ty"
    r"|rubocop|shellcheck|lint|typed|frozen_string_literal|encoding):"
    r"|eslint|biome-ignore|oxlint|deno-|(?:istanbul|[cv]8) ignore|shellcheck "
    r"|cloud-config|\[if )|^//~|^//@|>>> |iex>|@dataProvider|@test\b|"
    + languages.any_pattern("directives")
)
# These hold text that none of their children does.
_WHOLE = frozenset({"format_specifier", "raw_string_literal", "string_literal", "template_type"})
_LONE_COMMA_MATTERS = TUPLES | {
    *("subscript", "expression_statement", "tuple_expression", "tuple_type", "token_tree"),
    "case_clause",
}


class Comments:
    """Tells those that do something from those that explain. An example spans several."""

    def __init__(self, source: Source) -> None:
        self._dialect = DIALECTS.get(source.language)
        mark = self._dialect and self._dialect.all_comments_run
        self._all_run, self.in_example = bool(mark and mark in source.text), False

    def does_something(self, comment: str) -> bool:
        """Ask in the order of the text."""
        is_example = False
        if self._dialect:
            is_example, self.in_example = self._dialect.example(comment, self.in_example)
        return self._all_run or is_example or bool(_DIRECTIVE.search(comment))


def same_code(path: str, old: str, new: str) -> bool:
    """Whether the two differ only in comments, formatting and docstrings. False when in doubt."""
    pairs = zip_longest(_essence(parse(path, old)), _essence(parse(path, new)))
    return all(before == after != BROKEN for before, after in pairs)


def _essence(source: Source | None) -> Iterable[str]:
    if source is None:
        return [BROKEN]
    return (
        tokens(source, [source.root]) if source.language in DIALECTS else _without_comments(source)
    )


def _without_comments(source: Source) -> list[str]:
    """The lines that hold code, then the quoted texts, in which even blank lines count."""
    comments = Comments(source)
    pieces, quoted, done = [], [], 0
    for node, kind in walk(source.root, skip=lambda k: is_comment(k) or _is_quoted(k)):
        if kind == "ERROR":
            return [BROKEN]
        if _is_quoted(kind):
            quoted.append(node.text().rstrip("\n"))
        elif is_comment(kind) and not comments.does_something(node.text()):
            span = node.range()
            pieces += [source.text[done : span.start.index], "\n" * node.text().count("\n")]
            done = span.end.index
    lines = ("".join(pieces) + source.text[done:]).split("\n")
    # A blank line ends a line that a backslash continues.
    continued = [after for line, after in pairwise(lines) if line.endswith("\\")]
    return [*filter(None, map(str.rstrip, lines)), *quoted, *continued]


def _is_quoted(kind: str) -> bool:
    return any(word in kind for word in ("string", "heredoc", "nowdoc", "scalar", "text"))


def fingerprint(words: Iterable[str]) -> str:
    return hashlib.blake2b("\0".join(words).encode(), digest_size=12).hexdigest()


def tokens(source: Source, nodes: Sequence[SgNode], omit: Collection[SgNode] = ()) -> Iterator[str]:
    """The tokens of the nodes. `BROKEN` is among them wherever the text does not parse."""
    comments = Comments(source)
    pending: list[Item] = list(reversed(nodes))
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            yield item
        elif not (omit and item in omit):
            pending += reversed(_items(source, item, comments))


def _items(source: Source, node: SgNode, comments: Comments) -> Sequence[Item]:
    kind = node.kind()
    if kind == "ERROR":
        return [BROKEN, node.text()]
    if is_comment(kind):
        return [node.text().strip()] if comments.does_something(node.text()) else []
    if kind not in _WHOLE and (children := node.children()):
        return _branch(DIALECTS[source.language], node, kind, children)
    if kind == "}":
        comments.in_example = False
    return [f"({kind}", ")"] if node is source.root else _leaf(node, kind)


def _leaf(node: SgNode, kind: str) -> list[str]:
    if kind == "line_continuation":
        return []
    if kind == "jsx_text":
        return re.split("[ \n]", re.sub(r"(?<!\s)\s*\n\s*", "\n", node.text()).strip("\n"))
    return [node.text() or BROKEN]  # the parser fills a gap with an empty node


def _branch(dialect: Dialect, node: SgNode, kind: str, children: list[SgNode]) -> Sequence[Item]:
    if kind == "string":
        return _string(dialect, node, children)
    if kind == "parenthesized_expression" and _only_wraps(dialect, node):
        return without(children, "(", ")")
    if short := dialect.shorthand(node, kind):
        return [short]
    children = _without_trailing_comma(kind, children)
    if dialect.has_optional_semicolons and kind not in ("for_statement", "for_clause"):
        children = without(children, ";", "empty_statement")
    label = "tuple" if kind in TUPLES else kind
    return [f"({label}", *dialect.without_style(node, kind, children), ")"]


def _string(dialect: Dialect, node: SgNode, children: list[SgNode]) -> list[Item]:
    if len(children) < 2 or not children[-1].text() or any(c.kind() == "ERROR" for c in children):
        return [BROKEN, node.text()]
    return ["(string", *dialect.string(node, children), ")"]


def _only_wraps(dialect: Dialect, node: SgNode) -> bool:
    inner = parts(node)
    return len(inner) == 1 and not dialect.needs_parentheses(node, inner[0])


def _without_trailing_comma(kind: str, children: list[SgNode]) -> list[SgNode]:
    kinds = [child.kind() for child in children]
    if "," not in kinds or (kind in _LONE_COMMA_MATTERS and kinds.count(",") == 1):
        return children
    at = len(kinds) - 1 - kinds[::-1].index(",")
    is_last = all(k in (")", "]", "}", ">", ";") or is_comment(k) for k in kinds[at + 1 :])
    has_hole = kinds[at - 1] in (",", "[")  # as in `[1,,]`
    return children[:at] + children[at + 1 :] if is_last and not has_hole else children
