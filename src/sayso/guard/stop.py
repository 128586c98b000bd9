"""A stop that holds a claim, from what changed to the reply."""

from sayso.agents.hooks import HookReply
from sayso.agents.model import AgentMessage
from sayso.guard import concurrent, decide, fast_path
from sayso.guard.claims import ClaimKind
from sayso.guard.config_cache import GuardSettings
from sayso.guard.context import FinalMessage, HookContext
from sayso.guard.decide import Action, Situation, StopDecision
from sayso.guard.edits import EditSummary, TurnEdits, changed_at, events_with
from sayso.guard.evidence import Assessment, ClaimCause, judge


def judge_stop(call: HookContext, message: FinalMessage) -> HookReply:
    # What changed: from files' times where they tell enough, else from the hashed tree.
    edits, quick = TurnEdits(call), fast_path.summarize(call)
    summary = quick or edits.summarize()

    # The claims, against what ran since. Most are true, and end here.
    assessments = _against_runs(call, message, summary)
    if quick and decide.plainly_true(assessments) and fast_path.credit(call, quick):
        _count(call, assessments)
        return HookReply()

    # What that leaves open, against git and the checks.
    situation, notes = _situation(call, edits, summary.settings), list[str]()
    if situation.tree:
        _credit(call, edits, assessments)
        assessments = decide.unsettled(_against_git(call, edits, assessments, situation), situation)
        if decide.needs_checks(assessments, situation):
            from sayso.guard.run_checks import verify

            assessments, notes = verify(call, edits, assessments, message.caveats, situation)
            call.conversation.note_settled(decide.cleared(assessments, situation))
    _count(call, assessments)

    # Decide, and reply.
    shared = bool(situation.tree) and concurrent.edits_at_once(call, edits.source_in_turn)
    decision = decide.decide(assessments, situation, other_writers=shared)
    call.conversation.note_settled(decision.settled)
    return _reply(call, decision, notes + _transcript_notes(call, assessments))


def _against_runs(
    call: HookContext, message: FinalMessage, summary: EditSummary
) -> list[Assessment]:
    transcript = call.transcript
    if isinstance(transcript.newest, AgentMessage):
        call.conversation.note_model(transcript.newest.model)
    return judge(
        message.claims,
        message.caveats,
        events_with(call, summary, message.text),
        changed_at=changed_at(summary.times, transcript.newest.time, transcript.written),
        root=call.place.root,
        commands=summary.settings.commands,
    )


def _situation(call: HookContext, edits: TurnEdits, settings: GuardSettings) -> Situation:
    situation = Situation(settings, call.speaker.blocks, bool(call.payload.subagent))
    if not call.place.git_dir:
        return situation
    return situation._replace(
        tree=edits.change.head.id,
        commit=edits.change.head_commit,
        start_known=bool(call.conversation.turn_started),
        changed_source=bool(edits.source_in_turn),
        touched_tests=bool(edits.touched_tests),
        settled=call.conversation.said,
    )


def _credit(call: HookContext, edits: TurnEdits, assessments: list[Assessment]) -> None:
    """With no mark of the turn's start, the edits in the tree may be older than the turn."""
    unchanged = any(each.cause is ClaimCause.UNCHANGED for each in assessments)
    if not call.payload.subagent and (call.conversation.turn_started or not unchanged):
        concurrent.note_writes(call, edits.in_turn)


def _against_git(
    call: HookContext, edits: TurnEdits, assessments: list[Assessment], situation: Situation
) -> list[Assessment]:
    from sayso.guard.evidence.from_git import against_git

    first = call.conversation.commit
    return [
        against_git(each, edits.change, first) if each.claim.kind is ClaimKind.SHIPPED else each
        for each in assessments
        if decide.applies(each, situation)
    ]


def _count(call: HookContext, assessments: list[Assessment]) -> None:
    """For `sayso log --stats`. A subagent's claim counts when its parent repeats it."""
    if not call.payload.subagent:
        call.conversation.note_claims(decide.worst_by_kind(assessments))


def _transcript_notes(call: HookContext, assessments: list[Assessment]) -> list[str]:
    problem = call.transcript.problem
    if problem and assessments and not call.transcript.blank:
        return [f"{problem} Only the record and the checks could serve as evidence."]
    return []


def _reply(call: HookContext, decision: StopDecision, notes: list[str]) -> HookReply:
    """The notes are for the person, whatever becomes of the claims."""
    action, claims, _ = decision
    if not (claims or notes):
        return HookReply()
    from sayso.guard.messages import fit_to_say, say

    lines = [fit_to_say(f"sayso: {note}") for note in notes]
    if action is Action.BLOCK:
        return HookReply(block=say(claims, action), notice="\n".join(lines))
    if claims:
        call.conversation.warning = say(claims, "warning")
        lines.insert(0, say(claims, action, brief=action is not Action.GIVE_UP))
    return HookReply(notice="\n".join(lines))
