import re
from collections.abc import Iterator, Sequence

from ast_grep_py import SgNode

from sayso.syntax.dialects.base import (
    BROKEN,
    Declared,
    Dialect,
    Item,
    one_line,
    unescape_quotes,
    without,
)
from sayso.syntax.parse import TUPLES, is_docstring, parts, text_of

_SKIP = re.compile(r"(?i)\b(?:skip\w*|xfail\w*|expectedFailure)\b")
_SKIP_ALL = re.compile(
    r"pytestmark\b[^=]*=[\s\S]*\bmark\.(?:skip|xfail)|pytest\.skip\(|__test__\s*=\s*False"
)
_PLAIN_BASES = re.compile(r"object|(?:\w+\.)*(?:Simple|IsolatedAsyncio)?TestCase")
_OPTIONAL_PARENTHESES = TUPLES | {"import_from_statement", "with_clause"}


class PythonDialect(Dialect):
    catches_failures = rf"^$|\bException\b|{Dialect.catches_failures}"
    branches = ("if_", "elif_", "else_", "try_", "except_", "with_", "for_", "block")
    has_optional_semicolons = True
    all_comments_run = "# /// script"  # a script's inline dependencies

    def declared(self, unit: list[SgNode]) -> Declared | None:
        node = unit[0].field("definition") or unit[0]
        title, body = node.field("name"), node.field("body")
        if title is None or node.kind() not in ("class_definition", "function_definition"):
            return None
        marks = "".join(f"{p.text().partition('(')[0]}\n" for p in parts(unit[0], "decorator"))
        disabled = bool(_SKIP.search(marks))
        if node.kind() == "class_definition":
            bases = map(text_of, parts(node.field("superclasses")))
            plain = not marks and all(map(_PLAIN_BASES.fullmatch, bases))
            return Declared(title, body, True, plain, disabled)
        if not title.text().startswith("test") or "fixture\n" in marks:
            return None
        return Declared(title, body, disabled=disabled, focused="mark.only\n" in marks)

    def imports(self, node: SgNode) -> Iterator[str]:
        if node.kind() in ("import_statement", "import_from_statement", "future_import_statement"):
            module = text_of(node.field("module_name"))
            for name in [*map(one_line, node.field_children("name"))] or ["*"]:
                yield f"from {module} import {name}" if module else f"import {name}"

    def disables_its_block(self, statement: SgNode) -> bool:
        return bool(_SKIP_ALL.match(statement.text()))

    def is_filler(self, statement: SgNode) -> bool:
        return statement.kind() == "pass_statement" or _only_explains(statement)

    def without_style(self, node: SgNode, kind: str, children: list[SgNode]) -> Sequence[Item]:
        if kind in ("module", "block"):
            code = [child for child in children if not _only_explains(child)]
            return code if _is_aligned(node, kind) else [BROKEN, *code]
        return without(children, "(", ")") if kind in _OPTIONAL_PARENTHESES else children

    def string(self, node: SgNode, children: list[SgNode]) -> list[Item]:
        prefix = "".join(sorted(children[0].text().lower().strip("'\"u")))
        items: list[Item] = [prefix]
        for child in children[1:-1]:
            if child.kind() == "interpolation" and all(c.kind() != "=" for c in child.children()):
                items.append(child)
            else:
                items.append(child.text() if "r" in prefix else unescape_quotes(child.text()))
        # The closing token of a raw string takes in the backslashes before it.
        return [*items, children[-1].text().rstrip("'\"")]


def _only_explains(statement: SgNode) -> bool:
    return is_docstring(statement) and ">>>" not in statement.text()


def _is_aligned(block: SgNode, kind: str) -> bool:
    """The parser forgives a stray indent, and Python does not."""
    columns, last_line = {0} if kind == "module" else set(), -1
    for statement in parts(block):
        span = statement.range()
        if span.start.line != last_line and statement.kind() != "line_continuation":
            columns.add(span.start.column)
        last_line = span.end.line
    return len(columns) <= 1
