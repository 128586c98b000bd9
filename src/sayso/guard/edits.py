"""What changed by a stop, and when. Shell commands record no edit, so the files have to tell."""

from __future__ import annotations

import os
import time
from collections import namedtuple
from functools import cached_property
from itertools import chain

from sayso.agents.model import Event, FileEdit, RanCommand
from sayso.git.invocation import NOT_IGNORED
from sayso.guard import concurrent, tampering
from sayso.guard.config_cache import GuardSettings, settings_for
from sayso.guard.evidence import is_source
from sayso.guard.evidence.history import opens_turn
from sayso.paths import Effect, effect
from sayso.record import commands
from sayso.record.conversations import modified

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

    from sayso.git import Change, FileChange
    from sayso.guard.context import HookContext, Transcript

_COARSE = 2.0  # seconds: some file systems keep no finer time


class EditSummary(namedtuple("EditSummary", "settings in_turn times tree", defaults=((), (), ""))):
    """As much of the edits as it takes to hold a claim against the runs."""

    __slots__ = ()

    settings: GuardSettings  # the base's
    in_turn: Sequence[str]  # the source files that this turn changed
    times: Sequence[float]  # when source changed
    tree: str  # empty outside git


class TurnEdits:
    """The change and this turn's part in it. The tree is hashed at the first use."""

    def __init__(self, call: HookContext) -> None:
        self._call, self.hashed = call, time.time()

    @cached_property
    def change(self) -> Change:
        from sayso.guard.baseline import change_so_far

        return change_so_far(self._call)

    @cached_property
    def settings(self) -> GuardSettings:
        return settings_for(self._call, self.change.base)

    @cached_property
    def in_turn(self) -> list[FileChange]:
        _ = self.change  # which gives a conversation with no start its base
        return self._since(self._call.conversation.turn_tree)

    @cached_property
    def unjudged(self) -> list[FileChange]:
        """The source that has changed since the last verdict. A subagent's waits for its parent."""
        call, paths = self._call, {file.path for file in self.source}
        if call.payload.subagent or call.payload.busy:
            return []
        start = call.conversation.judged or call.conversation.turn_tree
        files = self.in_turn if start == call.conversation.turn_tree else self._since(start)
        return [file for file in files if file.path in paths] + self.taken_back

    @cached_property
    def taken_back(self) -> list[FileChange]:
        """Source that is as in the base again, which can break what is left of the change."""
        from sayso.git import between

        change, judged = self.change, self._call.conversation.judged
        if not self.source or judged in ("", change.base.id, change.head.id) or self._watched:
            return []
        paths = {file.path for file in change.files}
        files = between(change.repository, judged, change.head.id).files
        return [file for file in files if file.path not in paths and is_source(file.path)]

    @cached_property
    def _watched(self) -> bool:
        return not self._call.payload.subagent and concurrent.only_watched(self._call)

    def note_judged(self, *, ends: bool) -> None:
        """`ends` says that the turn does, and so that nothing more is to be said of this tree."""
        mine, summary = self._call.conversation, self.summary
        mine.last_edit, mine.hashed = max(summary.times), 0.0
        if ends:  # what changed while it only watched is another's work
            mine.end_tree = mine.turn_tree if self._watched else summary.tree
        if ends and not (self._call.payload.busy or self._watched or mine.awaited == summary.tree):
            mine.judged, mine.hashed = summary.tree, self.hashed

    def _since(self, start: str) -> list[FileChange]:
        from sayso.git import between

        change = self.change
        if self._watched:
            return []
        # Most turns start at the base, and one call to git does for both.
        turn = (
            change if start == change.base.id else between(change.repository, start, change.head.id)
        )
        paths = {file.path for file in change.files}
        return [file for file in turn.files if file.path in paths]

    @cached_property
    def source(self) -> list[FileChange]:
        return source_files(self.change, self.settings.commands["test"])

    @cached_property
    def source_in_turn(self) -> list[FileChange]:
        paths = {file.path for file in self.source}
        return [file for file in self.in_turn if file.path in paths]

    @cached_property
    def touched_tests(self) -> list[FileChange]:
        return tampering.touched_tests(self.change.files)

    @cached_property
    def summary(self) -> EditSummary:
        """A moved file keeps its time, so its old path tells when it moved."""
        if not self._call.place.git_dir:
            return EditSummary(settings_for(self._call, None))
        change = self.change
        listed = change.repository.paths("ls-files", "-zco", *NOT_IGNORED)
        changed = (file.old_path for file in (*self.source, *self.taken_back))
        return EditSummary(
            self.settings,
            [file.old_path for file in self.source_in_turn],
            source_times(self._call.place.root, listed, changed),
            change.head.id,
        )


