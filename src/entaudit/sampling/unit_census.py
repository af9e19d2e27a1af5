"""Verdicts on every link that has any weight, as one round that drew them all."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

import numpy as np

from entaudit.sampling.draws import Draws
from entaudit.sampling.evidence import Evidence
from entaudit.sampling.frame import Frame
from entaudit.sampling.parts import Depth
from entaudit.sampling.questions.weighted import Weighted


class UnitCensus:
    """For a weighted accuracy or a difference, which counts of verdicts cannot give."""

    def __init__(self, question: Weighted, frame: Callable[[], Frame]) -> None:
        self._question, self._frame = question, frame
        self._units = [part.totals.whole.links for part in question.parts]

    def evidence(
        self, outcomes: Mapping[int, int], tallies: Sequence[Counter[int]]
    ) -> Evidence | None:
        """None while such a link lacks an outcome. `tallies` count the corpus's by stratum."""
        if not 0 < sum(self._units) <= len(outcomes):
            return None
        if not all(position in outcomes for part in self._positions for position in part):
            return None
        found = [np.array([outcomes[p] for p in part], dtype=np.int8) for part in self._positions]
        weightless = [tally.copy() for tally in tallies]
        for draws, said in zip(self._draws, found, strict=True):
            ours = draws.position >= 0
            for stratum, outcome in zip(draws.stratum[ours], said[ours].tolist(), strict=True):
                weightless[stratum][outcome] -= 1
        question = self._question.in_census(weightless)
        samples = [
            question.sample(part, self._draws[part], said) for part, said in enumerate(found)
        ]
        evidence = Evidence(question, samples)
        evidence.complete(tuple(map(Depth, self._units)))
        return evidence

    @cached_property
    def _draws(self) -> list[Draws]:
        question, frame = self._question, self._frame()
        return [
            question.sequence(part, frame, question.settings.seed, units)
            for part, units in enumerate(self._units)
        ]

    @cached_property
    def _positions(self) -> list[list[int]]:
        return [draws.position.tolist() for draws in self._draws]
