"""Where every check notes what it ran: `context.shared(LineCollector)`."""

import contextlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from sayso.checks.context import Context
from sayso.checks.coverage.changed import WatchedFile, watched_files
from sayso.checks.coverage.tally import FileRuns, RanBy
from sayso.runners.base import Suite
from sayso.runners.coverage import Coverage
from sayso.runners.watch import WATCHERS
from sayso.runners.watch.base import WatchRequest
from sayso.snapshot import Snapshot
from sayso.syntax.runnable import Probe

__all__ = ["LineCollector", "RanBy"]


class LineCollector:
    """Only the head's runs count. Paths are from the repository's root, and lines from 1."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.runs: defaultdict[str, FileRuns] = defaultdict(FileRuns)
        self.started: set[RanBy] = set()  # all that ran code, whether or not it could be watched
        # More places to watch in the tests, by file. With any, each test's own are told apart.
        self.wanted: dict[str, set[Probe]] = {}
        self.of_tests = Coverage()
        self.lacks_tests = False  # nothing but that keeps the tests from a verdict

    @cached_property
    def files(self) -> list[WatchedFile]:
        return watched_files(self._context.code, self._context.change)

    @contextlib.contextmanager
    def watching(
        self, snapshot: Snapshot, by: RanBy, *, on_disk: bool = False, suites: Sequence[Suite] = ()
    ) -> Iterator[None]:
        """Record what programs run in a snapshot of the head, in a sandbox or not.

        Enter it before `runners.activate`. A sandbox must let the programs write to
        `snapshot.transient`, and they need not exit cleanly. `on_disk` is for a bundler that does
        not read files through Node.js: the snapshot's files then hold the probes meanwhile.
        """
        with self.probing(snapshot, by, on_disk=on_disk, suites=suites) as seen:
            self.started.add(by)
            yield
        self.note(sum(seen, Coverage()), by)

    @contextlib.contextmanager
    def probing(
        self, snapshot: Snapshot, by: RanBy, *, on_disk: bool = False, suites: Sequence[Suite] = ()
    ) -> Iterator[list[Coverage]]:
        """The probes alone: nothing is noted."""
        assets = [file.path for file in self.files if file.is_asset and by is not RanBy.TEST]
        with contextlib.ExitStack() as stack:
            yield [
                stack.enter_context(watcher.watching(snapshot, asked))
                for language, watcher in WATCHERS.items()
                if (probes := self.probes(language, by)) or assets
                for asked in [WatchRequest(probes, assets, suites, bool(self.wanted), on_disk)]
            ]

    def doubt_tests(self) -> None:
        """Watching stopped some test early, so it is not known what that would have run."""
        for file in self.files:
            self.runs[file.path].unseen.add(RanBy.TEST)
        self.of_tests.files.clear()

    def note(self, coverage: Coverage, by: RanBy) -> None:
        if by is RanBy.TEST:
            self.of_tests += coverage
        for path, line in coverage.tests:
            self.runs[path].probes.setdefault(line, set()).add(by)
        for path in coverage.files:
            self.runs[path].measured = True
            self.runs[path].unseen -= {by} if by is RanBy.TEST else set()  # watched again
        for path in coverage.unseen:
            self.runs[path].unseen.add(by)
        for path in coverage.loaded | coverage.used:
            self.runs[path].loaded.add(by)

    def add(self, path: str, by: RanBy, ran: Collection[int], idle: Collection[int] = ()) -> None:
        """What a page that worked ran of one file, and the lines with code that it did not run."""
        self.started.add(by)
        runs = self.runs[path]
        runs.loaded.add(by)
        runs.page_ran.update(ran)
        runs.page_idle.update(idle)

    def add_failed(self, path: str, ran: Collection[int]) -> None:
        """What a page that did not work ran of one file. It ran, and speaks for nothing."""
        self.runs[path].failed_ran.update(ran)

    def used(self, path: str) -> None:
        """A page that worked used this HTML, style sheet or other asset."""
        self.runs[path].loaded.add(RanBy.PAGE)

    def probes(self, language: str, by: RanBy) -> dict[str, set[Probe]]:
        """A file with no place to watch can still show that the program loaded it."""
        own = (file for file in self.files if file.language == language)
        if by is not RanBy.TEST:
            return {file.path: file.probes for file in own}
        found = {file.path: file.probes | self.wanted.get(file.path, set()) for file in own}
        return {path: probes for path, probes in found.items() if probes}
