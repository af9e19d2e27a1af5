"""The one loop: go through rounds until one is open or every target is met.

It starts from the first round every time, so the result depends only on the current verdicts.
"""

from collections.abc import Sequence
from itertools import cycle
from typing import NamedTuple

from entaudit.sampling.evidence import Depths, Evidence
from entaudit.sampling.targets import Step, Target

Plans = dict[str, list[int]]
"""Where each round that was ever opened ends, under a digest of all that it was sized on."""


class Upgrade(NamedTuple):
    """How far an audit had come when it was first opened by a release that corrects its bounds.

    Up to there it goes by the bounds that it began with, so that its estimate stays as it was and
    a finished audit stays finished. Beyond, it goes by the corrected ones.
    """

    rounds: int
    targets_met: int


class Rounds:
    def __init__(
        self,
        evidence: Evidence,
        targets: Sequence[Target],
        plans: Plans | None = None,
        upgrade: Upgrade | None = None,
    ) -> None:
        """`targets` take effect one after another. A round among the `plans` keeps its size."""
        self.evidence, self.targets, self._plans = evidence, targets, plans
        self._upgrade = upgrade
        self.uncorrected = evidence
        """The rounds that were completed by the bounds that the audit began with."""
        self.targets_met = 0
        self.target = targets[0]
        self.step: Step | None = None
        """What the target in hand asks for, or None if the audit is done."""
        self.open: Depths | None = None
        """The round that awaits verdicts. None also if it lies beyond the stored draws."""
        self.reached = True
        """False if the design ran out of draws before a target, as `paper` can."""
        in_force: dict[int | None, Target] = {}
        for number, target in enumerate(targets):
            in_force = {h: t for h, t in in_force.items() if t.margin} | {target.stratum: target}
            self.evidence.margins = {h: t.margin for h, t in in_force.items() if t.margin}
            if not self._meet_all(list(in_force.values()), targets[number + 1 :]):
                break
            self.targets_met += 1

    @property
    def short(self) -> bool:
        """Whether the next round needs more draws."""
        return bool(self.step and self.step.turns and self.open is None)

    def _meet_all(self, targets: list[Target], later: Sequence[Target]) -> bool:
        """Meeting one target can unsettle another, so go round until none needs a draw."""
        met = 0
        for self.target in cycle(targets):
            rounds = len(self.evidence.history)
            if not self._meet(all(other.stratum != self.target.stratum for other in later)):
                return False
            met = 1 if len(self.evidence.history) > rounds else met + 1
            if met == len(targets):
                break
        return True

    def _meet(self, last: bool) -> bool:
        """False if the audit must wait."""
        while step := self._next_step(last):
            if not step.turns and not step.blocked:
                self.reached = False
                break
            self.step = step = self._as_planned(step)
            self.open = self._depths(step.turns)
            if self.open is None or not self.evidence.complete(self.open):
                return False
        self.step = self.open = None
        return True

    def _next_step(self, last: bool) -> Step | None:
        upgrade, completed = self._upgrade, len(self.evidence.history)
        if upgrade and completed >= upgrade.rounds and self.targets_met >= upgrade.targets_met:
            self.evidence, self._upgrade = self.evidence.corrected(), None
        if not self._upgrade and self.evidence.question.is_unanswerable(self.evidence):
            return Step()
        return self.target.step(self.evidence, last)

    def _as_planned(self, step: Step) -> Step:
        if self._plans is None or not step.turns:
            return step
        basis = f"{self.target.margin} {self.target.stratum} {self.evidence.digest()}"
        if basis in self._plans:
            return step._replace(turns=self._plans[basis])
        # A round beyond the stored draws is sized again once they are there.
        if self._depths(step.turns):
            self._plans[basis] = list(step.turns)
        return step

    def _depths(self, turns: Sequence[int]) -> Depths | None:
        depths = self.evidence.depths
        for subsample, end in zip(
            self.evidence.subsamples(self.target.stratum), turns, strict=False
        ):
            if (end := int(min(end, subsample.limit))) > subsample.stored:
                return None
            depths = subsample.deepen(depths, end)
        return depths if turns else None
