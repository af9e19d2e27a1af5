"""The draws, rounds and stop of an audit that carries an earlier audit's estimate over."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from entaudit.sampling.frame import Ints, Numbers
from entaudit.sampling.intervals import critical_value
from entaudit.sampling.reaudit_estimate import Balance, Band, Tallies, Tally, accuracy, change
from entaudit.sampling.standing import CORRECT, PENDING, UNDECIDED, Estimate, State

ENTERED, LEFT, FRESH = LANES = range(3)

FEWEST = 10
"""The links to judge among those that entered, and among those that left, before a stop."""
WORTHWHILE = 0.75
"""Carry over only if that is forecast to take at most this share of a fresh audit's verdicts."""
_ROUND_SHARE = 0.6
_SMALLEST_STEP = 3

Counts = tuple[int, ...]


class Lane(NamedTuple):
    """A simple random sample in the order drawn."""

    position: Ints
    stratum: Ints
    outcome: Numbers


@dataclass(frozen=True, eq=False)
class CarriedStanding:
    """The fields of `Standing`, and the change since the earlier release."""

    state: State
    overall: Estimate | None
    strata: tuple[Estimate | None, ...]
    change: Band | None
    used: Ints
    awaiting: Ints
    ahead: Ints
    undecided: Ints
    remaining: int
    history: tuple[Estimate, ...]
    reached: bool = True


def reserve(margin: float, confidence: float) -> int:
    """The draws to store in a lane: what a whole audit would need at an accuracy of 0.5."""
    return math.ceil((critical_value(confidence) / (2 * margin)) ** 2 + 1 / margin) + FEWEST


def draw_more(random: np.random.Generator, population: int, have: Ints, count: int) -> Ints:
    """Draw without replacement from the numbers below `population` that are not in `have`."""
    free = population - len(have)
    ranks = random.choice(free, min(count, free), replace=False)
    return ranks + (np.sort(have) - np.arange(len(have))).searchsorted(ranks, side="right")


def worst_case(balance: Balance, margin: float, confidence: float, limits: Counts) -> Counts:
    """The links needed from each lane if half the changed links are correct."""
    guesses = (0.5, 0.5, balance.before.estimate)
    return _plan(balance, _first_round(limits), guesses, margin, confidence, limits)


def is_worthwhile(balance: Balance, margin: float, confidence: float) -> bool:
    """Whether to carry over at all. It is decided before any new verdict."""
    unknown = Balance(Band(0.5, 0.0, 1.0), balance.links_now, balance.links_now, 0, 0, 0)
    guesses = (0.5, 0.5, balance.before.estimate)
    fresh = _plan(unknown, (0, 0, 0), guesses, margin, confidence, unknown.sizes)
    return sum(worst_case(balance, margin, confidence, balance.sizes)) <= WORTHWHILE * sum(fresh)


def follow_carried(
    whole: Balance,
    strata: Sequence[Balance | None],
    lanes: Sequence[Lane],
    margins: Sequence[float],
    confidence: float,
) -> CarriedStanding:
    """Go through the rounds from the start, toward each of the margins in turn."""
    limits = len(lanes[ENTERED].position), len(lanes[LEFT].position), whole.links_now
    opened = planned = _first_round(limits)
    counts: Counts = (0, 0, 0)
    history: list[Estimate] = []
    targets, state = list(margins), State.SAMPLING
    while True:
        if opened[FRESH] > len(lanes[FRESH].position):
            state = State.SHORT
        if state is State.SHORT or len(_positions(lanes, opened, PENDING)):
            break
        counts, tallies = opened, _tallies(lanes, opened)
        band = accuracy(whole, tallies, confidence)
        history.append(Estimate(*band, band.margin, len(_positions(lanes, counts))))
        # Rounds are sized as if the undecided links were settled, since settling them is cheaper.
        settled = Tallies(*(Tally(t.judged, t.correct + t.undecided / 2) for t in tallies))
        within_reach = min(band.margin, accuracy(whole, settled, confidence).margin)
        targets = [margin for margin in targets if margin < within_reach]
        if not targets:
            state = State.DONE if band.margin <= min(margins) else State.UNDECIDED
            break
        guesses = [t.correct / t.judged if t.judged else band.estimate for t in settled]
        # A hair tighter, so that rounding cannot plan an empty round.
        planned = _plan(whole, counts, guesses, targets[0] - 1e-9, confidence, limits)
        opened = _next_round(counts, planned)

    if not history and state is State.SAMPLING:
        planned = worst_case(whole, targets[0], confidence, limits)
    awaiting = _positions(lanes, opened, PENDING)
    foreseen = _positions(lanes, planned if state is State.SAMPLING else opened, PENDING)
    return CarriedStanding(
        state=state,
        overall=history[-1] if history else None,
        strata=tuple(
            _stratum(balance, lanes, counts, stratum, confidence) if balance and history else None
            for stratum, balance in enumerate(strata)
        ),
        change=change(whole, _tallies(lanes, counts), confidence) if history else None,
        used=_positions(lanes, counts),
        awaiting=awaiting,
        ahead=np.setdiff1d(foreseen, awaiting),
        undecided=_positions(lanes, opened, UNDECIDED),
        remaining=len(foreseen),
        history=tuple(history),
    )


