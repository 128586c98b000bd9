"""The routes that a client-side router is given, as `<Route>` elements or as objects.

React Router, Vue Router and their like share these two shapes.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ast_grep_py import SgNode

from sayso import paths
from sayso.checks.app.frameworks.front_end.modules import SUFFIXES, Declaration, Modules, fields
from sayso.checks.app.model import Route
from sayso.git import Tree
from sayso.runners.base import within
from sayso.syntax.parse import parts, text_of

_SHOWS = ("element", "Component", "component", "components", "lazy", "render", "asyncComponent")
_NAMES = ("identifier", "shorthand_property_identifier")
_HASH = re.compile(
    r"<HashRouter|HashRouter as|\b(?:createHashRouter|create(?:Web)?HashHistory)\(|useHashLocation"
    r"""|mode: *['"]hash['"]|svelte-spa-router"""
)
_BASENAME = re.compile(r"""(?:\bbasename *[=:] *\{?|createWebHistory\()['"](/[\w/.-]*)['"]""")
# TanStack Router names each file's route in it, and Svelte's routers are in markup or in a table.
_OF_ITS_FILE = re.compile(r"""create(?:Lazy)?FileRoute\(\s*['"]([^'"]+)['"]""")
_IN_SVELTE = re.compile(
    r"""<Route\s+path="([^"{]*)"(?:\s+component=\{|[^>]*>\s*<)(\w+)"""
    r"""|['"](/[^'"\s]*)['"]: *([A-Z]\w*)"""
)
_MAX_ROUTES, _MAX_DEPTH = 1000, 20


@dataclass
class _RouteEntry:
    """One `<Route>`, or one object."""

    file: str
    lines: tuple[int, int]
    path: str | None  # None where it cannot be worked out
    is_page: bool  # and not a layout without a path
    shows: list[str] = field(default_factory=list)  # files, the innermost component's first
    children: list["_RouteEntry"] = field(default_factory=list)
    refers_to: list[Declaration] = field(default_factory=list)  # which may hold more routes


def client_routes(tree: Tree, root: str) -> list[Route]:
    """Paths are without the bundler's base. Each route's last file is the one that declares it."""
    words = ("Route", "route", "path:", "History")
    found = tree.mentioning(words, [f"*{suffix}" for suffix in SUFFIXES])
    files = [path for path in found if within(path, root) and not _is_aside(path, root)]
    tree.preload(files)
    texts = {file: tree.text(file) for file in files}
    modules = Modules(tree, root)
    routes = [*_Reader(modules, texts).routes(), *_by_pattern(modules, texts)]
    everything = "\n".join(texts.values())
    basename = _BASENAME.search(everything)
    prefix = "/#" * bool(_HASH.search(everything)) + (basename[1].rstrip("/") if basename else "")
    # A folder's index route and its layout have one path, and the index route comes first.
    unique = {route.path: route for route in reversed(routes)}
    return [
        Route(prefix + route.path, route.files, route.lines, page=True, declared=route.declared)
        for route in reversed(unique.values())
    ]


def _is_aside(path: str, root: str) -> bool:
    inner = path.removeprefix(root).lstrip("/")
    return paths.is_test_file(inner) or paths.is_vendored(inner) or paths.is_generated(inner)


