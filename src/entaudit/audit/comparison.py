"""Set two outputs side by side: which spans they share, and what each weighs in the difference."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from entaudit.concepts.respelling import Respelling
from entaudit.corpus.identity import Identity
from entaudit.corpus.snapshot.folder import Snapshot
from entaudit.corpus.snapshot.normalisation import refuse_mixed_corpora
from entaudit.corpus.snapshot.pairing import pair
from entaudit.errors import EntauditError
from entaudit.sampling.frame import Frame, Ints
from entaudit.sampling.levels import MOST_LEVELS
from entaudit.sampling.questions.difference import SpanKind, link_weights
from entaudit.sampling.units import Units
from entaudit.wording import plural


@dataclass(frozen=True)
class Sides:
    """What is known of a comparison before any verdict."""

    ours: str
    theirs: str
    """The outputs' names."""
    links: int
    """The other output's."""
    relinked: int
    only_ours: int
    only_theirs: int
    shared: int
    unplaced: int
    """The other's own spans that fit none of the corpus's strata."""
    documents: Sequence[int]
    """Those with links of both, of ours alone, and of theirs alone."""
    offsets: Sequence[bool]
    """Whether ours has any, and theirs."""
    earlier: bool = False
    """Whether the other output is the release that an earlier audit froze."""

    @property
    def differing(self) -> int:
        return self.relinked + self.only_ours + self.only_theirs

    @property
    def rows(self) -> list[tuple[str, int]]:
        return [
            ("Both link it to the same concept", self.shared),
            ("They link it to different concepts", self.relinked),
            (f"Only {self.ours} links it", self.only_ours),
            (f"Only {self.theirs} links it", self.only_theirs),
        ]

    @property
    def caveat(self) -> str | None:
        (both, ours, theirs), lines = self.documents, []
        if ours or theirs:
            lines.append(
                f"Both have links in {plural(both, 'document')}, only {self.ours} in {ours:,} and "
                f"only {self.theirs} in {theirs:,}. Each accuracy is over all of its output's "
                "links, so check that both were given the same documents."
            )
        if self.offsets[0] != self.offsets[1] and self.only_ours + self.only_theirs:
            lines.append(
                f"{self.theirs if self.offsets[0] else self.ours} has no offsets, so annotators "
                "may tell which spans only it links."
            )
        return " ".join(lines) or None


@dataclass(frozen=True, eq=False)
class Comparison:
    theirs: Snapshot
    sides: Sides
    units: Units
    """Those with any weight. Their levels are those of their kinds."""
    spans: list[list[int]]
    respelling: Respelling


def compare_outputs(
    ours: Snapshot,
    frame: Frame,
    theirs: Snapshot,
    names: tuple[str, str],
    identity: Identity,
    earlier: bool = False,
) -> Comparison:
    """Set two outputs side by side. `earlier` says that the other is an audit's frozen release."""
    if not theirs.summary.links:
        raise EntauditError(f"{names[1]} has no links to compare with.")
    refuse_mixed_corpora(ours, theirs, " and ".join(names))
    pairing, strata = pair(ours, theirs, identity), len(ours.summary.strata)
    if not pairing.concept_pairs:
        raise EntauditError(
            f"{names[0]} and {names[1]} link no span in common. Both must name their documents "
            "alike, and count offsets alike."
        )
    kind = np.where(pairing.agree, SpanKind.SHARED, SpanKind.RELINKED)
    kind[pairing.theirs < 0], kind[frame.links :] = SpanKind.OURS, SpanKind.THEIRS

    def joined(of_groups: Ints, of_theirs: Ints) -> Ints:
        return np.concatenate((of_groups.repeat(frame.sizes), of_theirs))

    stratum = joined(frame.strata, np.where(pairing.strata < 0, strata, pairing.strata))
    cluster = joined(frame.clusters, ours.summary.clusters + pairing.forms)
    group = joined(np.arange(len(frame.sizes)), len(frame.sizes) + pairing.groups)
    spans = np.bincount(stratum * len(SpanKind) + kind, minlength=(strata + 1) * len(SpanKind))
    weights = np.array(link_weights(theirs.summary.links, frame.links))
    unit = np.flatnonzero(np.abs(weights).sum(axis=1)[kind])
    kind, other = kind[unit], -1 - pairing.theirs[unit]
    alone, paired = kind == SpanKind.THEIRS, kind == SpanKind.RELINKED
    alike = group[unit] * (len(pairing.concept_pairs) + 1) + pairing.concepts[unit] + 1
    units = Units(
        position=np.where(alone, other, unit),
        weight=np.where(alone, weights[kind, 1], weights[kind, 0]),
        rival=other * paired,
        rival_weight=weights[kind, 1] * paired,
        stratum=stratum[unit].astype(np.int16),
        cluster=cluster[unit],
        level=(kind * MOST_LEVELS).astype(np.int8),
        group=np.unique(alike, return_inverse=True)[1],
    )
    table = spans.reshape(-1, len(SpanKind))
    relinked, only_ours, only_theirs, shared = table.sum(axis=0).tolist()
    sides = Sides(
        *(*names, theirs.summary.links, relinked, only_ours, only_theirs, shared),
        *(int(table[-1].sum()), pairing.documents, pairing.offsets, earlier),
    )
    same = (pairing.concept_pairs[number] for number in np.unique(pairing.concepts[pairing.agree]))
    return Comparison(theirs, sides, units, table.tolist(), Respelling.learnt(same))
