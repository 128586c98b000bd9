"""What a test's body really checks."""

import re
from dataclasses import dataclass

from ast_grep_py import SgNode

from sayso.syntax.parse import FUNCTION_BLOCKS, is_identifier, parts, text_of, walk

Operand = list[SgNode]  # one node, or a run of tokens in a Rust macro

_CALLS = frozenset({"call", "call_expression", "method_invocation", "macro_invocation"})
_MEMBERS = frozenset({"attribute", "member_expression", "selector_expression", "field_expression"})
_RAISES = frozenset({"raise_statement", "throw_statement"})
_ASSIGNMENTS = frozenset(
    {"assignment", "variable_declarator", "short_var_declaration", "let_declaration"}
)
_MAX_LINKS = 40
_ASSERTS = re.compile(
    r"(?i:(?:^|\.)_*(?:debug_|prop_)?(?:assert|check|expect|verify|should|must))"
    r"|(?:^|\.)(?:raises|warns|deprecated_call|fail\w*|panic|unreachable)$|^(?:require|qt|is)\.\w"
    r"|^(?:t|tb|b|f|c|tt)\.(?:Error|Fatal|Fail)(?:f|Now)?$"
    r"|^t\.(?:is|not|true|false|truthy|falsy|like|regex|snapshot|same|match|pass)$"
    r"|^(?:[ts]\.|suite\.)?(?i:ok|(?:not|deep|strict)*equals?|throws(?:async)?|rejects|noerror)$"
)
# A project's own helper may well test something when given only constants; these cannot.
_STANDARD = re.compile(
    r"(?i)(?:self\.|t\.|Assert(?:ions)?\.)?(?:debug_)?(?:(?:assert|require)[._]?)?"
    r"(?:|ok|true|false|eq|ne|is|in|same|(?:is)?(?:not)?(?:none|null|nil)"
    r"|(?:not|deep|strict)*equals?)|(?:expect|assertThat)\.(?:not\.)?(?:to|is)[\w.]*"
)
_SKIPS = re.compile(
    r"(?:pytest|self|this|t|tb|ctx|context|test|unittest)\.(?:[sS]kip(?:f|Now|Test)?|xfail|todo|fixme)"
    r"|skip|SkipTest|(?:Assumptions\.)?abort"
)
_HARMLESS = re.compile(
    r"print(?:ln)?|console\.\w+|fmt\.Print\w*|System\.out\.print\w*|t\.(?:Logf?|Parallel|Helper|pass)"
    r"|done|Ok|expect\.(?:assertions|hasAssertions)"
)
_CATCHES_FAILURES = re.compile(r"\b(?:BaseException|AssertionError|Throwable|Error)\b")
_SUPPRESSES = re.compile(r"\bsuppress\(.{0,80}\b(?:Base)?(?:Exception|AssertionError)\b")
_LITERAL = re.compile(r"literal|string|list$|^(?:integer|float|number|true|false|none|null|array)$")
_REFLEXIVE = (["=="], ["==="], ["is"], ["<="], [">="])
_FALSE = ("False", "false", "0", "None", "null")
_TRUE = ("True", "true", "1")


@dataclass(frozen=True)
class Body:
    assertions: int
    empty: bool
    skips: bool


def read_body(language: str, body: SgNode | None) -> Body:
    assertions, acts = 0, False
    pending = [body] if body else []
    while pending:
        node = pending.pop()
        kind = node.kind()
        if kind == "assert_statement" or kind in _CALLS or _is_property_assertion(node, kind):
            real, rest = _judge(node, kind)
            assertions += real
            pending += rest
        elif kind in _RAISES:
            acts = acts or not _is_skip(node)
            assertions += "Assertion" in node.text()[:40]
        elif is_identifier(kind):
            acts = True
        else:
            pending += _reachable(language, node, kind)
    skips = any(map(_is_skip, _run_in_order(body))) if body else False
    return Body(assertions, not (acts or assertions), skips)


def chain(node: SgNode) -> tuple[list[str], list[Operand]]:
    """`expect(a).not.toBe(b)` as its names, `expect not toBe`, and its arguments, `a b`."""
    names: list[str] = []
    operands: list[Operand] = []
    link: SgNode | None = node
    for _ in range(_MAX_LINKS):
        if link is None:
            break
        kind, inner = link.kind(), parts(link)
        if kind == "macro_invocation":
            return [inner[0].text().rpartition("::")[2]], _split(inner[-1].children()[1:-1])
        if kind in _CALLS:
            operands[:0] = [[argument] for argument in parts(link.field("arguments"))]
            if kind == "method_invocation":
                names.insert(0, text_of(link.field("name")))
            link = link.field("function") or link.field("object")
        elif inner and (kind in _MEMBERS or kind == "field_access"):
            names.insert(0, inner[-1].text())
            link = inner[0]
        else:
            names.insert(0, link.text().rpartition("::")[2] if len(inner) <= 2 else "")
            break
    return [name if name.isidentifier() else "?" for name in names], operands


