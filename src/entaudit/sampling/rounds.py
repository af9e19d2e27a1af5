"""The stopping rule: which rounds an audit has been through, and which one is open.

Rounds are derived from the first draw every time, so they depend only on the current verdicts.
"""

import math
from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from entaudit.sampling.cost import PAPER_COST, Cost, switched
from entaudit.sampling.estimators import stratum_moments, turn_means
from entaudit.sampling.evidence import Depth, Evidence, Reading
from entaudit.sampling.frame import Floats, Ints, run_starts
from entaudit.sampling.intervals import critical_value, size_needed
from entaudit.sampling.rows import Draws
from entaudit.sampling.settings import FEWEST_LINKS, Design, Extension, Interval

LUCK = 1.0
SMALLEST_SHARE = 0.02
SHARE = 0.8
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
        self.targets: dict[int | None, float] = {}
        """The margins in force, for the whole corpus (None) and for strata."""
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

    def judged(self) -> Ints:
        """The rows of the completed rounds, one per link, in the order shown."""
        evidence = self.evidence
        if self.depth.deeper or not isinstance(evidence.order, slice):
            return np.concatenate([self.shown(*pair) for pair in pairwise(self.depths)])
        ends = evidence.draws.turn.searchsorted([depth.turns for depth in self.depths])
        rows = evidence.fresh[: ends[-1]].nonzero()[0]
        if self.settings.design in (Design.SRS, Design.PAPER):
            return rows
        number = ends.searchsorted(rows, side="right")
        return rows[(number * evidence.whole.links + evidence.draws.position[rows]).argsort()]

    def _walk(self, extensions: Sequence[Extension], seconds: Floats | None, cost: Cost) -> bool:
        targets = self.targets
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
            reading = overall if stratum is None else evidence.read(self.depth, stratum, margin)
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
                turns = course.next_round(used, reading, goal)
                forecast = partial(course.projection, used, reading, goal)
            else:
                turns = course.first_round(used)
                forecast = partial(course.guess, margin)
            if not self._take(course, turns):
                self._look_ahead(course, turns, forecast())
                return False

    def _spend(self, budget: float, seconds: Floats | None, cost: Cost) -> bool:
        """Go through rounds until the budget has no room for another draw."""
        evidence, spent = self.evidence, 0.0
        course = _Course(evidence, None)
        opening = min(FEWEST_LINKS, len(course.starts))
        pace = cost.switch + cost.base * course.judged(opening) / opening
        while (used := course.used(self.depth)) < course.limit:
            room = (budget - spent) / pace
            if used and (room < 0.5 or course.judged(used) == course.part.links):
                break
            step = room if room <= 2 * SMALLEST_ROUND else room / 2
            step = min(step, max(used * (GROWTH - 1), FEWEST_LINKS))
            turns = used + max(round(step), 1)
            if not self._take(course, turns):
                self._look_ahead(course, turns, used + room)
                return False
            rows = self.shown(*self.depths[-2:])
            times = cost.base + cost.switch * switched(evidence.draws.cluster[rows])
            times[:1] += cost.switch * bool(used)
            if seconds is not None:
                logged = seconds[evidence.order][rows]
                times = np.where(np.isnan(logged), times, logged)
            spent += float(times.sum())
            pace = max(spent / course.used(self.depth), 0.1)
        return True

    def _take(self, course: "_Course", turns: int) -> bool:
        """Open a round that ends at `turns`, and complete it if all its links have a verdict."""
        turns = int(min(turns, course.limit))
        self.short = turns > len(course.starts)
        depth = None if self.short else course.depth(self.depth, turns)
        if depth is None or self.evidence.pending[self.evidence.rows(depth)].any():
            self.open = depth
            return False
        self.depths.append(depth)
        self.history.append(self.evidence.read(depth, None, self.targets.get(None)))
        return True

    def _look_ahead(self, course: "_Course", turns: int, needed: float) -> None:
        needed = math.ceil(min(max(turns, needed), course.limit))
        self.beyond = max(needed - len(course.starts), 0)
        self.forecast = course.depth(self.depth, needed - self.beyond)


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
        for _ in range(7):
            total = (least + most) / 2
            # The rarer outcome among further verdicts, whose rate is itself only estimated.
            expected = rate * (total - size)
            more = max(expected - luck * math.sqrt(expected * (1 - rate) * total / size), 0)
            if total >= needed((rate * size + more) / total):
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
