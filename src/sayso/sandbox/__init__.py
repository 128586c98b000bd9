"""The closed sandbox, for code that a model wrote: no network, no home, no host sockets."""

import functools
import os
import sys
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from sayso import languages, process
from sayso.errors import CannotCheck
from sayso.sandbox import probe, visible
from sayso.sandbox.backends import BACKENDS, Backend, Folders


def problem() -> str:
    """Why there is no sandbox here, with the remedy. Empty when there is one."""
    return _choose()[1]


def name() -> str:
    """The backend in use. Empty when there is none."""
    backend = _choose()[0]
    return backend.name if backend else ""


def wrap(
    command: process.Command,
    *,
    cwd: Path,
    env: Mapping[str, str],
    scratch: Path,
    writable: Iterable[Path] = (),
    readable: Iterable[Path] = (),
    toolchains: Iterable[Path] = (),
    hidden: Iterable[Path] = (),
    backend: Backend | None = None,
) -> list[str]:
    """The command for `process.run`, to which `env` is all the environment that it gets.

    It sees the system's programs, the folders given, and toolchains: those given, and those that
    virtual environments among the folders and `env`'s PATH lead to. Where one of those holds the
    user's home or a `hidden` folder, that part is left out. Its own home and temporary folders
    are in `scratch`, where build caches last. Raises `CannotCheck` without a sandbox.
    """
    if not (backend := backend or _choose()[0]):
        raise CannotCheck(problem())
    argv = ["/bin/sh", "-c", command] if isinstance(command, str) else list(command)
    homes, shown = visible.toolchain_homes(env)
    private = {
        "HOME": scratch / "home",
        "TMPDIR": scratch / "tmp",
        "XDG_CACHE_HOME": scratch / "cache",
    }
    private |= {name: scratch / "cache" / name for name in languages.every("cache_variables")}
    for folder in private.values():
        folder.mkdir(parents=True, exist_ok=True)
    # git stops at a system configuration that it can see and not read.
    inside = {"PATH": os.defpath, **env, **homes, "GIT_CONFIG_NOSYSTEM": "1", **private}
    write, read = visible.spellings([scratch, *writable]), visible.spellings(readable)
    if nested := next((path for path in read if any(map(path.is_relative_to, write))), None):
        raise CannotCheck(f"{nested} cannot be kept read-only inside a writable folder.")
    shown += toolchains
    system = visible.needed(argv[0], str(inside["PATH"]), [*write, *read], shown, hidden)
    # The variables are set only inside, where LD_PRELOAD and its like can do no harm.
    assigned = [f"{name}={value}" for name, value in inside.items()]
    inner = ["/usr/bin/env", "-i", *assigned, "/bin/sh", "-c", 'exec "$@"', "sh", *argv]
    return ["/usr/bin/env", "-i", *backend.prefix(Folders(write, read, system), cwd), *inner]


def fault(backend: Backend) -> str:
    """Why a backend cannot be used: it does not start here, or breaks a promise. Else empty."""
    try:
        done = _probe(backend)
    except CannotCheck as error:
        return str(error)
    if done.ok and done.output.endswith(f"{probe.KEPT}\n"):
        return ""
    return process.tail(done.output, 1).rstrip(".") or "it does not start"


def _probe(backend: Backend) -> process.Finished:
    python = visible.of_python(Path(sys.executable), Path(sys.base_prefix))
    with tempfile.TemporaryDirectory(prefix="sayso-") as folder:
        outside = Path(folder).resolve()
        own = outside / "own"
        with probe.targets(outside) as command:
            argv = wrap(command, cwd=own, env={}, scratch=own, toolchains=python, backend=backend)
            return process.run(argv, cwd=own, env={}, timeout=30, past_deadline=True)


@functools.cache
def _choose() -> tuple[Backend | None, str]:
    faults = []
    for backend in BACKENDS.get(sys.platform, ()):
        if not (why := fault(backend)):
            return backend, ""
        faults.append(f"{backend.name}: {why}")
    if not faults:
        return None, f"There is no sandbox for {sys.platform}. Use Linux or macOS."
    remedy = "Run sayso outside any other sandbox"
    if sys.platform == "linux":
        remedy += ', on Linux 5.13 or later with Landlock on, or install the package "bubblewrap"'
    return None, f"No sandbox works here ({'; '.join(faults)}). {remedy}."
