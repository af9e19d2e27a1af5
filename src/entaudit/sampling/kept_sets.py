"""The accuracy of sets of links whose bands were sampled at different rates.

A set is what a cut-off keeps, a stratum or the whole corpus. Its known links are exact. Only the
others get an interval, which is then scaled to their share of the set.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv

from entaudit.sampling.frame import Flags, Floats

INCORRECT, CORRECT, UNDECIDED = range(3)
"""The rows of the arrays that count verdicts."""


@dataclass(frozen=True)
class KeptSets:
    """Arrays with a column for each set. A drawn link stands for v links of its band."""

    links: Floats
    known: Floats
    """The known links with each verdict."""
    drawn: Floats
    """The drawn links with each verdict."""
    weighted: Floats
    """The sum of v over them."""
    spread: Floats
    """The sum of v (v - 1) over them."""
    planned_spread: Floats
    """What the design expects of that sum, over all verdicts."""
    unsampled: Floats | float = 0.0
    """The links of the bands that have no draw in the set. They could hold anything."""

    @property
    def judged(self) -> Floats:
        judged: Floats = (self.known + self.drawn).sum(axis=0)
        return judged

    @property
    def sampled(self) -> Floats:
        """The links that the drawn ones stand for."""
        unknown = self.links - self.known.sum(axis=0)
        sampled: Floats = np.maximum(unknown - self.unsampled, self.drawn.sum(axis=0))
        return sampled

    @property
    def has_estimate(self) -> Flags:
        has_estimate: Flags = (self.drawn.sum(axis=0) > 0) | (self.sampled == 0)
        return has_estimate

    def share(self, *verdicts: int) -> Floats:
        """The estimated share of each set's links that have one of these verdicts."""
        rows = list(verdicts)
        seen = self.drawn[rows].sum(axis=0)
        unseen = self.sampled - self.drawn.sum(axis=0)
        count = np.clip(_share(self.weighted, rows) * self.sampled, seen, seen + unseen)
        return self._of_links(count, rows)

    def certain_share(self, *verdicts: int) -> Floats:
        """The share of each set's links that have been seen to have one of these verdicts."""
        rows = list(verdicts)
        return self._of_links(self.drawn[rows].sum(axis=0), rows)

    def least_share(self, tail: float, *verdicts: int) -> Floats:
        """A one-sided Korn-Graubard bound for `share`, rounded down to whole links."""
        rows = list(verdicts)
        rate, size = _share(self.weighted, rows), self._effective_size(rows)
        bound = clopper_pearson_low(rate, size, tail)
        seen = self.drawn[rows].sum(axis=0)
        unseen = self.sampled - self.drawn.sum(axis=0)
        count = np.clip(np.floor(bound * self.sampled + 1e-9), seen, seen + unseen)
        return self._of_links(count, rows)

    def _effective_size(self, rows: list[int]) -> Floats:
        """Kish's size with the finite population correction, and less if thin bands vary more."""
        as_drawn = self.spread.sum(axis=0) / np.maximum(self.weighted.sum(axis=0), 1) ** 2
        # Where a set ends inside a band, chance may have left that end without its share of draws.
        as_planned = self.planned_spread / np.maximum(self.sampled, 1) ** 2
        # The variance comes from the thinly sampled bands, whose rate may be nearer to a half.
        rate, thin_rate = _share(self.weighted, rows), _share(self.spread, rows)
        excess = thin_rate * (1 - thin_rate) / np.maximum(rate * (1 - rate), 1e-12)
        variance = np.maximum(as_drawn, as_planned) * np.maximum(excess, 1)
        size: Floats = 1 / np.maximum(variance, 1e-9)
        return size

    def _of_links(self, count: Floats, rows: list[int]) -> Floats:
        share: Floats = (count + self.known[rows].sum(axis=0)) / np.maximum(self.links, 1)
        return np.minimum(share, 1)


def clopper_pearson_low(share: Floats, size: Floats, tail: float) -> Floats:
    """The one-sided low bound, for many samples at once. An infinite size is a census."""
    finite = np.where(np.isinf(size), 1, size)
    hits, misses = np.maximum(share * finite, 1e-300), np.maximum(1 - share, 0) * finite
    bound = np.where(share > 0, betaincinv(hits, misses + 1, tail), 0)
    return np.where(np.isinf(size), share, bound)


def _share(sums: Floats, rows: list[int]) -> Floats:
    share: Floats = sums[rows].sum(axis=0) / np.maximum(sums.sum(axis=0), 1e-12)
    return share
