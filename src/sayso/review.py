"""`review`: the checks, then the panel, on a change or on documents."""

import contextlib
import dataclasses
import os
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from sayso import config
from sayso.check import Progress, check_change
from sayso.checks.late_edits import with_late_edits
from sayso.config import Config
from sayso.errors import UsageError
from sayso.folders import state_folder
from sayso.git import Change, GitError, NotARepository, Repository, Tree
from sayso.llm.script_paths import ScriptPaths
from sayso.panel import authors, rounds
from sayso.panel.ask import Asker
from sayso.panel.options import ReviewOptions
from sayso.panel.preview import sending, sending_blind
from sayso.panel.prompt import Brief
from sayso.panel.repro_result import ReproResult
from sayso.panel.requirements import itemise
from sayso.panel.review_input import ChangeInput, DocumentsInput, ReviewInput
from sayso.panel.run import Panel, PanelResult, PanelRun, convene, warm_up
from sayso.panel.select import TierRules, terms_for
from sayso.record.bindings import lasting_key
from sayso.record.conversations import authorship
from sayso.record.decisions import Decisions, for_a_review, without_dismissed
from sayso.record.locks import locked
from sayso.record.reports import Record, key_of, new_report, now
from sayso.record.responses import ResponseStore
from sayso.report import (
    PANEL,
    Binding,
    NotChecked,
    Preview,
    Report,
    Repro,
    Result,
    Tier,
    Verdict,
    result,
    unverified,
    worst,
)

if TYPE_CHECKING:
    from sayso.panel.blind import BlindTests


@dataclass(frozen=True, kw_only=True)
class ReviewJob:
    """What is to be reviewed, ready for the panel."""

    draft: Report  # the review's report, without the panel's part
    checked: Report | None  # the checks' own
    material: ReviewInput
    policy: Config
    options: ReviewOptions
    record: Record
    base: Tree | None
    change: Change | None = None
    started: float

    @property
    def terms(self) -> TierRules:
        known = bool(self.draft.authors)
        return terms_for(self.draft.tier, self.policy, self.options.rule, author_known=known)

    @property
    def blind(self) -> bool:
        """Whether a reviewer writes tests without seeing the change."""
        chosen: bool | None = getattr(self.policy.tiers, self.draft.tier).blind
        return self.draft.tier in self.options.blind if chosen is None else chosen


def review_change(
    change: Change, policy: Config, options: ReviewOptions, progress: Progress = lambda _: None
) -> Report:
    """Raises `UsageError` where the change needs a reviewer, and none is configured."""
    return review(checked_change(change, policy, options, progress), progress)


def checked_change(
    change: Change, policy: Config, options: ReviewOptions, progress: Progress
) -> ReviewJob:
    """Find who wrote the change and what they were asked for, and run the checks."""
    started, recorded = time.monotonic(), authorship(change)
    writers = authors.named(options.authors, policy) or authors.found(change, recorded)
    warm_up(policy, writers)
    checked = check_change(
        change, policy, dataclasses.replace(options.checks, tier=options.tier), progress
    )
    draft = replace(
        for_a_review(checked),
        authors=writers,
        series=options.series or f"branch {change.repository.branch()}",
    )
    return ReviewJob(
        draft=_opened(draft, options, recorded.prompts),
        checked=checked,
        material=ChangeInput(change),
        policy=policy,
        options=options,
        record=Record.of(change.repository),
        base=change.base,
        change=change,
        started=started,
    )


def documents(files: Sequence[Path], cwd: Path, options: ReviewOptions) -> ReviewJob:
    """A plan, an analysis or a conclusion. It needs no git, and has no checks."""
    started, material, base = time.monotonic(), DocumentsInput(files, cwd), _committed(cwd)
    if base is None and options.config is None and (cwd / config.FILE_NAME).exists():
        options = dataclasses.replace(options, config=cwd / config.FILE_NAME)
    policy, head = config.load(base, options.config), lasting_key(material.texts)
    draft = replace(
        new_report(None, Result()),
        head=head,
        compared=", ".join(material.texts),
        files=len(material.texts),
        tier_reason="an artifact",
        authors=authors.named(options.authors, policy),
        series=options.series or f"artifact {lasting_key(str(cwd), sorted(material.texts))}",
        # Folders outside git share one record, and each may have its own "./reviewer".
        binding=Binding(lasting_key(head, policy, None if base else str(cwd))),
    )
    return ReviewJob(
        draft=_opened(draft, options),
        checked=None,
        material=material,
        policy=policy,
        options=options,
        record=Record.of(base.repository) if base else Record(Path(state_folder())),
        base=base,
        started=started,
    )


