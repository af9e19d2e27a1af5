"""The estimators of the classical designs, with their variances and effective sample sizes."""

import math
from typing import NamedTuple

import numpy as np

from entaudit.sampling.frame import Floats, Ints, Totals, run_edges, run_starts
from entaudit.sampling.rows import Draws

DOUBT = 10
"""How many draws of the rarer outcome it takes to half believe an estimated design effect."""


class Part(NamedTuple):
    """The strata that an estimate is about, and their totals."""

    strata: tuple[int, ...]
    links: int
    clusters: int
    squares: int
    totals: Totals

    @classmethod
    def of(cls, totals: Totals, strata: tuple[int, ...]) -> "Part":
        links, clusters, squares = (
            sum(counts[stratum] for stratum in strata)
            for counts in (totals.links, totals.clusters, totals.squares)
        )
        return cls(strata, links, clusters, squares, totals)

    @classmethod
    def whole(cls, totals: Totals) -> "Part":
        strata = tuple([stratum for stratum, links in enumerate(totals.links) if links])
        return cls(strata, sum(totals.links), sum(totals.clusters), sum(totals.squares), totals)


class Summary(NamedTuple):
    estimate: float
    variance: float | None
    """None while there are too few draws to estimate it."""
    size: float
    """The number of independent verdicts that the sample is worth."""


def cautious_size(estimate: float, variance: float | None, safe: float, trust: float) -> float:
    """The effective sample size: `safe` at a `trust` of 0, and the variance's own at 1.

    A variance estimated from few errors is most often too small just when the estimate is too
    high, and from none it is zero.
    """
    spread = estimate * (1 - estimate)
    if variance is None or spread <= 1e-12:
        return safe
    return 1 / (trust * variance / spread + (1 - trust) / safe)


def simple(sample: Draws, values: Floats, part: Part) -> Summary:
    """srs: the mean of links drawn without replacement."""
    count = len(values)
    mean, unseen = float(values.sum()) / count, 1 - count / part.links
    if not unseen:
        return Summary(mean, 0.0, count)
    variance = unseen * mean * (1 - mean) / (count - 1) if count > 1 else None
    return Summary(mean, variance, count * (part.links - 1) / (part.links - count))


def equal_clusters(sample: Draws, values: Floats, part: Part) -> Summary:
    """rcs: the errors found, scaled up by the share of clusters drawn (Horvitz-Thompson)."""
    errors = np.add.reduceat(1 - values, run_starts(sample.turn)) * part.clusters / part.links
    count, unseen = len(errors), 1 - len(errors) / part.clusters
    mean, variance = _mean_and_variance(1 - errors)
    if not unseen:
        return Summary(mean, 0.0, len(values))
    variance = None if variance is None else variance * unseen
    # What the sample is worth if whole clusters are right or wrong. It is never taken to be worth
    # more: the variance cannot show a large wrong cluster that has not been drawn.
    safe = count / unseen * part.links**2 / (part.clusters * part.squares)
    size = cautious_size(mean, variance, safe, _trust(int(np.count_nonzero(errors))))
    return Summary(mean, variance, min(size, safe))


def weighted_clusters(sample: Draws, values: Floats, part: Part) -> Summary:
    """wcs and twcs: the mean of cluster accuracies (Equation 3), drawn with replacement."""
    accuracies = turn_means(values, sample.turn)
    count = len(accuracies)
    mean, variance = _mean_and_variance(accuracies)
    # Accuracies lie in [0, 1], so each drawn cluster is worth at least one verdict.
    size = cautious_size(mean, variance, count, _trust(count * min(mean, 1 - mean)))
    return Summary(mean, variance, size)


def stratified_clusters(sample: Draws, values: Floats, part: Part) -> Summary | None:
    """stwcs and paper: Equation 3 in each stratum, combined by Equation 4."""
    starts = run_starts(sample.turn)
    counts, means, squares = stratum_moments(
        turn_means(values, sample.turn), sample.stratum[starts], part
    )
    if not counts.all():
        return None
    weights = np.take(part.totals.links, part.strata) / part.links
    variances = squares / (counts * np.maximum(counts - 1, 1))
    mean, error = combine(weights, means, variances)
    # A stratum with a single cluster has no variance between clusters to estimate.
    needed = np.minimum(np.take(part.totals.clusters, part.strata), 2)
    variance = error**2 if (counts >= needed).all() else None
    safe = 1 / float(weights**2 @ (1 / counts))
    size = cautious_size(mean, variance, safe, _trust(len(starts) * min(mean, 1 - mean)))
    return Summary(mean, variance, size)


def combine(weights: Floats, means: Floats, variances: Floats) -> tuple[float, float]:
    """Equation 4, and its standard error."""
    return float(weights @ means), math.sqrt(weights**2 @ variances)


def turn_means(values: Floats, turn: Ints) -> Floats:
    """The accuracy of each turn's links."""
    edges = run_edges(turn)
    means: Floats = np.add.reduceat(values, edges[:-1]) / (edges[1:] - edges[:-1])
    return means


def stratum_moments(accuracies: Floats, strata: Ints, part: Part) -> tuple[Ints, Floats, Floats]:
    """For each of the part's strata: the turns, their mean, and their squared deviations."""
    length, chosen = len(part.totals.links), list(part.strata)
    counts = np.bincount(strata, minlength=length)
    means = np.bincount(strata, accuracies, length) / np.maximum(counts, 1)
    squares = np.bincount(strata, (accuracies - means[strata]) ** 2, length).astype(float)
    return counts[chosen], means[chosen], squares[chosen]


def _trust(rarer: float) -> float:
    return rarer / (rarer + DOUBT)


def _mean_and_variance(values: Floats) -> tuple[float, float | None]:
    count = len(values)
    mean = float(np.add.reduce(values)) / count
    deviations = values - mean
    return mean, float(deviations.dot(deviations)) / (count * (count - 1)) if count > 1 else None
