"""What share of the mentions that should be linked are linked correctly?

Passages are sorted into levels by how much is at stake in them, and each level is a simple random
sample. Those with no link are levels too, so every passage keeps its chance.
"""

from collections.abc import Sequence
from copy import copy
from typing import Any, Self

import numpy as np

from entaudit.sampling.choices import Interval
from entaudit.sampling.draws import Counts, Draws
from entaudit.sampling.estimate import Estimate, Means
from entaudit.sampling.frame import Floats, Frame, Ints, Numbers, Totals, without_replacement
from entaudit.sampling.level_allocation import ByNeed
from entaudit.sampling.parts import Part, Sample
from entaudit.sampling.questions import Question, Seen
from entaudit.sampling.ratios import PassageDesign, RatioKind, observe, ratio, supposed_burst
from entaudit.sampling.settings import Settings
from entaudit.sampling.units import UnitFrame, Units

RIGHT, PREDICTED, GOLD = range(3)
"""A passage's outcome is a row: its code, and these counts for each of its readings."""

FIGURES = {
    "precision": ((1, 0, 0), (0, 1, 0)),
    "recall": ((1, 0, 0), (0, 0, 1)),
    "f1": ((2, 0, 0), (0, 1, 1)),
}
"""Each as its numerator and denominator in the three counts."""

_MOST_MENTIONS = 3
_SUSPECT = (0.1, 0.6)
"""Where a passage's expected misses are cut into levels."""
_WORDS_TO_SETTLE = 5
"""What it costs to turn to a passage."""


class PassageSample(Sample):
    def __init__(self, part: Part, draws: Draws, outcomes: Numbers) -> None:
        super().__init__(part, draws, outcomes[:, 0])
        readings = (outcomes.shape[1] - 1) // 3
        self.said, self.counts = outcomes, outcomes[:, 1:].reshape(-1, readings, 3).astype(float)

    def settled(self) -> Self:
        other = copy(self)
        other.counts = self.counts.mean(axis=1, keepdims=True)
        return other


class Recall(Question):
    measure, extends_strata = "recall", False

    def __init__(
        self,
        settings: Settings,
        totals: Totals,
        levels: Sequence[dict[str, Any]],
        burst: float,
        mentions: int,
    ) -> None:
        """A level has its `passages`, their mean `words`, their `mentions` at most, and the
        variance `expected` of them. `burst` is the misses to allow for in one passage.
        """
        super().__init__(settings, totals, levels=levels, burst=burst, mentions=mentions)
        self.sizes, self.words, most_mentions, self.expected = (
            np.array([level[name] for level in levels], dtype=float)
            for name in ("passages", "words", "mentions", "expected")
        )
        self.passage_design = PassageDesign(
            passages=self.sizes,
            most_mentions=most_mentions,
            burst=burst,
            burst_prior=settings.tuning.burst_prior,
            success_bursts_below=settings.tuning.success_bursts_below,
        )
        simple = Settings("srs", tuning=settings.tuning)
        shares = self.needs(self.expected) / self.needs(self.expected).sum()
        self.parts = [
            Part(Totals([size], [size], [size]), simple, "binomial", share=share)
            for size, share in zip(map(int, self.sizes), shares.tolist(), strict=True)
        ]
        self._members: dict[int, Ints] = {}

    @property
    def design(self) -> str:
        return "passages"

    @property
    def interval(self) -> Interval:
        return Interval.KORN_GRAUBARD

    def sequence(
        self, part: int, frame: Frame, seed: int, turns: int, stratum: int | None = None
    ) -> Draws:
        assert isinstance(frame, UnitFrame)
        if part not in self._members:
            self._members[part] = np.flatnonzero(frame.units.level == part)
        members = self._members[part]
        chance = frame.random(seed, part + 1).random(min(turns, len(members)))
        position = members[without_replacement(len(members), chance)]
        document = frame.units.cluster[position].astype(np.int64)
        return Draws.of(position, 0 * position, document, np.arange(len(position)))

    def sample(self, part: int, draws: Draws, outcomes: Numbers) -> Sample:
        return PassageSample(self.parts[part], draws, outcomes)

    def conclude(self, seen: Seen, stratum: int | None, margin: float | None) -> Estimate:
        return self._score("recall", seen)

    def besides(self, seen: Seen) -> dict[str, Estimate]:
        return {name: self._score(name, seen) for name in ("precision", "f1")}

    def is_unanswerable(self, seen: Seen) -> bool:
        """Whether no true mention was found, although many of the output's were read, or all."""
        counts, _ = _counted(seen)
        if not len(counts) or counts[:, :, GOLD].any():
            return False
        enough = min(self.settings.tuning.fewest_links, self.fields["mentions"])
        return bool(counts[:, 0, PREDICTED].sum() >= enough)

    def _score(self, name: str, seen: Seen) -> Estimate:
        counts, level = _counted(seen)
        kind = RatioKind.TARGET if name == "recall" else RatioKind(name)
        terms = counts @ np.array(FIGURES[name]).T
        return ratio(terms, level, self.passage_design, kind, self.settings.confidence)

    def needs(self, variances: Floats) -> Floats:
        """Neyman's allocation, for a cost in words. The floor starves no level."""
        floor = self.settings.tuning.passage_variance_floor * self.passage_design.burst / 4
        needs: Floats = self.sizes * np.sqrt((variances + floor) / (self.words + _WORDS_TO_SETTLE))
        return needs

    def allocation(
        self,
        limits: Sequence[float],
        stratum: int | None,
        means: Means,
        margin: float,
        seen: Seen,
    ) -> "PassageAllocation":
        return PassageAllocation(self, limits, seen)


