"""One Python file: what it binds, what it imports, and which of its lines expect to fail."""

import ast
import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise, takewhile

Function = ast.FunctionDef | ast.AsyncFunctionDef
_Span = tuple[tuple[int, int], tuple[int, int], ast.AST]
# A condition that asks what this Python, platform or installation has.
_PROBING = re.compile(
    r"(?i:version|platform|available|installed|supported|windows|darwin|\bis_?(py|win|mac|linux))"
    r"|\b_?(has|have)_(?!key|attr)\w+$"
    r"|\b(TYPE_CHECKING|MYPY|hasattr|find_spec|importorskip|os\.name|sys\.modules|implementation)\b"
    r"|\b_?((HAS|HAVE|IS|USE|WITH)_\w+|PY_?(\d|PY|THON)\w*|WIN\w*|\w+_[GL][ET]_?\d\w*|\w+_V\d\w*)\b"
    r"|\b(locals|globals|dir)\(|^False$"
)
_EXPECTED = re.compile(r"(Import|ModuleNotFound|Attribute|Name|Type)Error")
_EXPECTING = re.compile(r"(?i:raises|suppress|xfail|expectedFailure)|sys\.modules|create=True")


class PythonFile:
    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text
        self.lines = re.split(r"\r\n|\r|\n", text)

    @cached_property
    def tree(self) -> ast.Module | None:
        """None for a file that sayso's own Python cannot parse."""
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(self.text)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return list(ast.walk(self.tree)) if self.tree else []

    @cached_property
    def classes(self) -> list[ast.ClassDef]:
        return [node for node in self.nodes if isinstance(node, ast.ClassDef)]

    @cached_property
    def bound(self) -> set[str]:
        """Every name that is bound anywhere in the file."""
        return {name for node in self.nodes for name in bound_by(node)}

    @cached_property
    def imports(self) -> dict[str, str]:
        """The dotted name that each name stands for, where only absolute imports bind it."""
        meanings = defaultdict(set)
        for node in self.nodes:
            for name, meaning in _meanings(node):
                meanings[name].add(meaning)
        return {name: min(only) for name, only in meanings.items() if len(only) == 1 and min(only)}

    @cached_property
    def modules(self) -> set[str]:
        """The modules that it imports. A relative one keeps its dots."""
        found = set()
        for node in self.nodes:
            if isinstance(node, ast.Import):
                found |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                found.add("." * node.level + (node.module or ""))
        return found

    def dotted(self, node: ast.AST) -> str:
        """What an expression such as `np.linalg.norm` stands for; empty if imports do not say."""
        if isinstance(node, ast.Attribute):
            return f"{owner}.{node.attr}" if (owner := self.dotted(node.value)) else ""
        return self.imports.get(node.id, "") if isinstance(node, ast.Name) else ""

    def refers_to(self, dotted: str) -> bool:
        return dotted in self.imports.values() or dotted in map(self.dotted, self.nodes)

    def at(self, start: tuple[int, int], end: tuple[int, int]) -> ast.AST | None:
        """The innermost node around a span whose columns count characters."""
        if end[0] > len(self.lines):
            return None
        first, last = ((n, len(self.lines[n - 1][:column].encode())) for n, column in (start, end))
        around = (
            node for begin, stop, node in self._by_line[start[0]] if begin <= first and last <= stop
        )
        return next(around, None)

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while parent := self._parents.get(node):
            yield parent
            node = parent

    def is_guarded(self, node: ast.AST, name: str) -> bool:
        """Whether the author has allowed for the name to be missing."""
        if name in self._asked_after or name.partition(".")[0] in self._asked_after:
            return True
        importing = isinstance(node, ast.alias | ast.ImportFrom)
        return any(
            _guards(parent, child, importing) or any(map(_leaves_early, _before(parent, child)))
            for child, parent in pairwise([node, *self.ancestors(node)])
        )

    @cached_property
    def _asked_after(self) -> set[str]:
        """The names whose presence the file tests somewhere."""
        asked = r"(?:hasattr|getattr|importorskip|find_spec)\([^()\n]*['\"]([\w.]+)['\"]"
        tried = r"\btry:\s+import (\w+)"
        return {*re.findall(asked, self.text), *re.findall(tried, self.text)}

    @cached_property
    def _parents(self) -> dict[ast.AST, ast.AST]:
        return {child: node for node in self.nodes for child in ast.iter_child_nodes(node)}

    @cached_property
    def _by_line(self) -> dict[int, list[_Span]]:
        """The nodes that can be a use, innermost first."""
        spans: dict[int, list[_Span]] = defaultdict(list)
        for node in reversed(self.nodes):
            if isinstance(node, ast.expr | ast.keyword | ast.alias | ast.ImportFrom):
                stop = (node.end_lineno or 0, node.end_col_offset or 0)
                for line in range(node.lineno, stop[0] + 1):
                    spans[line].append(((node.lineno, node.col_offset), stop, node))
        return spans