def _judge(node: SgNode, kind: str) -> tuple[bool, list[SgNode]]:
    """Whether this is a real assertion and, if not, the parts of it that may still do something."""
    if kind == "assert_statement":
        name, operands = "assert", [parts(node)[:1]]
    else:
        names, operands = chain(node)
        name = ".".join(names)
    arguments = [part for operand in operands for part in operand]
    if _SKIPS.fullmatch(name):
        return False, []
    if _HARMLESS.fullmatch(name) or (name == "expect" and len(operands) == 1):
        return False, arguments
    if not _ASSERTS.search(name):
        return False, parts(node)
    if _STANDARD.fullmatch(name) and _always_holds(name, operands):
        return False, [n for n, kind in walk(*arguments) if kind in _CALLS]
    return True, []


def _always_holds(name: str, operands: list[Operand]) -> bool:
    if len(operands) > 1 and _words(operands[0]) == ["t"]:
        operands = operands[1:]  # testify's first argument
    if not operands:
        return False
    words = [_words(operand) for operand in operands[:2]]
    compares = name.startswith("expect") and len(words) == 2
    if compares or not re.search(r"(?i)(?:assert|ok|true|truthy)$", name):
        same = words[:1] == words[1:] and not re.search(r"(?i)not|_ne", name)
        return same or all(map(_is_constant, operands[:2]))
    message_first = len(words) == 2 and operands[0][0].kind() == "string_literal"  # JUnit 4
    condition = words[message_first]
    middle = len(condition) // 2
    if condition[:middle] == condition[middle + 1 :] and condition[middle:][:1] in _REFLEXIVE:
        return True
    if condition[-2:-1] in (["or"], ["||"]) and condition[-1] in _TRUE:
        return True
    return "".join(condition) not in _FALSE and _is_constant(operands[message_first])


def _reachable(language: str, node: SgNode, kind: str) -> list[SgNode]:
    """The parts of a node that run, and whose failure fails the test."""
    if kind in FUNCTION_BLOCKS:
        return _run_in_order(node)
    if kind in ("if_statement", "if_expression", "while_statement") and _condition(node) in _FALSE:
        return node.field_children("alternative")
    if kind == "try_statement" and any(_swallows(language, part) for part in parts(node)):
        return [part for part in parts(node) if part.kind() in ("finally_clause", "else_clause")]
    if kind == "with_statement" and _SUPPRESSES.search(parts(node)[0].text()):
        return []
    value = (node.field("right") or node.field("value")) if kind in _ASSIGNMENTS else None
    if value and all(_LITERAL.search(kind) for _, kind in walk(value)):
        return [part for part in parts(node)[:1] if part.kind() in _MEMBERS]
    return parts(node)


def _run_in_order(block: SgNode) -> list[SgNode]:
    """A block's statements, up to the first that always ends it."""
    found = parts(block)
    if len(found) == 1 and found[0].kind() == "statement_list":
        found = parts(found[0])
    for at, statement in enumerate(found):
        always = statement.kind() == "if_statement" and _condition(statement) in _TRUE
        inner = statement.field("consequence") if always else None
        lines = [inner, *parts(inner)] if inner else [statement]
        if any(re.match(r"return\b", line.text()) or _is_skip(line) for line in lines):
            return found[: at + 1]
    return found


def _is_skip(statement: SgNode) -> bool:
    if statement.kind() not in ("expression_statement", "return_statement", "raise_statement"):
        return False
    inner = parts(statement)
    if not inner:
        return False
    names, operands = chain(inner[0])
    if names[-1:] == ["assumeTrue"]:
        return [_words(operand) for operand in operands[:1]] == [["false"]]
    # Playwright's and Vitest's `skip` take a condition first.
    takes_condition = names[:1] in (["test"], ["ctx"], ["context"]) and operands
    conditional = takes_condition and not _is_constant(operands[0])
    return bool(_SKIPS.fullmatch(".".join(names))) and not conditional


def _swallows(language: str, handler: SgNode) -> bool:
    if handler.kind() not in ("except_clause", "catch_clause"):
        return False
    *caught, block = parts(handler) or [handler]
    named = " ".join(part.text() for part in caught)
    # In Java a failed assertion is an Error, which `catch (Exception e)` lets through.
    broad = language == "python" and (not named or re.search(r"\bException\b", named))
    if not (language == "javascript" or broad or _CATCHES_FAILURES.search(named)):
        return False
    for node, kind in walk(block):
        if kind in _RAISES and not _is_skip(node):
            return False
        if kind == "assert_statement" or kind in _CALLS:
            passed_on = re.match(r"(?:done|reject)\(\w", node.text())
            if passed_on or _judge(node, kind)[0]:
                return False
    return True


def _is_property_assertion(node: SgNode, kind: str) -> bool:
    """Chai's `expect(x).to.be.true` ends without a call."""
    return kind == "member_expression" and bool(re.search(r"\.(?:to|should)\.", node.text()[-60:]))


def _condition(node: SgNode) -> str:
    return text_of(node.field("condition")).strip("() ")


def _is_constant(operand: Operand) -> bool:
    return not any(is_identifier(kind) or kind in ("this", "self") for _, kind in walk(*operand))


def _words(operand: Operand) -> list[str]:
    words, pending = [], list(reversed(operand))
    while pending:
        node = pending.pop()
        if "string" in node.kind() or node.is_leaf():
            words.append(node.text())
        else:
            pending += reversed(node.children())
    return [word for word in words if word not in ("(", ")")]


def _split(tokens: list[SgNode]) -> list[Operand]:
    operands: list[Operand] = [[]]
    for token in tokens:
        if token.kind() == ",":
            operands.append([])
        else:
            operands[-1].append(token)
    return [operand for operand in operands if operand]
