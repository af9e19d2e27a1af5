"""Judges for replays: one who knows every verdict, and some who make verdicts up."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri

from entaudit.sampling.frame import Floats, Frame, Ints, Numbers, owner
from entaudit.sampling.levels import MOST_LEVELS
from entaudit.sampling.questions.difference import SpanKind
from entaudit.sampling.units import Units, scrambled

WHOLE_GROUPS = 0.75
"""The share of groups that `guessed` makes right or wrong as a whole."""

_CALIBRATED_ON, _STEEPEST, _NEARLY = 5000, 30.0, 0.98

Oracle = Callable[[int, Ints], Numbers]
"""Gives the outcome of the link at each position, in the replay with this seed."""


def known(correct: Numbers) -> Oracle:
    """The judge who knows every link's outcome, by position."""
    return lambda seed, position: correct[position]


def guessed(
    frame: Frame,
    accuracy: float,
    auc: float = 0.5,
    ranks: Callable[[Ints], Floats] | None = None,
) -> Oracle:
    """A judge who makes outcomes up, afresh for each seed, as linkers tend to err.

    A linker mostly treats a form alike everywhere, so most groups are right or wrong as a whole.
    The links' `ranks` between 0 and 1, or else `guessed_hint`, predict the outcomes with about
    this `auc`, or as nearly as their ties allow.
    """
    ranks = ranks or partial(guessed_hint, frame)
    slope, intercept = 0.0, float(ndtri(accuracy))
    if auc > 0.5 and 0 < accuracy < 1:
        some = np.linspace(0, frame.links - 1, min(frame.links, _CALIBRATED_ON)).astype(np.int64)
        slope, intercept = _probit(ndtri(ranks(some)), accuracy, auc)

    def judge(seed: int, position: Ints) -> Numbers:
        group = owner(frame.group_edges, position)
        whole = _uniform(3 * group, seed) < WHOLE_GROUPS
        luck = _uniform(np.where(whole, 3 * group + 1, 3 * position + 2), seed)
        if not slope:
            return luck < accuracy
        correct: Numbers = luck < ndtr(intercept + slope * ndtri(ranks(position)))
        return correct

    return judge


def guessed_sides(
    units: Units, ours: int, theirs: int, accuracy: float, difference: float
) -> Oracle:
    """A judge who makes outcomes up for two outputs of so many links, which differ by this much.

    Shared links have the `accuracy`. Of two rivals at most one is right, and on one span in five
    neither is.
    """
    kind, order = (
        units.level // MOST_LEVELS,
        np.argsort(positions := np.append(units.position, units.rival)),
    )
    order = order[(order < len(kind)) | (positions[order] < 0)]
    shared, usual = kind == SpanKind.SHARED, 0.4
    signs = np.sign(units.weight)
    expected = np.where(shared, accuracy, usual) @ units.weight + usual * units.rival_weight.sum()
    lead = (difference * ours * theirs - expected) / max(units.mass[~shared].sum(), 1)
    lead = min(max(lead, -usual), usual)

    def judge(seed: int, position: Ints) -> Numbers:
        row = order[positions[order].searchsorted(position)]
        unit = row % len(kind)
        whole = _uniform(3 * units.group[unit], seed) < WHOLE_GROUPS
        luck = _uniform(np.where(whole, 3 * units.group[unit] + 1, 3 * unit + 2), seed)
        rate = np.where(shared[unit], accuracy, usual + lead * signs[unit])
        return np.where(row < len(kind), luck < rate, 1 - luck < usual - lead)

    return judge


def guessed_hint(frame: Frame, position: Ints) -> Floats:
    """A simulated score, the same for the links of a group."""
    return _uniform(-1 - owner(frame.group_edges, position), 0)


def _probit(scores: Floats, accuracy: float, auc: float) -> tuple[float, float]:
    """The slope and intercept at which links with these scores have this accuracy and AUC.

    The slope is negative if ties let low scores predict better, as with a flag on a few links.
    """
    values, counts = np.unique(scores, return_counts=True)
    shares = counts / counts.sum()

    def intercept_at(slope: float) -> float:
        reach = 10 + abs(slope) * np.abs(values).max()
        return float(brentq(lambda a: shares @ ndtr(a + slope * values) - accuracy, -reach, reach))

    def auc_at(slope: float) -> float:
        right = shares * ndtr(intercept_at(slope) + slope * values)
        wrong = shares - right
        rising = float(right @ (wrong.cumsum() - wrong / 2) / (right.sum() * wrong.sum()))
        return rising if slope >= 0 else 1 - rising

    steepest = -_STEEPEST if auc_at(-_STEEPEST) > auc_at(_STEEPEST) + 0.05 else _STEEPEST
    # A hint with few values seldom gets all the way to the best that its ties allow.
    auc = min(auc, 0.5 + _NEARLY * (auc_at(steepest) - 0.5))
    slope = 0.0
    if auc > 0.5 + 1e-6:
        slope = float(brentq(lambda slope: auc_at(slope) - auc, 0, steepest, xtol=1e-3))
    return slope, intercept_at(slope)


def _uniform(keys: Ints, seed: int) -> Floats:
    """A fixed random number for each key, so that no table of all links is needed."""
    bits = scrambled(keys.astype(np.uint64) + np.uint64((seed << 36) % 2**64)).view(np.uint64)
    uniform: Floats = (bits >> 11) / 2.0**53
    return uniform