def bound_by(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Name(id=name, ctx=ast.Store()) | ast.Attribute(attr=name, ctx=ast.Store()):
            yield name
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            yield node.name
        case ast.arg():
            yield node.arg
        case ast.alias():
            yield node.asname or node.name.partition(".")[0]
        case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)):
            yield name


def _meanings(node: ast.AST) -> Iterator[tuple[str, str]]:
    """Each name that a node binds, and what it imports under it: "" for anything else."""
    match node:
        case ast.Import(names=names):
            for alias in names:
                name = next(bound_by(alias))
                yield name, alias.name if alias.asname else name
        case ast.ImportFrom(names=names, level=level, module=module):
            yield from ((a.asname or a.name, "" if level else f"{module}.{a.name}") for a in names)
        case _ if not isinstance(node, ast.alias | ast.Attribute):
            yield from ((name, "") for name in bound_by(node))


def parameters(function: Function) -> set[str]:
    return {parameter.arg for parameter in (*function.args.args, *function.args.kwonlyargs)}


def last_name(node: ast.AST) -> str:
    """`c` for `a.b.c`, `a.b.c[T]` and `a.b.c(x)`."""
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
        case ast.Subscript(value=inner) | ast.Call(func=inner):
            return last_name(inner)
    return ""


def _guards(parent: ast.AST, child: ast.AST, importing: bool) -> bool:
    match parent:
        case ast.Try() | ast.TryStar() if child not in parent.finalbody:
            return any(_expects(handler, importing) for handler in parent.handlers)
        case ast.If() | ast.IfExp() | ast.While() if child is not parent.test:
            return _mentions(_PROBING, [parent.test])
        case ast.BoolOp(values=values):
            return _mentions(_PROBING, takewhile(lambda value: value is not child, values))
        case ast.With() | ast.AsyncWith():
            return _mentions(_EXPECTING, [item.context_expr for item in parent.items])
        case ast.Call() if isinstance(child, ast.Lambda):
            return bool(_EXPECTING.search(last_name(parent)))
    marks = getattr(parent, "decorator_list", ())
    return _mentions(_PROBING, marks) or _mentions(_EXPECTING, marks)


def _expects(handler: ast.ExceptHandler, importing: bool) -> bool:
    """A catch-all round a call hides an invented API; round an import, it is an idiom."""
    caught = ast.unparse(handler.type) if handler.type else "Exception"
    return bool(_EXPECTED.search(caught)) or (importing and "Exception" in caught)


def _mentions(pattern: re.Pattern[str], nodes: Iterable[ast.AST]) -> bool:
    return any(map(pattern.search, map(ast.unparse, nodes)))


def _before(parent: ast.AST, child: ast.AST) -> list[ast.stmt]:
    for block in ("body", "orelse"):
        statements = getattr(parent, block, None)
        if isinstance(statements, list) and child in statements:
            return statements[: statements.index(child)]
    return []


def _leaves_early(statement: ast.stmt) -> bool:
    """A check of the platform or version after which the rest may never run."""
    match statement:
        case ast.If(test=test, body=[*_, last]):
            skips = isinstance(last, ast.Expr) and "skip" in last_name(last.value).lower()
            leaves = skips or isinstance(last, ast.Return | ast.Raise | ast.Continue)
            return leaves and _mentions(_PROBING, [test])
        case ast.Assert(test=test) | ast.Assign(targets=[ast.Name(id="pytestmark")], value=test):
            return bool(re.search(r"sys\.(platform|version)|skipif", ast.unparse(test)))
    return False
