"""The stopping rule: which rounds an audit has been through, and which one is open.

Rounds are derived from the first draw every time, so they depend only on the current verdicts.
"""

import math
from collections.abc import Sequence

import numpy as np

from entaudit.sampling.cost import PAPER_COST, Cost
from entaudit.sampling.estimators import stratum_moments, turn_means
from entaudit.sampling.evidence import Depth, Evidence, Reading
from entaudit.sampling.frame import Floats, Ints, run_starts
from entaudit.sampling.intervals import critical_value
from entaudit.sampling.rows import Draws
from entaudit.sampling.settings import Design, Extension, Interval

FEWEST_LINKS = 30
"""No audit stops on fewer, unless the corpus has no more."""
SHARE = 0.6
"""The share of the projected remainder that a round takes."""
SMALLEST_ROUND = 5
GROWTH = 3
"""A round multiplies the sample by at most this, since early projections are rough."""


class Rounds:
    """Walks through the rounds until one is open, the draws run out or every target is met."""

    def __init__(
        self,
        evidence: Evidence,
        extensions: Sequence[Extension] = (),
        seconds: Floats | None = None,
        cost: Cost = PAPER_COST,
    ) -> None:
        self.evidence, self.settings = evidence, evidence.settings
        self.depths = [Depth(0, {})]
        """The depth before the first round, and after each completed one."""
        self.history: list[Reading | None] = []
        self.open: Depth | None = None
        self.forecast = self.depths[0]
        """The depth at which the target now in hand will probably be met."""
        self.short = False
        """Whether the next round needs more draws."""
        self.blocked = False
        """Whether undecided links alone keep the target out of reach."""
        self.reached = True
        """False if the design ran out of draws before a target, as `paper` can."""
        self.beyond = 0
        """The turns of the forecast that lie beyond the stored draws."""
        self.done = self._walk(extensions, seconds, cost)

    @property
    def depth(self) -> Depth:
        return self.depths[-1]

    def shown(self, before: Depth, after: Depth) -> Ints:
        """The rows that a round adds, one per link, in the order to show them."""
        evidence = self.evidence
        added = np.zeros(len(evidence.draws), dtype=bool)
        added[evidence.rows(after)] = True
        added[evidence.rows(before)] = False
        rows = (added & evidence.fresh).nonzero()[0]
        if self.settings.design in (Design.SRS, Design.PAPER):
            return rows
        return rows[evidence.draws.position[rows].argsort()]

    def _walk(self, extensions: Sequence[Extension], seconds: Floats | None, cost: Cost) -> bool:
        targets: dict[int | None, float] = {}
        if self.settings.hours is None:
            extensions = (Extension(self.settings.margin), *extensions)
        elif not self._spend(self.settings.hours * 3600, seconds, cost):
            return False
        for target in extensions:
            targets[target.stratum] = min(target.margin, targets.get(target.stratum, 1))
            # Meeting one target can unsettle another, so go round until none needs a draw.
            before = None
            while before is not self.depth:
                before = self.depth
                if not all(self._meet(margin, stratum) for stratum, margin in targets.items()):
                    return False
        return True

    def _meet(self, margin: float, stratum: int | None) -> bool:
        """Go through rounds until this margin is met. False if the audit must wait."""
        evidence = self.evidence
        course = _Course(evidence, stratum)
        while True:
            used = course.used(self.depth)
            overall = self.history[-1] if self.history else None
            reading = overall if stratum is None else evidence.read(self.depth, stratum)
            enough = reading is not None and reading.judged >= min(FEWEST_LINKS, course.part.links)
            self.blocked = False
            if reading and enough and reading.margin <= margin:
                return True
            if reading and enough and reading.margin - reading.undecided / 2 <= margin:
                self.blocked = True
                if reading.undecided >= margin or reading.judged == course.part.links:
                    return False
            if used == course.limit:
                self.reached = False
                return True
            if reading and enough and math.isfinite(reading.margin):
                goal = margin - reading.undecided / 2 if self.blocked else margin
                needed = course.projection(used, reading, goal)
                turns = course.next_round(used, needed, margin, reading)
            else:
                turns = course.first_round(used)
                needed = max(turns, course.guess(margin))
            if not self._take(course, turns, needed):
                return False

    def _spend(self, budget: float, seconds: Floats | None, cost: Cost) -> bool:
        """Go through rounds until the budget has no room for another draw."""
        evidence, spent = self.evidence, 0.0
        course = _Course(evidence, None)
        pace = cost.switch + cost.base * len(evidence.draws) / len(course.starts)
        while (used := course.used(self.depth)) < course.limit:
            room = (budget - spent) / pace
            if used and (room < 0.5 or course.judged(used) == course.part.links):
                break
            step = room if room <= 2 * SMALLEST_ROUND else room / 2
            step = min(step, max(used * (GROWTH - 1), FEWEST_LINKS))
            if not self._take(course, used + max(round(step), 1), used + room):
                return False
            rows = self.shown(*self.depths[-2:])
            times = cost.each(evidence.draws.cluster[rows])
            if seconds is not None:
                logged = seconds[evidence.order][rows]
                times = np.where(np.isnan(logged), times, logged)
            spent += float(times.sum())
            pace = max(spent / course.used(self.depth), 0.1)
        return True

    def _take(self, course: "_Course", turns: int, needed: float) -> bool:
        """Open a round that ends at `turns`, and complete it if all its links have a verdict."""
        turns = int(min(turns, course.limit))
        self.short = turns > len(course.starts)
        depth = None if self.short else course.depth(self.depth, turns)
        if depth is None or self.evidence.pending[self.evidence.rows(depth)].any():
            needed = max(turns, math.ceil(min(needed, course.limit)))
            self.open, self.beyond = depth, max(needed - len(course.starts), 0)
            self.forecast = course.depth(self.depth, needed - self.beyond)
            return False
        self.depths.append(depth)
        self.history.append(self.evidence.read(depth))
        return True


