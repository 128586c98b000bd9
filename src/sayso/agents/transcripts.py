"""Any agent's transcript as one stream of events, newest first."""

from __future__ import annotations

import os
import re

from sayso.agents import AGENTS, TITLES, lines
from sayso.agents.model import (
    AgentMessage,
    FileEdit,
    Gap,
    RanCommand,
    Subagent,
    UnreadableTranscript,
    UnreadTool,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from types import ModuleType

    from sayso.agents.model import Event

    StrPath = str | os.PathLike[str]

# How far back the hook reads, subagents included. It bounds the hook's time on any transcript.
LIMIT = 16 * 2**20


def detect(path: StrPath) -> str:
    """The agent that wrote the file, from its content. Raises `UnreadableTranscript`."""
    path = os.fspath(path)
    if not os.path.isfile(path):
        raise UnreadableTranscript(f"There is no transcript file at {path}.")
    try:
        start = lines.head(path)
    except OSError as error:
        raise UnreadableTranscript(f"Cannot read {path}: {error.strerror}.") from None
    if not start.strip():
        raise UnreadableTranscript(f"{path} is empty.")
    if agent := next(_authors(start), None):
        return agent
    raise UnreadableTranscript(f"{path} is not a transcript of {TITLES}.")


def _authors(start: bytes) -> Iterator[str]:
    """The agents whose marks the start of a file has, the likeliest first."""
    for sample in (start[:4096], start):
        for agent in reversed(AGENTS.values()):  # later agents borrow the keys of earlier ones
            if any(all(key in sample for key in group) for group in agent.transcript_marks):
                yield agent.name
    for agent in AGENTS.values():
        if agent.weak_mark and re.search(agent.weak_mark, start):
            yield agent.name


def newest_first(path: StrPath, limit: float = LIMIT) -> Iterator[Event]:
    """The events, read only as they are asked for. A `Gap` ends them after `limit` bytes.

    Raises `UnreadableTranscript` at once, not at the first event.
    """
    return _within(AGENTS[detect(path)].transcript, os.fspath(path), lines.ReadLimit(limit))


def model_of(path: StrPath) -> str:
    """The model that wrote last; empty if the transcript does not say."""
    messages = (event for event in newest_first(path) if isinstance(event, AgentMessage))
    return next((message.model for message in messages if message.model), "")


def conversations(root: StrPath, environ: Mapping[str, str]) -> list[str]:
    """The transcripts of every agent's conversations in `root` or below it."""
    real = os.path.realpath(root)
    return [
        path
        for agent in AGENTS.values()
        for path in agent.transcript.conversations(real, agent.user_folder(environ))
    ]


def _within(reader: ModuleType, path: str, budget: lines.ReadLimit) -> Iterator[Event]:
    try:
        yield from _with_subagents(reader, path, budget, {path})
    except lines.ReadLimitReached:
        yield Gap(0.0, "the earlier part of the conversation was not read")


def _with_subagents(
    reader: ModuleType, path: str, budget: lines.ReadLimit, seen: set[str]
) -> Iterator[Event]:
    # For each subagent: a time that none of its unread events is later than, the next of them if
    # it has been read, and the rest. A file's own time is such a bound, so old ones stay unopened.
    waiting: list[tuple[float, Event | None, Iterator[Event]]] = []

    def work_since(time: float) -> Iterator[Event]:
        while waiting and waiting[-1][0] >= time:
            _, event, rest = waiting.pop()
            if isinstance(event, RanCommand | FileEdit | Gap | UnreadTool):
                yield event
            if following := next(rest, None):
                waiting.append((_began(following), following, rest))
                waiting.sort(key=lambda entry: entry[0])

    try:
        for event in reader.read(path, budget):
            if not isinstance(event, Subagent):
                yield from work_since(_began(event))
                yield event
            elif event.path not in seen:
                seen.add(event.path)
                rest = _with_subagents(reader, event.path, budget, seen)
                waiting.append((os.path.getmtime(event.path), None, rest))
                waiting.sort(key=lambda entry: entry[0])
    except OSError as error:
        yield Gap(0.0, f"a transcript could not be read ({error.strerror})")
    yield from work_since(0.0)


def _began(event: Event) -> float:
    return (event.started or event.time) if isinstance(event, RanCommand) else event.time
