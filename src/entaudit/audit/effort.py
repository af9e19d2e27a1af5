"""What the annotators and the lead did: their time, their pace, and how far they agree."""

import math
import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from entaudit.annotation.log import Log
from entaudit.annotation.verdicts import REASONS, Entry, Verdict
from entaudit.audit.records import Records
from entaudit.sampling import cost
from entaudit.sampling.agreement import Agreement, AnnotatorGap, agreement, annotator_gaps
from entaudit.sampling.standing import Standing


@dataclass(frozen=True)
class Pace:
    name: str
    verdicts: int
    minutes: float | None
    median_seconds: float | None


@dataclass(frozen=True)
class Decisions:
    """The links that the lead ruled on in this audit, by what the annotators' verdicts came to."""

    settled: int
    """A tie, `unsure`, or too few verdicts."""
    overruled: int
    confirmed: int
    leads: tuple[str, ...]
    """Everyone who gave a verdict as the lead."""

    @property
    def total(self) -> int:
        return self.settled + self.overruled + self.confirmed


@dataclass(frozen=True)
class Judging:
    """How the links came by their verdicts."""

    shared: int
    """The links that several people judged in this audit, whatever they said."""
    split: int
    """Those of them on which they did not all agree whether it is correct."""
    overrode_model: int
    """The links that both a person and a model judged."""
    on_page: int
    """The links with a verdict that a page sent, and so neither a file nor a program."""
    counted_known: int
    counted_reused: int
    """The counted links whose verdicts were known beforehand, or are an earlier audit's."""


@dataclass(frozen=True)
class Costs:
    """The cost model of an audit, and what simple random sampling would have taken."""

    timing: cost.Timing
    links: int
    """The links that are compared: those that the estimate rests on, and that were judged here."""
    at_equal_size: cost.SrsComparison | None
    at_equal_precision: cost.SrsComparison | None


def timing(records: Records) -> cost.Timing:
    log, sampled = records.log, records.sampled
    logs = []
    for name in log.annotators():
        votes = [vote for vote in votes_by(log, name) if not vote.by_model]
        seconds = [math.nan if vote.seconds is None else vote.seconds for vote in votes]
        logs.append((seconds, [sampled.cluster(vote.position) for vote in votes]))
    return cost.fit(logs, records.settings.tuning)


def costs(records: Records, standing: Standing) -> Costs:
    """Both comparisons count each link once, so that second opinions do not weigh on the design."""
    question, overall = standing.rounds.evidence.question, standing.overall
    log, sampled, settings, times = records.log, records.sampled, records.settings, timing(records)
    votes = (vote for name in log.annotators() for vote in votes_by(log, name))
    order = dict.fromkeys(vote.position for vote in votes if not vote.by_model)
    counted = set(standing.used.tolist())
    clusters: Sequence[int] = [
        sampled.cluster(position) for position in order if position in counted
    ]
    if len(clusters) < 2 or not question.is_accuracy or settings.at_least is not None:
        return Costs(times, len(clusters), None, None)
    switches, same = sum(a != b for a, b in pairwise(clusters)), None
    if overall and overall.has_interval:
        precision = (question.totals, overall.estimate, overall.margin, settings.confidence)
        same = cost.at_equal_precision(len(clusters), switches, times.cost, *precision)
    same_size = cost.at_equal_size(clusters, switches, times.cost, settings.seed)
    return Costs(times, len(clusters), same_size, same)


def paces(log: Log) -> list[Pace]:
    found = []
    for name in log.annotators():
        if votes := votes_by(log, name):
            seconds = [vote.seconds for vote in votes if vote.seconds is not None]
            pace = (sum(seconds) / 60, statistics.median(seconds)) if seconds else (None, None)
            found.append(Pace(name, len(votes), *pace))
    return found


def decisions_in(log: Log) -> Decisions:
    settled = overruled = confirmed = 0
    leads = set[str]()
    for position in log.judged:
        decisions = [entry for entry in log.entries(position) if entry.decision]
        leads.update(entry.annotator for entry in decisions if not entry.inherited)
        ruling = log.rulings.get(position)
        if not (ruling and ruling.decided) or decisions[-1].inherited:
            continue
        voted = log.rule(log.votes(position), log.votes_needed(position))
        if not voted or voted.disputed:
            settled += 1
        elif voted.agrees_with(ruling):
            confirmed += 1
        else:
            overruled += 1
    return Decisions(settled, overruled, confirmed, leads=tuple(sorted(leads)))


def judging_in(records: Records, standing: Standing) -> Judging:
    log = records.log
    votes = [_own_votes(log, position) for position in log.judged]
    people = [[vote for vote in own if not vote.by_model] for own in votes]
    # Only a page names its requests.
    sent = records.store.execute("SELECT DISTINCT position FROM verdicts WHERE request NOT NULL")
    inherited = set(standing.used.tolist()) - log.judged
    return Judging(
        shared=sum(len(own) > 1 for own in people),
        split=sum(len({vote.verdict is Verdict.CORRECT for vote in own}) > 1 for own in people),
        overrode_model=sum(len({vote.by_model for vote in own}) > 1 for own in votes),
        on_page=len(log.judged.intersection(position for (position,) in sent)),
        counted_known=len(inherited & log.known),
        counted_reused=len(inherited - log.known),
    )


def agreement_in(log: Log) -> Agreement | None:
    return agreement((list(said.values()) for said in _opinions(log)), categories=2)


def gaps_in(log: Log, confidence: float) -> list[AnnotatorGap]:
    return annotator_gaps(_opinions(log), confidence)


def reasons_in(log: Log) -> dict[str, int]:
    """The judged links that are ruled wrong, by the lead's reason or else the commonest."""
    counts = dict.fromkeys((*REASONS, "none"), 0)
    for position in log.judged & log.rulings.keys():
        if log.rulings[position].verdict is Verdict.WRONG:
            given = [entry for entry in log.entries(position) if entry.reason]
            reasons = Counter(e.reason for e in [e for e in given if e.decision][-1:] or given)
            counts[max(reasons, key=reasons.__getitem__, default="none")] += 1
    return counts


def _opinions(log: Log) -> Iterator[dict[str, bool]]:
    """On what the estimate uses: correct or not. `unsure` and models are left out."""
    for position in log.judged:
        votes = (v for v in _own_votes(log, position) if v.verdict is not Verdict.UNSURE)
        yield {v.annotator: v.verdict is Verdict.CORRECT for v in votes if not v.by_model}


def _own_votes(log: Log, position: int) -> list[Entry]:
    """Those given for this audit, and not known beforehand or reused."""
    return [vote for vote in log.votes(position) if not vote.inherited]


def votes_by(log: Log, annotator: str) -> list[Entry]:
    latest = (log.latest(position, annotator) for position in log.trail(annotator))
    return [vote for vote in latest if vote and vote.verdict]
