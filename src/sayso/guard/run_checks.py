"""The checks at a stop: an earlier report of this tree, or a run within the time budget."""

import contextlib
import time
from collections.abc import Sequence, Set
from pathlib import Path

from sayso import runners
from sayso.agents.model import Prompt, UnreadableTranscript
from sayso.agents.transcripts import newest_first
from sayso.check import check_change, check_head, find_reusable
from sayso.checks.importers import test_files
from sayso.checks.options import Options
from sayso.config import Config
from sayso.errors import CannotCheck, UsageError
from sayso.git import Change, FileChange
from sayso.guard.claims import Caveat, ClaimKind
from sayso.guard.config_cache import config_for
from sayso.guard.context import HookContext
from sayso.guard.decide import BY_TESTS, SUPPORTED, Situation, rests_on_tests
from sayso.guard.edits import TurnEdits
from sayso.guard.evidence import Assessment, ClaimCause, from_report
from sayso.guard.evidence.from_report import Checked
from sayso.guard.evidence.history import opens_turn
from sayso.guard.selection import ALL, Timings, ran_to_the_end, rings, suite_seconds
from sayso.guard.tampering import doubted
from sayso.guard.watchdog import WORKING_SHARE
from sayso.record.reports import Record
from sayso.report import CellPurpose, Report, Verdict, count

# A run gets this share of the time left. The rest is for a failure: run again, and on the base.
SHARE = 0.7
_REFUSED = (Verdict.FAIL, Verdict.NEEDS_HUMAN)


def verify(
    call: HookContext,
    edits: TurnEdits,
    assessments: Sequence[Assessment],
    caveats: Set[Caveat],
    situation: Situation,
) -> tuple[list[Assessment], list[str]]:
    """The claims as the checks and the panel leave them, and notes for the person."""
    config, commands = config_for(call, edits.change.base), situation.settings.commands
    _recover_prompts(call)
    pending = [each for each in assessments if checks_can_settle(each, situation)]
    checked = check(call, edits, config, {each.claim.kind for each in pending})
    unjudged, ruled = unjudged_edits(edits.touched_tests, checked), {}
    for each in pending:
        now = from_report.rule(each, checked, caveats, commands)
        ruled[each] = doubted(now, unjudged) if rests_on_tests(now) else now
    settled = [_with_rerun(ruled.get(each, each), edits.change, config) for each in assessments]
    if wants_the_panel(settled, checked.report, situation):
        return _ask_the_panel(call, edits.change, config, settled)
    return settled, _notes(checked.report)


def check(call: HookContext, edits: TurnEdits, config: Config, kinds: Set[ClaimKind]) -> Checked:
    """A report that bears on these kinds of claim, if one is at hand or can be had."""
    if not kinds:
        return Checked()
    earlier = _earlier_report(edits, config, kinds)
    if earlier or config.guard.mode == "warn":
        return Checked(earlier)
    call.watchdog.allow(config.guard.budget)
    try:
        run = BudgetedRun(edits.change, config, call.watchdog.deadline)
        if edits.source and not kinds.isdisjoint(BY_TESTS):
            return run.of_change()
        return run.of_head(tests=ClaimKind.TESTS in kinds, lint=ClaimKind.LINT in kinds)
    except CannotCheck as error:
        return Checked(shortfall=str(error))
    except KeyboardInterrupt:
        return Checked(shortfall="The checks ran out of time, so nothing was checked.")


def checks_can_settle(assessment: Assessment, situation: Situation) -> bool:
    kind = assessment.claim.kind
    if assessment.standing is SUPPORTED:
        return rests_on_tests(assessment) and (situation.may_review or situation.touched_tests)
    if assessment.cause is ClaimCause.DISCLOSED:
        return False
    if kind in (ClaimKind.LINT, ClaimKind.BUILD):
        return from_report.speaks_for(situation.settings.commands[kind.value], assessment)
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
        return False  # a failure is worth seeing again: the checks reuse it if nothing has changed
    if not {kind.value for kind in kinds - set(BY_TESTS)} <= {c.name for c in report.checks}:
        return False
    red = any(cell.failed for cell in report.cells if cell.purpose == CellPurpose.EVERYTHING)
    return report.base == base or not (red or touched_tests)


