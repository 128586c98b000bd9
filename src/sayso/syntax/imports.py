"""An import statement as one entry for each name that it binds."""

from collections.abc import Iterator

from ast_grep_py import SgNode

from sayso.syntax.parse import is_identifier, parts, text_of, walk


def bindings(language: str, node: SgNode) -> list[str]:
    """Empty for a statement that is no import."""
    match language, node.kind():
        case "python", "import_statement" | "import_from_statement" | "future_import_statement":
            module = text_of(node.field("module_name"))
            names = [_tidy(name) for name in node.field_children("name")] or ["*"]
            return [
                f"from {module} import {name}" if module else f"import {name}" for name in names
            ]
        case "javascript", "import_statement" | "lexical_declaration" | "variable_declaration":
            return list(_javascript(node))
        case "go", "import_declaration":
            return [_tidy(spec) for spec, kind in walk(node) if kind == "import_spec"]
        case "rust", "use_declaration":
            return list(_rust(node))
        case "java", "import_declaration":
            return [_tidy(node).rstrip("; ")]
    return []


def _javascript(node: SgNode) -> Iterator[str]:
    if node.kind() == "import_statement":
        module = text_of(node.field("source"))[1:-1]
        whole = ("import_specifier", "namespace_import", "import_require_clause")
        found = walk(node, skip=whole.__contains__)
        names = [_tidy(n) for n, kind in found if kind in whole or is_identifier(kind)]
        yield from (f"{name} from {module}" for name in names or ["*"])
    elif len(declared := parts(node)) == 1:
        target, value = declared[0].field("name"), declared[0].field("value")
        if target and value and text_of(value.field("function")) == "require":
            module = text_of(value.field("arguments")).strip("()'\"` \n")
            for name in parts(target) or [target]:
                yield f"{_tidy(name)} from {module}"


def _rust(node: SgNode) -> Iterator[str]:
    pending = [("", argument) for argument in node.field_children("argument")]
    while pending:
        prefix, item = pending.pop()
        if item.kind() == "scoped_use_list":
            path = f"{prefix}{text_of(item.field('path'))}::"
            pending += [(path, inner) for inner in item.field_children("list")]
        elif item.kind() == "use_list":
            pending += [(prefix, inner) for inner in parts(item)]
        else:
            yield (prefix + _tidy(item)).removesuffix("::self")


def _tidy(node: SgNode) -> str:
    return " ".join(node.text().split())
