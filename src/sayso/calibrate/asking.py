"""Putting the cases to the reviewers, within the caps, and keeping each answer as it comes."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from sayso import process
from sayso.calibrate.cases import LabelledChange
from sayso.config.schema import PanelConfig
from sayso.llm import FailureCause
from sayso.panel.ask import Asker
from sayso.panel.prompt import Brief
from sayso.panel.response import vote_on_all
from sayso.panel.review_input import ChangeInput
from sayso.panel.reviewer_session import ReviewerSession, share_caps
from sayso.record.calibration import CaseResult, ResultStore
from sayso.record.reports import key_of
from sayso.report import Severity, Usage, Vote

MOST_FAILURES = 3
# These say nothing of how well a reviewer reviews. A time-out or an unreadable reply does, and to
# ask until it goes away would flatter the reviewer.
_LASTING = (FailureCause.NOT_READY, FailureCause.LOGIN, FailureCause.QUOTA)
_PASSING = (FailureCause.RATE_LIMIT, FailureCause.OTHER, FailureCause.CAP)


@dataclass
class MeasuredReviewer(ReviewerSession):
    """A session that is left alone once its requests keep failing."""

    failures: int = 0  # in a row
    gave_up: str = ""


@dataclass
class CaseRequest:
    """One case for one reviewer."""

    reviewer: MeasuredReviewer
    asker: Asker
    key: str
    result: CaseResult | None = None


@dataclass
class Budget:
    """The caps of the whole run."""

    max_cost: float
    max_calls: int | None
    spent: list[Usage] = field(default_factory=list)
    reached: bool = False

    def share(self, reviewers: Sequence[MeasuredReviewer]) -> None:
        share_caps(reviewers, self.spent, self.max_cost, self.max_calls)
        self.reached |= any(0 in (reviewer.dollars, reviewer.calls) for reviewer in reviewers)


def questions(
    cases: Sequence[LabelledChange],
    reviewers: Sequence[MeasuredReviewer],
    panel: PanelConfig,
    cache: ResultStore | None,
) -> Iterator[list[CaseRequest]]:
    """For each case, a question for each reviewer, with its answer where that is cached."""
    # Today's rules and questions were not put to the old code, which may well break them.
    panel, identities = replace(panel, rules=(), checklist=()), list(map(_identity, reviewers))
    for case in cases:
        asker = Asker(brief=Brief(reviewed=ChangeInput(case.change), panel=panel))
        keys = (key_of(case.key, identity, panel.lenses) for identity in identities)
        yield [
            CaseRequest(reviewer, asker, key, cache.find(key, reviewer.timeout) if cache else None)
            for reviewer, key in zip(reviewers, keys, strict=True)
        ]


def ask_all(
    cases: Sequence[Sequence[CaseRequest]],
    budget: Budget,
    cache: ResultStore,
    progress: Callable[[str], None],
) -> None:
    """A case at a time, so that wherever it stops, the reviewers have seen the same cases."""

    def ask(question: CaseRequest) -> None:
        reviewer, result = question.reviewer, _ask(question)
        budget.spent.append(result.usage)
        if result.usage.calls or result.final:
            result = cache.keep(question.key, result)
        if reviewer.failure and reviewer.failure.cause is FailureCause.CAP:
            budget.reached = True
            return
        question.result = result
        reviewer.failures = reviewer.failures + 1 if reviewer.failure else 0
        if reviewer.failure and (
            reviewer.failure.cause in _LASTING or reviewer.failures >= MOST_FAILURES
        ):
            reviewer.gave_up = reviewer.failure.message

    for number, case in enumerate(cases, 1):
        unasked = [each for each in case if not (each.result or each.reviewer.gave_up)]
        budget.share([each.reviewer for each in unasked])
        if budget.reached:
            return
        progress(f"case {number} of {len(cases)}")
        process.side_by_side(ask, unasked)


def _identity(reviewer: MeasuredReviewer) -> str:
    """What its answers depend on. To edit a reviewer's script is to make another reviewer."""
    settings = reviewer.reviewer.config
    words = map(os.path.expanduser, settings.command or ())
    files = [(reviewer.origin or Path(os.devnull)) / word for word in words]
    scripts = [f.read_bytes() for f in files if os.path.isfile(f) and f.stat().st_size < 2**20]
    return key_of(settings, reviewer.about.model, scripts)


def _ask(question: CaseRequest) -> CaseResult:
    reviewer = question.reviewer
    reviewer.spent, reviewer.failure = Usage(), None
    parts = question.asker.review(reviewer)
    vote, why = vote_on_all(parts)
    cause = reviewer.failure.cause if reviewer.failure else None
    grounds = (f.message for o in parts for f in o.findings if f.severity is Severity.BLOCKING)
    return CaseResult(
        vote=vote,
        why=(next(grounds, why) if vote is Vote.NO_GO else why)[:1000],
        model=parts[-1].model,
        usage=reviewer.spent,
        final=cause not in _LASTING + _PASSING,
        timed_out=reviewer.timeout if cause is FailureCause.DEADLINE else None,
    )
