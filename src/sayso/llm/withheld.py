"""What no reviewer gets: agents' instruction files, files of secrets, and links that lead out."""

import os
import re
import shutil
from pathlib import Path

from sayso.agents import AGENTS

_STEMS = "|".join(agent.instructions for agent in AGENTS.values())
_FOLDERS = "|".join(re.escape(agent.folder) for agent in AGENTS.values())
_INSTRUCTIONS = re.compile(
    rf"({_STEMS}|agents?|qwen)(\.local|\.override)?\.md|copilot-instructions\.md"
    rf"|({_FOLDERS})(ignore)?|\.(agents|cursor|cursorrules|windsurfrules|clinerules)"
    r"|\.mcp\.json|\.git",
    re.IGNORECASE,
)
_SECRETS = re.compile(
    r"\.env(rc)?|\.env\.(?!(example|sample|template|dist)$).*|.*\.env"
    r"|.*\.(pem|key|p12|pfx|jks|keystore|ppk|tfstate)|id_(rsa|dsa|ecdsa|ed25519)"
    r"|\.(netrc|npmrc|pypirc|pgpass|git-credentials)|\.?credentials\.json",
    re.IGNORECASE | re.DOTALL,
)


def is_withheld(name: str, *, folder: bool) -> bool:
    return bool(_INSTRUCTIONS.fullmatch(name) or (not folder and _SECRETS.fullmatch(name)))


def withhold(copy: Path) -> None:
    """Delete them from a disposable copy."""
    if os.path.lexists(copy / ".git"):
        raise PermissionError(f"{copy} is a git checkout, not a disposable copy")
    root = os.path.realpath(copy)
    folders = [root]
    while folders:
        with os.scandir(folders.pop()) as listing:
            entries = list(listing)
        for entry in entries:
            folder = entry.is_dir(follow_symlinks=False)
            if is_withheld(entry.name, folder=folder):
                (shutil.rmtree if folder else os.unlink)(entry.path)
            elif folder:
                folders.append(entry.path)
            elif entry.is_symlink() and not Path(os.path.realpath(entry)).is_relative_to(root):
                os.unlink(entry)
