"""Configuring Codex on its command line, so that a reviewer's shell keeps to its copy."""

import functools
import json
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from sayso.agents import headless


def overrides(config: Mapping[str, Any]) -> list[str]:
    """Its help calls `-c` deprecated, but `config.toml` is the user's, and lies beside a login that
    cannot be copied. With `--strict-config`, a key that Codex drops is an error."""
    return [word for key, value in config.items() for word in ("-c", f"{key}={_toml(value)}")]


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(key)}={_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False, default=str)


def profile(copy: Path, programs: Iterable[str]) -> dict[str, Any]:
    """No writing and no network. `--sandbox` must not be passed with it, as that would win."""
    readable = dict.fromkeys([":minimal", str(copy.resolve()), *programs], "read")
    # ":minimal" holds all of /usr, where a container often has its checkout.
    checkouts = (path for path in (Path.cwd(), *Path.cwd().parents) if (path / ".git").exists())
    private = (path for path in (Path.home(), *checkouts) if Path("/usr") in path.parents)
    filesystem = dict.fromkeys(map(str, private), "deny") | readable
    return {"default_permissions": "sayso", "permissions.sayso": {"filesystem": filesystem}}


@functools.cache
def shell_programs(codex: str) -> tuple[str, ...] | None:
    """The programs of its own that Codex's shell needs. None if that shell cannot be confined.

    Profiles are in beta, and on Linux they need user namespaces. So one is tried, with no model.
    """
    with tempfile.TemporaryDirectory(prefix="sayso-") as folder:
        copy, home = Path(folder, "copy").resolve(), Path(folder, "home").resolve()
        for place in (copy, home):
            place.mkdir()
            (place / "note").write_text(f"{place.name}\n")
        env = headless.agent_environment({"CODEX_HOME": str(home)}, reviewing=True)

        def run(config: Mapping[str, Any], script: str) -> list[str]:
            command = ["/bin/sh", "-c", script, "sh", str(copy), str(home)]
            argv = [codex, "sandbox", *overrides(config), "--", *command]
            return headless.ask_status(argv, env).output.splitlines()

        # On Linux, Codex starts itself again inside its sandbox. Wrappers hide where it lies.
        found = run(
            {"default_permissions": ":read-only"}, "readlink /proc/$PPID/exe; command -v rg"
        )
        programs = tuple(path for path in found if Path(path).is_file())
        output = run(profile(copy, programs), 'echo written >>"$1/note"; cat "$1/note" "$2/note"')
    return programs if output == ["copy"] else None
