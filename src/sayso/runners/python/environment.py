"""The variables under which Python commands use a stand-in, and so import the snapshot's code."""

import hashlib
import importlib.metadata
import os
import threading
from collections.abc import Mapping
from pathlib import Path

from sayso.runners.base import Environment
from sayso.runners.python import interpreters, stand_in
from sayso.sandbox import visible
from sayso.snapshot import Snapshot

_STRAYS = "python-strays"
_BYTECODE_SETTINGS = ("PYTHONDONTWRITEBYTECODE", "PYTHONPYCACHEPREFIX")
_building = threading.Lock()


class PythonEnvironment(Environment):
    def activate(
        self, snapshot: Snapshot, root: str, env: Mapping[str, str], scratch: Path
    ) -> Mapping[str, str]:
        with _building:
            local = _local_stand_ins(snapshot, env)
            is_needed = local or _has_python(snapshot)
            if not (is_needed and (python := interpreters.find(snapshot, root, env))):
                return {}
            target = local.get(python.prefix) or _stand_in(snapshot, python)
        inherited = filter(None, env.get("PYTHONPATH", "").split(os.pathsep))
        search = [str(target / stand_in.INJECTED), *(_moved(snapshot, e) for e in inherited)]
        return {
            "PATH": os.pathsep.join([str(target / "bin"), env.get("PATH", os.defpath)]),
            "PYTHONPATH": os.pathsep.join(search),
            "VIRTUAL_ENV": str(target),
            "SAYSO_PYTHON": python.executable,
            "SAYSO_SNAPSHOT": str(snapshot.path),
            "SAYSO_STRAYS": str(scratch / _STRAYS),
            # Bytecode stays in the snapshot, which keeps it between runs and drops it when stale.
            **{name: "" for name in _BYTECODE_SETTINGS if name in env},
            **_for_package_managers(target, env, is_local=python.prefix in local),
        }

    def problem(self, snapshot: Snapshot, scratch: Path) -> str:
        report = scratch / _STRAYS
        if not report.exists():
            return ""
        stray = os.fsdecode(report.read_bytes().partition(b"\0")[0])
        return (
            f"Python loaded {stray}, and not the copy under test. Remove any absolute path to it "
            'from the tests and their command, or install the project with "pip install -e".'
        )

    def sandbox_needs(
        self, snapshot: Snapshot, root: str, env: Mapping[str, str]
    ) -> tuple[list[Path], list[Path]]:
        if "SAYSO_PYTHON" not in env or not (python := interpreters.find(snapshot, root, env)):
            return [], []
        folders = [*python.sites, *([python.prefix] if python.is_virtual else python.scripts)]
        toolchains = visible.of_python(Path(python.executable), Path(python.base_prefix))
        return list(map(Path, folders)), toolchains

    def libraries(self, snapshot: Snapshot, roots: set[str], env: Mapping[str, str]) -> list[str]:
        local = interpreters.local_environments(snapshot).values()
        found = [interpreters.describe(python, snapshot.checkouts[0], env) for python in local]
        if _has_python(snapshot):
            found += [interpreters.find(snapshot, root, env) for root in roots]
        return [path for each in filter(None, found) for path in (each.executable, *each.sites)]

    def installed_version(
        self, snapshot: Snapshot, manifest: str, package: str, env: Mapping[str, str]
    ) -> str:
        folder = os.path.dirname(manifest).removesuffix("requirements").rstrip("/")
        python = None if manifest.endswith(".json") else interpreters.find(snapshot, folder, env)
        found = importlib.metadata.distributions(name=package, path=python.sites if python else [])
        return next((each.version for each in found), "")


def _has_python(snapshot: Snapshot) -> bool:
    return any(path.endswith(".py") for path in snapshot.tree.entries)


def _stand_in(snapshot: Snapshot, python: interpreters.Interpreter) -> Path:
    """For a Python whose environment is outside the repository."""
    key = hashlib.sha256(os.fsencode(python.prefix)).hexdigest()[:12]
    stand_in.build(snapshot.cache / "python" / key, python, snapshot)
    return snapshot.cache / "python" / key


def _local_stand_ins(snapshot: Snapshot, env: Mapping[str, str]) -> dict[str, Path]:
    """By prefix. A command may name any of them, as in `cd api && .venv/bin/pytest`."""
    made = {}
    for name, executable in interpreters.local_environments(snapshot).items():
        place = snapshot.path / name
        # A link of this tree's could lead out of the snapshot.
        is_inside = place.parent.resolve() == place.parent
        if is_inside and (python := interpreters.describe(executable, snapshot.checkouts[0], env)):
            stand_in.build(place, python, snapshot)
            made[python.prefix] = place
    return made


def _moved(snapshot: Snapshot, entry: str) -> str:
    path = Path(entry).resolve()
    if os.path.isabs(entry) and "site-packages" not in path.parts and not snapshot.relative(path):
        for checkout in snapshot.checkouts:
            if path.is_relative_to(checkout):
                return str(snapshot.path / path.relative_to(checkout))
    return entry


def _for_package_managers(
    target: Path, env: Mapping[str, str], *, is_local: bool
) -> dict[str, str]:
    """Leave no way for uv, Poetry or PDM to choose the user's environment over the stand-in."""
    python = str(target / "bin" / "python")
    replacements = {
        "UV_PROJECT_ENVIRONMENT": str(target),
        "UV_PYTHON": python,
        "UV_SYSTEM_PYTHON": "0",
        "PIP_PYTHON": python,
    }
    variables = {name: value for name, value in replacements.items() if env.get(name)}
    variables["PDM_PYTHON"] = python
    if env.get("CONDA_DEFAULT_ENV") == "base":
        variables["CONDA_DEFAULT_ENV"] = ""  # or Poetry would disregard VIRTUAL_ENV
    # With no environment of the project's, `uv run` has to make one, and does so in the snapshot.
    if is_local or env.get("UV_PROJECT_ENVIRONMENT"):
        variables["UV_NO_SYNC"] = "1"
    return variables
