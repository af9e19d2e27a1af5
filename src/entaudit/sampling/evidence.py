"""From a random part of the draws to an estimate with its interval."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from entaudit.sampling import estimators, spread
from entaudit.sampling.betting import betting_bounds
from entaudit.sampling.estimators import Part, Summary, turn_means
from entaudit.sampling.frame import Flags, Floats, Ints, Numbers, Totals
from entaudit.sampling.intervals import bounds, half_width, wald
from entaudit.sampling.rows import CORRECT, PENDING, UNDECIDED, Draws
from entaudit.sampling.settings import Design, Interval, Settings

ESTIMATORS: dict[Design, Callable[[Draws, Floats, Part], Summary | None]] = {
    Design.SPREAD: spread.summarise,
    Design.SRS: estimators.simple,
    Design.RCS: estimators.equal_clusters,
    Design.WCS: estimators.weighted_clusters,
    Design.TWCS: estimators.weighted_clusters,
    Design.STWCS: estimators.stratified_clusters,
    Design.PAPER: estimators.stratified_clusters,
}

Rows = slice | Ints


@dataclass(frozen=True)
class Estimate:
    """A share of the links. The bounds are None only for a Wald interval with no variance yet."""

    estimate: float
    low: float | None
    high: float | None
    margin: float | None
    judged: int
    """The distinct links that it rests on."""


class Reading(NamedTuple):
    """An estimate as the stopping rule sees it: Wald's bounds are not yet cut to [0, 1]."""

    estimate: float
    low: float
    high: float
    judged: int
    undecided: float = 0.0
    """The estimated share of undecided links, which widens the interval by about as much."""
    size: float | None = None
    """The effective sample size, if the interval rests on one."""

    @property
    def margin(self) -> float:
        return half_width(self.low, self.high)

    def published(self) -> Estimate:
        estimate = min(max(self.estimate, 0.0), 1.0)
        if math.isinf(self.margin):
            return Estimate(estimate, None, None, None, self.judged)
        low, high = min(max(self.low, 0.0), estimate), max(min(self.high, 1.0), estimate)
        return Estimate(estimate, low, high, half_width(low, high), self.judged)


class Depth(NamedTuple):
    """The turns in use: so many everywhere, and more in the strata that were extended."""

    turns: int
    deeper: dict[int, int]

    def of(self, stratum: int | None) -> int:
        return self.turns if stratum is None else max(self.turns, self.deeper.get(stratum, 0))

    def to(self, turns: int, stratum: int | None) -> "Depth":
        if stratum is None:
            return Depth(turns, {h: depth for h, depth in self.deeper.items() if depth > turns})
        return Depth(self.turns, {**self.deeper, stratum: turns})


