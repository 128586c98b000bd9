"""Transcripts in each agent's format, written from a story.

    path = write("codex", folder, [User("Fix it"), Edit("cart.py"), Shell("pytest", "1 failed", 1)])

Step n happens at `start` + 10 n seconds. Subagents get their own files, where each agent puts them.
"""

import json
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

AGENTS = ("claude-code", "codex", "gemini-cli")
OLDER_FORMATS = ("codex-calls", "gemini-document")
START = 1_700_000_000.0


@dataclass
class User:
    text: str


@dataclass
class Say:
    text: str


@dataclass
class Edit:
    path: str


@dataclass
class Shell:
    command: str
    output: str = ""
    status: int | None = 0  # None: sent to the background, and still running


@dataclass
class Subagent:
    steps: list


def write(agent, folder, steps, *, cwd="/home/me/shop", start=START, model="model-1"):
    writer = {"claude-code": _Claude, "codex": _Codex, "gemini-cli": _Gemini}
    writer |= {"codex-calls": _CodexCalls, "gemini-document": _GeminiDocument}
    return writer[agent](Path(folder), str(cwd), start, model).write(steps)


def append(path, *records):
    with path.open("a", encoding="utf-8") as file:
        file.writelines(json.dumps(each, separators=(",", ":")) + "\n" for each in records)


def stamp(time):
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"


class _Writer:
    def __init__(self, folder, cwd, start, model, parent=None):
        self.folder, self.cwd, self.time, self.model, self.parent = (
            folder,
            cwd,
            start,
            model,
            parent,
        )
        self.id = uuid.uuid4().hex

    def write(self, steps):
        records = list(self.header())
        for number, step in enumerate(steps):
            self.call = f"call_{self.id[:4]}{number}"
            records += getattr(self, type(step).__name__.lower())(step)
            self.time += 10
        path = self.path()
        path.parent.mkdir(parents=True, exist_ok=True)
        self.save(path, records)
        return path

    def save(self, path, records):
        append(path, *records)

    def child(self, step):
        child = type(self)(self.folder, self.cwd, self.time + 1, self.model, self)
        child.write(step.steps)
        self.time = child.time
        return child.id


class _Claude(_Writer):
    def path(self):
        if self.parent:
            return self.folder / self.parent.id / "subagents" / f"agent-{self.id}.jsonl"
        return self.folder / f"{self.id}.jsonl"

    def header(self):
        yield {"type": "queue-operation", "operation": "enqueue", "sessionId": self.id}

    def record(self, role, content, delay=0, **more):
        message = {"role": role, "content": content}
        message |= {"model": self.model} if role == "assistant" else {}
        return {
            "parentUuid": None,
            "isSidechain": bool(self.parent),
            "type": role,
            "message": message,
            "timestamp": stamp(self.time + delay),
            "cwd": self.cwd,
            **more,
        }

    def tool(self, name, arguments, content, details, failed=False):
        call = {"type": "tool_use", "id": self.call, "name": name, "input": arguments}
        result = {"type": "tool_result", "tool_use_id": self.call, "content": content}
        return [
            self.record("assistant", [call]),
            self.record("user", [result | {"is_error": failed}], 1, toolUseResult=details),
        ]

    def user(self, step):
        return [self.record("user", step.text)]

    def say(self, step):
        return [self.record("assistant", [{"type": "text", "text": step.text}])]

    def edit(self, step):
        return self.tool("Edit", {"file_path": f"{Path(self.cwd, step.path)}"}, "Updated.", {})

    def shell(self, step):
        arguments = {"command": step.command}
        if step.status is None:
            return self.tool("Bash", arguments, "Launched.", {"backgroundTaskId": "b1"})
        if step.status:
            text = f"Exit code {step.status}\n{step.output}"
            return self.tool("Bash", arguments, text, f"Error: {text}", failed=True)
        return self.tool("Bash", arguments, step.output, {"stdout": step.output})

    def subagent(self, step):
        return self.tool("Agent", {"prompt": "Help."}, "Finished.", {"agentId": self.child(step)})


