"""What share of the links is correct, given hints, or verdicts that are known already?

Each level of the hints is a part, so the accuracy is a weighted sum of the parts' accuracies
whatever the hints are worth. The known links are one more part, which is exact.
"""

import math
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from entaudit.sampling.choices import Design, Interval
from entaudit.sampling.draws import Draws
from entaudit.sampling.estimate import Estimate, Means
from entaudit.sampling.frame import Frame, Ints, Totals
from entaudit.sampling.intervals import corrected_size
from entaudit.sampling.level_allocation import LevelAllocation
from entaudit.sampling.levels import Hint, levels_of, packed, unpacked
from entaudit.sampling.parts import Part
from entaudit.sampling.questions import Question, Seen
from entaudit.sampling.questions.accuracy import Accuracy
from entaudit.sampling.settings import Settings
from entaudit.sampling.stratified import weighted_mean


class Hinted(Question):
    is_accuracy = True

    def __init__(
        self,
        settings: Settings,
        totals: Totals,
        levels: Sequence[dict[str, Any]],
        known: dict[str, Any] | None = None,
    ) -> None:
        """Each has its `totals` and the `steps` between its positions. A level has a `place`."""
        super().__init__(settings, totals, levels=levels, known=known)
        # How far to trust the design's gain is decided for all levels together.
        mixed = settings.tuning.level_mixed_groups
        tuning = settings.tuning._replace(spread_prior_errors=math.inf, prior_mixed_groups=mixed)
        own = Settings(settings.design, settings.interval, tuning=tuning)
        counts = [Totals(**level["totals"]) for level in levels]
        self.levels, self.pool = len(levels), sum(level.whole.links for level in counts)
        self.parts = [Part(c, own, "moments", share=c.whole.links / self.pool) for c in counts]
        if known:
            self.parts.append(
                Part(Totals(**known["totals"]), own, "moments", closed=True, known=True)
            )
        self._places = np.array([level["place"] for level in levels])
        self._weights: dict[int | None, tuple[list[float], float]] = {}
        self._frames: dict[int, tuple[Ints, Frame]] = {}

    def answer(
        self, means: Means, stratum: int | None = None, margin: float | None = None
    ) -> Estimate | None:
        weights, pool = self.weights(stratum)
        levels, known = weights[: self.levels], sum(weights[self.levels :])
        links = self.totals.domain(stratum).links
        if not known:
            parts = list(zip(levels, means, strict=False))
            return weighted_mean(parts, self.settings, margin, pool, links)
        if (exact := means[-1]) is None or not any(levels):
            return exact
        # The known links say nothing of the others, which have an interval of their own.
        rest = 1 - known
        parts = [(weight / rest, mean) for weight, mean in zip(levels, means, strict=False)]
        wider = margin and min(margin / rest, 0.5)
        others = weighted_mean(parts, self.settings, wider, pool * rest**2, round(links * rest))
        if others is None:
            return None
        estimate, low, high = (
            rest * a + known * b for a, b in zip(others[:3], exact[:3], strict=True)
        )
        undecided = rest * others.undecided + known * exact.undecided
        return Estimate(estimate, low, high, others.judged + exact.judged, undecided)

    def share(self, outcome: int, shares: Means, means: Means) -> Estimate | None:
        return self.answer(shares)

    def sequence(
        self, part: int, frame: Frame, seed: int, turns: int, stratum: int | None = None
    ) -> Draws:
        if part not in self._frames:
            stored = [*self.fields["levels"], self.fields["known"]][part]
            positions = unpacked(stored["steps"], "<i8").cumsum()
            self._frames[part] = positions, frame.among(positions, salt=part + 1)
        positions, own = self._frames[part]
        if self.parts[part].known:
            return Draws.of_links(frame, positions)
        draws = self.parts[part].settings.sampler.sequence(own, seed, turns, stratum)
        draws.position = positions[draws.position]
        return draws

    def allocation(
        self, limits: Sequence[float], stratum: int | None, means: Means, margin: float, seen: Seen
    ) -> LevelAllocation:
        weights, pool = self.weights(stratum)
        return LevelAllocation(self.settings, weights, pool, self._places, limits, means, margin)

    def weights(self, stratum: int | None) -> tuple[list[float], float]:
        """Each part's share of the links, and the effective size of the pool."""
        if stratum not in self._weights:
            links = [part.totals.domain(stratum).links for part in self.parts]
            total, known = self.totals.domain(stratum).links, sum(links[self.levels :])
            rest, pooled = 1 - known / total, sum(links) - known
            weights = [rest * (n / pooled if pooled else 1 / max(self.levels, 1)) for n in links]
            weights[self.levels :] = [known / total] * (len(links) - self.levels)
            pool = corrected_size(pooled, total - known) / rest**2 if rest else math.inf
            self._weights[stratum] = weights, pool
        return self._weights[stratum]


def takes_hints(settings: Settings) -> bool:
    unfit = (Interval.WALD, Interval.BETTING)
    return settings.design == Design.SPREAD and settings.interval not in unfit


def with_hints(
    settings: Settings,
    frame: Frame,
    pool: Ints,
    hints: Sequence[Hint],
    known: Ints,
    whole: Totals | None = None,
) -> Question:
    """The hints are about the `pool`: all links that are not known, or a random sample of those.

    Positions are in order. If nothing tells the links apart, this is the plain question.
    If the frame is itself a random pool, `whole` has the totals of its corpus.
    """
    if not takes_hints(settings):
        return Accuracy(settings, frame.totals)
    if not len(pool):
        return Hinted(settings, frame.totals, [], described(frame, known))
    level, places = levels_of(hints, frame.group_edges.searchsorted(pool, side="right"))
    if len(places) == 1 and not len(known) and whole is None:
        return Accuracy(settings, frame.totals)
    totals = whole or frame.totals
    levels = [
        described(frame, pool[level == number], totals) | {"place": place}
        for number, place in enumerate(places.tolist())
    ]
    return Hinted(settings, totals, levels, described(frame, known) if len(known) else None)


def scaled(pool: Totals, links: Sequence[int]) -> Totals:
    """The totals of a corpus with so many links in each stratum. Its clusters are estimated."""
    pool = pool.padded(len(links))
    squares = [
        total + (square - n) * total * (total - 1) // max(n * (n - 1), 1)
        for total, n, square in zip(links, pool.links, pool.squares, strict=True)
    ]
    return Totals(links, pool.clusters, squares)


def described(frame: Frame, positions: Ints, whole: Totals | None = None) -> dict[str, Any]:
    """A part, as it is stored."""
    totals = frame.among(positions).totals.padded(len((whole or frame.totals).links))
    return {"totals": asdict(totals), "steps": packed(np.diff(positions, prepend=0), "<i8")}


def draw_pool(frame: Frame, known: Ints, most: int, seed: int) -> Ints:
    """The positions of the links that are not known, or of a simple random sample of them."""
    free, ranks = frame.links - len(known), np.arange(min(frame.links - len(known), most))
    if free > most:
        ranks = np.sort(frame.random(seed, stream=1).choice(free, most, replace=False))
    return ranks + (known - np.arange(len(known))).searchsorted(ranks, side="right")


QUESTION = Hinted
