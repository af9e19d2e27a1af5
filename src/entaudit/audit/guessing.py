"""Made-up verdicts for `plan`, which the corpus's own hints predict as well as is guessed."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from entaudit.audit.hinting import LARGEST_POOL, Hinter
from entaudit.sampling import oracles
from entaudit.sampling.frame import Floats, Frame, Ints, Numbers
from entaudit.sampling.levels import Hint, ranks_of
from entaudit.sampling.questions.hinted import draw_pool


class GuessedHints:
    """The real hints, since what one can save depends on its values: a yes or no is no score.

    They are worked out once, for a random pool if the corpus is large. Any other link borrows
    those of a link in the pool. A simulated score stands in for a model, which is not asked.
    """

    def __init__(self, hinter: Hinter, seed: int, at_least_one: bool) -> None:
        self._frame = frame = hinter.frame
        self._pool = draw_pool(frame, np.arange(0), LARGEST_POOL, seed)
        self._hints = hinter.without_model().values(self._pool)
        if hinter.hints.judge or (at_least_one and not self._hints):
            self._hints["a simulated score"] = Hint(oracles.guessed_hint(frame, self._pool))

    def __bool__(self) -> bool:
        return bool(self._hints)

    @property
    def is_opinion(self) -> bool:
        """Whether any hint is a yes or no, as a second linker's or a model's opinion is."""
        return any(
            len(np.unique(hint.values[~np.isnan(hint.values)])) == 2
            for hint in self._hints.values()
        )

    def values(self, hinter: Hinter, positions: Ints) -> Mapping[str, Hint]:
        rows = self._rows(positions)
        return {name: Hint(hint.values[rows], hint.ordered) for name, hint in self._hints.items()}

    def ranks(self) -> Callable[[Ints], Floats]:
        """Gives the links' ranks between 0 and 1 by all hints together."""
        together = np.sum([ranks_of(hint.values) for hint in self._hints.values()], axis=0)
        ranks = (1 + ranks_of(together)) / 2
        return lambda positions: ranks[self._rows(positions)]

    def _rows(self, positions: Ints) -> Ints:
        rows = self._pool.searchsorted(positions).clip(max=len(self._pool) - 1)
        borrowed = (oracles.guessed_hint(self._frame, positions) * len(self._pool)).astype(np.int64)
        return np.where(self._pool[rows] == positions, rows, borrowed)


def guessed_judge(
    frame: Frame, accuracy: float, aucs: Sequence[float], ranks: Callable[[Ints], Floats] | None
) -> oracles.Oracle:
    """A judge whose verdicts the ranks predict with each of the `aucs` in turn."""
    judges = [oracles.guessed(frame, accuracy, auc, ranks) for auc in aucs]

    def judge(seed: int, positions: Ints) -> Numbers:
        return judges[seed % len(judges)](seed, positions)

    return judge