class PassageAllocation(ByNeed):
    def __init__(self, question: Recall, limits: Sequence[float], seen: Seen) -> None:
        self._question = question
        tuning, expected = question.settings.tuning, question.expected
        counts, level = _counted(seen)
        drawn = np.bincount(level, minlength=len(expected))
        right, _, gold = counts.mean(axis=1).T
        found = observe(right, gold, level, question.passage_design, RatioKind.TARGET)
        # A few passages say little of their level's variance, so it leans on what was expected.
        scale, prior = (drawn @ found.variances + 1) / (drawn @ expected + 1), tuning.passage_prior
        variances = (drawn * found.variances + prior * scale * expected) / (drawn + prior)
        if not found.good + found.bad:
            mentions = max(question.fields["mentions"], 1)
            found = found._replace(good=0.8 * mentions, bad=0.2 * mentions)
        self._found = found._replace(variances=variances)
        super().__init__(question.needs(variances).tolist(), limits, tuning)

    def opening(self) -> Counts:
        return self.shared(self._tuning.fewest_links, tuple(min(n, 2) for n in self._limits))

    def margin_at(self, counts: Sequence[float]) -> float:
        confidence = self._question.settings.confidence
        drawn = np.array(counts, dtype=float)
        low, high = self._found.bounds(self._question.sizes, drawn, confidence)
        return (high - low) / 2


def counted_passages(seen: Seen) -> tuple[Ints, Ints]:
    """The positions of the passages of the completed rounds, and each one's level."""
    pairs = zip(seen.samples, seen.depths, strict=True)
    positions = [sample.draws.position[: depth.turns] for sample, depth in pairs]
    return np.concatenate(positions), np.arange(len(positions)).repeat(list(map(len, positions)))


def by_stakes(
    settings: Settings, salt: int, document: Ints, words: Ints, mentions: Ints, misses: Floats
) -> tuple[Recall, Frame]:
    """The arrays have an entry for each passage. `misses` is a guess at what it lacks."""
    usual = max(float(np.median(mentions[mentions > 0])), 1) if mentions.any() else 1
    crowd = np.minimum(np.ceil(mentions / usual), _MOST_MENTIONS).astype(np.int64)
    suspect = np.minimum(np.searchsorted(_SUSPECT, misses / usual), np.where(crowd < 2, 2, 1))
    level = np.unique(crowd * 3 + suspect, return_inverse=True)[1]
    # The variance of a passage's misses grows with its length, its mentions and its suspects.
    expected = 0.05 * usual * words / max(words.mean(), 1) + 0.15 * mentions**1.3 + 0.5 * misses
    levels = [
        {
            "passages": int(own.sum()),
            "words": float(words[own].mean()),
            "mentions": int(mentions[own].max()),
            "expected": float(expected[own].mean()),
        }
        for own in (level == number for number in range(level.max() + 1))
    ]
    burst = supposed_burst(float(mentions.sum()), float(mentions @ mentions))
    frame, none = Frame([len(level)], [0], [0], salt), np.zeros(len(level), np.int8)
    units = Units(
        np.arange(len(level)), 1 + none, none, none, none, document, level.astype(np.int8), none
    )
    return Recall(settings, frame.totals, levels, burst, int(mentions.sum())), UnitFrame(
        frame, units
    )


def _counted(seen: Seen) -> tuple[Floats, Ints]:
    """The counts of the passages of the completed rounds, and each one's level."""
    counts = []
    for sample, depth in zip(seen.samples, seen.depths, strict=True):
        assert isinstance(sample, PassageSample)
        counts.append(sample.counts[: depth.turns])
    return np.concatenate(counts), np.arange(len(counts)).repeat(list(map(len, counts)))


QUESTION = Recall
