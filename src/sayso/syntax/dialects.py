"""How each language writes a test and a group of tests."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from ast_grep_py import SgNode

from sayso.syntax.assertions import chain
from sayso.syntax.parse import parts, text_of


@dataclass(frozen=True)
class Declared:
    """A test, or a class, module or `describe` block that may hold some."""

    title: SgNode
    body: SgNode | None
    is_group: bool = False
    plain: bool = False  # a group whose heading does nothing to the tests in it
    disabled: bool = False
    focused: bool = False
    expects: bool = False  # its heading or a comment says what must happen


_PYTHON_SKIP = re.compile(r"(?i)\b(?:skip\w*|xfail\w*|expectedFailure)\b")
_PYTHON_SKIP_ALL = re.compile(
    r"pytestmark\b[^=]*=[\s\S]*\bmark\.(?:skip|xfail)|pytest\.skip\(|__test__\s*=\s*False"
)
_PLAIN_BASES = re.compile(r"object|(?:\w+\.)*(?:Simple|IsolatedAsyncio)?TestCase")
_JS_CALLEE = re.compile(r"(?:Deno\.)?([xf]?)(it|test|specify|describe|suite|context)((?:\.\w+)*)")
_JS_SKIPS = frozenset({"skip", "todo", "failing", "fails", "fixme", "skipIf", "todoIf", "ignore"})
_JS_MODIFIERS = _JS_SKIPS | {
    *("only", "each", "for", "concurrent", "sequential", "serial", "parallel", "runIf", "if"),
    *("describe", "shuffle", "fail"),
}
_JS_FUNCTIONS = ("arrow_function", "function_expression", "generator_function")
_RUST_TEST = re.compile(r"#\[\s*(?:\w+::)*(?:\w*test|test_case|quickcheck)\s*[\](]")
_JAVA_TEST = re.compile(r"@(?:\w+\.)*(?:\w*Test|TestFactory|TestTemplate|Property)\b")


def disables_its_block(statement: SgNode) -> bool:
    """Whether a Python statement switches off every test beside it."""
    return bool(_PYTHON_SKIP_ALL.match(statement.text()))


def is_rust_test(unit: list[SgNode]) -> bool:
    return unit[-1].kind() == "function_item" and any(_RUST_TEST.match(a.text()) for a in unit[:-1])


def _python(unit: list[SgNode]) -> Declared | None:
    node = unit[0].field("definition") or unit[0]
    title = node.field("name")
    if title is None or node.kind() not in ("class_definition", "function_definition"):
        return None
    marks = [part.text().partition("(")[0] for part in parts(unit[0]) if part.kind() == "decorator"]
    disabled = any(map(_PYTHON_SKIP.search, marks))
    if node.kind() == "class_definition":
        bases = parts(node.field("superclasses"))
        plain = not marks and all(_PLAIN_BASES.fullmatch(base.text()) for base in bases)
        return Declared(title, node.field("body"), True, plain, disabled)
    if not title.text().startswith("test") or any(mark.endswith("fixture") for mark in marks):
        return None
    focused = any(mark.endswith("mark.only") for mark in marks)
    return Declared(title, node.field("body"), disabled=disabled, focused=focused)


def _javascript(unit: list[SgNode]) -> Declared | None:
    call: SgNode | None = unit[0]
    while call and call.kind() in ("expression_statement", "await_expression"):
        call = next(iter(parts(call)), None)
    if call is None or call.kind() != "call_expression":
        return None
    match = _JS_CALLEE.fullmatch(".".join(chain(call)[0]))
    arguments = parts(call.field("arguments"))
    if not (match and arguments):
        return None
    modifiers = set(match[3].split(".")[1:])
    title, *rest = arguments
    callback = next((a for a in rest if a.kind() in _JS_FUNCTIONS), None)
    titled = title.kind() in ("string", "template_string")
    if not modifiers <= _JS_MODIFIERS or not (
        callback or (titled and (rest or match[2] != "context"))
    ):
        return None
    options = " ".join(a.text() for a in rest if a.kind() == "object")
    switched_on = set(re.findall(r"\b(skip|todo|only)\s*:\s*+(?!false\b)", options))
    # With no function of its own, a test runs what its last argument names or builds.
    body = callback.field("body") if callback else rest[-1] if rest else None
    is_group = match[2] in ("describe", "suite", "context") or "describe" in modifiers
    if is_group and (body is None or body.kind() != "statement_block"):
        return None
    return Declared(
        title,
        body,
        is_group,
        plain=not match[1] and modifiers <= {"describe"} and len(rest) == 1,
        disabled=match[1] == "x" or bool((modifiers | switched_on) & _JS_SKIPS) or not rest,
        focused=match[1] == "f" or "only" in modifiers | switched_on,
    )


def _go(unit: list[SgNode]) -> Declared | None:
    title, body = unit[0].field("name"), unit[0].field("body")
    if unit[0].kind() != "function_declaration" or title is None or title.text() == "TestMain":
        return None
    if not re.match(r"(?:Test|Example|Fuzz)(?![a-z])", title.text()):
        return None
    return Declared(
        title, body, expects=bool(re.search(r"// ?(?:Unordered o|O)utput:", text_of(body)))
    )


def _rust(unit: list[SgNode]) -> Declared | None:
    title, body = unit[-1].field("name"), unit[-1].field("body")
    marks = ["".join(attribute.text().split()) for attribute in unit[:-1]]
    if title and body and unit[-1].kind() == "mod_item":
        return Declared(title, body, True, plain=set(marks) <= {"#[cfg(test)]"})
    if not (title and is_rust_test(unit)):
        return None
    disabled = any(re.match(r"#\[(?:cfg_attr\(.*,)?ignore\b|#\[cfg\(any\(\)\)", m) for m in marks)
    expects = any(mark.startswith("#[should_panic") for mark in marks)
    return Declared(title, body, disabled=disabled, expects=expects)


def _java(unit: list[SgNode]) -> Declared | None:
    node = unit[0]
    title, body = node.field("name"), node.field("body")
    if title is None or node.kind() not in ("class_declaration", "method_declaration"):
        return None
    marks = [mark.text() for p in parts(node) if p.kind() == "modifiers" for mark in parts(p)]
    disabled = any(
        re.match(r"@(?:\w+\.)*(?:Disabled|Ignore)|@Test\b.*enabled\s*=\s*false", m) for m in marks
    )
    if node.kind() == "class_declaration":
        inherits = node.field("superclass") or node.field("interfaces")
        plain = not inherits and all(m.startswith(("@Nested", "@DisplayName")) for m in marks)
        return Declared(title, body, True, plain, disabled)
    junit3 = not marks and re.match(r"public\s+void\s+test\w*\(\)", node.text())
    if not (junit3 or any(map(_JAVA_TEST.match, marks))):
        return None
    expects = any(re.match(r"@Test\s*\(.*expected", mark) for mark in marks)
    return Declared(title, body, disabled=disabled, expects=expects)


# Each is given a statement, after the Rust attributes that belong to it.
DIALECTS: dict[str, Callable[[list[SgNode]], Declared | None]] = {
    "python": _python,
    "javascript": _javascript,
    "go": _go,
    "rust": _rust,
    "java": _java,
}
