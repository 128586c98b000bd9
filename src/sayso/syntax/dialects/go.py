import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from sayso.syntax.dialects.base import Declared, Dialect, one_line
from sayso.syntax.parse import text_of, walk

_TEST = re.compile(r"(?!TestMain$)(?:Test|Example|Fuzz)(?![a-z])")
_OUTPUT = re.compile(r"(?i)/[/*]\s*(?:unordered )?output:")


class GoDialect(Dialect):
    has_optional_semicolons = True
    all_comments_run = 'import "C"'  # cgo's C code

    def declared(self, unit: list[SgNode]) -> Declared | None:
        title, body = unit[0].field("name"), unit[0].field("body")
        if not (unit[0].kind() == "function_declaration" and title and _TEST.match(title.text())):
            return None
        return Declared(title, body, expects=bool(_OUTPUT.search(text_of(body))))

    def imports(self, node: SgNode) -> Iterator[str]:
        if node.kind() == "import_declaration":
            yield from (one_line(spec) for spec, kind in walk(node) if kind == "import_spec")

    def example(self, comment: str, is_open: bool) -> tuple[bool, bool]:
        return super().example(comment, is_open or bool(_OUTPUT.match(comment)))
