"""What share of the links is correct, if they count by weight or it is to pass a threshold?

Weighted links whose verdicts are known are a second part, which is exact.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from copy import copy
from typing import Any, Self

import numpy as np

from entaudit.sampling.choices import Interval
from entaudit.sampling.draws import CORRECT, Draws
from entaudit.sampling.estimate import UNKNOWN, Estimate, Means, combine
from entaudit.sampling.frame import Frame, Ints, Numbers, Totals
from entaudit.sampling.levels import packed, unpacked
from entaudit.sampling.parts import Part, Sample
from entaudit.sampling.questions import Question, Seen
from entaudit.sampling.settings import Settings
from entaudit.sampling.unit_allocation import UnitAllocation
from entaudit.sampling.unit_sample import KnownUnits, UnitSample
from entaudit.sampling.units import Units, UnitTotals, unit_sequence

DRAWN, KNOWN = range(2)
"""The parts."""


class Weighted(Question):
    extends_strata = False

    def __init__(
        self,
        settings: Settings,
        totals: Totals,
        units: dict[str, Any],
        known: dict[str, Any] | None = None,
    ) -> None:
        """The `units` are drawn, and the `known` links, as `known_units` stores them, are not."""
        super().__init__(settings, totals, units=units)
        self.units, self.threshold = UnitTotals(**units), settings.at_least
        self.is_accuracy = settings.weight is None
        self.measure = "accuracy" if self.is_accuracy else "weighted accuracy"
        self._known = known
        self.stratum_weights = list(self.units.weights)
        """The weight of each stratum's links, known or not."""
        if known:
            self.fields["known"] = known
            pairs = zip(self.units.weights, known["weights"], strict=True)
            self.stratum_weights = [drawn + exact for drawn, exact in pairs]
        simple = Settings("srs", tuning=settings.tuning)
        drawn = Part(self.units.totals, simple, scale=self._drawn_share(None) if known else 1)
        self.parts = [drawn]
        if known:
            links = Totals(known["links"], known["links"], known["links"])
            self.parts.append(Part(links, simple, closed=True, known=True))

    @property
    def design(self) -> str:
        return "srs" if self.is_accuracy else "by weight"

    @property
    def interval(self) -> Interval:
        return Interval.KORN_GRAUBARD if self.threshold is None else Interval.BETTING

    def revised(self, outcomes: Callable[[Ints], Numbers]) -> "Weighted":
        """With the threshold that the known links leave for the others."""
        if not self._known or self.settings.at_least is None:
            return self
        positions, weights = self._known_links()
        correct = int(weights[outcomes(positions) == CORRECT].sum()) / sum(self.stratum_weights)
        question = copy(self)
        left = (self.settings.at_least - correct) / self._drawn_share(None)
        question.threshold = min(max(left, 0), 1)
        return question

    def in_census(self, weightless: Sequence[Counter[int]]) -> Self:
        """The question once every unit is judged, when there is nothing left to test or suppose.

        `weightless` counts, by stratum, the outcomes of the corpus's other links that have one.
        """
        question = copy(self)
        question.threshold = question.foregone = None
        return question

    def answer(
        self, means: Means, stratum: int | None = None, margin: float | None = None
    ) -> Estimate | None:
        if not self._known or (exact := means[KNOWN]) is None:
            return means[DRAWN]
        if not (share := self._drawn_share(stratum)):
            return exact
        found = combine([(share, means[DRAWN] or UNKNOWN), (1 - share, exact)])
        return found if means[DRAWN] else found._replace(size=0)

    def sequence(
        self, part: int, frame: Frame, seed: int, turns: int, stratum: int | None = None
    ) -> Draws:
        if part == KNOWN:
            positions, weights = self._known_links()
            draws = Draws.of_links(frame, positions)
            draws.details = weights[None]
            return draws
        return unit_sequence(frame, seed, turns)

    def sample(self, part: int, draws: Draws, outcomes: Numbers) -> Sample:
        if part == KNOWN:
            return KnownUnits(self.parts[part], draws, outcomes)
        return UnitSample(
            self.parts[part], draws, outcomes, self.settings, self.units, self.threshold
        )

    def share(self, outcome: int, shares: Means, means: Means) -> Estimate | None:
        # A few verdicts may settle a threshold, and say next to nothing of the kinds of error.
        return self.answer(shares) if self.threshold is None else None

    def allocation(
        self, limits: Sequence[float], stratum: int | None, means: Means, margin: float, seen: Seen
    ) -> UnitAllocation:
        return UnitAllocation(self.settings, self.units, self.parts, limits)

    def _known_links(self) -> tuple[Ints, Ints]:
        """Their positions and weights."""
        assert self._known
        return unpacked(self._known["steps"], "<i8").cumsum(), unpacked(self._known["each"], "<i8")

    def _drawn_share(self, stratum: int | None) -> float:
        """The share of the weight that does not lie on known links."""
        if stratum is None:
            return sum(self.units.weights) / sum(self.stratum_weights)
        return self.units.weights[stratum] / self.stratum_weights[stratum]


def known_units(units: Units, positions: Ints, strata: int) -> dict[str, Any]:
    """The known links at these positions, as they are stored. Each has some weight."""
    weights, stratum = units.weight[positions], units.stratum[positions]
    return {
        "steps": packed(np.diff(positions, prepend=0), "<i8"),
        "each": packed(weights, "<i8"),
        "links": np.bincount(stratum, minlength=strata).tolist(),
        "weights": [int(weights[stratum == number].sum()) for number in range(strata)],
    }


QUESTION = Weighted
