"""Following a conversation from event to event. With no claim, a stop ends here, without git."""

from __future__ import annotations

import os
import time

from sayso.agents import hooks
from sayso.agents.hooks import HookReply
from sayso.record import conversations, last_seen
from sayso.record.locate import locate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sayso.agents.hooks import HookPayload
    from sayso.guard.watchdog import Watchdog
    from sayso.record.conversations import Conversation
    from sayso.record.locate import RecordLocation


class HookContext:
    """One call of the hook. At a subagent's stop, `speaker` holds that subagent's own blocks."""

    def __init__(self, agent: str, payload: HookPayload, config: str, clock: Watchdog) -> None:
        self.payload, self.config, self.clock = payload, config, clock
        self.place: RecordLocation = locate(
            payload.cwd if os.path.isdir(payload.cwd) else os.getcwd()
        )
        self.conversation = self.speaker = self._load(agent, payload.session)
        if payload.subagent:
            self.speaker = self._load(agent, f"{payload.session}/{payload.subagent}")
        elif payload.transcript:
            self.conversation.transcript = payload.transcript
        self.conversation.note_model(payload.model)

    def _load(self, agent: str, session: str) -> Conversation:
        return conversations.load(self.place.record, agent, session, self.place.root)

    def save(self) -> None:
        conversations.save(self.place.record, self.conversation)
        if self.speaker is not self.conversation and self.speaker.blocked_length:
            conversations.save(self.place.record, self.speaker)


def handle(agent: str, payload: HookPayload, config: str, clock: Watchdog) -> HookReply:
    call = HookContext(agent, payload, config, clock)
    last_seen.note(call.place.record, agent, payload.event)
    try:
        if payload.moment == hooks.START:
            return _start(call)
        return _prompt(call) if payload.moment == hooks.PROMPT else _stop(call)
    finally:
        call.save()  # before any reply: a block that could not be counted is never sent


def _start(call: HookContext) -> HookReply:
    """Compacting the context fires this too, in the middle of a turn."""
    if call.place.git_dir and (call.payload.resumed or not call.conversation.base):
        from sayso.guard.baseline import begin_turn

        begin_turn(call)
        call.conversation.turn_ended = call.conversation.turn_started
    return HookReply()


def _prompt(call: HookContext) -> HookReply:
    conversation, text = call.conversation, call.payload.text or ""
    # Gemini CLI hands a block to this hook as if the user had typed it.
    if conversation.blocks and text.lstrip().startswith("sayso:"):
        return HookReply()
    warning, conversation.warning = conversation.warning, ""
    conversation.blocks = conversation.blocked_length = 0
    # Background work has ended, and what it wrote belongs to the turn that started it.
    if text.startswith("<task-notification>") and conversation.turn_started:
        conversation.turn_ended = 0.0
        return HookReply(context=warning)
    from sayso.errors import CannotCheck
    from sayso.git.secret_files import mask_secrets_of
    from sayso.guard.baseline import begin_turn, repository_at
    from sayso.mask import mask

    if call.place.git_dir:
        mask_secrets_of(*repository_at(call.place).checkouts())
    if text.strip():
        # Twice the length that is kept, so that the cut splits no secret.
        conversation.note_prompt(mask(text[: 2 * conversations.MAX_PROMPT_CHARS]))
    try:
        if call.place.git_dir:
            begin_turn(call)
    except CannotCheck as error:
        return HookReply(
            context=warning, notice=mask(f"sayso: this turn's start is unknown. {error}")
        )
    return HookReply(context=warning)


def _stop(call: HookContext) -> HookReply:
    from sayso.guard.claims import Caveat, caveats, find_claims

    reply, speaker, message = HookReply(), call.speaker, call.payload.text
    phrases = call.conversation.phrases
    try:
        # Calling a failure pre-existing is a claim too.
        if (
            message is None
            or find_claims(message, phrases)
            or Caveat.PRE_EXISTING in caveats(message, phrases)
        ):
            from sayso.guard.stop import judge_stop

            reply = judge_stop(call)
    finally:
        speaker.blocks = speaker.blocks + 1 if reply.block else 0
        if reply.block:
            speaker.blocked_length = len(message or " ")
            speaker.blocked += not call.payload.subagent
        elif not call.payload.subagent:
            speaker.turn_ended, speaker.left_working = time.time(), call.payload.busy
    return reply
