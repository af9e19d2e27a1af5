"""Units drawn by weight without replacement, as a series of fair looks at their weighted mean.

Given the draws before it, a unit's value is a fair look at the mean of the weight that is left.
So it stays if a prediction from the earlier draws is taken off, and that prediction's known mean
over the weight that is left is added. The letters are those of docs/method.md.
"""

import math
from typing import NamedTuple

import numpy as np

from entaudit.sampling import intervals
from entaudit.sampling.betting import WealthProcess, margin_bets
from entaudit.sampling.designs import effective_size
from entaudit.sampling.estimate import Estimate
from entaudit.sampling.frame import Floats, Ints, run_edges
from entaudit.sampling.settings import Settings
from entaudit.sampling.tuning import Tuning


class Classes(NamedTuple):
    """What predicts a unit's value. The first three have an entry for each draw."""

    level: Ints
    group: Ints
    group_weight: Ints
    level_weights: Ints


class Series:
    """`values` lie in [0, 1] and are in draw order. Each method looks at the first `count`."""

    def __init__(
        self,
        values: Floats,
        weights: Ints,
        total: int,
        settings: Settings,
        classes: Classes | None = None,
    ) -> None:
        self.values, self._settings = values, settings
        self.left = (total - np.concatenate(([0], weights.cumsum()))) / total  # R
        self.found = np.concatenate(([0], (weights / total * values).cumsum()))  # K
        self.looks, self._lowest, self._highest = values, 0 * values, 0 * values + 1  # z
        if classes and len(values):
            own, mean, least, most = _predictions(values, weights, classes, settings.tuning)
            self.looks = values - own + mean
            self._lowest, self._highest = np.minimum(mean - most, 0), 1 + mean - least

    def mean(self, count: int, expected_left: Floats) -> tuple[float, float, float]:
        """Des Raj's estimate, its variance, and that variance for values of unit variance.

        The looks' weights come from the `expected_left`, so that no draw can move them.
        """
        shares = 1 / (expected_left[:-1] * np.maximum(expected_left[1:], 1e-12))
        shares /= shares.sum()  # c
        left, squares = self.left[:count], shares * shares
        looks = self.found[:count] + left * self.looks[:count]
        estimate = float(shares @ looks)
        variance = float(squares @ (looks - estimate) ** 2) / max(1 - squares.sum(), 1e-12)
        return estimate, variance, float(squares @ (left * self.left[1 : count + 1]))

    def interval(self, count: int, expected_left: Floats, whole_units: bool = True) -> Estimate:
        """What was drawn is known, and the rest has a Korn-Graubard interval.

        With `whole_units`, close bounds are rounded outward to units as heavy as the last draw.
        """
        found, left = float(self.found[count]), float(self.left[count])
        if not left:
            return Estimate(found, found, found)
        estimate, variance, unit_variance = self.mean(count, expected_left)
        rest, rate = min(max((estimate - found) / left, 0), 1), self.values[:count].mean()
        size = effective_size(
            *(rest, variance / left**2 if count > 1 else None, left**2 / unit_variance),
            *(count * min(rate, 1 - rate), self._settings.tuning.spread_prior_errors),
        )
        low, high = intervals.korn_graubard(rest, size, self._settings.confidence)
        if whole_units and (unit := expected_left[-2] - expected_left[-1]) > 0:
            units = max(round(left / unit), 1)
            low, high = intervals.in_whole_links(rest, low, high, units, self._settings.tuning)
        return Estimate(found + left * rest, found + left * low, found + left * high)

    def sequence(
        self, count: int, expected_left: Floats, margin: float, threshold: float | None
    ) -> Estimate:
        """An interval that holds at every draw at once. See `_bound` for the `threshold`."""
        known = self.interval(count, expected_left, whole_units=False)
        if not self.left[count]:
            return known
        above, below = self.gamblers(count, margin, threshold)
        low = self._bound(above, known.estimate, known.low, threshold)
        mirrored = None if threshold is None else 1 - threshold
        high = 1 - self._bound(below, 1 - known.estimate, 1 - known.high, mirrored)
        if threshold is not None and abs(high - threshold) < 1e-12:
            high = threshold - 1e-8  # To fail, it must lie below.
        least, most = self.found[count], self.found[count] + self.left[count]
        low, high = (float(min(max(bound, least), most)) for bound in (min(low, high), high))
        return Estimate(min(max(known.estimate, low), high), low, high)

    def _bound(
        self, gambler: WealthProcess, estimate: float, guess: float, threshold: float | None
    ) -> float:
        """Each mean is tested with all of alpha. Without a threshold, half goes to either side.

        With one, nearly all goes to the side that faces it, so the test of the threshold itself is
        one-sided, and the interval leaves it out just when that test decides.
        """
        alpha, far = 1 - self._settings.confidence, self._settings.tuning.far_side_share
        share = 0.5 if threshold is None else 1 - far
        if threshold is not None and gambler.peak(threshold) >= -math.log(share * alpha):
            return max(gambler.bound(-math.log(far * alpha), threshold, 1, 0.02), threshold)
        low, high = (max(estimate - times * (estimate - guess), 0) for times in (1.7, 1.2))
        return gambler.bound(-math.log(share * alpha), low, high, 0.02)

    def gamblers(
        self, count: int, margin: float, threshold: float | None
    ) -> tuple[WealthProcess, WealthProcess]:
        """Each spreads its wealth over bets that suit means near and far."""
        tuning, looks = self._settings.tuning, self.looks[:count]
        left, found, earlier = self.left[:count], self.found[:count], np.arange(count)
        centre = 0.5 if threshold is None else min(max(threshold, 0.001), 0.999)
        about = (0.5 + _before(looks)) / (earlier + 1)
        if threshold is not None:
            about = np.clip((threshold - found) / left, 0, 1)
        prior = tuning.betting_prior
        variances = (prior * centre * (1 - centre) + _before((looks - about) ** 2)) / (
            prior + earlier
        )
        bets = [margin_bets(variances, margin / left, -math.log(1 - self._settings.confidence))]
        # A stratum may have only a few draws, and no threshold to aim at.
        distance = tuning.farthest_bet * (4 if threshold is None else 1)
        while len(bets) < 3 or distance > 1.5 * margin / math.sqrt(centre * (1 - centre)):
            bets.append(distance / np.sqrt(variances))
            distance /= 2
        same = np.array(bets), tuning.most_staked_at_threshold, 1 / left
        return (
            WealthProcess(looks, *same, found / left, self._lowest[:count]),
            WealthProcess(1 - looks, *same, (1 - left - found) / left, 1 - self._highest[:count]),
        )


