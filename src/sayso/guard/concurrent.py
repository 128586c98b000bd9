"""Other conversations in the same checkout, and whose edits are whose."""

from __future__ import annotations

import os
import time

from sayso.record import conversations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sayso.git import FileChange
    from sayso.guard.events import HookContext
    from sayso.record.conversations import Conversation

_LONGEST_TURN = 86400


def active_since(call: HookContext, since: float) -> list[Conversation]:
    """The others that have been in a turn here since then."""
    mine = call.conversation
    return [
        other
        for other in conversations.recent(call.place.record, time.time() - _LONGEST_TURN)
        if other.root == mine.root
        and (other.agent, other.session) != (mine.agent, mine.session)
        and other.turn_started not in (0, other.turn_ended)
        and (other.last_active > since or _may_be_working(other))
    ]


def _may_be_working(other: Conversation) -> bool:
    """A model can think, and a command run, for minutes without a line in the transcript."""
    return not other.turn_ended and other.last_active > time.time() - 600


def note_writes(call: HookContext, files: list[FileChange]) -> None:
    """Credit the conversation with files that changed in its turn, unless they may be another's."""
    mine = call.conversation
    if files and (others := active_since(call, mine.turn_started or time.time())):
        own = _edited(mine) or set()
        theirs = [_edited(other) for other in others]
        if any(each is not None for each in theirs):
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
    mine = call.conversation
    return bool(active_since(call, mine.turn_started or time.time())) and _edited(mine) is None


def edits_at_once(call: HookContext, files: list[FileChange]) -> bool:
    """Whether another conversation, or subagent, has been editing during this turn."""
    mine = call.conversation
    if call.payload.busy:
        return True
    for other in active_since(call, mine.turn_started or time.time()):
        theirs = _edited(other)
        if theirs or other.last_write > (mine.turn_started or time.time()):
            return True
        # Its commands may have written what this conversation's edits do not account for.
        own = _edited(mine) or set()
        if theirs is not None and any(file.path not in own for file in files):
            return True
    return False


def _edited(conversation: Conversation) -> set[str] | None:
    """The files that its latest turn's tools edited; None if it is known to have run nothing."""
    from sayso.agents.model import AgentMessage, FileEdit, Prompt, RanCommand, UnreadableTranscript
    from sayso.agents.transcripts import newest_first

    paths, acted = set(), False
    try:
        for event in newest_first(conversation.transcript):
            if isinstance(event, Prompt) and not event.text.startswith("sayso:"):
                break
            if isinstance(event, FileEdit):
                path = os.path.realpath(os.path.join(conversation.root, event.path))
                paths.add(os.path.relpath(path, conversation.root).replace(os.sep, "/"))
            acted = (
                acted or not isinstance(event, AgentMessage | Prompt | RanCommand) or _writes(event)
            )
    except UnreadableTranscript:
        return set()
    return {path for path in paths if not path.startswith("../")} if acted else None


def _writes(event: object) -> bool:
    """Whether it is a command that does more than read, or test."""
    from sayso.agents.model import RanCommand
    from sayso.guard.claims import ClaimKind
    from sayso.guard.evidence.facts import LOOKED, ObservedRun, facts_of

    return isinstance(event, RanCommand) and any(
        not isinstance(fact, ObservedRun)
        or (fact.job.kind is ClaimKind.VERIFIED and fact.job != LOOKED)
        for fact in facts_of([event])
    )
