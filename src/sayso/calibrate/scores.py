"""From votes on known cases to scores, and to the panel to use. Pure functions."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from msgspec.structs import replace

from sayso.calibrate import intervals
from sayso.config.schema import RuleName
from sayso.panel.voting import RULES
from sayso.record.calibration import Estimate, Pair, PanelAdvice, Sample, Score
from sayso.render.calibration import panel_name
from sayso.report import Usage, Verdict, Vote, count

_STOPPED = (Verdict.FAIL, Verdict.NEEDS_HUMAN)
MARGIN = 0.10  # by which a panel may trail the best, in faults caught and in controls passed
FEWEST = 10  # faults, and controls
BEST, AS_GOOD, WORSE, UNCLEAR = "best", "as good", "worse", "unclear"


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


def advise(panels: Sequence[Tried]) -> tuple[list[Score], PanelAdvice]:
    """The scores, cheapest first, and the first panel that is shown to be as good as the best."""
    if not panels:
        return [], PanelAdvice(why="No reviewer answered enough cases to be compared.")
    priced = all(each.score.cost for each in panels)
    ranked = sorted(panels, key=lambda each: _expense(each.score, priced))
    best = max(ranked, key=_merit)
    faults, controls = len(best.caught), len(best.passed)
    if min(faults, controls) < FEWEST:
        return [each.score for each in ranked], PanelAdvice(
            why=f"The sample is too small to tell: {count(faults, 'fault')} and "
            f"{count(controls, 'control')}, where it takes {FEWEST} of each."
        )
    scores = [replace(each.score, standing=_standing(each, best)) for each in ranked]
    # To stop everything catches every fault, and so does a coin half of the time.
    if best.score.caught.low <= 1 - best.score.passed.low:
        return scores, PanelAdvice(
            why="No panel is shown to tell faults from clean changes. Either the sample is too "
            "small to tell, or these reviewers do no better than chance."
        )
    return scores, _choose(scores, best.score, priced)


def _choose(scores: Sequence[Score], best: Score, priced: bool) -> PanelAdvice:
    at = next(at for at, score in enumerate(scores) if score.standing in (BEST, AS_GOOD))
    chosen, unclear = scores[at], [score for score in scores[:at] if score.standing == UNCLEAR]
    why = "It scored best."
    if chosen.standing == AS_GOOD:
        why = f"It is within {MARGIN * 100:.0f} points of the best, {panel_name(best)}."
    if unclear:
        nearest = max(unclear, key=lambda score: score.caught.value + score.passed.value)
        why += (
            f" The sample is too small to tell whether {panel_name(nearest)}, which is cheaper, "
            "is as good."
        )
    elif len(scores) > 1:
        why += " Each cheaper panel did worse." if at else " No panel is cheaper."
    if not priced and len(scores) > 1:
        why += " Not all prices are known, so cheaper means fewer reviewers, then less time."
    return PanelAdvice(reviewers=chosen.reviewers, rule=chosen.rule, settled=not unclear, why=why)


def _expense(score: Score, priced: bool) -> tuple[float, int, float]:
    dollars = score.cost.value if priced and score.cost else 0.0
    # Less than a second is noise, and must not reorder the advice from one run to the next.
    return dollars, len(score.reviewers), int(score.seconds.value)


def _merit(panel: Tried) -> int:
    """A false alarm costs as much as a miss. The shares are added over one denominator."""
    return sum(panel.caught) * len(panel.passed) + sum(panel.passed) * len(panel.caught)


def _standing(panel: Tried, best: Tried) -> str:
    if panel is best:
        return BEST
    losses = intervals.loss(best.caught, panel.caught), intervals.loss(best.passed, panel.passed)
    if all(most <= MARGIN for _, most in losses):
        return AS_GOOD
    return WORSE if any(least > 0 for least, _ in losses) else UNCLEAR
