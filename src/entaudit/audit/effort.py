"""What the annotators did: their time, their pace, and how far they agree."""

import math
import statistics
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

from entaudit.audit.log import Log
from entaudit.audit.verdicts import Entry, Verdict
from entaudit.sampling import cost
from entaudit.sampling.agreement import Agreement, agreement

if TYPE_CHECKING:
    from entaudit.audit.audit import Audit


@dataclass(frozen=True)
class Pace:
    name: str
    verdicts: int
    minutes: float | None
    median_seconds: float | None


@dataclass(frozen=True)
class Costs:
    """The cost model of an audit, and what simple random sampling would have taken."""

    timing: cost.Timing
    at_equal_size: cost.Comparison | None
    at_equal_precision: cost.Comparison | None


def timing(audit: "Audit") -> cost.Timing:
    logs = []
    for name in audit.log.annotators():
        votes = _votes_by(audit.log, name)
        seconds = [math.nan if vote.seconds is None else vote.seconds for vote in votes]
        logs.append((seconds, [audit.shelf.cluster(vote.position) for vote in votes]))
    return cost.fit(logs)


def costs(audit: "Audit") -> Costs:
    """Both comparisons count each link once, so that second opinions do not weigh on the design."""
    times, log = timing(audit), audit.log
    order = dict.fromkeys(v.position for name in log.annotators() for v in _votes_by(log, name))
    clusters = [audit.shelf.cluster(position) for position in order]
    if len(clusters) < 2:
        return Costs(times, None, None)
    switches = sum(a != b for a, b in pairwise(clusters))
    same_size = cost.at_equal_size(clusters, switches, times.cost, audit.settings.seed)
    overall = audit.course.standing().overall
    if overall is None or overall.margin is None:
        return Costs(times, same_size, None)
    precision = (overall.estimate, overall.margin, audit.settings.confidence)
    same = cost.at_equal_precision(len(clusters), switches, times.cost, audit.totals, *precision)
    return Costs(times, same_size, same)


def paces(log: Log) -> list[Pace]:
    found = []
    for name in log.annotators():
        votes = _votes_by(log, name)
        seconds = [vote.seconds for vote in votes if vote.seconds is not None]
        pace = (sum(seconds) / 60, statistics.median(seconds)) if seconds else (None, None)
        found.append(Pace(name, len(votes), *pace))
    return found


def agreement_in(log: Log) -> Agreement | None:
    """On what the estimate uses: correct or not. `unsure` is no opinion, and is left out."""
    labels = (
        [v.verdict is Verdict.CORRECT for v in log.votes(p) if v.verdict is not Verdict.UNSURE]
        for p in log.judged
    )
    return agreement(labels, categories=2)


def _votes_by(log: Log, annotator: str) -> list[Entry]:
    latest = (log.latest(position, annotator) for position in log.trail(annotator))
    return [vote for vote in latest if vote and vote.verdict]
