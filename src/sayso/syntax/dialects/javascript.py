import re
from collections.abc import Iterator, Sequence

from ast_grep_py import SgNode

from sayso.syntax.assertions import chain
from sayso.syntax.dialects.base import Declared, Dialect, Item, one_line, without
from sayso.syntax.parse import STRINGS, is_identifier, parts, text_of, walk

_SKIPS = "skip|todo|failing|fails|fixme|skipIf|todoIf|ignore"
_CALLEE = re.compile(
    rf"(?:Deno\.)?[xf]?(?:it|test|specify|describe|suite|context)(?:\.(?:{_SKIPS}|only|each|for"
    r"|concurrent|sequential|serial|parallel|runIf|if|describe|shuffle|fail))*"
)
_GROUP = re.compile("describe|suite|context")
_PLAIN_GROUP = re.compile(r"(?:Deno\.)?(?![xf])\w+(?:\.describe)*")
_DISABLED = re.compile(rf"^(?:Deno\.)?x|\.(?:{_SKIPS})\b")
_FOCUSED = re.compile(r"^(?:Deno\.)?f|\.only\b")
_OPTION = re.compile(r"\b(skip|todo|only)\s*:\s*+(?!false\b)")
_FUNCTIONS = ("arrow_function", "function_expression", "generator_function")
_BINDINGS = ("import_specifier", "namespace_import", "import_require_clause")
_CHAINS = ("member_expression", "call_expression", "subscript_expression")


class JavaScriptDialect(Dialect):
    catches_failures = ""  # every `catch` does
    branches = ("",)
    has_optional_semicolons = True

    def declared(self, unit: list[SgNode]) -> Declared | None:
        callee, arguments = _call(unit[0])
        if not (arguments and _CALLEE.fullmatch(callee)):
            return None
        title, *rest = arguments
        is_group, body = bool(_GROUP.search(callee)), _body(rest)
        if title.kind() not in STRINGS and set(map(SgNode.kind, rest)).isdisjoint(_FUNCTIONS):
            return None
        if is_group and (body is None or body.kind() != "statement_block"):
            return None
        options = " ".join(each.text() for each in rest if each.kind() == "object")
        marks = ".".join([callee, *_OPTION.findall(options)])
        return Declared(
            title,
            body,
            is_group,
            plain=len(rest) == 1 and bool(_PLAIN_GROUP.fullmatch(callee)),
            disabled=not rest or bool(_DISABLED.search(marks)),
            focused=bool(_FOCUSED.search(marks)),
        )

    def imports(self, node: SgNode) -> Iterator[str]:
        if node.kind() == "import_statement":
            module = text_of(node.field("source"))[1:-1]
            found = walk(node, skip=_BINDINGS.__contains__)
            names = [one_line(n) for n, kind in found if kind in _BINDINGS or is_identifier(kind)]
            yield from (f"{name} from {module}" for name in names or ["*"])
        elif node.kind() in ("lexical_declaration", "variable_declaration"):
            yield from _required(parts(node))

    def needs_parentheses(self, outer: SgNode, inner: SgNode) -> bool:
        is_optional_chain = inner.kind() in _CHAINS and "?." in inner.text()
        return is_optional_chain and text_of(outer.next())[:1] in (".", "[", "(")  # they end it

    def without_style(self, node: SgNode, kind: str, children: list[SgNode]) -> Sequence[Item]:
        return without(children, ",") if kind in ("object_type", "interface_body") else children

    def shorthand(self, node: SgNode, kind: str) -> str:
        inner = parts(node) if kind == "formal_parameters" else []
        is_lone = len(inner) == 1 and inner[0].text().isidentifier() and node.children()[-1].text()
        return inner[0].text() if is_lone else ""  # `(x) => x` is `x => x`


def _call(node: SgNode) -> tuple[str, list[SgNode]]:
    """What a statement calls, and with which arguments."""
    while node.kind() in ("expression_statement", "await_expression") and parts(node):
        node = parts(node)[0]
    if node.kind() != "call_expression":
        return "", []
    return ".".join(chain(node)[0]), parts(node.field("arguments"))


def _body(arguments: list[SgNode]) -> SgNode | None:
    """With no function of its own, a test runs what its last argument names or builds."""
    callbacks = (each.field("body") for each in arguments if each.kind() in _FUNCTIONS)
    return next(callbacks, arguments[-1] if arguments else None)


def _required(declarators: list[SgNode]) -> Iterator[str]:
    if len(declarators) == 1:
        target, value = declarators[0].field("name"), declarators[0].field("value")
        if target and value and text_of(value.field("function")) == "require":
            module = text_of(value.field("arguments")).strip("()'\"` \n")
            yield from (f"{one_line(name)} from {module}" for name in parts(target) or [target])
