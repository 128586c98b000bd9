"""Other conversations in the same checkout, and whose edits are whose."""

from __future__ import annotations

import os
import time
from itertools import takewhile

from sayso.record.conversations import Conversation, recent

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sayso.agents.model import Event
    from sayso.git import FileChange
    from sayso.guard.context import HookContext

_LONGEST_TURN = 86400


def others_in_turn(call: HookContext) -> list[Conversation]:
    """The others that have been in a turn in this checkout since this one's turn began."""
    mine = call.conversation
    return [
        other
        for other in recent(call.place.record, time.time() - _LONGEST_TURN)
        if other.root == mine.root
        and (other.agent, other.session) != (mine.agent, mine.session)
        and other.turn_started not in (0, other.turn_ended)
        and (other.last_active > _turn_start(mine) or _may_be_working(other))
    ]


def _may_be_working(other: Conversation) -> bool:
    """A model can think, and a command run, for minutes without a line in the transcript."""
    return not other.turn_ended and other.last_active > time.time() - 600


def _turn_start(conversation: Conversation) -> float:
    return conversation.turn_started or time.time()


def note_writes(call: HookContext, files: list[FileChange]) -> None:
    """Credit the conversation with files that changed in its turn, unless they may be another's."""
    mine = call.conversation
    if any(_edited(other) is not None for other in others_in_turn(call)):
        own = _edited(mine) or set()
        files = [file for file in files if file.path in own]
    mine.note_writes(files, time.time())
    if files and not mine.models:
        from sayso.agents.model import UnreadableTranscript
        from sayso.agents.transcripts import model_of

        try:
            mine.note_model(model_of(mine.transcript))
        except UnreadableTranscript:
            return


def only_watched(call: HookContext) -> bool:
    """Whether this turn wrote nothing, while another conversation was at work."""
    return bool(others_in_turn(call)) and _edited(call.conversation) is None


def edits_at_once(call: HookContext, files: list[FileChange]) -> bool:
    """Whether another conversation, or subagent, has been editing during this turn."""
    mine = call.conversation
    for other in others_in_turn(call):
        theirs = _edited(other)
        if theirs or other.last_write > _turn_start(mine):
            return True
        # Its commands may have written what this conversation's edits do not account for.
        if theirs is not None and {file.path for file in files}.difference(_edited(mine) or ()):
            return True
    return call.payload.busy


def _edited(conversation: Conversation) -> set[str] | None:
    """The files that its latest turn's tools edited; None if it is known to have run nothing."""
    from sayso.agents.model import FileEdit, UnreadableTranscript
    from sayso.agents.transcripts import newest_first
    from sayso.guard.evidence.history import opens_turn

    root, paths, acted = conversation.root, set(), False
    try:
        for event in takewhile(lambda e: not opens_turn(e), newest_first(conversation.transcript)):
            acted = acted or _may_write(event)
            if isinstance(event, FileEdit):
                paths.add(os.path.relpath(os.path.realpath(os.path.join(root, event.path)), root))
    except UnreadableTranscript:
        return set()
    return {path for path in paths if not path.startswith("../")} if acted else None


def _may_write(event: Event) -> bool:
    """Whether it is more than a message, or a command that reads or tests."""
    from sayso.agents.model import FileEdit, Gap, RanCommand, UnreadTool
    from sayso.guard.claims import ClaimKind
    from sayso.guard.evidence.facts import LOOKED, ObservedRun, ProgramRun, UsedTool, facts_of

    if not isinstance(event, RanCommand):
        return isinstance(event, FileEdit | Gap | UnreadTool)
    return any(
        not isinstance(fact, ObservedRun)
        or (fact.purpose.kind is ClaimKind.VERIFIED and fact.purpose != LOOKED)
        for fact in facts_of([event])
        if not isinstance(fact, ProgramRun | UsedTool)  # each repeats what another fact says
    )
