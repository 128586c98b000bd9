"""A site of HTML files that need no build, served as a static host would serve them."""

import posixpath
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import quote, unquote

from sayso import languages, paths
from sayso.checks.app.base import App, Stage
from sayso.checks.app.frameworks.front_end.api_ports import api_ports
from sayso.checks.app.model import PORT, Launch, Route
from sayso.git import Tree
from sayso.runners.base import files_named, upwards, within
from sayso.runners.node.packages import join, packages_of

_SERVER = Path(__file__).with_name("static_server.py")
_MAX_PAGES = 500
_WHOLE_PAGE = re.compile(r"(?i)<(?:!doctype|html|head|title|body)\b")
# With only these, a file is a snippet for other pages, which bring what it uses.
_UNSEEN = re.compile(r"(?is)<(script|style)\b.*?(?:</\1>|\Z)|<!--.*?(?:-->|\Z)")
_LOADS = re.compile(r"""(?i)<(?:script|link)\b[^>]*?\b(?:src|href)=['"]?([^'"\s>?#]+)""")
# Front matter, or the marks of a template or of a bundler.
_UNFINISHED = re.compile(r"\A---|\{%|<%|<\?(?!xml)|%PUBLIC_URL%|\bth:text=|(?:src|href)=['\"]?\{\{")
_STATIC_SERVERS = re.compile(
    r"(?:^|npx (?:-\S+ )?|&& )(?:serve|open|(?:http|live|lite)-server|browser-sync)\b"
    r"|-m http\.server"
)
# Where another framework's server keeps its pages.
_OF_A_SERVER = frozenset(
    {"static", "public", "templates", "views", "resources", "wwwroot", "assets"}
)


class PlainHtml:
    name = "HTML"
    suffixes = (".html", ".htm", ".js", ".mjs")

    def find(self, tree: Tree) -> list[App]:
        roots: list[str] = []
        for index in sorted(files_named(tree, "index.html"), key=len):
            root = posixpath.dirname(index)
            if not any(within(root, other) for other in roots) and _is_a_site(tree, root):
                roots.append(root)
        return [App(self, root, "python3 -m http.server", front_end=True) for root in roots]

    def launch(self, app: App, stage: Stage) -> Launch:
        tree = stage.snapshot.tree
        folders = [str(stage.snapshot.path / folder) for folder in upwards(app.root)]
        pages = pages_in(tree, app.root, lambda html: not _UNFINISHED.search(html))
        return Launch(
            command=(sys.executable, "-I", "-S", str(_SERVER), PORT, *folders),
            routes=tuple(page for page in pages if not _needs_a_build(tree, page.files)),
            api_ports=api_ports(stage, app.root, None),
        )


def pages_in(tree: Tree, root: str, wanted: Callable[[str], bool]) -> Iterator[Route]:
    """Each with its HTML file, and then the scripts and style sheets that this names."""
    packages = packages_of(tree)
    files = [
        path
        for path in tree.entries
        if path.endswith((".html", ".htm")) and within(path, root)
        if not _is_aside(path.removeprefix(root).lstrip("/"))
        if packages.above(posixpath.dirname(path))[:1] == packages.above(root)[:1]
    ][:_MAX_PAGES]
    tree.preload(files)
    for path in files:
        html = tree.text(path)
        name = f"/{path.removeprefix(root).lstrip('/')}"
        if (name == "/index.html" or _WHOLE_PAGE.search(html)) and wanted(html):
            url = quote(re.sub(r"/index\.html$", "/", name))
            yield Route(url, (path, *_loaded(root, path, html)), page=True)


def _loaded(root: str, page: str, html: str) -> Iterator[str]:
    for name in map(unquote, _LOADS.findall(html)):
        if not re.match(r"\w+:|//", name):
            yield join(root if name.startswith("/") else posixpath.dirname(page), name.lstrip("/"))


def _is_aside(path: str) -> bool:
    return paths.under(path, paths.VENDORED | paths.BUILT | paths.TESTS) or paths.is_hidden(path)


def _needs_a_build(tree: Tree, loaded: tuple[str, ...]) -> bool:
    return any(
        path.endswith((".ts", ".tsx", ".vue"))
        or (path.endswith(".js") and path not in tree and paths.under(path, paths.BUILT))
        for path in loaded
    )


def _is_a_site(tree: Tree, root: str) -> bool:
    index = join(root, "index.html")
    html = tree.text(index)
    if _is_aside(index) or _UNFINISHED.search(html) or not _UNSEEN.sub("", html).strip():
        return False
    if "manifest_version" in tree.text(join(root, "manifest.json")):  # a browser's extension
        return False
    for package in packages_of(tree).above(root)[:1]:
        scripts = [package.scripts.get(name, "") for name in ("dev", "start", "serve")]
        if any(scripts) and not any(map(_STATIC_SERVERS.search, scripts)):
            return False
    held = not _OF_A_SERVER.isdisjoint(root.split("/"))
    used = (languages.of(path) for path in tree.entries)
    if held and any(each.is_program and each.name not in ("javascript", "bash") for each in used):
        return False
    return not _needs_a_build(tree, tuple(_loaded(root, index, html)))
