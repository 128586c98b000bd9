"""What a check is given."""

from collections.abc import Callable
from typing import Any, TypeVar

from sayso import process
from sayso.checks.kinds import FileKind, changed_code, classify
from sayso.checks.lines import why_unread
from sayso.checks.options import Options
from sayso.config import Config
from sayso.git import Change
from sayso.git.secret_files import mask_secrets_of
from sayso.mask import remember_variables
from sayso.record.screenshots import keep_screenshot
from sayso.report import Result
from sayso.snapshot import Snapshots

T = TypeVar("T")
# The rest of a check that began in the head's session. It runs once that is torn down, so it can
# open sessions of its own, whose setup may need the same ports and services.
Later = Callable[[], Result]


class Context:
    def __init__(
        self,
        change: Change,
        config: Config,
        options: Options,
        snapshots: Snapshots,
        progress: Callable[[str], None] = lambda _: None,
    ) -> None:
        # An agent may have written such a file since sayso started.
        mask_secrets_of(*change.repository.checkouts())
        remember_variables(config.checks.env)
        self.change, self.config, self.options = change, config, options
        self.snapshots, self.progress = snapshots, progress
        self.kinds = classify(change, config.checks)  # of each changed file, by its path
        self.code = changed_code(change, self.kinds)  # the source files whose behaviour may differ
        self.readable = [file for file in change.files if file.new and not why_unread(file)]
        # For the project's own programs.
        self.env = process.tagged(process.project_environment() | config.checks.env, snapshots.tag)
        self.output: list[str] = []  # what those printed, for the record
        self.results: dict[str, Result] = {}  # of the finished checks, by name
        self._shared: dict[object, Any] = {}

    def log(self, title: str, text: str) -> None:
        self.output.append(f"── {title}\n{text.strip()}\n")

    def screenshot(self, png: bytes) -> str:
        """Keep a picture with the report. Gives its absolute path."""
        return keep_screenshot(self.change.repository.record_dir, png)

    @property
    def only_prose(self) -> bool:
        return all(kind is FileKind.PROSE for kind in self.kinds.values())

    @property
    def checked(self) -> Result:
        """All that the checks have found so far."""
        return sum(self.results.values(), Result())

    def shared(self, make: Callable[["Context"], T]) -> T:
        """This run's one `make(self)`, for checks that work together. `make` does no work."""
        if make not in self._shared:
            self._shared.setdefault(make, make(self))  # another thread may have been quicker
        made: T = self._shared[make]
        return made
