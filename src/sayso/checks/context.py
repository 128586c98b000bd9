"""What a check is given, and what it is."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

from sayso.checks.kinds import Kind
from sayso.config import Config
from sayso.git import Change, FileChange
from sayso.report import Intent, Result
from sayso.snapshot import Snapshots


@dataclass(frozen=True)
class Context:
    change: Change
    config: Config
    kinds: Mapping[str, Kind]  # of each changed file, by its path
    readable: list[FileChange]  # the changed files that are text and exist in the head
    snapshots: Snapshots
    env: Mapping[str, str]  # for the project's own programs
    intent: Intent | None
    progress: Callable[[str], None]


class Check(Protocol):
    """Checks run side by side. One that does not apply returns an empty `Result`."""

    def __call__(self, context: Context, /) -> Result: ...
