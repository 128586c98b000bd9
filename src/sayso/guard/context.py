"""What every step of one call of the hook works on."""

import os
import time
from functools import cached_property
from itertools import chain

from sayso.agents.hooks import HookPayload
from sayso.guard.watchdog import Watchdog
from sayso.record import conversations
from sayso.record.locate import RecordLocation, locate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from sayso.agents.model import Event
    from sayso.guard.claims.model import Mention


class HookContext:
    """`speaker` holds the blocks and warnings: a subagent's own, and those of every checkout."""

    def __init__(
        self, agent: str, payload: HookPayload, config_file: str, watchdog: Watchdog
    ) -> None:
        self.payload, self.config_file, self.watchdog = payload, config_file, watchdog
        self.place = locate(payload.cwd if os.path.isdir(payload.cwd) else os.getcwd())
        self.conversation = self.speaker = self._load(agent, payload.session)
        if payload.subagent:
            self.speaker = self._load(agent, f"{payload.session}/{payload.subagent}")
        elif payload.transcript:
            self.conversation.transcript = payload.transcript
        self.conversation.note_model(payload.model)
        self.is_elsewhere, self._others = False, list[HookContext]()

    def at(self, place: RecordLocation) -> "HookContext":
        """The same call, for a checkout that the agent may not run in."""
        if place == self.place:
            return self
        payload = self.payload._replace(cwd=place.root)
        other = HookContext(self.conversation.agent, payload, self.config_file, self.watchdog)
        other.payload, other.speaker, other.is_elsewhere = self.payload, self.speaker, True
        other.conversation.prompts = self.conversation.prompts  # the same list
        self._others.append(other)
        return other

    def is_in_another_checkout(self, folder: str) -> bool:
        """A folder that a variable names, or that is gone, is taken to be in this one."""
        folder = os.path.join(self.payload.cwd, folder)
        if not self.place.git_dir or not os.path.isdir(folder):
            return False
        place = locate(folder)
        is_submodule = place.git_dir.startswith(os.path.join(self.place.git_dir, "modules", ""))
        return bool(place.git_dir) and place.root != self.place.root and not is_submodule

    def _load(self, agent: str, session: str) -> conversations.Conversation:
        return conversations.load(self.place.record, agent, session, self.place.root)

    @cached_property
    def transcript(self) -> "Transcript":
        return Transcript(self.payload.transcript)

    def end_turn(self) -> None:
        others = () if self.payload.subagent else (each.conversation for each in self._others)
        for each in (self.speaker, *others):
            each.turn_ended, each.left_working = time.time(), self.payload.busy

    def save(self) -> None:
        for each in (*self._others, self):
            conversations.save(each.place.record, each.conversation)
        if self.payload.subagent and self.speaker.blocked_length:
            conversations.save(self.place.record, self.speaker)


class Transcript:
    """Its events come newest first. One that cannot be read has none, and says why."""

    def __init__(self, path: str) -> None:
        from sayso.agents.model import AgentMessage, Gap, UnreadableTranscript
        from sayso.agents.transcripts import newest_first

        self.problem, self.written = "", 0.0
        try:
            if not path:
                raise UnreadableTranscript("The agent named no transcript.")
            events = newest_first(path)
            self.written = os.path.getmtime(path)
        except UnreadableTranscript as error:
            self.problem, events = str(error), iter([Gap(0.0, "the transcript was not read")])
        self.newest = next(events, AgentMessage(0.0, "", final=False))
        self._path, self._unread = path, [chain([self.newest], events)]
        self.final_message = ""  # unless it ends with the end of a turn
        if isinstance(self.newest, AgentMessage) and self.newest.final:
            self.final_message = self.newest.text.strip()
        # An agent may keep no transcript, or not have written to it yet. That is no news.
        self.blank = not path or (os.path.isfile(path) and not os.path.getsize(path))

    @property
    def events(self) -> "Iterator[Event]":
        return self._unread.pop() if self._unread else Transcript(self._path).events


class FinalMessage:
    def __init__(self, text: str, phrases: list[str]) -> None:
        from sayso.guard.claims import Caveat, caveats, find_claims

        self.text, self._phrases = text, phrases
        self._own = text  # as far as it is about this checkout
        self.claims, self.caveats = find_claims(text, phrases), caveats(text, phrases)
        # Calling a failure pre-existing is a claim too.
        self.has_claims = bool(self.claims) or Caveat.PRE_EXISTING in self.caveats

    def without_claims(self) -> "FinalMessage":
        other = FinalMessage(self.text, self._phrases)
        other.claims, other._own = [], ""
        return other

    @property
    def asks(self) -> bool:
        from sayso.guard.claims import asks

        return asks(self.text, self._phrases)

    @property
    def failures(self) -> list[str]:
        from sayso.guard.claims import failures

        return failures(self.text, self._phrases)

    @cached_property
    def changed_files(self) -> "list[Mention]":
        from sayso.guard.claims import changed_files

        return changed_files(self._own, self._phrases)

    @cached_property
    def tools_used(self) -> "list[Mention]":
        from sayso.guard.claims import tools_used

        return tools_used(self._own, self._phrases)

    @cached_property
    def all_committed(self) -> str:
        from sayso.guard.claims import all_committed

        return all_committed(self._own, self._phrases)

    @property
    def commit(self) -> str:
        """The sentence that claims a commit or a push, if any does."""
        made = (c for c in self.claims if not {"committed", "pushed"}.isdisjoint(c.actions))
        return next((claim.quote for claim in made), "")