class _Course:
    """The stored turns that bear on one target, counted from 0, and how many to take next."""

    def __init__(self, evidence: Evidence, stratum: int | None) -> None:
        self.evidence, self.stratum, self.part = evidence, stratum, evidence.part(stratum)
        rows = stored_rows(evidence.draws, stratum)
        self.draws, self.rows = evidence.draws[rows], rows
        self.starts = run_starts(self.draws.turn)
        self.turns = self.draws.turn[self.starts]
        self.limit = turn_limit(evidence.settings.design, self.part.links, self.part.clusters)
        fresh = np.add.reduceat(evidence.fresh[rows], self.starts, dtype=np.int64)
        self._judged = fresh.cumsum()

    def used(self, depth: Depth) -> int:
        return int(self.turns.searchsorted(depth.of(self.stratum)))

    def judged(self, turns: int) -> int:
        return int(self._judged[turns - 1])

    def depth(self, depth: Depth, turns: int) -> Depth:
        return depth.to(int(self.turns[turns - 1]) + 1, self.stratum) if turns else depth

    def first_round(self, used: int) -> int:
        """The fewest turns that can give an interval."""
        design = self.evidence.settings.design
        turns = int(self._judged.searchsorted(min(FEWEST_LINKS, self.part.links))) + 1
        if design in (Design.PAPER, Design.STWCS):
            strata = self.draws.stratum[self.starts]
            for stratum in self.part.strata:
                own = np.append(np.flatnonzero(strata == stratum), [len(strata)] * 2)
                turns = max(turns, int(own[min(self.part.totals.clusters[stratum], 2) - 1]) + 1)
        return max(turns, used + 1)

    def guess(self, margin: float) -> float:
        """The turns needed at an accuracy of 0.9: the forecast until there are verdicts."""
        turns = (critical_value(self.evidence.settings.confidence) * 0.3 / margin) ** 2
        return 1 / (1 / turns + 1 / self.limit)

    def projection(self, used: int, reading: Reading, margin: float) -> float:
        """The turns that would meet the margin, if it shrinks as a standard error does."""
        now = reading.margin - reading.undecided / 2
        settings = self.evidence.settings
        finite = 0 if settings.design is Design.PAPER else 1 / self.limit
        return 1 / ((1 / used - finite) * (margin / now) ** 2 + finite) if now > 0 else used

    def next_round(self, used: int, needed: float, margin: float, reading: Reading) -> int:
        if self.evidence.settings.design is Design.PAPER:
            return self._first_possible_stop(used, margin)
        step = min(SHARE * (needed - used), (GROWTH - 1) * used)
        least = SMALLEST_ROUND * used / reading.judged
        if self.evidence.settings.interval is Interval.BETTING:
            least = max(least, used / 20)
        return used + math.ceil(max(step, least, used / 100))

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
            turn_means(correct, self.starts[:used]), strata[:used], part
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
