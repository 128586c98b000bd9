"""Small edits that change what Python or JavaScript does, and seldom leave it equivalent."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import filterfalse

from ast_grep_py import SgNode

from sayso.syntax.behaviour import Behaviour, Piece
from sayso.syntax.parse import parts, text_of

_BRANCHES = ("if_statement", "elif_clause", "conditional_expression", "ternary_expression")
_BINARY = ("binary_operator", "binary_expression", "boolean_operator", "comparison_operator")
_EITHER = ("and", "or", "&&", "||", "??")
_BOUNDARIES = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
_OPPOSITES = {"==": "!=", "===": "!==", "is": "is not", "in": "not in", "+": "-"}
_OPPOSITES |= {after: before for before, after in _OPPOSITES.items()} | {"*": "/", "/": "*"}
_OPPOSITES |= {"//": "*", "True": "False", "False": "True", "true": "false", "false": "true"}
_JUMPS = ("raise_statement", "throw_statement", "break_statement", "continue_statement")
_EFFECTS = ("call", "call_expression", "await", "await_expression", "yield", "update_expression")
_CONSTANTS = ("None", "null", "undefined", "NotImplemented", "True", "False", "true", "false")
# One run on one machine takes one side of such a condition.
_PLATFORM = re.compile(r"\b(sys\.(version_info|platform)|os\.name|process\.(platform|versions?))\b")
# Without these, a program is slower or untidy, and gives the same answers.
_UPKEEP = re.compile(r"(await )?[\w.]*\b(close|flush|sleep|collect|unref|super)\(")
MAY_HANG = 5  # the last rank


_Edits = Iterator[tuple[SgNode, str, int]]  # a node, what stands there instead, and the rank


@dataclass(frozen=True)
class Mutation:
    piece: Piece  # where it is
    start: int  # offsets in `Source.text`
    stop: int
    text: str  # what stands there instead
    rank: int  # the lower, the more it tells if no test notices


def mutations(code: Behaviour, lines: Collection[int]) -> list[Mutation]:
    """Those that start on one of the lines."""
    found = {}
    for piece in code.pieces:
        rule = _RULES.get(piece.kind) if piece.statement else None
        for node, text, rank in rule(piece, code.source.language == "python") if rule else ():
            span = node.range()
            start, stop = span.start.index, span.end.index
            if span.start.line + 1 in lines and text != node.text():
                found[start, stop, text] = Mutation(piece, start, stop, text, rank)
    return list(found.values())


def _force_condition(piece: Piece, python: bool) -> _Edits:
    condition = _bare(piece.node.field("condition") or parts(piece.node)[1])
    if not _PLATFORM.search(condition.text()):
        yield condition, "False" if python else "false", 0
        if not _spares_a_loop(piece.node, condition):
            yield condition, "True" if python else "true", 1


def _remove_statement(piece: Piece, python: bool) -> _Edits:
    if piece.function and (piece.kind in _JUMPS or _has_effect(piece.node)):
        yield piece.node, "pass" if python else ";", MAY_HANG if _drives_a_loop(piece.node) else 1


def _return_nothing(piece: Piece, python: bool) -> _Edits:
    nothing = "None" if python else "undefined"
    return ((v, nothing, 2) for v in parts(piece.node) if v.text() not in _CONSTANTS)


def _change_constant(piece: Piece, _: bool) -> _Edits:
    node, text = piece.node, piece.node.text()
    if text in _OPPOSITES and not _is_setting(node):
        yield node, _OPPOSITES[text], 2
    elif text.isdecimal() and _is_counted(node):
        yield node, str(int(text) + 1), 4


def _remove_not(piece: Piece, _: bool) -> _Edits:
    if text_of(piece.node.child(0)) in ("not", "!") and not _is_tested(piece.node):
        yield piece.node, parts(piece.node)[0].text(), 2


def _change_operator(piece: Piece, python: bool) -> _Edits:
    node, operands = piece.node, parts(piece.node)
    operator = next(filterfalse(SgNode.is_named, node.children()), None)
    if len(operands) != 2 or operator is None or _PLATFORM.search(node.text()):
        return
    sign = operator.text()
    if sign in _EITHER:
        yield node, operands[0].text(), 1
        yield node, operands[1].text(), 2
    elif sign in _BOUNDARIES and not _picks_an_extreme(node, operands):
        yield operator, _BOUNDARIES[sign], 2
    elif _has_opposite(sign, operands, python) and not _is_tested(node):
        yield operator, _OPPOSITES[sign], 3


def _has_opposite(sign: str, operands: list[SgNode], python: bool) -> bool:
    joins_text = sign in "+*" and any("string" in each.kind() for each in operands)
    return sign in _OPPOSITES and not joins_text and (python or sign != "in")


_RULES: dict[str, Callable[[Piece, bool], _Edits]] = {
    **dict.fromkeys(_BRANCHES, _force_condition),
    **dict.fromkeys(_BINARY, _change_operator),
    **dict.fromkeys((*_JUMPS, "expression_statement"), _remove_statement),
    **dict.fromkeys(("true", "false", "integer", "number"), _change_constant),
    **dict.fromkeys(("not_operator", "unary_expression"), _remove_not),
    "return_statement": _return_nothing,
}


def _drives_a_loop(statement: SgNode) -> bool:
    """Whether a `while` around it may never end without it."""
    names = set(re.findall(r"\w+", statement.text()))
    loops = (a for a in statement.ancestors() if a.kind() in ("while_statement", "do_statement"))
    tested = (re.findall(r"\w+", text_of(loop.field("condition"))) for loop in loops)
    return any("break" in names or names.intersection(words) for words in tested)


def _spares_a_loop(branch: SgNode, condition: SgNode) -> bool:
    """`if items:` around a loop only saves time."""
    body = parts(branch.field("consequence"))
    loops = bool(body) and all(statement.kind().startswith("for_") for statement in body)
    return loops and condition.kind() == "identifier" and not branch.field("alternative")


def _picks_an_extreme(comparison: SgNode, operands: list[SgNode]) -> bool:
    """In `if x > top: top = x`, the boundary makes no difference."""
    branch = next((a for a in comparison.ancestors()[:2] if a.kind() in _BRANCHES), None)
    if branch is None:
        return False
    left, right = (operand.text() for operand in operands)
    if branch.kind().endswith("expression"):
        return {left, right} <= {part.text() for part in parts(branch)}
    body = text_of(branch.field("consequence")).strip("{}; \n")
    return body in (f"{left} = {right}", f"{right} = {left}")


def _bare(node: SgNode) -> SgNode:
    inner = parts(node)
    return inner[0] if node.kind() == "parenthesized_expression" and len(inner) == 1 else node


def _is_tested(node: SgNode) -> bool:
    """Whether it is a condition or a part of one, which has mutations of its own."""
    above = next(a for a in node.ancestors() if a.kind() != "parenthesized_expression")
    condition = above.field("condition") if above.kind() in _BRANCHES else None
    either = text_of(above.field("operator")) in _EITHER
    return either or (condition is not None and _bare(condition) == node)


def _has_effect(statement: SgNode) -> bool:
    """Without an assignment to a plain name, the next line would only miss that name."""
    inner = parts(statement)[0]
    if inner.kind() in ("assignment", "assignment_expression"):
        target = inner.field("left")
        return target is not None and target.kind().startswith(("attr", "member", "subscript"))
    effect = inner.kind() in _EFFECTS or inner.kind().startswith("augmented")
    return effect and not _UPKEEP.match(inner.text())


def _is_setting(node: SgNode) -> bool:
    above = node.parent()
    return above is not None and above.kind() in ("keyword_argument", "pair")


def _is_counted(number: SgNode) -> bool:
    """A number that is worked with, and not a size or a timeout that somebody chose."""
    above = number.parent()
    if above is None or any(child.kind() in _BOUNDARIES for child in above.children()):
        return False
    sums = any(child.kind() in ("+", "-", "==", "===", "!=", "!==") for child in above.children())
    return above.kind() == "slice" or (above.kind() in _BINARY and sums)
