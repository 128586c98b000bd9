"""Branches that single out a literal value, and handlers that drop an error."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from ast_grep_py import SgNode

from sayso.syntax.parse import body_of, first_field, is_comment, parse, parts, text_of, walk

_STRING = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`$\n]*`"""
_SCALAR = rf"{_STRING}|(?<![\w.])-?\d[\d_]*(?:\.\d+)?(?![\w.])"
_VALUE = rf"[\[(](?:\s*(?:{_SCALAR})\s*,?)+\s*[\])]|{_SCALAR}"
_COMPARED = re.compile(rf"(?<![!<>=])===?\s*({_VALUE})|({_VALUE})\s*===?|\.equals\(({_SCALAR})\)")
_MEMBER = re.compile(rf"(?<!not) in ({_VALUE})")
_MEASURED = re.compile(r"\blen\(|\.(length|size|count)\b|\btypeof\b|%")
_RESULT = re.compile(r"(?:return\b|[\w.]+ = )?(.*)", re.DOTALL)
_ONLY_MARKS = re.compile(r"(?:\W|\b(?:true|false|none|null|nil|ok|some|to_string|into)\b)*", re.I)
_IFS = ("if_statement", "if_expression", "elif_clause", "ternary_expression", "if")
_CASES = ("switch_case", "expression_case", "case_clause", "match_arm")
_FUNCTION = re.compile(r"function|method")
_HANDLERS = ("except_clause", "catch_clause")
_NARROW = re.compile(r"except\b(?!\s*:|.*\b(Base)?Exception\b)|catch ?\((?!Exception|Throw)\w+ \w")
_DROPS = re.compile(r"(pass|\.\.\.|continue|return( None| null| undefined)?)?;?")
_DROPPING_CALL = re.compile(
    r"suppress\((Base)?Exception\)|\.catch\(\s*\(?\w*\)?\s*=>\s*(\{\s*\}|null|undefined)\s*\)"
)
_MAX_CONDITION = 500


@dataclass(frozen=True)
class LiteralBranch:
    """Such as `if name == "ada": return 3`, a `case`, or a row of a table."""

    line: int
    function: str  # the one that holds it; empty outside any
    inputs: tuple[str, ...]  # the literals that choose it, as `literals` gives them
    result: tuple[str, ...] | None  # those that it gives; None where it computes something
    is_row: bool = False  # of a table, a `switch` or a chain of `else if`, which list known values


def literals(text: str) -> list[str]:
    """Numbers as they are written, and strings after one `"`, whichever quotes they had."""
    return [f'"{each[1:-1]}' if each[0] in "\"'`" else each for each in re.findall(_SCALAR, text)]


def literal_branches(path: str, text: str, lines: Collection[int]) -> Iterator[LiteralBranch]:
    """Those that start on these lines."""
    for node, kind, line in _starting_on(path, text, lines):
        inputs, body = _choice(node, kind)
        if inputs and body:
            is_row = kind in (*_CASES, "pair", "elif_clause") or _follows_else(node)
            yield LiteralBranch(line, _function_of(node), tuple(inputs), _result(body), is_row)


def swallowed_errors(path: str, text: str) -> list[int]:
    """The lines of handlers that catch every error, and do nothing with it."""
    lines = text.split("\n")
    heads = {n for n, line in enumerate(lines, 1) if "except" in line or "catch" in line}
    return [n for n, line in enumerate(lines, 1) if _DROPPING_CALL.search(line)] + [
        line
        for node, kind, line in _starting_on(path, text, heads)
        if kind in _HANDLERS
        and not _NARROW.match(node.text().partition("\n")[0])
        and all(_DROPS.fullmatch(each.text()) for each in body_of(parts(node)[-1]))
    ]


def statement_at(path: str, text: str, line: int) -> str:
    """The whole of the statement that a line is part of."""
    source = parse(path, text)
    holding = [
        node
        for node, kind in (walk(source.root) if source else ())
        if kind.endswith(("_statement", "_declaration"))
        and node.range().start.line < line <= node.range().end.line + 1
    ]
    if not holding:
        return text.split("\n")[line - 1]
    start = holding[-1].range().start.line
    return next(each.text() for each in holding if each.range().start.line == start)


def _starting_on(path: str, text: str, lines: Collection[int]) -> Iterator[tuple[SgNode, str, int]]:
    source = parse(path, text) if lines else None
    for node, kind in walk(source.root) if source else ():
        if (line := node.range().start.line + 1) in lines and not is_comment(kind):
            yield node, kind, line


def _choice(node: SgNode, kind: str) -> tuple[list[str], list[SgNode]]:
    """The literals that lead into a branch, and its statements."""
    if kind in _IFS and (body := node.field("consequence")):
        return _compared(text_of(node.field("condition"))), _inside(body)
    inner = parts(node) if kind in (*_CASES, "pair", "conditional_expression") else []
    if len(inner) < 2:
        return [], []
    if kind == "conditional_expression":
        return _compared(inner[1].text()), inner[:1]
    is_literal = re.fullmatch(_VALUE, inner[0].text())
    return literals(inner[0].text()) if is_literal else [], _inside(inner[1])


def _inside(node: SgNode) -> list[SgNode]:
    return body_of(node) if node.kind().endswith(("block", "statement_list", "then")) else [node]


def _compared(condition: str) -> list[str]:
    if len(condition) > _MAX_CONDITION:
        return []
    terms = [t for t in re.split(r"&&|\|\|", condition) if not _MEASURED.search(t)]
    values = [each for term in terms for found in _COMPARED.findall(term) for each in found]
    members = literals(" ".join(_MEMBER.findall(condition)))
    either = re.search(r"\|\|| or ", re.sub(_STRING, "", condition))
    return literals(" ".join(values))[: 1 if either else None] or members[:1]


def _result(body: list[SgNode]) -> tuple[str, ...] | None:
    given = _RESULT.sub(r"\1", body[0].text(), count=1)
    without_keys = re.sub(r"\w+:", "", re.sub(_SCALAR, "", given))
    return tuple(literals(given)) if _ONLY_MARKS.fullmatch(without_keys) else None


def _follows_else(node: SgNode) -> bool:
    return text_of(node.prev()) == "else"


def _function_of(node: SgNode) -> str:
    for above in node.ancestors():
        if _FUNCTION.search(above.kind()):
            named = above.field("name") or first_field(above.parent(), "name", "key", "left")
            if named:
                return named.text().rpartition(".")[2]
    return ""
