"""A part of a frame, its sample, and the estimate of its mean."""

import math
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass
from types import MappingProxyType
from typing import Literal, NamedTuple, Self

import numpy as np

from entaudit.sampling import intervals
from entaudit.sampling.betting import betting_bounds
from entaudit.sampling.choices import Interval
from entaudit.sampling.draws import CORRECT, PENDING, UNDECIDED, Draws
from entaudit.sampling.estimate import Estimate, census, combine
from entaudit.sampling.frame import Domain, Flags, Floats, Ints, Numbers, Totals, run_means
from entaudit.sampling.settings import Settings

Rows = slice | Ints


@dataclass(frozen=True)
class Part:
    """Links that have a random sequence of draws of their own."""

    totals: Totals
    settings: Settings
    """They give its design and its interval."""
    kind: Literal["interval", "binomial", "moments"] = "interval"
    """What its mean comes with: the settings' interval; `intervals.binomial`, for a simple random
    sample; or only the variance and size, and bounds that allow for undecided links alone."""
    closed: bool = False
    """Whether the draws that are stored are all that there can be."""
    known: bool = False
    """Whether its verdicts came with the audit, and so cost nothing."""
    optional: bool = False
    """Whether the question has an answer without it, so that the first round leaves it out."""
    guess: float = 0.5
    """The mean to plan with before any verdict."""
    share: float = 1.0
    """Its share of the draws, if nothing favours one part."""
    scale: float = 1.0
    """How far the answer moves as the mean of a lone part goes from 0 to 1."""


class Depth(NamedTuple):
    """A part's turns in use: so many everywhere, and more in the strata that were extended."""

    turns: int = 0
    deeper: Mapping[int, int] = MappingProxyType({})

    def of(self, stratum: int | None) -> int:
        return self.turns if stratum is None else max(self.turns, self.deeper.get(stratum, 0))

    def to(self, turns: int, stratum: int | None) -> "Depth":
        if turns <= self.of(stratum):
            return self
        if stratum is None:
            return Depth(turns, {h: depth for h, depth in self.deeper.items() if depth > turns})
        return Depth(self.turns, {**self.deeper, stratum: turns})


