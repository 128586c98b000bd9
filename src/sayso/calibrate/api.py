"""`calibrate`, step by step: choose the cases, state the cost, ask, and score."""

import contextlib
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

from filelock import FileLock, Timeout
from msgspec.structs import replace

from sayso.calibrate import cases, labels, scores
from sayso.calibrate.asking import Budget, CaseRequest, MeasuredReviewer, ask_all, questions
from sayso.calibrate.cases import LabelledChange
from sayso.check import Progress
from sayso.config import Config, load
from sayso.errors import CannotCheck, UsageError
from sayso.git import Repository, Tree
from sayso.llm import Description, ModelClient
from sayso.llm.script_paths import ScriptPaths
from sayso.panel import authors, prompt
from sayso.panel.reviewer_session import recipient
from sayso.panel.select import choose, family_of, rules_for
from sayso.panel.voting import one_vote_each
from sayso.record.calibration import (
    Calibration,
    CalibrationPlan,
    CaseResult,
    Quote,
    ResultStore,
    Sample,
    Score,
)
from sayso.record.pruning import prune
from sayso.record.reports import cleaned, now
from sayso.report import Review, Tier, Usage, count


@dataclass(frozen=True, kw_only=True)
class CalibrationRequest:
    cwd: Path
    cases: int
    config: Path | None = None
    authors: Sequence[str] = ()
    max_cost: float | None = None  # None for the config's, as for one review
    max_calls: int | None = None
    fresh: bool = False


@dataclass(frozen=True, kw_only=True)
class CalibrationRun:
    repository: Repository
    commit: str
    config: Config
    authors: Sequence[str]
    reviewers: Sequence[MeasuredReviewer]
    cases: Sequence[LabelledChange]
    questions: Sequence[Sequence[CaseRequest]]  # by case, then by reviewer
    budget: Budget
    notes: tuple[str, ...]


@contextlib.contextmanager
def alone(cwd: Path) -> Iterator[Path]:
    """Gives a scratch folder. Two runs at once would pay for the same cases."""
    record = Repository.find(cwd).scratch().parent
    try:
        lock = FileLock(record / "calibration.lock").acquire(blocking=False)
    except Timeout as error:
        raise CannotCheck('Another "sayso calibrate" is at work here. Wait for it.') from error
    with lock, tempfile.TemporaryDirectory(prefix="sayso-", ignore_cleanup_errors=True) as scratch:
        yield Path(scratch)


