"""A stop, from what changed to the reply. A change starts the checks; words choose the answer."""

from sayso.agents.hooks import HookReply
from sayso.agents.model import AgentMessage
from sayso.errors import CannotCheck, UsageError
from sayso.guard import concurrent, decide, elsewhere, replies
from sayso.guard.claims import Claim, ClaimKind
from sayso.guard.config_cache import cached_settings
from sayso.guard.context import FinalMessage, HookContext
from sayso.guard.decide import Action, Situation
from sayso.guard.edits import EditSummary, TurnEdits, changed_at, events_with
from sayso.guard.evidence import Assessment, ClaimCause, judge
from sayso.guard.evidence.rules import Mentions
from sayso.guard.evidence.rules_mentions import KnownFiles
from sayso.guard.failing import failing_report


def judge_stop(call: HookContext, message: FinalMessage, *, unchanged: bool) -> HookReply:
    """`unchanged` says that no file of the agent's own checkout is newer than its judged tree."""
    first, *others = elsewhere.checkouts(call)
    about = {first: message} | dict.fromkeys(others, message.without_claims())
    return HookReply.joined(
        [
            _judge(call, text, unchanged=unchanged) if each is call else _judge_other(each, text)
            for each, text in about.items()
        ]
    )


def _judge_other(call: HookContext, message: FinalMessage) -> HookReply:
    """One that cannot be judged, as for a broken config, must not let the others through."""
    try:
        return _judge(call, message, unchanged=False)
    except (CannotCheck, UsageError) as error:
        from sayso.guard.messages import fit_to_say

        if (key := f"unchecked {type(error).__name__}") in call.conversation.said_once:
            return HookReply()
        call.conversation.note_settled([], [key])
        notice = f"{call.place.root}: sayso: nothing was checked. {error}"
        return HookReply(notice=fit_to_say(notice, replies.user_language(call, message.text)))


def _judge(call: HookContext, message: FinalMessage, *, unchanged: bool) -> HookReply:
    # With nothing new, the claims against the runs. Most are true, and end here.
    if quick := _without_hashing(call, unchanged):
        assessments = _against_runs(call, message.claims, message, quick)
        if decide.plainly_true(assessments) and not _may_leave_work_out(call, message):
            _count(call, assessments)
            return HookReply()

    # What changed since the tree that was judged last. The work counts as a claim of its own.
    edits = TurnEdits(call)
    situation, notes = _situation(call, edits, message), list[str]()
    claims = decide.claims(message.claims, situation)
    assessments = _against_runs(
        call, claims, message, edits.summary, edits if situation.tree else None
    )

    # The claims against git, and all that is open against the checks.
    if situation.tree:
        _credit(call, edits, assessments)
        assessments = _against_git(call, edits, assessments, situation)
        assessments = decide.unsettled(assessments + _left_out(call, edits, message), situation)
        if decide.needs_checks(assessments, situation):
            from sayso.guard.run_checks import verify

            assessments, notes = verify(call, edits, assessments, message, situation)
            call.conversation.note_settled(decide.cleared(assessments, situation))
    _count(call, assessments)

    # Decide, and reply.
    shared = bool(situation.tree) and concurrent.edits_at_once(call, edits.source_in_turn)
    decision = decide.decide(assessments, situation, other_writers=shared)
    call.conversation.note_settled(decision.settled, decision.once)
    if situation.tree and not call.payload.subagent:
        edits.note_judged(ends=decision.action is not Action.BLOCK)
    if situation.failing and not (situation.unjudged or decision.claims):
        notes = []  # they have been said
    return replies.reply(call, message, decision, notes + _transcript_notes(call, assessments))


def _without_hashing(call: HookContext, unchanged: bool) -> EditSummary | None:
    mine = call.conversation
    if not unchanged or mine.failed or failing_report(call.place.record, mine.judged):
        return None
    settings = cached_settings(call, mine.base)
    return settings and EditSummary(settings, times=[mine.last_edit], tree=mine.judged)


def _against_runs(
    call: HookContext,
    claims: list[Claim],
    message: FinalMessage,
    summary: EditSummary,
    edits: TurnEdits | None = None,
) -> list[Assessment]:
    transcript = call.transcript
    if isinstance(transcript.newest, AgentMessage):
        call.conversation.note_model(transcript.newest.model)
    return judge(
        claims,
        message.caveats,
        events_with(call, summary, message.text),
        changed_at=changed_at(summary.times, transcript.newest.time, transcript.written),
        root=call.place.root,
        commands=summary.settings.commands,
        is_elsewhere=call.is_in_another_checkout,
        mentions=_mentions(call, message, edits),
    )


def _mentions(call: HookContext, message: FinalMessage, edits: TurnEdits | None) -> Mentions:
    if call.transcript.problem:
        return Mentions()
    files, known = message.changed_files, KnownFiles()
    if files and edits:
        change = edits.change
        changed = [path for file in change.files for path in (file.old_path, file.path)]
        # With no mark of the start, what the agent has committed is already in the base.
        known = KnownFiles(changed, change.head.entries if call.conversation.turn_started else ())
    return Mentions(files, message.tools_used, known)


def _may_leave_work_out(call: HookContext, message: FinalMessage) -> bool:
    """A commit changes no file, so only git can tell what it lacks."""
    wrote = call.conversation.writes and not call.payload.subagent
    return bool(wrote and (message.commit or message.all_committed))


def _left_out(call: HookContext, edits: TurnEdits, message: FinalMessage) -> list[Assessment]:
    if not _may_leave_work_out(call, message):
        return []
    from sayso.guard.evidence.uncommitted import left_out

    return left_out(edits.change, edits.source, message.text, message.all_committed, message.commit)


def _situation(call: HookContext, edits: TurnEdits, message: FinalMessage) -> Situation:
    situation = Situation(edits.summary.settings, call.speaker.blocks, bool(call.payload.subagent))
    if not call.place.git_dir:
        return situation
    mine, tree = call.conversation, edits.change.head.id
    # One that changed nothing answers for a failing tree only if it calls the tests green.
    answers = edits.source or any(claim.kind is ClaimKind.TESTS for claim in message.claims)
    fails = answers and (mine.failed or failing_report(call.place.record, tree))
    return situation._replace(
        tree=tree,
        commit=edits.change.head_commit,
        start_known=bool(mine.turn_started),
        changed_source=bool(edits.source_in_turn or edits.unjudged),
        unjudged=bool(edits.unjudged),
        failing=bool(fails and (mine.writes or not concurrent.only_watched(call))),
        touched_tests=bool(edits.touched_tests),
        settled=[*mine.said, *mine.said_once],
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
        for each in decide.applicable(assessments, situation)
    ]


def _count(call: HookContext, assessments: list[Assessment]) -> None:
    """For `sayso log --stats`. A subagent's claim counts when its parent repeats it."""
    if not call.payload.subagent:
        call.conversation.note_claims(decide.worst_by_kind(assessments))


def _transcript_notes(call: HookContext, assessments: list[Assessment]) -> list[str]:
    problem = call.transcript.problem
    if problem and any(each.claim.quote for each in assessments) and not call.transcript.blank:
        return [f"{problem} Only the record and the checks could serve as evidence."]
    return []
