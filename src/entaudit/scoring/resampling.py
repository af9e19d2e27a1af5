"""Intervals and a paired test for precision, recall and F1, by resampling documents.

The intervals are a Bayesian bootstrap in which each bound allows for one more document, that goes
against it. A plain bootstrap cannot draw what it has not seen, and so covers too rarely on a small
corpus. With one mention in each document, these are Clopper and Pearson's intervals.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from entaudit.errors import UsageError
from entaudit.sampling.frame import Floats

MOST_RESAMPLES = 100_000
_CELLS = 1 << 22

CountRows = NDArray[np.int64]
"""A row for each sentence or document: its correct, predicted and gold mentions."""
Bounds = tuple[float, float]


@dataclass(frozen=True)
class PairedTest:
    """The first system's F1 less the second's."""

    difference: float
    low: float
    high: float
    p_value: float


def check_confidence(confidence: float) -> None:
    if not 0 < confidence < 1:
        raise UsageError(f"confidence is between 0 and 1, such as 0.95, not {confidence:g}")


def check_resampling(resamples: int, seed: int) -> None:
    if not 0 < resamples <= MOST_RESAMPLES or seed < 0:
        raise UsageError(f"resamples must be from 1 to {MOST_RESAMPLES:,}, and the seed at least 0")


def bootstrap_intervals(
    rows: CountRows, confidence: float, resamples: int, seed: int
) -> dict[str, Bounds]:
    """The intervals of `precision`, `recall` and `f1`. An undefined one runs from 0 to 1."""
    check_confidence(confidence)
    check_resampling(resamples, seed)
    totals, extra = _resample(rows, None, resamples, seed)
    tail, found = (1 - confidence) / 2, {}
    for name, (good, total) in _terms(rows).items():
        if not total.any():
            found[name] = 0.0, 1.0
            continue
        goods, everything = _terms(totals)[name]
        # The added document is of a typical size and all wrong, or as wrong as the worst there is.
        low = goods / (everything + extra * max(_typical(total), (total - good).max()))
        added = extra * max(_typical(total), good.max())
        high = (goods + added) / (everything + added)
        found[name] = float(np.quantile(low, tail)), float(np.quantile(high, 1 - tail))
    return found


def paired_test(
    first: CountRows,
    second: CountRows,
    confidence: float,
    resamples: int,
    seed: int,
    weights: Floats | None = None,
) -> PairedTest:
    """The interval of the difference in F1, and a two-sided test that swaps the systems' rows.

    With `weights`, the rows are a sample of a corpus, and each stands for so many of its rows.
    """
    check_confidence(confidence)
    check_resampling(resamples, seed)
    totals, extra = _resample(np.hstack([first, second]), weights, resamples, seed)
    ours, theirs = totals[:, :3], totals[:, 3:]
    tail, right, wrong = (1 - confidence) / 2, np.array((1, 1, 1)), np.array((0, 1, 1))
    lost = extra[:, None] * _largest_lead(second, first)
    low = float(np.quantile(_f1(ours + lost * wrong) - _f1(theirs + lost * right), tail))
    won = extra[:, None] * _largest_lead(first, second)
    high = float(np.quantile(_f1(ours + won * right) - _f1(theirs + won * wrong), 1 - tail))
    scale = np.ones((len(first), 1)) if weights is None else weights[:, None]
    difference, p_value = _swap_test(scale * first, scale * second, resamples, seed)
    return PairedTest(difference, min(low, difference), max(high, difference), p_value)


def _swap_test(first: Floats, second: Floats, resamples: int, seed: int) -> tuple[float, float]:
    """The difference in F1, and the chance of one as large if rows were swapped at random."""
    changes, counts = np.unique(second - first, axis=0, return_counts=True)
    rng = np.random.default_rng(seed)
    moved = _totals(lambda n: rng.binomial(counts, 0.5, (n, len(counts))), changes, resamples)
    ours, theirs = first.sum(axis=0), second.sum(axis=0)
    gaps = _f1(ours + moved) - _f1(theirs - moved)
    difference = float(_f1(ours) - _f1(theirs))
    as_large = int((np.abs(gaps) >= abs(difference) - 1e-12).sum())
    return difference, (as_large + 1) / (resamples + 1)


def _terms(rows: NDArray[np.number]) -> dict[str, tuple[Floats, Floats]]:
    """Each figure's numerator and denominator, for each row."""
    correct, predicted, gold = rows.T.astype(float)
    return {
        "precision": (correct, predicted),
        "recall": (correct, gold),
        "f1": (2 * correct, predicted + gold),
    }


def _typical(sizes: NDArray[np.number]) -> float:
    """The size of the document in which a typical mention lies."""
    return max(float(sizes @ sizes) / max(float(sizes.sum()), 1), 1)


def _largest_lead(winner: CountRows, loser: CountRows) -> float:
    """The mentions that one system has right and the other wrong, in the added document.

    That is the largest lead in any row. Until it leads in several, that says little, so a share of
    a typical row's mentions is the least.
    """
    correct, predicted, _ = (winner - loser).T
    leads = np.maximum(np.maximum(correct, correct - predicted / 2), 0)
    typical = _typical(np.maximum(winner[:, 2], np.maximum(winner[:, 1], loser[:, 1])))
    return max(float(leads.max(initial=0)), typical / (1 + int(np.count_nonzero(leads))))


def _resample(
    rows: CountRows, weights: Floats | None, resamples: int, seed: int
) -> tuple[Floats, Floats]:
    """For each resample, the column totals under random weights, and the added row's weight.

    A row's weight is exponential. In a sample it is 1 for the row itself, and a gamma variable with
    the mean w - 1 and the variance w (w - 1) for the unread rows that it stands for.
    """
    rng = np.random.default_rng(seed)
    if weights is None:
        # Few rows are distinct, and the sum of so many exponential weights is one gamma draw.
        kinds, counts = np.unique(rows, axis=0, return_counts=True)
        totals = _totals(lambda n: rng.gamma(counts, size=(n, len(counts))), kinds, resamples)
        return totals, rng.exponential(size=resamples)
    shapes = 1 - 1 / weights
    unread = _totals(lambda n: rng.gamma(shapes, weights, (n, len(rows))), rows, resamples)
    return rows.sum(axis=0) + unread, rng.gamma(shapes.max(), weights.max(), resamples)


def _totals(
    draw: Callable[[int], NDArray[np.number]], kinds: NDArray[np.number], resamples: int
) -> Floats:
    """`draw(resamples) @ kinds`, a few at a time so that memory stays flat."""
    step, columns = max(1, _CELLS // max(len(kinds), 1)), kinds.astype(float)
    blocks = [draw(min(step, resamples - at)) @ columns for at in range(0, resamples, step)]
    return np.vstack(blocks, dtype=float)


def _f1(totals: Floats) -> Floats:
    return np.asarray(2 * totals[..., 0] / np.maximum(totals[..., 1] + totals[..., 2], 1e-300))