def _first_round(limits: Counts) -> Counts:
    return min(FEWEST, limits[ENTERED]), min(FEWEST, limits[LEFT]), 0


def _next_round(counts: Counts, planned: Counts) -> Counts:
    share = 1 if sum(planned) - sum(counts) <= 2 * _SMALLEST_STEP else _ROUND_SHARE
    return tuple(n + math.ceil(share * (goal - n)) for n, goal in zip(counts, planned, strict=True))


def _plan(
    balance: Balance,
    counts: Counts,
    guesses: Sequence[float],
    margin: float,
    confidence: float,
    limits: Counts,
) -> Counts:
    """Add links to whichever lane narrows the interval most per link, until it is tight enough."""

    def forecast(sizes: Counts) -> float:
        tallies = Tallies(*(Tally(n, n * guess) for n, guess in zip(sizes, guesses, strict=True)))
        return accuracy(balance, tallies, confidence).margin

    width = forecast(counts)
    while width > margin and counts != limits:
        step = max(_SMALLEST_STEP, sum(counts) // 10)
        # Long steps too: a lane's first few links narrow nothing by themselves.
        options = {
            (*counts[:lane], min(counts[lane] + step * scale, limits[lane]), *counts[lane + 1 :])
            for lane in LANES
            for scale in (1, 3, 9)
        } - {counts}
        widths = {option: forecast(option) for option in sorted(options)}
        gains = {
            option: (width**2 - max(narrower, margin) ** 2) / (sum(option) - sum(counts))
            for option, narrower in widths.items()
        }
        counts = max(gains, key=gains.__getitem__)
        width = widths[counts]
    return counts


def _positions(lanes: Sequence[Lane], counts: Counts, outcome: int | None = None) -> Ints:
    """Distinct and in order of position, which keeps clusters together."""
    parts = [
        lane.position[:n] if outcome is None else lane.position[:n][lane.outcome[:n] == outcome]
        for lane, n in zip(lanes, counts, strict=True)
    ]
    return np.unique(np.concatenate(parts))


def _tallies(lanes: Sequence[Lane], counts: Counts, stratum: int | None = None) -> Tallies:
    tallies = []
    for lane, n in zip(lanes, counts, strict=True):
        seen = (
            lane.outcome[:n] if stratum is None else lane.outcome[:n][lane.stratum[:n] == stratum]
        )
        tallies.append(
            Tally(len(seen), int((seen == CORRECT).sum()), int((seen == UNDECIDED).sum()))
        )
    return Tallies(*tallies)


def _stratum(
    balance: Balance, lanes: Sequence[Lane], counts: Counts, stratum: int, confidence: float
) -> Estimate:
    tallies = _tallies(lanes, counts, stratum)
    band = accuracy(balance, tallies, confidence)
    return Estimate(*band, band.margin, sum(tally.judged for tally in tallies))
