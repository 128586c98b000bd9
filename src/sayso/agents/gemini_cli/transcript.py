"""Gemini CLI's transcripts: a log in which a message's last copy wins, or one JSON document."""

from __future__ import annotations

import os
import re

from sayso.agents import lines
from sayso.agents.lines import field, text_of
from sayso.agents.model import AgentMessage, FileEdit, Gap, Prompt, RanCommand, Subagent, UnreadTool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from sayso.agents.lines import Json
    from sayso.agents.model import Event

# The older format cannot be read from its end, nor a piece at a time.
MAX_DOCUMENT = 256 * 2**20
# The starts of the names of its own tools that run no program, or are read as what they are.
_KNOWN = (
    *("read_", "list_", "glob", "grep", "search_", "write_", "replace", "run_shell_command"),
    *(
        "web_",
        "google_",
        "save_",
        "ask_",
        "enter_",
        "exit_",
        "activate_",
        "update_",
        "get_internal",
    ),
)
_TRAILER = ("Exit Code: ", "Signal: ", "Background PIDs: ", "Process Group PGID: ", "Error: ")


def read(path: str, budget: lines.ReadLimit) -> Iterator[Event | Subagent]:
    turn_ended = True
    for message in _messages(path, budget):
        try:
            text = text_of(message.get("displayContent") or message.get("content"))
            if message["type"] == "user" and text and not text.startswith("<session_context>"):
                turn_ended = True
                yield Prompt(lines.time_of(message), text.partition("<hook_context>")[0].strip())
            elif message["type"] == "gemini":
                calls = message.get("toolCalls") or []
                yield from _reply(message, text, calls, path, turn_ended)
                turn_ended &= not (calls or text.strip())
        except lines.MISSHAPEN:
            continue


def _reply(
    message: Json, text: str, calls: list[Json], path: str, turn_ended: bool
) -> Iterator[Event | Subagent]:
    time = lines.time_of(message)
    for call in reversed(calls):
        yield from _call(call, time, path)
    if text.strip():
        yield AgentMessage(time, text, field(message, "model"), turn_ended and not calls)


def conversations(root: str, home: str) -> list[str]:
    from glob import escape, glob
    from hashlib import sha256

    old_name = sha256(os.fsencode(root)).hexdigest()
    return sorted(
        path
        for folder in glob(os.path.join(escape(home), "tmp", "*"))
        if os.path.basename(folder) == old_name or lines.is_within(_project_of(folder), root)
        for path in glob(os.path.join(escape(folder), "chats", "session-*.json*"))
    )


def _project_of(folder: str) -> str:
    try:
        return os.fsdecode(lines.head(os.path.join(folder, ".project_root"))).strip()
    except OSError:
        return ""


def _messages(path: str, budget: lines.ReadLimit) -> Iterator[Json]:
    header = lines.first_record(path)
    if header and "messages" not in header:
        return _replayed(path, budget)
    size = os.path.getsize(path)
    if size > MAX_DOCUMENT:
        raise lines.ReadLimitReached
    budget.spend(2 * size)  # all of it is in memory at once
    messages = lines.parse(lines.head(path, size)).get("messages")
    return reversed(messages) if isinstance(messages, list) else _replayed(path, budget)


def _replayed(path: str, budget: lines.ReadLimit) -> Iterator[Json]:
    seen: set[str] = set()
    amended: dict[str, object] = {}
    rewound_to = None
    for line in lines.backwards(path, budget):
        if line.startswith(b'{"$set"'):
            continue
        record = lines.parse(line)
        try:
            if "$patch" in record:
                amended = _amendments(record["$patch"]) | amended
            elif "$rewindTo" in record:
                rewound_to = rewound_to or record["$rewindTo"]
            elif record["id"] not in seen:
                seen.add(record["id"])
                # A rewind takes words back, but the commands did run.
                content = "" if rewound_to else amended.get(record["id"])
                rewound_to = None if record["id"] == rewound_to else rewound_to
                yield _amended(record, content)
        except lines.MISSHAPEN:
            continue


def _amendments(patch: Json) -> dict[str, object]:
    updates = {each["id"]: each.get("content") for each in patch.get("updates", ())}
    return updates | dict.fromkeys(patch.get("removeIds", ()), "")


def _amended(record: Json, content: object) -> Json:
    if content is None:
        return record
    return record | {"content": content} | ({} if content else {"displayContent": ""})


def _call(call: Json, started: float, path: str) -> Iterator[Event | Subagent]:
    name, arguments, time = call["name"], call["args"], lines.time_of(call) or started
    if name in ("replace", "write_file") and call["status"] == "success":
        shown = call.get("resultDisplay")
        absolute = shown.get("filePath") if isinstance(shown, dict) else None
        yield FileEdit(time, str(absolute or arguments["file_path"]))
    elif name == "run_shell_command" and call["status"] != "cancelled":
        cwd = field(arguments, "dir_path", "directory")
        yield _finished(RanCommand(time, str(arguments["command"]), "", None, cwd, started), call)
    elif "agentId" in call:
        yield _subagent(str(call["agentId"]), time, path)
    elif not name.startswith(_KNOWN):
        yield UnreadTool(time, name)


def _finished(command: RanCommand, call: Json) -> RanCommand:
    reply = call["result"][0]["functionResponse"]["response"] if call.get("result") else {}
    text = text_of(reply.get("output") or reply.get("error"))
    if not reply or call["args"].get("is_background") or "moved to background" in text[:60]:
        return command._replace(running=True, background=True)
    output, status = _outcome(text, call["status"] == "success")
    return command._replace(output=output, status=status)


def _outcome(text: str, succeeded: bool) -> tuple[str, int | None]:
    """The status is in lines added after the output, and a command can print the same words."""
    rows = text.removesuffix("</untrusted_context>").rstrip().split("\n")
    trailer = {}
    while rows and rows[-1].startswith(_TRAILER):
        key, _, value = rows[-1].partition(": ")
        if key in trailer or (key == "Error" and value != "(none)"):
            break
        trailer[key] = value
        rows.pop()
    output = re.sub(r"(?s)\A.{0,4000}?(?m:^)Output: (\(empty\))?", "", "\n".join(rows), count=1)
    if "Exit Code" in trailer:
        return output, lines.whole_number(trailer["Exit Code"])
    stopped = "Signal" in trailer or re.search("Command was (automatically )?cancelled", text[:80])
    return output, 0 if succeeded and not stopped else None


def _subagent(agent_id: str, time: float, path: str) -> Subagent | Gap:
    session = lines.first_record(path).get("sessionId", "")
    child = os.path.join(os.path.dirname(path), session, f"{agent_id}.jsonl")
    if os.path.isfile(child):
        return Subagent(child)
    return Gap(time, lines.NO_SUBAGENT)
