"""Which panel to use: the cheapest that is shown to be as good as the best. Pure functions."""

from collections.abc import Sequence

from msgspec.structs import replace

from sayso.calibrate.intervals import loss
from sayso.calibrate.scores import Tried
from sayso.record.calibration import PanelAdvice, Score
from sayso.render.calibration import panel_name
from sayso.report import count

MARGIN = 0.10  # by which a panel may trail the best, in faults caught and in controls passed
FEWEST = 10  # faults, and controls
BEST, AS_GOOD, WORSE, UNCLEAR = "best", "as good", "worse", "unclear"


def advise(panels: Sequence[Tried]) -> tuple[list[Score], PanelAdvice]:
    """The panels' scores, the cheapest first and each with its standing, and the choice."""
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
    losses = loss(best.caught, panel.caught), loss(best.passed, panel.passed)
    if all(most <= MARGIN for _, most in losses):
        return AS_GOOD
    return WORSE if any(least > 0 for least, _ in losses) else UNCLEAR
