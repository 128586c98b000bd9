"""The agents' hook protocols: a payload in, a reply out. Each agent has a `hooks.HOST`."""

from __future__ import annotations

import json
import sys
from collections import namedtuple
from types import ModuleType

AGENTS = ("claude-code", "codex", "gemini-cli")
START, PROMPT, STOP, SUBAGENT_STOP = "start", "prompt", "stop", "subagent-stop"
# Cursor and Copilot CLI load Claude Code's hooks too. These keys mark their payloads.
_OTHER_HOSTS = ("cursor_version", "stop_reason", "sessionId")


class Host(
    namedtuple(
        "Host",
        "title program folder home_variable file comments events message_key ticks joins approval",
    )
):
    """What differs from one agent's hooks to the next."""

    __slots__ = ()

    title: str
    program: str
    folder: str  # of its settings, in the project and in the home folder
    home_variable: tuple[str, str]  # a variable that moves the user's folder, and what to add to it
    file: str  # in that folder
    comments: bool  # the file may hold them
    events: dict[str, str]  # its events' names, and the moment that each stands for
    message_key: str  # where a stop's payload has the final message
    ticks: int  # of a hook's timeout, in a second
    joins: bool  # the final message comes joined to the turn's earlier ones
    approval: dict[str, str]  # what the user has to do before the hooks run, by scope


class HookPayload(
    namedtuple(
        "HookPayload",
        "event moment session subagent cwd transcript text model resumed busy",
    )
):
    __slots__ = ()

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
    __slots__ = ()

    block: str  # sends the agent back to work, with this reason
    context: str  # reaches the model with the user's prompt
    notice: str  # for the person


class BadPayload(Exception):
    pass


def module_of(agent: str, part: str) -> ModuleType:
    name = f"sayso.agents.{agent.replace('-', '_')}.{part}"
    __import__(name)  # `importlib` takes a millisecond to load
    return sys.modules[name]


def host(agent: str) -> Host:
    found: Host = module_of(agent, "hooks").HOST
    return found


def parse(agent: str, content: bytes) -> HookPayload | None:
    """None for an event, or another program's payload, that is not the guard's business."""
    try:
        sent = json.loads(content.decode(errors="replace").removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        sent = None
    if not isinstance(sent, dict):
        raise BadPayload("stdin holds no JSON object" if content.strip() else "stdin is empty")
    if any(key in sent for key in _OTHER_HOSTS):
        return None

    def text(key: str) -> str:
        value = sent.get(key)
        return value if isinstance(value, str) else ""

    event, its = text("hook_event_name"), host(agent)
    if not event:
        raise BadPayload('the payload has no "hook_event_name"')
    if event not in its.events:
        if owner := next((other for other in AGENTS if event in host(other).events), None):
            raise BadPayload(f"{event} is an event of {owner}, and not of {agent}")
        return None
    moment = its.events[event]
    key = "prompt" if moment == PROMPT else its.message_key
    if not isinstance(sent.get(key), str | None):
        raise BadPayload(f'"{key}" in the payload is not text')
    inner, tasks = moment == SUBAGENT_STOP, sent.get("background_tasks")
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
        busy=isinstance(tasks, list) and any(_is_other(task, text("agent_id")) for task in tasks),
    )


def _is_other(task: object, own: str) -> bool:
    return isinstance(task, dict) and task.get("type") == "subagent" and task.get("id") != own


def encode(reply: HookReply, event: str) -> bytes:
    """All three read these keys. Codex drops a block that comes with any other."""
    sent: dict[str, object] = {}
    if reply.block:
        sent |= {"decision": "block", "reason": reply.block}
    if reply.context:
        sent["hookSpecificOutput"] = {"hookEventName": event, "additionalContext": reply.context}
    if reply.notice:
        sent["systemMessage"] = reply.notice
    # Half a surrogate pair, which a payload can hold, is not JSON to every host.
    return f"{json.dumps(sent, ensure_ascii=False)}\n".encode(errors="replace") if sent else b""
