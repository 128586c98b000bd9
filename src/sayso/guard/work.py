"""What the tree says at a stop: the change, this turn's part in it, and when it was made."""

from __future__ import annotations

import os
import time

from sayso.agents.model import Edit, Message, Prompt
from sayso.git import Change, between, working_tree
from sayso.git.trees import LITTER
from sayso.guard.base import current_base, repository_at
from sayso.guard.company import only_watched
from sayso.guard.evidence import is_source
from sayso.record.conversations import modified

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from sayso.agents.model import Event
    from sayso.git import FileChange
    from sayso.guard.turns import Call

_COARSE = 2.0  # seconds: some file systems keep no finer time


class Work:
    def __init__(self, call: Call) -> None:
        conversation, repository = call.conversation, repository_at(call.place)
        base, commit = current_base(repository, conversation)
        head, left_out = working_tree(repository)
        self.change = Change(
            base,
            head,
            "the conversation's start…working tree",
            base_commit=commit if commit == conversation.commit else None,
            head_commit=commit,
            left_out=left_out,
        )
        files = self.change.files if base.id != head.id else []
        self.files: list[FileChange] = files
        self.in_turn = files
        if files and conversation.turn_tree != base.id:
            paths = {file.path for file in files}
            turn = between(repository, conversation.turn_tree, head.id)
            self.in_turn = [file for file in turn.files if file.path in paths]
        if self.in_turn and not call.payload.subagent and only_watched(call):
            self.in_turn = []
        self.source_in_turn = [file for file in self.in_turn if _is_source(file)]
        self._root = call.place.root
        # No prompt hook has marked this turn's start, so the transcript has to.
        self._unmarked = bool(conversation.turn_ended or not conversation.turn_started)

    @property
    def has_source(self) -> bool:
        return any(map(_is_source, self.files))

    def source_times(self) -> list[float]:
        """Of every source file, since one that was put back as it was has changed too."""
        excluded = [f"--exclude={pattern}" for pattern in LITTER]
        listed = self.change.repository.paths("ls-files", "-zco", "--exclude-standard", *excluded)
        # Only the few files that are newer than the rest need their kind looked up.
        now, root = time.time() + _COARSE, self._root + os.sep
        dated = sorted(((_written(root + path), path) for path in listed), reverse=True)
        times = [self._changed(file) for file in self.files if _is_source(file)]
        newest = (
            when for when, path in dated if when < now and path[-1] != "/" and is_source(path)
        )
        return [*times, next(newest, 0.0)]

    def _changed(self, file: FileChange) -> float:
        if file.new and file.path != file.old_path:  # moving a file keeps its time
            return modified(self._root, file.old_path)
        return modified(self._root, file.path)

    def with_edits(self, events: Iterable[Event], message: str, written: float) -> Iterator[Event]:
        """The events, with an edit for what changed in this turn: shell commands record none.

        It stands at the turn's start, or last if the transcript, `written` then, is behind.
        """
        if not self.source_in_turn:
            yield from events
            return
        when, path = max((self._changed(file), file.path) for file in self.source_in_turn)
        edit: Edit | None = Edit(when, os.path.join(self._root, path))
        for at, event in enumerate(events):
            if edit and at == 0 and when > event.time and _is_behind(event, message, when, written):
                yield edit
                edit = None
            if edit and isinstance(event, Prompt) and not event.text.startswith("sayso:"):
                if not self._unmarked or when > event.time - _COARSE:
                    yield edit
                edit = None
            yield event
        if edit:
            yield edit


def _is_behind(newest: Event, message: str, changed: float, written: float) -> bool:
    ends_earlier = isinstance(newest, Message) and newest.final and newest.text.strip() != message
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


def _is_source(file: FileChange) -> bool:
    return is_source(file.path) or is_source(file.old_path)
