"""From ty's diagnostics to the uses that they are about."""

import ast
import builtins
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from sayso.checks.apis.model import UseKind
from sayso.checks.apis.python.source import Function, PythonFile, bound_by, last_name
from sayso.checks.apis.python.ty import TyDiagnostic

_OWNER = re.compile(r"(Module|Class|Object of type) `(.*)` has no (?:member|attribute) `\w+`")
_METHOD = re.compile(r"`(\w+)\.(\w+)`")


@dataclass(frozen=True)
class Use:
    """A name that ty could not find, and where it should have been."""

    kind: UseKind
    name: str
    source: PythonFile
    node: ast.AST
    line: int
    module: str = ""
    cls: str = ""  # by its bare name, which is all that ty tells
    function: str = ""  # that a keyword is passed to
    dotted: str = ""  # the owner or the function, where the file's imports tell what it is
    by_annotation: bool = False  # only an annotation, which may be wrong, says what the owner is
    in_annotation: bool = False

    @property
    def quote(self) -> str:
        return self.source.lines[self.line - 1].strip()

    @property
    def called(self) -> bool:
        return getattr(next(self.source.ancestors(self.node)), "func", None) is self.node


def uses(diagnostic: TyDiagnostic, source: PythonFile) -> Iterator[Use]:
    node = source.at(diagnostic.start, diagnostic.end)
    if node is None:
        return
    use = Use(UseKind.NAME, "", source, node, diagnostic.start[0])
    use = replace(use, in_annotation=_in_annotation(source, node))
    owner = _OWNER.fullmatch(diagnostic.message)
    match diagnostic.rule, node:
        case "import-not-found", ast.alias(name=name):
            yield replace(use, kind=UseKind.MODULE, name=name)
        case "import-not-found", ast.ImportFrom(level=level, module=module):
            yield replace(use, kind=UseKind.MODULE, name="." * level + (module or ""))
        case "missing-module-member", ast.alias(name=name) if owner:
            yield replace(use, kind=UseKind.MEMBER, name=name, module=owner[2], dotted=owner[2])
        case "unresolved-reference", ast.Name(id=name):
            yield replace(use, name=name)
        case "missing-attribute", ast.Attribute(ctx=ast.Load()) as attribute if owner:
            yield from _member(use, attribute, owner[1], owner[2])
        case "unknown-argument", ast.keyword() as keyword:
            yield from _keywords(use, next(source.ancestors(node)), [keyword], diagnostic.message)
        case "no-matching-overload", ast.Call(keywords=keywords):
            yield from _keywords(use, node, keywords, diagnostic.message)


def _member(use: Use, node: ast.Attribute, sort: str, owner: str) -> Iterator[Use]:
    source = use.source
    line = node.end_lineno or use.line
    use = replace(
        use, kind=UseKind.MEMBER, name=node.attr, line=line, dotted=source.dotted(node.value)
    )
    if sort == "Module":
        yield replace(use, module=owner, dotted=use.dotted or owner)
    elif cls := _class_name(use, owner):
        yield replace(use, cls=cls, by_annotation=_by_annotation(source, node.value))


def _class_name(use: Use, shown: str) -> str:
    """The class in one of ty's types; empty for a union, a callable and the like."""
    shown = re.sub(r"^type\[(.*)\]$", r"\1", shown)
    if re.fullmatch(r"Self@\w+", shown):
        around = (n.name for n in use.source.ancestors(use.node) if isinstance(n, ast.ClassDef))
        return next(around, "")
    if literal := re.fullmatch(r"""Literal\[(b?)["'].*|LiteralString""", shown):
        return "bytes" if literal[1] else "str"
    plain = re.fullmatch(r"(\w+)(\[[^\[\]]*(\[[^\[\]]*\][^\[\]]*)*\])?", shown)
    return plain[1] if plain and plain[1] not in ("None", "object", "type", "Literal") else ""


def _keywords(use: Use, call: ast.AST, keywords: list[ast.keyword], message: str) -> Iterator[Use]:
    if not isinstance(call, ast.Call):
        return
    source, method = use.source, _METHOD.search(message)
    function, dotted = last_name(call.func), source.dotted(call.func)
    if isinstance(call.func, ast.Name) and function not in source.bound:
        dotted = f"builtins.{function}" if hasattr(builtins, function) else ""
    use = replace(use, kind=UseKind.KEYWORD, function=function, dotted=dotted)
    if method and method[2] == function and isinstance(call.func, ast.Attribute):
        use = replace(use, cls=method[1], by_annotation=_by_annotation(source, call.func.value))
    for keyword in keywords:
        if keyword.arg:
            yield replace(use, name=keyword.arg, line=keyword.lineno)


def _by_annotation(source: PythonFile, owner: ast.expr) -> bool:
    if isinstance(owner, ast.Name) and owner.id not in ("self", "cls"):
        scope = next((n for n in source.ancestors(owner) if isinstance(n, Function)), None)
        binders = [n for n in ast.walk(scope) if owner.id in bound_by(n)] if scope else []
        return not all(isinstance(next(source.ancestors(n)), ast.Assign) for n in binders)
    return isinstance(owner, ast.Attribute | ast.Subscript) and not source.dotted(owner)


def _in_annotation(source: PythonFile, node: ast.AST) -> bool:
    for parent in source.ancestors(node):
        if node in (getattr(parent, "annotation", None), getattr(parent, "returns", None)):
            return True
        node = parent
    return False