class Sample:
    """A part's draws in the order of their turns, with the outcomes so far."""

    def __init__(self, part: Part, draws: Draws, outcomes: Numbers) -> None:
        self.part, self.settings, self.draws, self.outcomes = part, part.settings, draws, outcomes
        self.said: Numbers = outcomes
        """All that was said of each row, which for a link is its outcome."""
        self.values: Floats = (outcomes == CORRECT).astype(float)
        self.pending: Flags = outcomes == PENDING
        self._any_pending = bool(np.count_nonzero(self.pending))
        undecided = outcomes == UNDECIDED
        self._undecided: Flags | None = undecided if np.count_nonzero(undecided) else None
        self.first: Flags = np.ones(len(draws), dtype=bool)
        """Whether the row is its link's first."""
        if self.settings.sampler.with_replacement:
            # Sorting (position, row) pairs as single numbers is several times quicker than argsort.
            links, rows = np.divmod(np.sort(draws.position << 26 | np.arange(len(draws))), 1 << 26)
            self.first[rows[1:][links[1:] == links[:-1]]] = False

    @property
    def has_undecided(self) -> bool:
        return self._undecided is not None

    def valued(self, values: Floats) -> Self:
        """The same draws with other values, of which none is undecided."""
        other = copy(self)
        other.values, other._undecided = values, None
        return other

    def settled(self) -> Self:
        """As if half of the undecided links had turned out correct."""
        return self.valued(self.values + (self.outcomes == UNDECIDED) / 2)

    def rows(self, depth: Depth, stratum: int | None = None) -> Rows:
        """The rows in use, in the whole part or in one stratum."""
        if stratum is None and depth.deeper:
            return np.flatnonzero(self.draws.turn < self._limits(depth))
        end = int(self.draws.turn.searchsorted(depth.of(stratum)))
        if stratum is None:
            return slice(end)
        return np.flatnonzero(self.draws.stratum[:end] == stratum)

    def added(self, before: Depth, after: Depth) -> Ints:
        """The rows that a round adds, one for each new link, in the order to show them."""
        added = self.first & (self.draws.turn < self._limits(after))
        rows = (added & (self.draws.turn >= self._limits(before))).nonzero()[0]
        if self.settings.sampler.in_draw_order and self.part.kind == "interval":
            return rows
        return rows[self.draws.position[rows].argsort()]

    def awaits(self, depth: Depth) -> bool:
        """Whether any row at this depth lacks a verdict."""
        return self._any_pending and bool(self.pending[self.rows(depth)].any())

    def mean(
        self, depth: Depth, stratum: int | None = None, margin: float | None = None
    ) -> Estimate | None:
        """The estimate at a depth, or None if there are too few draws for one.

        `margin` is the target that this estimate is being checked against, if any.
        """
        totals = self.part.totals
        if stratum is not None or not depth.deeper:
            return self._mean(self.rows(depth, stratum), totals.domain(stratum), margin)
        # Each extended stratum has gone its own way, and so has the rest.
        pieces = [(self.rows(depth, h), totals.domain(h)) for h in depth.deeper]
        shallow = self.rows(Depth(depth.turns))
        if rest := tuple(h for h in totals.whole.strata if h not in depth.deeper):
            rows = np.flatnonzero(np.isin(self.draws.stratum[shallow], rest))
            pieces.append((rows, Domain.of(totals, rest)))
        terms = [
            (domain.links / totals.whole.links, mean)
            for rows, domain in pieces
            if (mean := self._mean(rows, domain))
        ]
        # A confidence sequence is proved only for the one sequence over the whole corpus.
        if len(terms) < len(pieces) or self.settings.interval is Interval.BETTING:
            return self._mean(shallow, totals.whole)
        if self.part.kind == "interval":
            return combine(terms)
        variance = sum(weight**2 / (mean.size or math.inf) for weight, mean in terms)
        return combine(terms)._replace(size=1 / variance if variance else math.inf)

    def _limits(self, depth: Depth) -> Ints | int:
        """The turn before which each row must lie to be in use."""
        if not depth.deeper:
            return depth.turns
        limits = np.array([depth.of(h) for h in range(len(self.part.totals.links))])
        return limits.take(self.draws.stratum)

    def _mean(self, rows: Rows, domain: Domain, margin: float | None = None) -> Estimate | None:
        """Undecided links count as incorrect in the low bound and as correct in the high one."""
        settings, values, first = self.settings, self.values[rows], self.first[rows]
        if not (judged := int(np.count_nonzero(first))):
            return None
        right, undecided = float(values.dot(first)), 0
        if self._undecided is not None:
            undecided = int(np.count_nonzero(self._undecided[rows] & first))
        if self.part.kind == "moments":
            if judged == domain.links:
                return census(judged, right, undecided)._replace(size=math.inf)
            return self._moments(rows, values, domain, judged)
        if self.part.kind == "binomial":
            return intervals.binomial(right, judged, domain.links, settings.confidence, undecided)
        if (found := self._interval(rows, values, domain, margin)) is None:
            return None
        if judged == domain.links:
            return census(judged, right, undecided)
        (estimate, low, high, size), gap = found, 0.0
        if undecided and self._undecided is not None:
            most = self._interval(rows, values + self._undecided[rows], domain, margin) or found
            gap, high = most[0] - estimate, most[2]
            estimate = most[0] - gap / 2
        if margin is not None and settings.interval is Interval.FIXED_WIDTH:
            low, high = intervals.widened(estimate, low, high, margin, settings.tuning)
        mean = Estimate(estimate, low, high, judged, gap, size)
        if settings.interval is Interval.WALD:
            return mean
        # Whatever the links without a decision hold, the truth lies between these.
        unknown = domain.links - judged + undecided
        return mean.cut(right / domain.links, (right + unknown) / domain.links)

    def _moments(self, rows: Rows, values: Floats, domain: Domain, judged: int) -> Estimate | None:
        sample, sampler = self.draws[rows], self.settings.sampler
        if (least := sampler.moments(sample, values, domain)) is None:
            return None
        low = high = least.mean
        if self._undecided is not None:
            high = (sampler.moments(sample, values + self._undecided[rows], domain) or least).mean
        return Estimate((low + high) / 2, low, high, judged, high - low, least.size, least.variance)

    def _interval(
        self, rows: Rows, values: Floats, domain: Domain, margin: float | None
    ) -> tuple[float, float, float, float | None] | None:
        """The mean, its bounds, and the effective size that they rest on."""
        settings, sample = self.settings, self.draws[rows]
        if (moments := settings.sampler.moments(sample, values, domain)) is None:
            return None
        mean, variance, size = moments
        if settings.interval is Interval.WALD:
            return mean, *intervals.wald(mean, variance, settings.confidence), None
        if settings.interval is Interval.BETTING:
            population = None if settings.sampler.with_replacement else domain.links
            bets = settings.confidence, settings.margin, population, settings.tuning.most_staked
            return mean, *betting_bounds(run_means(values, sample.turn), *bets), None
        low, high = intervals.bounds(
            estimate=mean,
            size=size,
            interval=settings.interval,
            confidence=settings.confidence,
            margin=margin,
            tuning=settings.tuning,
            links=domain.links,
        )
        return mean, low, high, size
