"""Watching statements during a run of Python tests. The other end is injected/sayso_watch.py."""

import contextlib
import re
from collections.abc import Iterator

from sayso.runners.coverage import Coverage, Watched
from sayso.snapshot import Snapshot

# A file, and not a variable, so that it reaches a process which a test starts with none.
REQUEST = "python-watch"
# These compile a function from its bytecode, where a probe would be an error.
_COMPILERS = re.compile(rb"^\s*(from|import) (numba|taichi|cython)\b|torch\.compile", re.M)


@contextlib.contextmanager
def watching(snapshot: Snapshot, watched: Watched) -> Iterator[Coverage]:
    """What it gives is filled in at the end of the `with`."""
    paths = [path for path in watched if not _COMPILERS.search(snapshot.tree.read(path) or b"")]
    request, log = snapshot.transient / REQUEST, snapshot.transient / "python-reach"
    files = {str(snapshot.path / path): (n, set(watched[path])) for n, path in enumerate(paths)}
    log.write_bytes(b"")
    log.with_name("partial").write_text(ascii((str(log), files)))
    log.with_name("partial").replace(request)
    reach = Coverage(seen=set(paths))
    try:
        yield reach
    finally:
        request.unlink(missing_ok=True)
    _read(log.read_text(errors="replace"), paths, reach)


def _read(log: str, paths: list[str], reach: Coverage) -> None:
    running: dict[str, tuple[str, float]] = {}  # by the process that runs tests
    for row in log.split("\n")[:-1]:
        with contextlib.suppress(ValueError, IndexError):  # a kill may cut a row short
            match row.split(" ", 3):
                case [pid, "test", time, id]:
                    before, since = running.get(pid, ("", 0.0))
                    reach.seconds[before] = reach.seconds.get(before, 0) + float(time) - since
                    running[pid] = id.encode().decode("unicode_escape"), float(time)
                case [_, "unseen", number]:
                    reach.seen.discard(paths[int(number)])
                case [pid, event, number, line]:
                    place, own = (paths[int(number)], int(line)), running.get(pid)
                    tests = {test for test, _ in ([own] if own else running.values()) if test}
                    reach.tests.setdefault(place, set()).update(tests)
                    if event == "shared" or not (own and tests):
                        reach.shared.add(place)
    if not running:  # the tests ran in a Python that the request did not reach
        reach.seen.clear()
