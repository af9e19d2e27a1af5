"""A new release's accuracy, carried over from the audit of the release before.

    correct now = correct before + correct among the links that entered - among those that left

The identity holds however the changes were chosen, so it does not matter that they are the very
errors that the old sample found. Each term is estimated from a sample of its own.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from entaudit.sampling.intervals import critical_value, korn_graubard


class Band(NamedTuple):
    """An estimate and its interval."""

    estimate: float
    low: float
    high: float

    @property
    def margin(self) -> float:
        return (self.high - self.low) / 2


class Tally(NamedTuple):
    """The verdicts on a simple random sample."""

    judged: int
    correct: float
    undecided: int = 0


class Tallies(NamedTuple):
    entered: Tally
    left: Tally
    fresh: Tally
    """From the whole new release, for when the other two cannot make the interval tight enough."""


@dataclass(frozen=True)
class Balance:
    """What is known of the corpus, or of a stratum, before any new verdict."""

    before: Band
    links_before: int
    links_now: int
    entered: int
    """Added links, and relinked ones with their new concept."""
    left: int
    """Removed links, and relinked ones with their old concept, that the old audit did not judge."""
    left_correct: int
    """Those that left and that the old audit had judged correct."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "before", Band(*self.before))  # JSON brings a list back

    @property
    def sizes(self) -> tuple[int, int, int]:
        return self.entered, self.left, self.links_now


def accuracy(balance: Balance, tallies: Tallies, confidence: float) -> Band:
    """The carried estimate, averaged with the fresh sample's in proportion to their precision."""
    carried = _clipped(_carried(balance, tallies, confidence, 0), 0)
    fresh_size = _effective_size(tallies.fresh.judged, balance.links_now)
    if not fresh_size or not carried.margin:
        return carried
    # The weight must not depend on the fresh verdicts, or a lucky run would count for more.
    centre = (carried.low + carried.high) / 2
    carried_size = centre * (1 - centre) * (critical_value(confidence) / carried.margin) ** 2
    weight = 1 / (1 + carried_size / fresh_size)
    fresh = proportion(tallies.fresh, balance.links_now, confidence)
    return _clipped(combine([(1 - weight, carried), (weight, fresh)]), 0)


def change(balance: Balance, tallies: Tallies, confidence: float) -> Band:
    """The new accuracy less the old. Most of the old estimate's error cancels."""
    return _clipped(_carried(balance, tallies, confidence, -1), -1)


def difference(now: Band, before: Band) -> Band:
    """The change between two independent estimates."""
    return combine([(1, now), (-1, before)])


def combine(terms: Iterable[tuple[float, Band]], constant: float = 0.0) -> Band:
    """A weighted sum of independent estimates. Distances to the bounds add in quadrature."""
    total, below, above = constant, 0.0, 0.0
    for weight, (estimate, low, high) in terms:
        down, up = sorted((weight * (low - estimate), weight * (high - estimate)))
        total, below, above = total + weight * estimate, below + down**2, above + up**2
    return Band(total, total - math.sqrt(below), total + math.sqrt(above))


@lru_cache(maxsize=4096)
def proportion(tally: Tally, population: int, confidence: float) -> Band:
    """An exact interval, corrected for the finite population. Undecided links count both ways."""
    if not tally.judged:
        return Band(0.5, 0.0, 1.0)
    low, high = tally.correct / tally.judged, (tally.correct + tally.undecided) / tally.judged
    estimate, size = (low + high) / 2, _effective_size(tally.judged, population)
    if math.isfinite(size):
        low = korn_graubard(low, size, confidence)[0]
        high = korn_graubard(high, size, confidence)[1]
    return Band(estimate, low, high)


def _carried(balance: Balance, tallies: Tallies, confidence: float, less_before: int) -> Band:
    now = balance.links_now
    terms = [
        (balance.links_before / now + less_before, balance.before),
        (balance.entered / now, proportion(tallies.entered, balance.entered, confidence)),
        (-balance.left / now, proportion(tallies.left, balance.left, confidence)),
    ]
    return combine(terms, -balance.left_correct / now)


def _effective_size(judged: int, population: int) -> float:
    return judged * (population - 1) / (population - judged) if judged < population else math.inf


def _clipped(band: Band, floor: float) -> Band:
    """Move the estimate into range with its interval, so that an overshoot cannot narrow it."""
    shift = min(max(band.estimate, floor), 1.0) - band.estimate
    return Band(band.estimate + shift, max(band.low + shift, floor), min(band.high + shift, 1.0))