def review(work: ReviewJob, progress: Progress = lambda _: None) -> Report:
    if work.draft.binding is None:  # the change is empty
        return work.draft
    with locked(work.record.folder, _told(work), "review", progress, work.options.checks.deadline):
        report = _review(work, progress)
    return with_late_edits(report, work.change) if work.change else report


def _review(work: ReviewJob, progress: Progress) -> Report:
    draft, record, decisions = work.draft, work.record, Decisions(work.record)
    # What a person has settled, or the panel has, is not paid for again.
    decision, dismissed = decisions.holding(draft), sorted(decisions.dismissals().items())
    exam = _exam(work)
    # A pass that had no sandbox for its blind tests does not stand once there is one.
    terms = [work.terms, exam and [exam.obstacle]]
    # Where the checks ran again, so do the reviewers' tests. Their answers are kept.
    checked = [work.checked and work.checked.id, draft.checks, draft.findings]
    key = key_of(_told(work), terms, draft.authors, checked, dismissed)
    if not work.options.checks.fresh:
        runs = record.reports(draft.head or "") if decision else ()
        decided = [
            r for r in runs if decision and (r.id, r.binding) == (decision.run, draft.binding)
        ]
        earlier = decided[-1] if decided else record.reusable(key)  # its first copy
        if earlier:
            return decisions.settled(replace(earlier, reused=True, compared=draft.compared))
    if decision and not work.options.checks.fresh:
        outcome = PanelResult(
            Result(not_checked=(NotChecked("the panel", "a person has decided"),))
        )
    elif unasked := _without_the_panel(work):
        outcome = PanelResult(unasked)
    else:
        with _convened(work) as (panel, hearing):
            progress(f"asking {', '.join(seat.about.name for seat in panel.seats)}")
            if panel.seating.problem:
                outcome = PanelResult(unverified(PANEL, panel.seating.problem))
            else:
                outcome = PanelRun(panel, hearing, work.options.announce).hold(exam)
    report = decisions.applied(_closed(work, outcome))
    output = record.output(work.checked.id) if work.checked else ""
    return record.save(report, key if outcome.whole else None, output)


def preview(work: ReviewJob) -> Preview:
    """Who would be sent what, at about what price."""
    draft = work.draft
    empty = Preview(
        compared=draft.compared,
        tier=draft.tier,
        tier_reason=draft.tier_reason,
        rule=work.terms.rule,
        authors=draft.authors,
    )
    if unasked := _without_the_panel(work) if draft.binding else Result(draft.checks):
        why = unasked.checks[0].summary if unasked.checks else unasked.not_checked[0].why
        return replace(empty, why_not=why)
    with _convened(work) as (panel, hearing):
        exam, seats = _exam(work), [sending(seat, hearing) for seat in panel.seats]
        if exam and not exam.obstacle and (writer := panel.test_writer()):
            seats.append(sending_blind(writer, exam.prompt()))
        unheld = [exam.obstacle] if exam and exam.obstacle else []
        return replace(
            empty,
            why_not=panel.seating.problem,
            files=tuple(piece.path for piece in work.material.pieces),
            seats=tuple(seats),
            not_checked=(*work.material.withheld, *panel.seating.left_out, *unheld),
        )


def at_least(tier: Tier | None, report: Report) -> Report:
    """A tier that is asked for raises the report's, and never lowers it."""
    if tier and tier.rank > report.tier.rank:
        return replace(report, tier=tier, tier_reason="it was asked for")
    return report


def _opened(checked: Report, options: ReviewOptions, prompts: Sequence[str] = ()) -> Report:
    given, checked = itemise(options.requirements or ()), at_least(options.tier, checked)
    requirements = itemise(prompts) if options.requirements is None else given
    # Not the prompts: a person's decision must outlast their next one, such as "commit it".
    binding = checked.binding and Binding(checked.binding.work, lasting_key(given))
    return replace(checked, requirements=requirements, binding=binding, reused=False)


