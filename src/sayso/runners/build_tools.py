"""What keeps Go and Cargo to a snapshot's own results when a script or `make` starts them."""

import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path

from sayso import process
from sayso.runners import toolchain
from sayso.runners.environment import Environment
from sayso.snapshot import Snapshot

_GO_INSTALL = re.compile(r"(\bgo|\$[({]?GO\w*[)}]?) install\b")
_CARGO_FOLDERS = ("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR")


class BuildTools(Environment):
    def activate(
        self, snapshot: Snapshot, root: str, env: Mapping[str, str], scratch: Path
    ) -> Mapping[str, str]:
        return {**_go(snapshot, env), **_cargo(snapshot, env)}


def _manifests(snapshot: Snapshot, name: str) -> list[str]:
    return [path for path in snapshot.tree.entries if f"/{path}".endswith(f"/{name}")]


def _go(snapshot: Snapshot, env: Mapping[str, str]) -> dict[str, str]:
    """Go's test cache does not know what the programs that a test starts have read."""
    go = _manifests(snapshot, "go.mod") and shutil.which("go", path=env.get("PATH", os.defpath))
    if not go:
        return {}
    # The variable would hide what "go env -w" has stored.
    asked = [go, "env", "GOFLAGS", "GOPATH", "GOBIN", "GOMODCACHE"]
    stored = process.run(asked, cwd=Path("/"), env=env, timeout=30, separate_stderr=True)
    if not stored.ok:
        return {}
    flags, path, programs, modules = stored.output.splitlines()
    variables = {"GOFLAGS": f"{flags} -count=1".strip()}
    scripts = [name for name in snapshot.tree.mentioning([" install"]) if not name.endswith(".md")]
    if texts := [text for text in map(snapshot.tree.text, scripts) if _GO_INSTALL.search(text)]:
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
    manifests = _manifests(snapshot, "Cargo.toml")
    if not manifests:
        return {}
    home = Path(env.get("CARGO_HOME") or os.path.expanduser("~/.cargo"))
    folders = [home, *(folder / ".cargo" for folder in snapshot.path.parents)]
    files = [folder / name for folder in folders for name in ("config.toml", "config")]
    settings = b"".join(file.read_bytes() for file in files if os.access(file, os.R_OK))
    is_shared = any(os.path.isabs(env.get(name, "")) for name in _CARGO_FOLDERS)
    if not (is_shared or b"target-dir" in settings or b"build-dir" in settings):
        return {}
    root = next(iter(toolchain.outermost(manifests)), "")
    return dict.fromkeys(_CARGO_FOLDERS, str(snapshot.path / root / "target"))
