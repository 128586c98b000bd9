"""The full look at a claim: hash the tree, run the checks if there is no evidence, and reply."""

from __future__ import annotations

import heapq
import itertools
import os

from sayso.agents.hooks import HookReply
from sayso.agents.model import FileEdit, RanCommand
from sayso.guard import concurrent
from sayso.guard.claims import ClaimKind
from sayso.guard.config_cache import settings_for
from sayso.guard.decide import (
    BLOCK,
    GIVE_UP,
    PASS,
    WARN,
    StopResult,
    decide,
    rests_on_tests,
    worth_saying,
)
from sayso.guard.edits import TurnEdits, dated_by
from sayso.guard.evidence import ClaimCause, ClaimStatus, judge
from sayso.guard.freshness import changed_at, with_edit
from sayso.guard.tally import tally
from sayso.guard.tampering import touched_tests
from sayso.record import commands

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from sayso.agents.model import Event
    from sayso.guard.claims import Caveat, Claim
    from sayso.guard.config_cache import GuardSettings
    from sayso.guard.events import HookContext
    from sayso.guard.evidence import Assessment
    from sayso.guard.stop import Transcript

_REMEMBERED = 40


def inquire(
    call: HookContext,
    transcript: Transcript,
    message: str,
    claims: list[Claim],
    owned: frozenset[Caveat],
) -> HookReply:
    work = TurnEdits(call) if call.place.git_dir else None
    settings = settings_for(call, work.change.base if work else None)
    events, changed = (
        _with_the_tree(call, work, transcript, message) if work else (transcript.events(), None)
    )
    judgements = judge(
        claims, owned, events, changed_at=changed, root=call.place.root, commands=settings.commands
    )
    outcome = _settle(call, work, settings, judgements, owned) if work else StopResult(judgements)
    if transcript.problem and not transcript.blank and outcome.judgements:
        note = f"{transcript.problem} Only the record and the checks could serve as evidence."
        outcome = outcome._replace(notes=(*outcome.notes, note))
    tally(call, outcome.judgements)
    return _reply(call, work, settings.mode, outcome)


def _with_the_tree(
    call: HookContext, work: TurnEdits, transcript: Transcript, message: str
) -> tuple[Iterator[Event], float | None]:
    """The events with what the tree and the record add, and the time of the last source change."""
    times, root = work.source_times(), call.place.root
    edited, written = dated_by(work.source_in_turn), transcript.written
    events = with_edit(transcript.events(), call, edited, message, written)
    # These ran on this very tree, so they are fresh whatever the files' times say.
    recorded = [
        RanCommand(when, ran.command, ran.output, ran.status, os.path.join(root, ran.folder), when)
        for ran in commands.on_tree(call.place.record, work.change.head.id)
        if (when := max(ran.ended, *times))
    ]
    if recorded:
        events = heapq.merge(recorded, events, key=lambda event: -event.time)
    elif earlier := commands.on_tree(call.place.record, "", most=3):
        # Stale, and yet they show that a count in the message was not made up.
        stale = [RanCommand(0.0, ran.command, ran.output, ran.status, root) for ran in earlier]
        events = itertools.chain(
            events, [FileEdit(0.0, os.path.join(root, "A source file"))], stale
        )
    return events, changed_at(times, transcript.newest_time, written)


def _settle(
    call: HookContext,
    work: TurnEdits,
    settings: GuardSettings,
    judgements: list[Assessment],
    owned: frozenset[Caveat],
) -> StopResult:
    """Hold what the transcript leaves open against git, earlier reports and the checks."""
    if not call.payload.subagent and _credits(judgements, call):
        concurrent.note_writes(call, work.in_turn)
    judgements = [_shipped(call, work, each) for each in judgements if _applies(call, work, each)]
    if any(each.standing is ClaimStatus.CONTRADICTED for each in judgements):
        return StopResult(judgements)
    said = call.conversation.said
    judgements = [each for each in judgements if _key(work, each, PASS) not in said]
    if settings.mode != "strict":
        judgements = [each for each in judgements if _key(work, each, WARN) not in said]
    wants_more = bool(settings.review and work.source_in_turn and not call.payload.subagent)
    if all(each.standing is ClaimStatus.SUPPORTED for each in judgements):
        green = any(rests_on_tests(each) for each in judgements)
        if not (green and (wants_more or touched_tests(work.files))):
            return StopResult(judgements)
    from sayso.guard.run_checks import verify

    outcome = verify(call, work, settings, judgements, owned)
    cleared = [each for each in outcome.judgements if each.standing is ClaimStatus.SUPPORTED]
    _remember(call, [_key(work, each, PASS) for each in cleared if each.cause is ClaimCause.PASSED])
    return outcome


