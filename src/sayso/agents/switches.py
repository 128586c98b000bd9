"""The settings that switch an agent's hooks off. Each agent's package lists its own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class HookEntry:
    """One of the guard's entries in a settings file."""

    file: Path
    event: str
    group: int
    position: int  # in its group
    command: str


@dataclass(frozen=True)
class SettingsFolders:
    user: Path
    project: Sequence[Path]  # of the main checkout, then of this one; none for the user's scope


@dataclass(frozen=True)
class Switch:
    key: tuple[str, ...]
    is_off: Callable[[object], bool]  # given the key's value
    files: Sequence[Path]  # the last one that sets the key decides
    remedy: str = "Remove that setting."


ASK_ADMINISTRATOR = (
    "Ask your administrator to allow hooks, or to add the guard to the managed ones."
)


def is_true(value: object) -> bool:
    return value is True


def is_false(value: object) -> bool:
    return value is False
