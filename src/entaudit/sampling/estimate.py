"""An estimate with its interval, and the one way to combine independent ones."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Estimate(NamedTuple):
    estimate: float
    low: float
    high: float
    """The bounds are infinite while a Wald interval has no variance."""
    judged: int = 0
    """The distinct links that it rests on."""
    undecided: float = 0.0
    """How much of the interval's width is owed to undecided links."""
    size: float | None = None
    """The effective sample size, if the interval rests on one."""
    variance: float | None = None
    """Only where it is left to a question to build the interval."""

    @property
    def margin(self) -> float:
        """Half the width. Rounded, so that [0.96, 1] meets a margin of 0.02."""
        return round((self.high - self.low) / 2, 12)

    @property
    def has_interval(self) -> bool:
        return math.isfinite(self.high)

    @property
    def rests_on_nothing(self) -> bool:
        """Whether only its bounds mean anything, since no verdict lies behind the estimate."""
        return self.size == 0 and self.low < self.high

    def covers(self, truth: float) -> bool:
        return self.has_interval and self.low - 1e-9 <= truth <= self.high + 1e-9

    def complement(self) -> "Estimate":
        return Estimate(1 - self.estimate, 1 - self.high, 1 - self.low, *self[3:])

    def cut(self, least: float, most: float) -> "Estimate":
        """Without the values that are known to be impossible."""
        estimate, low, high = self[:3]
        estimate = min(max(estimate, least), most)
        if math.isfinite(high):
            low, high = min(max(low, least), estimate), max(min(high, most), estimate)
        return Estimate(estimate, low, high, *self[3:])

    def is_wider_than(self, other: "Estimate") -> bool:
        """Whether either bound lies beyond the other's."""
        return self.low < other.low - 1e-9 or self.high > other.high + 1e-9

    def shifted_into(self, least: float, most: float) -> "Estimate":
        """Moved into range with its interval, so that an overshoot cannot narrow it."""
        shift = min(max(self.estimate, least), most) - self.estimate
        low, high = max(self.low + shift, least), min(self.high + shift, most)
        return Estimate(self.estimate + shift, low, high, *self[3:])


UNKNOWN = Estimate(0.5, 0.0, 1.0, size=0)
"""A share of which nothing has been seen."""


Means = Sequence[Estimate | None]
"""An estimate for each part, or None where it has too few verdicts."""


def combine(terms: Iterable[tuple[float, Estimate]], constant: float = 0.0) -> Estimate:
    """A weighted sum of independent estimates, with weights of either sign.

    The distances to the bounds add in quadrature, on each side apart. The width owed to undecided
    links is no sampling error, so it adds in full.
    """
    total, below, above, gap, judged = constant, 0.0, 0.0, 0.0, 0
    for weight, (estimate, low, high, links, undecided, _, _) in terms:
        down = weight * (low - estimate + undecided / 2)
        up = weight * (high - estimate - undecided / 2)
        if weight < 0:
            down, up = up, down
        total, below, above = total + weight * estimate, below + down**2, above + up**2
        gap, judged = gap + abs(weight) * undecided, judged + links
    low, high = total - gap / 2 - math.sqrt(below), total + gap / 2 + math.sqrt(above)
    return Estimate(total, low, high, judged, gap)


def never_narrower(corrected: Estimate | None, earlier: Estimate | None) -> Estimate | None:
    """A corrected estimate, with bounds that also take in those that were shown for it earlier."""
    if corrected is None or earlier is None:
        return corrected
    low, high = min(corrected.low, earlier.low), max(corrected.high, earlier.high)
    return corrected._replace(low=low, high=high)


def census(links: int, found: float, undecided: int = 0) -> Estimate:
    """The share of links that are all judged: exact, but for the undecided ones."""
    low, high = found / links, (found + undecided) / links
    return Estimate((low + high) / 2, low, high, links, high - low)
