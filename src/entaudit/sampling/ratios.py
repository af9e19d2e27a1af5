"""The ratio of two totals, such as correct over gold mentions, from passages sampled by level.

The numerator counts successes, and the rest of the denominator failures. Both come in bursts, and
a sample that has met none cannot show them in its variance. So each bound allows for one more
passage, in the level where it weighs most. It has failures for the low bound, and successes for
the high one.
"""

import math
from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from scipy.special.cython_special import betaincinv

from entaudit.sampling.estimate import Estimate
from entaudit.sampling.frame import Floats, Ints, Numbers


class RatioKind(StrEnum):
    """What a ratio is of, which says what one more passage could add to it."""

    TARGET = "target"
    """The overall recall, on which an audit stops."""
    PRECISION = "precision"
    RECALL = "recall"
    F1 = "f1"
    SHARE = "share"
    """One kind's share of all errors."""


class PassageDesign(NamedTuple):
    """All that the bounds need to know beyond the sample. Arrays have an entry for each level."""

    passages: Floats
    most_mentions: Floats
    """The most mentions that the output has in one passage."""
    burst: float
    """The mentions that a burst is supposed to have, until the sample shows otherwise."""
    burst_prior: float
    success_bursts_below: float
    """As in `Tuning`."""


class RatioSample(NamedTuple):
    """What a sample shows of a ratio. Arrays have an entry for each level."""

    good: float
    bad: float
    """The estimated totals of the successes and of the failures."""
    variances: Floats
    """Of the numerator less the ratio times the denominator."""
    unseen_good: Floats
    unseen_bad: Floats
    """The successes, and the failures, to allow for in one more passage."""
    kind: RatioKind

    @property
    def share(self) -> float:
        return self.good / (self.good + self.bad) if self.good else 0.0

    def bounds(self, passages: Floats, drawn: Numbers, confidence: float) -> tuple[float, float]:
        """The low and the high bound, given so many of each level's passages."""
        weight = passages / np.maximum(drawn, 1)
        unread = weight - 1
        variance = float((passages * unread) @ self.variances)
        # The unread passages that are like an unseen one are negative binomial in number, with
        # the mean w - 1 and the variance w (w - 1). The target's margin spans many mentions, and
        # it holds with (w - 1)². Another figure may turn on one passage, however little is unread.
        scatter = unread**2 if self.kind is RatioKind.TARGET else unread * weight

        def least(hits: float, misses: float, unseen: Floats) -> float:
            added = float((unread * unseen).max())
            added_variance = float((scatter * unseen**2).max())
            return _quantile(hits, misses + added, variance, added_variance, (1 - confidence) / 2)

        low = least(self.good, self.bad, self.unseen_bad)
        return low, 1 - least(self.bad, self.good, self.unseen_good)


def supposed_burst(mentions: float, squares: float) -> float:
    """Twice the mentions that share a passage with a typical mention, and at least three.

    The arguments are the sums, over the passages, of their mentions and of the squares of those.
    """
    return 2 * max(squares / max(mentions, 1), 1.5)


def observe(
    good: Floats, total: Floats, level: Ints, design: PassageDesign, kind: RatioKind
) -> RatioSample:
    """Summarise the sampled passages, given each one's numerator, denominator and level."""
    levels = len(design.passages)
    drawn = np.maximum(np.bincount(level, minlength=levels), 1)
    weight, bad = (design.passages / drawn)[level], total - good
    goods, bads = float(weight @ good), float(weight @ bad)
    share = goods / (goods + bads) if goods else 0.0
    residual = good - total * share
    sums = np.bincount(level, residual, levels)
    squares = np.bincount(level, residual**2, levels)
    variances = np.maximum(squares - sums**2 / drawn, 0) / np.maximum(drawn - 1, 1)
    if kind is RatioKind.TARGET:
        unseen = _unseen_for_target(good, bad, level, design, share)
    else:
        unseen = _unseen(good, bad, level, design, kind)
    return RatioSample(goods, bads, variances, *unseen, kind)


