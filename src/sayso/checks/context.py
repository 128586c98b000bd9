"""What a check is given, and what it is."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

from sayso.checks.kinds import FileKind
from sayso.checks.options import Options
from sayso.config import Config
from sayso.git import Change, FileChange
from sayso.report import Result
from sayso.snapshot import Snapshots


@dataclass(frozen=True)
class Context:
    change: Change
    config: Config
    options: Options
    kinds: Mapping[str, FileKind]  # of each changed file, by its path
    code: list[FileChange]  # the changed source files whose behaviour may differ
    readable: list[FileChange]  # the changed files that are text and exist in the head
    snapshots: Snapshots
    env: Mapping[str, str]  # for the project's own programs
    progress: Callable[[str], None]
    log: Callable[[str, str], None]  # keeps a command's output in the record, under a title


class Check(Protocol):
    """Checks run side by side. One that does not apply returns an empty `Result`."""

    def __call__(self, context: Context, /) -> Result: ...
