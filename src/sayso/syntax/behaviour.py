"""What some lines of Python or JavaScript do: their statements, without the quiet parts."""

from bisect import bisect_left
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from ast_grep_py import SgNode

from sayso.syntax.parse import Source, first_field, is_docstring, parse, parts, text_of
from sayso.syntax.quiet import is_quiet, without_cast

LANGUAGES = ("python", "javascript")
_HOLDERS = frozenset({"module", "block", "program", "statement_block", "switch_case"})
FUNCTIONS = frozenset(
    {
        *("function_definition", "function_declaration", "function_expression", "arrow_function"),
        *("method_definition", "generator_function", "generator_function_declaration"),
    }
)
_PUNCTUATION = frozenset({*"(),;:?{}", "->", '"', "'", "string_start", "string_end"})
# With a word for each of these, parentheses need not count.
_GROUPS = ("_operator", "binary_expression", "unary_expression", "call", "call_expression")


@dataclass(frozen=True)
class Function:
    name: str
    line: int
    end: int
    entry: "Statement"  # its first statement, which every call runs
    cached: bool  # a decorator may keep its result from one test to the next


@dataclass(frozen=True)
class Statement:
    line: int  # from 1
    end: int
    offset: int  # in `Source.text`


@dataclass(frozen=True)
class Piece:
    """A node, and what holds it."""

    node: SgNode
    kind: str
    statement: Statement | None = None
    function: Function | None = None  # the innermost one that has it in its body
    signature: Function | None = None  # the one that has it in its head
    depth: int = 0
    line: int = 0
    end: int = 0


class Behaviour:
    """Of the given lines of a file."""

    def __init__(self, source: Source, lines: Collection[int]) -> None:
        self.source = source
        self.pieces = list(_pieces(source.root, sorted(lines)))
        self._words = [(piece, word) for piece in self.pieces if (word := _word(piece))]

    def words(self, lines: range) -> list[tuple[int, str]]:
        """Equal in two versions of some lines, where they do the same."""
        return [(piece.depth, word) for piece, word in self._on(lines)]

    def acting(self, lines: range) -> list[Piece]:
        return [piece for piece, _ in self._on(lines)]

    def around(self, line: int) -> Function | None:
        """The innermost function that holds one of the given lines."""
        held = (f for p in reversed(self.pieces) if (f := p.function) and f.line <= line <= f.end)
        return max(held, key=lambda function: function.line, default=None)

    def _on(self, lines: range) -> Iterator[tuple[Piece, str]]:
        for piece, word in self._words:
            if piece.line in lines:
                yield piece, word
            elif piece.line < lines.stop and piece.end >= lines.start and piece.node.is_leaf():
                # Of a long string, only these lines count.
                own = word.split("\n")[max(0, lines.start - piece.line) : lines.stop - piece.line]
                if own:
                    yield piece, "\n".join(own)


def behaviour(path: str, text: str, lines: Collection[int]) -> Behaviour | None:
    """None for another language, and for a file that does not parse."""
    source = parse(path, text)
    if source is None or source.language not in LANGUAGES or source.root.find(kind="ERROR"):
        return None
    return Behaviour(source, lines)


def _pieces(root: SgNode, lines: list[int]) -> Iterator[Piece]:
    pending = [Piece(root, root.kind())]
    while pending:
        piece = pending.pop()
        if value := without_cast(piece.node, piece.kind):
            children = [value]
        else:
            yield piece
            children = piece.node.children()
        function = function_of(piece.node) if piece.kind in FUNCTIONS else None
        for child in reversed(children):
            span = child.range()
            first, last = span.start.line + 1, span.end.line + 1
            at = bisect_left(lines, first)
            if at == len(lines) or lines[at] > last or is_quiet(child, kind := child.kind()):
                continue
            inner = replace(piece, node=child, kind=kind, line=first, end=last)
            pending.append(_placed(inner, piece, function))


def _placed(piece: Piece, parent: Piece, function: Function | None) -> Piece:
    """With its statement, and its place in `function`, which its parent is."""
    if _is_statement(piece.node, piece.kind, parent):
        # JavaScript declares a function on entry, even one that follows a `return`.
        host = parent.function if piece.kind.endswith("function_declaration") else None
        statement = host.entry if host else statement_of(piece.node)
        piece = replace(piece, statement=statement, depth=parent.depth + 1)
    if function and piece.kind.endswith("block"):
        return replace(piece, function=function, signature=None)
    return replace(piece, signature=function) if function else piece


def _is_statement(node: SgNode, kind: str, parent: Piece) -> bool:
    if parent.kind in ("switch_case", "switch_default"):
        return kind.endswith(("_statement", "_declaration"))
    held = parent.kind in _HOLDERS and node.is_named() and kind != "case_clause"
    return held or kind == "elif_clause"


def statement_of(node: SgNode) -> Statement:
    span = node.range()
    return Statement(span.start.line + 1, span.end.line + 1, span.start.index)


def function_of(node: SgNode) -> Function | None:
    body, above = node.field("body"), node.parent()
    if body is None or above is None or not body.kind().endswith("block"):
        return None
    first = next((part for part in parts(body) if not is_docstring(part)), None)
    if first is None:
        return None
    name = text_of(node.field("name") or first_field(above, "name", "key"))
    cached = any("cache" in decorator.text() for decorator in parts(above, "decorator"))
    whole = statement_of(node)
    return Function(name, whole.line, whole.end, statement_of(first), cached)


def _word(piece: Piece) -> str:
    if piece.kind.endswith(_GROUPS):
        return f"({piece.kind}"
    if piece.kind in ("slice", "tuple"):  # whose punctuation is their meaning
        return "".join(piece.node.text().split()) if piece.kind == "slice" else "(tuple"
    is_text = piece.kind in ("string_content", "string_fragment")
    if piece.statement is None or piece.kind in _PUNCTUATION:
        return ""
    return piece.node.text() if is_text or piece.node.is_leaf() else ""
