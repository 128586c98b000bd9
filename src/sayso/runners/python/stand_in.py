"""A stand-in: a virtual environment that borrows the user's packages and owns none.

Commands may install into it, or delete it, and the user's environment stays as it was. For that
reason it holds no link to a file that can be written.
"""

import hashlib
import os
import re
import shlex
import shutil
from collections.abc import Iterator
from importlib import resources
from pathlib import Path

from sayso.runners.python.installs import find_installs
from sayso.runners.python.interpreters import Interpreter, script_interpreter
from sayso.snapshot import Snapshot, remove
from sayso.snapshot.survey import Survey

# A file, and not a variable, so that it reaches a process which a test starts with none.
WATCH_REQUEST = "python-watch"
INJECTED = "sayso"  # the stand-in's folder for the modules of `injected`
_SETTINGS = "sayso_settings.py"
_INTERPRETER = re.compile(r"(python|pypy)[\d.]*t?")


def build(target: Path, python: Interpreter, snapshot: Snapshot) -> None:
    """Make the stand-in at `target`, or bring it up to date."""
    scripts = [folder for folder in map(Path, python.scripts) if folder.is_dir()]
    modules = _injected_modules()
    state = repr((python, target, modules, [folder.stat().st_mtime_ns for folder in scripts]))
    key = hashlib.sha256(state.encode()).hexdigest()
    stamp, note = target / INJECTED / key, snapshot.cache / "python" / f"{key}.state"
    # What a command installs stays for the next command, and not for the next run.
    looked = snapshot.transient / note.name
    is_unchanged = looked.exists() or (note.exists() and note.read_text() == _state(target))
    if not (stamp.exists() and is_unchanged):
        remove(target)
        for name, content in modules.items():
            _write(target / INJECTED / name, content)
        _write_interpreter(target, python)
        for name, content in _shims(target, python, scripts):
            _write(target / "bin" / name, content, executable=True)
        stamp.touch()
        _write(note, _state(target))
    _write(looked, "")
    # These depend on the tree, which changes under a stand-in.
    settings, file = _settings(target, python, snapshot), target / INJECTED / _SETTINGS
    if not file.is_file() or file.read_bytes() != settings.encode():
        _write(file, settings)
        shutil.rmtree(target / INJECTED / "__pycache__", ignore_errors=True)


def _state(target: Path) -> str:
    return Survey(skipped=("__pycache__", _SETTINGS)).measure(target).state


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
    _write_executable(target, real)
    for name in ("python3", f"python{python.version.rpartition('.')[0]}"):
        (target / "bin" / name).symlink_to("python")
    # Jupyter looks for kernels and templates under `sys.prefix`.
    for name in ("share/jupyter/kernels", "share/jupyter/nbconvert"):
        if Path(python.prefix, name).is_dir():
            shutil.copytree(Path(python.prefix, name), target / name)


def _write_executable(target: Path, real: Path) -> None:
    """A link only to a Python that the user cannot write, as pyenv's, uv's and conda's can be."""
    ours = target / "bin" / "python"
    if not os.access(real, os.W_OK):
        ours.symlink_to(real)
        return
    content = real.read_bytes()
    if b"$ORIGIN" in content and (bash := shutil.which("bash", path=os.defpath)):
        # It finds its libraries from its own place, and its environment from its argv[0].
        script = f'#!{bash} -p\nexec -a "$0" {shlex.quote(str(real))} "$@"\n'
        _write(ours, script, executable=True)
        return
    shutil.copy(real, ours)
    if b"$ORIGIN" in content or b"@executable_path" in content or b"@rpath" in content:
        for library in real.parent.parent.glob("lib/libpython*"):
            shutil.copy(library, target / "lib")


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
    shared = [str(snapshot.environments.get(name, "")) for name in snapshot.ignored.linkable]
    values = {
        "SITES": python.sites,
        "READ_ONLY": [] if python.prefix in shared else python.sites,
        "SOURCES": installs.sources,
        "INSTALLED": installs.copies,
        # The longest first, for a worktree inside the main checkout.
        "MOVES": sorted(moves.items(), key=lambda move: -len(move[0])),
        # Folders that may lie in a checkout and hold none of its code.
        "KEPT": [str(path) for path in (snapshot.path, snapshot.cache.resolve(), *inside)],
        "BYTECODE": str(snapshot.cache / "python" / "bytecode"),
        "WATCH": str(snapshot.transient / WATCH_REQUEST),
    }
    return "".join(f"{name} = {value!a}\n" for name, value in values.items())