class _Reader:
    def __init__(self, modules: Modules, texts: dict[str, str]) -> None:
        self._modules = modules
        self._count = 0
        self._entries: dict[
            tuple[str, int], list[_RouteEntry]
        ] = {}  # by file and statement's start
        for file, text in texts.items():
            has_routes = re.search(r"<\w*Route\b|\bpath['\"]?\s*:|\bindex: *true", text)
            for statement in modules[file].statements if has_routes else ():
                if entries := self._find(file, statement):
                    self._entries[file, statement.range().start.index] = entries

    def routes(self) -> Iterator[Route]:
        pending = [entry for entries in self._entries.values() for entry in entries]
        for entry in pending:
            pending += entry.children
        nested = {id(inner) for entry in pending for inner in self._referred(entry)}
        for entries in self._entries.values():
            for entry in entries:
                if id(entry) not in nested:
                    yield from self._expand(entry, "", "", ())

    def _expand(
        self, entry: _RouteEntry, root: str, above: str, layouts: tuple[str, ...], depth: int = 0
    ) -> Iterator[Route]:
        """A path that starts with "/" is from `root`, and any other from `above`."""
        self._count += 1
        if entry.path is None or depth > _MAX_DEPTH or self._count > _MAX_ROUTES:
            return
        whole = f"{root if entry.path.startswith('/') else above}/{entry.path}"
        here = whole.removesuffix("*")
        files = tuple(dict.fromkeys([*entry.shows, *layouts, entry.file]))
        for child in entry.children:
            yield from self._expand(child, root, here, files, depth + 1)
        referred = self._referred(entry)
        for child in referred:  # under "/admin/*", a component's own routes start anew
            yield from self._expand(child, root if here == whole else here, here, files, depth + 1)
        if entry.is_page:
            lines = entry.lines if files[0] == entry.file and not entry.shows else None
            path = here if here.strip("/") or referred else whole
            yield Route(pattern(path), files, lines, declared=(entry.file, *entry.lines))

    def _referred(self, entry: _RouteEntry) -> list[_RouteEntry]:
        return [
            inner
            for each in entry.refers_to
            for (file, start), entries in self._entries.items()
            if file == each.file and (each.node is None or _statement_start(each.node) == start)
            for inner in entries
            if each.node is not None or file != entry.file
        ]

    def _find(
        self, file: str, top: SgNode, owner: _RouteEntry | None = None, depth: int = 0
    ) -> list[_RouteEntry]:
        """The outermost entries in a node. What else it names is noted on `owner`."""
        found, pending = [], [top]
        while pending and depth < _MAX_DEPTH:
            node = pending.pop()
            if entry := self._entry(file, node, depth):
                found.append(entry)
                continue
            if owner:
                self._note(owner, node)
            pending += reversed(node.named_children())
        return found

    def _entry(self, file: str, node: SgNode, depth: int) -> _RouteEntry | None:
        given = _given(node)
        if given is None:
            return None
        span = node.range()
        path = self._modules.text(file, given["path"]) if "path" in given else ""
        is_page = "path" in given or "index" in given
        entry = _RouteEntry(file, (span.start.line + 1, span.end.line + 1), path, is_page)
        inside = [value for name, value in given.items() if name in (*_SHOWS, "children", "routes")]
        if node.kind() == "jsx_element":
            inside += parts(node)[1:-1]
        for part in inside:
            entry.children += self._find(file, part, entry, depth + 1)
        # A menu is a list of paths too, and shows nothing.
        is_menu = node.kind() == "object" and not (entry.children or entry.refers_to)
        return None if is_menu and given.keys().isdisjoint(_SHOWS) else entry

    def _note(self, entry: _RouteEntry, node: SgNode) -> None:
        found = self._imported(entry.file, node)
        if node.kind() in _NAMES and not _is_in_attribute(node):
            found = self._modules.declaration(entry.file, node.text())
        if found is None:
            return
        if found.node is not None and found.node.kind() in ("call_expression", "arrow_function"):
            # `lazy(() => import("./Page"))`, but not a component that imports something on a click.
            calls = (
                found.node.find_all(pattern="import($A)") if len(found.node.text()) < 400 else []
            )
            found = (calls and self._imported(found.file, calls[0])) or found
        entry.refers_to.append(found)
        if found.file != entry.file:
            entry.shows.insert(0, found.file)

    def _imported(self, file: str, node: SgNode) -> Declaration | None:
        if node.kind() != "call_expression" or text_of(node.field("function")) != "import":
            return None
        specifier = self._modules.text(file, next(iter(parts(node.field("arguments"))), None))
        other = self._modules.file(file, specifier) if specifier else ""
        return Declaration(other, "default") if other else None


def _given(node: SgNode) -> dict[str, SgNode] | None:
    """The properties of what may be a route."""
    if node.kind() == "object":
        given = fields(node)
        has_path = not given.keys().isdisjoint(("path", "index"))
        shows = not given.keys().isdisjoint(_SHOWS)
        return given if has_path + shows + ("children" in given) >= 2 else None
    if node.kind() not in ("jsx_element", "jsx_self_closing_element"):
        return None
    tag = node.field("open_tag") or node
    given, name = fields(tag), text_of(tag.field("name"))
    # <ProtectedRoute> is a route where it has a path, and else a wrapper.
    return given if name == "Route" or (name.endswith("Route") and "path" in given) else None


def _is_in_attribute(name: SgNode) -> bool:
    """As `user` is in `<Page user={user}>`; and a closing tag names its component a second time."""
    above = name.parent()
    if above is None or above.kind() == "jsx_closing_element":
        return True
    return (
        above.kind() == "jsx_expression" and name.text()[:1].islower() and "oute" not in name.text()
    )


def _statement_start(node: SgNode) -> int:
    return [node, *node.ancestors()][-2].range().start.index


def _by_pattern(modules: Modules, texts: dict[str, str]) -> Iterator[Route]:
    for file, text in texts.items():
        for name in _OF_ITS_FILE.findall(text):
            if not name.rpartition("/")[2].startswith("_"):  # a layout
                path = re.sub(r"/(?:_[^/]*|\([^/]*\))|_(?=/|$)", "", name)
                yield Route(pattern(re.sub(r"\$(\w+)", r":\1", path).replace("$", "*")), (file,))
        is_svelte = file.endswith(".svelte") or ".svelte" in text
        for path, tag, key, value in _IN_SVELTE.findall(text) if is_svelte else ():
            shown = modules.declaration(file, tag or value)
            yield Route(pattern(path or key), (shown.file, file) if shown else (file,))


def pattern(path: str) -> str:
    """From a router's "/users/:id/:tab?" to "/users/{id}"."""
    path = re.sub(r":(\w+)\((?:\.\*|\.\+)\)[*+]?", r"{\1:path}", path)
    path = re.sub(r"/:\w+(?:\([^)]*\))?[?*](?=/|$)", "", f"/{path}")
    path = re.sub(r"(?<![\w]):(\w+)(\(\\*d\+\))?(?:\([^)]*\))?\+?", _parameter, path)
    path = re.sub(r"\*\w*$", "{rest:path}", path.replace("?", ""))
    return "/" + "/".join(filter(None, path.split("/")))


def _parameter(found: re.Match[str]) -> str:
    return f"{{{found[1]}{':int' if found[2] else ''}}}"
