"""What it would take to learn more than a finished audit has."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from entaudit.sampling.decisions import Threshold, decide
from entaudit.sampling.questions import Question
from entaudit.sampling.questions.cut_off import CutOff
from entaudit.sampling.questions.difference import Difference
from entaudit.sampling.settings import FEWEST_LINKS, MOST_LINKS, SMALLEST_MARGIN
from entaudit.sampling.standing import Standing, State
from entaudit.sampling.targets import Margin, Target

_POWER = 0.8
"""How likely the further work should be to settle a question, if the estimate is the truth."""


@dataclass(frozen=True)
class Extension:
    """A tighter margin, and about how many more links or passages it would take."""

    margin: float
    links: int
    settles: bool
    """Whether that margin should settle an open question, if the estimate is the truth."""


@dataclass(frozen=True)
class Retry:
    """The cheapest new search that could find a cut-off, if the estimates are the truth."""

    links: int
    kept: float
    accuracy: float
    """The share of the links that the likeliest cut-off keeps, and their estimated accuracy."""


def smallest_margin(question: Question) -> float:
    """The least margin to which an audit of links can be extended."""
    smallest = SMALLEST_MARGIN * question.parts[0].scale
    return smallest / 2 if isinstance(question, Difference) else smallest


def extension_for(standing: Standing, pooled: bool) -> Extension | None:
    """The extension that would settle an open question, or else halve the margin.

    None unless the audit is done, can be extended, and has something left to learn.
    """
    question, now = standing.rounds.evidence.question, standing.overall
    if standing.state is not State.DONE or not standing.reached or isinstance(question, CutOff):
        return None
    if now is None or now.rests_on_nothing or not now.has_interval:
        return None
    if now.margin <= now.undecided / 2 + 1e-12:
        return None
    threshold = question.settings.at_least
    if threshold is not None and decide(now, threshold):
        return None
    if threshold is None and isinstance(question, Difference) and now.low <= 0 <= now.high:
        threshold = 0.0
    wanted = 0.52 * now.margin  # Half the target, which the margin may have just passed.
    if threshold is not None:
        critical = ndtri((1 + question.settings.confidence) / 2)
        telling = abs(now.estimate - threshold) * critical / (critical + ndtri(_POWER))
        wanted = min(float(telling), 0.8 * now.margin)
    # Twice the smallest, so that it is still allowed once it is rounded down.
    least = 2 * smallest_margin(question)
    margin = _rounded_down(max(wanted, least))
    if margin >= now.margin or (links := _further_links(standing, margin, pooled)) is None:
        return None
    return Extension(margin, links, settles=threshold is not None and wanted >= margin)


def retry_for(standing: Standing) -> Retry | None:
    """For a search that found no cut-off. None if no candidate looks accurate enough."""
    evidence = standing.evidence
    question, settings = evidence.question, evidence.question.settings
    assert isinstance(question, CutOff)
    curve, promise = question.curve(evidence), question.promise
    accuracy = np.array([point.accuracy.estimate for point in curve])
    judged = np.array([point.accuracy.judged for point in curve])
    kept = np.array([point.links for point in curve])
    hopeful = np.flatnonzero((accuracy > promise) & (judged >= settings.tuning.fewest_links))
    if not len(hopeful):
        return None
    # A later try is tested more strictly, so that all tries together keep the promise.
    risk = question.sequence_risk * (1 - settings.tuning.cut_off_try_share)
    seen = accuracy[hopeful]
    spread = ndtri(1 - risk) * math.sqrt(promise * (1 - promise))
    spread += ndtri(_POWER) * np.sqrt(seen * (1 - seen))
    needed = 1 / (((seen - promise) / spread) ** 2 + 1 / kept[hopeful])
    # Draws also go to links that the cut-off does not keep, as they did in this search.
    links = needed * judged[-1] / judged[hopeful]
    best = int(links.argmin())
    # This search's verdicts will be known to the next, which draws only among the others.
    unjudged = question.totals.whole.links - len(standing.used)
    total = max(min(_about(float(links[best])), unjudged, MOST_LINKS), FEWEST_LINKS)
    return Retry(
        links=total,
        kept=float(kept[hopeful[best]] / question.totals.whole.links),
        accuracy=float(seen[best]),
    )


def _further_links(standing: Standing, margin: float, pooled: bool) -> int | None:
    """The engine's own forecast for this margin. None if the draws could not reach it."""
    evidence, last = standing.rounds.evidence, standing.rounds.targets[-1]
    target: Target = Margin(margin)
    if isinstance(last, Threshold):
        target = replace(last, limit=Margin(margin))
    if not (step := target.step(evidence, True)) or not step.turns:
        return None
    links, drained = 0.0, True
    for subsample, turns in zip(evidence.subsamples(None), step.forecast(), strict=True):
        drained = drained and turns >= subsample.limit
        if subsample.stored and not subsample.sample.part.known:
            more = max(min(turns, subsample.limit) - subsample.used(evidence.depths), 0)
            distinct = np.count_nonzero(subsample.sample.first[subsample.rows])
            links += more * distinct / subsample.stored
    if drained and pooled:
        return None
    if not isinstance(evidence.question, Difference):  # which also draws the other's links
        links = min(links, evidence.question.totals.whole.links - len(standing.used))
    return _about(max(links, 1))


def _rounded_down(margin: float) -> float:
    """To one significant digit, or two if the first is a 1 or a 2."""
    unit = 10 ** math.floor(math.log10(margin))
    unit *= 0.5 if margin < 3 * unit else 1
    return float(f"{math.floor(margin / unit + 1e-9) * unit:.2g}")


def _about(count: float) -> int:
    return round(float(f"{count:.2g}"))
