"""Make up the true mentions of passages from a guess at the accuracy, for `plan`."""

import math
from dataclasses import dataclass, field

import numpy as np
from scipy.special import expit, logit

from entaudit.corpus.passages.stored import PassageFeatures
from entaudit.sampling.draws import CORRECT
from entaudit.sampling.frame import Ints

GUESS_SD = 0.75
"""How far the true precision and recall may lie from the guess, in log odds."""
CORRELATIONS = (0.1, 0.7)
"""The range of the correlation between the errors of two mentions in one passage."""


@dataclass
class _World:
    """One way in which the corpus may turn out."""

    seed: int
    random: np.random.Generator
    precision: float
    recall: float
    correlation: float
    outcomes: dict[int, list[int]] = field(default_factory=dict)
    """Those made up so far, by position, since a replay asks for a passage more than once."""


class GuessedGold:
    """An oracle that simulates a gold corpus for each seed, at about this precision and recall.

    What an audit takes turns on how its errors cluster, which nobody knows beforehand. So each
    seed has its own clustering, and its own figures around the guess. Half the misses follow the
    words, and half the mentions and the forms that are marked elsewhere.
    """

    def __init__(self, features: PassageFeatures, accuracy: float) -> None:
        self._accuracy, self._mentions = accuracy, features.mentions
        suspects = features.mentions + 4 * features.missed_weight
        shares = [part / max(part.sum(), 1) for part in (features.words, suspects)]
        self._share_of_misses = np.mean(shares, axis=0)
        self._total = max(int(features.mentions.sum()), 1)
        self._neighbours = max(float(features.mentions @ features.mentions) / self._total - 1, 0.5)
        self._world = self._world_of(0)

    def __call__(self, seed: int, positions: Ints) -> Ints:
        if seed != self._world.seed:
            self._world = self._world_of(seed)
        outcomes = self._world.outcomes
        new = [position for position in positions.tolist() if position not in outcomes]
        outcomes.update(zip(new, self._make_up(new).tolist(), strict=True))
        return np.array([outcomes[p] for p in positions.tolist()], dtype=np.int64).reshape(-1, 4)

    def _world_of(self, seed: int) -> _World:
        random = np.random.default_rng(seed)
        odds = logit(min(max(self._accuracy, 0.001), 0.999)) + random.normal(0, GUESS_SD, 2)
        precision, recall = expit(odds).tolist()
        return _World(seed, random, precision, recall, random.uniform(*CORRELATIONS))

    def _make_up(self, positions: list[int]) -> Ints:
        """Correct mentions are beta-binomial, and the other gold ones negative binomial."""
        world, mentions = self._world, self._mentions[positions]
        size, precision = 1 / world.correlation - 1, world.precision
        chances = world.random.beta(size * precision, size * (1 - precision), len(positions))
        right = world.random.binomial(mentions, chances)
        all_misses = self._total * precision * (1 / world.recall - 1)
        # A form that is missed is missed each time, and its repeats grow slower than the passage.
        clumping = 2 * world.correlation * math.sqrt(self._neighbours)
        shapes = all_misses * self._share_of_misses[positions] / clumping
        misses = world.random.poisson(world.random.gamma(shapes, clumping))
        return np.column_stack((np.full(len(positions), CORRECT), right, mentions, right + misses))
