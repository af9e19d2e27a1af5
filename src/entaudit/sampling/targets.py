"""When to stop, or else how much more to judge."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np

from entaudit.sampling import sizing
from entaudit.sampling.cost import Cost, switched
from entaudit.sampling.draws import Counts
from entaudit.sampling.estimate import Estimate, Means
from entaudit.sampling.evidence import Evidence, Subsample
from entaudit.sampling.frame import Floats, Ints
from entaudit.sampling.parts import Part


class Step(NamedTuple):
    """What a target asks for. Turns are counted for each part, within the target's stratum."""

    turns: Sequence[int] = ()
    """Where the next round ends. Empty if no further round can help."""
    forecast: Callable[[], Sequence[float]] = tuple
    """Where the target will probably be met."""
    blocked: bool = False
    """Whether undecided links alone keep it out of reach."""


class Target(Protocol):
    @property
    def stratum(self) -> int | None: ...

    @property
    def margin(self) -> float | None: ...

    def step(self, evidence: Evidence, last: bool) -> Step | None:
        """None once it is met. `last` is false if a tighter target will take its place."""

    def reserve(self, part: Part) -> int:
        """The turns to draw ahead."""


@dataclass(frozen=True)
class Margin:
    """A half-width to reach, for the whole corpus or for the stratum with this number."""

    margin: float
    stratum: int | None = None

    def reserve(self, part: Part) -> int:
        # A part is drawn as densely as the whole that it is a share of.
        domain = part.totals.domain(self.stratum)
        whole = domain._replace(links=round(domain.links / part.share))
        return math.ceil(
            part.share * sizing.reserve(part.settings, whole, self.margin / part.scale)
        )

    def step(self, evidence: Evidence, last: bool) -> Step | None:
        if not evidence.lone:
            return self._allocate(evidence, last)
        (subsample,), now = evidence.subsamples(self.stratum), evidence.answer(self.stratum)
        used, links = subsample.used(evidence.depths), subsample.domain.links
        fewest, goal, blocked = subsample.settings.tuning.fewest_links, self.margin, False
        if now is None or now.judged < min(fewest, links) or not now.has_interval:
            now = None
        elif now.margin <= goal:
            return None
        elif now.undecided and now.margin - now.undecided / 2 <= goal:
            # While the gap is narrower than the margin, further links can also close it.
            blocked, goal = True, goal - now.undecided / 2
            if 2 * goal <= self.margin or now.margin <= now.undecided / 2 + 1e-12:
                return Step(blocked=True)
            now = now._replace(size=None)
        if used == subsample.limit:
            return Step()
        if now:
            turns = sizing.next_round(subsample, used, now, goal)
        else:
            turns = max(sizing.first_round(subsample), used + 1)
        return Step([turns], lambda: [sizing.projection(subsample, used, now, goal)], blocked)

    def forecast(self, evidence: Evidence, means: Means = ()) -> Counts:
        """The turns that each of several parts needs. Without `means`, in the worst case."""
        allocation = self._allocation(evidence, means)
        return allocation.reaching(self.margin, allocation.opening())

    def _allocate(self, evidence: Evidence, last: bool) -> Step | None:
        if not evidence.history:
            first = self._allocation(evidence).opening()
            return Step(first, lambda: self.forecast(evidence, evidence.means(self.stratum)))
        # Rounds are sized as if the undecided links were settled, since settling them is cheaper.
        now, decided = evidence.answer(self.stratum), evidence.settled()
        means, settled = decided.means(self.stratum), now
        if decided is not evidence:
            settled = evidence.question.conclude(decided, self.stratum, self.margin)
        width, within_reach = ((e.high - e.low) / 2 if e else 0.5 for e in (now, settled))
        allowed = self.margin + evidence.question.settings.tuning.tolerance
        if min(width, within_reach) <= allowed:
            return Step(blocked=True) if last and width > allowed else None
        allocation = self._allocation(evidence, means, now)
        counts = tuple(s.used(evidence.depths) for s in evidence.subsamples(self.stratum))
        # The forecast is scaled to the true width. A hair tighter, so that no round is empty.
        margin = (self.margin - 1e-9) * allocation.margin_at(counts) / within_reach
        goal = allocation.reaching(margin, counts)
        return Step(allocation.next_round(counts, goal) if goal != counts else (), lambda: goal)

    def _allocation(
        self, evidence: Evidence, means: Means = (), now: Estimate | None = None
    ) -> sizing.Allocation:
        question, limits = evidence.question, [s.limit for s in evidence.subsamples(self.stratum)]
        guesses = [
            mean.estimate if mean else min(max(now.estimate, 0), 1) if now else part.guess
            for mean, part in zip(means, question.parts, strict=False)
        ]
        own: sizing.Allocation | None = question.allocation(
            limits, self.stratum, means, self.margin, evidence
        )
        return own or sizing.Allocation(question, limits, self.stratum, guesses)


