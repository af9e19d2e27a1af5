"""How good each hint turned out."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from entaudit.sampling.draws import CORRECT, UNDECIDED
from entaudit.sampling.evidence import Evidence
from entaudit.sampling.frame import Floats, Ints
from entaudit.sampling.levels import Hint
from entaudit.sampling.questions.hinted import Hinted


@dataclass(frozen=True)
class HintWorth:
    name: str
    blank: float
    """The share of the links that it says nothing of."""
    auc: float | None
    """The chance that a correct link ranks above an incorrect one. Categories are ranked by their
    accuracy in the sample, which flatters them."""


@dataclass(frozen=True)
class Hinting:
    hints: list[HintWorth]
    levels: int
    pool: int | None
    """The links that the hints were worked out for, if those are a random part of the corpus."""
    links: int
    """The counted links that somebody had to judge."""


def hinting(evidence: Evidence, pool: Ints, hints: Mapping[str, Hint]) -> Hinting | None:
    question = evidence.question
    if not isinstance(question, Hinted):
        return None
    if not question.levels:
        return Hinting([], 0, None, 0)
    positions, outcomes, weights = [], [], []
    for sample, depth in zip(evidence.samples[: question.levels], evidence.depths, strict=False):
        rows = sample.rows(depth)
        strata = sample.draws.stratum[rows]
        # An extended stratum is drawn more densely than the rest of its level.
        piece = np.where(np.isin(strata, list(depth.deeper)), strata + 1, 0)
        links = np.array([0, *sample.part.totals.links]) * np.isin(
            range(-1, len(question.totals.links)), list(depth.deeper)
        )
        links[0] = sample.part.totals.whole.links - links.sum()
        positions.append(sample.draws.position[rows])
        outcomes.append(sample.outcomes[rows])
        weights.append(links[piece] / np.bincount(piece)[piece])
    position, outcome, weight = map(np.concatenate, (positions, outcomes, weights))
    rows, decided = pool.searchsorted(position), outcome != UNDECIDED
    worths = [
        HintWorth(
            name,
            float(np.isnan(hint.values).mean()),
            auc(
                Hint(hint.values[rows][decided], hint.ordered),
                (outcome == CORRECT)[decided],
                weight[decided],
            ),
        )
        for name, hint in hints.items()
    ]
    pooled = question.pool if np.isfinite(question.weights(None)[1]) else None
    return Hinting(worths, question.levels, pooled, len(position))


def auc(hint: Hint, correct: Floats, weight: Floats) -> float | None:
    """Over the links that the hint is not blank for. None without both outcomes."""
    known = ~np.isnan(hint.values)
    right, wrong = (weight * correct)[known], (weight * (1 - correct))[known]
    if not (right.any() and wrong.any()):
        return None
    codes = np.unique(hint.values[known], return_inverse=True)[1]
    if not hint.ordered:
        rates = np.bincount(codes, right) / np.bincount(codes, right + wrong)
        codes = np.unique(rates, return_inverse=True)[1][codes]
    rights, wrongs = np.bincount(codes, right), np.bincount(codes, wrong)
    return round(float(rights @ (wrongs.cumsum() - wrongs / 2) / (right.sum() * wrong.sum())), 12)