def _without_the_panel(work: ReviewJob) -> Result | None:
    """The panel's part of the report, where no model is to be asked."""
    terms = work.terms
    if work.draft.verdict is Verdict.FAIL and not work.options.keep_going:
        why = "the checks fail, so no model was paid; --keep-going asks anyway"
        return Result(not_checked=(NotChecked("the panel", why),))
    if terms.seats == 0:
        if terms.person or terms.tier is Tier.HIGH:
            return result(
                PANEL, f"the {terms.tier} tier asks for a person", floor=Verdict.NEEDS_HUMAN
            )
        return result(PANEL, f"the {terms.tier} tier needs no model")
    if not work.policy.reviewers:
        raise UsageError(
            f'This is {terms.tier}-tier work, and no "reviewers" are configured. Run "sayso init", '
            'or add [[reviewers]] to sayso.toml in the base. "sayso check" needs none.'
        )
    return None


@contextlib.contextmanager
def _convened(work: ReviewJob) -> Iterator[tuple[Panel, Asker]]:
    draft, options, dismissals = work.draft, work.options, Decisions(work.record).dismissals()
    deadline = options.checks.deadline
    left_open = rounds.left_open(work.record.reports(), draft, work.material.changed)
    brief = Brief(
        material=work.material,
        panel=work.policy.panel,
        requirements=draft.requirements,
        checked=work.checked,
        earlier=[f for f in left_open if not without_dismissed(f, dismissals).dismissed],
    )
    hearing = Asker(
        brief=brief,
        run_test=cache(partial(_run_test, work, work.change)) if work.change else None,
        dismissals=dismissals,
        kept=ResponseStore(work.record.folder, _told(work), options.checks.fresh),
    )
    with tempfile.TemporaryDirectory(prefix="sayso-", ignore_cleanup_errors=True) as scratch:
        origins = ScriptPaths(work.base, work.change, options.config, Path(scratch))
        yield convene(work.policy, work.terms, draft.authors, origins, deadline), hearing


def _run_test(work: ReviewJob, change: Change, test: Repro, on_base: bool) -> ReproResult:
    # Loading the runners takes longer than all the rest of a review with no test in it.
    from sayso.panel.sandboxed import ReproRunner

    trials = ReproRunner(change, work.policy.checks, work.options.checks.deadline)
    return trials.run(test, on_base=on_base)


def _exam(work: ReviewJob) -> "BlindTests | None":
    if not (work.change and work.blind):
        return None
    from sayso.panel.blind import BlindTests
    from sayso.panel.sandboxed import ReproRunner

    checks, requirements = work.options.checks, work.draft.requirements
    about = key_of("blind", work.change.base.id, requirements)
    return BlindTests(
        trials=ReproRunner(work.change, work.policy.checks, checks.deadline),
        requirements=requirements,
        kept=ResponseStore(work.record.folder, about, checks.fresh),
        dismissed=Decisions(work.record).dismissals().keys(),
    )


def _told(work: ReviewJob) -> str:
    """A key for what reviewers' answers depend on."""
    return key_of("review", work.draft.binding, work.draft.requirements)


def _closed(work: ReviewJob, outcome: PanelResult) -> Report:
    draft, panel = work.draft, outcome.result
    findings = sorted(draft.findings + panel.findings, key=lambda f: f.verdict is Verdict.PASS)
    return replace(
        draft,
        id=os.urandom(4).hex(),
        created=now(),
        seconds=round(time.monotonic() - work.started, 2),
        verdict=worst([draft.verdict, *(check.verdict for check in panel.checks)]),
        checks=draft.checks + panel.checks,
        findings=tuple(findings),
        not_checked=panel.not_checked + draft.not_checked,
        reviews=outcome.reviews,
        rule=work.terms.rule if outcome.reviews else "",
        earlier=outcome.earlier,
        usage=outcome.usage,
    )


def _committed(cwd: Path) -> Tree | None:
    """The last commit's tree, whose policy judges an artifact; None outside git."""
    try:
        repository = Repository.find(cwd)
    except (NotARepository, GitError):
        return None
    return Tree.of(repository, repository.resolve("HEAD"))
