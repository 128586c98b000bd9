"""The panel at work: its seats are heard side by side, and their failing tests are refereed."""

import dataclasses
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from msgspec.structs import replace

from sayso import process
from sayso.config import Config
from sayso.llm import Billing, Description, ModelClient, families
from sayso.llm.script_paths import ScriptPaths
from sayso.panel import merging, prompt, rounds, voting
from sayso.panel.ask import Asker, reproduced
from sayso.panel.repro_result import ReproStatus
from sayso.panel.response import (
    Response,
    is_untested,
    untested,
    vote_on_all,
    why_untested,
    worst_answers,
)
from sayso.panel.reviewer_session import ReviewerSession, share_caps
from sayso.panel.select import PanelChoice, TierRules, family_of, seat, share_lenses
from sayso.record.decisions import without_dismissed
from sayso.report import (
    Finding,
    FollowUp,
    NotChecked,
    Proof,
    Result,
    Review,
    Severity,
    Usage,
    Verdict,
    Vote,
)

if TYPE_CHECKING:
    from sayso.panel.blind import BlindTests

MAX_REFEREED = 3  # failing tests; one that is confirmed settles the verdict
_BILLED = {
    Billing.SUBSCRIPTION: "on your subscription",
    Billing.METERED: "billed by the token",
    Billing.LOCAL: "on this machine, at no charge",
    Billing.UNKNOWN: "billing unknown",
}
A = TypeVar("A")
B = TypeVar("B")


@dataclass(frozen=True)
class Panel:
    seats: Sequence[ReviewerSession]
    bench: Sequence[ReviewerSession]  # asked only to referee a failing test
    seating: PanelChoice
    terms: TierRules
    authors: Sequence[str]
    policy: Config

    def test_writer(self) -> ReviewerSession | None:
        """A second seat for the first reviewer that is ready, in which it writes blind tests."""
        first = next((each for each in self.seats if not each.about.problem), None)
        return first and dataclasses.replace(first, lenses=("blind tests",), spent=Usage())


@dataclass(frozen=True)
class PanelResult:
    result: Result
    reviews: tuple[Review, ...] = ()
    earlier: tuple[FollowUp, ...] = ()
    usage: Usage = field(default_factory=Usage)

    @property
    def whole(self) -> bool:
        """Whether the votes that are missing, if any, could change nothing."""
        missing = any(review.vote in (Vote.ERROR, Vote.UNKNOWN) for review in self.reviews)
        decided = self.result.checks and self.result.checks[0].floor in (Verdict.PASS, Verdict.FAIL)
        unwritten = any(check.floor is Verdict.UNVERIFIED for check in self.result.checks[1:])
        unrun = any(map(is_untested, self.result.findings))
        return bool(self.reviews and (decided or not missing) and not unwritten and not unrun)


def convene(
    policy: Config,
    terms: TierRules,
    authors: Sequence[str],
    origins: ScriptPaths,
    deadline: float | None,
) -> Panel:
    """Seat the configured reviewers. Nothing is sent."""
    reviewers = {each.name: ModelClient(each) for each in policy.reviewers}
    described = _side_by_side(ModelClient.describe, reviewers.values())
    seating = seat(described, authors, terms.seats, allow_same=policy.panel.allow_same_family)

    def taken(about: Description, lenses: tuple[str, ...]) -> ReviewerSession:
        reviewer = reviewers[about.name]
        origin = origins.of(reviewer.config.command) if reviewer.config.command else None
        return ReviewerSession(reviewer, about, lenses, policy.panel.timeout, deadline, origin)

    lenses = share_lenses(list(prompt.lenses(policy.panel)), len(seating.seated))
    seats = list(map(taken, seating.seated, lenses))
    return Panel(
        seats, [taken(about, ()) for about in seating.bench], seating, terms, authors, policy
    )


def warm_up(policy: Config, authors: Sequence[str]) -> None:
    """Start loading what the likely seats need. Raises `UsageError` for a model with no API."""
    for reviewer in list(map(ModelClient, policy.reviewers)):
        if reviewer.family() not in authors:
            reviewer.warm_up()


def recipient(about: Description) -> str:
    """Who receives the code, and how that is billed."""
    model = f" ({about.model})" if about.model else ""
    return " ".join([f"{about.recipient}{model}, {_BILLED[about.billing]}.", *about.notes])


