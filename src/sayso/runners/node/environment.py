"""What makes the user's `node_modules` folders serve a snapshot's code."""

import contextlib
import hashlib
import json
import os
import shlex
import shutil
from collections.abc import Mapping
from pathlib import Path

from filelock import FileLock

from sayso.runners.base import Environment, upwards
from sayso.runners.node.packages import MANAGERS, packages_of
from sayso.runners.node.stand_in import MARKER, StandIns, installed
from sayso.snapshot import Snapshot

ASSETS = Path(__file__).with_name("js")
_LOADED, _INSTALLED = "node-loaded-from-checkout", "node-installed"
_GLOBAL = "node-global"
# Package managers write one of these on every install.
_STATE = (".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml")
_VARIABLES = {
    # A task runner must run its tasks, and not replay them from a cache.
    "TURBO_FORCE": "true",
    "TURBO_DAEMON": "false",
    "NX_SKIP_NX_CACHE": "true",
    "NX_DAEMON": "false",
    "WIREIT_CACHE": "none",
    # pnpm would take a stand-in for a broken installation, and install before every script.
    "npm_config_verify_deps_before_run": "false",
    "pnpm_config_verify_deps_before_run": "false",
    "npm_config_update_notifier": "false",
}


class NodeEnvironment(Environment):
    def activate(
        self, snapshot: Snapshot, root: str, env: Mapping[str, str], scratch: Path
    ) -> Mapping[str, str]:
        packages, sources = packages_of(snapshot.tree), _sources(snapshot)
        if not sources and not packages.by_root:
            return {}
        # `npm exec` and version managers put the checkout's programs on the PATH.
        theirs = {str(source / ".bin") for source in sources.values()}
        path = [p for p in env.get("PATH", os.defpath).split(os.pathsep) if p not in theirs]
        variables = dict(_VARIABLES)
        guards = _write_guards(snapshot, sources, path, scratch)
        path[:0] = [str(guards), str(snapshot.transient / _GLOBAL / "bin")]
        if sources:
            snapshot.transient.mkdir(parents=True, exist_ok=True)
            with FileLock(snapshot.cache / "node.lock"):
                _refresh(snapshot, sources)
            variables["SAYSO_NODE_MODULES"] = json.dumps([str(s) for s in sources.values()])
            variables |= (
                _checkout_probe(snapshot, env, scratch) if len(packages.by_root) > 1 else {}
            )
        return {**variables, "PATH": os.pathsep.join([*bin_folders(snapshot, root), *path])}

    def problem(self, snapshot: Snapshot, scratch: Path) -> str:
        if not (scratch / _LOADED).exists():
            return ""
        loaded = (
            (scratch / _LOADED).read_text(encoding="utf-8", errors="replace").partition("\n")[0]
        )
        return (
            f"The command loaded {loaded} from your checkout, not from the snapshot under test. "
            "Import it by a relative path or by its package's name, or give the snapshot an "
            'installation of its own, as with checks.setup = "npm ci".'
        )

    def sandbox_needs(
        self, snapshot: Snapshot, root: str, env: Mapping[str, str]
    ) -> tuple[list[Path], list[Path]]:
        return [ASSETS], []

    def installed_version(
        self, snapshot: Snapshot, manifest: str, package: str, env: Mapping[str, str]
    ) -> str:
        for above in Path(manifest).parents if manifest.endswith(".json") else ():
            folder = snapshot.path / above / "node_modules" / package
            if folder.is_dir() and "node_modules" not in folder.resolve().parts:
                break  # a workspace package, which leads to the snapshot's code
            with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
                return str(json.loads((folder / "package.json").read_bytes())["version"])
        return ""


def bin_folders(snapshot: Snapshot, folder: str) -> list[str]:
    return [str(snapshot.path / above / "node_modules" / ".bin") for above in upwards(folder)]


def _checkout_probe(snapshot: Snapshot, env: Mapping[str, str], scratch: Path) -> dict[str, str]:
    preload = json.dumps(str(ASSETS / "checkout-probe.cjs"), ensure_ascii=False)
    places = [scratch / _LOADED, snapshot.path, *snapshot.checkouts]
    return {
        "NODE_OPTIONS": f"{env.get('NODE_OPTIONS', '')} --require={preload}".strip(),
        "SAYSO_PROBE": json.dumps(list(map(str, places))),
    }


def _sources(snapshot: Snapshot) -> dict[str, Path]:
    return {
        name: source.resolve()
        for name, source in snapshot.environments.items()
        if Path(name).name == "node_modules" and source.is_dir()
        # Its package may not be in this tree, and a link there could lead out of the snapshot.
        if (parent := (snapshot.path / name).parent).is_dir() and parent.resolve() == parent
        if name not in snapshot.tree
    }


def _refresh(snapshot: Snapshot, sources: Mapping[str, Path]) -> None:
    """Once each time that the snapshot is handed out, so that one command can prepare the next."""
    stamp, made = _stamp(snapshot, sources), snapshot.transient / "node-made"
    places = [snapshot.path / name for name in sources]
    if _read(made) == stamp and all((place / MARKER).exists() for place in places):
        return
    # The project's own command has replaced the stand-ins with an installation for this tree.
    if _read(snapshot.transient / _INSTALLED) == snapshot.tree.id and any(
        place.is_dir() and not (place / MARKER).exists() for place in places
    ):
        return
    (snapshot.transient / _INSTALLED).unlink(missing_ok=True)
    StandIns(snapshot, sources).make()
    for place in places:
        place.mkdir(exist_ok=True)
        (place / MARKER).touch()
    made.write_text(stamp)


def _stamp(snapshot: Snapshot, sources: Mapping[str, Path]) -> str:
    """Changes when the user installs, removes or relinks a package, or a manifest changes."""
    facts: list[object] = [
        [root, package.dependencies] for root, package in packages_of(snapshot.tree).by_root.items()
    ]
    for name, source in sorted(sources.items()):
        state = [source / file for file in _STATE if (source / file).exists()]
        facts += [name, *((str(p), p.lstat().st_mtime_ns) for p in [*state, *installed(source)])]
    return hashlib.sha256(repr(facts).encode()).hexdigest()


def _write_guards(
    snapshot: Snapshot, sources: Mapping[str, Path], path: list[str], scratch: Path
) -> Path:
    """A folder with a script in the place of each package manager: see js/install-guard.sh."""
    folder = scratch / "node-guards"
    folder.mkdir(parents=True, exist_ok=True)
    body = (ASSETS / "install-guard.sh").read_text()
    places = "\n".join(str(snapshot.path / name) for name in sources)
    for manager in MANAGERS:
        if real := shutil.which(manager, path=os.pathsep.join(path)):
            settings = {
                "manager": manager,
                "real": real,
                "snapshot": str(snapshot.path),
                "stand_ins": places,
                "marker": MARKER,
                "global": str(snapshot.transient / _GLOBAL),
                "note": str(snapshot.transient / _INSTALLED),
                "tree": snapshot.tree.id,
            }
            lines = "".join(f"{name}={shlex.quote(value)}\n" for name, value in settings.items())
            (folder / manager).write_bytes(os.fsencode(f"#!/bin/sh\n{lines}{body}"))
            (folder / manager).chmod(0o755)
    return folder


def _read(path: Path) -> str:
    return path.read_text() if path.is_file() else ""
