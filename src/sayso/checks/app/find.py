"""The apps of a tree, and those that a change can affect."""

import posixpath
from collections.abc import Iterable, Sequence

from sayso import languages, paths
from sayso.checks.app.base import App
from sayso.checks.app.frameworks import FRAMEWORKS
from sayso.checks.app.frameworks.configured import Configured
from sayso.checks.app.frameworks.front_end.api_ports import calls_this_machine
from sayso.config.schema import AppConfig
from sayso.git import Tree
from sayso.runners.base import within

_NOT_THE_PRODUCT = paths.DOCS | paths.EXAMPLES | paths.BENCHMARKS


def find_apps(tree: Tree, config: AppConfig) -> list[App]:
    """The configured server, or else those that the files show, and the commands."""
    if not config.enabled:
        return []
    apps: dict[object, App] = {}
    for app in (app for framework in FRAMEWORKS for app in framework.find(tree)):
        if not (paths.is_other_project(app.root) or paths.is_test(f"{app.root}/")):
            place = (app.root, app.front_end) if app.serves else (app.root, app.name, app.command)
            apps.setdefault(place, app)
    if not config.start:
        return list(apps.values())
    servers = [app for app in apps.values() if app.serves]
    return [Configured(config.start, servers).app, *(a for a in apps.values() if not a.serves)]


def own_files(app: App, apps: Sequence[App], files: Iterable[str]) -> list[str]:
    """Those of the files that the app may load."""
    inner = [a.root for a in apps if a.serves and a.root != app.root and within(a.root, app.root)]
    return [
        path
        for path in files
        if any(within(path, folder) for folder in app.sources)
        or (within(path, app.root) and not any(within(path, root) for root in inner))
        or (paths.is_manifest(path) and within(app.root, posixpath.dirname(path)))
        if _may_load(app, path)
    ]


def servers_beside(app: App, apps: Sequence[App], tree: Tree) -> list[App]:
    """Those that its pages may call."""
    servers = [other for other in apps if app.front_end and other.serves and not other.front_end]
    return servers[:2] if servers and calls_this_machine(tree, app.root) else []


def _may_load(app: App, path: str) -> bool:
    top = "/".join(posixpath.relpath(path, app.root or ".").split("/")[:2])
    suffixes, language = app.framework.suffixes, languages.of(path)
    if paths.is_manifest(path) or paths.is_lockfile(path):
        return True
    if paths.under(top, _NOT_THE_PRODUCT) and app.entry.partition("/")[0] != top.partition("/")[0]:
        return False
    if not suffixes or path.endswith(suffixes):
        return True
    # Any server may serve a template, a picture or a script for the browser.
    return app.serves and (not language.is_program or is_for_browsers(path))


def is_for_browsers(path: str) -> bool:
    return languages.of(path).name == "javascript"
