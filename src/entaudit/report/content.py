"""Everything that a report says, as data. The JSON report is this, written out."""

from collections import Counter
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from entaudit.audit.audit import Audit
from entaudit.audit.effort import Costs, Pace, agreement_in, costs, paces
from entaudit.audit.release import Release
from entaudit.audit.status import Status, status_of
from entaudit.audit.verdicts import ERRORS, Overlap, Verdict
from entaudit.corpus.summary import Summary
from entaudit.sampling.agreement import Agreement
from entaudit.sampling.settings import Settings
from entaudit.sampling.standing import Estimate

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Sampled:
    """How much of a stratum was judged."""

    name: str
    weight: float
    clusters: int
    judged_clusters: int
    links: int
    judged_links: int


@dataclass(frozen=True)
class Found:
    """The errors in one cluster that have one label and concept."""

    form: str
    label: str
    concept: str
    concept_name: str
    wrong: int
    too_general: int
    correct: int
    replacement: str | None


@dataclass(frozen=True)
class Content:
    name: str
    date: str
    version: str
    synthetic: bool
    corpus: Summary
    settings: Settings
    overlap: Overlap
    release: Release | None
    status: Status
    sample: list[Sampled]
    history: list[Estimate]
    kinds: dict[Verdict, Estimate | None]
    """The share of all links with each kind of error."""
    errors: list[Found]
    annotators: list[Pace]
    agreement: Agreement | None
    costs: Costs

    def to_json(self) -> dict[str, Any]:
        """The fields of `status --json` at the top, and the rest beside them."""
        fields, corpus = asdict(self), self.corpus.to_json()
        del fields["status"]
        counts = ("hash", "documents", "links", "unlinked", "misaligned", "clusters")
        fields["corpus"] = {name: corpus[name] for name in counts}
        fields["release"] = self.release and self.release.to_json()
        fields["costs"]["slowdown"] = self.costs.timing.cost.slowdown
        return {"format_version": FORMAT_VERSION, **self.status.to_json(), **fields}


def gather(audit: Audit) -> Content:
    with audit.current():
        return Content(
            name=audit.name,
            date=datetime.now(UTC).date().isoformat(),
            version=version("entaudit"),
            synthetic=audit.store.fact("demo") is not None,
            corpus=audit.corpus,
            settings=audit.settings,
            overlap=audit.overlap,
            release=audit.release,
            status=status_of(audit),
            sample=_sample(audit),
            history=list(audit.course.standing().history),
            kinds={verdict: audit.course.share(verdict) for verdict in ERRORS},
            errors=_errors(audit),
            annotators=paces(audit.log),
            agreement=agreement_in(audit.log),
            costs=costs(audit),
        )


def _sample(audit: Audit) -> list[Sampled]:
    places = [(audit.shelf.stratum(p), audit.shelf.cluster(p)) for p in audit.log.judged]
    links, clusters = Counter(h for h, _ in places), Counter(h for h, _ in set(places))
    return [
        Sampled(s.name, s.links / audit.corpus.links, s.clusters, clusters[h], s.links, links[h])
        for h, s in enumerate(audit.corpus.strata)
    ]


def _errors(audit: Audit) -> list[Found]:
    rows = []
    for error in audit.corrections.errors():
        link, kinds = error.link, Counter(audit.log.rulings[p].verdict for p in error.found)
        name = audit.catalogue.name(link.concept)
        counts = kinds[Verdict.WRONG], kinds[Verdict.TOO_GENERAL], len(error.accepted)
        rows.append(Found(link.form, link.label, link.concept, name, *counts, error.replacement))
    in_form: Counter[str] = Counter()
    for row in rows:
        in_form[row.form] += row.wrong + row.too_general
    return sorted(rows, key=lambda row: (-in_form[row.form], row.form))
