"""How accurate is a new release, given the audit of the release before?

    correct now = correct before + correct among the links that entered - among those that left

The identity holds however the changes were chosen, so it does not matter that they are the very
errors that the old sample found. Each term is estimated from a sample of its own.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from entaudit.sampling.draws import Draws
from entaudit.sampling.estimate import UNKNOWN, Estimate, Means, combine
from entaudit.sampling.frame import Frame, Ints, Numbers, Totals, without_replacement
from entaudit.sampling.intervals import critical_value, rounded_outward
from entaudit.sampling.parts import Part
from entaudit.sampling.questions import Question, Seen
from entaudit.sampling.settings import Settings

ENTERED, LEFT, FRESH = range(3)
"""The parts. FRESH is the whole new release, for when the others cannot meet the margin."""


class ReleaseCounts(NamedTuple):
    """What is known of the corpus, or of a stratum, before any new verdict."""

    before: Sequence[float]
    """The old audit's estimate and bounds."""
    links_before: int
    links_now: int
    entered: int
    """Added links, and relinked ones with their new concept."""
    left: int
    """Removed links, and relinked ones with their old concept, that the old audit did not judge."""
    left_correct: int
    """Those that left and that the old audit had judged correct."""


class EarlierFigures(NamedTuple):
    """The old audit's figures, after some of its verdicts were reversed."""

    overall: Estimate
    strata: Mapping[int, Estimate]
    """By the numbers of the new release's strata."""
    shares: Mapping[int, Estimate]
    """By outcome."""


