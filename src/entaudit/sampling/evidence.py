"""The samples of a question's parts, and the rounds of them that are complete."""

from collections.abc import Sequence
from hashlib import blake2b
from itertools import pairwise

import numpy as np

from entaudit.sampling.draws import Draws
from entaudit.sampling.estimate import Estimate, Means
from entaudit.sampling.frame import Ints, run_starts
from entaudit.sampling.parts import Depth, Rows, Sample
from entaudit.sampling.questions import Question

Depths = tuple[Depth, ...]
"""One for each part."""

_NONE: Ints = np.arange(0)


class Subsample:
    """The stored turns of one part that bear on a stratum, or on the whole, counted from 0."""

    def __init__(self, part: int, sample: Sample, stratum: int | None) -> None:
        self.part, self.sample, self.stratum = part, sample, stratum
        self.settings, self.domain = sample.settings, sample.part.totals.domain(stratum)
        self.rows = stored_rows(sample.draws, stratum)
        self.draws, self.values = sample.draws[self.rows], sample.values[self.rows]
        self.starts = run_starts(self.draws.turn)
        self.stored = len(self.starts)
        self.limit = self.settings.sampler.turn_limit(self.domain)
        if sample.part.closed:
            self.limit = self.stored
        self._turns = self.draws.turn[self.starts]

    def used(self, depths: Depths) -> int:
        return int(self._turns.searchsorted(depths[self.part].of(self.stratum)))

    def end(self, turns: int) -> int:
        """The rows in so many turns."""
        return int(self.starts[turns]) if turns < self.stored else len(self.draws)

    def deepen(self, depths: Depths, turns: int) -> Depths:
        if not turns:
            return depths
        depth = depths[self.part].to(self._turns.item(turns - 1) + 1, self.stratum)
        return (*depths[: self.part], depth, *depths[self.part + 1 :])


