"""One immutable view of an audit, from which the dashboard and the report take every figure."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from entaudit.annotation.guidelines import GuidelineRuling, Rulings
from entaudit.annotation.verdicts import Overlap, Verdict
from entaudit.audit.base_status import BaseStatus, CountedFigure
from entaudit.audit.corrections import Corrections
from entaudit.audit.curve import CurvePoint, CutOffTests, curve_of, cut_off_tests
from entaudit.audit.effort import (
    Costs,
    Decisions,
    Judging,
    Pace,
    agreement_in,
    costs,
    decisions_in,
    gaps_in,
    judging_in,
    paces,
    reasons_in,
)
from entaudit.audit.error_rows import ErrorRow, error_rows
from entaudit.audit.live_sample import OUTCOMES
from entaudit.audit.records import BaseRecords, Records
from entaudit.audit.release import ReleaseChanges
from entaudit.audit.status import Status, status_of
from entaudit.audit.wins import Wins, wins_of
from entaudit.corpus.summary import Summary
from entaudit.sampling.agreement import Agreement, AnnotatorGap
from entaudit.sampling.decisions import Threshold
from entaudit.sampling.levels import Hint, unpacked
from entaudit.sampling.questions.cut_off import CutOff
from entaudit.sampling.questions.release import FRESH, Release
from entaudit.sampling.questions.weighted import Weighted
from entaudit.sampling.settings import Settings
from entaudit.sampling.standing import Standing
from entaudit.sampling.targets import Margin
from entaudit.sampling.worth import Hinting, hinting


@dataclass(frozen=True)
class DatedRuling(GuidelineRuling):
    verdicts_before: int


@dataclass(frozen=True)
class BaseOverview:
    """What is shown of any audit, whether it judges links or passages."""

    status: BaseStatus
    history: Sequence[CountedFigure]
    annotators: Sequence[Pace]
    disputes: int
    rulings: Sequence[DatedRuling]

    def thinned(self, most: int) -> list[CountedFigure]:
        """At most so many of the rounds that have an interval, the latest always among them."""
        points = [point for point in self.history if point.margin is not None]
        return points[:: -1 - len(points) // most][::-1]


@dataclass(frozen=True)
class Overview(BaseOverview):
    """What is cheap enough to look at every few seconds."""

    status: Status
    agreement: Agreement | None
    gaps: Sequence[AnnotatorGap]
    curve: Sequence[CurvePoint]
    synthetic: bool
    simulated: bool
    """Whether the verdicts are those of the finished demo."""


@dataclass(frozen=True)
class StratumSample:
    """How much of a stratum was judged."""

    name: str
    weight: float
    clusters: int
    judged_clusters: int
    links: int
    judged_links: int


@dataclass(frozen=True)
class AuditState(Overview):
    name: str
    corpus: Summary
    settings: Settings
    overlap: Overlap
    release: ReleaseChanges | None
    extensions: Sequence[Margin]
    deepened: Sequence[str]
    """The strata that the completed rounds have sampled more densely than the rest."""
    sample: Sequence[StratumSample]
    kinds: dict[Verdict, CountedFigure | None]
    """The share of all links with each ruling. `unsure` stands for the undecided ones."""
    found: dict[Verdict, int]
    """The same, counted among the links that the estimate rests on."""
    errors: Sequence[ErrorRow]
    hinting: Hinting | None
    hints: Sequence[str]
    """The names of those in use."""
    pooled: bool
    """Whether only a random pool of the links could be drawn for a cut-off."""
    cut_off_tests: CutOffTests | None
    wins: Wins | None
    guidelines: str
    reasons: dict[str, int]
    decisions: Decisions
    judging: Judging
    fresh_sample: bool
    """Whether a carried estimate was pooled with a sample of the whole new release."""
    costs: Costs


def overview_fields(records: BaseRecords[Any]) -> dict[str, Any]:
    """Those of `BaseOverview`, but for the status."""
    return {
        "history": tuple(map(CountedFigure.of, records.live.standing().history)),
        "annotators": paces(records.log),
        "disputes": sum(ruling.disputed for ruling in records.log.rulings.values()),
        "rulings": dated_rulings(Rulings(records.store)),
    }


def overview_of(records: Records) -> Overview:
    with records.current():
        demo = records.store.fact("demo")
        return Overview(
            **overview_fields(records),
            status=status_of(records),
            agreement=agreement_in(records.log),
            gaps=gaps_in(records.log, records.settings.confidence),
            curve=curve_of(records.live.standing()),
            synthetic=demo is not None,
            simulated=demo == "finished",
        )


def dated_rulings(rulings: Rulings) -> list[DatedRuling]:
    return [
        DatedRuling(**vars(ruling), verdicts_before=rulings.verdicts_before(ruling))
        for ruling in rulings.all()
    ]


def state_of(records: Records, corrections: Corrections) -> AuditState:
    log, corpus = records.log, records.corpus
    records.live.standing()  # It may draw, and that is a transaction of its own.
    with records.store.transaction():
        overview, standing = overview_of(records), records.live.standing()
        places = {(records.sampled.stratum(p), records.sampled.cluster(p)) for p in log.judged}
        clusters = Counter(stratum for stratum, _ in places)
        shares = {verdict: standing.share(outcome) for verdict, outcome in OUTCOMES.items()}
        found = Counter(log.rulings[p].verdict for p in standing.used.tolist())
        deeper = {h for depth in standing.evidence.depths for h in depth.deeper}
        later = (t.limit if isinstance(t, Threshold) else t for t in standing.rounds.targets[1:])
        question = records.question
        weights = (
            question.stratum_weights
            if records.settings.weight and isinstance(question, Weighted)
            else [s.links for s in corpus.strata]
        )
        return AuditState(
            **vars(overview),
            name=records.name,
            corpus=corpus,
            settings=records.settings,
            overlap=records.overlap,
            release=records.release,
            extensions=[target for target in later if isinstance(target, Margin)],
            deepened=[corpus.strata[h].name for h in sorted(deeper) if not standing.tally],
            sample=[
                StratumSample(
                    s.name, weights[h] / sum(weights), s.clusters, clusters[h], s.links, j.judged
                )
                for h, (s, j) in enumerate(zip(corpus.strata, overview.status.strata, strict=True))
            ],
            kinds={verdict: share and CountedFigure.of(share) for verdict, share in shares.items()},
            found={verdict: found[verdict] for verdict in OUTCOMES},
            errors=error_rows(corrections, records.catalogue),
            hinting=_hinting(records, standing),
            hints=(records.store.fact("hinted") or {}).get("hints", []),
            pooled=isinstance(question, CutOff) and math.isfinite(question.weights(None)[1]),
            cut_off_tests=cut_off_tests(standing),
            wins=wins_of(records, standing),
            guidelines=records.store.fact("guidelines") or "",
            reasons=reasons_in(log),
            decisions=decisions_in(log),
            judging=judging_in(records, standing),
            fresh_sample=isinstance(question, Release) and bool(standing.evidence.means()[FRESH]),
            costs=costs(records, standing),
        )


def _hinting(records: Records, standing: Standing) -> Hinting | None:
    if not (frozen := records.store.fact("hints")):
        return None
    hints = {
        name: Hint(unpacked(hint["values"], "<f4"), hint["ordered"])
        for name, hint in frozen["hints"].items()
    }
    return hinting(standing.evidence, unpacked(frozen["steps"], "<i8").cumsum(), hints)
