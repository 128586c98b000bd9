"""The command and the variables that run one of the scripts of `injected/`."""

import json
import posixpath
import re
from collections.abc import Iterable
from pathlib import Path

from sayso.checks.app import variables
from sayso.checks.app.base import App, Stage
from sayso.checks.app.frameworks.python.entries import find_sources, project_of
from sayso.checks.app.model import PORT, Launch
from sayso.errors import CannotCheck
from sayso.paths import is_test
from sayso.runners.base import upwards, within

_INJECTED = Path(__file__).with_name("injected")
_MAX_FILES = 300  # of one kind: the plan is passed in a variable, whose size is limited


def command(stage: Stage, script: str, *arguments: str) -> tuple[str, ...]:
    if "SAYSO_PYTHON" not in stage.env:
        raise CannotCheck("No Python was found for it. Create its virtual environment.")
    return "python", "-u", str(_INJECTED / script), *arguments


def environment(app: App, stage: Stage, search: Iterable[str], **plan: object) -> dict[str, str]:
    """`search` has the folders that go first on Python's path. `plan` is for the script."""
    snapshot = stage.snapshot
    made_up = variables.made_up(snapshot, app.root, stage.env)
    plan |= {
        "snapshot": str(snapshot.path),
        "scratch": str(stage.scratch),
        "path": [str(snapshot.path / folder) for folder in dict.fromkeys(search)],
        "made_up": sorted(made_up),
        "examples": {},
        "starts": 1,
    }
    own = variables.own_values(snapshot, app.root, stage.env)
    return {**own, "SAYSO_APP_PLAN": json.dumps(plan)}


def server(app: App, stage: Stage, script: str, search: Iterable[str], **plan: object) -> Launch:
    tree = stage.snapshot.tree
    rules = (tree.text(posixpath.join(folder, ".gitignore")) for folder in upwards(app.root))
    databases = [path for path in tree.entries if path.endswith((".db", ".sqlite", ".sqlite3"))]
    plan |= {
        "framework": script,
        "cache": str(stage.snapshot.cache),
        "databases": databases[:_MAX_FILES],
        "ignored": re.findall(r"(?m)^[^#!\n]*?([\w-]+)(?:\.py)?[/*]*\s*$", "\n".join(rules)),
    }
    return Launch(
        command=command(stage, "sayso_serve.py", PORT), env=environment(app, stage, search, **plan)
    )


def from_source(app: App, stage: Stage, script: str) -> Launch:
    """For an app that `find_sources` gave."""
    sources = find_sources(stage.snapshot.tree, app.framework.name)
    if (source := next((each for each in sources if each.root == app.root), None)) is None:
        raise CannotCheck(f"No {app.framework.name} app was found. Set app.start in sayso.toml.")
    return server(
        app,
        stage,
        script,
        [source.search, source.root],
        module=source.module,
        variable=source.variable,
        factory=source.factory,
        alembic=next(iter(files(app, stage, r"(^|/)alembic\.ini$")), ""),
        schemas=files(app, stage, r"(^|/)(schema|init|tables|create_tables)\.sql$"),
        templates=files(app, stage, r"templates/.*\.(html?|jinja2?|j2)$"),
    )


def files(app: App, stage: Stage, pattern: str, *, tests: bool = False) -> list[str]:
    """The places of those files of the app's project whose paths match."""
    tree = stage.snapshot.tree
    project = project_of(tree, app.entry)
    paths = (path for path in tree.entries if within(path, project) and re.search(pattern, path))
    chosen = sorted(path for path in paths if tests or not is_test(path))
    return [str(stage.snapshot.path / path) for path in chosen[:_MAX_FILES]]
