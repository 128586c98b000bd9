"""What a change takes away, and the untouched files that may still want it."""

import ast
import posixpath
import re
from collections.abc import Iterator, Sequence

from sayso.checks.apis.model import UseKind, is_program
from sayso.checks.apis.python.source import Function, PythonFile, bound_by, parameters
from sayso.checks.apis.python.uses import Use
from sayso.git import FileChange, Tree

_MAX_SEARCHED = 2000
_USE = r"(?m)\.{0}\b|\b{0}=|^\s*(from|import)\b.*\b{0}\b|^\s+{0},?\r?$"
# An owner (a module, a class or a function, by its bare name) and a name in it. A module's is "".
Definition = tuple[str, str]


class Removed:
    def __init__(self, files: Sequence[FileChange]) -> None:
        self._gone: set[Definition] = set()
        for file in files:
            if file.new is None or file.old_path != file.path:
                self._gone.add(("", _stem(file.old_path)))
            elif file.removed():
                old, new = (PythonFile(file.path, t) for t in (file.old_text, file.new_text))
                if old.tree and new.tree:
                    stem = _stem(file.path)
                    self._gone |= set(_defined(old.tree, stem)) - set(_defined(new.tree, stem))

    def __bool__(self) -> bool:
        return bool(self._gone)

    def explains(self, use: Use) -> bool:
        if use.kind is UseKind.MODULE:
            return any(("", part) in self._gone for part in use.name.split("."))
        owner = use.function or use.cls or use.module.rpartition(".")[2] or _stem(use.source.path)
        is_module = bool(use.module) and ("", use.name) in self._gone
        return is_module or (owner, use.name) in self._gone

    def callers(self, head: Tree) -> list[str]:
        """The files that mention both something that is gone and its owner."""
        paths = head.mentioning({name for _, name in self._gone}, ["*.py"], whole=True)
        paths = [path for path in paths if is_program(path, (".py",))][:_MAX_SEARCHED]
        head.preload(paths)
        owners: dict[str, set[str]] = {}
        for owner, name in self._gone:
            owners.setdefault(name, set()).add(owner or name)
        return [path for path in paths if _may_use(head.text(path), owners)]


def _may_use(text: str, owners: dict[str, set[str]]) -> bool:
    words = set(re.findall(r"\w+", text))
    names = (name for name in words & owners.keys() if owners[name] & words)
    return any(re.search(_USE.format(name), text) for name in names)


def _stem(path: str) -> str:
    return posixpath.basename(path.removesuffix("/__init__.py").removesuffix(".py"))


def _defined(scope: ast.AST, owner: str) -> Iterator[Definition]:
    for node in ast.iter_child_nodes(scope):
        yield from ((owner, name) for name in bound_by(node))
        if isinstance(node, Function):
            called_as = owner if node.name == "__init__" else node.name
            yield from ((called_as, name) for name in parameters(node) - {"self", "cls"})
        elif isinstance(node, ast.ClassDef):
            yield from _defined(node, node.name)
        elif isinstance(node, ast.stmt):
            yield from _defined(node, owner)