def ratio(
    terms: Floats, level: Ints, design: PassageDesign, kind: RatioKind, confidence: float
) -> Estimate:
    """Estimate a ratio. `terms[passage, reading]` holds a numerator and a denominator.

    An undecided passage has readings that differ. Each bound takes those that move it out most.
    With nothing in the denominator the ratio is undefined, and the estimate `rests_on_nothing`.
    """
    drawn = np.bincount(level, minlength=len(design.passages))
    if not terms[:, :, 1].any():
        return Estimate(0.0, 0.0, 1.0, len(level), size=0)

    def estimate(rows: Floats) -> Estimate:
        found = observe(rows[:, 0], rows[:, 1], level, design, kind)
        share = found.share
        if (drawn == design.passages).all():
            return Estimate(share, share, share, len(level))
        low, high = found.bounds(design.passages, drawn, confidence)
        return Estimate(share, min(low, share), max(high, share), len(level))

    if (terms == terms[:, :1]).all():
        return estimate(terms[:, 0])
    least, most = _extreme(terms, estimate, -1), _extreme(terms, estimate, 1)
    middle, gap = (least.estimate + most.estimate) / 2, most.estimate - least.estimate
    return Estimate(middle, least.low, most.high, len(level), gap)


def _extreme(terms: Floats, estimate: Callable[[Floats], Estimate], sign: int) -> Estimate:
    """Dinkelbach's method: pick the readings that move the ratio most, until none does."""
    best = estimate(terms[:, 0])
    while True:
        gains = sign * (terms[:, :, 0] - best.estimate * terms[:, :, 1])
        found = estimate(terms[np.arange(len(terms)), gains.argmax(axis=1)])
        if sign * (found.estimate - best.estimate) <= 1e-12:
            return best
        best = found


def _bursts(counts: Floats, level: Ints, design: PassageDesign) -> Floats:
    """The size of a burst in each level: the mean of the counts, weighted by their squares."""
    levels, prior = len(design.passages), design.burst_prior
    squares = np.bincount(level, counts**2, levels)
    cubes = np.bincount(level, counts**3, levels)
    own = (prior * design.burst + cubes) / (prior + squares)
    # Bursts that were met in one level may lie in any other.
    bursts: Floats = np.maximum(own, cubes.sum() / max(squares.sum(), 1))
    return bursts


def _unseen_for_target(
    good: Floats, bad: Floats, level: Ints, design: PassageDesign, share: float
) -> tuple[Floats, Floats]:
    """The successes and the failures of one more passage, for the overall recall.

    Where most mentions are right, successes are everywhere, and one more is enough. Their burst
    is phased in as the recall falls below `success_bursts_below`, and is whole at two thirds of it.
    """
    successes = np.ones(len(design.passages))
    if share < design.success_bursts_below and len(level):
        phase = min(3 * (1 - share / design.success_bursts_below), 1)
        successes += phase * (np.maximum(_bursts(good, level, design), good.max()) - 1)
    return np.minimum(successes, design.most_mentions), _bursts(bad, level, design)


def _unseen(
    good: Floats, bad: Floats, level: Ints, design: PassageDesign, kind: RatioKind
) -> tuple[Floats, Floats]:
    """The successes and the failures of one more passage, for a figure with no target.

    No stopping rule waits until such a figure has met its bursts, so they are taken to be at least
    the largest seen.
    """
    per_mention = 2 if kind is RatioKind.F1 else 1
    good, bad = good / per_mention, bad / per_mention
    successes = np.maximum(_bursts(good, level, design), good.max())
    failures = np.maximum(_bursts(bad, level, design), bad.max())
    # A passage cannot have more right, or more wrongly predicted, than the output has in it.
    if kind is not RatioKind.SHARE:
        successes = np.minimum(successes, design.most_mentions)
    if kind is RatioKind.PRECISION:
        failures = np.minimum(failures, design.most_mentions)
    return per_mention * successes, per_mention * failures


def _quantile(
    hits: float, misses: float, variance: float, added_variance: float, tail: float
) -> float:
    """The quantile of the beta distribution that has the mean and variance of the share of hits.

    `variance` is that of the residuals' total, and `added_variance` that of the added misses.
    """
    if hits <= 0:
        return 0.0
    total = hits + misses
    share = hits / total
    variance = (variance + added_variance * share**2) / total**2
    if variance <= 1e-18 or share >= 1:
        return share
    size = max(share * (1 - share) / variance - 1, 1e-6)
    found = float(betaincinv(share * size, (1 - share) * size, tail))
    return found if math.isfinite(found) else 0.0
