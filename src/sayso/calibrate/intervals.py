"""How far a small sample can be trusted. Pure functions."""

import math
import random
from collections.abc import Sequence
from statistics import NormalDist, fmean, quantiles

from sayso.record.calibration import Estimate, Rate

_TWO_SIDED, _ONE_SIDED = (NormalDist().inv_cdf(p) for p in (0.975, 0.95))
_RESAMPLES = 1000


def rate(outcomes: Sequence[bool]) -> Rate:
    """Wilson's interval, which holds near 0 and 1 too."""
    hits, n, z = sum(outcomes), len(outcomes), _TWO_SIDED
    if not n:
        return Rate(0.0, 0.0, 1.0, 0, 0)
    middle = (hits + z * z / 2) / (n + z * z)
    reach = z * math.sqrt(hits * (n - hits) / n + z * z / 4) / (n + z * z)
    low, high = (round(min(max(end, 0.0), 1.0), 4) for end in (middle - reach, middle + reach))
    return Rate(round(hits / n, 4), low, high, hits, n)


def mean(values: Sequence[float]) -> Estimate:
    """A seeded bootstrap, since costs and times have long tails and are never negative."""
    if not values:
        return Estimate(0.0, 0.0, 0.0)
    draw = random.Random(0).choices
    cuts = quantiles((fmean(draw(values, k=len(values))) for _ in range(_RESAMPLES)), n=40)
    return Estimate(*(round(each, 6) for each in (fmean(values), cuts[0], cuts[-1])))


def loss(best: Sequence[bool], other: Sequence[bool]) -> tuple[float, float]:
    """The least and the most by which `other` trails on the same cases, each at 95%.

    Bonett and Price's interval for paired shares, which is not empty where the two always agree.
    """
    pairs, n = list(zip(best, other, strict=True)), len(best) + 2
    lost, won = ((pairs.count(kind) + 1) / n for kind in ((True, False), (False, True)))
    reach = _ONE_SIDED * math.sqrt((lost + won - (lost - won) ** 2) / n)
    return lost - won - reach, lost - won + reach


def phi(both: int, one: int, other: int, n: int) -> float | None:
    """The correlation of two events, of which `n` cases had `one`, `other` and `both`."""
    spread = one * (n - one) * other * (n - other)
    return round((n * both - one * other) / math.sqrt(spread), 4) if spread else None


def by_chance(both: int, one: int, other: int, n: int) -> float:
    """How likely independent events are to coincide this often, or more: Fisher's exact test."""
    shared = range(both, min(one, other) + 1)
    ways = sum(math.comb(one, k) * math.comb(n - one, other - k) for k in shared)
    return ways / math.comb(n, other)
