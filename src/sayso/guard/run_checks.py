"""The checks at a stop: an earlier report of this tree, or a run within the time budget."""

import contextlib
import time
from collections.abc import Sequence, Set
from pathlib import Path

from sayso import runners, shell
from sayso.agents.model import Prompt, UnreadableTranscript
from sayso.agents.transcripts import newest_first
from sayso.check import find_reusable
from sayso.checks.options import Options
from sayso.checks.regression.matrix import labelled
from sayso.config import Config
from sayso.errors import CannotCheck, UsageError
from sayso.git import Change, FileChange, between
from sayso.guard import disclosure, notes
from sayso.guard.background import Background
from sayso.guard.budget import BudgetedRun
from sayso.guard.claims import Caveat, ClaimKind
from sayso.guard.config_cache import config_for
from sayso.guard.context import FinalMessage, HookContext
from sayso.guard.decide import BY_TESTS, CONTRADICTED, SUPPORTED, Situation, rests_on_tests
from sayso.guard.edits import TurnEdits
from sayso.guard.evidence import Assessment, ClaimCause, from_report
from sayso.guard.evidence.from_report import Checked
from sayso.guard.evidence.history import opens_turn
from sayso.guard.failing import failing_report
from sayso.guard.own_runs import tests_left
from sayso.guard.selection import ran_to_the_end
from sayso.guard.tampering import doubted
from sayso.guard.watchdog import WORKING_SHARE
from sayso.record.decisions import Decisions
from sayso.record.reports import Record
from sayso.report import CellPurpose, GateStatus, Report, Verdict


def verify(
    call: HookContext,
    edits: TurnEdits,
    assessments: Sequence[Assessment],
    message: FinalMessage,
    situation: Situation,
) -> tuple[list[Assessment], list[str]]:
    """The claims as the checks and the panel leave them, and notes for the person."""
    config, commands = config_for(call, edits.change.base), situation.settings.commands
    _recover_prompts(call)
    pending = [each for each in assessments if checks_can_settle(each, situation)]
    kinds = {each.claim.kind for each in pending}
    # The panel asks for a pass of sayso's own, and a failure is cleared by nothing else.
    may_spare = situation.unjudged and not (situation.failing or situation.may_review)
    left = tests_left(call, edits, config, message.text) if may_spare else None
    checked = check(call, edits, config, kinds, left)
    unjudged, ruled = unjudged_edits(edits.touched_tests, checked), {}
    for each in pending:
        now = from_report.rule(each, checked, message.caveats, commands)
        ruled[each] = doubted(now, unjudged) if rests_on_tests(now) else now
    settled, report = [ruled.get(each, each) for each in assessments], checked.report
    remarks = notes.left_to_a_person(report) if report else []
    if _ended_early(checked) and all(ruled[each].standing is SUPPORTED for each in pending):
        remarks = [checked.shortfall]  # no claim's reason says it
    if wants_the_panel(settled, report, situation):
        settled, remarks = _ask_the_panel(call, edits.change, config, settled)
    if report:
        is_new = situation.start_known and not _failed_before(call, situation)
        settled = [disclosure.excused(each, message, report, is_new=is_new) for each in settled]
        settled += notes.never_exercised(report, situation.settled)
        settled += _stubs(call, message, report)
    _remember(call, checked, situation)
    return [_with_rerun(each, edits.change, config, report) for each in settled], remarks


def _ended_early(checked: Checked) -> bool:
    return bool(checked.shortfall) and not (checked.report or checked.goes_on)


def _failed_before(call: HookContext, situation: Situation) -> bool:
    """In an earlier turn. To have been blocked for a failure does not make it an old one."""
    if not (situation.failing and situation.unjudged):
        return situation.failing
    return bool(failing_report(call.place.record, call.conversation.judged))


def _stubs(call: HookContext, message: FinalMessage, report: Report) -> list[Assessment]:
    done = [claim for claim in message.claims if claim.kind is ClaimKind.DONE]
    if not done or Caveat.UNVERIFIED in message.caveats:
        return []
    said = "\n".join([message.text, *call.conversation.prompts[-1:]])
    return from_report.new_stubs(done[0], report, said)


