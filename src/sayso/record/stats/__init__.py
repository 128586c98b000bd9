"""What the record adds up to.

The record repeats itself: a settled report is saved again under its id, a review holds a copy of
its checks, and a finding comes back in each round until it is fixed. Each counts once here.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from sayso.record import conversations
from sayso.record.calibration import ResultStore
from sayso.record.conversations import Conversation
from sayso.record.decisions import Decisions
from sayso.record.reports import Record
from sayso.record.stats.model import (
    AgentStats,
    CheckStats,
    Costs,
    ReviewerStats,
    Ruling,
    Spending,
    Stats,
)
from sayso.report import (
    BLIND,
    BLIND_TEST,
    PANEL,
    Decision,
    Finding,
    Proof,
    Report,
    Review,
    Severity,
    Usage,
    Verdict,
    Vote,
)

TaskCost = tuple[float, Collection[str]]  # a cost, and the ids of the reviews that it includes
_STATUSES = ("supported", "unsupported", "contradicted")


@dataclass
class _Raised:
    """One finding, over all the runs that had it."""

    finding: Finding  # at its strongest
    overruled: bool = False

    @property
    def blocks(self) -> bool:
        return self.finding.severity is Severity.BLOCKING

    @property
    def check(self) -> str:
        return BLIND if self.finding.rule == BLIND_TEST else self.finding.check


def gather(record: Record, tasks: Sequence[TaskCost]) -> Stats:
    # The oldest copy of each, which has sayso's own word.
    runs = {report.id: report for report in record.reports()}
    reports = sorted(runs.values(), key=lambda report: report.created)
    people = Decisions(record)
    decisions = list({each.binding: each for each in people.all()}.values())
    dismissals = people.dismissals()
    approved = {each.run for each in decisions if each.verdict is Verdict.PASS}
    raised = _raised(reports, dismissals, approved)
    dismissed = {each.finding.id: each.finding.source for each in dismissals.values()}
    return Stats(
        reports=len(reports),
        changes=len({(report.base, report.head) for report in reports}),
        since=reports[0].created if reports else "",
        agents=tuple(_agents(conversations.recent(str(record.folder)))),
        checks=tuple(_checks(reports, raised)),
        reviewers=tuple(_reviewers(reports, raised)),
        decisions=tuple(_rulings(decisions, runs)),
        dismissals=_most_first(dismissed.values()),
        cost=_costs(runs, tasks, [each.usage for each in ResultStore(record.folder).all()]),
    )


def _agents(everyone: Iterable[Conversation]) -> Iterator[AgentStats]:
    by_agent: dict[str, list[Conversation]] = defaultdict(list)
    for each in everyone:
        if each.claims and all(type(n) is int and n > 0 for n in each.claims.values()):
            by_agent[each.agent].append(each)
    for agent, own in sorted(by_agent.items()):
        claims = sum((Counter(each.claims) for each in own), Counter[str]())
        true, open_, false = (_by_kind(claims, status) for status in _STATUSES)
        yield AgentStats(
            agent=agent,
            conversations=len(own),
            claims=claims.total(),
            supported=sum(true.values()),
            unsupported=sum(open_.values()),
            contradicted=sum(false.values()),
            contradicted_kinds=false,
            blocked=sum(each.blocked for each in own),
        )


def _by_kind(claims: Counter[str], status: str) -> dict[str, int]:
    """A conversation counts its claims under "KIND STATUS"."""
    return {key.split()[0]: n for key, n in claims.most_common() if key.endswith(f" {status}")}


def _raised(
    reports: Iterable[Report], dismissed: Collection[str], approved: Collection[str]
) -> list[_Raised]:
    """A finding is new only where both the base and the head are new to it."""
    found: list[_Raised] = []
    by_place: dict[tuple[str, str | None], _Raised] = {}
    for report in reports:
        for finding in report.findings:
            places = (finding.id, report.base or report.series), (finding.id, report.head)
            known = next(filter(None, map(by_place.get, places)), None)
            if known is None:
                found.append(known := _Raised(finding))
            by_place |= dict.fromkeys(places, known)
            known.finding = max(known.finding, finding, key=_strength)
            if finding.severity is Severity.BLOCKING:
                known.overruled |= finding.id in dismissed or report.id in approved
    return found


def _strength(finding: Finding) -> tuple[bool, bool, int]:
    blocks = finding.severity is Severity.BLOCKING
    return blocks, finding.proof is Proof.REPRODUCED, len(finding.reviewers)


def _checks(reports: Iterable[Report], raised: Sequence[_Raised]) -> Iterator[CheckStats]:
    verdicts: dict[str, dict[object, set[Verdict]]] = defaultdict(lambda: defaultdict(set))
    for report in reports:
        for check in report.checks:
            verdicts[check.name][report.base, report.head].add(check.verdict)
    verdicts.pop(PANEL, None)
    for name, changes in sorted(verdicts.items()):
        own = [each for each in raised if each.check == name]
        caught = [each for each in own if each.blocks]
        yield CheckStats(
            name=name,
            changes=len(changes),
            unverified=list(changes.values()).count({Verdict.UNVERIFIED}),
            caught=len(caught),
            rules=_most_first(each.finding.rule for each in caught),
            overruled=sum(each.overruled for each in caught),
            advisory=len(own) - len(caught),
        )


def _reviewers(reports: Sequence[Report], raised: Sequence[_Raised]) -> Iterator[ReviewerStats]:
    reviews = [review for report in reports for review in report.reviews]
    for name in sorted({review.reviewer for review in reviews}):
        own = [each for each in raised if name in each.finding.reviewers]
        yield _reviewer(name, [review for review in reviews if review.reviewer == name], own)


def _reviewer(name: str, reviews: Sequence[Review], raised: Sequence[_Raised]) -> ReviewerStats:
    votes = Counter(review.vote for review in reviews if not review.reused)
    caught = [each for each in raised if each.blocks]
    return ReviewerStats(
        name=name,
        reviews=votes.total(),
        no_go=votes[Vote.NO_GO],
        no_vote=votes[Vote.UNKNOWN] + votes[Vote.ERROR],
        caught=len(caught),
        alone=sum(len(each.finding.reviewers) == 1 for each in caught),
        proven=sum(each.finding.proof is Proof.REPRODUCED for each in caught),
        overruled=sum(each.overruled for each in caught),
        outvoted=sum(each.finding.outvoted for each in raised),
        spent=_spending([review.usage for review in reviews]),
    )


def _rulings(decisions: Iterable[Decision], runs: dict[str, Report]) -> Iterator[Ruling]:
    own = {id: report.overruled or report.verdict for id, report in runs.items()}
    for (sayso, person), n in Counter((own.get(d.run), d.verdict) for d in decisions).most_common():
        yield Ruling(sayso=sayso, person=person, count=n)


def _costs(runs: dict[str, Report], tasks: Sequence[TaskCost], calibration: list[Usage]) -> Costs:
    usages = [usage for report in runs.values() for usage in report.charges]
    agents = _agents_cost(runs, tasks)
    reviews, calibrating = _spending(usages), _spending(calibration)
    # A review's time holds that of its checks, which have a report of their own.
    checked = (r for r in runs.values() if not r.binding or r.binding.requirements is None)
    return Costs(
        checks_seconds=round(sum(report.seconds for report in checked), 2),
        reviews=reviews,
        calibration=calibrating,
        tasks=agents,
        total=round(reviews.cost + calibrating.cost + agents, 4),
    )


def _agents_cost(runs: dict[str, Report], tasks: Sequence[TaskCost]) -> float:
    reviews = [u for _, paid in tasks for id in paid if id in runs for u in runs[id].charges]
    return round(max(sum(cost for cost, _ in tasks) - _spending(reviews).cost, 0), 4)


def _spending(usages: Sequence[Usage]) -> Spending:
    return Spending(
        calls=sum(usage.calls for usage in usages),
        tokens=sum(usage.input_tokens + usage.output_tokens for usage in usages),
        seconds=round(sum(usage.seconds for usage in usages), 2),
        cost=round(sum(usage.cost or 0 for usage in usages), 4),
        unpriced_calls=sum(usage.calls for usage in usages if usage.cost is None),
    )


def _most_first(names: Iterable[str]) -> dict[str, int]:
    return dict(Counter(names).most_common())
