"""Putting the cases to the reviewers, within the caps, and keeping each answer as it comes."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from sayso import process
from sayso.calibrate.cases import LabelledChange
from sayso.config.schema import PanelConfig
from sayso.llm import Answer, FailureCause, ModelFailure
from sayso.panel.ask import Asker
from sayso.panel.prompt import Brief
from sayso.panel.response import vote_on_all
from sayso.panel.review_input import ChangeInput, ReviewInput
from sayso.panel.reviewer_session import ReviewerSession, share_caps
from sayso.record.calibration import CaseResult, ResultStore
from sayso.record.reports import key_of
from sayso.report import Severity, Usage, Vote

MOST_FAILURES = 3  # in a row, after which a reviewer is left alone
# These say nothing of how well a reviewer reviews. A time-out or an unreadable reply does, and to
# ask until it goes away would flatter the reviewer.
_LASTING = (FailureCause.NOT_READY, FailureCause.LOGIN, FailureCause.QUOTA)
_PASSING = (FailureCause.RATE_LIMIT, FailureCause.OTHER, FailureCause.CAP)


@dataclass
class MeasuredReviewer(ReviewerSession):
    """A seat that remembers why its requests fail."""

    failure: ModelFailure | None = None  # of the latest request
    failures: int = 0
    gave_up: str = ""

    def ask(self, prompt: str, material: ReviewInput) -> Answer:
        answer = super().ask(prompt, material)
        self.failure = answer.error
        return answer


@dataclass
class CaseRequest:
    """One case for one reviewer."""

    seat: MeasuredReviewer
    hearing: Asker
    key: str
    heard: CaseResult | None = None


@dataclass
class Budget:
    """The caps of the whole run."""

    max_cost: float
    max_calls: int | None
    spent: list[Usage] = field(default_factory=list)
    reached: bool = False

    def share(self, seats: Sequence[MeasuredReviewer]) -> None:
        share_caps(seats, self.spent, self.max_cost, self.max_calls)
        self.reached |= any(0 in (seat.dollars, seat.calls) for seat in seats)


def questions(
    cases: Sequence[LabelledChange],
    seats: Sequence[MeasuredReviewer],
    panel: PanelConfig,
    kept: ResultStore | None,
) -> Iterator[list[CaseRequest]]:
    """For each case, a question for each seat, with its answer where that is kept."""
    # Today's rules and questions were not put to the old code, which may well break them.
    panel, identities = replace(panel, rules=(), checklist=()), list(map(_identity, seats))
    for case in cases:
        hearing = Asker(brief=Brief(material=ChangeInput(case.change), panel=panel))
        keys = (key_of(case.key, identity, panel.lenses) for identity in identities)
        yield [
            CaseRequest(seat, hearing, key, kept.find(key, seat.timeout) if kept else None)
            for seat, key in zip(seats, keys, strict=True)
        ]


def ask_all(
    cases: Sequence[Sequence[CaseRequest]],
    purse: Budget,
    kept: ResultStore,
    progress: Callable[[str], None],
) -> None:
    """A case at a time, so that wherever it stops, the reviewers have seen the same cases."""

    def ask(question: CaseRequest) -> None:
        seat, heard = question.seat, _hear(question)
        purse.spent.append(heard.usage)
        if heard.usage.calls or heard.final:
            heard = kept.keep(question.key, heard)
        if seat.failure and seat.failure.cause is FailureCause.CAP:
            purse.reached = True
            return
        question.heard = heard
        seat.failures = seat.failures + 1 if seat.failure else 0
        if seat.failure and (seat.failure.cause in _LASTING or seat.failures >= MOST_FAILURES):
            seat.gave_up = seat.failure.message

    with ThreadPoolExecutor(max(map(len, cases))) as pool, process.stopping_workers():
        for number, case in enumerate(cases, 1):
            unasked = [each for each in case if not (each.heard or each.seat.gave_up)]
            purse.share([each.seat for each in unasked])
            if purse.reached:
                return
            progress(f"case {number} of {len(cases)}")
            list(pool.map(ask, unasked))


def _identity(candidate: MeasuredReviewer) -> str:
    """What its answers depend on. To edit a reviewer's script is to make another reviewer."""
    settings = candidate.reviewer.config
    words = map(os.path.expanduser, settings.command or ())
    files = [(candidate.origin or Path(os.devnull)) / word for word in words]
    scripts = [f.read_bytes() for f in files if os.path.isfile(f) and f.stat().st_size < 2**20]
    return key_of(settings, candidate.about.model, scripts)


def _hear(question: CaseRequest) -> CaseResult:
    seat = question.seat
    seat.spent, seat.failure = Usage(), None
    opinions = question.hearing.hear(seat)
    vote, why = vote_on_all(opinions)
    cause = seat.failure.cause if seat.failure else None
    grounds = (f.message for o in opinions for f in o.findings if f.severity is Severity.BLOCKING)
    return CaseResult(
        vote=vote,
        why=(next(grounds, why) if vote is Vote.NO_GO else why)[:1000],
        model=opinions[-1].model,
        usage=seat.spent,
        final=cause not in _LASTING + _PASSING,
        timed_out=seat.timeout if cause is FailureCause.DEADLINE else None,
    )
