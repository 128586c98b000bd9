"""The rows of a calibration's plot: a dot and an interval for each rate."""

from sayso.record.calibration import Calibration, Rate, Score
from sayso.render.calibration import notable


def rows(result: Calibration) -> list[Score]:
    """Each reviewer, then the panels that are advised, best or configured."""
    panels = (s for s in result.panels if len(s.reviewers) > 1 and notable(result, s))
    return [score for score in (*result.reviewers, *panels) if score.caught.of + score.passed.of]


def place(rate: Rate) -> dict[str, str]:
    """As shares of the plot's width, so that it fits any screen and its text keeps its size."""
    return {name: f"{getattr(rate, name):.1%}" for name in ("low", "value", "high")}
