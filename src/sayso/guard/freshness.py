"""When source last changed, by the files' own times: shell commands record no edit."""

from __future__ import annotations

import os
import time

from sayso.agents.model import AgentMessage, FileEdit, Prompt
from sayso.guard.evidence import is_source
from sayso.record.conversations import modified

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

    from sayso.agents.model import Event
    from sayso.guard.events import HookContext

_COARSE = 2.0  # seconds: some file systems keep no finer time


def source_times(root: str, listed: Iterable[str], changed: Iterable[str]) -> list[float]:
    """Of the changed files and the newest of all, since one that was put back has changed too."""
    # Only the few files that are newer than the rest need their kind looked up.
    now, folder = time.time() + _COARSE, root + os.sep
    dated = sorted(((_written(folder + path), path) for path in listed), reverse=True)
    newest = (when for when, path in dated if when < now and path[-1] != "/" and is_source(path))
    return [*(modified(root, path) for path in changed), next(newest, 0.0)]


def with_edit(
    events: Iterable[Event], call: HookContext, changed: Sequence[str], message: str, written: float
) -> Iterator[Event]:
    """The events, with an edit for the source files that changed in this turn.

    It stands at the turn's start, or last if the transcript, `written` then, is behind.
    """
    if not changed:
        yield from events
        return
    conversation, root = call.conversation, call.place.root
    # Where no prompt hook has marked this turn's start, the transcript has to. None marks a
    # subagent's, and what its parent wrote before that is not its work.
    marked = conversation.turn_started and not conversation.turn_ended
    slack = 0.0 if call.payload.subagent else float("inf") if marked else _COARSE
    when, path = max((modified(root, path), path) for path in changed)
    edit: FileEdit | None = FileEdit(when, os.path.join(root, path))
    for at, event in enumerate(events):
        if edit and at == 0 and when > event.time and _is_behind(event, message, when, written):
            yield edit
            edit = None
        if edit and isinstance(event, Prompt) and not event.text.startswith("sayso:"):
            if when > event.time - slack:
                yield edit
            edit = None
        yield event
    if edit:
        yield edit


def _is_behind(newest: Event, message: str, changed: float, written: float) -> bool:
    ends_earlier = (
        isinstance(newest, AgentMessage) and newest.final and newest.text.strip() != message
    )
    return ends_earlier or changed > written


def changed_at(times: list[float], newest: float, written: float) -> float | None:
    """When source last changed, on the clock of a transcript whose newest event is at `newest`.

    Nothing happens between a transcript's last event and its last write. A file from then shows
    that the two clocks differ, and only the order of the events can be trusted.
    """
    return max((when for when in times if not newest < when <= written), default=0.0) or None


def _written(path: str) -> float:
    try:
        return os.lstat(path).st_mtime
    except OSError:
        return 0.0
