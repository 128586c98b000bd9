"""A stop that may hold a claim: its final message, its transcript, and a first glance."""

from __future__ import annotations

import os

from sayso.agents import hooks
from sayso.agents.hooks import HookReply
from sayso.agents.model import AgentMessage, Gap, UnreadableTranscript
from sayso.agents.transcripts import newest_first
from sayso.errors import CannotCheck
from sayso.guard.claims import Caveat, caveats, find_claims
from sayso.guard.fast_path import plainly_true

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from sayso.agents.model import Event
    from sayso.guard.events import HookContext

_UNREAD = Gap(0.0, "the transcript was not read")


class Transcript:
    """One that cannot be read holds no evidence, and says why."""

    def __init__(self, path: str) -> None:
        self.problem, self.written, self._path = "", 0.0, path
        try:
            if not path:
                raise UnreadableTranscript("The agent named no transcript.")
            self.newest = next(newest_first(path), None)
            self.written = os.path.getmtime(path)
        except UnreadableTranscript as error:
            self.problem, self.newest = str(error), _UNREAD
        # An agent may keep no transcript, or not have written to it yet. That is no news.
        self.blank = not path or (os.path.isfile(path) and not os.path.getsize(path))
        self.newest_time = self.newest.time if self.newest else 0.0

    def events(self) -> Iterator[Event]:
        return iter([_UNREAD]) if self.problem else newest_first(self._path)


def judge_stop(call: HookContext) -> HookReply:
    transcript = Transcript(call.payload.transcript)
    message = _final_message(call, transcript)
    phrases = call.conversation.phrases
    claims, owned = find_claims(message, phrases), caveats(message, phrases)
    if not claims and Caveat.PRE_EXISTING not in owned:
        return HookReply()
    if isinstance(transcript.newest, AgentMessage):
        call.conversation.note_model(transcript.newest.model)
    if plainly_true(call, transcript, message, claims, owned):
        return HookReply()
    from sayso.guard.inquiry import inquire

    return inquire(call, transcript, message, claims, owned)


def _final_message(call: HookContext, transcript: Transcript) -> str:
    """The payload's, since the transcript can be a turn behind."""
    sent, newest = call.payload.text, transcript.newest
    written = newest.text.strip() if isinstance(newest, AgentMessage) and newest.final else ""
    if sent is None:
        if transcript.problem:
            raise CannotCheck(f"The payload holds no final message. {transcript.problem}")
        return written
    if hooks.host(call.conversation.agent).joins:
        if written and sent.rstrip().endswith(written):
            return written
        earlier = call.speaker.blocked_length if call.speaker.blocks else 0
        if sent[earlier : earlier + 1] == "\n":
            return sent[earlier:].strip()
    return sent.strip()
