"""What stops Claude Code from running the guard."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from sayso.agents.switches import ASK_ADMINISTRATOR, HookEntry, SettingsFolders, Switch, is_true

MANAGED = Path(
    "/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code"
)
VARIABLES = ("CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE")  # as --bare and --safe-mode


def switches(folders: SettingsFolders, _: Sequence[HookEntry]) -> Iterator[Switch]:
    managed = [MANAGED / "managed-settings.json"]
    managed += sorted(MANAGED.glob("managed-settings.d/*.json"))
    own = [folder / "settings.json" for folder in (folders.user, *folders.project[-1:])]
    own += [folder / "settings.local.json" for folder in reversed(folders.project)]
    yield Switch(("disableAllHooks",), is_true, own)
    for key in ("disableAllHooks", "allowManagedHooksOnly"):
        yield Switch((key,), is_true, managed, ASK_ADMINISTRATOR)
    yield Switch(("strictPluginOnlyCustomization",), _covers_hooks, managed, ASK_ADMINISTRATOR)


def _covers_hooks(value: object) -> bool:
    return value is True or (isinstance(value, list) and "hooks" in value)
