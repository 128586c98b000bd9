"""What a JavaScript or TypeScript file imports, and the scripts inside a component."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ast_grep_py import SgNode

from sayso.syntax.parse import parse, parts, text_of

COMPONENTS = (".vue", ".svelte")
_SCRIPT = re.compile(
    r"""<!--.*?-->|^<script((?:\s(?:"[^"]*"|'[^']*'|[^>"'])*+)?)(?<!/)>(.*?)</script>""",
    re.M | re.S,
)
_NAMED = re.compile(r"""\b(?:from|import|require)[\s(]*(?:/\*.*?\*/\s*)?["']([^"'\n]+)""")
_BRANCHES = re.compile(r".*(function|method).*|(if|switch)_statement|(ternary|binary)_expression")
_TYPES = ("type_query", "nested_type_identifier", "type_annotation", "type_alias_declaration")


@dataclass(frozen=True)
class Import:
    module: str
    line: int
    is_optional: bool = False  # the code allows for its absence, or needs only its types
    is_lazy: bool = False  # it happens only on some paths through the program


def scripts_of(path: str, text: str) -> Iterator[tuple[str, str]]:
    """A file itself, or each script of a component: a path for its dialect, and its lines."""
    if not path.endswith(COMPONENTS):
        yield path, text
        return
    for block in _SCRIPT.finditer(text):
        stated = re.search(r"""\b(?:lang|type)=["']?([\w/+-]+)""", block[1] or "")
        dialect = stated[1].replace("typescript", "ts").replace("module", "js") if stated else "js"
        if block[2] and dialect in ("js", "jsx", "ts", "tsx"):
            yield f"{path}.{dialect}", "\n" * text.count("\n", 0, block.start(2)) + block[2]


def script_imports(path: str, text: str, is_wanted: Callable[[str], bool]) -> list[Import]:
    """Most files name no module that is wanted, and are not parsed."""
    found = []
    wanted = set(filter(is_wanted, _NAMED.findall(text)))
    for script in scripts_of(path, text) if wanted else ():
        if not (source := parse(*script)):
            continue
        drops_types = script[0] == path and bool(re.search(r"\.[cm]?tsx?$", path))
        names = (n for n in source.root.find_all(kind="string") if n.text()[1:-1] in wanted)
        found += [_import(name, source.root if drops_types else None) for name in names]
    return list(filter(None, found))


def _import(name: SgNode, typed: SgNode | None) -> Import | None:
    """`typed` is the root of a file whose compiler drops the imports that no value uses."""
    module, line, parent = name.text()[1:-1], name.range().start.line + 1, name.parent()
    if parent is None:
        return None
    if parent.kind() in ("import_statement", "export_statement") and parent.field("source"):
        return Import(module, line, is_optional=_is_for_types(parent, typed))
    call = parent.parent() if parent.kind() == "arguments" else None
    if not call or text_of(call.field("function")) not in ("require", "import"):
        return None
    around = [node.kind() for node in call.ancestors()]
    is_caught = ".catch" in text_of(call.parent())[len(call.text()) :][:30]
    is_optional = is_caught or any(kind in ("try_statement", *_TYPES) for kind in around)
    is_lazy = any(map(_BRANCHES.fullmatch, around))
    return (
        Import(module, line, is_optional, is_lazy)
        if parts(parent)[0].text() == name.text()
        else None
    )


def _is_for_types(statement: SgNode, typed: SgNode | None) -> bool:
    if re.match(r"(import|export)\s+type\s+(?!from\b)", statement.text()):
        return True
    clause = parts(statement, "import_clause")
    if not (typed and clause):
        return False
    names = "|".join(re.escape(node.text()) for node in clause[0].find_all(kind="identifier"))
    kinds = ("identifier", "shorthand_property_identifier")
    uses = (use for kind in kinds for use in typed.find_all(kind=kind, regex=f"^({names})$"))
    return all(
        any(above.kind() in ("import_statement", *_TYPES) for above in use.ancestors())
        for use in uses
    )
