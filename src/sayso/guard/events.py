"""Following a conversation from event to event. A stop with nothing to judge ends here."""

import os
import time

from sayso.agents import AGENTS
from sayso.agents.base import PROMPT, START
from sayso.agents.hooks import HookReply
from sayso.errors import CannotCheck
from sayso.guard.context import FinalMessage, HookContext
from sayso.guard.fast_path import TouchedFiles
from sayso.record import last_seen
from sayso.record.locate import locate

MOST_SEARCHED = 4 * 2**20  # bytes of a transcript


def handle(call: HookContext) -> HookReply:
    last_seen.note(call.place.record, call.conversation.agent, call.payload.event)
    try:
        return {START: _start, PROMPT: _prompt}.get(call.payload.moment, _stop)(call)
    except (Exception, KeyboardInterrupt):
        from sayso import translation
        from sayso.guard.replies import user_language

        translation.use(user_language(call, call.payload.text or ""))  # for the error's message
        raise
    finally:
        call.save()  # before any reply: a block that could not be counted is never sent


def _start(call: HookContext) -> HookReply:
    """Compacting the context fires this too, in the middle of a turn."""
    if call.place.git_dir and (call.payload.resumed or not call.conversation.base):
        from sayso.guard.baseline import begin_turn

        begin_turn(call)
        call.conversation.turn_ended = call.conversation.turn_started
        _note_read(call)
    return HookReply()


def _prompt(call: HookContext) -> HookReply:
    conversation, text = call.conversation, call.payload.text or ""
    if conversation.blocks and _is_block(text):
        return HookReply()
    warning, conversation.warning = conversation.warning.strip(), ""
    if not conversation.read_until:
        _note_read(call)
    conversation.blocks = conversation.blocked_length = 0
    # Background work has ended, and what it wrote belongs to the turn that started it.
    if text.startswith("<task-notification>") and conversation.turn_started:
        conversation.turn_ended = 0.0
        return HookReply(context=warning)
    from sayso.git.secret_files import mask_secrets_of
    from sayso.guard.baseline import repository_at

    places = dict.fromkeys([call.place, *map(locate, conversation.checkouts)])
    calls = [call.at(place) for place in places if place.git_dir]
    mask_secrets_of(*(root for each in calls for root in repository_at(each.place).checkouts()))
    conversation.note_prompt(text)
    return HookReply.joined([HookReply(context=warning), *map(_begin_turn, calls)])


def _begin_turn(call: HookContext) -> HookReply:
    from sayso.guard.baseline import begin_turn

    try:
        begin_turn(call)
    except CannotCheck as error:
        from sayso.guard.messages import fit_to_say
        from sayso.guard.replies import user_language

        notice = f"sayso: this turn's start is unknown. {error}"
        return HookReply(notice=fit_to_say(notice, user_language(call)))
    if not call.conversation.awaited:
        return HookReply()
    from sayso.guard.late_results import late_result

    return late_result(call)


def _is_block(prompt: str) -> bool:
    from sayso.agents.model import Prompt
    from sayso.guard.evidence.history import opens_turn

    return not opens_turn(Prompt(0.0, prompt))


def _stop(call: HookContext) -> HookReply:
    reply, speaker, mine = HookReply(), call.speaker, call.conversation
    try:
        touched = mine.hashed and TouchedFiles(call.place, mine.judged, mine.hashed)
        message = final_message(call)
        unchanged = bool(touched and touched.paths() == [])
        if not call.payload.subagent:
            mine.end_tree = mine.judged if unchanged else ""
        if message.has_claims or _may_have_work(call, unchanged):
            from sayso.guard.stop import judge_stop

            reply = judge_stop(call, _last_part(call, message), unchanged=unchanged)
    finally:
        if reply.block:
            speaker.blocks += 1
            speaker.blocked_length = len(call.payload.text or " ")
            speaker.blocked += not call.payload.subagent
        else:
            speaker.blocks = 0
            call.end_turn()
            _note_read(call)
    return reply


def _may_have_work(call: HookContext, unchanged: bool) -> bool:
    """Here, or in another checkout. To parse the transcript for those would take too long."""
    mine = call.conversation
    if call.payload.subagent:
        return False
    if (call.place.git_dir and not unchanged) or {*mine.checkouts} - {mine.root}:
        return True
    try:
        with open(call.payload.transcript, "rb") as file:
            file.seek(mine.read_bytes)
            new = file.read(MOST_SEARCHED)
    except (OSError, ValueError):
        return False
    marks = (*AGENTS[mine.agent].edit_marks, b"git worktree add", b'"cd ', b"sed -i", b"cat >")
    return len(new) == MOST_SEARCHED or any(mark in new for mark in marks)


def _note_read(call: HookContext) -> None:
    path = call.payload.transcript
    call.speaker.read_until = time.time()
    call.speaker.read_bytes = os.path.getsize(path) if os.path.isfile(path) else 0


def final_message(call: HookContext) -> FinalMessage:
    """The payload's, if it has one, since the transcript can be a turn behind."""
    sent, phrases = call.payload.text, call.conversation.phrases
    if sent is None:
        return FinalMessage(call.transcript.final_message, phrases)
    return FinalMessage(sent.strip(), phrases)


def _last_part(call: HookContext, message: FinalMessage) -> FinalMessage:
    """Of a message that comes joined to the turn's earlier ones."""
    joined = call.payload.text
    if joined is None or not AGENTS[call.conversation.agent].joins:
        return message
    last = call.transcript.final_message
    if not (last and joined.rstrip().endswith(last)):
        earlier = call.speaker.blocked_length if call.speaker.blocks else 0
        last = (joined[earlier:] if joined[earlier : earlier + 1] == "\n" else joined).strip()
    return message if last == message.text else FinalMessage(last, call.conversation.phrases)
