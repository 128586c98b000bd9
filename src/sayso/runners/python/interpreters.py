"""Finding the Python that the user runs the project with."""

import functools
import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from sayso import process
from sayso.snapshot import Snapshot

_USUAL_NAMES = (".venv", "venv", "env", ".env")
# The second form is how installers spell a path that is too long for `#!`, or holds a space.
_SHEBANG = re.compile(
    rb"#! ?(?:/usr/bin/env )?(\S*(?:python|pypy)[\d.]*t?)\s"
    rb"|#!/bin/sh\n'''exec' (?:[\"']([^\n]+?)[\"']|(\S+)) \"\$0\""
)
_PROBE = """
import sys
sys.path[:] = [entry for entry in sys.path if entry]
import importlib.util, json, os, site, sysconfig
user = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
scripts = [os.path.join(site.getuserbase(), "bin")] if user else []
sites = [folder for folder in user + site.getsitepackages() if os.path.isdir(folder)]
if any(os.path.exists(os.path.join(folder, "sayso.pth")) for folder in sites):
    sites = sys.modules["sayso_settings"].SITES  # a test under sayso is itself running sayso
base = {"base": "", "platbase": ""}
scheme = "venv" if "venv" in sysconfig.get_scheme_names() else "posix_prefix"
print(json.dumps({
    "executable": sys.executable, "prefix": sys.prefix, "base_prefix": sys.base_prefix,
    "version": "%d.%d.%d" % sys.version_info[:3],
    "sites": sites,
    "scripts": scripts + [sysconfig.get_path("scripts"), os.path.dirname(sys.executable)],
    "library": sysconfig.get_path("purelib", scheme, base).lstrip("/"),
    "has_pytest": importlib.util.find_spec("pytest") is not None,
}))
"""


@dataclass(frozen=True)
class Interpreter:
    """A Python of the user's, as it describes itself."""

    executable: str
    prefix: str
    base_prefix: str
    version: str
    sites: list[str]  # its site-packages folders
    scripts: list[str]  # the folders of its console scripts
    library: str  # where a virtual environment of it keeps packages, from that one's root
    has_pytest: bool

    @property
    def is_virtual(self) -> bool:
        return self.prefix != self.base_prefix


def find(snapshot: Snapshot, root: str, env: Mapping[str, str]) -> Interpreter | None:
    folder = snapshot.checkouts[0] / root
    if not folder.is_dir():
        folder = snapshot.checkouts[0]
    described = (describe(path, folder, env) for path in _candidates(snapshot, root, folder, env))
    return next(filter(None, described), None)


def describe(python: Path, folder: Path, env: Mapping[str, str]) -> Interpreter | None:
    """Ask a Python about itself, in the user's folder, by which pyenv and its like choose one."""
    try:
        site_times = [path.stat().st_mtime_ns for path in (python.parent, python)]
    except OSError:
        return None
    return _probe(python, folder, _neutral(env), tuple(site_times))


def _neutral(env: Mapping[str, str]) -> frozenset[tuple[str, str]]:
    return frozenset(item for item in env.items() if not item[0].startswith("SAYSO_"))


@functools.cache
def _probe(
    python: Path, folder: Path, env: frozenset[tuple[str, str]], _times: tuple[int, ...]
) -> Interpreter | None:
    command = [str(python), "-B", "-c", _PROBE]
    done = process.run(command, cwd=folder, env=dict(env), timeout=60, separate_stderr=True)
    try:
        return Interpreter(**json.loads(done.output.splitlines()[-1]))
    except (IndexError, TypeError, ValueError):
        return None


def local_environments(snapshot: Snapshot) -> dict[str, Path]:
    """The Python of each environment inside the repository, by the environment's path."""
    pythons = {name: real / "bin" / "python" for name, real in snapshot.environments.items()}
    return {name: python for name, python in pythons.items() if python.exists()}


def script_interpreter(script: Path) -> str | None:
    """The Python that a script's first lines name; None for any other file."""
    try:
        with script.open("rb") as file:
            match = _SHEBANG.match(file.read(1024))
    except OSError:
        return None
    return os.fsdecode(match[1] or match[2] or match[3]) if match else None


def _candidates(
    snapshot: Snapshot, root: str, folder: Path, env: Mapping[str, str]
) -> Iterator[Path]:
    if "SAYSO_PYTHON" in env and Path(env.get("SAYSO_SNAPSHOT", "")) == snapshot.path:
        yield Path(env["SAYSO_PYTHON"])  # `env` is activated, and the rest would be stand-ins
    if uv_environment := env.get("UV_PROJECT_ENVIRONMENT"):
        yield folder / uv_environment / "bin" / "python"
    yield from _nearest_first(local_environments(snapshot), root, env.get("VIRTUAL_ENV", ""))
    if active := env.get("VIRTUAL_ENV"):
        yield Path(active, "bin", "python")
    yield from _managed(snapshot, root, env)
    if conda := env.get("CONDA_PREFIX"):
        yield Path(conda, "bin", "python")
    path = env.get("PATH", os.defpath)
    pytest = shutil.which("pytest", path=path)
    owner = script_interpreter(Path(pytest)) if pytest else None
    for name in filter(None, (owner, "python", "python3")):
        if found := shutil.which(name, path=path):
            yield Path(found)


def _nearest_first(local: Mapping[str, Path], root: str, active: str) -> Iterator[Path]:
    def preference(name: str) -> tuple[bool, int, str]:
        last = PurePosixPath(name).name
        usual = _USUAL_NAMES.index(last) if last in _USUAL_NAMES else len(_USUAL_NAMES)
        return local[name].parents[1] != Path(active), usual, name

    for folder in (PurePosixPath(root), *PurePosixPath(root).parents):
        names = [name for name in local if PurePosixPath(name).parent == folder]
        yield from (local[name] for name in sorted(names, key=preference))


def _managed(snapshot: Snapshot, root: str, env: Mapping[str, str]) -> Iterator[Path]:
    """Environments that Poetry and Pipenv keep outside the repository."""
    tree, folder = snapshot.tree, PurePosixPath(root)
    manifest = tree.text(str(folder / "pyproject.toml"))
    questions: list[tuple[str, ...]] = []
    if str(folder / "poetry.lock") in tree or "[tool.poetry" in manifest:
        questions.append(("poetry", "env", "info", "--path"))
    if str(folder / "Pipfile") in tree:
        questions.append(("pipenv", "--venv"))
    for question in questions:
        for checkout in snapshot.checkouts:
            if answer := _ask(question, checkout / root, _neutral(env)):
                yield Path(answer, "bin", "python")


@functools.cache
def _ask(question: tuple[str, ...], folder: Path, env: frozenset[tuple[str, str]]) -> str:
    done = process.run(question, cwd=folder, env=dict(env), timeout=60, separate_stderr=True)
    return done.output.strip() if done.ok else ""
