"""The user's own folders for sayso.

The guard's hook needs them, and importing `platformdirs` or `pathlib` would use up its time.
"""

import os
import sys


def config_folder() -> str:
    return _folder("XDG_CONFIG_HOME", "~/.config", "~/Library/Application Support")


def cache_folder() -> str:
    return _folder("XDG_CACHE_HOME", "~/.cache", "~/Library/Caches")


def state_folder() -> str:
    return _folder("XDG_STATE_HOME", "~/.local/state", "~/Library/Application Support")


def _folder(variable: str, linux: str, macos: str) -> str:
    usual = {"darwin": macos, "win32": "~/AppData/Local"}.get(sys.platform, linux)
    chosen = os.environ.get(variable, "")
    return os.path.join(chosen if os.path.isabs(chosen) else os.path.expanduser(usual), "sayso")
