"""The routes of a SvelteKit app, which Vite serves."""

import posixpath
from collections.abc import Iterator

from sayso.checks.app.frameworks.front_end.folder_routes import around, files_in, route, serves_get
from sayso.checks.app.model import Route
from sayso.git import Tree
from sayso.runners.node.packages import join

_SCRIPTS = (".js", ".ts")


def kit_routes(tree: Tree, root: str) -> Iterator[Route]:
    folder = join(root, "src/routes")
    # "+page@(app).svelte" only chooses another layout.
    views = files_in(tree, folder, (".svelte", ".svx", ".md"))
    views = {name.rpartition("@")[0] or name: path for name, path in views.items()}
    scripts = files_in(tree, folder, _SCRIPTS)
    hooks = files_in(tree, join(root, "src"), _SCRIPTS)
    shared = [path for name, path in hooks.items() if name.startswith("hooks")]
    for name, path in views.items():
        if posixpath.basename(name) == "+page":
            loaders = [scripts[each] for each in (name, f"{name}.server") if each in scripts]
            layouts = around(name, views, ("+layout",))
            above = around(name, scripts, ("+layout", "+layout.server"))
            files = (path, *loaders, *layouts, *above, *shared, join(root, "src/app.html"))
            yield route(posixpath.dirname(name), *files, page=True)
    for name, path in scripts.items():
        if posixpath.basename(name) == "+server" and serves_get(tree, path):
            yield route(posixpath.dirname(name), path, *shared, page=False)
