"""Shipped Python code that imports what an installation of the project does not bring."""

import ast
import posixpath
import re
import sys
from collections.abc import Collection, Iterator
from functools import cache, cached_property

from sayso import languages, paths
from sayso.checks.apis.model import is_aside, is_program
from sayso.checks.apis.python import declared
from sayso.checks.apis.python.project import Project
from sayso.checks.apis.python.source import Function, PythonFile
from sayso.checks.context import Context
from sayso.checks.dependencies.model import FOR_DEVELOPERS, Supply, UndeclaredImport
from sayso.git import Tree
from sayso.runners.base import upwards
from sayso.runners.manifests import PYPI
from sayso.runners.manifests.base import InstalledPackages
from sayso.runners.manifests.pypi import project_folder

_OWN_PACKAGES = re.compile(r"^# /// script|sys\.path\b", re.MULTILINE)
# AWS Lambda's runtime has these.
_IN_THE_CLOUD = ("boto3", "botocore")


def undeclared(context: Context) -> Iterator[UndeclaredImport]:
    change, project = context.change, Project(context.change)

    @cache
    def needs(root: str, tree: Tree) -> _Needs:
        return _Needs(context, root, tree)

    olds = {file.path: file for file in change.files}
    edited = [file.path for file in context.code if file.new]
    drops = any(file.removed() and PYPI.read(file.old_path, change.base) for file in change.files)
    files = [p for p in (change.head.entries if drops else edited) if _is_shipped(p, change.head)]
    change.head.preload(files)
    for path in files:
        root = project.root_of(path)
        now, before = needs(root, change.head), needs(root, change.base)
        if not now.is_stated or (path not in olds and before.direct <= now.direct):
            continue
        source = project.source(path)
        for module, node in _imports(source):
            if now.names(module) or _is_own(project, module) or not (supply := now.supply(module)):
                continue
            if _was_imported(project, module) and not before.declares(module):
                continue
            for_developers = supply is Supply.DEV or now.comes_with_tools(module)
            is_reached = _is_reached(project, source, node, for_developers) and now.is_whole
            yield UndeclaredImport(path, node.lineno, module, now.path, supply, is_reached)


def _is_shipped(path: str, tree: Tree) -> bool:
    if not is_program(path, (".py",)) or paths.is_beside_product(path):
        return False
    # Inside a package, "tools" and "tasks.py" are parts of it.
    packages = [f for f in upwards(posixpath.dirname(path)) if f and f"{f}/__init__.py" in tree]
    if is_aside(f"{min(packages, key=len)}/" if packages else path):
        return False
    return not (paths.may_serve_tests(path) or FOR_DEVELOPERS.search(path))


def _imports(source: PythonFile) -> Iterator[tuple[str, ast.stmt]]:
    """The outside modules that a file cannot do without."""
    for node in () if _OWN_PACKAGES.search(source.text) else source.nodes:
        match node:
            case ast.Import(names=names):
                found = [(alias.name, alias) for alias in names]
            case ast.ImportFrom(level=0, module=str(name), names=[first, *_]):
                found = [(name, first)]
            case _:
                continue
        for name, alias in found:
            top = name.partition(".")[0]
            if top not in sys.stdlib_module_names and not source.is_guarded(alias, name):
                yield top, node


def _is_own(project: Project, module: str) -> bool:
    """Not by `app/redis.py`, in a package, nor by `redis.conf`."""
    head = project.head
    named = re.compile(rf"((?:.*/)?){module}(/.*)?\.\w+")
    places = (named.fullmatch(p) for p in head.entries if module in p and _may_be_a_module(p))
    return any(not each[1] or f"{each[1]}__init__.py" not in head for each in places if each)


def _may_be_a_module(path: str) -> bool:
    language = languages.of(path)
    return language.name == "python" or ".so" in (*language.outputs, posixpath.splitext(path)[1])


def _was_imported(project: Project, module: str) -> bool:
    olds = project.matching_at_base(module, rf"\b(from|import)\b.*\b{module}\b")
    shipped = (old for old in olds if _is_shipped(old.path, project.change.base))
    return any(module in dict(_imports(old)) for old in shipped)


