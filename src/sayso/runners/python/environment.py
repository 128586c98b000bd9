"""The variables under which Python commands use a stand-in, and so import the snapshot's code."""

import hashlib
import os
import threading
from collections.abc import Mapping
from pathlib import Path

from sayso.runners.python import interpreters, stand_in
from sayso.snapshot import Snapshot

_STRAYS = "python-strays"
_BYTECODE_SETTINGS = ("PYTHONDONTWRITEBYTECODE", "PYTHONPYCACHEPREFIX")
_building = threading.Lock()


class PythonEnvironment:
    def activate(
        self, snapshot: Snapshot, root: str, env: Mapping[str, str], scratch: Path
    ) -> Mapping[str, str]:
        local = {
            name: executable
            for name, executable in interpreters.local_environments(snapshot).items()
            # A link of this tree's could lead out of the snapshot.
            if (parent := (snapshot.path / name).parent).resolve() == parent
        }
        if not local and not any(path.endswith(".py") for path in snapshot.tree.entries):
            return {}
        with _building:
            python = interpreters.find(snapshot, root, env)
            target = None
            # A command may name any of them, as in `cd api && .venv/bin/pytest`.
            for name, executable in local.items():
                if other := interpreters.describe(executable, snapshot.checkouts[0], env):
                    stand_in.build(snapshot.path / name, other, snapshot)
                    if python and other.prefix == python.prefix:
                        target = snapshot.path / name
            if python is None:
                return {}
            is_local = target is not None
            if target is None:
                key = hashlib.sha256(os.fsencode(python.prefix)).hexdigest()[:12]
                target = snapshot.cache / "python" / key
                stand_in.build(target, python, snapshot)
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
            **_for_package_managers(target, env, is_local=is_local),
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
