"""Finding the settings with which an agent would skip the guard's hooks without a word."""

import os
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sayso.agents.base import Agent
from sayso.agents.switches import HookEntry, SettingsFolders, Switch
from sayso.git import Repository
from sayso.setup.agent_settings import read_settings
from sayso.setup.json_text import JsonText


@dataclass(frozen=True)
class SwitchedOff:
    cause: str
    remedy: str


def switched_off(
    agent: Agent, repository: Repository | None, entries: Sequence[HookEntry]
) -> list[SwitchedOff]:
    roots = reversed(repository.checkouts()) if repository else ()
    folders = SettingsFolders(Path(agent.user_folder()), [root / agent.folder for root in roots])
    found = [
        SwitchedOff(f"{name} in the environment", "Unset it.")
        for name in agent.switches.VARIABLES
        if os.environ.get(name, "").lower() in ("1", "true", "yes", "on")
    ]
    for switch in agent.switches.switches(folders, entries):
        if file := _deciding_file(agent, switch):
            found.append(SwitchedOff(f"{'.'.join(switch.key)} in {file}", switch.remedy))
    return list(dict.fromkeys(found))


def _deciding_file(agent: Agent, switch: Switch) -> Path | None:
    """None if the switch leaves the hooks on."""
    for file in reversed(switch.files):
        value = _settings(agent, file)
        for step in switch.key:
            value = value.get(step) if isinstance(value, dict) else None
        if value is not None:
            return file if switch.is_off(value) else None
    return None


def _settings(agent: Agent, file: Path) -> object:
    try:
        text = read_settings(file).removeprefix("\ufeff")
        if file.suffix == ".toml":
            return tomllib.loads(text)
        return JsonText(text, comments=agent.comments).value
    except (OSError, ValueError, RecursionError):  # then the agent cannot read it either
        return None