class PanelRun:
    def __init__(self, panel: Panel, hearing: Asker, announce: Callable[[str], None]) -> None:
        self._panel, self._hearing, self._announce = panel, hearing, announce
        self._announced: set[str] = set()
        self._speaking = threading.Lock()
        # Where the author's family was seated, that was allowed.
        self._barred = () if panel.policy.panel.allow_same_family else panel.authors

    def hold(self, exam: "BlindTests | None" = None) -> PanelResult:
        panel, hearing = self._panel, self._hearing
        heard, blind = self._hear(exam)
        reviews = list(voting.one_vote_each(list(map(_review, panel.seats, heard)), self._barred))
        raised = [f for opinions in heard for opinion in opinions for f in opinion.findings]
        unfixed, fixed = self._run_earlier_tests(reviews)
        found = (*raised, *blind.findings, *unfixed)
        groups = merging.group(without_dismissed(f, hearing.dismissals) for f in found)
        confirmed = self._confirmed(groups, reviews)
        findings = list(map(merging.merge, groups))
        result = voting.conclude(
            reviews,
            findings,
            panel.terms,
            authors=panel.authors,
            confirmed=confirmed,
            weaker=panel.seating.weaker or self._same_family(reviews),
        )
        gaps = (
            *_unrun([*raised, *unfixed]),
            *hearing.brief.material.withheld,
            *panel.seating.left_out,
        )
        return PanelResult(
            voting.with_blind_tests(result, blind) + Result(not_checked=gaps),
            tuple(replace(r, usage=s.spent) for r, s in zip(reviews, panel.seats, strict=True)),
            tuple(
                rounds.follow_up(each, reviews, findings, test_passes=each.id in fixed)
                for each in hearing.brief.earlier
            ),
            sum((each.spent for each in (*panel.seats, *panel.bench)), Usage()),
        )

    def _hear(self, exam: "BlindTests | None") -> tuple[list[list[Response]], Result]:
        """Each seat's opinions, and meanwhile the blind tests."""
        seats = self._panel.seats
        writer = self._panel.test_writer() if exam else None
        self._share_caps([*seats, writer] if writer else seats)
        with ThreadPoolExecutor(1) as pool, process.stopping_workers():
            held = exam and writer and pool.submit(exam.hold, writer, partial(self._tell, writer))
            heard = _side_by_side(lambda s: self._hearing.hear(s, lambda: self._tell(s)), seats)
            blind = held.result() if held else Result()
        for each in seats:
            if writer and each.about is writer.about:
                each.spent += writer.spent
        return heard, blind

    def _tell(self, seat: ReviewerSession) -> None:
        with self._speaking:
            if seat.about.name not in self._announced:
                self._announced.add(seat.about.name)
                self._announce(f"{seat.about.name}: sending the work to {recipient(seat.about)}")

    def _share_caps(self, seats: Sequence[ReviewerSession]) -> None:
        caps = self._panel.policy.panel
        spent = [each.spent for each in (*self._panel.seats, *self._panel.bench)]
        share_caps(seats, spent, caps.max_cost, caps.max_calls)

    def _run_earlier_tests(self, reviews: Sequence[Review]) -> tuple[list[Finding], set[str]]:
        """The earlier findings that their tests keep open, and the ids of those that pass."""
        unfixed, fixed = [], set()
        for finding in self._hearing.brief.earlier:
            proven = finding.proof is Proof.REPRODUCED
            if finding.repro and (proven or is_untested(finding)):
                trial = self._hearing.try_test(finding.repro)
                if trial.shows is ReproStatus.FAULT:
                    unfixed.append(reproduced(replace(finding, note="its test still fails"), trial))
                elif trial.shows is ReproStatus.NO_FAULT:
                    fixed.add(finding.id)
                elif trial.shows is ReproStatus.NOT_RUN and not rounds.called_fixed(
                    finding, reviews
                ):
                    unfixed.append(untested(replace(finding, proof=Proof.QUOTED), trial.detail))
        return unfixed, fixed

    def _confirmed(
        self, groups: Sequence[Sequence[Finding]], reviews: Sequence[Review]
    ) -> set[str]:
        if voting.by_rule(reviews, self._panel.terms) is Verdict.FAIL:
            return set()
        family = {each.about.name: family_of(each.about) for each in self._panel.bench}
        family |= {review.reviewer: review.family for review in reviews}
        proven = [same for same in groups if voting.is_proven(same[0])]
        for lead, *others in proven[:MAX_REFEREED]:
            cannot = {family.get(lead.source), *self._barred}
            also = {family.get(f.source) for f in others if f.severity is Severity.BLOCKING}
            able = {name for name in family if family[name] not in cannot}
            if also - cannot or self._refereed(lead, able, cannot):
                return {lead.id}
        return set()

    def _refereed(self, finding: Finding, able: set[str], cannot: set[str | None]) -> bool:
        seats, bench = (
            [each for each in group if each.about.name in able and not each.about.problem]
            for group in (self._panel.seats, self._panel.bench)
        )
        referees = seats or bench[:1]
        self._share_caps(referees)

        def agrees(referee: ReviewerSession) -> bool:
            said = self._hearing.agrees(referee, finding, lambda: self._tell(referee))
            return said and _family(referee.about, referee.answered) not in cannot

        return any(_side_by_side(agrees, referees))

    def _same_family(self, reviews: Sequence[Review]) -> str:
        own = not self._barred and any(review.family in self._panel.authors for review in reviews)
        return "the author's own family answered" if own else ""


def _review(seat: ReviewerSession, opinions: Sequence[Response]) -> Review:
    vote, why = vote_on_all(opinions)
    # If any part fell back on another family's model, the vote is that family's.
    models = [opinion.model for opinion in opinions]
    model = max(models, key=lambda model: _family(seat.about, model) != family_of(seat.about))
    return Review(
        reviewer=seat.about.name,
        family=_family(seat.about, model),
        lens=", ".join(seat.lenses),
        vote=vote,
        why=why,
        model=model,
        checklist=worst_answers([a for opinion in opinions for a in opinion.checklist]),
        requirements=worst_answers([a for opinion in opinions for a in opinion.requirements]),
        earlier=worst_answers([a for opinion in opinions for a in opinion.earlier]),
        reused=all(opinion.reused for opinion in opinions) and not seat.spent.calls,
        not_isolated=seat.about.not_isolated,
    )


def _family(about: Description, model: str) -> str:
    return families.of_model(model) or family_of(about)


def _unrun(findings: Iterable[Finding]) -> Iterable[NotChecked]:
    return dict.fromkeys(
        NotChecked(f"{finding.source}'s test {finding.repro.path}", why_untested(finding))
        for finding in findings
        if finding.repro and is_untested(finding)
    )


def _side_by_side(work: Callable[[A], B], items: Iterable[A]) -> list[B]:
    listed = list(items)
    with ThreadPoolExecutor(len(listed) or 1) as pool, process.stopping_workers():
        return list(pool.map(work, listed))
