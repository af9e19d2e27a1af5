"""Whole audits, stopping rule included, replayed against known verdicts."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from entaudit.sampling.cost import PAPER_COST, Cost
from entaudit.sampling.designs import sequence
from entaudit.sampling.evidence import Estimate, Evidence
from entaudit.sampling.frame import Floats, Frame, Ints, Numbers, owner, run_starts
from entaudit.sampling.rounds import Rounds
from entaudit.sampling.rows import Draws
from entaudit.sampling.settings import FEWEST_LINKS, Design, Interval, Settings

WHOLE_GROUPS = 0.75
"""The share of groups that `guessed` makes right or wrong as a whole."""

Judge = Callable[[Draws, int], Numbers]
"""Gives the outcome of each drawn row, in the replay with this seed."""


class Replay(NamedTuple):
    overall: Estimate
    minutes: float
    rounds: Rounds


@dataclass(frozen=True)
class Performance:
    """How a design did over many replays. The figures are means at the stop."""

    design: Design
    interval: Interval
    replays: int
    coverage: float
    coverage_error: float
    """The Monte Carlo standard error of the coverage."""
    bias: float
    estimate: float
    margin: float
    links: float
    """Distinct links judged."""
    minutes: float
    long_minutes: float
    """Nine replays in ten took no longer."""
    rounds: float
    caveat: str | None


def known(correct: Numbers) -> Judge:
    """The judge who knows every link's outcome, by position."""
    return lambda draws, seed: correct[draws.position]


def guessed(frame: Frame, accuracy: float) -> Judge:
    """A judge who makes outcomes up, afresh for each seed, as linkers tend to err.

    A linker mostly treats a form alike everywhere, so most groups are right or wrong as a whole.
    """

    def judge(draws: Draws, seed: int) -> Numbers:
        group = owner(frame.group_edges, draws.position)
        whole = _uniform(3 * group, seed) < WHOLE_GROUPS
        return _uniform(np.where(whole, 3 * group + 1, 3 * draws.position + 2), seed) < accuracy

    return judge


def _uniform(keys: Ints, seed: int) -> Floats:
    """A fixed random number for each key, so that no table of all links is needed (SplitMix64)."""
    bits = (keys.astype(np.uint64) + np.uint64((seed << 36) % 2**64)) * 0x9E3779B97F4A7C15
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB
    uniform: Floats = ((bits ^ bits >> 31) >> 11) / 2.0**53
    return uniform


def replays(
    frame: Frame, judge: Judge, settings: Settings, count: int, cost: Cost = PAPER_COST
) -> Iterator[Replay]:
    """The audits with seeds `settings.seed`, `settings.seed + 1` and so on."""
    enough = float(FEWEST_LINKS)
    for index in range(count):
        seeded = settings.reseeded(index)
        # A longer sequence starts with the shorter, so drawing lazily changes only the speed.
        turns = max(math.ceil(enough), FEWEST_LINKS)
        while True:
            draws = sequence(frame, seeded, turns)
            evidence = Evidence(seeded, frame.totals, draws, judge(draws, seeded.seed))
            rounds = Rounds(evidence, cost=cost)
            if not rounds.short:
                break
            turns = max(2 * turns, turns + rounds.beyond)
        # Some room to spare, since running short means starting again.
        enough = max(0.995 * enough, 1.05 * rounds.depth.turns)
        clusters = draws.cluster[rounds.judged()]
        minutes = cost.minutes(len(clusters), len(run_starts(clusters)) - 1)
        assert rounds.latest is not None
        yield Replay(rounds.latest.published(), minutes, rounds)


def performance(runs: Iterator[Replay], settings: Settings, truth: float) -> Performance:
    figures = np.array(
        [
            (
                covers(run.overall, truth),
                run.overall.estimate,
                0.5 if run.overall.margin is None else run.overall.margin,
                run.overall.judged,
                run.minutes,
                len(run.rounds.history),
            )
            for run in runs
        ]
    )
    coverage, estimate, margin, links, minutes, rounds = figures.mean(axis=0).tolist()
    return Performance(
        design=settings.design,
        interval=settings.interval,
        replays=len(figures),
        coverage=coverage,
        coverage_error=math.sqrt(coverage * (1 - coverage) / len(figures)),
        bias=estimate - truth,
        estimate=estimate,
        margin=margin,
        links=links,
        minutes=minutes,
        long_minutes=float(np.quantile(figures[:, 4], 0.9)),
        rounds=rounds,
        caveat=settings.caveat,
    )


def covers(estimate: Estimate, truth: float) -> bool:
    low, high = estimate.low, estimate.high
    return low is not None and high is not None and low - 1e-9 <= truth <= high + 1e-9
