"""The server that `app.start` names, in any language."""

from collections.abc import Sequence
from dataclasses import dataclass

from sayso.checks.app.base import App, Stage
from sayso.checks.app.frameworks.express import listing_routes
from sayso.checks.app.model import Launch
from sayso.git import Tree


@dataclass(frozen=True)
class Configured:
    command: str
    found: Sequence[App]  # the servers that it replaces, whose files may show its routes
    name = "app.start"
    suffixes = ()

    @property
    def app(self) -> App:
        copies = any(app.copies_packages for app in self.found)
        on_disk = any(app.probes_on_disk for app in self.found)
        return App(self, "", self.command, copies_packages=copies, probes_on_disk=on_disk)

    def find(self, tree: Tree) -> list[App]:
        return [self.app]

    def launch(self, app: App, stage: Stage) -> Launch:
        # Of several, nothing tells which one the command starts.
        shown = (
            self.found[0].framework.launch(self.found[0], stage)
            if len(self.found) == 1
            else Launch()
        )
        return Launch(
            command=("/bin/sh", "-c", self.command),
            env=listing_routes(stage),
            routes=shown.routes,
            prefix=shown.prefix,
        )
