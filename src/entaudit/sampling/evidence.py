"""From a random part of the draws to an estimate with its interval."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from entaudit.sampling import estimators, spread
from entaudit.sampling.betting import betting_bounds
from entaudit.sampling.estimators import Part, Summary, turn_means
from entaudit.sampling.frame import Flags, Floats, Ints, Numbers, Totals, run_starts
from entaudit.sampling.intervals import Bounds, bounds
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

    @property
    def margin(self) -> float:
        return (self.high - self.low) / 2

    def published(self) -> Estimate:
        estimate = min(max(self.estimate, 0.0), 1.0)
        if math.isinf(self.margin):
            return Estimate(estimate, None, None, None, self.judged)
        low, high = min(max(self.low, 0.0), estimate), max(min(self.high, 1.0), estimate)
        return Estimate(estimate, low, high, (high - low) / 2, self.judged)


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
        if (draws.turn[1:] < draws.turn[:-1]).any():
            self.order = draws.turn.argsort(kind="stable")
            draws, outcomes = draws[self.order], outcomes[self.order]
        self.settings, self.totals, self.draws = settings, totals, draws
        self.whole = Part.of(totals, tuple(h for h, links in enumerate(totals.links) if links))
        self.pending: Flags = outcomes == PENDING
        self.undecided: Flags = outcomes == UNDECIDED
        self.correct: Floats = (outcomes == CORRECT).astype(float)
        self.fresh = np.ones(len(draws), dtype=bool)
        """Whether the row is its link's first."""
        if settings.design in (Design.WCS, Design.TWCS, Design.STWCS):
            by_link = (draws.position * len(draws) + np.arange(len(draws))).argsort()
            links = draws.position[by_link]
            self.fresh[by_link[1:][links[1:] == links[:-1]]] = False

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

    def read(self, depth: Depth, stratum: int | None = None) -> Reading | None:
        """The estimate at a depth, or None if there are too few draws for one."""
        if stratum is not None or not depth.deeper:
            return self._read(self.rows(depth, stratum), self.part(stratum))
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

    def _read(self, rows: Rows, part: Part) -> Reading | None:
        """Undecided links count as incorrect in the low bound and as correct in the high one."""
        correct, undecided = self.correct[rows], self.undecided[rows]
        if not len(correct):
            return None
        least = self._interval(rows, correct, part)
        if least is None or not undecided.any():
            return least
        most = self._interval(rows, correct + undecided, part) or least
        middle, gap = (least.estimate + most.estimate) / 2, most.estimate - least.estimate
        return Reading(middle, least.low, most.high, least.judged, gap)

    def _interval(self, rows: Rows, values: Floats, part: Part) -> Reading | None:
        fresh = self.fresh[rows]
        judged, right = int(np.count_nonzero(fresh)), float(values @ fresh)
        # Whatever the links without a verdict hold, the truth lies between these.
        floor, ceiling = right / part.links, (right + part.links - judged) / part.links
        if judged == part.links:
            return Reading(floor, floor, floor, judged)
        sample = self.draws[rows]
        summary = ESTIMATORS[self.settings.design](sample, values, part)
        if summary is None:
            return None
        low, high = self._bounds(sample, values, part, summary) or (-math.inf, math.inf)
        if self.settings.interval is Interval.WALD:
            return Reading(summary.estimate, low, high, judged)
        estimate = min(max(summary.estimate, floor), ceiling)
        low, high = min(max(low, floor), estimate), max(min(high, ceiling), estimate)
        return Reading(estimate, low, high, judged)

    def _bounds(self, sample: Draws, values: Floats, part: Part, summary: Summary) -> Bounds | None:
        settings = self.settings
        if settings.interval is not Interval.BETTING:
            return bounds(settings.interval, summary, settings.confidence)
        population = part.links if settings.design is Design.SRS else None
        accuracies = turn_means(values, run_starts(sample.turn))
        return betting_bounds(accuracies, settings.confidence, settings.margin, population)


def _combined(readings: list[Reading], weights: list[float]) -> Reading:
    """Weigh parts by their links. Distances to the bounds add in squares, on each side apart."""
    pairs = list(zip(weights, readings, strict=True))
    estimate = sum(w * r.estimate for w, r in pairs)
    gap = sum(w * r.undecided for w, r in pairs)
    below = math.hypot(*(w * (r.estimate - r.undecided / 2 - r.low) for w, r in pairs))
    above = math.hypot(*(w * (r.high - r.estimate - r.undecided / 2) for w, r in pairs))
    judged = sum(reading.judged for reading in readings)
    return Reading(estimate, estimate - gap / 2 - below, estimate + gap / 2 + above, judged, gap)
