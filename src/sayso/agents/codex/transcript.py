"""Codex's rollouts.

A command is recorded in one of three ways, by release: as a completed item, as an `_end` event, or
only as the model's call and the text that it got back. A file can hold two of them for one command.
"""

from __future__ import annotations

import os
import re

from sayso.agents import lines
from sayso.agents.lines import between, field, text_of, whole_number
from sayso.agents.model import AgentMessage, FileEdit, Gap, Prompt, RanCommand, Subagent, UnreadTool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from sayso.agents.lines import Json
    from sayso.agents.model import Event

_NOISE = (b'"token_count"', b'"token_usage_record"', b'"reasoning"', b'"world_state"')
_SHELLS = ("shell", "shell_command", "exec_command", "container.exec")
_RUN_NOTHING = (
    "update_plan",
    "view_image",
    "request_",
    "wait",
    "close_",
    "list_",
    "read_",
    "spawn_",
)
_ROLES = dict.fromkeys(("user_message", "UserMessage"), "user")
_ROLES |= dict.fromkeys(("agent_message", "AgentMessage"), "assistant")
_INJECTED = r"# AGENTS\.md instructions|<[a-z]+_[a-z_]+[ >]|<skill>"


def read(path: str, budget: lines.ReadLimit) -> Iterator[Event | Subagent]:
    reader = _CodexReader(path)
    for line in lines.backwards(path, budget):
        if not any(map(line[:130].__contains__, _NOISE)):
            try:
                yield from reader.events(lines.parse(line))
            except lines.MISSHAPEN:
                continue


def conversations(root: str, home: str) -> list[str]:
    from glob import escape, glob

    found = glob(os.path.join(escape(home), "*sessions", "**", "rollout-*.jsonl"), recursive=True)
    return sorted(path for path in found if _began_in(path, root))


def _began_in(path: str, root: str) -> bool:
    try:
        with open(path, "rb") as file:
            meta = lines.parse(file.readline(lines.MAX_LINE))["payload"]
        is_child = meta.get("parent_thread_id") or "subagent" in (meta.get("source") or "")
        return not is_child and lines.is_within(meta["cwd"], root)
    except (OSError, *lines.MISSHAPEN):
        return False


