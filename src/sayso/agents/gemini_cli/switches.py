"""What stops Gemini CLI from running the guard."""

import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from sayso.agents.switches import HookEntry, SettingsFolders, Switch, is_false

MANAGED = Path(
    "/Library/Application Support/GeminiCli" if sys.platform == "darwin" else "/etc/gemini-cli"
)
VARIABLES = ()


def switches(folders: SettingsFolders, entries: Sequence[HookEntry]) -> Iterator[Switch]:
    system = Path(os.environ.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or MANAGED / "settings.json")
    defaults = os.environ.get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH")
    files = [Path(defaults or system.parent / "system-defaults.json")]
    files += [folder / "settings.json" for folder in (folders.user, *folders.project[-1:])]
    files += [system]
    yield Switch(("hooksConfig", "enabled"), is_false, files)

    def lists_the_guard(value: object) -> bool:
        return isinstance(value, list) and any(entry.command in value for entry in entries)

    for file in files:  # their lists are joined
        remedy = "Take sayso's command off that list."
        yield Switch(("hooksConfig", "disabled"), lists_the_guard, [file], remedy)
