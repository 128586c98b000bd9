"""Shipped JavaScript that imports what an installation of its package does not bring."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, cached_property

from sayso import paths
from sayso.checks.apis.model import is_aside, is_program
from sayso.checks.context import Context
from sayso.checks.dependencies.model import FOR_DEVELOPERS, Supply, UndeclaredImport
from sayso.git import Tree
from sayso.languages.javascript import JAVASCRIPT
from sayso.runners.base import within
from sayso.runners.manifests import NPM
from sayso.runners.manifests.base import Dependency
from sayso.runners.node.packages import Package, join, packages_of
from sayso.syntax.imports import Import, script_imports

_PACKAGE = re.compile(r"((?:@[a-z\d][\w.-]*/)?[a-z\d][\w.-]*)(/[^:!]*)?")
_BUILT_IN = """assert async_hooks buffer child_process cluster console constants crypto dgram
    diagnostics_channel dns domain events fs http http2 https inspector module net os path
    perf_hooks process punycode querystring readline repl stream string_decoder sys timers tls
    trace_events tty url util v8 vm wasi worker_threads zlib"""
# The program that runs the code supplies these.
_HOSTED = "bun vscode electron atom obsidian k6 meteor aws-sdk pnpapi server-only client-only"
_GIVEN = frozenset(f"{_BUILT_IN} {_HOSTED}".split())
_IN_LAMBDA = re.compile("@aws-sdk/")
_BUNDLER = re.compile(
    r"\b(vite|vp|webpack[\w-]*|next|nux[ti]|astro|remix|react-router|gatsby|svelte-kit|react-scripts"
    r"|craco|vue-cli-service|ng|expo|react-native|electron[\w-]*|parcel|esbuild|rollup|rolldown|tsup"
    r"|tsdown|unbuild|obuild|ncc|rspack|rsbuild|rslib|browserify|microbundle|bunchee|pkgroll|wxt"
    r"|wrangler|docusaurus|vitepress|nitro|quasar|gulp|grunt|bun build)\b"
)
_MAY_ALIAS = ("*config*", "*.html", "*.babelrc*", "*deno.json*", "*import*map*", "*.d.ts")
# Such as "uno.css", and what Docusaurus makes.
_VIRTUAL = re.compile(r"\.css$|generated|virtual|^@(theme|site|docusaurus)\b")
_RELATIVE = re.compile(r"""(?:from|import|require)[ (]*["'](\.[^"'\n]*)""")
_USUAL_STARTS = ("index", "server", "app", "src/index", "src/server", "src/app")
_STARTS = re.compile(r"start(:prod\w*)?|serve|prod\w*")


def undeclared(context: Context) -> Iterator[UndeclaredImport]:
    change = context.change
    edited = [file.path for file in context.code if file.new and _is_source(file.path)]
    drops = [f for f in change.files if f.old and f.new and f.path.endswith("package.json")]
    if not (edited or drops):
        return
    packages, by_root = packages_of(change.head), defaultdict(set)
    for path in edited:
        for package in _owner(path, change.head):
            by_root[package.root].add(path)
    for file in drops:
        root = posixpath.dirname(file.path)
        lost = _for_users(root, change.base) - _for_users(root, change.head)
        users = change.head.mentioning(f"{quote}{name}" for name in lost for quote in "'\"")
        by_root[root] |= {
            path
            for path in filter(_is_source, users)
            if any(package.root == root for package in _owner(path, change.head))
        }
    for root, files in by_root.items():
        if files and root in packages.by_root and not paths.is_other_project(root):
            yield from _PackageImports(context, packages.by_root[root]).undeclared(sorted(files))


def _is_source(path: str) -> bool:
    if not is_program(path, JAVASCRIPT.suffixes) or paths.is_tool_code(path):
        return False
    return not (paths.may_serve_tests(path) or FOR_DEVELOPERS.search(path))


def _owner(path: str, tree: Tree) -> list[Package]:
    """A `package.json` may do nothing but set the type of a folder's modules."""
    above = packages_of(tree).above(posixpath.dirname(path))
    return [each for each in above if each.name or each.dependencies or each is above[-1]][:1]


def _declared(root: str, tree: Tree) -> list[Dependency]:
    """Node.js looks in the folders above too."""
    manifests = (
        NPM.read(each.path("package.json"), tree) for each in packages_of(tree).above(root)
    )
    return [each for manifest in manifests if manifest for each in manifest.dependencies]


def _for_users(root: str, tree: Tree) -> set[str]:
    return {each.name for each in _declared(root, tree) if not each.is_dev}


def _needed(path: str, tree: Tree, is_wanted: Callable[[str], bool]) -> dict[str, Import]:
    """The wanted packages that a file cannot do without."""

    def wants(module: str) -> bool:
        return bool(name := _package_of(module)) and name not in _GIVEN and is_wanted(name)

    found = [each for each in script_imports(path, tree.text(path), wants) if not each.is_optional]
    return {_package_of(e.module): e for e in sorted(found, key=lambda e: not e.is_lazy)}


def _package_of(module: str) -> str:
    return found[1] if (found := _PACKAGE.fullmatch(module)) else ""


class _PackageImports:
    def __init__(self, context: Context, package: Package) -> None:
        self._package, self._manifest = package, package.path("package.json")
        self._base, self._head = context.change.base, context.change.head
        self._declared = _declared(package.root, self._head)
        self._installed = NPM.installation(self._manifest, context.snapshots.head(), context.env)
        self._supply = cache(self._find_supply)

    def undeclared(self, files: list[str]) -> Iterator[UndeclaredImport]:
        own = {self._package.name, *(each.name for each in self._declared if not each.is_dev)}
        self._head.preload(files)
        for path in files:
            for name, found in _needed(path, self._head, lambda name: name not in own).items():
                if not (supply := self._supply(name)):
                    continue
                is_loaded = path in self._loaded or (self._is_bundled and not is_aside(path))
                # With no entry point, nothing tells shipped files from the others.
                may_ship = supply is not Supply.DEV or not self._loaded
                if is_loaded or (may_ship and not is_aside(path)):
                    is_reached = is_loaded and not (found.is_lazy and supply is Supply.DEV)
                    yield UndeclaredImport(
                        path, found.line, name, self._manifest, supply, is_reached
                    )

    def _find_supply(self, name: str) -> Supply | None:
        """None where the change is not at fault."""
        is_dev = any(each.name == name for each in self._declared)
        if is_dev and (self._is_bundled or self._runs_with_everything or _IN_LAMBDA.match(name)):
            return None
        if self._was_undeclared(name, is_dev) or (not is_dev and self._may_be_alias(name)):
            return None
        present = [each for each in self._declared if self._is_bundled or not each.is_dev]
        if name in self._installed.brought_by(present):
            return Supply.INDIRECT
        if is_dev:
            return Supply.DEV
        others = packages_of(self._head).workspace(self._package.root)
        if any(name == each.name or name in each.dependencies for each in others):
            return Supply.ELSEWHERE
        return self._unless_brought(name, present)

    def _unless_brought(self, name: str, present: list[Dependency]) -> Supply:
        wanted = (each for each in present if not (each.is_peer or each.is_local))
        if all(self._installed.has(e.name) for e in wanted if e.is_dev or not e.group):
            return Supply.NONE
        # Without the installation, only a lockfile shows that nothing else brings it.
        locks = [self._head.text(lock.path) for lock in NPM.locks(self._manifest, self._head)]
        named = re.compile(rf"""[\s"'/]{re.escape(name)}["@/]""")
        return Supply.UNKNOWN if not locks or any(map(named.search, locks)) else Supply.NONE

    def _was_undeclared(self, name: str, is_dev: bool) -> bool:
        before = [each for each in _declared(self._package.root, self._base) if each.name == name]
        if any(not each.is_dev or not is_dev for each in before):
            return False
        named = self._base.mentioning([f'"{name}', f"'{name}"])
        olds = (path for path in named if within(path, self._package.root) and _is_source(path))
        shipped = (path for path in olds if path in self._loaded or not is_aside(path))
        return any(_needed(path, self._base, lambda each: each == name) for path in shipped)

    def _was_declared(self, name: str) -> bool:
        return any(each.name == name for each in _declared(self._package.root, self._base))

    def _may_be_alias(self, name: str) -> bool:
        """A name for the project's own files, or for a module that a tool makes."""
        first = name.partition("/")[0]
        # A bare path starts at the package, or at a folder such as `src` in it.
        root = self._package.root
        inside = (p[len(root) :].lstrip("/") for p in self._head.entries if within(p, root))
        stems = {part.partition(".")[0] for path in inside for part in path.split("/")[:2]}
        if self._head.mentioning([f'"{first}/*"'], _MAY_ALIAS):
            return True
        if self._installed.has(name):
            return first in stems and self._is_bundled
        is_own = first.lstrip("@") in stems and not self._was_declared(name)
        if is_own or (self._is_bundled and _VIRTUAL.search(name)):
            return True
        return bool(self._head.mentioning([name, f'"{first}"', f"'{first}'"], _MAY_ALIAS))

    @cached_property
    def _is_bundled(self) -> bool:
        """Then its imports are resolved when it is built, with everything installed."""
        packages = packages_of(self._head)
        members = packages.workspace(self._package.root)
        users = [each for each in members if self._package.name in each.dependencies]
        near = [*packages.above(self._package.root), *users]
        scripts = " ".join(line for each in near for line in each.scripts.values())
        has_build = "build" in self._package.scripts
        tools = " ".join(self._package.dependencies.keys() - {"vite"}) * has_build
        return bool(_BUNDLER.search(scripts) or any(map(_BUNDLER.fullmatch, tools.split())))

    @cached_property
    def _runs_with_everything(self) -> bool:
        """Whether the program is started by a tool that is itself only for development."""
        dev = {each.name for each in self._declared if each.is_dev}
        return not dev.isdisjoint(self._package.scripts.get("start", "").split()[:1])

    @cached_property
    def _loaded(self) -> set[str]:
        """The files that the package's entry points lead to."""
        package, head = self._package, self._head
        started = (line for name, line in package.scripts.items() if _STARTS.fullmatch(name))
        named = [*package.entry_points, *(word for line in started for word in line.split())]
        starts = [package.path(each) for each in named or _USUAL_STARTS]
        # An entry point is often the compiler's output.
        built = rf"^({re.escape(package.root)}/?)({'|'.join(paths.BUILT)}|lib)/((cjs|esm|src)/)?"
        starts += [re.sub(built, to, path) for path in starts for to in (r"\1src/", r"\1")]
        pending = list(dict.fromkeys(filter(None, map(self._file, starts))))
        for path in pending:
            targets = (
                join(posixpath.dirname(path), to) for to in _RELATIVE.findall(head.text(path))
            )
            pending += sorted(set(filter(None, map(self._file, targets))).difference(pending))
        return set(pending)

    def _file(self, place: str) -> str | None:
        stem = re.sub(r"\.[cm]?jsx?$", "", place)
        options = (s + end for s in (stem, join(stem, "index")) for end in JAVASCRIPT.suffixes)
        return next((path for path in (place, *options) if path in self._head), None)
