"""A repository's snapshot folders: one holds the head, and the others any tree in turn.

They last from run to run, because moving a folder to a nearby tree is several times quicker than
a fresh checkout, and keeps bytecode and build caches warm.
"""

import contextlib
import hashlib
import os
import threading
import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import cached_property

from filelock import FileLock, Timeout

from sayso import process
from sayso.errors import CannotCheck, file_problem
from sayso.git import Change, GitError, Tree
from sayso.git.metadata import lend_history
from sayso.snapshot import cache
from sayso.snapshot.checkout import check_out
from sayso.snapshot.files import make_folder, remove
from sayso.snapshot.ignored import Ignored, find_ignored
from sayso.snapshot.model import Snapshot


class Snapshots:
    """Use it in a `with`. The first snapshot waits its turn among the repository's runs."""

    def __init__(
        self,
        change: Change,
        progress: Callable[[str], None] = lambda _: None,
        deadline: float | None = None,
        share: Collection[str] = (),
    ) -> None:
        self._share = share
        self._change, self._progress, self._deadline = change, progress, deadline
        # Marks every process that runs in these folders.
        self.tag = hashlib.sha256(os.fsencode(change.repository.common_dir)).hexdigest()[:12]
        self._cached = cache.SnapshotFolder.of(change.repository)
        self._folder = self._cached.folder
        self._turn: FileLock | None = None
        self._starting, self._other_in_use = threading.RLock(), threading.Lock()
        self._finding = threading.Lock()
        self._head: Snapshot | None = None

    def __enter__(self) -> "Snapshots":
        return self

    def __exit__(self, *_: object) -> None:
        if self._turn is not None:
            self._turn.release()

    def clear(self) -> None:
        """Delete what earlier runs left."""
        remove(self._folder)

    @property
    def ignored(self) -> Ignored:
        with self._finding:  # checks run side by side
            return self._ignored

    @cached_property
    def _ignored(self) -> Ignored:
        try:
            into = cache.make_root()
        except OSError as error:
            raise self._cannot_write(error) from error
        return find_ignored(self._change.head, self._share, into=into, viewing=True)

    def head(self) -> Snapshot:
        with self._starting:
            if self._head is None:
                self._take_turn()
                self._head = self._move("h", self._change.head, self.ignored)
            return self._head

    @contextlib.contextmanager
    def other(self, tree: Tree, without: Collection[str] = ()) -> Iterator[Snapshot]:
        """The second folder, holding `tree` and the ignored files that are not in `without`."""
        self._take_turn()
        copied = {path: at for path, at in self.ignored.copied.items() if path not in without}
        with self._other_in_use:
            yield self._move("s", tree, replace(self.ignored, copied=copied, withheld=(*without,)))

    def for_sandbox(self, tree: Tree, *, links_packages: bool) -> Snapshot:
        """The third folder, for one user at a time, who runs nothing there outside the sandbox.

        So a stand-in may link to the user's packages, which the sandbox keeps read-only.
        """
        self._take_turn()
        snapshot = self._move("a", tree, self.ignored)
        return replace(snapshot, linkable=snapshot.environments) if links_packages else snapshot

    def _move(self, slot: str, tree: Tree, ignored: Ignored) -> Snapshot:
        # The slots have names of one length, since a runner may shorten a path in a test's id.
        change, home = self._change, self._folder / f"{slot}-cache"
        # Some builds take their name from their folder.
        path = self._folder / slot / change.repository.checkouts()[-1].name
        snapshot = Snapshot(path, tree, home, ignored, ignored.linkable)
        try:
            try:
                self._check_out(snapshot)
            except (GitError, OSError):  # an earlier run left the folder in a bad way
                remove(path.parent)
                remove(home)
                self._check_out(snapshot)
            remove(path / ".git")
            commit = change.base_commit if tree.id == change.base.id else change.head_commit
            lend_history(change.repository, path / ".git", commit, home / "index")
            remove(snapshot.transient)
            snapshot.transient.mkdir(parents=True)
        except OSError as error:
            raise self._cannot_write(error) from error
        return snapshot

    def _check_out(self, snapshot: Snapshot) -> None:
        make_folder(self._folder, snapshot.path)
        for beside in set(snapshot.path.parent.iterdir()) - {snapshot.path}:
            remove(beside)  # what a command wrote to `..`
        check_out(snapshot, snapshot.cache / "index")

    def _take_turn(self) -> None:
        with self._starting:
            if self._turn is not None:
                return
            try:
                self._turn = self._wait(self._cached.lock())
                self._cached.use(self._change.repository)
            except OSError as error:
                raise self._cannot_write(error) from error
            process.end_tagged(self.tag)  # what a killed run left behind
            cache.prune()

    def _wait(self, lock: FileLock) -> FileLock:
        while True:
            with contextlib.suppress(Timeout):
                lock.acquire(timeout=0.2)
                return lock
            process.raise_if_stopped()
            if self._deadline is not None and time.monotonic() > self._deadline:
                raise CannotCheck("Another run is testing this repository. Try again after it.")
            self._progress(process.Waiting("waiting for another run in this repository"))

    def _cannot_write(self, error: OSError) -> CannotCheck:
        return CannotCheck(f"No snapshot can be made. {file_problem(error, self._folder)}")
