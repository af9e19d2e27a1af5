"""How far each round goes. A round's size may depend on earlier verdicts, never on its own."""

import math

import numpy as np

from entaudit.sampling.estimators import stratum_moments, turn_means
from entaudit.sampling.evidence import Depth, Evidence, Reading
from entaudit.sampling.frame import Ints, run_starts
from entaudit.sampling.intervals import critical_value, size_needed
from entaudit.sampling.rows import Draws
from entaudit.sampling.settings import FEWEST_LINKS, Design

LUCK = 1.2
"""A round ends where the audit would stop, given this many standard deviations of luck."""
SHARE = 0.8
"""A long round takes only this share of that, since the design effect may yet improve."""
GROWTH = 4
"""A round multiplies the sample by at most this, since early projections are rough."""
SMALLEST_ROUND = 5
SMALLEST_SHARE = 0.03
"""A round has at least that many links and this share of the sample: offline, each is a file."""


class Track:
    """The stored turns that bear on one target, counted from 0, and how many to take next."""

    def __init__(self, evidence: Evidence, stratum: int | None) -> None:
        self.evidence, self.stratum, self.part = evidence, stratum, evidence.part(stratum)
        rows = stored_rows(evidence.draws, stratum)
        self.draws, self.rows = evidence.draws[rows], rows
        self.starts = run_starts(self.draws.turn)
        self.turns = self.draws.turn[self.starts]
        self.limit = turn_limit(evidence.settings.design, self.part.links, self.part.clusters)
        self._fresh = evidence.fresh[rows].nonzero()[0]

    def used(self, depth: Depth) -> int:
        return int(self.turns.searchsorted(depth.of(self.stratum)))

    def judged(self, turns: int) -> int:
        """The distinct links in so many turns."""
        end = self.starts[turns] if turns < len(self.starts) else len(self.draws)
        return int(self._fresh.searchsorted(end))

    def depth(self, depth: Depth, turns: int) -> Depth:
        return depth.to(int(self.turns[turns - 1]) + 1, self.stratum) if turns else depth

    def can_stop_on(self, reading: Reading | None) -> bool:
        fewest = min(FEWEST_LINKS, self.part.links)
        return reading is not None and reading.judged >= fewest and math.isfinite(reading.high)

    def first_round(self, used: int) -> int:
        """The fewest turns on which the audit could stop."""
        fewest, turns = min(FEWEST_LINKS, self.part.links), len(self.starts) + 1
        if fewest <= len(self._fresh):
            turns = int(self.starts.searchsorted(self._fresh[fewest - 1], side="right"))
        return max(turns, self.first_interval(), used + 1)

    def first_interval(self) -> int:
        """The fewest turns that give a variance: in Equation 4, two from every stratum."""
        if self.evidence.settings.design not in (Design.PAPER, Design.STWCS):
            return 2
        strata, turns = self.draws.stratum[self.starts], 2
        for stratum in self.part.strata:
            own = np.append(np.flatnonzero(strata == stratum), [len(strata)] * 2)
            turns = max(turns, int(own[min(self.part.totals.clusters[stratum], 2) - 1]) + 1)
        return turns

    def guess(self, margin: float) -> float:
        """The turns needed at an accuracy of 0.9: the forecast until there are verdicts."""
        turns = (critical_value(self.evidence.settings.confidence) * 0.3 / margin) ** 2
        return 1 / (1 / turns + 1 / self.limit)

    def projection(self, used: int, reading: Reading, margin: float, luck: float = 0) -> float:
        """The turns that would meet the margin, given so many standard deviations of luck."""
        settings = self.evidence.settings
        finite = 0 if settings.design is Design.PAPER else 1 / self.limit
        slack = 1 / used - finite
        if reading.size is None:
            now = max(reading.margin - reading.undecided / 2, margin)
            turns = 1 / (slack * (margin / now) ** 2 + finite)
            return turns + (used - turns) * min(luck, 1) / 2
        needed, size = size_needed(settings.interval, settings.confidence, margin), reading.size
        rate = min(max(min(reading.estimate, 1 - reading.estimate), 0.0), 0.5)
        least, most = size, max(size, needed(rate))
        doubt = luck * math.sqrt(rate * (1 - rate) / size)
        for _ in range(7):
            total = (least + most) / 2
            # The rarer outcome among further verdicts, whose rate is itself only estimated.
            more = rate * (total - size) - doubt * math.sqrt((total - size) * total)
            if total >= needed((rate * size + (more if more > 0 else 0)) / total):
                most = total
            else:
                least = total
        return 1 / (slack * size / most + finite)

    def next_round(self, used: int, reading: Reading, margin: float) -> int:
        """Go as far as a somewhat lucky audit would need, so that few verdicts are wasted."""
        if self.evidence.settings.design is Design.PAPER:
            return self._first_possible_stop(used, margin)
        step = self.projection(used, reading, margin, LUCK) - used
        step = min(step, max(SHARE * step, FEWEST_LINKS), (GROWTH - 1) * used)
        least = max(SMALLEST_ROUND * used / reading.judged, used * SMALLEST_SHARE)
        return used + math.ceil(max(step, least))

    def _first_possible_stop(self, used: int, margin: float) -> int:
        """The paper checks after every cluster. Skip only the checks that cannot pass.

        A stratum's sum of squared deviations never falls, whatever the next verdicts are.
        """
        if used == len(self.starts):
            return used + 1
        end, part = self.starts[used], self.part
        strata = self.draws.stratum[self.starts]
        correct = self.evidence.correct[self.rows][:end]
        _, _, squares = stratum_moments(
            turn_means(correct, self.draws.turn[:end]), strata[:used], part
        )
        variance = np.zeros(len(strata) - used)
        for stratum, square in zip(part.strata, squares, strict=True):
            counts = (strata == stratum).cumsum()[used:]
            weight = part.totals.links[stratum] / part.links
            variance += weight**2 * square / (counts * np.maximum(counts - 1, 1))
        allowed = (margin / critical_value(self.evidence.settings.confidence)) ** 2
        return used + 1 + int(np.count_nonzero(variance > allowed * (1 + 1e-9)))


def turn_limit(design: Design, links: int, clusters: int) -> float:
    """How many turns the design has in all."""
    if design in (Design.SPREAD, Design.SRS):
        return links
    return clusters if design in (Design.RCS, Design.PAPER) else math.inf


def stored_rows(draws: Draws, stratum: int | None) -> slice | Ints:
    """Of draws in turn order, the rows of a stratum, or of the unbroken start of the sequence."""
    if stratum is not None:
        return np.flatnonzero(draws.stratum == stratum)
    gaps = (draws.turn[1:] - draws.turn[:-1] > 1).nonzero()[0]
    return slice(gaps[0] + 1 if len(gaps) else len(draws))
