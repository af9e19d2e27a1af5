"""A question with its draws and targets: what a live audit, a replay and a benchmark all run."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from entaudit.errors import EntauditError, UsageError
from entaudit.sampling.cost import Cost
from entaudit.sampling.decisions import Search, Threshold
from entaudit.sampling.draws import Draws, check_length
from entaudit.sampling.evidence import Evidence, stored_rows
from entaudit.sampling.frame import Floats, Frame, Ints, Numbers
from entaudit.sampling.questions import Question
from entaudit.sampling.rounds import Plans, Rounds, Upgrade
from entaudit.sampling.targets import Budget, Margin, Target

Outcomes = Callable[[Ints], Numbers]
"""Gives the outcome of the link at each position."""


@dataclass
class Survey:
    question: Question
    frame: Callable[[], Frame]
    """Called only to draw, since a large corpus's frame is slow to load."""
    seed: int
    draws: dict[int, Draws] = field(default_factory=dict)
    """For each part. Rows are only ever appended, and no draw depends on a verdict."""
    extensions: Sequence[Margin] = ()
    plans: Plans | None = None
    cost: Cost | None = None
    logged: Callable[[Ints], Floats] | None = None
    upgrade: Upgrade | None = None

    @property
    def targets(self) -> list[Target]:
        settings = self.question.settings
        if settings.links is not None:
            return [Search(settings.links)]
        first: Margin | Budget = Margin(settings.margin)
        if settings.hours is not None:
            first = Budget(settings.hours, self.cost or Cost.of(settings.tuning), self.logged)
        if settings.at_least is None:
            return [first, *self.extensions]
        limits = [first, *self.extensions]
        return [Threshold(settings.at_least, limit, settings) for limit in limits]

    def reserve(self) -> None:
        """Draw enough for every target at an accuracy of 0.5."""
        totals = self.question.totals
        for target in self.targets:
            if target.stratum is not None and target.stratum not in totals.whole.strata:
                raise UsageError(f"the corpus has no links in stratum number {target.stratum}")
            for number, part in enumerate(self.question.parts):
                if number not in self.draws and (part.closed or self.question.foregone):
                    self.draws[number] = self._sequence(number, 0, None)
                elif (
                    not (part.closed or self.question.foregone)
                    and part.totals.domain(target.stratum).links
                ):
                    self._draw(number, target.stratum, target.reserve(part))

    def follow(self, outcomes: Outcomes) -> Rounds:
        """Go through the rounds, drawing further if they reach beyond the draws."""
        question = self.question.revised(outcomes)
        while True:
            samples = []
            for number in range(len(question.parts)):
                draws = _in_turn_order(self.draws[number])
                samples.append(question.sample(number, draws, outcomes(draws.position)))
            rounds = Rounds(Evidence(question, samples), self.targets, self.plans, self.upgrade)
            if not (rounds.step and rounds.short):
                return rounds
            before, stratum = sum(map(len, self.draws.values())), rounds.target.stratum
            subsamples = rounds.evidence.subsamples(stratum)
            for subsample, turns in zip(subsamples, rounds.step.turns, strict=True):
                if turns > subsample.stored:
                    self._draw(subsample.part, stratum, max(turns, 2 * subsample.stored))
            if sum(map(len, self.draws.values())) == before:
                raise EntauditError("the design has no more links to draw")

    def _draw(self, number: int, stratum: int | None, turns: int) -> None:
        """Append rows until the part, or its stratum, has so many turns or all that there are."""
        part, have = self.question.parts[number], self.draws.get(number)
        domain, whole = part.totals.domain(stratum), part.totals.whole
        turns = int(min(turns, part.settings.sampler.turn_limit(domain)))
        if have is not None:
            ordered = _in_turn_order(have)
            if len(np.unique(ordered.turn[stored_rows(ordered, stratum)])) >= turns:
                return
        limit, length = part.settings.sampler.turn_limit(whole), turns * whole.links / domain.links
        while True:
            rows = self._sequence(number, math.ceil(min(length, limit)), stratum)
            if len(found := np.unique(rows.turn)) >= turns:
                break
            length *= 1.5
        rows = rows[rows.turn <= found[turns - 1]]
        self.draws[number] = rows if have is None else have + rows[~np.isin(rows.turn, have.turn)]

    def _sequence(self, part: int, turns: int, stratum: int | None) -> Draws:
        check_length(turns)
        return self.question.sequence(part, self.frame(), self.seed, turns, stratum)


def _in_turn_order(draws: Draws) -> Draws:
    if np.count_nonzero(draws.turn[1:] < draws.turn[:-1]):
        return draws[draws.turn.argsort(kind="stable")]
    return draws