def _credits(judgements: list[Assessment], call: HookContext) -> bool:
    """With no mark of the turn's start, the edits in the tree may be older than the turn."""
    marked = call.conversation.turn_started
    return bool(marked) or all(each.cause is not ClaimCause.UNCHANGED for each in judgements)


def _applies(call: HookContext, work: TurnEdits, judgement: Assessment) -> bool:
    """A turn that changed nothing is not checked for "done"."""
    if judgement.claim.kind is not ClaimKind.DONE:
        return True
    if judgement.cause is ClaimCause.UNCHANGED:
        return False
    # Without a start hook, what the agent has committed is already in the base.
    unknown = not call.conversation.turn_started and judgement.standing is ClaimStatus.CONTRADICTED
    return bool(work.source_in_turn) or unknown


def _shipped(call: HookContext, work: TurnEdits, judgement: Assessment) -> Assessment:
    if judgement.claim.kind is not ClaimKind.SHIPPED or judgement.standing is ClaimStatus.SUPPORTED:
        return judgement
    from sayso.guard.evidence.from_git import against_git

    return against_git(judgement, work.change, call.conversation.commit)


def _key(work: TurnEdits, judgement: Assessment, how: str) -> str:
    claim = judgement.claim
    # Git's refs can move while the tree stays as it is.
    moment = work.change.head_commit if claim.kind is ClaimKind.SHIPPED else ""
    about = (claim.kind.value, claim.passed, claim.whole, *claim.actions, *claim.tools, moment)
    return " ".join(map(str, (how, work.change.head.id, *about)))


def _remember(call: HookContext, keys: list[str]) -> None:
    call.conversation.said = [*call.conversation.said, *keys][-_REMEMBERED:]


def _reply(call: HookContext, work: TurnEdits | None, mode: str, outcome: StopResult) -> HookReply:
    open_claims = [
        each for each in outcome.judgements if each.standing is not ClaimStatus.SUPPORTED
    ]
    if not (open_claims or outcome.notes):
        return HookReply()
    from sayso.guard.messages import fit_to_say, say

    open_claims = worth_saying(open_claims)
    action = decide(open_claims, mode, call.speaker.blocks)
    endings = ["warned"]
    if action in (BLOCK, GIVE_UP) and work and concurrent.edits_at_once(call, work.source_in_turn):
        action, endings = WARN, ["shared"]
    notes = [fit_to_say(f"sayso: {note}") for note in outcome.notes]
    if action == BLOCK:
        return HookReply(block=say(open_claims, "block"), notice="\n".join(notes))
    if action == WARN and work:
        keys = {_key(work, each, WARN) + _if_false(each): each for each in open_claims}
        open_claims = [each for key, each in keys.items() if key not in call.conversation.said]
        if not call.payload.subagent:
            _remember(call, list(keys))
    # What a subagent merely fails to show is judged when its parent repeats it.
    if call.payload.subagent and action == WARN:
        open_claims = [each for each in open_claims if each.standing is ClaimStatus.CONTRADICTED]
    if open_claims:
        call.conversation.warning = say(open_claims, "warning")
        gave_up = action == GIVE_UP
        notes.insert(0, say(open_claims, *(["gave-up"] if gave_up else endings), brief=not gave_up))
    return HookReply(notice="\n".join(notes))


def _if_false(judgement: Assessment) -> str:
    return " contradicted" if judgement.standing is ClaimStatus.CONTRADICTED else ""
