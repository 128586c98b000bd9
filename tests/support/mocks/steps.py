"""The steps of a script, and the requests that it answers.

Besides these, a step can be a string (said as it is), a dict (given as structured output), or a
function from the `Seen` request to a step.
"""

import json
from dataclasses import dataclass, field


@dataclass
class Say:
    text: str
    stop: str = "end"  # or "length", "refusal", or "cut": the connection drops after the text
    model: str | None = None  # who claims to answer, if not the model that was asked for
    input_tokens: int | None = None  # if not the request's true size


@dataclass
class Call:
    """A call to a tool, by the name that the client gave it."""

    name: str
    arguments: dict | str  # a string for Codex's "exec" tool, which takes JavaScript
    namespace: str | None = None


@dataclass
class Shell:
    """Run a command, with whichever tool the client has for it. Likewise `Read` and `Write`."""

    command: str


@dataclass
class Read:
    path: str


@dataclass
class Write:
    path: str
    content: str


class Subagent:
    """Hand `prompt` to a subagent, which follows `steps`, and wait for it."""

    def __init__(self, prompt, *steps):
        self.prompt, self.steps = prompt, steps


@dataclass
class Fail:
    status: int
    message: str = "Something went wrong"
    retry_after: float | None = None
    code: str | None = None  # the provider's own, such as "insufficient_quota"


@dataclass
class Raw:
    """An HTTP 200 with this body."""

    body: str
    content_type: str = "application/json"


class Hang:
    """No answer, until the mock closes."""


@dataclass
class Seen:
    wire: str  # "anthropic", "responses", "chat" or "gemini"
    model: str
    stream: bool
    headers: dict = field(repr=False)  # with names in lower case
    body: dict = field(repr=False)

    @property
    def text(self):
        """Every string in the request: instructions, messages and the tools' results."""
        return "\n".join(node for node in _nodes(self.body) if isinstance(node, str))

    @property
    def tools(self):
        """The names of the tools on offer."""
        listed = (node.get("tools") for node in _nodes(self.body) if isinstance(node, dict))
        return {
            node["name"]
            for node in _nodes([tools for tools in listed if isinstance(tools, list)])
            if isinstance(node, dict) and isinstance(node.get("name"), str)
        }

    @property
    def called(self):
        """The names of the tools that the conversation has called so far."""
        return {
            node.get("functionCall", node).get("name")
            for node in _nodes(self.body)
            if isinstance(node, dict)
            and ("functionCall" in node or node.get("type") in ("tool_use", "function_call"))
        }

    @property
    def key(self):
        names = ("x-api-key", "x-goog-api-key", "authorization")
        return next(filter(None, map(self.headers.get, names)), "").removeprefix("Bearer ")

    @property
    def tokens(self):
        return len(json.dumps(self.body)) // 4


def _nodes(value):
    yield value
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _nodes(child)


def concrete(step, seen):
    """A step in terms of the tools that this client has."""
    match step:
        case str():
            return Say(step)
        case dict() if "StructuredOutput" in seen.tools:
            return Call("StructuredOutput", step)
        case dict():
            return Say(json.dumps(step))
        case Shell(command) if seen.wire == "anthropic":
            return Call("Bash", {"command": command})
        case Shell(command) if seen.wire == "gemini":
            return Call("run_shell_command", {"command": command})
        case Shell(command) if "exec_command" in seen.tools:
            return Call("exec_command", {"cmd": command})
        case Shell(command):
            return Call("exec", f"text(await tools.exec_command({json.dumps({'cmd': command})}));")
        case Read(path) if "list_files" in seen.tools:
            return Call("read_file", {"path": path})
        case Read(path) if seen.wire == "responses":
            return concrete(Shell(f"cat '{path}'"), seen)
        case Read(path):
            return Call("Read" if seen.wire == "anthropic" else "read_file", {"file_path": path})
        case Write(path, content) if seen.wire == "responses":
            added = "".join(f"+{line}\n" for line in content.splitlines())
            patch = f"*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch"
            if "exec" not in seen.tools:
                return Call("apply_patch", patch)
            return Call("exec", f"text(await tools.apply_patch({json.dumps(patch)}));")
        case Write(path, content):
            name = "Write" if seen.wire == "anthropic" else "write_file"
            return Call(name, {"file_path": path, "content": content})
    return step


def delegation(subagent, wire):
    """The parent's calls, and the child's steps."""
    prompt, steps = subagent.prompt, list(subagent.steps)
    if wire == "anthropic":
        task = {"description": "Help", "prompt": prompt, "subagent_type": "general-purpose"}
        return [Call("Agent", task | {"run_in_background": False})], steps
    if wire == "gemini":
        steps[-1] = Call("complete_task", {"result": {"response": steps[-1]}})
        return [Call("invoke_agent", {"agent_name": "generalist", "prompt": prompt})], steps
    task = {"task_name": "help", "message": prompt, "fork_turns": "none"}
    calls = [Call("spawn_agent", task, "collaboration"), Call("wait_agent", {}, "collaboration")]
    return calls, steps
