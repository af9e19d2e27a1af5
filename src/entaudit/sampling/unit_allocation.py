"""The rounds of a draw by weight beside a known part, which is taken whole in the first round."""

import math
from collections.abc import Sequence

import numpy as np

from entaudit.sampling.draws import Counts
from entaudit.sampling.frame import Floats
from entaudit.sampling.intervals import critical_value
from entaudit.sampling.parts import Part
from entaudit.sampling.settings import Settings
from entaudit.sampling.units import UnitTotals


class UnitAllocation:
    """It has the methods of `sizing.Allocation`. Only the first part can be one that is drawn."""

    def __init__(
        self, settings: Settings, units: UnitTotals, parts: Sequence[Part], limits: Sequence[float]
    ) -> None:
        self._tuning, self._units, self._parts = settings.tuning, units, parts
        self._limits = [int(limit) for limit in limits]
        # As elsewhere, the forecast before any verdict is for an accuracy of 0.9.
        self._spread = critical_value(settings.confidence) * 0.3 * parts[0].scale

    def opening(self) -> Counts:
        return self.shared(self._tuning.fewest_links, ())

    def shared(self, turns: float, counts: Counts) -> Counts:
        parts = zip(self._parts, self._limits, strict=True)
        return tuple(limit if part.known else min(round(turns), limit) for part, limit in parts)

    def margin_at(self, counts: Counts) -> float:
        return float(self._margins(max(counts[0], 1))[-1])

    def reaching(self, margin: float, counts: Counts) -> Counts:
        turns = max(counts[0], 1)
        while (margins := self._margins(turns))[-1] > margin and turns < self._limits[0]:
            turns = min(2 * turns, self._limits[0])
        return self.shared(max(int((margins > margin).sum()) + 1, counts[0]), counts)

    def next_round(self, counts: Counts, goal: Counts) -> Counts:
        tuning, used = self._tuning, counts[0]
        more = min(tuning.allocated_share * (goal[0] - used), (tuning.most_growth - 1) * used)
        turns = used + max(math.ceil(more), tuning.smallest_allocation)
        return self.shared(max(turns, tuning.fewest_links), counts)

    def _margins(self, turns: int) -> Floats:
        """The margin to expect of Des Raj's estimate after each of so many draws."""
        left = np.maximum(self._units.expected_left(turns, None), 1e-12)
        margins: Floats = self._spread / np.sqrt(np.cumsum(1 / (left[:-1] * left[1:])))
        return margins
