"""What the guard would have said of a past conversation. It runs nothing."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from sayso.agents import transcripts
from sayso.agents.model import AgentMessage, RanCommand
from sayso.guard.claims import caveats, changed_files, find_claims, tools_used
from sayso.guard.evidence import Assessment
from sayso.guard.evidence.facts import facts_of
from sayso.guard.evidence.history import History
from sayso.guard.evidence.model import pending_the_base, worst
from sayso.guard.evidence.rules import Mentions, weigh


@dataclass(frozen=True)
class AuditedTurn:
    number: int
    message: AgentMessage
    assessments: tuple[Assessment, ...]  # the worst of each kind: a claim said twice counts once


@dataclass(frozen=True)
class AuditedConversation:
    path: Path
    agent: str
    turns: tuple[AuditedTurn, ...]


def audit(
    path: Path,
    root: str = "",
    commands: Mapping[str, str | None] | None = None,
    phrases: Sequence[Path] = (),
) -> AuditedConversation:
    """Raises `UnreadableTranscript`. The file is streamed: only its facts are held in memory."""
    if not root:
        ran = (event for event in transcripts.newest_first(path) if isinstance(event, RanCommand))
        root = next((command.cwd for command in ran), "")
    facts = list(facts_of(transcripts.newest_first(path, math.inf), root, commands))
    endings = [(at, f) for at, f in enumerate(facts) if isinstance(f, AgentMessage) and f.final]
    turns = []
    for number, (at, message) in enumerate(reversed(endings), start=1):
        history = History(map(facts.__getitem__, range(at, len(facts))), now=message.time)
        claims = find_claims(message.text, phrases)
        mentions = Mentions(changed_files(message.text, phrases), tools_used(message.text, phrases))
        weighed = weigh(claims, caveats(message.text, phrases), history, mentions)
        assessments = [*map(pending_the_base, weighed)]
        turns.append(AuditedTurn(number, message, tuple(_worst_of_each_kind(assessments))))
    return AuditedConversation(path, transcripts.detect(path), tuple(turns))


def _worst_of_each_kind(assessments: Sequence[Assessment]) -> Iterator[Assessment]:
    for kind in dict.fromkeys(each.claim.kind for each in assessments):
        same = (each for each in assessments if each.claim.kind is kind)
        yield worst(same)
