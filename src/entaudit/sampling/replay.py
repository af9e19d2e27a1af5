"""Whole audits, stopping rule included, replayed against known verdicts."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from entaudit.sampling.cost import PAPER_COST, Cost
from entaudit.sampling.designs import sequence
from entaudit.sampling.evidence import Estimate, Evidence
from entaudit.sampling.frame import Frame, Numbers
from entaudit.sampling.rounds import Rounds
from entaudit.sampling.rows import Draws
from entaudit.sampling.settings import FEWEST_LINKS, Design, Interval, Settings

Judge = Callable[[Draws], Numbers]
"""Gives the outcome of each drawn row."""


class Replay(NamedTuple):
    overall: Estimate
    minutes: float
    rounds: Rounds


@dataclass(frozen=True)
class Performance:
    """How a design did over many replays. All but the coverage are means at the stop."""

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
    rounds: float
    caveat: str | None


def replays(
    frame: Frame, judge: Judge, settings: Settings, count: int, cost: Cost = PAPER_COST
) -> Iterator[Replay]:
    """The audits with seeds `settings.seed`, `settings.seed + 1` and so on."""
    usual = float(FEWEST_LINKS)
    for index in range(count):
        seeded = replace(settings, seed=(settings.seed + index) % 2**63)
        # A longer sequence starts with the shorter, so drawing little at first changes nothing.
        turns = max(math.ceil(1.4 * usual), FEWEST_LINKS)
        while True:
            draws = sequence(frame, seeded, turns)
            rounds = Rounds(Evidence(seeded, frame.totals, draws, judge(draws)), cost=cost)
            if not rounds.short:
                break
            turns = max(2 * turns, turns + rounds.beyond)
        usual += (rounds.depth.turns - usual) / (index + 1)
        clusters = draws.cluster[rounds.judged()]
        minutes = cost.minutes(len(clusters), np.count_nonzero(clusters[1:] != clusters[:-1]))
        overall = rounds.history[-1]
        assert overall is not None
        yield Replay(overall.published(), minutes, rounds)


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
        rounds=rounds,
        caveat=settings.caveat,
    )


def covers(estimate: Estimate, truth: float) -> bool:
    low, high = estimate.low, estimate.high
    return low is not None and high is not None and low - 1e-9 <= truth <= high + 1e-9