class _Codex(_Writer):
    def path(self):
        return self.folder / f"rollout-2023-11-14T22-13-20-{self.id}.jsonl"

    def line(self, kind, payload, delay=0):
        return {"timestamp": stamp(self.time + delay), "type": kind, "payload": payload}

    def header(self):
        parent = {"parent_thread_id": self.parent.id} if self.parent else {}
        yield self.line("session_meta", {"id": self.id, "cwd": self.cwd, **parent})
        yield self.line("turn_context", {"model": self.model})

    def item(self, kind, **fields):
        item = {"type": kind, "id": self.call, **fields}
        payload = {"type": "item_completed", "item": item, "started_at_ms": self.time * 1000}
        return self.line("event_msg", payload, 1)

    def message(self, role, text):
        content = [{"type": "input_text", "text": text}]
        return self.line("response_item", {"type": "message", "role": role, "content": content})

    def user(self, step):
        content = [{"text": step.text}]
        return [self.message("user", step.text), self.item("UserMessage", content=content)]

    def say(self, step):
        content = [{"text": step.text}]
        return [self.item("AgentMessage", content=content), self.message("assistant", step.text)]

    def edit(self, step):
        changes = {f"{Path(self.cwd, step.path)}": {"type": "update"}}
        return self.around([self.item("FileChange", status="completed", changes=changes)])

    def shell(self, step):
        if step.status is None:
            return self.exec_command(step)
        done = self.item(
            "CommandExecution",
            command=["/bin/bash", "-lc", step.command],
            cwd=Path(self.cwd).as_uri(),
            aggregated_output=step.output,
            exit_code=step.status,
        )
        return self.around([done])

    def around(self, items):
        call = {"type": "custom_tool_call", "name": "exec", "input": "…", "call_id": self.call}
        output = {"type": "custom_tool_call_output", "call_id": self.call, "output": "Script done"}
        return [self.line("response_item", call), *items, self.line("response_item", output, 1)]

    def function(self, name, arguments, output):
        call = {"type": "function_call", "name": name, "arguments": json.dumps(arguments)}
        reply = {"type": "function_call_output", "output": output}
        return [
            self.line("response_item", call | {"call_id": self.call}),
            self.line("response_item", reply | {"call_id": self.call}, 1),
        ]

    def exec_command(self, step):
        state = f"exited with code {step.status}"
        state = "running with session ID 7" if step.status is None else state
        arguments = {"cmd": step.command, "workdir": self.cwd}
        return self.function("exec_command", arguments, f"Process {state}\nOutput:\n{step.output}")

    def subagent(self, step):
        return self.around([self.item("SubAgentActivity", agent_thread_id=self.child(step))])


class _CodexCalls(_Codex):
    """Releases that recorded only the model's calls and their replies."""

    def user(self, step):
        return [self.message("user", step.text)]

    def say(self, step):
        return [self.message("assistant", step.text)]

    def edit(self, step):
        patch = f"*** Begin Patch\n*** Update File: {Path(self.cwd, step.path)}\n*** End Patch"
        return self.function("shell", {"command": ["apply_patch", patch]}, "Success. Updated")

    def shell(self, step):
        return self.exec_command(step)

    def subagent(self, step):
        return self.function("spawn_agent", {}, json.dumps({"agent_id": self.child(step)}))


class _Gemini(_Writer):
    def path(self):
        if self.parent:
            return self.folder / self.parent.id / f"{self.id}.jsonl"
        return self.folder / f"session-2023-11-14T22-13-{self.id[:8]}.jsonl"

    def header(self):
        yield {"sessionId": self.id, "projectHash": "0" * 64}

    def message(self, kind, content, **more):
        base = {"id": self.call, "timestamp": stamp(self.time), "type": kind, "content": content}
        return base | more

    def user(self, step):
        return [self.message("user", [{"text": step.text}]), {"$set": {"lastUpdated": "now"}}]

    def say(self, step):
        return [self.message("gemini", step.text, model=self.model)]

    def tool(self, name, arguments, output, **more):
        call = {"name": name, "args": arguments, "status": "scheduled"}
        result = [{"functionResponse": {"response": {"output": output}}}]
        done = call | {"status": "success", "result": result, "timestamp": stamp(self.time + 1)}
        return [self.message("gemini", "", toolCalls=[each]) for each in (call, done | more)]

    def edit(self, step):
        return self.tool("replace", {"file_path": f"{Path(self.cwd, step.path)}"}, "Modified.")

    def shell(self, step):
        code = f"\nExit Code: {step.status}" if step.status else ""
        text = f"Output: {step.output or '(empty)'}{code}\nProcess Group PGID: 9"
        text = "Command moved to background (PID: 9)." if step.status is None else text
        output = f"<untrusted_context>\n{text}\n</untrusted_context>"
        return self.tool("run_shell_command", {"command": step.command}, output)

    def subagent(self, step):
        return self.tool("invoke_agent", {}, "Finished.", agentId=self.child(step))


class _GeminiDocument(_Gemini):
    def save(self, path, records):
        messages = {each["id"]: each for each in records if "id" in each}
        path.write_text(json.dumps(records[0] | {"messages": [*messages.values()]}, indent=2))
