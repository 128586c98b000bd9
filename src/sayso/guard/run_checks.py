"""Claims that the transcript leaves open: an earlier report of this tree, or the checks now."""

from collections.abc import Set

from sayso import runners
from sayso.agents.model import Prompt, UnreadableTranscript
from sayso.agents.transcripts import newest_first
from sayso.config import Config
from sayso.errors import CannotCheck
from sayso.git import Change
from sayso.guard.budget import check_within
from sayso.guard.claims import Caveat, ClaimKind
from sayso.guard.config_cache import GuardSettings, policy_for
from sayso.guard.decide import BY_TESTS, StopResult, rests_on_tests
from sayso.guard.earlier import still_holds
from sayso.guard.edits import TurnEdits
from sayso.guard.events import HookContext
from sayso.guard.evidence import Assessment, ClaimCause, ClaimStatus, from_report
from sayso.guard.evidence.from_report import Checked
from sayso.guard.tampering import may_be_weakened, touched_tests
from sayso.guard.timings import ran_to_the_end
from sayso.mask import mask
from sayso.record.conversations import MAX_PROMPT_CHARS
from sayso.record.reports import Record
from sayso.report import Verdict


def verify(
    call: HookContext,
    work: TurnEdits,
    settings: GuardSettings,
    judgements: list[Assessment],
    owned: Set[Caveat],
) -> StopResult:
    change, policy = work.change, policy_for(call, work.change.base)
    _recover_prompts(call)
    pending = [each for each in judgements if _checks_can_settle(each, work, settings)]
    kinds = {each.claim.kind for each in pending}
    checked = _earlier(call, work, policy, kinds) if pending else None
    if pending and checked is None and settings.mode != "warn":
        checked = _run(call, work, policy, kinds)
    ruled = []
    for each in judgements:
        now = each
        if checked and each in pending:
            now = from_report.rule(each, checked, owned, settings.commands)
        if each in pending and each.standing is ClaimStatus.SUPPORTED:
            now = _doubted(now, work, checked)
        ruled.append(
            now if now.standing is ClaimStatus.SUPPORTED else _with_rerun(now, change, policy)
        )
    report = checked.report if checked else None
    if report is None:
        return StopResult(ruled)
    done = next((at for at, each in enumerate(ruled) if rests_on_tests(each)), None)
    wanted = report.tier in settings.review and work.source_in_turn and not call.payload.subagent
    if wanted and done is not None and report.verdict is Verdict.PASS and settings.mode != "warn":
        from sayso.guard.second_opinion import ask_the_panel

        (ruled[done],), notes = ask_the_panel(call, change, policy, ruled[done])
        return StopResult(ruled, notes)
    crashes = [check.summary for check in report.checks if check.name == "sayso"]
    return StopResult(ruled, (*from_report.left_to_a_person(report), *crashes))


def _checks_can_settle(judgement: Assessment, work: TurnEdits, settings: GuardSettings) -> bool:
    kind = judgement.claim.kind
    if judgement.standing is ClaimStatus.SUPPORTED:
        return rests_on_tests(judgement) and bool(settings.review or touched_tests(work.files))
    if judgement.cause is ClaimCause.OWNED_UP:
        return False
    if kind in (ClaimKind.LINT, ClaimKind.BUILD):
        return from_report.speaks_for(settings.commands[kind.value], judgement)
    # Tests show nothing of a conclusion that was reached without changing code.
    return kind in (ClaimKind.DONE, ClaimKind.TESTS) or (
        kind is ClaimKind.VERIFIED and bool(work.source_in_turn)
    )


def _earlier(
    call: HookContext, work: TurnEdits, policy: Config, kinds: Set[ClaimKind]
) -> Checked | None:
    """The newest full report of this tree. One from another base can only show a green run."""
    change = work.change
    report = next(
        filter(ran_to_the_end, Record.of(change.repository).reports(change.head.id)), None
    )
    if report is None or report.verdict not in (Verdict.PASS, Verdict.NEEDS_HUMAN):
        return None  # a failure is worth seeing again: the checks reuse it if nothing has changed
    ran = {check.name for check in report.checks}
    if any(kind.value not in ran for kind in kinds - set(BY_TESTS)):
        return None
    green = not any(cell.failed for cell in report.cells if cell.purpose == "everything")
    same = report.base == change.base.id
    applies = same or (green and not touched_tests(work.files))
    return Checked(report) if applies and still_holds(report, call, change, policy) else None


def _run(call: HookContext, work: TurnEdits, policy: Config, kinds: Set[ClaimKind]) -> Checked:
    call.clock.allow(policy.guard.budget)
    try:
        if work.has_source and not kinds.isdisjoint(BY_TESTS):
            return check_within(work.change, policy, call.clock.deadline)
        from sayso.guard.as_it_stands import observe

        return observe(work.change, policy, kinds, call.clock.deadline)
    except CannotCheck as error:
        return Checked(shortfall=str(error))
    except KeyboardInterrupt:
        return Checked(shortfall="The checks ran out of time, so nothing was checked.")


def _doubted(judgement: Assessment, work: TurnEdits, checked: Checked | None) -> Assessment:
    """A green run of edited tests, where the checks did not get to say what the edits hide."""
    if judgement.standing is not ClaimStatus.SUPPORTED or _judged_the_tests(checked):
        return judgement
    covered = checked.only if checked else ()
    touched = [file for file in touched_tests(work.files) if file.path not in covered]
    if (file := may_be_weakened(touched)) is None:
        return judgement
    reason = f"The run was green, but this change edits {file.old_path}, which it rests on."
    return judgement._replace(
        standing=ClaimStatus.UNSUPPORTED,
        cause=ClaimCause.PARTIAL,
        reason=reason,
        rerun="sayso check",
    )


def _judged_the_tests(checked: Checked | None) -> bool:
    report = checked.report if checked else None
    return bool(report and (ran_to_the_end(report) or report.verdict is Verdict.NEEDS_HUMAN))


def _with_rerun(judgement: Assessment, change: Change, policy: Config) -> Assessment:
    if judgement.rerun or judgement.claim.kind not in (ClaimKind.DONE, ClaimKind.TESTS):
        return judgement
    suites = runners.find_suites(change.head, policy.checks)[:3]
    commands = [f"(cd {s.root} && {s.command})" if s.root else s.command for s in suites]
    return judgement._replace(rerun="; ".join(commands))


def _recover_prompts(call: HookContext) -> None:
    """Where no prompt hook fires, the transcript still has what the user asked."""
    conversation = call.conversation
    if conversation.prompts:
        return
    try:
        prompts = [e.text for e in newest_first(conversation.transcript) if isinstance(e, Prompt)]
    except UnreadableTranscript:
        return
    for text in reversed(prompts):
        if not text.startswith("sayso:"):
            conversation.note_prompt(mask(text[: 2 * MAX_PROMPT_CHARS]))
