"""From votes on known cases to scores of reviewers, pairs and panels. Pure functions."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from sayso.calibrate import intervals
from sayso.config.schema import RuleName
from sayso.panel.rules import RULES
from sayso.record.calibration import Pair, Sample, Score
from sayso.report import Verdict, Vote

_STOPPED = (Verdict.FAIL, Verdict.NEEDS_HUMAN)


@dataclass(frozen=True)
class Tried:
    """A panel's score, and how it did on each fault and each control."""

    score: Score
    caught: Sequence[bool]
    passed: Sequence[bool]


def answered(names: Collection[str], cases: Sequence[Sample]) -> list[Sample]:
    """A request that failed in an outage, or for want of a login, says nothing of a reviewer."""
    return [c for c in cases if all(name in c.heard and c.heard[name].final for name in names)]


def tried(names: tuple[str, ...], rule: RuleName | None, cases: Sequence[Sample]) -> Tried:
    """Over the cases that all of them answered. No `rule` is needed where all rules agree."""
    decide = RULES[rule or "majority"]
    heard = [(c, [c.heard[name] for name in names]) for c in answered(names, cases)]
    verdicts = [(case.faulty, decide([each.vote for each in seats])) for case, seats in heard]
    caught = [verdict in _STOPPED for faulty, verdict in verdicts if faulty]
    controls = [verdict for faulty, verdict in verdicts if not faulty]
    passed = [verdict is Verdict.PASS for verdict in controls]
    used = [[s.usage for s in seats] for _, seats in heard]
    costs = [sum(u.cost or 0 for u in us) for us in used if all(u.cost is not None for u in us)]
    score = Score(
        reviewers=names,
        rule=rule or "",
        caught=intervals.rate(caught),
        false_alarms=intervals.rate([verdict in _STOPPED for verdict in controls]),
        passed=intervals.rate(passed),
        to_a_person=sum(verdict is Verdict.NEEDS_HUMAN for _, verdict in verdicts),
        no_verdict=sum(verdict is Verdict.UNVERIFIED for _, verdict in verdicts),
        cost=intervals.mean(costs) if 2 * len(costs) > len(used) else None,
        seconds=intervals.mean([max(u.seconds for u in us) for us in used]),  # side by side
    )
    return Tried(score, caught, passed)


def panels(families: Mapping[str, str], most: int, cases: Sequence[Sample]) -> Iterator[Tried]:
    """Each panel that could be seated, under each rule, and all on the same cases."""
    common = answered(families, cases)
    for size in range(1, most + 1):
        for names in combinations(families, size):
            if len({families[name] for name in names}) == size:
                yield from (tried(names, rule, common) for rule in _rules(names, common))


def _rules(names: Sequence[str], cases: Sequence[Sample]) -> Sequence[RuleName | None]:
    """With fewer than three seats, the rules differ only over a missing vote."""
    votes = ([case.heard[name].vote for name in names] for case in cases)
    differ = len(names) > 2 or any(len({rule(v) for rule in RULES.values()}) > 1 for v in votes)
    return list(RULES) if differ else [None]


def pair(one: str, other: str, cases: Sequence[Sample]) -> Pair:
    asked = (c.heard for c in answered((one, other), cases) if c.faulty)
    votes = ((heard[one].vote, heard[other].vote) for heard in asked)
    missed = [(a is Vote.GO, b is Vote.GO) for a, b in votes if {a, b} <= {Vote.GO, Vote.NO_GO}]
    both = intervals.rate([a and b for a, b in missed])
    first, second, n = sum(a for a, _ in missed), sum(b for _, b in missed), len(missed)
    return Pair(
        reviewers=(one, other),
        both_missed=both,
        if_independent=round(first * second / n**2, 4) if n else 0.0,
        correlation=intervals.phi(both.count, first, second, n),
        p_value=intervals.by_chance(both.count, first, second, n),
    )
