"""A stand-in: a virtual environment that borrows the user's packages and owns none.

Commands may install into it, or delete it, and the user's environment stays as it was. For that
reason it holds no link to a file that an installer might write through.
"""

import hashlib
import os
import re
import shlex
import shutil
from collections.abc import Iterator
from importlib import resources
from pathlib import Path

from sayso.runners.python import watch
from sayso.runners.python.installs import find_installs
from sayso.runners.python.interpreters import Interpreter, script_interpreter
from sayso.snapshot import Snapshot

INJECTED = "sayso"  # the stand-in's folder for the modules of `injected`
_INTERPRETER = re.compile(r"(python|pypy)[\d.]*t?")


def build(target: Path, python: Interpreter, snapshot: Snapshot) -> None:
    """Make the stand-in at `target`, or bring it up to date."""
    scripts = [folder for folder in map(Path, python.scripts) if folder.is_dir()]
    modules = _injected_modules()
    state = repr((python, target, modules, [folder.stat().st_mtime_ns for folder in scripts]))
    stamp = target / INJECTED / hashlib.sha256(state.encode()).hexdigest()
    if not stamp.exists():
        if target.is_symlink():
            target.unlink()
        shutil.rmtree(target, ignore_errors=True)
        for name, content in modules.items():
            _write(target / INJECTED / name, content)
        _write_interpreter(target, python)
        for name, content in _shims(target, python, scripts):
            _write(target / "bin" / name, content, executable=True)
        stamp.touch()
    # These depend on the tree, which changes under a stand-in.
    settings, file = _settings(target, python, snapshot), target / INJECTED / "sayso_settings.py"
    if not file.exists() or file.read_text() != settings:
        _write(file, settings)
        shutil.rmtree(target / INJECTED / "__pycache__", ignore_errors=True)


def _injected_modules() -> dict[str, str]:
    folder = resources.files("sayso.runners.python") / "injected"
    files = sorted(folder.iterdir(), key=lambda file: file.name)
    return {file.name: file.read_text("utf-8") for file in files if file.name.startswith("s")}


def _write(path: Path, content: str, *, executable: bool = False) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(os.fsencode(content))
    if executable:
        path.chmod(0o755)


def _write_interpreter(target: Path, python: Interpreter) -> None:
    real = Path(python.executable).resolve()
    home = f"home = {real.parent}"
    if python.is_virtual:  # its executable may be a copy, far from the standard library
        lines = os.fsdecode(Path(python.prefix, "pyvenv.cfg").read_bytes()).splitlines()
        home = next((line for line in lines if line.startswith("home")), home)
    configuration = f"{home}\ninclude-system-site-packages = false\nversion = {python.version}\n"
    _write(target / "pyvenv.cfg", configuration)
    _write(target / ".gitignore", "*\n")
    _write(
        target / python.library / "sayso.pth",
        f"import sys; folder = {str(target / INJECTED)!a}; "
        # First for a moment, because PYTHONPATH may name another stand-in's folder.
        "sys.path.insert(0, folder); import sayso_startup; del sys.path[0]; "
        "folder in sys.path or sys.path.append(folder); sayso_startup.enter_stand_in()\n",
    )
    (target / "bin").mkdir()
    for name in ("python", "python3", f"python{python.version.rpartition('.')[0]}"):
        (target / "bin" / name).symlink_to(real)
    # Jupyter looks for kernels and templates under `sys.prefix`.
    for name in ("share/jupyter/kernels", "share/jupyter/nbconvert"):
        if Path(python.prefix, name).is_dir():
            shutil.copytree(Path(python.prefix, name), target / name)


def _shims(target: Path, python: Interpreter, folders: list[Path]) -> Iterator[tuple[str, str]]:
    ours = shlex.quote(str(target / "bin" / "python"))
    shims = {
        # Without these, a `pip` further along PATH would install into some Python of the user's.
        "pip": f'#!/bin/sh\nexec {ours} -m pip "$@"\n',
        "pip3": f'#!/bin/sh\nexec {ours} -m pip "$@"\n',
        "activate": (
            f"export VIRTUAL_ENV={shlex.quote(str(target))}\n"
            'export PATH="$VIRTUAL_ENV/bin:$PATH"\ndeactivate() { :; }\n'
        ),
    }
    real = Path(python.executable).resolve()
    for script in (path for folder in dict.fromkeys(folders) for path in folder.iterdir()):
        name = script.name
        if name in shims or _INTERPRETER.fullmatch(name) or not script.is_file():
            continue
        owner = script_interpreter(script)
        if owner and (python.is_virtual or _is_same(owner, real)):
            # Both a shell script and a Python one, as some commands pass it to `python`.
            shims[name] = (
                f"#!/bin/sh\n'''exec' {ours} \"$0\" \"$@\"\n' '''\n"
                f"with open({str(script)!a}, 'rb') as _script:\n"
                f"    _script = compile(_script.read(), {str(script)!a}, 'exec')\n"
                "exec(_script)\n"
            )
        elif python.is_virtual and os.access(script, os.X_OK):
            shims[name] = f'#!/bin/sh\nexec {shlex.quote(str(script))} "$@"\n'
    yield from shims.items()


def _is_same(owner: str, real: Path) -> bool:
    """Whether a script in a shared folder is this Python's, and not that of a tool's own venv."""
    path = Path(owner)
    return path.resolve() == real and not (path.parent.parent / "pyvenv.cfg").exists()


def _settings(target: Path, python: Interpreter, snapshot: Snapshot) -> str:
    # A command may have installed an earlier tree's code into the stand-in itself.
    installs = find_installs(snapshot, [str(target / python.library), *python.sites])
    checkouts = [checkout.resolve() for checkout in snapshot.checkouts]
    moves = installs.clones | {str(checkout): str(snapshot.path) for checkout in checkouts}
    others = [python.prefix, python.base_prefix, *map(str, snapshot.environments.values())]
    inside = [
        folder
        for folder in (Path(other).resolve() for other in others)
        if any(Path(old) in folder.parents for old in moves)
    ]
    values = {
        "SITES": python.sites,
        "SOURCES": installs.sources,
        "INSTALLED": installs.copies,
        # The longest first, for a worktree inside the main checkout.
        "MOVES": sorted(moves.items(), key=lambda move: -len(move[0])),
        # Folders that may lie in a checkout and hold none of its code.
        "KEPT": [str(path) for path in (snapshot.path, snapshot.cache.resolve(), *inside)],
        "BYTECODE": str(snapshot.cache / "python" / "bytecode"),
        "WATCH": str(snapshot.transient / watch.REQUEST),
    }
    return "".join(f"{name} = {value!a}\n" for name, value in values.items())
