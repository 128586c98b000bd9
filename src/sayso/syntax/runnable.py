"""For a line of Python or JavaScript, the piece of code whose running shows that the line ran."""

from collections.abc import Iterable
from typing import NamedTuple

from ast_grep_py import SgNode

from sayso.syntax.behaviour import FUNCTIONS, Behaviour, Function, Piece, function_of
from sayso.syntax.parse import parts


class Probe(NamedTuple):
    """A place to watch: the start of a statement, or a function's body that is one expression."""

    line: int
    offset: int  # in `Source.text`
    end: int = 0  # of the expression


class Runnable(NamedTuple):
    probe: Probe
    function: int  # the first line of the function that holds it; 0 where loading the file runs it


def runnable_lines(now: Behaviour, spans: Iterable[range]) -> dict[int, Runnable]:
    """Of the lines that do something. A function's own heading runs only when it is called."""
    on_line: dict[int, list[Piece]] = {}
    for span in spans:
        for piece in now.acting(span):
            on_line.setdefault(max(piece.line, span.start), []).append(piece)
    found = {line: _runnable(pieces) for line, pieces in on_line.items()}
    # Python's `...` is compiled to nothing.
    return {
        line: each
        for line, each in found.items()
        if each and not now.source.text.startswith("...", each.probe.offset)
    }


def entry_of(function: Function) -> Runnable:
    return Runnable(Probe(function.entry.line, function.entry.offset), function.line)


def _runnable(pieces: list[Piece]) -> Runnable | None:
    first = pieces[0]
    # Outside any function, one that starts on the line is what the line is for.
    for piece in pieces[:1] if first.function else pieces:
        if found := _in_function(piece):
            return found
    if first.statement is None:
        return None
    probe = Probe(first.statement.line, first.statement.offset)
    return Runnable(probe, first.function.line if first.function else 0)


def _in_function(piece: Piece) -> Runnable | None:
    """If it belongs to a function inside its statement: as heading, decorator or whole body."""
    if piece.signature:
        return entry_of(piece.signature)
    start = piece.statement.offset if piece.statement else 0
    node: SgNode | None = piece.node
    while node and node.range().start.index >= start:
        kind, above = node.kind(), node.parent()
        if kind == "decorator" and above and (function := _decorated(above)):
            return entry_of(function)
        if kind == "arrow_function" and (body := _expression(node)):
            span = body.range()
            probe = Probe(span.start.line + 1, span.start.index, span.end.index)
            return Runnable(probe, node.range().start.line + 1)
        node = above
    return None


def _decorated(node: SgNode) -> Function | None:
    definition = node.field("definition")
    return function_of(definition) if definition and definition.kind() in FUNCTIONS else None


def _expression(arrow: SgNode) -> SgNode | None:
    body = arrow.field("body")
    while body and body.kind() == "parenthesized_expression":
        body = next(iter(parts(body)), None)
    return None if body is None or body.kind().endswith("block") else body
