"""Intervals for a proportion, from its estimate and an effective sample size."""

import math
from bisect import bisect
from collections.abc import Callable
from functools import lru_cache

from scipy.special.cython_special import betaincinv, ndtri

from entaudit.sampling.choices import Interval
from entaudit.sampling.estimate import UNKNOWN, Estimate
from entaudit.sampling.tuning import Tuning

Bounds = tuple[float, float]

_ROUNDING = 1e-6


@lru_cache(maxsize=16)
def critical_value(confidence: float) -> float:
    return float(ndtri((1 + confidence) / 2))


def corrected_size(judged: int, links: int) -> float:
    """The independent verdicts that a simple random sample without replacement is worth."""
    return judged * (links - 1) / (links - judged) if judged < links else math.inf


def in_whole_links(
    estimate: float, low: float, high: float, links: float, tuning: Tuning
) -> Bounds:
    """The bounds of a share of so many links, rounded outward where they lie close to it.

    A size that is corrected for the finite population shrinks an interval smoothly, but the truth
    moves a whole link at a time. Without this, 400 verdicts of 500 can cover as little as 0.80.
    """
    if not 0 < links < math.inf:
        return low, high
    if (estimate - low) * links < tuning.whole_link_reach:
        low = math.floor(low * links + _ROUNDING) / links
    if (high - estimate) * links < tuning.whole_link_reach:
        high = math.ceil(high * links - _ROUNDING) / links
    return low, high


def rounded_outward(found: Estimate, links: float, tuning: Tuning) -> Estimate:
    """An estimate with its bounds `in_whole_links`."""
    low, high = in_whole_links(found.estimate, found.low, found.high, links, tuning)
    return found._replace(low=low, high=high)


@lru_cache(maxsize=4096)
def binomial(
    correct: float, judged: int, links: int, confidence: float, undecided: int = 0
) -> Estimate:
    """A simple random sample's exact interval. Undecided links count both ways."""
    if not judged:
        return UNKNOWN
    low, high = correct / judged, (correct + undecided) / judged
    estimate, size = (low + high) / 2, corrected_size(judged, links)
    if math.isfinite(size):
        low = korn_graubard(low, size, confidence)[0]
        high = korn_graubard(high, size, confidence)[1]
    return Estimate(estimate, low, high, judged, size=size)


def bounds(
    estimate: float,
    size: float,
    interval: Interval,
    confidence: float,
    margin: float | None,
    tuning: Tuning,
    links: float = math.inf,
) -> Bounds:
    """The bounds of any interval but Wald's and the betting one, for a share of so many `links`.

    `margin` is the target, if there is one.
    """
    estimate = min(max(estimate, 0.0), 1.0)
    if interval is Interval.FIXED_WIDTH and margin is not None:
        return fixed_width(estimate, size, confidence, margin, tuning, links)
    if interval is Interval.WILSON:
        low, high = wilson(estimate, size, confidence)
    elif interval is Interval.HPD:
        low, high = highest_density(estimate, size, confidence)
    else:
        low, high = korn_graubard(estimate, size, confidence)
    return in_whole_links(estimate, low, high, links, tuning)


def wald(estimate: float, variance: float | None, confidence: float) -> Bounds:
    """Not cut to [0, 1], since the paper stops on the whole margin. Endless with no variance."""
    margin = math.inf if variance is None else critical_value(confidence) * math.sqrt(variance)
    return estimate - margin, estimate + margin


def korn_graubard(estimate: float, size: float, confidence: float) -> Bounds:
    """Clopper and Pearson's interval, at a sample size that need not be whole."""
    right, wrong, tail = estimate * size, (1 - estimate) * size, (1 - confidence) / 2
    return _least(right, wrong, tail), 1 - _least(wrong, right, tail)


def fixed_width(
    estimate: float,
    size: float,
    confidence: float,
    margin: float,
    tuning: Tuning,
    links: float = math.inf,
) -> Bounds:
    """Korn and Graubard's interval, with its tails spent where a stopped audit needs them.

    An interval of width 2 * margin never starts above 1 - 2 * margin. An accuracy beyond that
    edge can only be missed from below, so its test puts the whole of alpha in that one tail.
    """
    if estimate < 0.5:
        low, high = fixed_width(1 - estimate, size, confidence, margin, tuning, links)
        return 1 - high, 1 - low
    right, wrong, alpha = estimate * size, (1 - estimate) * size, 1 - confidence
    edge = max(round(1 - 2 * margin, 12), math.pow(alpha / 2, 1 / tuning.fewest_links))
    allowance = min(tuning.stopping_allowance * (2 * estimate - 1) * min(wrong, 1), right)
    low = _least(right - allowance, wrong + allowance, alpha / 2)
    high = 1 - _least(wrong, right, alpha)
    if high < edge:
        high = min(1 - _least(wrong, right, alpha / 2), edge)
    low, high = in_whole_links(estimate, low, high, links, tuning)
    return min(low, edge), high


def widened(estimate: float, low: float, high: float, margin: float, tuning: Tuning) -> Bounds:
    """Give the width that the last round left over to the bound on which audits tend to err."""
    spare = min(max(2 * margin - (high - low), 0), margin * tuning.most_widening)
    return (low - spare, high) if estimate >= 0.5 else (low, high + spare)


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
        low = max(float(betaincinv(right + 1.0, wrong + 1.0, below)), 1e-300)
        gap = max(float(betaincinv(wrong + 1.0, right + 1.0, 1 - confidence - below)), 1e-300)
        if right * (math.log(low) - math.log1p(-gap)) < wrong * (math.log(gap) - math.log1p(-low)):
            least = below
        else:
            most = below
    return low, 1 - gap


@lru_cache(maxsize=64)
def size_needed(
    interval: Interval, confidence: float, margin: float, tuning: Tuning
) -> Callable[[float], float]:
    """The effective size that meets a margin, as a function of the rarer outcome's share.

    It only sizes rounds, so it is interpolated, and Wilson's interval stands in for the slow one.
    """
    interval = Interval.WILSON if interval is Interval.HPD else interval
    shares = [(step / 48) ** 2 / 2 for step in range(49)]
    sizes = []
    for share in shares:
        least, most = 1.0, (critical_value(confidence) / margin) ** 2 + 10 / margin
        for _ in range(14):
            size = math.sqrt(least * most)
            ends = bounds(1 - share, size, interval, confidence, margin, tuning)
            least, most = (least, size) if Estimate(0, *ends).margin <= margin else (size, most)
        sizes.append(most)

    slopes = [(sizes[i + 1] - sizes[i]) / (shares[i + 1] - shares[i]) for i in range(48)]

    def needed(share: float) -> float:
        below = bisect(shares, share, 1, 48) - 1
        return sizes[below] + slopes[below] * (share - shares[below])

    return needed


def _least(hits: float, misses: float, tail: float) -> float:
    """The least rate at which so many hits, or more, have probability `tail`."""
    return float(betaincinv(float(hits), misses + 1.0, tail)) if hits > 1e-9 else 0.0
