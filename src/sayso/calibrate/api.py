"""`calibrate`, step by step: choose the cases, state the cost, ask, and score."""

import contextlib
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

from filelock import FileLock, Timeout
from msgspec.structs import replace

from sayso import config
from sayso.calibrate import cases, labels, scores
from sayso.calibrate.advice import advise
from sayso.calibrate.asking import Budget, CaseRequest, MeasuredReviewer, ask_all, questions
from sayso.calibrate.cases import LabelledChange
from sayso.check import Progress
from sayso.config import Config
from sayso.errors import CannotCheck, UsageError
from sayso.git import Repository, Tree
from sayso.llm import ModelClient, families
from sayso.llm.script_paths import ScriptPaths
from sayso.panel import authors, prompt
from sayso.panel.preview import sending
from sayso.panel.run import recipient
from sayso.panel.select import family_of, seat, terms_for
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
    max_cost: float | None = None  # None for the policy's, as for one review
    max_calls: int | None = None
    fresh: bool = False


@dataclass(frozen=True, kw_only=True)
class CalibrationRun:
    repository: Repository
    commit: str
    policy: Config
    authors: Sequence[str]
    seats: Sequence[MeasuredReviewer]
    cases: Sequence[LabelledChange]
    questions: Sequence[Sequence[CaseRequest]]  # by case, then by seat
    purse: Budget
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
    policy = config.load(latest, request.config)
    writers, caps = authors.named(request.authors, policy), policy.panel
    seats, notes = _candidates(policy, writers, ScriptPaths(latest, None, request.config, scratch))
    chosen = cases.choose(repository, commit, request.cases // 2, progress)
    if len(chosen) < request.cases // 2 * 2:
        notes.append(_too_few(repository, len(chosen)))
    if not chosen:
        raise CannotCheck(notes[-1])
    kept = None if request.fresh else ResultStore(repository.record_dir)
    return CalibrationRun(
        repository=repository,
        commit=commit,
        policy=policy,
        authors=writers,
        seats=seats,
        cases=chosen,
        questions=list(questions(chosen, seats, caps, kept)),
        purse=Budget(
            caps.max_cost if request.max_cost is None else request.max_cost,
            caps.max_calls if request.max_calls is None else request.max_calls,
        ),
        notes=tuple(notes),
    )


def plan(study: CalibrationRun) -> CalibrationPlan:
    quotes = []
    for candidate, asked in zip(study.seats, zip(*study.questions, strict=True), strict=True):
        unsent = [sending(candidate, each.hearing) for each in asked if not each.heard]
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
        max_cost=study.purse.max_cost,
        max_calls=study.purse.max_calls,
        notes=study.notes,
        cases=_samples(study),
    )


def measure(study: CalibrationRun, progress: Progress) -> Calibration:
    ask_all(study.questions, study.purse, ResultStore(study.repository.record_dir), progress)
    prune(study.repository.record_dir)
    samples, names = _samples(study), [each.about.name for each in study.seats]
    # Panels are compared on the cases that all have seen, which one dropout must not wipe out.
    seen = {name: len(scores.answered([name], samples)) for name in names}
    able = {
        name: family_of(each.about)
        for name, each in zip(names, study.seats, strict=True)
        if 2 * seen[name] > max(seen.values())
    }
    sizes = (terms_for(tier, study.policy, None, author_known=True).seats for tier in Tier)
    panels, advice = advise(list(scores.panels(able, max(3, *sizes), samples)))
    unanswered = sum(not (q.heard and q.heard.final) for each in study.questions for q in each)
    return Calibration(
        created=now(),
        commit=study.commit,
        complete=not unanswered,
        advice=replace(advice, settled=advice.settled and not unanswered),
        reviewers=tuple(scores.tried((name,), None, samples).score for name in names),
        pairs=tuple(scores.pair(one, other, samples) for one, other in combinations(names, 2)),
        panels=tuple(_marked(study, panels)),
        usage=sum(study.purse.spent, Usage()),
        notes=(*_shortfalls(study, unanswered), *study.notes),
        cases=samples,
    )


def _candidates(
    policy: Config, writers: Sequence[str], origins: ScriptPaths
) -> tuple[list[MeasuredReviewer], list[str]]:
    """Each gets every lens, so that its score does not depend on who sits beside it."""
    seats, notes, lenses = [], [], tuple(prompt.lenses(policy.panel))
    for reviewer in map(ModelClient, policy.reviewers):
        about, command = reviewer.describe(), reviewer.config.command
        if about.family in writers and not policy.panel.allow_same_family:
            notes.append(f"{about.name} is left out: {about.family} is the author's family.")
        elif about.problem:
            notes.append(f"{about.name} is left out: {about.problem}")
        else:
            origin = origins.of(command) if command else None
            seats.append(
                MeasuredReviewer(reviewer, about, lenses, policy.panel.timeout, None, origin)
            )
    if not seats:
        remedy = 'Run "sayso init --reviewers", or add [[reviewers]] to sayso.toml and commit it.'
        raise UsageError(" ".join(["There is no reviewer to measure.", *(notes or [remedy])]))
    return seats, notes


def _too_few(repository: Repository, found: int) -> str:
    said = (
        f"The history gives {count(found, 'case')}. A fault takes a commit that calls itself a fix "
        f"and edits up to {cases.MOST_LINES} lines of code, and a clean commit of the same shape."
    )
    return said + ' This clone is shallow: run "git fetch --unshallow".' * repository.is_shallow()


def _samples(study: CalibrationRun) -> tuple[Sample, ...]:
    return tuple(
        cleaned(
            Sample(
                commit=case.commit.id,
                subject=case.commit.subject,
                faulty=case.faulty,
                tested=labels.has_tests(case.commit),
                added=sum(len(file.added()) for file in case.change.files),
                removed=sum(len(file.removed()) for file in case.change.files),
                diff="".join(piece.text for piece in asked[0].hearing.brief.material.pieces),
                heard={q.seat.about.name: _counted(study, q, q.heard) for q in asked if q.heard},
            )
        )
        for case, asked in zip(study.cases, study.questions, strict=True)
    )


def _counted(study: CalibrationRun, question: CaseRequest, heard: CaseResult) -> CaseResult:
    """A provider may fall back on a model of the author's family, which has no vote."""
    family = families.of_model(heard.model) or family_of(question.seat.about)
    cast = Review(reviewer="", family=family, lens="", vote=heard.vote, model=heard.model)
    (review,) = one_vote_each([cast], () if study.policy.panel.allow_same_family else study.authors)
    return replace(heard, vote=review.vote, why=review.why or heard.why)


def _marked(study: CalibrationRun, panels: Sequence[Score]) -> Iterator[Score]:
    policy = study.policy
    terms = terms_for(Tier.NORMAL, policy, None, author_known=bool(study.authors))
    listed = [each.about for each in study.seats]
    seating = seat(listed, study.authors, terms.seats, allow_same=policy.panel.allow_same_family)
    seated = {about.name for about in seating.seated}
    for each in panels:
        yield replace(
            each, configured=set(each.reviewers) == seated and each.rule in ("", terms.rule)
        )


def _shortfalls(study: CalibrationRun, unanswered: int) -> Iterator[str]:
    if unanswered:
        cap = "It stopped at a cap (--max-cost, --max-calls). " * study.purse.reached
        yield f"{cap}Still to come: {count(unanswered, 'answer')}. Run it again to go on."
    for each in study.seats:
        if each.gave_up:
            yield f"{each.about.name} could not go on: {each.gave_up}"