class Evidence:
    """The draws in the order of their turns, with the outcomes so far."""

    def __init__(self, settings: Settings, totals: Totals, draws: Draws, outcomes: Numbers) -> None:
        self.order: Rows = slice(None)
        if np.count_nonzero(draws.turn[1:] < draws.turn[:-1]):
            self.order = draws.turn.argsort(kind="stable")
            draws, outcomes = draws[self.order], outcomes[self.order]
        self.settings, self.totals, self.draws = settings, totals, draws
        self.whole = Part.whole(totals)
        self.pending: Flags = outcomes == PENDING
        self.undecided: Flags = outcomes == UNDECIDED
        self._any_pending = bool(np.count_nonzero(self.pending))
        self._any_undecided = bool(np.count_nonzero(self.undecided))
        right = outcomes == CORRECT
        self.correct: Floats = right.astype(float)
        self.fresh = np.ones(len(draws), dtype=bool)
        """Whether the row is its link's first."""
        if settings.design in (Design.WCS, Design.TWCS, Design.STWCS):
            pairs = np.sort(draws.position << 26 | np.arange(len(draws)))
            links, rows = pairs >> 26, pairs & (1 << 26) - 1
            self.fresh[rows[1:][links[1:] == links[:-1]]] = False
        self._right: Flags = self.fresh & right

    def part(self, stratum: int | None) -> Part:
        return self.whole if stratum is None else Part.of(self.totals, (stratum,))

    def rows(self, depth: Depth, stratum: int | None = None) -> Rows:
        """The rows in use, in the whole corpus or in one stratum."""
        if stratum is None and depth.deeper:
            limits = np.array([depth.of(h) for h in range(len(self.totals.links))])
            return np.flatnonzero(self.draws.turn < limits[self.draws.stratum])
        end = int(self.draws.turn.searchsorted(depth.of(stratum)))
        if stratum is None:
            return slice(end)
        return np.flatnonzero(self.draws.stratum[:end] == stratum)

    def awaits(self, depth: Depth) -> bool:
        """Whether any row at this depth lacks a verdict."""
        return self._any_pending and bool(self.pending[self.rows(depth)].any())

    def read(
        self, depth: Depth, stratum: int | None = None, margin: float | None = None
    ) -> Reading | None:
        """The estimate at a depth, or None if there are too few draws for one.

        `margin` is the target that this estimate is being checked against, if any.
        """
        if stratum is not None or not depth.deeper:
            return self._read(self.rows(depth, stratum), self.part(stratum), margin)
        parts = [(self.rows(depth, h), self.part(h)) for h in depth.deeper]
        shallow = self.rows(Depth(depth.turns, {}))
        if rest := tuple(h for h in self.whole.strata if h not in depth.deeper):
            rows = np.flatnonzero(np.isin(self.draws.stratum[shallow], rest))
            parts.append((rows, Part.of(self.totals, rest)))
        readings = [reading for rows, part in parts if (reading := self._read(rows, part))]
        # A confidence sequence is proved only for the one sequence over the whole corpus.
        if len(readings) < len(parts) or self.settings.interval is Interval.BETTING:
            return self._read(shallow, self.whole)
        return _combined(readings, [part.links / self.whole.links for _, part in parts])

    def census(self, stratum: int | None) -> Reading | None:
        """The exact figure, if every link has a verdict, in whatever order they came."""
        judged = self.fresh & ~self.pending
        if stratum is not None:
            judged &= self.draws.stratum == stratum
        part = self.part(stratum)
        if np.count_nonzero(judged) < part.links:
            return None
        return self._read(judged.nonzero()[0], part)

    def _read(self, rows: Rows, part: Part, margin: float | None = None) -> Reading | None:
        """Undecided links count as incorrect in the low bound and as correct in the high one."""
        correct, fresh = self.correct[rows], self.fresh[rows]
        judged = int(np.count_nonzero(fresh))
        reading = self._interval(rows, correct, part, margin) if judged else None
        if reading is None:
            return None
        right = int(np.count_nonzero(self._right[rows]))
        unknown = part.links - judged
        if self._any_undecided and (undecided := self.undecided[rows]).any():
            most = self._interval(rows, correct + undecided, part, margin) or reading
            gap = most.estimate - reading.estimate
            reading = reading._replace(estimate=most.estimate - gap / 2, high=most.high)
            reading = reading._replace(undecided=gap)
            unknown += int(np.count_nonzero(undecided & fresh))
        # Whatever the links without a decision hold, the truth lies between these.
        floor, ceiling = right / part.links, (right + unknown) / part.links
        if judged == part.links:
            return Reading((floor + ceiling) / 2, floor, ceiling, judged, ceiling - floor)
        if self.settings.interval is Interval.WALD:
            return reading._replace(judged=judged)
        estimate, low, high, _, gap, size = reading
        if margin is not None and self.settings.interval is Interval.FIXED_WIDTH:
            low, high = _filled(estimate, low, high, margin)
        estimate = min(max(estimate, floor), ceiling)
        low, high = min(max(low, floor), estimate), max(min(high, ceiling), estimate)
        return Reading(estimate, low, high, judged, gap, size)

    def _interval(
        self, rows: Rows, values: Floats, part: Part, margin: float | None
    ) -> Reading | None:
        settings, sample = self.settings, self.draws[rows]
        summary = ESTIMATORS[settings.design](sample, values, part)
        if summary is None:
            return None
        estimate, variance, size = summary
        if settings.interval is Interval.WALD:
            return Reading(estimate, *wald(estimate, variance, settings.confidence), 0)
        if settings.interval is Interval.BETTING:
            population = part.links if settings.design is Design.SRS else None
            accuracies = turn_means(values, sample.turn)
            ends = betting_bounds(accuracies, settings.confidence, settings.margin, population)
            return Reading(estimate, *ends, 0)
        ends = bounds(settings.interval, estimate, size, settings.confidence, margin)
        return Reading(estimate, *ends, 0, size=size)


def _filled(estimate: float, low: float, high: float, margin: float) -> tuple[float, float]:
    """Give the width that the last round left over to the bound on which audits tend to err."""
    spare = min(max(2 * margin - (high - low), 0), margin / 5)
    return (low - spare, high) if estimate >= 0.5 else (low, high + spare)


def _combined(readings: list[Reading], weights: list[float]) -> Reading:
    """Weigh parts by their links. Distances to the bounds add in squares, on each side apart."""
    pairs = list(zip(weights, readings, strict=True))
    estimate = sum(w * r.estimate for w, r in pairs)
    gap = sum(w * r.undecided for w, r in pairs)
    below = math.hypot(*(w * (r.estimate - r.undecided / 2 - r.low) for w, r in pairs))
    above = math.hypot(*(w * (r.high - r.estimate - r.undecided / 2) for w, r in pairs))
    judged = sum(reading.judged for reading in readings)
    return Reading(estimate, estimate - gap / 2 - below, estimate + gap / 2 + above, judged, gap)
