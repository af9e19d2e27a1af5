"""In a comparison: who was right on the spans that count, with examples."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from entaudit.annotation.verdicts import ERRORS, Verdict
from entaudit.audit.records import Records
from entaudit.sampling.standing import Standing

EXAMPLES = 10


@dataclass(frozen=True)
class Win:
    """A span that both link, on which one is right and the other is not."""

    mention: str
    doc_id: str | None
    right: str
    right_name: str
    wrong: str
    wrong_name: str
    spans: int
    """How many of the counted spans have this form and these concepts."""


@dataclass(frozen=True)
class Wins:
    """Counts among the spans that the outputs link differently, without the undecided ones."""

    ours: int
    theirs: int
    both: int
    neither: int
    our_examples: Sequence[Win]
    their_examples: Sequence[Win]


def wins_of(records: Records, standing: Standing) -> Wins | None:
    if not records.sides:
        return None
    pairs, rulings = standing.evidence.samples[0].draws.pairs(), records.log.rulings
    counts, examples = Counter[tuple[bool, bool]](), [list[int](), list[int]()]
    for ours in (p for p in standing.used.tolist() if p >= 0 and p in pairs):
        theirs = min(pairs[ours])
        verdicts = rulings[ours].verdict, rulings[theirs].verdict
        if Verdict.UNSURE not in verdicts:
            we_err, they_err = (verdict in ERRORS for verdict in verdicts)
            counts[we_err, they_err] += 1
            if we_err != they_err:
                examples[we_err] += (theirs, ours) if we_err else (ours, theirs)
    totals = (counts[key] for key in ((False, True), (True, False), (False, False), (True, True)))
    ours, theirs, both, neither = totals
    return Wins(ours, theirs, both, neither, *(_examples(records, side) for side in examples))


def _examples(records: Records, positions: list[int]) -> list[Win]:
    """The commonest. `positions` holds each winner, followed by its rival."""
    links, name = records.sampled.links(positions, texts=False), records.catalogue.name
    duels = list(zip(links[::2], links[1::2], strict=True))
    first = {(a.form, a.concept, b.concept): (a, b) for a, b in reversed(duels)}
    often = Counter((a.form, a.concept, b.concept) for a, b in duels).most_common(EXAMPLES)
    return [
        Win(a.mention, a.doc_id, a.concept, name(a.concept), b.concept, name(b.concept), spans)
        for (a, b), spans in ((first[key], spans) for key, spans in often)
    ]
