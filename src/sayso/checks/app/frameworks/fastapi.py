"""FastAPI: an app in a variable, or made by a factory."""

from sayso.checks.app.base import App, Stage
from sayso.checks.app.frameworks.python import entries, launch
from sayso.checks.app.model import Launch
from sayso.git import Tree


class FastAPI:
    name = "FastAPI"
    suffixes = (".py",)

    def find(self, tree: Tree) -> list[App]:
        return [
            App(
                self,
                each.root,
                f"uvicorn {each.target}{' --factory' if each.factory else ''}",
                each.path,
            )
            for each in entries.find_sources(tree, self.name)
        ]

    def launch(self, app: App, stage: Stage) -> Launch:
        return launch.from_source(app, stage, "sayso_fastapi")
