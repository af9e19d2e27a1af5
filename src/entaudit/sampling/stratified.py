"""The interval of an accuracy that is a weighted sum of parts' accuracies.

For the low bound, one failure is added to the part where it weighs most, and a beta distribution
is matched to the sum's mean and variance. Clopper and Pearson's bound is the case of one part.
"""

import math
from collections.abc import Sequence

from entaudit.sampling import intervals
from entaudit.sampling.choices import Interval
from entaudit.sampling.estimate import Estimate
from entaudit.sampling.settings import Settings

Weighted = Sequence[tuple[float, Estimate]]
Term = tuple[float, float, float]
"""A part's weight, its share of successes, and its effective size, which is infinite if exact."""


def weighted_mean(
    parts: Sequence[tuple[float, Estimate | None]],
    settings: Settings,
    margin: float | None,
    pool: float = math.inf,
    links: float = math.inf,
) -> Estimate | None:
    """The accuracy of so many `links`, from that of their parts, whose weights add up to 1.

    If the parts make up only a random pool of the links, `pool` is its effective size. A part
    without a verdict counts as one verdict of the others' average.
    """
    seen = [(weight, mean) for weight, mean in parts if mean and weight]
    if not seen:
        return None
    sampled = [(weight, mean) for weight, mean in seen if mean.size != math.inf] or seen
    average = sum(w * mean.estimate for w, mean in sampled) / sum(w for w, _ in sampled)
    unseen = Estimate(average, average, average, size=1)
    every = [(weight, mean or unseen) for weight, mean in parts if weight]
    tuning = settings.tuning
    effect, rarer = design_effect(seen, settings)
    estimate = gap = sparse = lost = 0.0
    right, wrong = [], []
    for weight, (mean, low, high, judged, undecided, size, _) in every:
        size = (size or 1) / effect if judged else 1
        estimate, gap = estimate + weight * mean, gap + weight * undecided
        right.append((weight, low, size))
        wrong.append((weight, 1 - high, size))
        # A few verdicts cannot show their part's variance, so it borrows the average one.
        borrowing = (2 / (max(judged, 1) + 1)) ** tuning.sparse_level_decay
        sparse += (1 - weight) * weight**2 * borrowing / size
        # Each part's mean takes a degree of freedom, or a useless hint would narrow the interval.
        if judged > 1 and size != math.inf:
            own = weight**2 * mean * (1 - mean)
            lost += (1 - weight) * own * (judged / (judged - 1) / size - 1 / (size + 1))
    seen_links = sum(mean.judged for _, mean in sampled)
    borrowed = (average * seen_links + 1) / (seen_links + 2)
    extra = sparse * borrowed * (1 - borrowed) + estimate * (1 - estimate) / (pool + 1)
    extra += tuning.level_variance_correction * lost
    # Stopping and allocation both flatter the commoner outcome, so the far bound needs less.
    far = 1 - tuning.far_bound_relief * rarer / (rarer + tuning.spread_prior_errors)
    added = (1, far) if estimate >= 0.5 else (far, 1)
    low = min(_low_bound(right, added[0], extra, pool, settings, margin, links), estimate)
    high = max(1 - _low_bound(wrong, added[1], extra, pool, settings, margin, links), estimate)
    exact = pool == math.inf and all(size == math.inf for *_, size in right)
    if margin is not None and settings.interval is Interval.FIXED_WIDTH and not exact:
        low, high = intervals.widened(estimate, low, high, margin, tuning)
    return Estimate(estimate, low, high, sum(mean.judged for _, mean in seen), gap).cut(0, 1)


def design_effect(parts: Weighted, settings: Settings) -> tuple[float, float]:
    """What the design gains within the parts, and the count of rarer outcomes that bears it out."""
    variance = independent = rarer = 0.0
    for weight, (mean, _, _, judged, _, size, own) in parts:
        if own is not None and judged > 1 and size:
            variance += weight**2 * own
            independent += weight**2 * mean * (1 - mean) * judged / (judged - 1) / size
            rarer += judged * min(mean, 1 - mean)
    trust = rarer / (rarer + settings.tuning.spread_prior_errors)
    return trust * variance / independent + 1 - trust if independent > 1e-15 else 1.0, rarer


def _low_bound(
    terms: list[Term],
    failures: float,
    extra_variance: float,
    pool: float,
    settings: Settings,
    margin: float | None,
    links: float,
) -> float:
    mean = sum(weight * share for weight, share, _ in terms)
    variance = extra_variance + sum(w * w * share * (1 - share) / (n + 1) for w, share, n in terms)
    options = []
    for weight, share, size in (*terms, (1, mean, pool)):
        if size != math.inf:
            lower = (share * size + 1 - failures) / (size + 1)
            added = lower * (1 - lower) / (size + 2) - share * (1 - share) / (size + 1)
            moved, spread = mean - weight * (share - lower), max(variance + weight**2 * added, 0)
            options.append((moved - 2 * math.sqrt(spread), moved, spread))
    _, mean, variance = min(options, default=(0, mean, 0))
    if variance <= 1e-18 or not 0 < mean < 1:
        return mean
    total = max(mean * (1 - mean) / variance - 1, 1e-6)
    hits, misses = mean * total, max((1 - mean) * total - 1, 0)
    low, _ = intervals.bounds(
        estimate=hits / (hits + misses),
        size=hits + misses,
        interval=settings.interval,
        confidence=settings.confidence,
        margin=margin,
        tuning=settings.tuning,
        links=links,
    )
    return low
