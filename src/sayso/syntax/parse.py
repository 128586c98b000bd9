"""From text to a syntax tree, and ways through one that do not recurse."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ast_grep_py import SgNode, SgRoot

from sayso import languages

# Past this size a file is treated as one in an unknown language.
MAX_CHARS = 500_000

# Kinds of node
STRINGS = ("string", "template_string")
TUPLES = frozenset({"tuple", "expression_list", "pattern_list", "tuple_pattern"})


@dataclass(frozen=True)
class Source:
    language: str  # TypeScript and TSX count as "javascript"
    root: SgNode
    text: str  # what was parsed: no BOM, and "\n" for line ends


def parse(path: str, text: str) -> Source | None:
    grammar = _grammar(path)
    if not grammar or len(text) > MAX_CHARS:
        return None
    clean = text.removeprefix("\ufeff").replace("\r\n", "\n").encode(errors="replace").decode()
    return Source(languages.of(path).name, SgRoot(clean, grammar).root(), clean)


def language_of(path: str) -> str | None:
    """None for a file that cannot be parsed."""
    return languages.of(path).name if _grammar(path) else None


def is_comment(kind: str) -> bool:
    return kind.endswith("comment")


def is_identifier(kind: str) -> bool:
    return kind.endswith(("identifier", "identifier_pattern")) and not kind.startswith(
        ("scoped", "nested", "qualified")
    )


def is_docstring(statement: SgNode) -> bool:
    inner = statement.children() if statement.kind() == "expression_statement" else []
    if len(inner) != 1 or inner[0].kind() != "string":
        return False
    return text_of(inner[0].child(0)).lower().rstrip("'\"") in ("", "r", "u")


def parts(node: SgNode | None, *kinds: str) -> list[SgNode]:
    """A node's children, without punctuation and comments. Only those of `kinds`, if given."""
    found = [c for c in node.named_children() if not is_comment(c.kind())] if node else []
    return [child for child in found if child.kind() in kinds] if kinds else found


def body_of(block: SgNode | None) -> list[SgNode]:
    """A block's statements, which some grammars wrap in a list."""
    inner = parts(block)
    return (
        parts(inner[0]) if inner and inner[0].kind() in ("statement_list", "statements") else inner
    )


def first_field(node: SgNode | None, *names: str) -> SgNode | None:
    return next(filter(None, map(node.field, names)), None) if node else None


def text_of(node: SgNode | None) -> str:
    return node.text() if node else ""


def walk(*nodes: SgNode, skip: Callable[[str], bool] = is_comment) -> Iterator[tuple[SgNode, str]]:
    """Named nodes and their kinds in the order of the text, not entering the kinds to `skip`."""
    pending = list(reversed(nodes))
    while pending:
        node = pending.pop()
        kind = node.kind()
        yield node, kind
        if not skip(kind):
            pending += reversed(node.named_children())


def statements(block: SgNode | None) -> Iterator[list[SgNode]]:
    """Each statement, after the attributes that belong to it."""
    unit = []
    for node in parts(block):
        unit.append(node)
        if node.kind() != "attribute_item":
            yield unit
            unit = []


def _grammar(path: str) -> str | None:
    language = languages.of(path)
    special = (name for name, suffixes in language.grammars if path.lower().endswith(suffixes))
    return next(special, language.name)
