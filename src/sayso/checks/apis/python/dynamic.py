"""Whether the project's code gives an object attributes that its class or module does not show."""

import ast
import re
from collections.abc import Iterator
from functools import lru_cache

from sayso.checks.apis.model import UseKind
from sayso.checks.apis.python.project import Project
from sayso.checks.apis.python.source import Function, PythonFile, last_name, parameters
from sayso.checks.apis.python.uses import Use

_SETS_ANY_NAME = r"\bsetattr\(|\.__setattr__\(|\.__dict__|\bvars\("
_STANDARD_SETTERS = {"parse_args", "parse_known_args"}  # given a namespace


def is_patched(project: Project, name: str) -> bool:
    """Whether some code puts the name on an object from outside, or on the builtins."""
    assigned = rf"(?<!\bself)\.{name}\s*(:[^=\n]+)?=(?!=)"
    unpacked = rf"^[\w\s.,(]*(?<!\bself)\.{name}(, *[\w.]+)+\)? =(?!=)"
    by_string = rf"(setattr|patch|__dict__|builtins|add_to_class)[^\n]*\n?[^\n]*['\".]{name}['\"]"
    return project.matches(name, f"{assigned}|{unpacked}|{by_string}")


def is_set_elsewhere(project: Project, use: Use) -> bool:
    """Whether some code sets the member, or computed names, on its object, class or module."""
    if use.kind is not UseKind.MEMBER:
        return False
    if is_patched(project, use.name):
        return True
    owner = use.cls or use.module.rpartition(".")[2]
    setters = _setters(project) | _STANDARD_SETTERS
    sources = {use.source, *project.matching(owner, rf"\b{owner}\b")}
    wanted = re.compile("|".join([_SETS_ANY_NAME, *(rf"\b{name}\b" for name in setters)]))
    if any(_fills(s, use, owner, setters) for s in sources if wanted.search(s.text)):
        return True
    return any("self" in map(last_name, _passed(n, setters)) for _, n in project.named(owner))


def _fills(source: PythonFile, use: Use, owner: str, setters: set[str]) -> bool:
    names = {owner, *_instances(source, owner)}
    if source is use.source and isinstance(use.node, ast.Attribute):
        names.add(last_name(use.node.value))
    given = [*_targets(source.tree), *_passed(source.tree, setters)] if source.tree else []
    return not (names - {"", "self"}).isdisjoint(map(last_name, given))


def _targets(scope: ast.AST) -> Iterator[ast.expr]:
    """The objects that get an attribute whose name is computed."""
    for node in ast.walk(scope):
        match node:
            case ast.Call(func=function, args=[target, name, _]):
                sets = last_name(function) in ("setattr", "__setattr__")
                if sets and not isinstance(name, ast.Constant):
                    yield target
            case (
                ast.Attribute(value=namespace, attr="update" | "setdefault")
                | ast.Subscript(value=namespace, ctx=ast.Store())
                | (ast.Attribute(ctx=ast.Store()) as namespace)
            ):
                yield from _whose_namespace(namespace)


def _whose_namespace(node: ast.expr) -> Iterator[ast.expr]:
    match node:
        case (
            ast.Attribute(value=owner, attr="__dict__")
            | ast.Call(func=ast.Name(id="vars"), args=[owner])
        ):
            yield owner


def _setters(project: Project) -> set[str]:
    """The project's functions that set computed names on one of their arguments."""
    words = {"setattr", "__setattr__", "__dict__", "vars"}
    project.search(words)
    sources = {source for word in words for source in project.matching(word, _SETS_ANY_NAME)}
    return {name for source in sources for name in _setters_in(source)}


@lru_cache(maxsize=1024)
def _setters_in(source: PythonFile) -> set[str]:
    return {
        node.name
        for node in source.nodes
        if isinstance(node, Function)
        and (parameters(node) - {"self", "cls"}).intersection(map(last_name, _targets(node)))
    }


def _passed(scope: ast.AST, setters: set[str]) -> Iterator[ast.expr]:
    for node in ast.walk(scope):
        if isinstance(node, ast.Call) and last_name(node.func) in setters:
            yield from node.args
            yield from (keyword.value for keyword in node.keywords)


def _instances(source: PythonFile, cls: str) -> Iterator[str]:
    """The names that hold an object of the class, by an assignment or an annotation."""
    for node in source.nodes:
        match node:
            case ast.Assign(targets=targets, value=ast.Call(func=made)) if last_name(made) == cls:
                yield from map(last_name, targets)
            case ast.arg(arg=name, annotation=ast.expr() as kind) if last_name(kind) == cls:
                yield name
