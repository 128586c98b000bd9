"""Functions that stand in for code which nobody wrote."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from ast_grep_py import SgNode

from sayso.syntax.parse import (
    body_of,
    first_field,
    is_comment,
    is_docstring,
    parse,
    parts,
    text_of,
    walk,
)

_FUNCTIONS = frozenset(
    {
        *("function_definition", "function_declaration", "function_item", "function_expression"),
        *("method_definition", "method_declaration", "arrow_function"),
    }
)
_OWNERS = re.compile(r"(?:class|interface)_(?:definition|declaration)$|^(?:trait|impl|mod)_item$")
_UNFINISHED = re.compile(
    r"(?i)not[ _]?(?:yet )?implemented|unimplemented|\btodo\b|fixme|implement (?:me|this)"
    r"|미구현|구현\s?(?:되지|하지|안|예정|필요)"
)
_REFUSES = re.compile(r"(?:raise|throw)\b|panic!?\(|(?:todo|unimplemented)!")
# A refusal that gives one of these reasons is finished code.
_ON_PURPOSE = re.compile(
    r"(?i)sub-?class|overrid|abstract|derived|child class|must (?:be )?implement|should implement"
    r"|implemented (?:by|in|on|for)|\bsupport|\bunsupported\b|cannot|can't|instead|하위|서브|지원"
)
_DECLARES_ONLY = re.compile(
    r"(?i:abstract|protocol|interface|hookspec|dispatch)|\bABC|@\S*(?:overload|group|callback)\b"
    r"|^(?:pub(?:\(\w+\))? )?trait\b"
)
_DOUBLE_OR_BASE = re.compile(
    r"(?i:^\W*_*(?:mock|fake|dummy|stub|null|no_?op|unimplemented|tests?$)|_tests?$)"
    r"|^_?Base|(?:Base|Mixin|Mock|Fake|Stub)$"
)
_MAY_DO_NOTHING = re.compile(
    r"(?i)__\w+__|_*(?:(?:on|pre|post|before|after|visit|depart|log)_\w+|\w*(?:hook|callback|noop"
    r"|no_op|nothing|ignore)\w*|close|flush|set_?up|tear_?down|(?:up|down)grade|backwards?|)"
)
_MAX_NESTING = 200


@dataclass(frozen=True)
class Stub:
    owner: str  # the class or type that holds the function, if any
    name: str
    line: int  # of the statement that stands in for the code
    statement: str


def stubs(path: str, text: str) -> list[Stub]:
    """The unwritten functions, but for abstract methods, test doubles and deliberate no-ops."""
    source = parse(path, text)
    if source is None or path.endswith(".pyi"):
        return []
    functions = list(_functions(source.root))
    defined = Counter(_name(function) for function, _ in functions)
    found = []
    for function, owner in functions:
        statement, name = _stand_in(function, owner), _name(function)
        # A default, which another class in the file overrides.
        is_default = owner and "class" in owner.kind() and defined[name] > 1
        if statement and (not is_default or re.search(r"(?i)todo|fixme", function.text())):
            line = statement.range().start.line + 1
            found.append(Stub(_name(owner) if owner else "", name, line, statement.text()))
    return sorted(found, key=lambda stub: stub.line)


def comment_lines(path: str, text: str) -> dict[int, str] | None:
    """The comment on each line that has one, by line number. None for an unknown language."""
    source = parse(path, text)
    if source is None:
        return None
    return {
        number: line
        for node, kind in walk(source.root)
        if is_comment(kind)
        for number, line in enumerate(node.text().splitlines(), node.range().start.line + 1)
    }


def _functions(root: SgNode) -> Iterator[tuple[SgNode, SgNode | None]]:
    """Each function that is meant to do something, and what it is a member of."""
    pending: list[tuple[SgNode, SgNode | None, int]] = [(root, None, 0)]
    while pending:
        node, owner, depth = pending.pop()
        kind = node.kind()
        if depth > _MAX_NESTING or _holds_no_product(node, kind):
            continue
        if kind in _FUNCTIONS and not _DECLARES_ONLY.search(_decorators(node)):
            yield node, owner
        if kind in _FUNCTIONS or _OWNERS.search(kind):
            owner = None if kind == "mod_item" else node
        pending += [(child, owner, depth + 1) for child in node.named_children()]


def _holds_no_product(node: SgNode, kind: str) -> bool:
    if _OWNERS.search(kind):
        heading = node.text().removesuffix(text_of(node.field("body")))
        return bool(_DECLARES_ONLY.search(heading) or _DOUBLE_OR_BASE.search(_name(node)))
    return kind == "except_clause" or "TYPE_CHECKING" in text_of(node.field("condition"))


def _stand_in(function: SgNode, owner: SgNode | None) -> SgNode | None:
    body = [each for each in body_of(function.field("body")) if not is_docstring(each)]
    if not body or any(map(_DOUBLE_OR_BASE.search, (_receiver(function), _name(function)))):
        return None
    last, is_alone = body[-1].text(), len(body) == 1
    if last in ("pass", "..."):
        return body[0] if is_alone and not _is_empty_on_purpose(function, owner) else None
    return body[-1] if _refuses_for_now(last, function, is_alone) else None


def _refuses_for_now(last: str, function: SgNode, is_alone: bool) -> bool:
    if re.match(r"todo!\s*[({\[]", last):
        return True
    if not (_REFUSES.match(last) and _UNFINISHED.search(last)) or _ON_PURPOSE.search(last):
        return False
    # After other statements it is usually the last branch, for a case that is not handled.
    is_all = is_alone and not _ON_PURPOSE.search(function.text())
    return is_all or bool(re.search(r"(?i)\btodo\b", last))


def _is_empty_on_purpose(function: SgNode, owner: SgNode | None) -> bool:
    if _UNFINISHED.search(function.text()):
        return False
    promises_value = text_of(function.field("return_type")) not in ("", "None")
    explained = re.search(r"(?i)#|no-?op|nothing|\bhook|default", function.text())
    overrides_or_local = owner and (owner.field("superclasses") or owner.kind() in _FUNCTIONS)
    deliberate = explained or overrides_or_local or _MAY_DO_NOTHING.fullmatch(_name(function))
    return bool(_ON_PURPOSE.search(function.text()) or (deliberate and not promises_value))


def _name(node: SgNode) -> str:
    named = first_field(node, "name", "type")
    return text_of(named or first_field(node.parent(), "name", "key", "left"))


def _receiver(function: SgNode) -> str:
    """The type that a method belongs to, where its heading says."""
    return "".join(text_of(p.field("type")) for p in parts(function.field("receiver")))


def _decorators(function: SgNode) -> str:
    parent = function.parent() if function.kind() == "function_definition" else None
    if parent is None or parent.kind() != "decorated_definition":
        return ""
    return " ".join(part.text() for part in parts(parent)[:-1])
