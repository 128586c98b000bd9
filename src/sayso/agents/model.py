"""What happened in a conversation, in the same terms for every agent.

These are named tuples because importing `dataclasses` or `typing` would cost the hook more than
reading the transcript does. A `time` is in seconds since the epoch, and 0 where none was recorded.
"""

from collections import namedtuple


class Prompt(namedtuple("Prompt", "time text")):
    """What the user wrote. Gemini CLI records a hook's block in the same way."""

    time: float
    text: str


class AgentMessage(namedtuple("AgentMessage", "time text model final", defaults=("", True))):
    """What the agent wrote. Codex names its model apart, which gives a message with no text."""

    time: float
    text: str
    model: str  # empty where the transcript does not say
    final: bool  # it ended a turn: no tool call followed


class RanCommand(
    namedtuple(
        "RanCommand",
        "time command output status cwd started running background",
        defaults=("", None, "", 0.0, False, False),
    )
):
    """A shell command. One that went to the background appears once, with all that came of it."""

    time: float  # when it ended, or was last seen running
    command: str  # shell text, not an argument list
    output: str  # both streams, as far as the agent kept them
    status: int | None  # of the whole command line; None if running, interrupted or not recorded
    cwd: str
    started: float
    running: bool
    background: bool  # the agent went on working while it ran


class FileEdit(namedtuple("FileEdit", "time path")):
    """A file that one of the agent's own tools changed. Shell commands leave no such record."""

    time: float
    path: str


class Gap(namedtuple("Gap", "time why")):
    """Something happened that was not read, such as the work of a subagent whose file is gone."""

    time: float
    why: str


class UnreadTool(namedtuple("UnreadTool", "time name")):
    """A call of a tool that may have run anything, such as an MCP server's."""

    time: float
    name: str


Event = Prompt | AgentMessage | RanCommand | FileEdit | Gap | UnreadTool


class Subagent(namedtuple("Subagent", "path")):
    """A reader's pointer to another file, whose commands and edits belong in the stream."""

    path: str


class UnreadableTranscript(Exception):
    """The file is missing, or in no format that sayso knows. The message says which."""
