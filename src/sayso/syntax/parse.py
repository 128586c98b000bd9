"""From text to a syntax tree, and ways through one that do not recurse."""

import posixpath
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ast_grep_py import SgNode, SgRoot

# Past this size a file is treated as one in an unknown language.
MAX_CHARS = 500_000

_EXTENSIONS = {
    "python": "py pyi pyw",
    "javascript": "js jsx mjs cjs",
    "typescript": "ts mts cts",
    "tsx": "tsx",
    "go": "go",
    "rust": "rs",
    "java": "java",
    "bash": "sh bash",
    "c": "c",
    "cpp": "h cc cpp cxx hh hpp",
    "csharp": "cs",
    "css": "css",
    "dart": "dart",
    "elixir": "ex exs",
    "haskell": "hs",
    "hcl": "tf hcl",
    "html": "html htm",
    "json": "jsonc",
    "kotlin": "kt kts",
    "lua": "lua",
    "nix": "nix",
    "php": "php",
    "ruby": "rb",
    "scala": "scala",
    "solidity": "sol",
    "swift": "swift",
    "yaml": "yml yaml",
}
_GRAMMARS = {f".{end}": name for name, ends in _EXTENSIONS.items() for end in ends.split()}
FUNCTION_BLOCKS = frozenset({"block", "statement_block", "statement_list"})


@dataclass(frozen=True)
class Source:
    language: str  # TypeScript and TSX count as "javascript"
    root: SgNode
    text: str  # what was parsed: no BOM, and "\n" for line ends


def language_of(path: str) -> str | None:
    grammar = _grammar(path)
    return "javascript" if grammar in ("typescript", "tsx") else grammar


def parse(path: str, text: str) -> Source | None:
    grammar, language = _grammar(path), language_of(path)
    if grammar is None or language is None or len(text) > MAX_CHARS:
        return None
    clean = text.removeprefix("\ufeff").replace("\r\n", "\n").encode(errors="replace").decode()
    return Source(language, SgRoot(clean, grammar).root(), clean)


def is_comment(kind: str) -> bool:
    return kind.endswith("comment")


def is_identifier(kind: str) -> bool:
    return kind.endswith(("identifier", "identifier_pattern")) and not kind.startswith(
        ("scoped", "nested", "qualified")
    )


def parts(node: SgNode | None) -> list[SgNode]:
    """A node's children, without punctuation and comments."""
    return [c for c in node.named_children() if not is_comment(c.kind())] if node else []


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
    """Each statement, after the Rust attributes that belong to it."""
    unit = []
    for node in parts(block):
        unit.append(node)
        if node.kind() != "attribute_item":
            yield unit
            unit = []


def _grammar(path: str) -> str | None:
    return _GRAMMARS.get(posixpath.splitext(path)[1].lower())
