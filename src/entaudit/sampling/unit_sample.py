"""The sample of a part that is drawn by weight, and the estimate of its weighted mean."""

from collections.abc import Callable
from typing import Self

import numpy as np

from entaudit.sampling.draws import TOO_GENERAL, WRONG, Draws
from entaudit.sampling.estimate import Estimate
from entaudit.sampling.frame import Floats, Ints, Numbers, run_starts
from entaudit.sampling.parts import Depth, Part, Sample
from entaudit.sampling.series import Classes, Series
from entaudit.sampling.settings import Settings
from entaudit.sampling.units import GROUP, GROUP_WEIGHT, LEVEL, WEIGHT, UnitTotals, scrambled


class KnownUnits(Sample):
    """Weighted links whose verdicts are known. Their mean is exact, but for undecided ones."""

    def mean(
        self, depth: Depth, stratum: int | None = None, margin: float | None = None
    ) -> Estimate | None:
        rows = self.rows(depth, stratum)
        if not len(weights := self.draws.details[WEIGHT][rows]):
            return None
        total = int(weights.sum())
        low = high = min(float(self.values[rows] @ weights) / total, 1)
        if self._undecided is not None:
            high = min(low + int(weights[self._undecided[rows]].sum()) / total, 1)
        return Estimate((low + high) / 2, low, high, len(weights), high - low)


class UnitSample(Sample):
    """A link of negative weight has the value 1 if it is incorrect."""

    def __init__(
        self,
        part: Part,
        draws: Draws,
        outcomes: Numbers,
        settings: Settings,
        totals: UnitTotals,
        threshold: float | None,
    ) -> None:
        """With a `threshold` for the mean, every interval holds at every draw at once."""
        super().__init__(part, draws, outcomes)
        self._asked, self._totals, self._threshold = settings, totals, threshold
        self.weights: Ints = np.abs(draws.details[WEIGHT])
        self.against = draws.details[WEIGHT] < 0
        self.values[self.against] = np.isin(outcomes[self.against], (WRONG, TOO_GENERAL))
        self._series: dict[bool, Series] = {}

    def valued(self, values: Floats) -> Self:
        other = super().valued(values)
        other._series = {}
        return other

    def added(self, before: Depth, after: Depth) -> Ints:
        """Cluster by cluster, in an order that tells nothing of whose links they are."""
        rows = np.arange(*self.draws.turn.searchsorted((before.turns, after.turns)))
        return rows[scrambled(self.draws.cluster[rows]).argsort(kind="stable")]

    def mean(
        self, depth: Depth, stratum: int | None = None, margin: float | None = None
    ) -> Estimate | None:
        rows = np.arange(len(self.draws))[self.rows(depth, stratum)]
        if not len(rows):
            return None
        count = depth.turns if stratum is None else len(run_starts(self.draws.turn[rows]))
        expected_left = self._totals.expected_left(count, stratum)
        if stratum is None:
            return self._estimate(rows, self._whole, expected_left, self._threshold)
        weights, total = self.weights[rows], self._totals.weights[stratum]
        return self._estimate(
            rows, lambda most: self._series_of(rows, most, weights, total), expected_left
        )

    def mean_among(self, rows: Ints, weights: Ints, units: int) -> Estimate:
        """Of so many units that were equally likely to be drawn, with other weights for links."""
        turns = run_starts(self.draws.turn[rows])
        total = units * int(weights.sum()) // len(turns)
        return self._estimate(
            rows,
            lambda most: self._series_of(rows, most, weights, total),
            1 - np.arange(len(turns) + 1) / units,
        )

    def _estimate(
        self,
        rows: Ints,
        series: Callable[[bool], Series],
        expected_left: Floats,
        threshold: float | None = None,
    ) -> Estimate:
        """Undecided links count against the mean in the low bound, and for it in the high one."""

        def of(most: bool) -> Estimate:
            count, margin = len(expected_left) - 1, self._asked.margin / self.part.scale
            if self._threshold is None:
                return series(most).interval(count, expected_left)
            return series(most).sequence(count, expected_left, margin, threshold)

        least = most = of(False)
        if self._undecided is not None and self._undecided[rows].any():
            most = of(True)
        gap, estimate = abs(most.estimate - least.estimate), (least.estimate + most.estimate) / 2
        low, high = min(least.low, estimate), max(most.high, estimate)
        return Estimate(estimate, low, high, len(rows), gap)

    def _whole(self, most: bool) -> Series:
        """Of all the draws, since a look depends only on those before it."""
        if most not in self._series:
            first = self.draws.details[:, run_starts(self.draws.turn)]
            levels, level = np.unique(first[LEVEL], return_inverse=True)
            # Levels that no draw has met are one, which is predicted by the overall mean.
            met = np.array(self._totals.levels)[levels]
            total = sum(self._totals.weights)
            classes = Classes(
                level, first[GROUP], first[GROUP_WEIGHT], np.append(met, total - met.sum())
            )
            rows = np.arange(len(self.draws))
            self._series[most] = self._series_of(rows, most, self.weights, total, classes)
        return self._series[most]

    def _series_of(
        self, rows: Ints, most: bool, weights: Ints, total: int, classes: Classes | None = None
    ) -> Series:
        values, starts = self.values[rows], run_starts(self.draws.turn[rows])
        if most and self._undecided is not None:
            values = values + self._undecided[rows]
        sums = np.add.reduceat(weights, starts)
        means = np.add.reduceat(values * weights, starts) / sums
        return Series(means, sums, total, self._asked, classes)