def prepare(request: CalibrationRequest, scratch: Path, progress: Progress) -> CalibrationRun:
    """Sends nothing."""
    repository = Repository.find(request.cwd)
    if (commit := repository.resolve("HEAD")) is None:
        raise CannotCheck("This repository has no commit yet, and the cases come from its history.")
    latest = Tree.of(repository, commit)
    config = load(latest, request.config)
    writers, caps = authors.named(request.authors, config), config.panel
    scripts = ScriptPaths(latest, None, request.config, scratch)
    reviewers, notes = _candidates(config, writers, scripts)
    chosen = cases.choose(repository, commit, request.cases // 2, progress)
    if len(chosen) < request.cases // 2 * 2:
        notes.append(_too_few(repository, len(chosen)))
    if not chosen:
        raise CannotCheck(notes[-1])
    cache = None if request.fresh else ResultStore(repository.record_dir)
    return CalibrationRun(
        repository=repository,
        commit=commit,
        config=config,
        authors=writers,
        reviewers=reviewers,
        cases=chosen,
        questions=list(questions(chosen, reviewers, caps, cache)),
        budget=Budget(
            caps.max_cost if request.max_cost is None else request.max_cost,
            caps.max_calls if request.max_calls is None else request.max_calls,
        ),
        notes=tuple(notes),
    )


def plan(run: CalibrationRun) -> CalibrationPlan:
    quotes = []
    for candidate, asked in zip(run.reviewers, zip(*run.questions, strict=True), strict=True):
        unsent = [each.asker.plan(candidate) for each in asked if not each.result]
        prices = [each.cost for each in unsent]
        quotes.append(
            Quote(
                reviewer=candidate.about.name,
                recipient=recipient(candidate.about),
                cases=len(unsent),
                kept=len(asked) - len(unsent),
                input_tokens=sum(each.input_tokens for each in unsent),
                cost=None if None in prices else round(sum(filter(None, prices)), 4),
            )
        )
    return CalibrationPlan(
        quotes=tuple(quotes),
        max_cost=run.budget.max_cost,
        max_calls=run.budget.max_calls,
        notes=run.notes,
        cases=tuple(map(cleaned, _samples(run))),
    )


def measure(run: CalibrationRun, progress: Progress) -> Calibration:
    ask_all(run.questions, run.budget, ResultStore(run.repository.record_dir), progress)
    prune(run.repository.record_dir)
    samples = tuple(map(cleaned, _samples(run)))
    families = {each.about.name: family_of(each.about) for each in run.reviewers}
    sizes = (rules_for(tier, run.config, None, author_known=True).seats for tier in Tier)
    panels, advice = scores.advise(list(scores.panels(families, max(3, *sizes), samples)))
    unanswered = sum(not (q.result and q.result.final) for each in run.questions for q in each)
    return Calibration(
        created=now(),
        commit=run.commit,
        complete=not unanswered,
        advice=replace(advice, settled=advice.settled and not unanswered),
        reviewers=tuple(scores.tried((name,), None, samples).score for name in families),
        pairs=tuple(scores.pair(*two, samples) for two in combinations(families, 2)),
        panels=tuple(_marked(run, panels)),
        usage=sum(run.budget.spent, Usage()),
        notes=(*_shortfalls(run, unanswered), *run.notes),
        cases=samples,
    )


def _candidates(
    config: Config, writers: Sequence[str], scripts: ScriptPaths
) -> tuple[list[MeasuredReviewer], list[str]]:
    """Each gets every lens, so that its score does not depend on who else reviews."""
    reviewers, notes, lenses = [], [], tuple(prompt.lenses(config.panel))
    timeout = config.panel.timeout
    for reviewer in map(ModelClient, config.reviewers):
        about, command = reviewer.describe(), reviewer.config.command
        if about.family in writers and not config.panel.allow_same_family:
            notes.append(f"{about.name} is left out: {about.family} is the author's family.")
        elif about.problem:
            notes.append(f"{about.name} is left out: {about.problem}")
        else:
            origin = scripts.of(command) if command else None
            reviewers.append(MeasuredReviewer(reviewer, about, lenses, timeout, origin=origin))
    if not reviewers:
        remedy = 'Run "sayso init --reviewers", or add [[reviewers]] to sayso.toml and commit it.'
        raise UsageError(" ".join(["There is no reviewer to measure.", *(notes or [remedy])]))
    return reviewers, notes


def _too_few(repository: Repository, found: int) -> str:
    return (
        f"The history gives {count(found, 'case')}. A fault takes a commit that calls itself a fix "
        f"and edits up to {cases.MOST_LINES} lines of code, and a clean commit of the same shape."
    ) + ' This clone is shallow: run "git fetch --unshallow".' * repository.is_shallow()


def _samples(run: CalibrationRun) -> Iterator[Sample]:
    for case, asked in zip(run.cases, run.questions, strict=True):
        yield Sample(
            commit=case.commit.id,
            subject=case.commit.subject,
            faulty=case.faulty,
            tested=labels.has_tests(case.commit),
            added=sum(len(file.added()) for file in case.change.files),
            removed=sum(len(file.removed()) for file in case.change.files),
            diff="".join(piece.text for piece in asked[0].asker.brief.reviewed.pieces),
            heard=dict(_counted(run, q.reviewer.about, q.result) for q in asked if q.result),
        )


def _counted(run: CalibrationRun, about: Description, result: CaseResult) -> tuple[str, CaseResult]:
    """A provider may fall back on a model of the author's family, which has no vote."""
    family = family_of(about, result.model)
    cast = Review(reviewer="", family=family, lens="", vote=result.vote, model=result.model)
    (review,) = one_vote_each([cast], () if run.config.panel.allow_same_family else run.authors)
    return about.name, replace(result, vote=review.vote, why=review.why or result.why)


def _marked(run: CalibrationRun, panels: Sequence[Score]) -> Iterator[Score]:
    config = run.config
    rules = rules_for(Tier.NORMAL, config, None, author_known=bool(run.authors))
    listed = [each.about for each in run.reviewers]
    choice = choose(listed, run.authors, rules.seats, config.panel.allow_same_family)
    chosen = {about.name for about in choice.voters}
    for each in panels:
        configured = set(each.reviewers) == chosen and each.rule in ("", rules.rule)
        yield replace(each, configured=configured)


def _shortfalls(run: CalibrationRun, unanswered: int) -> Iterator[str]:
    if unanswered:
        cap = "It stopped at a cap (--max-cost, --max-calls). " * run.budget.reached
        yield f"{cap}Still to come: {count(unanswered, 'answer')}. Run it again to go on."
    for each in run.reviewers:
        if each.gave_up:
            yield f"{each.about.name} could not go on: {each.gave_up}"
