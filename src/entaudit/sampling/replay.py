"""Whole audits, stopping rule included, replayed against known verdicts."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from entaudit.sampling.choices import Interval
from entaudit.sampling.cost import Cost
from entaudit.sampling.decisions import Decision, decide
from entaudit.sampling.draws import check_length
from entaudit.sampling.estimate import Estimate
from entaudit.sampling.evidence import Evidence
from entaudit.sampling.frame import Frame, Ints, run_starts
from entaudit.sampling.oracles import Oracle
from entaudit.sampling.questions import Question
from entaudit.sampling.questions.cut_off import CutOff, CutOffPoint
from entaudit.sampling.rounds import Rounds
from entaudit.sampling.settings import Settings
from entaudit.sampling.survey import Survey
from entaudit.sampling.targets import Margin

_FEWEST_REPLAYS, _STEADY = 15, 0.035
"""The Monte Carlo error that a forecast may have, as a share of itself."""
_NONE: Ints = np.arange(0)


class Replay(NamedTuple):
    overall: Estimate
    links: int
    """Those that somebody had to judge."""
    minutes: float
    rounds: Rounds

    @property
    def evidence(self) -> Evidence:
        return self.rounds.evidence


@dataclass(frozen=True)
class Performance:
    """How a design did over many replays. The figures are means at the stop."""

    design: str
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
    links_range: tuple[float, float]
    """Nine replays in ten judged a number of links between these."""
    rounds: float
    caveat: str | None
    passed: float | None = None
    failed: float | None = None
    """The shares of the replays that ended in each decision, if one was asked for."""
    kept: float | None = None
    """The share of the links that a cut-off kept."""
    words: float | None = None
    coverages: dict[str, float] | None = None
    """Where passages are judged: the words read, and the coverage of precision, recall and F1."""


def replays(
    asked: Question | Callable[[int], Question],
    frame: Frame,
    judge: Oracle,
    seeds: Iterable[int],
    cost: Cost | None = None,
    extensions: Sequence[Margin] = (),
    spared: Ints | None = None,
) -> Iterator[Replay]:
    """The audits with these seeds. The question may depend on the seed, as a pool does.

    The `spared` links cost nothing if they are drawn.
    """
    enough: dict[int, float] = {}
    for seed in seeds:
        question = asked if isinstance(asked, Question) else asked(seed)
        tuning, parts = question.settings.tuning, range(len(question.parts))
        cost = cost or Cost.of(tuning)
        # A longer sequence starts with the shorter, so drawing little changes only the speed.
        check_length(
            max(
                turns := [
                    max(math.ceil(n), tuning.fewest_links)
                    for n in (enough.get(p, 0) for p in parts)
                ]
            )
        )
        draws = {part: question.sequence(part, frame, seed, n) for part, n in enumerate(turns)}
        survey = Survey(question, lambda: frame, seed, draws, extensions, cost=cost)
        rounds = survey.follow(partial(judge, seed))
        evidence = rounds.evidence
        # Some room to spare, since running short means starting again.
        for part, depth in enumerate(evidence.depths):
            enough[part] = max(0.995 * enough.get(part, 0), 1.05 * depth.turns)
        judged = [evidence.to_judge(*depths) for depths in pairwise(evidence.completed)]
        links, clusters = map(np.concatenate, zip((_NONE, _NONE), *judged, strict=True))
        if spared is not None and len(spared):
            clusters = clusters[~np.isin(links, spared)]
        minutes = cost.minutes(len(clusters), max(len(run_starts(clusters)) - 1, 0))
        assert evidence.latest is not None
        yield Replay(evidence.latest.cut(*question.range), len(clusters), minutes, rounds)


def until_steady(runs: Iterator[Replay]) -> Iterator[Replay]:
    """End once the mean time and the mean margin are known well enough for a forecast.

    Long audits vary least, so the dearest replays are the fewest.
    """
    sums, squares = np.zeros(2), np.zeros(2)
    for count, run in enumerate(runs, 1):
        yield run
        figures = np.array((run.minutes, min(run.overall.margin, 0.5)))
        sums, squares = sums + figures, squares + figures**2
        errors = np.sqrt(np.maximum(squares - sums**2 / count, 0))
        if count >= _FEWEST_REPLAYS and (errors <= _STEADY * sums).all():
            return


def performance(
    runs: Iterator[Replay],
    settings: Settings,
    truth: float,
    accuracy_from: Callable[[CutOffPoint], float] | None = None,
) -> Performance:
    """`accuracy_from` gives the true accuracy of the links that a cut-off keeps."""
    rows = []
    for run in runs:
        question, overall, kept = run.evidence.question, run.overall, 0.0
        held, decision = overall.covers(truth), decide(overall, settings.at_least or 0)
        if isinstance(question, CutOff):
            held, decision = True, Decision.FAIL
            if chosen := question.chosen(run.evidence):
                kept, decision = chosen.links / question.totals.whole.links, Decision.PASS
                true = accuracy_from(chosen) if accuracy_from else 1
                held = true >= question.promise - 1e-12
        sizes = min(overall.margin, 0.5), run.links, run.minutes, len(run.evidence.completed) - 1
        ends = decision is Decision.PASS, decision is Decision.FAIL, kept
        rows.append((held, overall.estimate, *sizes, *ends))
    figures, decides = np.array(rows), settings.at_least is not None
    coverage, estimate, margin, links, minutes, rounds, passed, failed, kept = figures.mean(
        axis=0
    ).tolist()
    fewest, most = np.quantile(figures[:, 3], (0.05, 0.95)).tolist()
    return Performance(
        design=question.design,
        interval=question.interval,
        replays=len(figures),
        coverage=coverage,
        coverage_error=math.sqrt(coverage * (1 - coverage) / len(figures)),
        bias=estimate - truth,
        estimate=estimate,
        margin=margin,
        links=links,
        minutes=minutes,
        long_minutes=float(np.quantile(figures[:, 4], 0.9)),
        links_range=(fewest, most),
        rounds=rounds,
        caveat=settings.caveat,
        passed=passed if decides else None,
        failed=failed if decides else None,
        kept=kept if settings.cut_off else None,
    )