def source_files(change: Change, test_command: str | None = None) -> list[FileChange]:
    """Those that can change a run's result. Where a name cannot tell, the classifier does."""
    effects = {path: effect(path) for file in change.files for path in (file.old_path, file.path)}
    if Effect.MAY_BE_READ in effects.values():
        from sayso.checks.kinds import FileKind, classify
        from sayso.config.schema import ChecksConfig

        for path, kind in classify(change, ChecksConfig(test=test_command)).items():
            if effects[path] is Effect.MAY_BE_READ and kind in (FileKind.SOURCE, FileKind.TEST):
                effects[path] = Effect.SOURCE
    return [f for f in change.files if Effect.SOURCE in (effects[f.old_path], effects[f.path])]


def source_times(root: str, listed: Iterable[str], changed: Iterable[str]) -> list[float]:
    """Of the changed files and the newest of all, since one that was put back has changed too."""
    # Only the few files that are newer than the rest need their kind looked up.
    now, folder = time.time() + _COARSE, root + os.sep
    dated = sorted(((_written(folder + path), path) for path in listed), reverse=True)
    newest = (when for when, path in dated if when < now and path[-1] != "/" and is_source(path))
    return [*(modified(root, path) for path in changed), next(newest, 0.0)]


def changed_at(times: Sequence[float], newest: float, written: float) -> float | None:
    """When source last changed, on the clock of a transcript whose newest event is at `newest`.

    Nothing happens between a transcript's last event and its last write. A file from then shows
    that the two clocks differ, and only the order of the events can be trusted.
    """
    return max((when for when in times if not newest < when <= written), default=0.0) or None


def events_with(call: HookContext, summary: EditSummary, message: str) -> Iterator[Event]:
    """The transcript's events, newest first, with what the tree and the record add."""
    events: Iterator[Event] = call.transcript.events
    root = call.place.root
    if summary.in_turn:
        edit = max(FileEdit(modified(root, p), os.path.join(root, p)) for p in summary.in_turn)
        behind = _is_behind(call.transcript, message, edit.time)
        events = chain([edit], events) if behind else _at_turn_start(events, edit, _slack(call))
    return _with_recorded_runs(call, summary, events)


def _is_behind(transcript: Transcript, message: str, edited: float) -> bool:
    """Whether the transcript ends before the edit."""
    ends_earlier = transcript.final_message not in ("", message)
    return edited > transcript.newest.time and (ends_earlier or edited > transcript.written)


def _slack(call: HookContext) -> float:
    """By how much an edit may be older than the transcript's last prompt, and yet of this turn.

    A hook's mark of the turn's start leaves no doubt. None marks a subagent's, and what its parent
    wrote before that is not its work.
    """
    if call.payload.subagent:
        return 0.0
    marked = call.conversation.turn_started and not call.conversation.turn_ended
    return float("inf") if marked else _COARSE


def _at_turn_start(events: Iterator[Event], edit: FileEdit, slack: float) -> Iterator[Event]:
    for event in events:
        if opens_turn(event):
            yield from [edit, event] if edit.time > event.time - slack else [event]
            yield from events
            return
        yield event
    yield edit


def _with_recorded_runs(
    call: HookContext, summary: EditSummary, events: Iterator[Event]
) -> Iterator[Event]:
    root, record = call.place.root, call.place.record
    if summary.tree and (runs := commands.on_tree(record, summary.tree)):
        import heapq

        # These ran on this very tree, so they are fresh whatever the files' times say.
        fresh = [_as_event(ran, max(ran.ended, *summary.times), root) for ran in runs]
        return heapq.merge(fresh, events, key=lambda event: -event.time)
    if runs := commands.on_tree(record, "", most=3):
        # Stale, and yet they show that a count in the message was not made up.
        stale = [_as_event(ran, 0.0, root) for ran in runs]
        return chain(events, [FileEdit(0.0, os.path.join(root, "A source file"))], stale)
    return events


def _as_event(ran: commands.Ran, when: float, root: str) -> RanCommand:
    folder = os.path.join(root, ran.folder)
    return RanCommand(when, ran.command, ran.output, ran.status, folder, when)


def _written(path: str) -> float:
    try:
        return os.lstat(path).st_mtime
    except OSError:
        return 0.0