def _earlier_report(edits: TurnEdits, config: Config, kinds: Set[ClaimKind]) -> Report | None:
    change, touched = edits.change, bool(edits.touched_tests)
    full = filter(ran_to_the_end, Record.of(change.repository).reports(change.head.id))
    newest = next(full, None)
    if newest and can_serve(newest, kinds, change.base.id, touched_tests=touched):
        return find_reusable([newest], change, config)
    return None


class BudgetedRun:
    """All the tests if they fit before the deadline, else the nearest."""

    def __init__(self, change: Change, config: Config, deadline: float) -> None:
        self._change, self._config, self._deadline = change, config, deadline
        self._timings = Timings(Record.of(change.repository))
        self._whole = self._timings.of(ALL)
        self._slow = (
            f"The whole suite does not fit the guard's budget of {config.guard.budget:g} s."
        )

    def of_change(self) -> Checked:
        total = len(test_files(self._change.head))
        known_to_fit = self._whole is not None and self._fits()
        latest, ran = (None, []) if known_to_fit else self._nearest_first(total)
        partial = f"A partial run: the nearest {len(ran):,} of {count(total, 'test file')}."
        if latest and latest.verdict in _REFUSED:
            return Checked(latest, tuple(ran), partial)
        if self._fits() and (report := self._run([])):
            return Checked(report)
        why = partial if ran else "No test ran to its end."
        return Checked(latest, tuple(ran), f"{self._slow} {why}")

    def of_head(self, *, tests: bool, lint: bool) -> Checked:
        """For a claim with no change behind it."""
        if tests and not self._fits():
            return Checked(shortfall=self._slow)
        report = check_head(self._change, self._config, self._deadline, tests=tests, lint=lint)
        finished = self._seconds() > 0
        if report.cells:
            self._timings.note([ALL], report.cells[0].seconds, finished=finished)
        return Checked(report, shortfall="" if finished else self._slow)

    def _nearest_first(self, total: int) -> tuple[Report | None, list[str]]:
        latest, ran = None, list[str]()
        for ring in rings(self._change, self._config):
            chosen = self._timings.fitting(ring, self._seconds(), (self._whole or 0) / total)
            if not chosen or (self._fits() and len(ran) + len(chosen) == total):
                continue
            if (report := self._run(chosen)) is None:
                break
            latest, ran = report, ran + chosen
            if report.verdict in _REFUSED or self._fits():  # the rest may well fit in one run
                break
        return latest, ran

    def _run(self, only: list[str]) -> Report | None:
        """None if the deadline left it with no verdict."""
        started, options = time.monotonic(), Options(deadline=self._deadline, only=tuple(only))
        report = check_change(self._change, self._config, options)
        finished = self._seconds() > 0
        if report.cells and not report.reused:
            spent = suite_seconds(report) or time.monotonic() - started
            self._timings.note(only or [ALL], spent, finished=finished)
        return report if finished or report.verdict is not Verdict.UNVERIFIED else None

    def _seconds(self) -> float:
        return (self._deadline - time.monotonic()) * SHARE

    def _fits(self) -> bool:
        return (self._whole or 0) < self._seconds()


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
    return reviewed, from_report.left_to_a_person(report)


def _notes(report: Report | None) -> list[str]:
    if report is None:
        return []
    crashes = [check.summary for check in report.checks if check.name == "sayso"]
    return from_report.left_to_a_person(report) + from_report.files_never_run(report) + crashes


def _with_rerun(assessment: Assessment, change: Change, config: Config) -> Assessment:
    if assessment.rerun or assessment.claim.kind not in (ClaimKind.DONE, ClaimKind.TESTS):
        return assessment
    suites = runners.find_suites(change.head, config.checks)[:3]
    commands = [f"(cd {s.root} && {s.command})" if s.root else s.command for s in suites]
    return assessment._replace(rerun="; ".join(commands))


def _recover_prompts(call: HookContext) -> None:
    """Where no prompt hook fires, the transcript still has what the user asked."""
    conversation = call.conversation
    if not conversation.prompts:
        with contextlib.suppress(UnreadableTranscript):
            prompts = [e for e in newest_first(conversation.transcript) if isinstance(e, Prompt)]
            for prompt in filter(opens_turn, reversed(prompts)):
                conversation.note_prompt(prompt.text)
