"""A second look at a use of the project's own code: could it exist in a way that ty cannot see?"""

import ast
import builtins
import re
from functools import lru_cache

from sayso.checks.apis.model import Suspicion
from sayso.checks.apis.python.dynamic import is_patched
from sayso.checks.apis.python.project import Project
from sayso.checks.apis.python.source import Function, PythonFile, bound_by, last_name, parameters
from sayso.checks.apis.python.uses import Use

_DYNAMIC_MODULE = re.compile(
    r"\bglobals\(\)|\b(locals|vars)\(\)[.\[]|\bexec\(|sys\.(modules|meta_path)"
    r"|^(def )?__(getattr|path)__|global_enum|_convert_\(",
    re.MULTILINE,
)
_DYNAMIC_CLASS = re.compile(
    r"\b(setattr|vars)\((self|cls|type)\b|__[gs]etattr|__dict__|__class__ =|__new__"
    r"|metaclass=(?!(abc\.)?ABCMeta)"
)
_COMPUTED_ALL = re.compile(r"__all__\s*(\+=|\.|=\s*\w|=.*\bfor\b)")
# Bases and decorators that add nothing which ty does not know of.
_PLAIN_BASES = {
    "ABC",
    "Generic",
    "NamedTuple",
    "Enum",
    "IntEnum",
    "StrEnum",
    "TestCase",
    *dir(builtins),
}
_PLAIN_DECORATORS = {
    "dataclass",
    "final",
    "total_ordering",
    "staticmethod",
    "classmethod",
    "override",
}
_PLAIN_DECORATORS |= {"abstractmethod", "overload", "contextmanager", "cache", "lru_cache"}
_INJECTED = {"_", "gettext", "ngettext", "get_ipython", "display", "tags", "reveal_type", "spark"}
_INJECTED |= {"dbutils", "snakemake", "profile", "WindowsError"}
_MAX_FAMILY = 30
_MAX_PRECEDENTS = 20


def undefined_name(project: Project, use: Use) -> Suspicion | None:
    source, name = use.source, use.name
    if name in _INJECTED or name.startswith("__") or not _is_static(project, source):
        return None
    precedents = zip(
        project.said_at_base(name, rf"\b{name}\b"), range(_MAX_PRECEDENTS), strict=False
    )
    if is_patched(project, name) or any(_uses_unbound(old, name) for old, _ in precedents):
        return None
    if re.search(r"noqa:.*F821|undefined-variable", source.lines[use.line - 1]):
        return Suspicion(f"`{name}` is not defined here.", known=source.bound)
    # A name that another function binds is a slip of scope, unless `global` shares it.
    shared = any(name in n.names for n in source.nodes if isinstance(n, ast.Global | ast.Nonlocal))
    if shared or (name in source.bound and name in _module_names(source)):
        return None
    return Suspicion(f"`{name}` is not defined here.", True, source.bound)


def module_member(project: Project, use: Use, location: str) -> Suspicion | None:
    path, name = project.file_at(location), use.name
    if path is None or name.startswith("__"):
        return None
    source = project.source(path)
    if name in _module_names(source) or not _is_static(project, source):
        return None
    if re.search(rf"\bglobal\b.*\b{name}\b", source.text):
        return None
    return Suspicion(f"{path} has no `{name}`.", True, _module_names(source))


def class_member(project: Project, use: Use) -> Suspicion | None:
    family, closed = _family(project, use.cls)
    if not (closed or use.called):
        return None
    known = {name for node in family for name in _attributes(node)}
    if use.name in known or use.name.startswith("__") or "Mixin" in use.cls:
        return None
    if any("Protocol" in map(last_name, node.bases) for node in family):
        return None
    if any(_DYNAMIC_CLASS.search(ast.unparse(node)) for node in family):
        return None
    if not closed and project.says(use.name, rf"\b(def {use.name}\b|{use.name}\s*[:=])"):
        return None
    return Suspicion(f"`{use.cls}` has no `{use.name}`.", closed, known)


