"""What a check is given."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from sayso.checks.kinds import FileKind
from sayso.checks.options import Options
from sayso.config import Config
from sayso.git import Change, FileChange
from sayso.report import Result
from sayso.snapshot import Snapshots

T = TypeVar("T")
# The rest of a check that began in the head's session. It runs once that is torn down, so it can
# open sessions of its own, whose setup may need the same ports and services.
Later = Callable[[], Result]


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
    results: dict[str, Result] = field(default_factory=dict)  # of the finished checks, by name
    _shared: dict[object, Any] = field(default_factory=dict)

    @property
    def only_prose(self) -> bool:
        return all(kind is FileKind.PROSE for kind in self.kinds.values())

    @property
    def checked(self) -> Result:
        """All that the checks have found so far."""
        return sum(self.results.values(), Result())

    def shared(self, make: Callable[["Context"], T]) -> T:
        """This run's one `make(self)`, for checks that work together. Not for worker threads."""
        if make not in self._shared:
            self._shared[make] = make(self)
        made: T = self._shared[make]
        return made
