"""How much more accurate is the corpus than another output on the same documents?

With N and M links, the difference is the sum of the corpus's verdicts over N, less the sum of the
other's over M. A link that both have counts once, with the weight 1/N - 1/M. So nearly all the
weight lies where they differ, and spans are drawn by weight.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from enum import IntEnum
from typing import Any, Self

import numpy as np

from entaudit.sampling.draws import CORRECT, UNDECIDED
from entaudit.sampling.estimate import UNKNOWN, Estimate, Means, census, combine
from entaudit.sampling.frame import Totals
from entaudit.sampling.intervals import rounded_outward
from entaudit.sampling.levels import MOST_LEVELS
from entaudit.sampling.questions import Seen
from entaudit.sampling.questions.weighted import Weighted
from entaudit.sampling.settings import Settings
from entaudit.sampling.unit_sample import UnitSample
from entaudit.sampling.units import LEVEL


class SpanKind(IntEnum):
    """A unit's level is its kind times `MOST_LEVELS`, and its level by the hints."""

    RELINKED = 0
    """Both outputs link the span, to different concepts."""
    OURS = 1
    THEIRS = 2
    SHARED = 3


class Difference(Weighted):
    range = (-1.0, 1.0)

    def __init__(
        self,
        settings: Settings,
        totals: Totals,
        units: dict[str, Any],
        spans: Sequence[Sequence[int]],
    ) -> None:
        """`spans` counts each kind in each stratum, and then among the other's that fit none."""
        super().__init__(settings, totals, units)
        self.fields["spans"], self.spans = spans, np.array(spans)
        self.is_accuracy, self.measure = False, "difference"
        self._least, most = extremes(self.spans.sum(axis=0).tolist())
        self._scale = most - self._least
        self.parts = [replace(self.parts[0], scale=self._scale or 1)]
        if settings.at_least is not None:
            self.threshold = (settings.at_least - self._least) / (self._scale or 1)
        in_reach = self.threshold is None or 0 < self.threshold <= 1
        if not self._scale or not in_reach:
            self.foregone = self._stretched(UNKNOWN)
        self._weightless: Sequence[Counter[int]] = ()

    def in_census(self, weightless: Sequence[Counter[int]]) -> Self:
        question = super().in_census(weightless)
        question._weightless = weightless
        return question

    def answer(
        self, means: Means, stratum: int | None = None, margin: float | None = None
    ) -> Estimate | None:
        return means[0] and self._stretched(means[0])

    def conclude(self, seen: Seen, stratum: int | None, margin: float | None) -> Estimate | None:
        if stratum is None:
            return self.foregone or super().conclude(seen, stratum, margin)
        ours, theirs = links_of(self.spans[stratum].tolist())
        if not theirs:
            return None
        return self._by_kind(seen, stratum, theirs, ours, ours * theirs).shifted_into(-1, 1)

    def share(self, outcome: int, shares: Means, means: Means) -> None:
        return None

    def besides(self, seen: Seen) -> dict[str, Estimate]:
        return {"correct_links": self.correct_links(seen, None)}

    def besides_in(self, seen: Seen, stratum: int) -> dict[str, Estimate]:
        return {"correct_links": self.correct_links(seen, stratum)}

    def correct_links(self, seen: Seen, stratum: int | None) -> Estimate:
        """How many more links the corpus has right than the other output."""
        ours, theirs = links_of(self.spans.sum(axis=0).tolist())
        if stratum is None and ours == theirs and (now := self.conclude(seen, None, None)):
            return combine([(ours, now)])
        return self._by_kind(seen, stratum, 1, 1, 1)

    def _stretched(self, mean: Estimate) -> Estimate:
        estimate, low, high = (self._least + self._scale * value for value in mean[:3])
        return Estimate(estimate, low, high, mean.judged, self._scale * mean.undecided, mean.size)

    def _undrawn_shared(self, stratum: int) -> Estimate:
        """The accuracy of a stratum's shared links, if all are judged although none was drawn.

        They have no weight where both outputs have as many links, which a stratum may not.
        """
        tally = self._weightless[stratum] if self._weightless else Counter[int]()
        if not 0 < tally.total() == self.spans[stratum, SpanKind.SHARED]:
            return UNKNOWN
        return census(tally.total(), tally[CORRECT], tally[UNDECIDED])

    def _by_kind(
        self, seen: Seen, stratum: int | None, plus: int, minus: int, divisor: int
    ) -> Estimate:
        """`plus` for each of our correct links less `minus` for each of theirs, over the divisor.

        Within a kind all spans were as likely to be drawn, so each kind is estimated apart.
        """
        sample, terms, least = seen.samples[0], [], 0
        assert isinstance(sample, UnitSample)
        rows = np.arange(len(sample.draws))[sample.rows(seen.depths[0], stratum)]
        kinds, ours = sample.draws.details[LEVEL] // MOST_LEVELS, sample.draws.position >= 0
        counts = self.spans.sum(axis=0) if stratum is None else self.spans[stratum]
        for kind, spans, weights in zip(
            SpanKind, counts.tolist(), link_weights(plus, minus), strict=True
        ):
            own, mean = rows[kinds[rows] == kind], UNKNOWN
            if len(own) and any(weights):
                mean = sample.mean_among(own, np.abs(np.where(ours[own], *weights)), spans)
                if kind is SpanKind.SHARED and (sample.against[own[0]] != (plus < minus)):
                    mean = mean.complement()
            elif kind is SpanKind.SHARED and stratum is not None:
                mean = self._undrawn_shared(stratum)
                if plus < minus:
                    mean = mean.complement()
            terms.append((spans * sum(map(abs, weights)) / divisor, mean))
            least += spans * min(*weights, 0)
        found = combine(terms, least / divisor)
        # Added in quadrature, the kinds' bounds can fall short of the truth by part of a link.
        if found.margin > found.undecided / 2 + 1e-12:
            found = rounded_outward(found, divisor / max(plus, minus), self.settings.tuning)
        return found if len(rows) else found._replace(size=0)


def links_of(spans: Sequence[int]) -> tuple[int, int]:
    """How many links each output has, from the spans of each kind."""
    return sum(spans) - spans[SpanKind.THEIRS], sum(spans) - spans[SpanKind.OURS]


def link_weights(plus: int, minus: int) -> list[tuple[int, int]]:
    """For each kind, the weight of our link and of theirs. A shared link is judged as ours."""
    return [(plus, -minus), (plus, 0), (0, -minus), (plus - minus, 0)]


def extremes(spans: Sequence[int]) -> tuple[float, float]:
    """The least and the most that the difference could be."""
    ours, theirs = links_of(spans)
    sums = [n * w for n, pair in zip(spans, link_weights(theirs, ours), strict=True) for w in pair]
    return (
        math.fsum(min(each, 0) for each in sums) / (ours * theirs),
        math.fsum(max(each, 0) for each in sums) / (ours * theirs),
    )


QUESTION = Difference