def _remember(call: HookContext, checked: Checked, situation: Situation) -> None:
    mine, report = call.conversation, checked.report
    if checked.goes_on or situation.calls_for_checks:
        mine.awaited = situation.tree if checked.goes_on else ""
    again = f"again {situation.tree}"
    if situation.unjudged and _ended_early(checked) and again not in mine.said:
        mine.awaited = situation.tree  # so that the next stop tries once more
        mine.note_settled([again])
    if report and situation.calls_for_checks:
        mine.failed = report.verdict is Verdict.FAIL


def check(
    call: HookContext,
    edits: TurnEdits,
    config: Config,
    kinds: Set[ClaimKind],
    left: list[str] | None,
) -> Checked:
    """A report that bears on these kinds of claim. `left` is the tests to run, or None for all."""
    if not kinds:
        return Checked()
    earlier = _failing_report(edits.change, config) or _earlier_report(edits, config, kinds)
    if earlier or config.guard.mode == "warn":
        return Checked(earlier)
    call.watchdog.allow(config.guard.budget)
    try:
        return _run(call, edits, config, kinds, left)
    except CannotCheck as error:
        return Checked(shortfall=str(error))
    except KeyboardInterrupt:
        return Checked(shortfall="The checks ran out of time, so nothing was checked.")


def _run(
    call: HookContext,
    edits: TurnEdits,
    config: Config,
    kinds: Set[ClaimKind],
    left: list[str] | None,
) -> Checked:
    change, background = edits.change, Background(call.place)

    def whole(deadline: float) -> Report | None:
        if not background.has(change):
            background.start(change, edits.hashed, call.config_file)
        return background.result(deadline)

    run = BudgetedRun(change, config, call.watchdog.deadline, whole)
    if not edits.source or kinds.isdisjoint(BY_TESTS):
        return run.of_head(tests=ClaimKind.TESTS in kinds, lint=ClaimKind.LINT in kinds)
    if background.has(change):
        return run.in_background()
    background.cancel()
    return run.of_change() if left is None else run.beside_own_run(left)


def checks_can_settle(assessment: Assessment, situation: Situation) -> bool:
    kind = assessment.claim.kind
    if not assessment.is_about_tree:
        return False
    if situation.calls_for_checks and kind in (ClaimKind.DONE, ClaimKind.TESTS):
        return True
    if assessment.standing is SUPPORTED:
        return rests_on_tests(assessment) and (situation.may_review or situation.touched_tests)
    if assessment.cause is ClaimCause.DISCLOSED or assessment.standing is CONTRADICTED:
        return False
    if kind in (ClaimKind.LINT, ClaimKind.BUILD):
        command = situation.settings.commands[kind.value]
        return situation.unjudged or from_report.speaks_for(command, assessment)
    # Tests show nothing of a conclusion that was reached without changing code.
    return situation.changed_source if kind is ClaimKind.VERIFIED else kind in BY_TESTS


def unjudged_edits(touched_tests: list[FileChange], checked: Checked) -> list[FileChange]:
    """The edited tests for which the checks did not get to say what the edit hides."""
    report = checked.report
    if report and (ran_to_the_end(report) or report.verdict is Verdict.NEEDS_HUMAN):
        return []
    return [file for file in touched_tests if file.path not in checked.only]


def can_serve(report: Report, kinds: Set[ClaimKind], base: str, *, touched_tests: bool) -> bool:
    """Whether a full report of this tree answers. One from another base shows only a green run."""
    if report.verdict not in (Verdict.PASS, Verdict.NEEDS_HUMAN):
        return False
    named = {check.name for check in report.checks}
    if report.base != base and not {kind.value for kind in kinds - set(BY_TESTS)} <= named:
        return False
    red = any(cell.failed for cell in report.cells if cell.purpose == CellPurpose.EVERYTHING)
    excused = any(gate.status is GateStatus.BROKEN_BEFORE for gate in report.gates)
    return report.base == base or not (red or excused or touched_tests)


