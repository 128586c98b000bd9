"""Following a conversation from event to event. With no claim, a stop ends here, without git."""

import time

from sayso.agents import AGENTS
from sayso.agents.base import PROMPT, START
from sayso.agents.hooks import HookReply
from sayso.errors import CannotCheck
from sayso.guard.context import FinalMessage, HookContext
from sayso.record import last_seen


def handle(call: HookContext) -> HookReply:
    last_seen.note(call.place.record, call.conversation.agent, call.payload.event)
    try:
        return {START: _start, PROMPT: _prompt}.get(call.payload.moment, _stop)(call)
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
    if conversation.blocks and _is_block(text):
        return HookReply()
    warning, conversation.warning = conversation.warning, ""
    conversation.blocks = conversation.blocked_length = 0
    # Background work has ended, and what it wrote belongs to the turn that started it.
    if text.startswith("<task-notification>") and conversation.turn_started:
        conversation.turn_ended = 0.0
        return HookReply(context=warning)
    if not call.place.git_dir:
        conversation.note_prompt(text)
        return HookReply(context=warning)
    from sayso.git.secret_files import mask_secrets_of
    from sayso.guard.baseline import begin_turn, repository_at
    from sayso.mask import mask

    mask_secrets_of(*repository_at(call.place).checkouts())
    conversation.note_prompt(text)
    try:
        begin_turn(call)
    except CannotCheck as error:
        notice = mask(f"sayso: this turn's start is unknown. {error}")
        return HookReply(context=warning, notice=notice)
    return HookReply(context=warning)


def _is_block(prompt: str) -> bool:
    from sayso.agents.model import Prompt
    from sayso.guard.evidence.history import opens_turn

    return not opens_turn(Prompt(0.0, prompt))


def _stop(call: HookContext) -> HookReply:
    reply, speaker = HookReply(), call.speaker
    try:
        if (message := final_message(call)).has_claims:
            from sayso.guard.stop import judge_stop

            reply = judge_stop(call, message)
    finally:
        if reply.block:
            speaker.blocks += 1
            speaker.blocked_length = len(call.payload.text or " ")
            speaker.blocked += not call.payload.subagent
        else:
            speaker.blocks = 0
            speaker.turn_ended, speaker.left_working = time.time(), call.payload.busy
    return reply


def final_message(call: HookContext) -> FinalMessage:
    """The payload's, if it has one, since the transcript can be a turn behind."""
    sent, phrases = call.payload.text, call.conversation.phrases
    if sent is None:
        if call.transcript.problem:
            raise CannotCheck(f"The payload holds no final message. {call.transcript.problem}")
        return FinalMessage(call.transcript.final_message, phrases)
    message = FinalMessage(sent.strip(), phrases)
    if message.has_claims and AGENTS[call.conversation.agent].joins:
        last = _last_part(call, sent)
        return message if last == message.text else FinalMessage(last, phrases)
    return message


def _last_part(call: HookContext, joined: str) -> str:
    """Of a message that comes joined to the turn's earlier ones."""
    written = call.transcript.final_message
    if written and joined.rstrip().endswith(written):
        return written
    earlier = call.speaker.blocked_length if call.speaker.blocks else 0
    return (joined[earlier:] if joined[earlier : earlier + 1] == "\n" else joined).strip()
