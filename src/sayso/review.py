"""`review`: the checks, then the panel, on a change or on documents."""

import contextlib
import dataclasses
import os
import tempfile
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from sayso.check import Progress, check_change
from sayso.checks.late_edits import with_late_edits
from sayso.checks.options import Options
from sayso.config import FILE_NAME, Config, load
from sayso.config.schema import RuleName
from sayso.errors import UsageError
from sayso.folders import state_folder
from sayso.git import Change, GitError, NotARepository, Repository, Tree
from sayso.llm import ModelClient
from sayso.llm.script_paths import ScriptPaths
from sayso.panel import authors, rounds
from sayso.panel.ask import Asker, run_no_code
from sayso.panel.prompt import Brief
from sayso.panel.repro_result import ReproResult
from sayso.panel.requirements import itemise
from sayso.panel.review_input import ChangeInput, DocumentsInput, ReviewInput
from sayso.panel.run import Panel, PanelResult, build_panel, run
from sayso.panel.select import TierRules, rules_for
from sayso.record.bindings import lasting_key
from sayso.record.conversations import Authorship, authorship
from sayso.record.decisions import Decisions, for_a_review, without_dismissed
from sayso.record.locks import locked
from sayso.record.reports import Record, key_of, new_report, now
from sayso.record.responses import ResponseStore
from sayso.report import (
    PANEL,
    Binding,
    Decision,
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


class NoReviewers(UsageError):
    pass


@dataclass(frozen=True, kw_only=True)
class ReviewOptions:
    checks: Options = field(default_factory=Options)  # `fresh` and `deadline` bind the panel too
    # Texts, each of one requirement or several. None: the user's prompts in the guard's record.
    requirements: Sequence[str] | None = None
    # Families, agents, models or "human". Empty: from the guard's record and the commits.
    authors: Sequence[str] = ()
    tier: Tier | None = None  # raises the tier, and never lowers it
    rule: RuleName | None = None
    blind: Collection[Tier] = ()  # tiers that get blind tests, where the config does not say
    keep_going: bool = False  # ask the panel even where the checks fail
    config: Path | None = None  # `--config`, beside which a reviewer's script may lie
    series: str | None = None  # names the earlier rounds; None for the branch
    # Told who receives the code and how it is billed, before anything is sent.
    announce: Callable[[str], None] = lambda _: None


@dataclass(frozen=True)
class ReviewJob:
    """What is to be reviewed, ready for the panel."""

    draft: Report  # the review's report, without the panel's part
    reviewed: ReviewInput
    config: Config
    options: ReviewOptions
    base: Tree | None  # None outside git
    checked: Report | None = None  # the checks' own report
    change: Change | None = None  # without it, none of the reviewers' tests is run
    started: float = field(default_factory=time.monotonic)

    @property
    def record(self) -> Record:
        return Record.of(self.base.repository) if self.base else Record(Path(state_folder()))

    @property
    def rules(self) -> TierRules:
        known = bool(self.draft.authors)
        return rules_for(self.draft.tier, self.config, self.options.rule, author_known=known)

    @property
    def blind(self) -> bool:
        """Whether a reviewer writes tests without seeing the change."""
        chosen: bool | None = getattr(self.config.tiers, self.draft.tier).blind
        return self.draft.tier in self.options.blind if chosen is None else chosen


def review_change(
    change: Change, config: Config, options: ReviewOptions, progress: Progress = lambda _: None
) -> Report:
    """Run the checks, then ask the panel. Raises `NoReviewers` if it needs one, and has none."""
    return review(prepare_change(change, config, options, progress), progress)


def review_documents(
    files: Sequence[Path], cwd: Path, options: ReviewOptions, progress: Progress
) -> Report:
    """A plan, an analysis or a conclusion. It needs no git, and has no checks."""
    return review(prepare_documents(files, cwd, options), progress)


def review_checked(
    change: Change, checked: Report, config: Config, target: Tree, options: ReviewOptions
) -> Report:
    """For CI, where another job ran the checks. Reviewers' scripts come from `target`."""
    writers = authors.named(options.authors, config) or authors.found(change, Authorship())
    draft = _draft(replace(checked, authors=writers), options)
    job = ReviewJob(draft, ChangeInput(change), config, options, target, checked)
    if job.blind:
        gap = NotChecked("blind acceptance tests", "this job holds keys, so it runs no code")
        job = dataclasses.replace(job, draft=replace(draft, not_checked=(*draft.not_checked, gap)))
    try:
        return review(job)
    except NoReviewers as error:
        # A person has to be able to settle the pull request that adds the first reviewers.
        checks = draft.checks + unverified(PANEL, str(error)).checks
        return replace(draft, checks=checks, verdict=worst(check.verdict for check in checks))


def prepare_change(
    change: Change, config: Config, options: ReviewOptions, progress: Progress
) -> ReviewJob:
    """Find who wrote the change and what they were asked for, and run the checks."""
    started, recorded = time.monotonic(), authorship(change)
    writers = authors.named(options.authors, config) or authors.found(change, recorded)
    for client in list(map(ModelClient, config.reviewers)):  # they load while the checks run
        if client.family() not in writers:
            client.warm_up()
    checks = dataclasses.replace(options.checks, tier=options.tier)
    checked = check_change(change, config, checks, progress)
    series = options.series or f"branch {change.repository.branch()}"
    draft = replace(for_a_review(checked), authors=writers, series=series)
    draft, reviewed = _draft(draft, options, recorded.prompts), ChangeInput(change)
    return ReviewJob(draft, reviewed, config, options, change.base, checked, change, started)


def prepare_documents(files: Sequence[Path], cwd: Path, options: ReviewOptions) -> ReviewJob:
    reviewed, base = DocumentsInput(files, cwd), _committed(cwd)
    if base is None and options.config is None and (cwd / FILE_NAME).exists():
        options = dataclasses.replace(options, config=cwd / FILE_NAME)
    config, head = load(base, options.config), lasting_key(reviewed.texts)
    draft = replace(
        new_report(None, Result()),
        head=head,
        compared=", ".join(reviewed.texts),
        files=len(reviewed.texts),
        tier_reason="an artifact",
        authors=authors.named(options.authors, config),
        series=options.series or f"artifact {lasting_key(str(cwd), sorted(reviewed.texts))}",
        # Folders outside git share one record, and each may have its own "./reviewer".
        binding=Binding(lasting_key(head, config, None if base else str(cwd))),
    )
    return ReviewJob(_draft(draft, options), reviewed, config, options, base)


def review(job: ReviewJob, progress: Progress = lambda _: None) -> Report:
    if job.draft.binding is None:  # the change is empty
        return job.draft
    with locked(
        job.record.folder, _question_key(job), "review", progress, job.options.checks.deadline
    ):
        report = _review(job, progress)
    return with_late_edits(report, job.change) if job.change else report


def preview(job: ReviewJob) -> Preview:
    """Who would be sent what, at about what price."""
    draft = job.draft
    empty = Preview(
        compared=draft.compared,
        tier=draft.tier,
        tier_reason=draft.tier_reason,
        rule=job.rules.rule,
        authors=draft.authors,
    )
    if unasked := _without_the_panel(job) if draft.binding else Result(draft.checks):
        why = unasked.checks[0].summary if unasked.checks else unasked.not_checked[0].why
        return replace(empty, why_not=why)
    with _panel(job) as (panel, asker):
        requests = list(map(asker.plan, panel.voters))
        gaps = [*job.reviewed.withheld, *panel.choice.left_out]
        if blind := _blind_tests(job):
            if blind.obstacle:
                gaps.append(blind.obstacle)
            elif writer := panel.test_writer():
                requests.append(writer.plan([blind.prompt()], reply_tokens=4000))
        return replace(
            empty,
            why_not=panel.choice.problem,
            files=tuple(piece.path for piece in job.reviewed.pieces),
            seats=tuple(requests),
            not_checked=tuple(gaps),
        )


def _review(job: ReviewJob, progress: Progress) -> Report:
    """What a person has settled, or the panel has, is not paid for again."""
    draft, decisions, blind = job.draft, Decisions(job.record), _blind_tests(job)
    # A pass that had no sandbox for its blind tests does not stand once there is one.
    rules = [job.rules, blind and [blind.obstacle]]
    # Where the checks ran again, so do the reviewers' tests. Their answers are cached.
    checked = [job.checked and job.checked.id, draft.checks, draft.findings]
    dismissed = sorted(decisions.dismissals().items())
    key = key_of(_question_key(job), rules, draft.authors, checked, dismissed)
    decision = None if job.options.checks.fresh else decisions.holding(draft)
    if earlier := _reusable(job, decision, key):
        return decisions.settled(replace(earlier, reused=True, compared=draft.compared))
    outcome = _skipped("a person has decided") if decision else _without_the_panel(job)
    panel = PanelResult(outcome) if outcome else _ask_the_panel(job, blind, progress)
    output = job.record.output(job.checked.id) if job.checked else ""
    report = decisions.applied(_report(job, panel))
    return job.record.save(report, key if panel.final else None, output)


def _reusable(job: ReviewJob, decision: Decision | None, key: str) -> Report | None:
    if decision:
        runs = job.record.reports(job.draft.head or "")
        if decided := [r for r in runs if (r.id, r.binding) == (decision.run, job.draft.binding)]:
            return decided[-1]  # its first copy
    return None if job.options.checks.fresh else job.record.reusable(key)


def _ask_the_panel(job: ReviewJob, blind: "BlindTests | None", progress: Progress) -> PanelResult:
    with _panel(job) as (panel, asker):
        progress(f"asking {', '.join(session.about.name for session in panel.voters)}")
        if panel.choice.problem:
            return PanelResult(unverified(PANEL, panel.choice.problem))
        return run(panel, asker, blind.run if blind else None)


def _draft(checked: Report, options: ReviewOptions, prompts: Sequence[str] = ()) -> Report:
    if options.tier and options.tier.rank > checked.tier.rank:
        checked = replace(checked, tier=options.tier, tier_reason="it was asked for")
    given = itemise(options.requirements or ())
    requirements = itemise(prompts) if options.requirements is None else given
    # Not the prompts: a person's decision must outlast their next one, such as "commit it".
    binding = checked.binding and Binding(checked.binding.work, lasting_key(given))
    return replace(checked, requirements=requirements, binding=binding, reused=False)


def _skipped(why: str) -> Result:
    return Result(not_checked=(NotChecked("the panel", why),))


def _without_the_panel(job: ReviewJob) -> Result | None:
    """The panel's part of the report, where no model is to be asked."""
    tier = job.rules.tier
    if job.draft.verdict is Verdict.FAIL and not job.options.keep_going:
        return _skipped("the checks fail, so no model was paid; --keep-going asks anyway")
    if job.rules.seats == 0:
        if job.rules.person or tier is Tier.HIGH:
            return result(PANEL, f"the {tier} tier asks for a person", floor=Verdict.NEEDS_HUMAN)
        return result(PANEL, f"the {tier} tier needs no model")
    if not job.config.reviewers:
        raise NoReviewers(
            f'This is {tier}-tier work, and no "reviewers" are configured. Run "sayso init", '
            'or add [[reviewers]] to sayso.toml in the base. "sayso check" needs none.'
        )
    return None


@contextlib.contextmanager
def _panel(job: ReviewJob) -> Iterator[tuple[Panel, Asker]]:
    draft, options, dismissals = job.draft, job.options, Decisions(job.record).dismissals()
    left_open = rounds.left_open(job.record.reports(), draft, job.reviewed.changed)
    brief = Brief(
        reviewed=job.reviewed,
        panel=job.config.panel,
        requirements=draft.requirements,
        checked=job.checked,
        earlier=[f for f in left_open if not without_dismissed(f, dismissals).dismissed],
    )
    asker = Asker(
        brief=brief,
        run_test=cache(partial(_run_test, job, job.change)) if job.change else run_no_code,
        dismissals=dismissals,
        cache=ResponseStore(job.record.folder, _question_key(job), options.checks.fresh),
    )
    with tempfile.TemporaryDirectory(prefix="sayso-", ignore_cleanup_errors=True) as scratch:
        scripts = ScriptPaths(job.base, job.change, options.config, Path(scratch))
        deadline, announce = options.checks.deadline, options.announce
        yield build_panel(job.config, job.rules, draft.authors, scripts, deadline, announce), asker


def _run_test(job: ReviewJob, change: Change, test: Repro, on_base: bool) -> ReproResult:
    # Loading the runners takes longer than all the rest of a review with no test in it.
    from sayso.panel.sandboxed import ReproRunner

    return ReproRunner(change, job.config.checks, job.options.checks.deadline).run(test, on_base)


def _blind_tests(job: ReviewJob) -> "BlindTests | None":
    if not (job.change and job.blind):
        return None
    from sayso.panel.blind import BlindTests
    from sayso.panel.sandboxed import ReproRunner

    checks, requirements = job.options.checks, job.draft.requirements
    about = key_of("blind", job.change.base.id, requirements)
    return BlindTests(
        runner=ReproRunner(job.change, job.config.checks, checks.deadline),
        requirements=requirements,
        cache=ResponseStore(job.record.folder, about, checks.fresh),
        dismissed=Decisions(job.record).dismissals().keys(),
    )


def _question_key(job: ReviewJob) -> str:
    """A key for what reviewers' answers depend on."""
    return key_of("review", job.draft.binding, job.draft.requirements)


def _report(job: ReviewJob, outcome: PanelResult) -> Report:
    draft, panel = job.draft, outcome.result
    findings = sorted(draft.findings + panel.findings, key=lambda f: f.verdict is Verdict.PASS)
    return replace(
        draft,
        id=os.urandom(4).hex(),
        created=now(),
        seconds=round(time.monotonic() - job.started, 2),
        verdict=worst([draft.verdict, *(check.verdict for check in panel.checks)]),
        checks=draft.checks + panel.checks,
        findings=tuple(findings),
        not_checked=panel.not_checked + draft.not_checked,
        reviews=outcome.reviews,
        rule=job.rules.rule if outcome.reviews else "",
        earlier=outcome.earlier,
        usage=outcome.usage,
    )


def _committed(cwd: Path) -> Tree | None:
    """The last commit's tree, whose config judges an artifact; None outside git."""
    try:
        repository = Repository.find(cwd)
    except (NotARepository, GitError):
        return None
    return Tree.of(repository, repository.resolve("HEAD"))
