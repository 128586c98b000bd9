"""What a name in a script stands for: a declaration there, or in the file that it is from."""

import posixpath
import re
from dataclasses import dataclass
from functools import cached_property

from ast_grep_py import SgNode

from sayso import languages
from sayso.git import Tree
from sayso.runners.base import within
from sayso.runners.node.packages import join
from sayso.syntax.parse import parse, parts, text_of

SUFFIXES = languages.of("index.js").suffixes
_SCRIPT = re.compile(r"<script\b[^>]*>(.*?)</script>", re.DOTALL)
_WRAPPERS = ("parenthesized_expression", "as_expression", "satisfies_expression", "jsx_expression")
_MAX_HOPS = 12


@dataclass(frozen=True)
class Declaration:
    file: str
    name: str  # "default" for what a module exports without a name
    node: SgNode | None = None


class Module:
    def __init__(self, path: str, text: str) -> None:
        if path.endswith((".vue", ".svelte")):
            path, text = "component.ts", "\n".join(_SCRIPT.findall(text))
        source = parse(path, text)
        self.statements = parts(source.root) if source else []
        self.imports: dict[str, tuple[str, str]] = {}  # the specifier, and the name there
        self.declared: dict[str, SgNode] = {}
        self.passes_on: list[str] = []  # the specifiers of `export *`
        for statement in self.statements:
            if specifier := statement.field("source"):
                self._read_import(statement, specifier.text()[1:-1])
            else:
                self._read_declaration(statement)

    def _read_import(self, statement: SgNode, specifier: str) -> None:
        named = statement.find_all(any=[{"kind": "import_specifier"}, {"kind": "export_specifier"}])
        for each in named:
            theirs = text_of(each.field("name"))
            self.imports[text_of(each.field("alias")) or theirs] = specifier, theirs
        for clause in parts(statement, "import_clause"):
            self.imports |= {n.text(): (specifier, "default") for n in parts(clause, "identifier")}
        if statement.kind() == "export_statement" and not named:
            self.passes_on.append(specifier)

    def _read_declaration(self, statement: SgNode) -> None:
        inner = statement.field("declaration") or statement
        if any(child.kind() == "default" for child in statement.children()):
            self.declared["default"] = statement.field("value") or inner
        for each in parts(inner, "variable_declarator") or [inner]:
            if name := each.field("name"):
                self.declared[name.text()] = each.field("value") or each


class Modules:
    """The scripts of one app."""

    def __init__(self, tree: Tree, root: str) -> None:
        self._tree, self._root = tree, root
        self._read: dict[str, Module] = {}

    def __getitem__(self, path: str) -> Module:
        if path not in self._read:
            self._read[path] = Module(path, self._tree.text(path))
        return self._read[path]

    def file(self, importer: str, specifier: str) -> str:
        """Empty for a package. An alias such as "@/pages/Home" is known by how the path ends."""
        if specifier.startswith("."):
            return self._by_stem.get(_stem(join(posixpath.dirname(importer), specifier)), "")
        ending = _stem(re.sub(r"^(?:[@~#$]/|[@~#$](?=\w)|/)", "", specifier))
        if "/" not in specifier and ending == specifier:
            return self._by_stem.get(join(self._root, f"src/{ending}"), "")
        fitting = (stem for stem in self._by_stem if f"/{stem}".endswith(f"/{ending}"))
        return self._by_stem.get(min(fitting, key=len, default="\0"), "")

    def declaration(self, file: str, name: str, hops: int = 0) -> Declaration | None:
        module = self[file]
        if hops > _MAX_HOPS:
            return None
        if node := module.declared.get(name):
            again = node.kind() == "identifier" and self.declaration(file, node.text(), hops + 1)
            return again or Declaration(file, name, node)
        if name in module.imports:
            specifier, theirs = module.imports[name]
            other = self.file(file, specifier)
            found = other and self.declaration(other, theirs, hops + 1)
            return found or (Declaration(other, theirs) if other else None)
        others = filter(None, (self.file(file, each) for each in module.passes_on if hops < 3))
        return next(filter(None, (self.declaration(o, name, hops + 1) for o in others)), None)

    def text(self, file: str, node: SgNode | None, hops: int = 0) -> str | None:
        """The value of a string, written out or built from constants."""
        file, node = self._value(file, node, hops)
        if node is None or node.kind() not in ("string", "template_string", "binary_expression"):
            return None
        if node.kind() == "binary_expression" and text_of(node.field("operator")) != "+":
            return None
        pieces = [
            part.text() if part.kind() == "string_fragment" else self.text(file, part, hops + 1)
            for part in parts(node)
        ]
        return None if None in pieces else "".join(filter(None, pieces))

    def _value(self, file: str, node: SgNode | None, hops: int) -> tuple[str, SgNode | None]:
        if node is None or hops > _MAX_HOPS:
            return file, None
        if node.kind() in (*_WRAPPERS, "template_substitution"):
            return self._value(file, next(iter(parts(node)), None), hops + 1)
        if node.kind() == "identifier":
            found = self.declaration(file, node.text())
            return self._value(found.file, found.node, hops + 1) if found else (file, None)
        if node.kind() == "member_expression":
            file, owner = self._value(file, node.field("object"), hops + 1)
            inner = fields(owner.field("body") or owner) if owner else {}  # an enum has a body
            return self._value(file, inner.get(text_of(node.field("property"))), hops + 1)
        return file, node

    @cached_property
    def _by_stem(self) -> dict[str, str]:
        paths = [p for p in self._tree.entries if p.endswith(SUFFIXES) and within(p, self._root)]
        folders = {posixpath.dirname(p): p for p in paths if _stem(p).endswith("/index")}
        return folders | {_stem(path): path for path in paths}


def fields(node: SgNode) -> dict[str, SgNode]:
    """The values of an object, or of a JSX tag's attributes. One without a value is itself."""
    found = {}
    for each in parts(node):
        inner = parts(each)
        if each.kind() in ("pair", "jsx_attribute", "enum_assignment", "method_definition"):
            found[inner[0].text().strip("'\"")] = inner[-1]
        elif each.kind() == "shorthand_property_identifier":
            found[each.text()] = each
    return found


def _stem(path: str) -> str:
    return posixpath.splitext(path)[0] if path.endswith(SUFFIXES) else path
