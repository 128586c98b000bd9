"""From what was seen of one file to its entry in the report. Pure functions."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, field
from enum import StrEnum

from sayso.checks.coverage.changed import WatchedFile
from sayso.report import FileLines
from sayso.syntax.runnable import Runnable

_UNSEEN = "it runs in a way that sayso cannot watch"
_ONLY_FAILED = "no page that uses it worked"
_NOT_USED = "no page or route was seen to use it"


class RanBy(StrEnum):
    TEST = "test"
    ROUTE = "route"
    PAGE = "page"
    SCRIPT = "script"


@dataclass
class FileRuns:
    probes: dict[int, set[RanBy]] = field(default_factory=dict)  # that were passed, by line
    page_ran: set[int] = field(default_factory=set)  # lines, as a browser gives them
    page_idle: set[int] = field(default_factory=set)
    failed_ran: set[int] = field(default_factory=set)  # in pages that did not work
    loaded: set[RanBy] = field(default_factory=set)  # or, for an asset, used
    measured: bool = False  # some run would have shown any line of it that ran
    unseen: set[RanBy] = field(default_factory=set)  # these may have run it unwatched

    def ran_by(self, runnable: Runnable, line: int = 0) -> set[RanBy]:
        at = runnable.probe.line
        is_idle = line in self.page_idle and line not in self.page_ran and line > at
        # A function's heading counts by its body, and a branch of an expression by its own line.
        in_page = self.in_page(at) and not is_idle
        return self.probes.get(at, set()) | ({RanBy.PAGE} if in_page else set())

    def in_page(self, line: int) -> bool:
        """A line that the source map leaves out goes with the next that it has, or the last."""
        known = self.page_ran | self.page_idle
        if line in known or not self.page_idle:
            return line in self.page_ran
        return min((n for n in known if n > line), default=max(known)) in self.page_ran


def file_lines(file: WatchedFile, runs: FileRuns, started: Set[RanBy], partial: str) -> FileLines:
    """`partial` says why the tests that were watched are not all of them; mostly it is empty."""
    ran = {line: {RanBy.PAGE} for line in runs.failed_ran.intersection(file.lines)}
    ran |= {line: by for line in file.lines if (by := _ran_by(file, runs, line))}
    rest = tuple(line for line in sorted(file.lines) if line not in ran)
    why = (partial or _why_unknown(file, runs, started)) if rest else ""
    return FileLines(
        path=file.path,
        changed=len(file.lines),
        ran=len(ran),
        never_run=() if why else rest,
        not_measured=why,
        by=tuple(each.value for each in RanBy if any(each in by for by in ran.values())),
    )


def _ran_by(file: WatchedFile, runs: FileRuns, line: int) -> set[RanBy]:
    if runnable := file.lines[line]:
        return runs.ran_by(runnable, line)
    if file.is_asset:
        return set() if line in runs.page_idle - runs.page_ran else runs.loaded
    return {RanBy.PAGE} if runs.in_page(line) else set()


def _why_unknown(file: WatchedFile, runs: FileRuns, started: Set[RanBy]) -> str:
    """Why a line that was not seen to run may have run all the same. Empty if it cannot have."""
    if not started:
        return ""
    if runs.failed_ran and not runs.page_ran:
        return _ONLY_FAILED
    if file.is_asset:
        return "" if runs.loaded else _NOT_USED
    is_mapped = bool(runs.page_ran or runs.page_idle)
    if file.unwatched:
        return "" if is_mapped and RanBy.TEST not in started else file.unwatched
    # A server only hands on the scripts that the browser measures.
    unseen = runs.unseen - {RanBy.ROUTE} if is_mapped else runs.unseen
    return _UNSEEN if unseen or not (runs.measured or is_mapped) else ""


def to_exercise(files: Sequence[WatchedFile]) -> Sequence[WatchedFile]:
    """What cannot run has to be seen in use only where it is all of the change."""
    return [file for file in files if not file.cannot_run] or files


def is_exercised(file: WatchedFile, runs: FileRuns) -> bool:
    """It was loaded, and a changed line ran in each function that the change touches."""
    functions: dict[int, bool] = {}
    for line, runnable in file.lines.items():
        key = runnable.function if runnable else 0
        functions[key] = functions.get(key, False) or bool(_ran_by(file, runs, line))
    if file.unwatched:  # its functions are not known, so any line may be one of its own
        return bool(runs.page_ran) and all(map(runs.in_page, file.lines))
    return bool(runs.loaded) and all(functions.values()) and all(map(runs.ran_by, file.entries))
