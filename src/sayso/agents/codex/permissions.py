"""Keeping a Codex reviewer's shell to its copy, with one of Codex's permission profiles."""

import functools
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from sayso.agents import headless
from sayso.agents.codex.overrides import overrides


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
        seen = run(profile(copy, programs), 'echo written >>"$1/note"; cat "$1/note" "$2/note"')
    return programs if seen == ["copy"] else None
