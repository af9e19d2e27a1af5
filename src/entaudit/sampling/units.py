"""A frame of units with weights, drawn one by one in proportion to weight, without replacement.

A unit is a link, or in a comparison the two links on one span. Weights are whole numbers, so that
what is left of their sum is exact.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from entaudit.sampling.draws import Draws
from entaudit.sampling.frame import Floats, Frame, Ints, Numbers, Totals, owner, without_replacement

WEIGHT, LEVEL, GROUP, GROUP_WEIGHT = range(4)
"""The rows of `Draws.details`. A link's weight is negative if it counts against the answer."""

_FIRST_BLOCK = 64


class UnitTotals(NamedTuple):
    """All that estimation needs to know of the units."""

    units: Sequence[int]
    weights: Sequence[int]
    """These two have an entry for each stratum."""
    levels: Sequence[int]
    """The weight of each level."""
    curves: Sequence[Sequence[Sequence[float]]] = ()
    """For the whole and then each stratum: numbers of draws, and the share of the weight that is
    expected to be left after them. Without curves, all weights are equal."""

    @classmethod
    def of_links(cls, totals: Totals) -> "UnitTotals":
        return cls(totals.links, totals.links, [totals.whole.links])

    @property
    def totals(self) -> Totals:
        return Totals(self.units, self.units, self.units)

    def expected_left(self, draws: int, stratum: int | None) -> Floats:
        """Before each of so many draws, and after the last."""
        units = sum(self.units) if stratum is None else self.units[stratum]
        curve = self.curves[0 if stratum is None else stratum + 1] if self.curves else None
        left: Floats = np.interp(np.arange(draws + 1), *(curve or ((0, units), (1, 0))))
        return left


@dataclass(frozen=True, eq=False)
class Units:
    """Arrays with an entry for each unit. A link of the other output has the position -1 - p."""

    position: Ints
    weight: Numbers
    rival: Numbers
    """The position of the unit's second link, which is the other output's, or 0 for none."""
    rival_weight: Numbers
    stratum: Numbers
    cluster: Numbers
    level: Numbers
    group: Numbers
    """Numbered from 0. Its units share a level, and tend to get the same verdicts."""

    @cached_property
    def mass(self) -> Ints:
        mass: Ints = np.abs(self.weight) + np.abs(self.rival_weight)
        return mass

    def without(self, units: Ints) -> "Units":
        """The same units, of which those with these numbers have no weight and are never drawn."""
        weight = self.weight.copy()
        weight[units] = 0
        return replace(self, weight=weight)

    def totals(self, strata: int) -> UnitTotals:
        members = [self.mass[(self.stratum == h) & (self.mass > 0)] for h in range(strata)]
        curves = [_curve(each) for each in (self.mass[self.mass > 0], *members)]
        weights, levels = [int(each.sum()) for each in members], _sums(self.level, self.mass)
        return UnitTotals(list(map(len, members)), weights, levels.tolist(), curves)

    def sequence(self, random: np.random.Generator, turns: int) -> Draws:
        """The first draws. A unit's links share a turn, and chance says which of them is first."""
        unit = self._successive(random, turns)
        turn = np.arange(len(unit)).repeat(1 + (self.rival[unit] < 0))
        unit, again = unit[turn], np.diff(turn, prepend=-1) == 0
        second = (self.rival[unit] < 0) & (again ^ (scrambled(turn + (unit << 24)) % 2 == 1))
        group = self.group[unit].astype(np.int64)
        return Draws.of(
            np.where(second, self.rival[unit], self.position[unit]),
            *(self.stratum[unit].astype(np.int64), self.cluster[unit].astype(np.int64), turn),
            np.where(second, self.rival_weight[unit], self.weight[unit]),
            *(self.level[unit], group, self._group_weights[group]),
        )

    @cached_property
    def _group_weights(self) -> Ints:
        return _sums(self.group, self.mass)

    @cached_property
    def _ends(self) -> Ints:
        return self.mass.cumsum()

    def _successive(self, random: np.random.Generator, turns: int) -> Ints:
        """Draw with replacement and drop the repeats, in blocks that do not depend on `turns`."""
        drawn, ends, block, left = np.arange(0), self._ends, _FIRST_BLOCK, int(self.mass.sum())
        while len(drawn) < turns and left:
            if 2 * left < ends[-1]:  # Most draws would be repeats.
                mass = self.mass.copy()
                mass[drawn] = 0
                ends = mass.cumsum()
            more = ends.searchsorted(random.integers(ends[-1], size=block), side="right")
            both = np.concatenate((drawn, more))
            drawn = both[np.sort(np.unique(both, return_index=True)[1])]
            block, left = max(len(drawn), block), int(self._ends[-1] - self.mass[drawn].sum())
        return drawn[:turns]


class UnitFrame(Frame):
    """A corpus's frame, with the units that a question draws in place of its links."""

    def __init__(self, frame: Frame, units: Units) -> None:
        vars(self).update(vars(frame))
        self.units = units


def unit_sequence(frame: Frame, seed: int, turns: int) -> Draws:
    """Where every link is a unit of one weight and level, nothing needs an entry for each."""
    if isinstance(frame, UnitFrame):
        return frame.units.sequence(frame.random(seed), turns)
    chance = frame.random(seed).random(min(turns, frame.links))
    draws = Draws.of_links(frame, without_replacement(frame.links, chance))
    group = owner(frame.group_edges, draws.position)
    draws.details = np.array([np.ones_like(group), 0 * group, group, frame.sizes[group]])
    return draws


def link_units(frame: Frame, weights: Floats | None, levels: Ints | None) -> Units:
    """Each link as a unit. No weight is negative, and some are positive."""
    none = np.zeros(frame.links, np.int8)
    scaled = np.ones(frame.links, np.int64)
    if weights is not None:
        scaled = np.ceil(weights / weights.max() * (2**61 // frame.links)).astype(np.int64)
    group = np.arange(len(frame.sizes)).repeat(frame.sizes)
    stratum, cluster = frame.strata[group], frame.clusters[group]
    if levels is not None:
        group = np.unique(group * (levels.max() + 1) + levels, return_inverse=True)[1]
    level = none if levels is None else levels
    return Units(np.arange(frame.links), scaled, none, none, stratum, cluster, level, group)


def scrambled(numbers: Numbers) -> Ints:
    """Distinct numbers stay distinct, in an order that tells nothing of theirs (SplitMix64)."""
    bits = numbers.astype(np.uint64) * 0x9E3779B97F4A7C15
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB
    mixed: Ints = (bits ^ bits >> 31).view(np.int64)
    return mixed


def _sums(classes: Numbers, weights: Ints) -> Ints:
    sums = np.zeros(int(classes.max(initial=0)) + 1, dtype=np.int64)
    np.add.at(sums, classes, weights)
    return sums


def _curve(weights: Ints) -> list[list[float]]:
    """By time t, a unit of weight w has been drawn with probability 1 - exp(-w t)."""
    if not len(weights):
        return [[0], [0]]
    bins = (4 * np.log2(weights)).astype(np.int64)
    counts = np.bincount(bins)
    shares = np.bincount(bins, weights / weights.sum())[counts > 0]
    counts = counts[counts > 0]
    times = np.geomspace(0.5, 3 * (counts / shares).max(), 40)
    unseen = np.exp(-np.outer(times, shares / counts))
    draws, left = (1 - unseen) @ counts, unseen @ shares
    return [[0, *draws.tolist(), len(weights)], [1, *left.tolist(), 0]]
