"""Intervals for a proportion, from its estimate and an effective sample size."""

import math
from functools import lru_cache

from scipy.special import betaincinv, ndtri

from entaudit.sampling.estimators import Summary
from entaudit.sampling.settings import Interval

Bounds = tuple[float, float]


@lru_cache(maxsize=16)
def critical_value(confidence: float) -> float:
    return float(ndtri((1 + confidence) / 2))


def bounds(interval: Interval, summary: Summary, confidence: float) -> Bounds | None:
    """The interval, or None for Wald's without a variance. Wald's may leave [0, 1]."""
    if interval is Interval.WALD:
        if summary.variance is None:
            return None
        margin = critical_value(confidence) * math.sqrt(summary.variance)
        return summary.estimate - margin, summary.estimate + margin
    method = {Interval.WILSON: wilson, Interval.HPD: highest_density}.get(interval, korn_graubard)
    return method(min(max(summary.estimate, 0.0), 1.0), summary.size, confidence)


def korn_graubard(estimate: float, size: float, confidence: float) -> Bounds:
    """Clopper and Pearson's interval, at a sample size that need not be whole."""
    right, wrong, tail = estimate * size, (1 - estimate) * size, (1 - confidence) / 2
    low = float(betaincinv(right, wrong + 1, tail)) if right > 1e-9 else 0.0
    high = 1 - float(betaincinv(wrong, right + 1, tail)) if wrong > 1e-9 else 1.0
    return low, high


def wilson(estimate: float, size: float, confidence: float) -> Bounds:
    prior = critical_value(confidence) ** 2 / size
    centre = (estimate + prior / 2) / (1 + prior)
    margin = math.sqrt(prior * estimate * (1 - estimate) + prior**2 / 4) / (1 + prior)
    return min(centre - margin, estimate), max(centre + margin, estimate)


def highest_density(estimate: float, size: float, confidence: float) -> Bounds:
    """The shortest credible interval under a uniform prior."""
    right, wrong = estimate * size, (1 - estimate) * size
    if wrong <= 1e-9:
        return (1 - confidence) ** (1 / (size + 1)), 1.0
    if right <= 1e-9:
        return 0.0, 1 - (1 - confidence) ** (1 / (size + 1))
    # Bisect the mass left below the interval until the density is the same at both ends.
    least, most = 0.0, 1 - confidence
    for _ in range(30):
        below = (least + most) / 2
        low = max(float(betaincinv(right + 1, wrong + 1, below)), 1e-300)
        gap = max(float(betaincinv(wrong + 1, right + 1, 1 - confidence - below)), 1e-300)
        if right * (math.log(low) - math.log1p(-gap)) < wrong * (math.log(gap) - math.log1p(-low)):
            least = below
        else:
            most = below
    return low, 1 - gap
