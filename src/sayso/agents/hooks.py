"""The agents' hook protocols: a payload in, a reply out."""

from __future__ import annotations

import json
from collections import namedtuple

from sayso.agents import AGENTS
from sayso.agents.base import PROMPT, SUBAGENT_STOP, Agent

# Cursor and Copilot CLI load Claude Code's hooks too. These keys mark their payloads.
_OTHER_HOSTS = ("cursor_version", "stop_reason", "sessionId")


class HookPayload(
    namedtuple(
        "HookPayload",
        "event moment session subagent cwd transcript text model resumed busy",
    )
):
    event: str
    moment: str
    session: str
    subagent: str
    cwd: str
    transcript: str  # at a subagent's stop, its own
    text: str | None  # the prompt or the final message; None where the agent sends none
    model: str
    resumed: bool
    busy: bool  # other subagents are still at work


class HookReply(namedtuple("HookReply", "block context notice", defaults=("", "", ""))):
    block: str  # sends the agent back to work, with this reason
    context: str  # reaches the model with the user's prompt
    notice: str  # for the person

    @classmethod
    def joined(cls, replies: list[HookReply]) -> HookReply:
        return cls(*("\n".join(filter(None, parts)) for parts in zip(*replies, strict=True)))


class BadPayload(Exception):
    pass


def parse(agent: str, content: bytes) -> HookPayload | None:
    """None for an event, or another program's payload, that is not the guard's business."""
    sent = _decode(content)
    if any(key in sent for key in _OTHER_HOSTS):
        return None
    event = sent.get("hook_event_name")
    if not event or not isinstance(event, str):
        raise BadPayload('the payload has no "hook_event_name"')
    if event in AGENTS[agent].events:
        return _payload(AGENTS[agent], event, sent)
    if owner := next((other for other in AGENTS.values() if event in other.events), None):
        raise BadPayload(f"{event} is an event of {owner.name}, and not of {agent}")
    return None


def _decode(content: bytes) -> dict[str, object]:
    try:
        sent = json.loads(content.decode(errors="replace").removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        sent = None
    if not isinstance(sent, dict):
        raise BadPayload("stdin holds no JSON object" if content.strip() else "stdin is empty")
    return sent


def _payload(agent: Agent, event: str, sent: dict[str, object]) -> HookPayload:
    def text(key: str) -> str:
        value = sent.get(key)
        return value if isinstance(value, str) else ""

    moment = agent.events[event]
    key = "prompt" if moment == PROMPT else agent.message_key
    if not isinstance(sent.get(key), str | None):
        raise BadPayload(f'"{key}" in the payload is not text')
    inner = moment == SUBAGENT_STOP
    return HookPayload(
        event=event,
        moment=moment,
        session=text("session_id") or text("transcript_path"),
        subagent=(text("agent_id") or "subagent") if inner else "",
        cwd=text("cwd"),
        transcript=text("agent_transcript_path" if inner else "transcript_path"),
        text=text(key) if key in sent else None,
        model=text("model")[:200],
        resumed=text("source") == "resume",
        busy=_has_other_subagent(sent.get("background_tasks"), text("agent_id")),
    )


def _has_other_subagent(tasks: object, own: str) -> bool:
    return isinstance(tasks, list) and any(
        isinstance(task, dict) and task.get("type") == "subagent" and task.get("id") != own
        for task in tasks
    )


def encode(reply: HookReply, event: str) -> bytes:
    """All agents read these keys. Codex drops a block that comes with any other."""
    sent: dict[str, object] = {}
    if reply.block:
        sent |= {"decision": "block", "reason": reply.block}
    if reply.context:
        sent["hookSpecificOutput"] = {"hookEventName": event, "additionalContext": reply.context}
    if reply.notice:
        sent["systemMessage"] = reply.notice
    # Half a surrogate pair, which a payload can hold, is not JSON to every host.
    return f"{json.dumps(sent, ensure_ascii=False)}\n".encode(errors="replace") if sent else b""
