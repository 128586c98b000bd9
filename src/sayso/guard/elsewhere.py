"""The checkouts that a turn edited, which need not be the one that the agent runs in."""

import os
import time
from collections.abc import Iterator
from itertools import islice, takewhile

from sayso.agents.model import Event, FileEdit, RanCommand
from sayso.guard.context import HookContext
from sayso.guard.evidence import changes
from sayso.guard.evidence.history import opens_turn
from sayso.guard.evidence.steps import steps_of
from sayso.record.conversations import recent
from sayso.record.locate import RecordLocation, locate

MOST_CHECKOUTS, MOST_EVENTS = 4, 2000


def checkouts(call: HookContext) -> list[HookContext]:
    """Those to judge, starting with the one that the claims are about: the last that was edited."""
    mine = call.conversation
    if call.place.git_dir and not mine.base and (began := _began_in_another_checkout(call)):
        _adopt(call, began)
    since, edited = _edited(call)
    known = [place for root in mine.checkouts if (place := locate(root)).root == root]
    places = list(dict.fromkeys([*edited, *known]))[:MOST_CHECKOUTS]
    if not call.payload.subagent:
        mine.checkouts = [place.root for place in places]
    calls = [call.at(place) for place in dict.fromkeys([*places, call.place])]
    for other in calls:
        if other is not call and not other.conversation.base:
            _adopt(other, since)
    return calls


def _began_in_another_checkout(call: HookContext) -> float:
    """When this turn began, if the agent has moved to this worktree since."""
    mine, conversations = call.conversation, recent(call.place.record, time.time() - 86400)
    same = (c for c in conversations if (c.agent, c.session) == (mine.agent, mine.session))
    return next((each.turn_started for each in same), 0.0)


def _adopt(call: HookContext, since: float) -> None:
    from sayso.guard.baseline import begin_turn_late

    begin_turn_late(call, since)


def _edited(call: HookContext) -> tuple[float, list[RecordLocation]]:
    """Since the last stop, newest first, and when that was. An interrupted turn has no stop."""
    since = 0.0 if call.payload.subagent else call.conversation.read_until
    paths: list[str] = []
    events = takewhile(lambda e: not 0 < e.time < since, call.transcript.events)
    for event in islice(events, MOST_EVENTS):
        if not since and opens_turn(event):
            since = event.time
            break
        paths += _written(event, call.payload.cwd)
    places = {path: locate(os.path.dirname(path)) for path in dict.fromkeys(paths)}
    edited = (p for path, p in places.items() if p.git_dir and changes.is_source(path, p.root))
    return since or time.time(), list(dict.fromkeys(edited))


def _written(event: Event, cwd: str) -> Iterator[str]:
    if isinstance(event, FileEdit):
        yield os.path.realpath(os.path.join(cwd, event.path))
    elif isinstance(event, RanCommand):
        cwd = event.cwd or cwd
        for step in steps_of(event.command):
            if step.name == "cd" and step.words[1:]:
                cwd = os.path.join(cwd, os.path.expanduser(step.words[1]))
            written = changes.written_by(step) + step.writes
            yield from (os.path.realpath(os.path.join(cwd, path)) for path in written)
