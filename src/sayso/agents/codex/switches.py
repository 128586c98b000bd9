"""What stops Codex from running the guard."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from sayso.agents.switches import (
    ASK_ADMINISTRATOR,
    HookEntry,
    SettingsFolders,
    Switch,
    is_false,
    is_true,
)

MANAGED = Path("/etc/codex")
VARIABLES = ()


def switches(folders: SettingsFolders, entries: Sequence[HookEntry]) -> Iterator[Switch]:
    own = [folder / "config.toml" for folder in (MANAGED, folders.user, *folders.project[-1:])]
    required = [MANAGED / "managed_config.toml", MANAGED / "requirements.toml"]
    for name in ("hooks", "codex_hooks"):
        yield Switch(("features", name), is_false, own)
        yield Switch(("features", name), is_false, required, ASK_ADMINISTRATOR)
    yield Switch(("allow_managed_hooks_only",), is_true, required[1:], ASK_ADMINISTRATOR)
    for entry in entries:
        event = re.sub(r"\B(?=[A-Z])", "_", entry.event).lower()
        key = ("hooks", "state", f"{entry.file}:{event}:{entry.group}:{entry.position}", "enabled")
        yield Switch(key, is_false, [folders.user / "config.toml"], 'Switch it on in "/hooks".')
