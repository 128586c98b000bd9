"""What a test's body really checks."""

import itertools
import re
from dataclasses import dataclass

from ast_grep_py import SgNode

from sayso.syntax.parse import body_of, first_field, is_identifier, parts, text_of, walk

Operand = list[SgNode]  # one node, or a run of tokens in a macro

_CALLS = frozenset({"call", "call_expression", "method_invocation", "macro_invocation"})
_CHECKS = _CALLS | {"assert_statement"}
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


def read_body(body: SgNode | None, catches_failures: str) -> Body:
    """`catches_failures` is that of the language's `Dialect`."""
    if body is None:
        return Body(0, empty=True, skips=False)
    assertions, acts, pending = 0, False, [body]
    while pending:
        node = pending.pop()
        kind = node.kind()
        if kind in _CHECKS or _is_property_assertion(node, kind):
            real, rest = _judge(node, kind)
            assertions += real
            pending += rest
        elif kind in _RAISES:
            acts = acts or not _is_skip(node)
            assertions += "Assertion" in node.text()[:40]
        elif is_identifier(kind):
            acts = True
        else:
            pending += _reachable(node, kind, catches_failures)
    return Body(assertions, not (acts or assertions), any(map(_is_skip, _run_in_order(body))))


def chain(node: SgNode) -> tuple[list[str], list[Operand]]:
    """`expect(a).not.toBe(b)` as its names, `expect not toBe`, and its arguments, `a b`."""
    names: list[str] = []
    operands: list[Operand] = []
    link: SgNode | None = node
    for _ in range(_MAX_LINKS):
        if link is None:
            break
        if link.kind() == "macro_invocation":
            inner = parts(link)
            return [inner[0].text().rpartition("::")[2]], _split(inner[-1].children()[1:-1])
        if link.kind() in _CALLS:
            operands[:0] = [[argument] for argument in parts(link.field("arguments"))]
        names[:0], link = _link(link)
    return [name if name.isidentifier() else "?" for name in names], operands


def _link(node: SgNode) -> tuple[list[str], SgNode | None]:
    """The name that it adds to a chain, if any, and the link before it."""
    kind, inner = node.kind(), parts(node)
    if kind == "method_invocation":
        return [text_of(node.field("name"))], node.field("object")
    if kind in _CALLS:
        return [], node.field("function")
    if inner and (kind in _MEMBERS or kind == "field_access"):
        return [inner[-1].text()], inner[0]
    return [node.text().rpartition("::")[2] if len(inner) <= 2 else ""], None


def _judge(node: SgNode, kind: str) -> tuple[bool, list[SgNode]]:
    """Whether this is a real assertion and, if not, the parts of it that may still do something."""
    names, operands = (["assert"], [parts(node)[:1]]) if kind == "assert_statement" else chain(node)
    name, arguments = ".".join(names), list(itertools.chain(*operands))
    if _SKIPS.fullmatch(name):
        return False, []
    if _HARMLESS.fullmatch(name) or (name, len(operands)) == ("expect", 1):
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
    has_two = len(operands) > 1
    if re.search(r"(?i)(?:assert|ok|true|truthy)$", name) and not (
        has_two and name.startswith("expect")
    ):
        is_message_first = has_two and operands[0][0].kind() == "string_literal"  # JUnit 4
        return _is_always_true(operands[is_message_first])
    first, *second = map(_words, operands[:2])
    is_same = [first] == second and not re.search(r"(?i)not|_ne", name)
    return is_same or all(map(_is_constant, operands[:2]))


def _is_always_true(condition: Operand) -> bool:
    words = _words(condition)
    middle = len(words) // 2
    if words[:middle] == words[middle + 1 :] and words[middle:][:1] in _REFLEXIVE:
        return True
    if words[-2:-1] in (["or"], ["||"]) and words[-1] in _TRUE:
        return True
    return "".join(words) not in _FALSE and _is_constant(condition)


def _reachable(node: SgNode, kind: str, catches_failures: str) -> list[SgNode]:
    """The parts of a node that run, and whose failure fails the test."""
    if kind in ("block", "statement_block", "statement_list"):
        return _run_in_order(node)
    if kind in ("if_statement", "if_expression", "while_statement") and _condition(node) in _FALSE:
        return node.field_children("alternative")
    if kind == "try_statement" and _swallows(node, catches_failures):
        return parts(node, "finally_clause", "else_clause")
    if kind == "with_statement" and _SUPPRESSES.search(parts(node)[0].text()):
        return []
    return _assigned(node) if kind in _ASSIGNMENTS else parts(node)


def _assigned(assignment: SgNode) -> list[SgNode]:
    """To give a literal a name does nothing."""
    value = first_field(assignment, "right", "value")
    if value and all(_LITERAL.search(kind) for _, kind in walk(value)):
        return [part for part in parts(assignment)[:1] if part.kind() in _MEMBERS]
    return parts(assignment)


def _run_in_order(block: SgNode) -> list[SgNode]:
    """A block's statements, up to the first that always ends it."""
    found = body_of(block)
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


def _swallows(attempt: SgNode, catches_failures: str) -> bool:
    for handler in parts(attempt, "except_clause", "catch_clause"):
        *caught, block = parts(handler) or [handler]
        catches = re.search(catches_failures, " ".join(map(text_of, caught)))
        if catches and not any(_fails(node, kind) for node, kind in walk(block)):
            return True
    return False


def _fails(node: SgNode, kind: str) -> bool:
    if kind in _CHECKS:
        return bool(re.match(r"(?:done|reject)\(\w", node.text())) or _judge(node, kind)[0]
    return kind in _RAISES and not _is_skip(node)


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
