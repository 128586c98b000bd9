"""From votes on known cases to scores of reviewers, pairs and panels. Pure functions."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from sayso.calibrate import intervals
from sayso.config.schema import RuleName
from sayso.panel.voting import RULES
from sayso.record.calibration import Estimate, Pair, Sample, Score
from sayso.report import Usage, Verdict, Vote

_STOPPED = (Verdict.FAIL, Verdict.NEEDS_HUMAN)


@dataclass(frozen=True)
class Tried:
    """A panel's score, and how it did on each fault and each control."""

    score: Score
    caught: Sequence[bool]
    passed: Sequence[bool]


def answered(names: Collection[str], cases: Sequence[Sample]) -> list[Sample]:
    """A request that failed in an outage, or without a login, says nothing of a reviewer."""
    return [c for c in cases if all(name in c.heard and c.heard[name].final for name in names)]


def tried(names: tuple[str, ...], rule: RuleName | None, cases: Sequence[Sample]) -> Tried:
    """Over the cases that all of them answered. No `rule` is needed where all rules agree."""
    cases = answered(names, cases)
    faults, controls = (_verdicts(names, rule, cases, faulty) for faulty in (True, False))
    caught = [verdict in _STOPPED for verdict in faults]
    passed = [verdict is Verdict.PASS for verdict in controls]
    used = [[case.heard[name].usage for name in names] for case in cases]
    score = Score(
        reviewers=names,
        rule=rule or "",
        caught=intervals.rate(caught),
        false_alarms=intervals.rate([verdict in _STOPPED for verdict in controls]),
        passed=intervals.rate(passed),
        to_a_person=(faults + controls).count(Verdict.NEEDS_HUMAN),
        no_verdict=(faults + controls).count(Verdict.UNVERIFIED),
        cost=_cost(used),
        seconds=intervals.mean([max(u.seconds for u in us) for us in used]),  # side by side
    )
    return Tried(score, caught, passed)


def _verdicts(
    names: Sequence[str], rule: RuleName | None, cases: Sequence[Sample], faulty: bool
) -> list[Verdict]:
    votes = ([case.heard[name].vote for name in names] for case in cases if case.faulty is faulty)
    return list(map(RULES[rule or "majority"], votes))


def _cost(used: Sequence[Sequence[Usage]]) -> Estimate | None:
    """Of a case, where the price of most is known."""
    costs = [sum(u.cost or 0 for u in us) for us in used if all(u.cost is not None for u in us)]
    return intervals.mean(costs) if 2 * len(costs) > len(used) else None


def panels(families: Mapping[str, str], most: int, cases: Sequence[Sample]) -> Iterator[Tried]:
    """Each panel that could be chosen, under each rule, and all on the same cases."""
    # They are compared on the cases that all have seen, which one dropout must not wipe out.
    answers = {name: len(answered([name], cases)) for name in families}
    able = [name for name in families if 2 * answers[name] > max(answers.values())]
    common = answered(able, cases)
    for size in range(1, most + 1):
        for names in combinations(able, size):
            if len({families[name] for name in names}) == size:
                yield from (tried(names, rule, common) for rule in _rules(names, common))


def _rules(names: Sequence[str], cases: Sequence[Sample]) -> Sequence[RuleName | None]:
    """With fewer than three reviewers, the rules differ only over a missing vote."""
    votes = ([case.heard[name].vote for name in names] for case in cases)
    differ = len(names) > 2 or any(len({rule(v) for rule in RULES.values()}) > 1 for v in votes)
    return list(RULES) if differ else [None]


def pair(one: str, other: str, cases: Sequence[Sample]) -> Pair:
    asked = (c.heard for c in answered((one, other), cases) if c.faulty)
    votes = ((heard[one].vote, heard[other].vote) for heard in asked)
    missed = [(a is Vote.GO, b is Vote.GO) for a, b in votes if {a, b} <= {Vote.GO, Vote.NO_GO}]
    both = intervals.rate(list(map(all, missed)))
    first, second, n = sum(a for a, _ in missed), sum(b for _, b in missed), len(missed)
    return Pair(
        reviewers=(one, other),
        both_missed=both,
        if_independent=round(first * second / n**2, 4) if n else 0.0,
        correlation=intervals.phi(both.count, first, second, n),
        p_value=intervals.by_chance(both.count, first, second, n),
    )