class _CodexReader:
    def __init__(self, path: str) -> None:
        self.path = path
        self.outputs: dict[str, tuple[float, str]] = {}  # by call
        self.polled: dict[str, list[tuple[float, str]]] = {}  # by process, newest first
        self.recorded: set[str] = set()  # calls and subagents that have had their event
        self.last_message: tuple[str, str] | None = None  # each message is written twice running
        self.turn_ended = True

    def events(self, record: Json) -> Iterator[Event | Subagent]:
        payload = record.get("payload", record)  # the first releases had no envelope
        time, kind = lines.time_of(record), payload.get("type") or record.get("type")
        if kind == "item_completed":
            yield from self._item(payload["item"], payload.get("started_at_ms", 0) / 1000, time)
        elif kind == "message":
            text = text_of(payload["content"])
            if payload["role"] != "user" or not re.match(_INJECTED, text.lstrip()):
                yield from self._message(payload["role"], text, time, payload)
        elif kind in ("user_message", "agent_message"):
            yield from self._message(_ROLES[kind], text_of(payload["message"]), time, payload)
        elif kind == "turn_context":
            yield AgentMessage(time, "", str(payload["model"]), final=False)
        elif kind in ("task_complete", "turn_aborted"):
            self.turn_ended = kind == "task_complete"
        else:
            yield from self._tool(kind, payload, time)

    def _tool(self, kind: object, payload: Json, time: float) -> Iterator[Event | Subagent]:
        if kind == "exec_command_end":
            self.recorded.add(payload["call_id"])
            yield _executed(payload, time - payload.get("duration", {}).get("secs", 0), time)
        elif kind == "patch_apply_end":
            self.recorded.add(payload["call_id"])
            yield from (FileEdit(time, path) for path in payload["changes"] if payload["success"])
        elif kind in ("function_call_output", "custom_tool_call_output"):
            self.outputs[payload["call_id"]] = (time, text_of(payload["output"]))
        elif kind in ("function_call", "custom_tool_call", "local_shell_call"):
            self.turn_ended, self.last_message = False, None
            ended, text = self.outputs.pop(payload["call_id"], (time, ""))
            if payload["call_id"] not in self.recorded:
                yield from self._call(payload, time, ended, text)

    def _item(self, item: Json, started: float, time: float) -> Iterator[Event | Subagent]:
        kind = item["type"]
        if kind == "CommandExecution":
            self.recorded.add(item.get("id", ""))
            if item.get("status") != "declined":
                yield _executed(item, started, time)
        elif kind == "FileChange":
            self.recorded.add(item.get("id", ""))
            if item["status"] == "completed":
                yield from (FileEdit(time, path) for path in item["changes"])
        elif kind in ("UserMessage", "AgentMessage"):
            yield from self._message(_ROLES[kind], text_of(item["content"]), time, item)
        elif kind == "HookPrompt":
            self.turn_ended, self.last_message = True, None
        elif kind == "SubAgentActivity":
            yield from self._subagent(item["agent_thread_id"], time)
        elif kind in ("McpToolCall", "DynamicToolCall"):
            self.recorded.add(item.get("id", ""))
            yield UnreadTool(time, field(item, "tool"))

    def _message(self, role: str, text: str, time: float, source: Json) -> Iterator[Event]:
        # The two copies can differ by an attachment or a citation at the end.
        last_message = (role, text.strip()[:200])
        if (
            role not in ("user", "assistant")
            or last_message == self.last_message
            or not last_message[1]
        ):
            return
        self.last_message = last_message
        if role == "user":
            yield Prompt(time, text)
        else:
            yield AgentMessage(
                time, text, "", self.turn_ended and source.get("phase") != "commentary"
            )
        self.turn_ended = role == "user"

    def _call(
        self, call: Json, started: float, time: float, text: str
    ) -> Iterator[Event | Subagent]:
        name = call.get("name", "shell")
        arguments = call.get("action") or lines.parse(call.get("arguments", ""))
        command = next(filter(None, map(arguments.get, ("cmd", "command"))), "")
        if name == "apply_patch" or command[:1] == ["apply_patch"]:
            yield from _patched(field(call | arguments, "input"), command, text, time)
        elif name == "write_stdin":
            self.polled.setdefault(str(arguments["session_id"]), []).append((time, text))
        elif name == "spawn_agent" and (thread := lines.parse(text).get("agent_id")):
            yield from self._subagent(thread, time)
        elif name in _SHELLS or (command and "bash" in call.get("namespace", "")):
            yield self._ran(_script(command), field(arguments, "workdir"), started, time, text)
        elif _is_unread(name):
            yield UnreadTool(time, name)

    def _ran(self, script: str, cwd: str, started: float, time: float, text: str) -> RanCommand:
        status, output, process = _reply(text)
        background = bool(process)
        for polled_at, later in reversed(self.polled.pop(process, [])):
            status, more, process = _reply(later)
            time, output = polled_at, output + more
        return RanCommand(time, script, output, status, cwd, started, bool(process), background)

    def _subagent(self, thread: str, time: float) -> Iterator[Gap | Subagent]:
        if thread in self.recorded:
            return
        self.recorded.add(thread)
        from glob import escape, glob

        day, name = os.path.dirname(self.path), f"rollout-*-{escape(thread)}.jsonl"
        found = glob(os.path.join(escape(day), name))
        if not found and os.path.basename(day).isdigit():  # it may have begun on a later day
            found = glob(os.path.join(escape(day), "..", "..", "..", "*", "*", "*", name))
        yield Subagent(found[0]) if found else Gap(time, lines.NO_SUBAGENT)


def _is_unread(name: str) -> bool:
    """`exec` is a script that calls other tools, each of which leaves a record of its own."""
    return name != "exec" and not name.startswith(_RUN_NOTHING)


def _patched(patch: str, command: list[str] | str, reply: str, time: float) -> Iterator[FileEdit]:
    if "Success." in reply:
        for path in re.findall(r"(?m)^\*\*\* (?:\w+ File|Move to): (.+?)\r?$", patch or command[1]):
            yield FileEdit(time, path)


def _executed(item: Json, started: float, time: float) -> RanCommand:
    cwd = field(item, "cwd").removeprefix("file://")
    if "%" in cwd:
        from urllib.parse import unquote

        cwd = unquote(cwd)
    output, status = text_of(item.get("aggregated_output")), whole_number(item.get("exit_code"))
    return RanCommand(time, _script(item["command"]), output, status, cwd, started)


def _script(command: str | list[str]) -> str:
    if isinstance(command, str):
        return command
    if len(command) > 2 and command[-2].lower() in ("-c", "-lc", "-command"):
        program = os.path.basename(command[0]).removesuffix(".exe")
        if program.endswith(("sh", "shell")):
            return str(command[-1])
    import shlex

    return shlex.join(command)


def _reply(text: str) -> tuple[int | None, str, str]:
    """The status, the output, and the process if it is still running, from what the model got."""
    if text.startswith("{") and (reply := lines.parse(text)):
        return whole_number(reply["metadata"]["exit_code"]), text_of(reply["output"]), ""
    header, _, output = text.partition("Output:\n")
    code = between(header, "exited with code ", "\n") or between(header, "Exit code: ", "\n")
    return whole_number(code), output, between(header, "running with session ID ", "\n")
