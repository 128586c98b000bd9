"""Driving a build tool (go, cargo, Maven, Gradle): where it runs, its output and its caches."""

import os
import posixpath
import re
import shutil
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import product, starmap
from pathlib import Path

from sayso import process
from sayso.paths import is_other_project
from sayso.runners.base import Environment, Job, files_named, within
from sayso.snapshot import Snapshot

_MAX_LINE = 2**20
_GO_INSTALL = re.compile(r"(\bgo|\$[({]?GO\w*[)}]?) install\b")
_CARGO_FOLDERS = ("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR")


def folders(manifests: Iterable[str]) -> list[str]:
    """The manifests' folders, without those of vendored code, fixtures and samples."""
    found = {posixpath.dirname(path) for path in manifests}
    # Go leaves out a folder that starts with "_", and cargo-fuzz keeps a project in "fuzz".
    return sorted(
        f for f in found if not (is_other_project(f) or re.search(r"(^|/)(_|fuzz(/|$))", f))
    )


def outermost(manifests: Iterable[str]) -> list[str]:
    roots: list[str] = []
    for folder in folders(manifests):
        if not any(within(folder, root) for root in roots):
            roots.append(folder)
    return roots


def execute_by_line(
    job: Job, command: process.Command, env: Mapping[str, str], on_line: Callable[[str], None]
) -> process.Finished:
    """Run a command and hand on every line of its output, of which `Finished` holds the ends."""
    rest = b""

    def split(chunk: bytes) -> None:
        nonlocal rest
        if job.on_output:
            job.on_output(chunk)
        *lines, rest = (rest[-_MAX_LINE:] + chunk).split(b"\n")
        for line in lines:
            on_line(line.decode(errors="replace").rstrip("\r"))

    done = replace(job, on_output=split).execute(command, env)
    if rest:
        on_line(rest.decode(errors="replace"))
    return done


class BuildTools(Environment):
    """Keeps Go and Cargo to a snapshot's own results when a script or `make` starts them."""

    def activate(
        self, snapshot: Snapshot, root: str, env: Mapping[str, str], scratch: Path
    ) -> Mapping[str, str]:
        go = _go(snapshot, env)
        return go | _cargo(snapshot, {**env, **go})


def _go(snapshot: Snapshot, env: Mapping[str, str]) -> dict[str, str]:
    """Go's test cache does not know what the programs that a test starts have read."""
    go = files_named(snapshot.tree, "go.mod") and shutil.which(
        "go", path=env.get("PATH", os.defpath)
    )
    if not go:
        return {}
    # The variable would hide what "go env -w" has stored.
    asked = [go, "env", "GOFLAGS", "GOPATH", "GOBIN", "GOMODCACHE"]
    stored = process.run(asked, cwd=Path("/"), env=env, timeout=30, separate_stderr=True)
    if not stored.ok:
        return {}
    flags, path, programs, modules = stored.output.splitlines()
    variables = {"GOFLAGS": f"{flags} -count=1".strip()}
    scripts = (name for name in snapshot.tree.mentioning([" install"]) if not name.endswith(".md"))
    if texts := list(filter(_GO_INSTALL.search, map(snapshot.tree.text, scripts))):
        theirs = Path(programs or os.path.join(path.partition(os.pathsep)[0], "bin"))
        ours = _own_programs(snapshot, theirs, "\n".join(texts))
        variables |= {"GOPATH": str(ours.parent), "GOMODCACHE": modules}
        variables |= {"GOBIN": str(ours)} if programs else {}
        variables["PATH"] = os.pathsep.join([str(ours), env.get("PATH", os.defpath)])
    return variables


def _own_programs(snapshot: Snapshot, theirs: Path, scripts: str) -> Path:
    """A folder for "go install", with copies of the user's programs that the scripts name."""
    ours = snapshot.transient / "go" / "bin"
    if not ours.exists():
        ours.mkdir(parents=True, exist_ok=True)
        for program in theirs.glob("*"):
            if f"/{program.name}" in scripts and program.is_file():
                shutil.copy(program, ours)
    return ours


def _cargo(snapshot: Snapshot, env: Mapping[str, str]) -> dict[str, str]:
    """A target folder that is set for the whole machine is the user's, and both sides' too."""
    manifests = files_named(snapshot.tree, "Cargo.toml")
    if not manifests:
        return {}
    programs = snapshot.transient / "cargo"  # where "cargo install" puts them
    path = os.pathsep.join([str(programs / "bin"), env.get("PATH", os.defpath)])
    variables = {"CARGO_INSTALL_ROOT": str(programs), "PATH": path}
    home = Path(env.get("CARGO_HOME") or os.path.expanduser("~/.cargo"))
    folders = [home, *(folder / ".cargo" for folder in snapshot.path.parents)]
    files = starmap(Path, product(folders, ("config.toml", "config")))
    settings = b"".join(file.read_bytes() for file in files if os.access(file, os.R_OK))
    is_shared = any(os.path.isabs(env.get(name, "")) for name in _CARGO_FOLDERS)
    if not (is_shared or re.search(rb"(target|build)-dir", settings)):
        return variables
    root = next(iter(outermost(manifests)), "")
    return variables | dict.fromkeys(_CARGO_FOLDERS, str(snapshot.path / root / "target"))
