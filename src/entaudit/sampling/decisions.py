"""The targets that end in a decision: a threshold to pass, and the search for a cut-off."""

import heapq
import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from entaudit.sampling.draws import UNDECIDED
from entaudit.sampling.estimate import Estimate
from entaudit.sampling.evidence import Evidence
from entaudit.sampling.parts import Depth, Part
from entaudit.sampling.questions.cut_off import CutOff
from entaudit.sampling.settings import Settings
from entaudit.sampling.targets import Budget, Margin, Step

_ROUNDING = 1e-13
_SEARCH_ROUNDS = (0.15, 0.3, 0.45, 0.6, 0.8, 1)
"""Where the rounds of a search end, as shares of its links."""


class Decision(StrEnum):
    PASS = "pass"
    FAIL = "fail"


def decide(now: Estimate | None, threshold: float) -> Decision | None:
    if now and now.low >= threshold - _ROUNDING:
        return Decision.PASS
    return Decision.FAIL if now and now.high < threshold - _ROUNDING else None


@dataclass(frozen=True)
class Threshold:
    """Stop once the answer is known to be at least `at_least` or below it, or else at the `limit`.

    The question's interval must hold at every draw at once.
    """

    at_least: float
    limit: Margin | Budget
    settings: Settings
    stratum: None = None

    @property
    def margin(self) -> float | None:
        return self.limit.margin

    def reserve(self, part: Part) -> int:
        if self.margin is None:
            return self.limit.reserve(part)
        # Only an answer near the threshold runs to the margin.
        near = self.at_least if part.scale == 1 and self.at_least > 0 else 0.5
        turns = (
            2 * self._goal * max(near * (1 - near), self.margin) / (self.margin / part.scale) ** 2
        )
        turns = 1 / (1 / turns + 1 / max(part.totals.whole.links, 1))
        return math.ceil(max(turns, self.settings.tuning.fewest_links))

    def step(self, evidence: Evidence, last: bool) -> Step | None:
        now = evidence.latest
        if not evidence.history and (enough := self._settled_by_known(evidence)):
            return Step(enough, lambda: enough)
        if decide(now, self.at_least) or not (step := self.limit.step(evidence, last)):
            return None
        if now and now.undecided and self._hangs_on_undecided(evidence):
            return Step(blocked=True)
        if not step.turns:
            return step
        tuning, used = self.settings.tuning, evidence.subsamples(None)[0].used(evidence.depths)
        # Any part after the first is known, and is taken whole.
        first, *known = step.turns
        if now is None or not (drawn := evidence.means()[0]):
            return step._replace(forecast=lambda: [min(step.forecast()[0], 3 * first), *known])
        # The bound that faces the threshold closes in on the estimate as the root of the turns.
        distance = abs(now.estimate - self.at_least)
        width = now.estimate - now.low if now.estimate > self.at_least else now.high - now.estimate
        needed = used * (width / max(distance, 1e-9)) ** 2
        more = min(tuning.threshold_round_share * (needed - used), tuning.threshold_growth * used)
        least = max(tuning.smallest_round * used / drawn.judged, tuning.smallest_round_share * used)
        turns = min(used + math.ceil(max(more, least)), first)
        return Step(
            [turns, *known],
            lambda: [max(min(needed, step.forecast()[0]), turns), *known],
            step.blocked,
        )

    @property
    def _goal(self) -> float:
        """The logarithm of the wealth that decides, and a little for bets that were ill sized."""
        return 1.5 - math.log(1 - self.settings.confidence)

    def _settled_by_known(self, evidence: Evidence) -> list[int] | None:
        """A first round of the known part alone, if there is one and it decides."""
        if len(evidence.samples) == 1:
            return None
        known = evidence.samples[1]
        exact = known.mean(Depth(len(known.draws)))
        if decide(evidence.question.answer([None, exact]), self.at_least):
            return [0, len(known.draws)]
        return None

    def _hangs_on_undecided(self, evidence: Evidence) -> bool:
        """Whether it would be decided if they all went one way, which is cheaper than a round."""
        for value in (0, 1):
            means = [
                sample.valued(sample.values + value * (sample.outcomes == UNDECIDED)).mean(depth)
                for sample, depth in zip(evidence.samples, evidence.depths, strict=True)
            ]
            if decide(evidence.question.answer(means), self.at_least):
                return True
        return False


@dataclass(frozen=True)
class Search:
    """Spend so many links on the bands in which a cut-off could still lie."""

    links: int
    stratum: None = None
    margin: None = None

    def reserve(self, part: Part) -> int:
        return math.ceil(2 * self.links * part.share)

    def step(self, evidence: Evidence, last: bool) -> Step | None:
        question, subsamples = evidence.question, evidence.subsamples(None)
        assert isinstance(question, CutOff)
        counts = [s.used(evidence.depths) for s in subsamples[: question.levels]]
        limits, rounds = [int(s.limit) for s in subsamples], len(evidence.history)
        bands = list(range(question.levels))
        if rounds:
            if question.plainly_keeps_all(evidence):
                return None
            bands = question.bands_to_draw(evidence, self.links - sum(counts))

        def until(share: float) -> list[int]:
            more = round(share * self.links) - sum(counts)
            drawn = _evenly(more, [counts[b] for b in bands], [limits[b] for b in bands])
            turns = [*counts, *limits[question.levels :]]
            for band, count in zip(bands, drawn, strict=True):
                turns[band] = count
            return turns

        for share in _SEARCH_ROUNDS[rounds:]:
            if (turns := until(share))[: len(counts)] != counts or not rounds:
                return Step(turns, lambda: until(1))
        return Step(blocked=True) if question.hangs_on_undecided(evidence) else None


def _evenly(more: int, counts: Sequence[int], sizes: Sequence[int]) -> list[int]:
    """Add so many draws, each to the band that has been sampled most thinly."""
    turns = [max(count, 1) for count in counts]
    queue = [
        ((n + 0.5) / size, band) for band, (n, size) in enumerate(zip(turns, sizes, strict=True))
    ]
    heapq.heapify(queue)
    for _ in range(min(more + sum(counts), sum(sizes)) - sum(turns)):
        band = queue[0][1]
        turns[band] += 1
        heapq.heapreplace(queue, ((turns[band] + 0.5) / sizes[band], band))
    return turns
