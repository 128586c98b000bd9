"""What keeps Go and Cargo to a snapshot's own results when a script or `make` starts them."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from sayso import process
from sayso.runners import toolchain
from sayso.snapshot import Snapshot

_CARGO_FOLDERS = ("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR")


class BuildTools:
    def activate(
        self, snapshot: Snapshot, root: str, env: Mapping[str, str], scratch: Path
    ) -> Mapping[str, str]:
        return {**_go(snapshot, env), **_cargo(snapshot, env)}

    def problem(self, snapshot: Snapshot, scratch: Path) -> str:
        return ""


def _manifests(snapshot: Snapshot, name: str) -> list[str]:
    return [path for path in snapshot.tree.entries if f"/{path}".endswith(f"/{name}")]


def _go(snapshot: Snapshot, env: Mapping[str, str]) -> dict[str, str]:
    """Go's test cache does not know what the programs that a test starts have read."""
    go = _manifests(snapshot, "go.mod") and shutil.which("go", path=env.get("PATH", os.defpath))
    if not go:
        return {}
    # The variable would hide what "go env -w" has stored.
    stored = process.run(
        [go, "env", "GOFLAGS"], cwd=Path("/"), env=env, timeout=30, separate_stderr=True
    )
    return {"GOFLAGS": f"{stored.output.strip()} -count=1".strip()} if stored.ok else {}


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
