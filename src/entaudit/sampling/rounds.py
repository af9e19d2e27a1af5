"""The stopping rule: which rounds an audit has been through, and which one is open.

Rounds are derived from the first draw every time, so they depend only on the current verdicts.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from entaudit.sampling.cost import PAPER_COST, Cost, switched
from entaudit.sampling.evidence import Depth, Evidence, Reading
from entaudit.sampling.frame import Floats, Ints
from entaudit.sampling.settings import FEWEST_LINKS, Design, Extension
from entaudit.sampling.track import GROWTH, Track

_IN_DRAW_ORDER = (Design.SRS, Design.PAPER)
"""These are the references, so they stay as published. The others show a round by cluster."""
_TRIAL = 10
"""The turns with which a budget of hours opens, to learn the pace, and the most that end it."""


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

    @property
    def latest(self) -> Reading | None:
        return self.history[-1] if self.history else None

    def shown(self, before: Depth, after: Depth) -> Ints:
        """The rows that a round adds, one per link, in the order to show them."""
        evidence = self.evidence
        added = np.zeros(len(evidence.draws), dtype=bool)
        added[evidence.rows(after)] = True
        added[evidence.rows(before)] = False
        rows = (added & evidence.fresh).nonzero()[0]
        if self.settings.design in _IN_DRAW_ORDER:
            return rows
        return rows[evidence.draws.position[rows].argsort()]

    def judged(self) -> Ints:
        """The rows of the completed rounds, one per link, in the order shown."""
        evidence = self.evidence
        if any(depth.deeper for depth in self.depths):
            return np.concatenate([self.shown(*pair) for pair in pairwise(self.depths)])
        ends = evidence.draws.turn.searchsorted([depth.turns for depth in self.depths])
        rows = evidence.fresh[: ends[-1]].nonzero()[0]
        if self.settings.design in _IN_DRAW_ORDER:
            return rows
        number = ends.searchsorted(rows, side="right")
        return rows[(number << 40 | evidence.draws.position[rows]).argsort()]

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
                if len(targets) == 1:
                    break
        return True

    def _meet(self, margin: float, stratum: int | None) -> bool:
        """Go through rounds until this margin is met. False if the audit must wait."""
        evidence, track = self.evidence, Track(self.evidence, stratum)
        while True:
            used, goal, self.blocked = track.used(self.depth), margin, False
            reading = self.latest if stratum is None else evidence.read(self.depth, stratum, margin)
            if not track.can_stop_on(reading):
                reading = None
            elif reading and reading.margin <= margin:
                return True
            elif reading and reading.undecided and reading.margin - reading.undecided / 2 <= margin:
                self.blocked, goal = True, margin - reading.undecided / 2
                if 2 * goal <= margin or reading.judged == track.part.links:
                    return False
                reading = reading._replace(size=None)
            if used == track.limit:
                self.reached = False
                return True
            turns = track.next_round(used, reading, goal) if reading else track.first_round(used)
            if not self._take(track, turns):
                needed = track.projection(used, reading, goal) if reading else track.guess(goal)
                self._look_ahead(track, turns, needed)
                return False

    def _spend(self, budget: float, seconds: Floats | None, cost: Cost) -> bool:
        """Go through rounds until there is an interval, and no time for another turn."""
        evidence, spent = self.evidence, 0.0
        track = Track(evidence, None)
        opening = min(FEWEST_LINKS, len(track.starts))
        pace = cost.switch + cost.base * track.judged(opening) / opening
        while (used := track.used(self.depth)) < track.limit:
            room, reading = (budget - spent) / pace, self.latest
            if reading and math.isfinite(reading.margin):
                if room < 0.5 or reading.judged == track.part.links:
                    break
            elif room < 0.5:
                room = track.first_interval() - used
            step = room if room <= _TRIAL else min(room / 2, max(used * (GROWTH - 1), _TRIAL))
            turns = used + max(round(step), 1)
            if not self._take(track, turns):
                self._look_ahead(track, turns, used + room)
                return False
            rows = self.shown(*self.depths[-2:])
            times = cost.base + cost.switch * switched(evidence.draws.cluster[rows])
            times[:1] += cost.switch * bool(used)
            if seconds is not None:
                logged = seconds[evidence.order][rows]
                times = np.where(np.isnan(logged), times, logged)
            spent += float(times.sum())
            pace = max(spent / track.used(self.depth), 0.1)
        return True

    def _take(self, track: Track, turns: int) -> bool:
        """Open a round that ends at `turns`, and complete it if all its links have a verdict."""
        turns = int(min(turns, track.limit))
        self.short = turns > len(track.starts)
        depth = None if self.short else track.depth(self.depth, turns)
        if depth is None or self.evidence.awaits(depth):
            self.open = depth
            return False
        self.depths.append(depth)
        self.history.append(self.evidence.read(depth, None, self.targets.get(None)))
        return True

    def _look_ahead(self, track: Track, turns: int, needed: float) -> None:
        needed = math.ceil(min(max(turns, needed), track.limit))
        self.beyond = max(needed - len(track.starts), 0)
        self.forecast = track.depth(self.depth, needed - self.beyond)
