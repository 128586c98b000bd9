"""Django: a site with a manage.py."""

import posixpath
import re

from sayso.checks.app.base import App, Stage
from sayso.checks.app.frameworks.python import entries, launch
from sayso.checks.app.model import Launch
from sayso.git import Tree
from sayso.paths import is_test
from sayso.runners.base import files_named, within

_SETTINGS = re.compile(r"(^|/)(settings[\w/]*|\w+_settings|(conf\w*|django|envs?)/\w+)\.py$")
# Of several modules of settings, the first of these is meant for a developer's machine.
_PREFERRED = ("dev", "local", "settings", "base", "common", "default")


class Django:
    name = "Django"
    suffixes = (".py",)

    def find(self, tree: Tree) -> list[App]:
        return [
            App(self, posixpath.dirname(path), "python manage.py runserver", path)
            for path in files_named(tree, "manage.py")
            if _starts_a_site(tree.text(path)) and not is_test(path)
        ]

    def launch(self, app: App, stage: Stage) -> Launch:
        fixtures = launch.files(app, stage, r"(^|/)fixtures/.*\.(json|ya?ml)$", tests=True)
        return launch.server(
            app,
            stage,
            "sayso_django",
            [app.root],
            entry=str(stage.snapshot.path / app.entry),
            settings=_settings_modules(stage.snapshot.tree, app.root),
            fixtures=fixtures,
            migrations=launch.files(app, stage, r"/migrations/\d\w*\.py$"),
        )


def _starts_a_site(manage: str) -> bool:
    """A reusable app has a manage.py too, with the settings of its tests."""
    is_for_tests = re.search(r"""SETTINGS_MODULE["'], *["'][\w.]*(?<![a-z])test""", manage)
    return "execute_from_command_line" in manage and not is_for_tests


def _settings_modules(tree: Tree, root: str) -> list[str]:
    paths = [path for path in tree.entries if within(path, root) and _SETTINGS.search(path)]
    tree.preload(paths)
    usable = (p for p in paths if re.search(r"ROOT_URLCONF|import \*", tree.text(p)))
    modules = [entries.module_name(path, root) for path in usable]
    return [name for word in _PREFERRED for name in modules if word in name.rpartition(".")[2]]
