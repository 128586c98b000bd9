"""Claude Code's transcripts. Read backwards, a tool's result comes before its call."""

from __future__ import annotations

import os
import re

from sayso.agents import lines
from sayso.agents.lines import between, field, text_of
from sayso.agents.model import AgentMessage, FileEdit, Gap, Prompt, RanCommand, Subagent, UnreadTool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from sayso.agents.lines import Json
    from sayso.agents.model import Event

_EDITORS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
_READ_ONLY_AGENTS = ("Explore", "Plan", "claude-code-guide")
# The starts of the names of its own tools that run no program.
_RUN_NOTHING = (
    *("Read", "Glob", "Grep", "LS", "Web", "Todo", "Task", "Agent", "Ask", "Enter", "Exit"),
    *("Skill", "Slash", "ToolSearch", "Kill", "Notebook", "Bash", "PowerShell", "List", "Cron"),
)
_NOT_TYPED = ("<local-command", "<bash-", "<system-reminder", "Caveat:", "Stop hook feedback")
_NEVER_RAN = ("<tool_use_error>", "The user doesn't want", "Permission ", "PreToolUse")
_NOTICE = "<task-notification>"


def read(path: str, budget: lines.ReadLimit) -> Iterator[Event | Subagent]:
    children = _subagent_files(path)
    yield from map(Subagent, children.values())
    is_child = b"true" in lines.head(path, 4096).partition(b'"isSidechain"')[2][:8]
    reader = _ClaudeReader(children, is_child)
    for line in lines.backwards(path, budget):
        # Most of a file is attachments and copies of requests, which are not worth parsing.
        if b'"user"' in line or b'"assistant"' in line or b"<task-notification>" in line:
            try:
                yield from reader.events(lines.parse(line))
            except lines.MISSHAPEN:
                continue
    if reader.continues_another:
        yield Gap(0.0, "the conversation began in another file")


def conversations(root: str, home: str) -> list[str]:
    from glob import escape, glob

    # The folder's name loses punctuation and is cut when long, so the records have the last word.
    name = re.sub("[^A-Za-z0-9]", "-", root)[:100]
    found = glob(os.path.join(escape(home), "projects", name + "*", "*.jsonl"))
    return sorted(
        path
        for path in found
        if not os.path.basename(path).startswith("agent-") and lines.is_within(_cwd(path), root)
    )


def _cwd(path: str) -> object:
    try:
        start = lines.head(path, lines.MAX_LINE)
    except OSError:
        return None
    found = re.search(rb'"cwd": ?"(?:[^"\\]|\\.)*+"', start)
    return found and lines.parse(b"{%s}" % found[0]).get("cwd")


def _subagent_files(path: str) -> dict[str, str]:
    return {
        name.removeprefix("agent-").removesuffix(".jsonl"): os.path.join(folder, name)
        for folder, _, names in os.walk(os.path.join(os.path.splitext(path)[0], "subagents"))
        for name in names
        if name.startswith("agent-") and name.endswith(".jsonl")
    }


class _BackgroundCommand:
    """What later records said of a background command."""

    ended: float | None = None
    status: int | None = None
    output = ""