def keyword(project: Project, use: Use) -> Suspicion | None:
    """Certain where nothing of the function's name, in the whole project, could take it."""
    name = use.function
    functions = [
        node
        for source in project.saying(name, rf"\bdef\s+{name}\b")
        for node in source.nodes
        if isinstance(node, Function) and node.name == name
    ]
    family, closed = _family(project, name)
    fields = set()
    for cls in family:
        functions += [
            n for n in cls.body if isinstance(n, Function) and n.name in ("__init__", "__new__")
        ]
        fields |= {last_name(n.target) for n in cls.body if isinstance(n, ast.AnnAssign)}
    known = fields.union(*map(parameters, functions))
    if not (functions or family) or use.name in known or not closed:
        return None
    if any(f.args.kwarg or not _plainly_decorated(f) for f in functions):
        return None
    return Suspicion(f"`{name}` takes no `{use.name}`.", True, known)


def extends(project: Project, use: Use) -> bool:
    """Whether a class of the project, derived from an installed one, may supply the name."""
    name = use.function or use.name
    return any(
        any(last_name(b) == use.cls or not hasattr(builtins, use.cls) for b in node.bases)
        and name in _attributes(node)
        for source in project.saying(name, rf"\b(def {name}\b|{name}\s*[:=])")
        for node in source.classes
    )


def _uses_unbound(source: PythonFile, name: str) -> bool:
    used = any(isinstance(node, ast.Name) and node.id == name for node in source.nodes)
    return used and name not in source.bound and "*" not in source.bound


def _module_names(source: PythonFile) -> set[str]:
    names, todo = set[str](), list[ast.AST](source.tree.body if source.tree else ())
    while todo:
        node = todo.pop()
        names.update(bound_by(node))
        if not isinstance(node, Function | ast.ClassDef | ast.Lambda):
            todo += ast.iter_child_nodes(node)
    return names


def _is_static(project: Project, source: PythonFile, depth: int = 0) -> bool:
    """Whether a module has only the names that its text, and its star imports' text, show."""
    if (
        source.tree is None
        or _DYNAMIC_MODULE.search(source.text)
        or f"{source.path}i" in project.head
    ):
        return False
    for node in source.nodes:
        if isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
            places = project.locations("." * node.level + (node.module or ""), source.path)
            path = next(filter(None, map(project.file_at, places)), None)
            if path is None or depth > 3 or _COMPUTED_ALL.search(project.head.text(path)):
                return False
            if not _is_static(project, project.source(path), depth + 1):
                return False
    return True


def _family(project: Project, name: str) -> tuple[list[ast.ClassDef], bool]:
    """The classes of a name, their heirs, and the bases of all these; and whether that is all."""
    family: list[ast.ClassDef] = []
    todo, seen, closed = [(name, True)], set[tuple[str, bool]](), True
    while todo:
        if len(seen) > _MAX_FAMILY:
            return family, False
        project.search({wanted for wanted, _ in todo})
        batch, todo = [entry for entry in dict.fromkeys(todo) if entry not in seen], []
        seen.update(batch)
        for wanted, with_heirs in batch:
            found = [(s, n) for s, n in project.classes(wanted) if with_heirs or n.name == wanted]
            closed &= bool(found) or wanted == name
            for source, node in found:
                family.append(node)
                closed &= _plainly_decorated(node)
                todo += [(node.name, True)] if with_heirs else []
                for base in node.bases:
                    top = source.dotted(base.value if isinstance(base, ast.Subscript) else base)
                    if last_name(base) in _PLAIN_BASES and "django" not in top:
                        closed &= last_name(base) != "TestCase" or node.name == name
                    elif isinstance(base, ast.Call) or (
                        top and not project.locations(top, source.path)
                    ):
                        closed = False
                    else:
                        todo.append((last_name(base), False))
    return family, closed


def _plainly_decorated(node: Function | ast.ClassDef) -> bool:
    return all(last_name(decorator) in _PLAIN_DECORATORS for decorator in node.decorator_list)


@lru_cache(maxsize=256)
def _attributes(cls: ast.ClassDef) -> set[str]:
    """Its methods and fields, what its methods assign to, and its strings, such as `__slots__`."""
    names = set[str]()
    for statement in cls.body:
        names.update(bound_by(statement))
        for node in ast.walk(statement):
            if isinstance(node, ast.Attribute) or not isinstance(statement, Function):
                names.update(bound_by(node))
                if isinstance(node, ast.Constant) and str(node.value).isidentifier():
                    names.add(str(node.value))
    return names
