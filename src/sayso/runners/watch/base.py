"""What it takes to see which lines of one language run."""

import contextlib
import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from sayso.runners.base import Environment, Suite
from sayso.runners.coverage import Coverage
from sayso.snapshot import Snapshot
from sayso.syntax.parse import Source
from sayso.syntax.runnable import Probe, Runnable

# Every probe has this in its name, so an error that one of them causes can be told.
PROBE_NAME = "__sayso"
_VARIABLES = "watch-variables"


@dataclass(frozen=True)
class WatchRequest:
    probes: Mapping[str, Collection[Probe]]  # by file
    assets: Sequence[str] = ()  # files of which to note only that the program read them
    suites: Sequence[Suite] = ()  # that run in full; none for a server or a command
    by_test: bool = False  # also note which test runs each place, which costs more
    on_disk: bool = False  # put the probes in the snapshot's own files


class Watcher:
    language: str  # as `sayso.languages` names it

    def watching(self, snapshot: Snapshot, asked: WatchRequest) -> AbstractContextManager[Coverage]:
        """Around `runners.activate` and the run. What it gives is filled in at the end."""
        raise NotImplementedError

    def runnable(self, source: Source, lines: Collection[int]) -> dict[int, Runnable] | None:
        """For a language that `syntax.runnable` does not know. None if it does not parse."""
        return None


class WatchVariables(Environment):
    """Hands on what `adding_to` asks for."""

    def activate(
        self, snapshot: Snapshot, root: str, env: Mapping[str, str], scratch: Path
    ) -> Mapping[str, str]:
        variables = {}
        for file in (snapshot.transient / _VARIABLES).glob("*"):
            with contextlib.suppress(OSError, ValueError):  # another thread is ending the watch
                added = json.loads(file.read_bytes())
                variables[file.name] = f"{env.get(file.name, '')} {added}".strip()
                variables[f"SAYSO_ADDED_{file.name}"] = added  # for a script that sets its own
        return variables


@contextlib.contextmanager
def adding_to(snapshot: Snapshot, variable: str, words: str) -> Iterator[None]:
    """Meanwhile, every command of the snapshot has these words at the end of a variable."""
    file = snapshot.transient / _VARIABLES / variable
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(words))
    try:
        yield
    finally:
        file.unlink(missing_ok=True)


def new_log(snapshot: Snapshot, name: str) -> Path:
    log = snapshot.transient / name
    log.parent.mkdir(parents=True, exist_ok=True)
    log.write_bytes(b"")
    return log


def rows_of(log: Path) -> list[str]:
    """Without a last one that a kill cut short."""
    return log.read_text(errors="replace").split("\n")[:-1] if log.is_file() else []


def source_of(snapshot: Snapshot, path: str) -> str:
    """As the offsets of probes count it."""
    return snapshot.tree.text(path).removeprefix("\ufeff").replace("\r\n", "\n")


def inserted(text: str, pieces: Sequence[tuple[int, str]]) -> str:
    """With each piece at its offset."""
    done, at = [], 0
    for offset, piece in sorted(pieces, key=lambda each: each[0]):
        done += [text[at:offset], piece]
        at = offset
    return "".join([*done, text[at:]])


def is_plain_text(snapshot: Snapshot, path: str) -> bool:
    """Whether a copy with probes keeps all else as it is."""
    text = snapshot.tree.text(path)
    return "\ufffd" not in text and not (snapshot.path / path).is_symlink()
