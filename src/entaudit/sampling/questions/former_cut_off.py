"""A search for a cut-off that was created before format version 4.

It spends all of alpha on the fixed sequence, keeps only high scores, and pools the known links with
the drawn ones, which makes its bound too narrow if they are more accurate.
"""

import math
from copy import copy

import numpy as np

from entaudit.sampling.draws import Draws
from entaudit.sampling.estimate import Estimate, Means, never_narrower
from entaudit.sampling.frame import Floats, Frame, Numbers
from entaudit.sampling.kept_sets import (
    CORRECT,
    UNDECIDED,
    KeptSets,
    clopper_pearson_low,
)
from entaudit.sampling.parts import Sample
from entaudit.sampling.questions import Seen
from entaudit.sampling.questions.cut_off import ROUNDING, CutOff, CutOffPoint
from entaudit.sampling.questions.hinted import Hinted


class FormerCutOff(CutOff):
    """A search that draws and chooses as 0.2.0 did, but shows today's bounds."""

    _is_corrected = False
    """Whether its answers have today's bounds, and not those that it was created with."""

    def corrected(self) -> "FormerCutOff | None":
        if self._is_corrected:
            return None
        question = super().corrected() or copy(self)
        assert isinstance(question, FormerCutOff)
        question._is_corrected = True
        return question

    @property
    def sequence_risk(self) -> float:
        return 1 - self.settings.confidence

    @property
    def all_risk(self) -> None:
        return None

    def sequence(
        self, part: int, frame: Frame, seed: int, turns: int, stratum: int | None = None
    ) -> Draws:
        return Hinted.sequence(self, part, frame, seed, turns, stratum)

    def sample(self, part: int, draws: Draws, outcomes: Numbers) -> Sample:
        return Hinted.sample(self, part, draws, outcomes)

    def answer(
        self, means: Means, stratum: int | None = None, margin: float | None = None
    ) -> Estimate | None:
        shown = Hinted.answer(self, means, stratum, margin)
        if not self._is_corrected:
            return shown
        return never_narrower(super().answer(means, stratum, margin), shown)

    def caveat(self, seen: Seen) -> str | None:
        sets, (_, chosen) = self._candidates(seen), self._outcome(seen)
        again = "Create the audit again, and give it this one's export as known verdicts."
        if chosen >= 0 and self.fields["known"]:
            low = sets.least_share(self.sequence_risk, CORRECT)[chosen]
            if low < self.promise - ROUNDING:
                return (
                    "This cut-off was chosen by entaudit 0.2.0's test, which was too lax where "
                    f"verdicts were known. The accuracy of at least {self.promise:g} is not "
                    f"assured: the verdicts support only {math.floor(1000 * low) / 1000:g}. {again}"
                )
        if chosen < len(self.scores) - 1 and self._bounds(sets)[0][-1] >= self.promise:
            return (
                "This audit follows entaudit 0.2.0's tests, which gave keeping every scored link "
                f"no fair chance, and its verdicts suggest that all could be kept. {again}"
            )
        return None

    def _pooled(self, sets: KeptSets) -> tuple[Floats, Floats, Floats]:
        """The accuracy with undecided links as incorrect and as correct, and the effective size."""
        weighted = sets.known + sets.weighted
        links = weighted.sum(axis=0)
        size = links**2 / np.maximum(sets.spread.sum(axis=0), links / 1e6 + 1e-9)
        links = np.maximum(links, 1e-9)
        least, most = weighted[CORRECT] / links, (weighted[CORRECT] + weighted[UNDECIDED]) / links
        return least, most, np.where(sets.links > sets.judged, size, math.inf)

    def _estimates(self, sets: KeptSets) -> Floats:
        least, most, _ = self._pooled(sets)
        return (least + most) / 2

    def _points(self, seen: Seen, reverse: bool, chosen: int) -> dict[int, CutOffPoint]:
        points, sets = super()._points(seen, reverse, chosen), self._candidates(seen)
        if chosen >= 0 and chosen not in points:
            # It was chosen on its known links alone, with none of its others drawn.
            low, high = (float(bounds[chosen]) for bounds in self._bounds(sets))
            accuracy = Estimate(float(self._estimates(sets)[chosen]), low, high)
            points[chosen] = CutOffPoint(self.scores[chosen], False, self.kept[chosen], accuracy)
        return dict(sorted(points.items()))

    def _outcome(self, seen: Seen, settled: bool = False) -> tuple[bool, int]:
        if self.plainly_keeps_all(seen):
            return False, len(self.scores) - 1
        sets = self._candidates(seen)
        least, most, size = self._pooled(sets)
        low = clopper_pearson_low(most if settled else least, size, self.sequence_risk)
        passes = low >= self.promise - ROUNDING
        return False, self._laxest(passes, certain=passes & np.isinf(size), drawn=sets.judged)

    def _trend(self, seen: Seen) -> float:
        return 0.0

    def plainly_keeps_all(self, seen: Seen) -> bool:
        least, _, size = self._pooled(self._candidates(seen))
        tail = self.settings.tuning.far_side_share * self.sequence_risk / 2
        return bool(clopper_pearson_low(least[-1:], size[-1:], tail)[0] >= self.promise)

    def _reach(self, seen: Seen, reverse: bool, links_left: int) -> int:
        sets = self._candidates(seen)
        return self._within_reach(
            accuracy=self._pooled(sets)[1],
            needed=self.promise,
            drawn=sets.judged,
            links=sets.links,
            links_left=links_left,
        )


QUESTION = FormerCutOff