@dataclass(frozen=True)
class Budget:
    """Hours to spend. It is never met before there is an interval."""

    hours: float
    cost: Cost
    logged: Callable[[Ints], Floats] | None = None
    """The seconds logged on the links at some positions, or NaN."""
    stratum: None = None
    margin: None = None

    def reserve(self, part: Part) -> int:
        turns = part.settings.tuning.fewest_links + math.ceil(self.hours * 3600 / self.cost.base)
        return math.ceil(turns * part.share)

    def step(self, evidence: Evidence, last: bool) -> Step | None:
        subsamples, now = evidence.subsamples(None), evidence.latest
        counts = tuple(subsample.used(evidence.depths) for subsample in subsamples)
        limits, first = [subsample.limit for subsample in subsamples], subsamples[0]
        drained = list(counts) == limits
        if drained and _is_census(subsamples, now):
            return None
        used = sum(n for n, s in zip(counts, subsamples, strict=True) if not s.sample.part.known)
        spent, tuning = self._spent(evidence), first.settings.tuning
        if used:
            pace = max(spent / used, 0.1)
        else:
            opening = min(tuning.fewest_links, first.stored)
            links = np.count_nonzero(first.sample.first[: first.end(opening)])
            pace = self.cost.switch + self.cost.base * int(links) / opening
        room, trial = (self.hours * 3600 - spent) / pace, tuning.trial_turns
        if drained:
            return None if room < 0.5 else Step()
        if now and now.has_interval:
            if room < 0.5 or now.judged == evidence.question.totals.whole.links:
                return None
        elif room < 0.5:
            room = sizing.first_interval(first) - used
        most = max(used * (tuning.most_growth - 1), trial)
        turns = used + max(round(room if room <= trial else min(room / 2, most)), 1)
        if evidence.lone:
            return Step([turns], lambda: [used + room])
        margin = now.margin if now else 0.5
        allocation = evidence.question.allocation(limits, None, evidence.means(), margin, evidence)
        counts = tuple(max(count, 1) for count in counts)
        return Step(
            allocation.shared(turns, counts), lambda: allocation.shared(used + room, counts)
        )

    def _spent(self, evidence: Evidence) -> float:
        """Logged seconds, and Equation 6 for the links that have none."""
        spent = 0.0
        for number, depths in enumerate(pairwise(evidence.completed)):
            position, cluster = evidence.to_judge(*depths)
            times = self.cost.base + self.cost.switch * switched(cluster)
            times[:1] += self.cost.switch * bool(number)
            if self.logged:
                logged = self.logged(position)
                times = np.where(np.isnan(logged), times, logged)
            spent += float(times.sum())
        return spent


def _is_census(subsamples: Sequence[Subsample], now: Estimate | None) -> bool:
    """Whether the stored draws take in every link, and leave no sampling error."""
    if now and now.margin > now.undecided / 2 + 1e-12:
        return False
    return all(np.count_nonzero(s.sample.first[s.rows]) >= s.domain.links for s in subsamples)