def _failing_report(change: Change, config: Config) -> Report | None:
    """Unless a person has overruled it, or the checks would now run on other inputs."""
    record = Record.of(change.repository)
    if not (id := failing_report(str(record.folder), change.head.id)):
        return None
    report = Decisions(record).settled(record.find(id))
    holds = report.reviews or find_reusable([report], change, config)
    return report if holds and report.verdict is Verdict.FAIL else None


def _earlier_report(edits: TurnEdits, config: Config, kinds: Set[ClaimKind]) -> Report | None:
    change, touched = edits.change, bool(edits.touched_tests)
    full = filter(ran_to_the_end, Record.of(change.repository).reports(change.head.id))
    newest = next(full, None)
    if newest and can_serve(newest, kinds, change.base.id, touched_tests=touched):
        return find_reusable([newest], change, config) if _covers(newest, edits) else None
    return None


def _covers(report: Report, edits: TurnEdits) -> bool:
    """Gates and pages are chosen by the change, and a commit takes files out of that."""
    repository = edits.change.repository
    if report.base == edits.change.base.id or not edits.unjudged:
        return True
    if not (report.base and repository.resolve(report.base, "tree")):
        return False
    seen = {file.path for file in between(repository, report.base, edits.change.head.id).files}
    return all(file.path in seen for file in edits.source)


def wants_the_panel(
    assessments: Sequence[Assessment], report: Report | None, situation: Situation
) -> bool:
    if report is None or report.verdict is not Verdict.PASS or situation.settings.mode == "warn":
        return False
    wanted = situation.may_review and report.tier in situation.settings.review
    return wanted and any(map(rests_on_tests, assessments))


def _ask_the_panel(
    call: HookContext, change: Change, config: Config, assessments: list[Assessment]
) -> tuple[list[Assessment], list[str]]:
    """The panel has its own time, `panel.timeout`, on top of the budget."""
    from sayso.review import ReviewOptions, review_change

    call.save()  # the panel reads the authors and the prompts from the record
    watchdog = call.watchdog
    watchdog.allow((time.monotonic() - watchdog.started + config.panel.timeout) / WORKING_SHARE)
    config_file = Path(call.config_file) if call.config_file else None
    options = ReviewOptions(checks=Options(deadline=watchdog.deadline), config=config_file)
    try:
        report = review_change(change, config, options)
    except (CannotCheck, UsageError) as error:
        return assessments, [f"guard.review asks for a review, which did not run. {error}"]
    green = next(filter(rests_on_tests, assessments))
    reviewed = [from_report.reviewed(green, report) if a is green else a for a in assessments]
    return reviewed, notes.left_to_a_person(report)


def _with_rerun(
    assessment: Assessment, change: Change, config: Config, report: Report | None
) -> Assessment:
    """What fails, if the report says so; else every suite."""
    if assessment.rerun or assessment.standing is SUPPORTED or not assessment.is_about_tree:
        return assessment
    suites = labelled(runners.find_suites(change.head, config.checks))
    places = [(suite.root, suite.command) for suite in suites.values()]
    if report and assessment.rests_on_a_failing_report:
        red = {cell.suite for cell in report.cells if cell.failed and cell.code == "new"}
        places = [(suite.root, suite.command) for label, suite in suites.items() if label in red]
        places += [(g.folder, g.title) for g in report.gates if g.status is GateStatus.BROKEN]
        places = places or [("", "sayso review" if report.reviews else "sayso check")]
    elif assessment.gap or assessment.claim.kind not in (ClaimKind.DONE, ClaimKind.TESTS):
        return assessment
    commands = [f"(cd {shell.quote(at)} && {line})" if at else line for at, line in places[:3]]
    return assessment._replace(rerun="; ".join(commands))


def _recover_prompts(call: HookContext) -> None:
    """Where no prompt hook fires, the transcript still has what the user asked."""
    conversation = call.conversation
    if not conversation.prompts:
        with contextlib.suppress(UnreadableTranscript):
            prompts = [e for e in newest_first(conversation.transcript) if isinstance(e, Prompt)]
            for prompt in filter(opens_turn, reversed(prompts)):
                conversation.note_prompt(prompt.text)
