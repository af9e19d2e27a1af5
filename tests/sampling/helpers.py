"""Small frames, and a live audit with no store."""

import numpy as np

from entaudit.sampling.draws import draw
from entaudit.sampling.frame import Frame
from entaudit.sampling.rows import Draws
from entaudit.sampling.standing import PENDING, State, follow


def frame_of_sizes(*strata):
    """One list of cluster sizes per stratum, each cluster with one concept."""
    sizes = [size for stratum in strata for size in stratum]
    numbers = [number for number, stratum in enumerate(strata) for _ in stratum]
    return Frame(sizes, range(len(sizes)), numbers)


def corpus(accuracy=0.85, groups=1200, seed=0):
    """Frequent and rare forms, some with two concepts, in three strata. Whole groups err."""
    random = np.random.default_rng(seed)
    sizes = random.permutation(np.maximum(150 / np.arange(1, groups + 1) ** 0.8, 1).astype(int))
    strata = np.searchsorted([0.6, 0.9], np.arange(groups) / groups, side="right")
    opens = (random.random(groups) < 0.9) | (np.diff(strata, prepend=-1) > 0)
    correct = (random.random(groups) < accuracy).repeat(sizes).astype(np.int8)
    return Frame(sizes, opens.cumsum() - 1, strata), correct


def draws_of(*turns):
    """Draws and outcomes from (stratum, outcomes) pairs, one for each drawn cluster."""
    lengths = [len(outcomes) for _, outcomes in turns]
    turn = np.arange(len(turns)).repeat(lengths)
    stratum = np.repeat([number for number, _ in turns], lengths)
    draws = Draws(np.arange(len(turn)), stratum, turn, turn, *[np.zeros_like(turn)] * 4)
    return draws, np.array([value for _, outcomes in turns for value in outcomes], dtype=np.int8)


class Live:
    def __init__(self, frame, settings):
        self.frame, self.settings, self.extensions = frame, settings, []
        self.draws = draw(frame, settings)
        self.known = np.full(frame.links, PENDING, dtype=np.int8)
        self.seconds = np.full(frame.links, np.nan)
        self.shown, self.cycles = [], 0

    def standing(self):
        rows = self.draws.position
        verdicts = self.known[rows], self.seconds[rows]
        found = follow(self.settings, self.extensions, self.frame.totals, self.draws, *verdicts)
        if found.state is not State.SHORT:
            return found
        before, self.draws = (
            self.draws,
            draw(self.frame, self.settings, self.extensions, self.draws),
        )
        assert len(self.draws) > len(before)
        return self.standing()

    def extend(self, extension):
        self.extensions.append(extension)
        self.draws = draw(self.frame, self.settings, self.extensions, self.draws)

    def finish(self, outcomes):
        """Judge what is awaited, round by round, until nothing is."""
        while (standing := self.standing()).state is State.SAMPLING:
            assert len(standing.awaiting)
            assert (self.known[standing.awaiting] == PENDING).all()
            self.known[standing.awaiting] = outcomes[standing.awaiting]
            self.shown += standing.awaiting.tolist()
            self.cycles += 1
        return standing