class Evidence:
    def __init__(self, question: Question, samples: Sequence[Sample]) -> None:
        self.question, self.samples = question, samples
        self.depths: Depths = (Depth(),) * len(samples)
        self.completed = [self.depths]
        """The depths before the first round, and after each completed one."""
        self.history: list[Estimate | None] = [question.foregone] if question.foregone else []
        self.margins: dict[int | None, float] = {}
        """The targets in force, for the whole corpus (None) and for strata."""
        self._margins_by_round: list[dict[int | None, float]] = []
        self._means: dict[tuple[int | None, float | None], Means] = {}
        self._judged: dict[tuple[int, ...], tuple[Ints, Ints]] = {}
        self._subsamples: dict[int | None, list[Subsample]] = {}

    @property
    def latest(self) -> Estimate | None:
        return self.history[-1] if self.history else None

    @property
    def lone(self) -> bool:
        """Whether there is just one part to draw from, and so no draws to share."""
        return len(self.samples) == 1 and not self.samples[0].part.known

    def subsamples(self, stratum: int | None) -> list[Subsample]:
        if stratum not in self._subsamples:
            self._subsamples[stratum] = [Subsample(*s, stratum) for s in enumerate(self.samples)]
        return self._subsamples[stratum]

    def complete(self, depths: Depths) -> bool:
        """Count a round in, unless one of its links lacks a verdict."""
        if any(map(Sample.awaits, self.samples, depths)):
            return False
        self.depths, self._means = depths, {}
        self.completed.append(depths)
        self._margins_by_round.append(self.margins)
        answer = self.question.conclude(self, None, self.margins.get(None))
        if answer and self.question.overlaps:
            answer = answer._replace(judged=len(self.shown(self.completed[0], depths)))
        self.history.append(answer)
        return True

    def means(self, stratum: int | None = None) -> Means:
        if (key := (stratum, self.margins.get(stratum))) not in self._means:
            pairs = zip(self.samples, self.depths, strict=True)
            self._means[key] = [sample.mean(depth, *key) for sample, depth in pairs]
        return self._means[key]

    def settled(self) -> "Evidence":
        """The same rounds, as if nothing were undecided."""
        if not any(sample.has_undecided for sample in self.samples):
            return self
        other = Evidence(self.question, [sample.settled() for sample in self.samples])
        other.depths = self.depths
        return other

    def corrected(self) -> "Evidence":
        """The same rounds with today's bounds: itself, unless the audit began with others."""
        if (question := self.question.corrected()) is None:
            return self
        samples = [question.sample(part, s.draws, s.said) for part, s in enumerate(self.samples)]
        other = Evidence(question, samples)
        for depths, margins in zip(self.completed[1:], self._margins_by_round, strict=True):
            other.margins = margins
            other.complete(depths)
        other.margins = self.margins
        return other

    def answer(self, stratum: int | None = None) -> Estimate | None:
        if stratum is None or not self.history:
            return self.latest
        return self.question.conclude(self, stratum, self.margins.get(stratum))

    def share(self, outcome: int) -> Estimate | None:
        """The share of all links that have an outcome."""
        # As the complement, because designs are built to estimate a share that is mostly 1.
        others = (
            s.valued((s.outcomes != outcome).astype(float)).mean(depth)
            for s, depth in zip(self.samples, self.depths, strict=True)
        )
        shares = [share and share.complement() for share in others]
        found = self.question.share(outcome, shares, self.means()) if self.history else None
        return found and found.cut(0, 1)

    def shown(self, before: Depths, after: Depths) -> Ints:
        """The positions of the links that a round adds, in the order to show them."""
        if len(self.samples) == 1:
            return self.samples[0].draws.position[self.samples[0].added(before[0], after[0])]
        rows = map(Sample.added, self.samples, before, after)
        added = [s.draws.position[new] for s, new in zip(self.samples, rows, strict=True)]
        return np.unique(np.concatenate(added))

    def to_judge(self, before: Depths, after: Depths) -> tuple[Ints, Ints]:
        """The positions and clusters of a round's links as shown, but for those that were known."""
        key = (*before, *after)
        if any(depth.deeper for depth in key):
            return self._to_judge(before, after)
        # A budget adds up all rounds after each one.
        if (turns := tuple(depth.turns for depth in key)) not in self._judged:
            self._judged[turns] = self._to_judge(before, after)
        return self._judged[turns]

    def _to_judge(self, before: Depths, after: Depths) -> tuple[Ints, Ints]:
        added = [
            (sample.draws.position[rows], sample.draws.cluster[rows])
            for sample, rows in zip(
                self.samples, map(Sample.added, self.samples, before, after), strict=True
            )
            if not sample.part.known
        ]
        if len(self.samples) == len(added) == 1:
            return added[0]
        position, cluster = map(np.concatenate, zip((_NONE, _NONE), *added, strict=True))
        position, first = np.unique(position, return_index=True)
        return position, cluster[first]

    def counted(self) -> Ints:
        """The positions of the links of the completed rounds, in the order shown."""
        rounds = (self.shown(*pair) for pair in pairwise(self.completed))
        positions = np.concatenate([_NONE, *rounds])
        if len(self.samples) == 1:
            return positions
        return positions[np.sort(np.unique(positions, return_index=True)[1])]

    def digest(self) -> str:
        """Of all that the next round may depend on: the completed rounds and their outcomes."""
        digest = blake2b(b"%d|" % len(self.history), digest_size=12)
        for sample, depth in zip(self.samples, self.depths, strict=True):
            rows = sample.rows(depth)
            seen = np.vstack((sample.draws.position[rows], sample.said[rows].T))
            digest.update(seen.astype("<i8").tobytes() + b"|")
        return digest.hexdigest()


def stored_rows(draws: Draws, stratum: int | None) -> Rows:
    """Of draws in turn order, the rows of a stratum, or of the unbroken start of the sequence."""
    if stratum is not None:
        return np.flatnonzero(draws.stratum == stratum)
    gaps = (draws.turn[1:] - draws.turn[:-1] > 1).nonzero()[0]
    return slice(gaps[0] + 1 if len(gaps) else len(draws))
