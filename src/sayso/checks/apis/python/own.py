"""A second look at a use of the project's own code: could it exist in a way that ty cannot see?"""

import ast
import builtins
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import islice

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
_DEFINES = r"\b(def {0}\b|{0}\s*[:=])"
_COMPUTED_ALL = re.compile(r"__all__\s*(\+=|\.|=\s*\w|=.*\bfor\b)")
# Bases and decorators that add nothing which ty does not know of.
_PLAIN_BASES = {"ABC", "Generic", "NamedTuple", "Enum", "IntEnum", "StrEnum", "TestCase"}
_PLAIN_BASES |= set(dir(builtins))
_PLAIN_DECORATORS = {"dataclass", "final", "total_ordering", "staticmethod", "classmethod", "cache"}
_PLAIN_DECORATORS |= {"override", "abstractmethod", "overload", "contextmanager", "lru_cache"}
_INJECTED = {"_", "gettext", "ngettext", "get_ipython", "display", "tags", "reveal_type", "spark"}
_INJECTED |= {"dbutils", "snakemake", "profile", "WindowsError"}
_MAX_FAMILY, _MAX_PRECEDENTS, _MAX_STARS = 30, 20, 4


def undefined_name(project: Project, use: Use) -> Suspicion | None:
    source, name = use.source, use.name
    if name in _INJECTED or name.startswith("__") or not _is_static(project, source):
        return None
    precedents = islice(project.matching_at_base(name, rf"\b{name}\b"), _MAX_PRECEDENTS)
    if is_patched(project, name) or any(_uses_unbound(old, name) for old in precedents):
        return None
    excused = re.search(r"noqa:.*F821|undefined-variable", use.quote)
    if not excused and _is_global(source, name):
        return None
    return Suspicion(f"`{name}` is not defined here.", not excused, source.bound)


def module_member(project: Project, use: Use, location: str) -> Suspicion | None:
    path, name = project.file_at(location), use.name
    if path is None or name.startswith("__"):
        return None
    source = project.source(path)
    if _is_global(source, name) or not _is_static(project, source):
        return None
    return Suspicion(f"{path} has no `{name}`.", True, _module_names(source))


def class_member(project: Project, use: Use) -> Suspicion | None:
    family, closed = _family(project, use.cls)
    known = set[str]().union(*map(_attributes, family))
    if use.name in known or use.name.startswith("__") or "Mixin" in use.cls:
        return None
    if any(map(_is_open_ended, family)):
        return None
    if not closed and (not use.called or project.matches(use.name, _DEFINES.format(use.name))):
        return None
    return Suspicion(f"`{use.cls}` has no `{use.name}`.", closed, known)


def keyword(project: Project, use: Use) -> Suspicion | None:
    """Certain where nothing of the function's name, in the whole project, could take it."""
    name = use.function
    family, closed = _family(project, name)
    body = [node for cls in family for node in cls.body]
    nodes = (n for s in project.matching(name, rf"\bdef\s+{name}\b") for n in s.nodes)
    functions = [*_functions(nodes, name), *_functions(body, "__init__", "__new__")]
    known = _fields(body).union(*map(parameters, functions))
    if not (functions or family) or use.name in known or not closed:
        return None
    if any(map(_takes_any_keyword, functions)):
        return None
    return Suspicion(f"`{name}` takes no `{use.name}`.", True, known)


def extends(project: Project, use: Use) -> bool:
    """Whether a class of the project, derived from an installed one, may supply the name."""
    name = use.function or use.name
    return any(
        any(last_name(b) == use.cls or not hasattr(builtins, use.cls) for b in node.bases)
        and name in _attributes(node)
        for source in project.matching(name, _DEFINES.format(name))
        for node in source.classes
    )


def _functions(nodes: Iterable[ast.AST], *names: str) -> list[Function]:
    return [node for node in nodes if isinstance(node, Function) and node.name in names]


def _fields(body: Iterable[ast.stmt]) -> set[str]:
    return {last_name(node.target) for node in body if isinstance(node, ast.AnnAssign)}


def _takes_any_keyword(function: Function) -> bool:
    return bool(function.args.kwarg) or not _plainly_decorated(function)


def _is_open_ended(cls: ast.ClassDef) -> bool:
    return "Protocol" in map(last_name, cls.bases) or bool(_DYNAMIC_CLASS.search(ast.unparse(cls)))


def _is_global(source: PythonFile, name: str) -> bool:
    """A name that only some function binds is a slip of scope, unless `global` shares it."""
    shared = any(name in n.names for n in source.nodes if isinstance(n, ast.Global | ast.Nonlocal))
    return shared or name in _module_names(source)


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
    is_dynamic = _DYNAMIC_MODULE.search(source.text) or f"{source.path}i" in project.head
    if source.tree is None or is_dynamic or depth > _MAX_STARS:
        return False
    return all(
        path
        and not _COMPUTED_ALL.search(project.head.text(path))
        and _is_static(project, project.source(path), depth + 1)
        for path in _starred(project, source)
    )


def _starred(project: Project, source: PythonFile) -> Iterator[str | None]:
    """The file of each `import *`; None for one that is not the project's."""
    for node in source.nodes:
        if isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
            places = project.locations("." * node.level + (node.module or ""), source.path)
            yield next(filter(None, map(project.file_at, places)), None)


def _family(project: Project, name: str) -> tuple[list[ast.ClassDef], bool]:
    """The classes of a name, their heirs, and the bases of all these; and whether that is all."""
    names = _follow(project, _follow(project, [name], _heirs), _bases)
    family = [node for each in names for _, node in project.named(each)]
    others = (base for node in family if node.name != name for base in node.bases)
    is_plain = all(map(_plainly_decorated, family)) and "TestCase" not in map(last_name, others)
    return family, is_plain and len(names) <= _MAX_FAMILY and all(map(project.named, names[1:]))


def _follow(
    project: Project, names: list[str], step: Callable[[Project, str], Iterable[str]]
) -> list[str]:
    for name in islice(names, _MAX_FAMILY):  # `names` grows meanwhile
        project.search(set(names))
        names += sorted(set(step(project, name)).difference(names))
    return names


def _heirs(project: Project, name: str) -> Iterator[str]:
    return (node.name for _, node in project.classes(name))


def _bases(project: Project, name: str) -> Iterator[str]:
    """Those that may add members. One that is installed or computed is "", which no class is."""
    for source, node in project.named(name):
        for base in node.bases:
            top = source.dotted(base.value if isinstance(base, ast.Subscript) else base)
            if last_name(base) not in _PLAIN_BASES or "django" in top:
                is_installed = top and not project.locations(top, source.path)
                yield "" if is_installed or isinstance(base, ast.Call) else last_name(base)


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
