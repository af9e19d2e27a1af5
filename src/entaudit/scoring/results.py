"""What scoring one corpus against another finds."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from entaudit.errors import UsageError
from entaudit.sampling.frame import Floats, Ints
from entaudit.sampling.questions.recall import FIGURES
from entaudit.sampling.ratios import PassageDesign, RatioKind, ratio
from entaudit.scoring.counts import Counts
from entaudit.scoring.matcher import MatchOutcome
from entaudit.scoring.resampling import (
    Bounds,
    CountRows,
    PairedTest,
    bootstrap_intervals,
    check_confidence,
    paired_test,
)


@dataclass(frozen=True)
class LabelCounts(Counts):
    """`correct` is among the predicted with a label, and `found` among the gold with it.

    They differ only if mentions with different labels can agree.
    """

    found: float

    @property
    def recall(self) -> float | None:
        return self.found / self.gold if self.gold else None

    @property
    def f1(self) -> float | None:
        precision, recall = self.precision, self.recall
        if precision is None and recall is None:
            return None
        return 2 * precision * recall / (precision + recall) if precision and recall else 0.0


class OneSided(NamedTuple):
    """The documents that the other side lacks, with the first few ids."""

    documents: int
    scored: bool
    examples: tuple[str, ...]


class SideFacts(NamedTuple):
    """Of one side's mentions that were scored. `duplicates` repeat another, and count once."""

    unlinked: int
    duplicates: int
    misaligned: int
    own_labels: tuple[str, ...]
    """Those that the other side never uses."""
    respelt_labels: dict[str, str]
    """Those that were taken for another spelling of one of gold's, with that one."""
    unnamed: int
    """In a gold sample, the mentions whose right concept nobody named."""
    notes: tuple[str, ...]
    """What its reader has to say of how the files were read."""


@dataclass(frozen=True, eq=False)
class Weighting:
    """How the documents that were scored stand for a corpus, if the gold is an audit's sample."""

    version: int
    design: PassageDesign
    levels: Ints
    """The level of each document."""
    confidence: float
    """The audit's."""
    is_audited: bool
    """Whether the recall is the one on which the audit stopped."""

    @property
    def passages(self) -> int:
        """The corpus's."""
        return round(float(self.design.passages.sum()))

    @property
    def weights(self) -> Floats:
        weights: Floats = (self.design.passages / np.bincount(self.levels))[self.levels]
        return weights

    def intervals(self, rows: CountRows, confidence: float) -> dict[str, Bounds]:
        """The intervals of `precision`, `recall` and `f1`, as an audit gives them."""
        check_confidence(confidence)
        found = {}
        for name, coefficients in FIGURES.items():
            kind = RatioKind.TARGET if name == "recall" and self.is_audited else RatioKind(name)
            terms = rows[:, None, :] @ np.array(coefficients, dtype=float).T
            estimate = ratio(terms, self.levels, self.design, kind, confidence)
            found[name] = estimate.low, estimate.high
        return found


@dataclass(frozen=True)
class CorpusScore(Counts):
    """Its own counts, and those by label, are end to end.

    If a side has no concepts, `concepts` is None and end to end is the same as `mentions`.
    `labels_compared` is `all` or `none`. `against` is the second system's score, over the same
    `documents`. With a `weighting`, all counts but the `outcomes` are estimates for the corpus.
    """

    mentions: Counts
    concepts: Counts | None
    labels: dict[str, LabelCounts]
    outcomes: dict[MatchOutcome, int]
    partial_matches: int
    """The correct links that share an id with gold's concept, but do not list the same ids."""
    uncompared: int
    """The gold mentions that count as having no concept, since it is of another vocabulary."""
    documents: int
    only_gold: OneSided
    only_predicted: OneSided
    gold_facts: SideFacts
    predicted_facts: SideFacts
    labels_compared: str
    likely_rename: tuple[str, str] | None
    """Of the labels that only one side has, the predicted and the gold one that meet most."""
    idle_labels: tuple[str, ...]
    """Those that were to be renamed or kept, and that no side has."""
    weighting: Weighting | None = field(repr=False, compare=False)
    rows: CountRows = field(repr=False, compare=False)
    against: "CorpusScore | None" = None

    @property
    def confidence(self) -> float:
        """That of the intervals, unless another is asked for."""
        return self.weighting.confidence if self.weighting else 0.95

    def intervals(
        self, confidence: float | None = None, resamples: int = 10_000, seed: int = 1
    ) -> dict[str, Bounds]:
        """The intervals of `precision`, `recall` and `f1`. An undefined one runs from 0 to 1.

        They resample the documents, unless those are an audit's sample.
        """
        confidence = self.confidence if confidence is None else confidence
        if self.weighting:
            return self.weighting.intervals(self.rows, confidence)
        return bootstrap_intervals(self.rows, confidence, resamples, seed)

    def paired_test(
        self, confidence: float | None = None, resamples: int = 10_000, seed: int = 1
    ) -> PairedTest:
        """This F1 less that of `against`."""
        if self.against is None:
            raise UsageError("a paired test needs a second system. Give it as `against`.")
        if self.f1 is None or self.against.f1 is None:
            raise UsageError(
                "an F1 is undefined, since neither gold nor that system has a mention that counts. "
                "So there is no paired test: leave out `against`."
            )
        confidence = self.confidence if confidence is None else confidence
        weights = self.weighting.weights if self.weighting else None
        return paired_test(self.rows, self.against.rows, confidence, resamples, seed, weights)