class _ClaudeReader:
    def __init__(self, children: dict[str, str], is_child: bool) -> None:
        self.children = children
        self.is_child = is_child
        self.results: dict[str, tuple[Json, Json]] = {}  # by call: the result and its record
        self.tasks: dict[str, _BackgroundCommand] = {}
        self.relayed: set[str] = set()  # calls whose subagent's records are in this file
        self.seen: set[str] = set()
        self.turn_ended = True
        self.continues_another = False  # the oldest record so far is a summary of earlier ones

    def events(self, record: Json) -> Iterator[Event]:
        kind = record.get("type")
        own = self.is_child or not record.get("isSidechain")
        if kind == "progress" and record["data"]["agentId"] not in self.children:
            # Some releases copy each of a subagent's records into the parent's file.
            self.relayed.add(record.get("parentToolUseID", ""))
            record, own = {"cwd": record.get("cwd"), **record["data"]["message"]}, False
            kind = record["type"]
        if kind == "attachment":
            self._notice(text_of(record["attachment"]["prompt"]), record)
        elif kind == "user":
            yield from self._user(record, own)
        elif kind == "assistant":
            self.continues_another = False
            yield from self._assistant(record, own)

    def _user(self, record: Json, own: bool) -> Iterator[Event]:
        content = record["message"]["content"]
        parts = content if isinstance(content, list) else ()
        results = [part for part in parts if part.get("type") == "tool_result"]
        for result in results:
            self.results[result["tool_use_id"]] = (result, record)
        if own and not results:
            yield from self._prompt(text_of(content).strip(), record)

    def _prompt(self, text: str, record: Json) -> Iterator[Event]:
        time = lines.time_of(record)
        self.turn_ended = not text.startswith("[Request interrupted")
        if text.startswith(_NOTICE):
            self._notice(text, record)
        elif record.get("isCompactSummary"):
            self.continues_another = True
        elif text.startswith("<command-"):
            name = between(text, "<command-name>", "</command-name>")
            yield Prompt(time, f"{name} {between(text, '<command-args>', '</command-args>')}")
        elif self.turn_ended and not record.get("isMeta") and not text.startswith(_NOT_TYPED):
            yield Prompt(time, text)

    def _assistant(self, record: Json, own: bool) -> Iterator[Event]:
        message, time = record["message"], lines.time_of(record)
        content = message["content"]
        for part in reversed(content) if isinstance(content, list) else ():
            if part.get("type") == "tool_use":
                self.turn_ended &= not own
                if part["id"] not in self.seen:  # a resumed conversation repeats its records
                    self.seen.add(part["id"])
                    yield from self._call(part, record)
        model = field(message, "model")
        if own and (text := text_of(content)).strip():
            if model != "<synthetic>":  # an error, written by the program itself
                final = self.turn_ended and message.get("stop_reason") != "tool_use"
                yield AgentMessage(time, text, model, final)
            self.turn_ended = False

    def _call(self, call: Json, record: Json) -> Iterator[Event]:
        name, arguments = call["name"], call["input"]
        result, answer = self.results.pop(call["id"], ({}, record))
        time, text = lines.time_of(answer), text_of(result.get("content"))
        details = answer.get("toolUseResult")
        details = details if isinstance(details, dict) else {}
        target = field(arguments, "file_path", "command")
        if ".output" in target and (task := re.search(r"tasks[/\\](\w+)\.output", target)):
            self._task_output(task[1], re.sub(r"(?m)^ *\d+[→\t]", "", text))
        if name in ("Bash", "PowerShell") and not text.startswith(_NEVER_RAN):
            command = RanCommand(
                time, target, text, None, field(record, "cwd"), lines.time_of(record)
            )
            yield self._finished(command, result, details) if result else command
        elif name in ("TaskOutput", "BashOutput"):
            self._polled(field(arguments, "task_id", "bash_id"), text, time)
        elif not result.get("is_error"):
            yield from self._other_tool(call, details, time)

    def _other_tool(self, call: Json, details: Json, time: float) -> Iterator[Event]:
        name, arguments = call["name"], call["input"]
        if name in _EDITORS:
            yield FileEdit(time, str(arguments.get("file_path") or arguments["notebook_path"]))
        elif (
            name in ("Agent", "Task")
            and arguments.get("subagent_type") not in _READ_ONLY_AGENTS
            and details.get("agentId") not in self.children
            and call["id"] not in self.relayed
        ):
            yield Gap(time, lines.NO_SUBAGENT)
        elif not name.startswith(_RUN_NOTHING):
            yield UnreadTool(time, name)

    def _polled(self, task_id: str, text: str, time: float) -> None:
        output = between(text, "<output>", "</output>") or between(text, "<stdout>", "<times")
        self._task_output(task_id, output)
        if (status := lines.whole_number(between(text, "<exit_code>", "<"))) is not None:
            self.tasks[task_id].ended, self.tasks[task_id].status = time, status

    def _finished(self, command: RanCommand, result: Json, details: Json) -> RanCommand:
        text = command.output
        announced = re.findall(r"\ACommand running in background with ID: ([^.]*)", text)
        if task_id := details.get("backgroundTaskId") or "".join(announced):
            task = self.tasks.pop(task_id, _BackgroundCommand())
            return command._replace(
                time=task.ended or command.time,
                output=task.output,
                status=task.status,
                running=task.ended is None,
                background=True,
            )
        if details.get("interrupted") or "[Request interrupted" in text[:80]:
            return command
        if not result.get("is_error"):
            if text.startswith("<persisted-output>"):  # the model saw only the start
                command = command._replace(output=text_of(details.get("stdout")) or text)
            return command._replace(status=0)
        first, _, rest = text.removeprefix("Error: ").partition("\n")
        if first.startswith("Exit code "):
            return command._replace(output=rest, status=lines.whole_number(first[10:]))
        return command

    def _task_output(self, task_id: str, output: str) -> None:
        task = self.tasks.setdefault(task_id, _BackgroundCommand())
        task.output = task.output or output

    def _notice(self, text: str, record: Json) -> None:
        if not text.startswith(_NOTICE):
            return
        task = self.tasks.setdefault(between(text, "<task-id>", "<"), _BackgroundCommand())
        task.ended = lines.time_of(record)
        if code := re.search(r"exit code (\d{1,3})\)?$", between(text, "<summary>", "</summary>")):
            task.status = int(code[1])
