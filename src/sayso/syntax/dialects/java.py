import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from sayso.syntax.dialects.base import Declared, Dialect, one_line
from sayso.syntax.parse import parts

_TEST = re.compile(r"@(?:\w+\.)*(?:\w*Test|TestFactory|TestTemplate|Property)\b")
_JUNIT_3 = re.compile(r"public\s+void\s+test\w*\(\)")
_DISABLED = re.compile(r"@(?:\w+\.)*(?:Disabled|Ignore)|@Test\b.*enabled\s*=\s*false")
_EXPECTS = re.compile(r"@Test\s*\(.*expected")
_PLAIN = re.compile("@Nested|@DisplayName")


class JavaDialect(Dialect):
    def declared(self, unit: list[SgNode]) -> Declared | None:
        node = unit[0]
        title, body = node.field("name"), node.field("body")
        if title is None or node.kind() not in ("class_declaration", "method_declaration"):
            return None
        marks = [mark.text() for each in parts(node, "modifiers") for mark in parts(each)]
        disabled = any(map(_DISABLED.match, marks))
        if node.kind() == "class_declaration":
            inherits = node.field("superclass") or node.field("interfaces")
            plain = not inherits and all(map(_PLAIN.match, marks))
            return Declared(title, body, True, plain, disabled)
        if not (any(map(_TEST.match, marks)) if marks else _JUNIT_3.match(node.text())):
            return None
        return Declared(title, body, disabled=disabled, expects=any(map(_EXPECTS.match, marks)))

    def imports(self, node: SgNode) -> Iterator[str]:
        if node.kind() == "import_declaration":
            yield one_line(node).rstrip("; ")
