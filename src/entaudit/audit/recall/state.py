"""One immutable view of an audit of passages, for the dashboard and the report."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from entaudit.annotation.verdicts import Overlap, Verdict
from entaudit.annotation.versions import findings
from entaudit.audit.effort import Decisions, decisions_in
from entaudit.audit.recall.records import PassageRecords
from entaudit.audit.recall.status import RecallStatus
from entaudit.audit.state import BaseOverview, overview_fields
from entaudit.corpus.passages.stored import PassageSummary
from entaudit.sampling.settings import Settings
from entaudit.sampling.standing import Standing
from entaudit.scoring.matcher import MatchOutcome

MOST_FORMS = 25


@dataclass(frozen=True)
class PassageAgreement:
    """Between annotators, on the passages that several read and none was unsure of."""

    passages: int
    identical: float
    """The share of them on which all agree in everything."""
    f1: float | None
    """Of one annotator's mentions against another's. None if nobody found any."""


@dataclass(frozen=True)
class MissedForm:
    form: str
    label: str
    found: int
    estimate: float
    """How often it is missed in the whole corpus."""


@dataclass(frozen=True)
class RecallState(BaseOverview):
    status: RecallStatus
    agreement: PassageAgreement | None
    missed_forms: Sequence[MissedForm]
    name: str
    synthetic: bool
    simulated: bool
    corpus: PassageSummary
    settings: Settings
    overlap: Overlap
    levels: int
    rounds: int
    """Those that are complete."""
    hinted: bool
    """Whether the forms that are marked elsewhere helped to sort the passages."""
    extensions: Sequence[float]
    guidelines: str
    decisions: Decisions
    counted_undecided: int


def recall_state(records: PassageRecords, standing: Standing, status: RecallStatus) -> RecallState:
    store, demo = records.store, records.store.fact("demo")
    return RecallState(
        **overview_fields(records),
        status=status,
        agreement=_agreement(records),
        missed_forms=_missed_forms(records, standing),
        name=records.name,
        synthetic=demo is not None,
        simulated=demo == "finished",
        corpus=records.summary,
        settings=records.settings,
        overlap=records.overlap,
        levels=len(records.question.parts),
        rounds=len(standing.evidence.history),
        hinted=bool(store.fact("hinted")["hints"]),
        extensions=[target.margin for target in standing.rounds.targets[1:] if target.margin],
        guidelines=store.fact("guidelines") or "",
        decisions=decisions_in(records.log),
        counted_undecided=sum(records.log.rulings[p].disputed for p in standing.used.tolist()),
    )


def weights_in(records: PassageRecords, standing: Standing) -> dict[int, float]:
    """For each counted passage, how many of the corpus's it stands for."""
    evidence, sizes = standing.rounds.evidence, records.question.sizes.tolist()
    return {
        position: size / depth.turns
        for sample, depth, size in zip(evidence.samples, evidence.depths, sizes, strict=True)
        for position in sample.draws.position[: depth.turns].tolist()
    }


def _missed_forms(records: PassageRecords, standing: Standing) -> list[MissedForm]:
    found: Counter[tuple[str, str]] = Counter()
    estimates: dict[tuple[str, str], float] = {}
    spelt: dict[tuple[str, str], str] = {}
    for position, weight in weights_in(records, standing).items():
        if records.log.rulings[position].disputed:
            continue
        for gold, _, outcome in records.pairs(position)[0]:
            if gold and outcome is MatchOutcome.MISSED:
                form = " ".join(gold.mention.split())
                spelt.setdefault(key := (form.casefold(), gold.label), form)
                found[key] += 1
                estimates[key] = estimates.get(key, 0) + weight
    order = sorted(found, key=lambda key: (-found[key], -estimates[key], key))[:MOST_FORMS]
    return [MissedForm(spelt[key], key[1], found[key], estimates[key]) for key in order]


def _agreement(records: PassageRecords) -> PassageAgreement | None:
    shared = identical = both = either = 0
    for position in records.log.judged:
        votes = (v for v in records.log.votes(position) if not v.by_model)
        sure = (vote.mentions or () for vote in votes if vote.verdict is not Verdict.UNSURE)
        if len(found := [findings(version, records.linked) for version in sure]) > 1:
            shared, identical = shared + 1, identical + (len(set(found)) == 1)
            for one, other in combinations(found, 2):
                both, either = both + 2 * len(one & other), either + len(one) + len(other)
    if not shared:
        return None
    return PassageAgreement(shared, identical / shared, both / either if either else None)