def _is_reached(project: Project, source: PythonFile, node: ast.stmt, for_developers: bool) -> bool:
    around = list(source.ancestors(node))
    is_lazy = any(isinstance(each, Function) for each in around)
    if any(isinstance(each, ast.If) for each in around) or (is_lazy and for_developers):
        return False
    path, head = source.path, project.head
    folder, stem = posixpath.split(path.removesuffix(".py"))
    is_packaged = f"{folder}/__init__.py" in head or paths.under(path, frozenset({"src"}))
    if is_packaged and not is_aside(path):
        return True
    # A loose file may be somebody's script, unless something that is shipped names it.
    users = head.mentioning(
        [stem], ["*.py", "*.toml", "*.cfg", "*Procfile", "*Dockerfile"], whole=True
    )
    use = re.compile(rf"(import|from|py.modules|python3?)\b.*\b{stem}\b|\b{stem}:\w|name = .{stem}")
    others = (user for user in users if user != path and not paths.may_serve_tests(user))
    return stem in ("app", "main", "server", "wsgi", "asgi", "cli", "bot") or any(
        use.search(head.text(user)) for user in others
    )


class _Needs:
    """What the manifests at and above a project's folder declare, in one tree."""

    def __init__(self, context: Context, root: str, tree: Tree) -> None:
        self._context, self._tree = context, tree
        folders = upwards(root)
        listed = (p for p in tree.entries if project_folder(p) in folders and not p.endswith(".md"))
        self._manifests = list(filter(None, (PYPI.read(path, tree) for path in listed)))
        stating = [each.path for each in self._manifests if each.states_needs]
        self.path = max(stating, key=lambda path: len(project_folder(path)), default="")
        self.is_stated = bool(self.path) and project_folder(self.path) == root
        every = [each for manifest in self._manifests for each in manifest.dependencies]
        self._for_users = [each for each in every if not each.is_dev]
        self.direct = {each.name for each in self._for_users}
        self._dev = {each.name for each in every if each.is_dev}
        self._words = declared.words(self.direct)

    def names(self, module: str) -> bool:
        return declared.names_module(self._words, module)

    def declares(self, module: str) -> bool:
        return self.names(module) or bool(self._installed.providers(module) & self.direct)

    def comes_with_tools(self, module: str) -> bool:
        """Whether a dependency for development brings it."""
        tools = [each for m in self._manifests for each in m.dependencies if each.is_dev]
        return not self._installed.providers(module).isdisjoint(self._installed.brought_by(tools))

    def supply(self, module: str) -> Supply | None:
        """None if it is declared, and if nothing knows of it: that is for the check of APIs."""
        known = (*self._dev, *self._locked)
        owners = self._installed.providers(module) or {
            name for name in known if declared.names_module({re.sub("-", "", name)}, module)
        }
        if not owners or self.declares(module):
            return None
        if owners & self._brought:
            return Supply.INDIRECT
        if module in _IN_THE_CLOUD or self._is_named_elsewhere(owners):
            return Supply.ELSEWHERE
        return Supply.DEV if owners & self._dev else Supply.NONE

    @property
    def is_whole(self) -> bool:
        """Whether all that an installation brings is known."""
        wanted = (each.name for each in self._for_users if not (each.group or each.marker))
        is_known = all(self._installed.has(name) or name in self._locked for name in wanted)
        return is_known and not any(manifest.has_unknown for manifest in self._manifests)

    def _is_named_elsewhere(self, owners: set[str]) -> bool:
        """As in a Dockerfile, a conda environment, or the manifest of another project."""
        tree, read = (
            self._tree,
            {m.path for m in self._manifests if m.states_needs or m.dependencies},
        )
        return any(
            not re.search(r"tox|nox|\.github|docs?/|dev|test", path)
            for path in tree.mentioning(owners)
            if declared.declares(path) and path not in read and not paths.is_lockfile(path)
        )

    @cached_property
    def _installed(self) -> InstalledPackages:
        return PYPI.installation(self.path, self._context.snapshots.head(), self._context.env)

    @cached_property
    def _locked(self) -> dict[str, Collection[str]]:
        locks = (lock for each in self._manifests for lock in PYPI.locks(each.path, self._tree))
        return {name: needs for lock in locks for name, needs in lock.needs.items()}

    @cached_property
    def _brought(self) -> set[str]:
        pending = list(self._installed.brought_by(self._for_users))
        for name in pending:
            if not self._installed.has(name):
                pending += set(self._locked.get(name, ())).difference(pending)
        return set(pending)