def _predictions(
    values: Floats, weights: Ints, classes: Classes, tuning: Tuning
) -> tuple[Floats, Floats, Floats, Floats]:
    """From the draws before each: its unit's prediction, and the mean, least and most of all left.

    A prediction is the level's mean so far, moved toward the group's if that has been seen, by as
    much as doing so would have helped.
    """
    level, group, group_weight, level_weights = classes
    turns, weights = np.arange(len(values)), weights.astype(float)
    member = np.arange(len(level_weights))[:, None] == level
    overall, prior = (0.5 + _before(values)) / (turns + 1), tuning.prediction_prior
    means = (_before(member * values) + prior * overall) / (_before(member) + prior)
    seen, sums, taken = _so_far(group, np.array([np.ones(len(values)), values, weights]))
    own, group_mean = means[level, turns], sums / np.maximum(seen, 1)
    gap = (group_mean - own) * (seen > 0)
    pull = (_before(gap * (values - own)) / (_before(gap * gap) + tuning.group_prior)).clip(0, 1)
    # What each draw changes of the weight that is left in groups that have been seen.
    was, now = (group_weight - taken) * (seen > 0), group_weight - taken - weights
    in_groups = _before(now * (sums + values) / (seen + 1) - was * group_mean)
    left = level_weights[:, None] - _before(member * weights)
    by_level = (means * (left - pull * _before(member * (now - was)))).sum(axis=0)
    least, most = (1 - pull) * means.min(axis=0), pull + (1 - pull) * means.max(axis=0)
    mean = ((by_level + pull * in_groups) / np.maximum(left.sum(axis=0), 1)).clip(least, most)
    return own + pull * gap, mean, least, most


def _before(values: Floats) -> Floats:
    """The sum of all before each, along the last axis."""
    sums: Floats = values.cumsum(axis=-1) - values
    return sums


def _so_far(group: Ints, rows: Floats) -> Floats:
    """For each draw, the sums of the rows over the earlier draws of its group."""
    order = group.argsort(kind="stable")
    edges, before = run_edges(group[order]), _before(rows[:, order])
    sums = np.empty_like(before)
    sums[:, order] = before - before[:, edges[:-1]].repeat(np.diff(edges), axis=1)
    return sums