class Release(Question):
    is_accuracy = overlaps = True
    earlier_figures: Callable[[Callable[[Ints], Numbers]], EarlierFigures | None] | None = None
    """Gives them from the current outcomes, or None if none was reversed."""

    def __init__(
        self,
        settings: Settings,
        totals: Totals,
        whole: Sequence[Any],
        strata: Sequence[Sequence[Any] | None] = (),
        shares: Mapping[str, Sequence[Any]] | None = None,
        first: Sequence[list[list[int]]] = (),
    ) -> None:
        """`whole`, `strata` and `shares` (by outcome) hold `ReleaseCounts`. A stratum has none if
        unchanged links moved into or out of it. `first` has each part's first positions and strata.
        """
        super().__init__(settings, totals, whole=whole, strata=strata, shares=shares, first=first)
        self.whole = ReleaseCounts(*whole)
        self.strata = [ReleaseCounts(*counts) if counts else None for counts in strata]
        simple = Settings("srs", confidence=settings.confidence, tuning=settings.tuning)
        changed = (self._changed(side) for side in ("entered", "left"))
        self.parts = (
            *(Part(links, simple, "binomial", closed=True) for links in changed),
            Part(totals, simple, "binomial", optional=True, guess=self.whole.before[0]),
        )

    def revised(self, outcomes: Callable[[Ints], Numbers]) -> "Release":
        if not (self.earlier_figures and (earlier := self.earlier_figures(outcomes))):
            return self

        def updated(counts: ReleaseCounts, before: Estimate | None) -> ReleaseCounts:
            return counts._replace(before=before[:3]) if before else counts

        return Release(
            self.settings,
            self.totals,
            whole=updated(self.whole, earlier.overall),
            strata=[
                counts and updated(counts, earlier.strata.get(stratum))
                for stratum, counts in enumerate(self.strata)
            ],
            shares={
                outcome: updated(ReleaseCounts(*counts), earlier.shares.get(int(outcome)))
                for outcome, counts in (self.fields["shares"] or {}).items()
            },
            first=self.fields["first"],
        )

    def answer(
        self, means: Means, stratum: int | None = None, margin: float | None = None
    ) -> Estimate | None:
        counts = self.whole if stratum is None else self.strata[stratum]
        found = means[FRESH]
        if counts is not None:
            carried = _carried(counts, means).shifted_into(0, 1)
            found = _pooled(carried, found, self._weight(carried, found))
            if not any(means) and not _has_earlier_estimate(counts):
                found = found._replace(size=0)
        return found and self._in_whole_links(found, self.totals.domain(stratum).links)

    def share(self, outcome: int, shares: Means, means: Means) -> Estimate | None:
        """With the weights of the accuracy, so that the shares add up."""
        if not (counts := (self.fields["shares"] or {}).get(str(outcome))):
            return None
        weight = self._weight(_carried(self.whole, means).shifted_into(0, 1), means[FRESH])
        carried = _carried(ReleaseCounts(*counts), shares).shifted_into(0, 1)
        return self._in_whole_links(_pooled(carried, shares[FRESH], weight), self.whole.links_now)

    def covers(self, stratum: int) -> bool:
        return self.strata[stratum] is not None

    def besides(self, seen: Seen) -> dict[str, Estimate]:
        """The new accuracy less the old, in which most of the old estimate's error cancels."""
        # The change is no share of the links, so it is each of its terms that is rounded.
        means = [
            mean and self._in_whole_links(mean, part.totals.whole.links)
            for mean, part in zip(seen.means(), self.parts, strict=True)
        ]
        return {"change": _carried(self.whole, means, less_before=1).shifted_into(-1, 1)}

    def sequence(
        self, part: int, frame: Frame, seed: int, turns: int, stratum: int | None = None
    ) -> Draws:
        position, strata = (np.array(row, dtype=np.int64) for row in self.fields["first"][part])
        if part != FRESH:
            # Links of the old release may lie in a stratum that is not carried over.
            carried = [h for h, counts in enumerate(self.strata) if counts]
            strata = np.where(np.isin(strata, carried), strata, len(self.strata))
            return Draws.of(position, strata, position, np.arange(len(position)))
        # The sequence goes on among the links that are not among its first.
        free, taken = frame.links - len(position), np.sort(position) - np.arange(len(position))
        chance = frame.random(seed, len(position)).random(max(min(turns - len(position), free), 0))
        ranks = without_replacement(free, chance)
        more = ranks + taken.searchsorted(ranks, side="right")
        return Draws.of_links(frame, np.concatenate((position, more)), stratum)

    def _in_whole_links(self, share: Estimate, links: int) -> Estimate:
        return rounded_outward(share, links, self.settings.tuning)

    def _changed(self, side: str) -> Totals:
        """The links of one side in each stratum that is carried over, and then the rest."""
        links = [getattr(counts, side) if counts else 0 for counts in self.strata]
        links.append(getattr(self.whole, side) - sum(links))
        return Totals(links, links, links)

    def _weight(self, carried: Estimate, fresh: Estimate | None) -> float:
        """The fresh sample's share of the two effective sample sizes.

        It must not depend on the fresh verdicts, or a lucky run would count for more.
        """
        centre, margin = (carried.low + carried.high) / 2, (carried.high - carried.low) / 2
        if not (fresh and fresh.size and margin):
            return 0
        size = centre * (1 - centre) * (critical_value(self.settings.confidence) / margin) ** 2
        return 1 / (1 + size / fresh.size)


def _has_earlier_estimate(counts: ReleaseCounts) -> bool:
    return counts.links_before > 0 and tuple(counts.before) != UNKNOWN[:3]


def _pooled(carried: Estimate, fresh: Estimate | None, weight: float) -> Estimate:
    if not (weight and fresh):
        return carried
    return combine([(1 - weight, carried), (weight, fresh)]).shifted_into(0, 1)


def _carried(counts: ReleaseCounts, means: Means, less_before: int = 0) -> Estimate:
    now, (estimate, low, high) = counts.links_now, counts.before
    terms = [
        (counts.links_before / now - less_before, Estimate(estimate, low, high)),
        (counts.entered / now, means[ENTERED] or UNKNOWN),
        (-counts.left / now, means[LEFT] or UNKNOWN),
    ]
    return combine(terms, -counts.left_correct / now)


QUESTION = Release
