"""The guard's entries in an agent's settings: their command, and adding and removing them."""

import json
import os
import re
import shlex
import sys
from collections.abc import Collection
from pathlib import Path

from sayso.agents import AGENTS
from sayso.agents.base import Agent
from sayso.agents.switches import HookEntry
from sayso.guard.watchdog import HOST_SECONDS
from sayso.record.installed import MARK, OPT_IN
from sayso.setup.json_text import JsonText

JsonPath = list[str | int]
_OURS = re.compile(rf"""(?:^|[\s/\\'"])sayso(?:\.exe)?['"]? hook (?:{"|".join(AGENTS)})\b""")
_NOT_STARTED = "sayso could not start, so nothing was checked. Install it and run: sayso init"

# Elsewhere Python never starts, and the payload is read so that the agent's write succeeds.
# It names no variable, because Gemini CLI fills those in when it reads its settings.
_IF_MARKED = (
    'test -f "$(git rev-parse --git-common-dir 2>/dev/null)/{mark}" && exec "$@"; cat >/dev/null'
)


def launcher() -> list[str]:
    """This sayso, by a path that needs no PATH. A link is kept: upgrades move what it points at."""
    if Path(sys.argv[0]).stem == "sayso" and os.path.isfile(sys.argv[0]):
        return [os.path.abspath(sys.argv[0])]
    return [sys.executable, "-P", "-m", "sayso"]  # -P: never a project's own "sayso"


def command(agent: str, config: Path | None, source: str, *, by_name: bool = False) -> str:
    """Gemini CLI takes a missing program's status for a block, so any failure becomes a message."""
    words = [*(["sayso"] if by_name else launcher()), "hook", agent, "--from", source]
    words += ["--config", str(config.absolute())] if config else []
    if source == OPT_IN:
        words = ["sh", "-c", _IF_MARKED.format(mark=MARK.format(agent=agent)), "sh", *words]
    return f"{shlex.join(words)} || echo {shlex.quote(json.dumps({'systemMessage': _NOT_STARTED}))}"


def is_opt_in(entry: HookEntry) -> bool:
    return f" --from {OPT_IN} " in entry.command


def check_shape(settings: object, agent: Agent) -> None:
    """Raises `ValueError` where there is no place for the entries."""
    if not isinstance(settings, dict):
        raise ValueError("it is not a JSON object")
    if not isinstance(hooks := settings.get("hooks", {}), dict):
        raise ValueError('"hooks" is not an object')
    for event in agent.events:
        if not isinstance(hooks.get(event, []), list):
            raise ValueError(f'"hooks.{event}" is not a list')


def containers(file: JsonText) -> list[str]:
    """The names of what the entries go into, as far as it exists."""
    return ["hooks", *file.value["hooks"]] if "hooks" in file.value else []


def entries(file: JsonText, event: str) -> list[JsonPath]:
    return [
        ["hooks", event, at, "hooks", place]
        for at, group in enumerate(file.value.get("hooks", {}).get(event, []))
        if isinstance(group, dict) and isinstance(group.get("hooks"), list)
        for place, entry in enumerate(group["hooks"])
        if isinstance(entry, dict) and _OURS.search(str(entry.get("command")))
    ]


def listed(file: JsonText, agent: Agent, path: Path) -> list[HookEntry]:
    return [
        HookEntry(path, event, int(at), int(place), str(groups[at]["hooks"][place]["command"]))
        for event, groups in file.value.get("hooks", {}).items()
        if event in agent.events
        for _, _, at, _, place in entries(file, event)
    ]


def put_in(file: JsonText, agent: Agent, line: str) -> None:
    """An entry stays where it is, because Codex remembers its approval by position."""
    entry: dict[str, str | int] = {"type": "command", "command": line}
    entry["timeout"] = HOST_SECONDS * agent.ticks
    if "hooks" not in file.value:
        file.add([], {}, "hooks")
    for event in agent.events:
        if event not in file.value["hooks"]:
            file.add(["hooks"], [], event)
        found = entries(file, event)
        for extra in reversed(found[1:]):
            _remove(file, extra)
        if not found:
            file.add(["hooks", event], {"hooks": [entry]})
            continue
        for key, value in entry.items():
            if key in _at(file, found[0]):
                file.replace([*found[0], key], value)
            else:
                file.add(found[0], value, key)


def take_out(file: JsonText, agent: Agent, keep: Collection[str]) -> None:
    """What that leaves empty goes too, unless it is among the containers to `keep`."""
    emptied = False
    for event in reversed(agent.events):
        found = entries(file, event)
        for path in reversed(found):
            _remove(file, path)
        if found and not file.value["hooks"][event] and event not in keep:
            file.remove(["hooks", event])
            emptied = True
    if emptied and not file.value["hooks"] and "hooks" not in keep:
        file.remove(["hooks"])


def _remove(file: JsonText, path: JsonPath) -> None:
    file.remove(path if len(_at(file, path[:-1])) > 1 else path[:-2])


def _at(file: JsonText, path: JsonPath) -> Collection[object]:
    value = file.value
    for step in path:
        value = value[step]
    found: Collection[object] = value
    return found
