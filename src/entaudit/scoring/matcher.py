"""Match one text's predicted mentions with its gold ones, and say what became of each."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from operator import attrgetter
from typing import Generic, NamedTuple, Protocol, TypeVar

from entaudit.annotation.versions import EVERY_LINK
from entaudit.corpus.identity import BY_SPELLING, Identity, Likeness
from entaudit.corpus.model import Span
from entaudit.scoring.counts import Counts
from entaudit.scoring.one_to_one import pair_equals, pair_most


class Matchable(Protocol):
    """A mention. Its spans are sorted, its label may be empty, and its concept None.

    Gold from an audit also has `rejected`: see `GoldMention`.
    """

    @property
    def spans(self) -> tuple[Span, ...]: ...
    @property
    def label(self) -> str: ...
    @property
    def concept(self) -> str | None: ...


M = TypeVar("M", bound=Matchable)


class MatchOutcome(StrEnum):
    """Of several faults, the one lowest here is named."""

    CORRECT = "correct"
    WRONG_CONCEPT = "wrong_concept"
    """Another concept than gold's, or none."""
    WRONG_LABEL = "wrong_label"
    WRONG_SPAN = "wrong_span"
    NOT_A_MENTION = "not_a_mention"
    MISSED = "missed"


class MentionPair(NamedTuple, Generic[M]):
    """What is missed has no `predicted`, and what is not a mention has no `gold`."""

    gold: M | None
    predicted: M | None
    outcome: MatchOutcome


@dataclass(frozen=True)
class MatchRules:
    """A gold mention without a concept accepts any. Labels agree in any case, or if one is empty.

    With `overlap`, spans that share a character fit. Without `concepts`, they are not looked at.
    The `interchangeable` labels, in lower case, all agree with each other.
    Concepts agree if `identity` finds that they share an id.
    With `rejections`, a link that an annotator ruled wrong is wrong whatever was named instead.
    """

    overlap: bool = False
    concepts: bool = True
    interchangeable: Container[str] = frozenset()
    identity: Identity = BY_SPELLING
    rejections: bool = True


class PairCounts(NamedTuple):
    end_to_end: Counts
    """Span, label and concept. Only mentions with a concept count, and no link counts that is
    right as far as a gold mention without a concept can tell."""
    mentions: Counts
    """Span and label."""
    concepts: Counts
    """The concept, among the gold mentions with one whose span was found."""


_EXACT = MatchRules()
_SHARING = (Likeness.SAME, Likeness.OVERLAPPING)
_FOUND = (MatchOutcome.CORRECT, MatchOutcome.WRONG_CONCEPT)
# From the best way in which two mentions can go together to the worst.
_RANKS = (
    *(MatchOutcome.CORRECT, MatchOutcome.WRONG_CONCEPT, MatchOutcome.CORRECT),
    *(MatchOutcome.WRONG_LABEL, MatchOutcome.WRONG_LABEL),
    *(MatchOutcome.WRONG_SPAN, MatchOutcome.WRONG_SPAN),
)
_KEY = attrgetter("spans", "label", "concept")


def match(
    gold: Sequence[M], predicted: Sequence[M], rules: MatchRules = _EXACT
) -> list[MentionPair[M]]:
    """Every mention in exactly one pair: the predicted in their order, and then the missed.

    Equal mentions pair first. Then as many of the rest as can be are paired as correct, and so on
    through the outcomes.
    """
    partners = pair_equals(list(map(_KEY, gold)), list(map(_KEY, predicted)))
    if rules.rejections:
        partners = {p: g for p, g in partners.items() if not rejects(gold[g], predicted[p], rules)}
    outcomes = dict.fromkeys(partners, MatchOutcome.CORRECT)
    free = set(range(len(gold))).difference(partners.values())
    if free and len(partners) < len(predicted):
        rest = [at for at in range(len(predicted)) if at not in partners]
        ranked = defaultdict(list)
        for g, p in _near([(gold[g], g) for g in free], [(predicted[p], p) for p in rest]):
            if shared := _shared(gold[g], predicted[p]):
                ranked[_rank(gold[g], predicted[p], rules)].append((-shared, g, p))
        for rank in sorted(ranked):
            candidates = defaultdict(list)
            for _, g, p in sorted(ranked[rank]):
                if g in free and p not in partners:
                    candidates[p].append(g)
            for p, g in pair_most(candidates).items():
                partners[p], outcomes[p] = g, _RANKS[rank]
                free.remove(g)
    pairs = [
        MentionPair(gold[partners[at]], mention, outcomes[at])
        if at in partners
        else MentionPair(None, mention, MatchOutcome.NOT_A_MENTION)
        for at, mention in enumerate(predicted)
    ]
    return pairs + [MentionPair(gold[g], None, MatchOutcome.MISSED) for g in sorted(free)]


def count_pairs(pairs: Iterable[MentionPair[M]], rules: MatchRules = _EXACT) -> PairCounts:
    """Without `rules.concepts`, `end_to_end` is the same as `mentions`."""
    links, mentions, concepts = [(0, 0, 0)], [(0, 0, 0)], [(0, 0, 0)]
    for gold, predicted, outcome in pairs:
        mentions.append((outcome in _FOUND, predicted is not None, gold is not None))
        wanted, given = gold and gold.concept, predicted and predicted.concept
        if wanted or outcome is not MatchOutcome.CORRECT:
            links.append((outcome is MatchOutcome.CORRECT, bool(given), bool(wanted)))
        if rules.concepts and gold and wanted and outcome in (*_FOUND, MatchOutcome.WRONG_LABEL):
            agree = predicted is not None and has_right_concept(gold, predicted, rules)
            concepts.append((agree, bool(given), 1))
    rows = (links if rules.concepts else mentions, mentions, concepts)
    return PairCounts(*(Counts(*map(sum, zip(*some, strict=True))) for some in rows))


def likeness(gold: Matchable, predicted: Matchable, rules: MatchRules = _EXACT) -> Likeness:
    """How two mentions' concepts compare. They differ if either mention has none."""
    if not gold.concept or not predicted.concept:
        return Likeness.DIFFERENT
    return rules.identity.compare(gold.concept, predicted.concept, gold.label, predicted.label)


def same_concept(gold: Matchable, predicted: Matchable, rules: MatchRules = _EXACT) -> bool:
    """Whether both have concepts that share an id, however it is spelt."""
    return likeness(gold, predicted, rules) in _SHARING


def rejects(gold: Matchable, predicted: Matchable, rules: MatchRules = _EXACT) -> bool:
    """Whether an annotator ruled this link wrong, or said that no concept fits its mention."""
    rejected: Sequence[str] = getattr(gold, "rejected", ())
    if not (rejected and rules.concepts and predicted.concept):
        return False
    return EVERY_LINK in rejected or any(
        rules.identity.same(concept, predicted.concept, gold.label, predicted.label)
        for concept in rejected
    )


def has_right_concept(gold: Matchable, predicted: Matchable, rules: MatchRules = _EXACT) -> bool:
    """Whether a link shares an id with the gold, which does not reject it."""
    if rules.rejections and rejects(gold, predicted, rules):
        return False
    return same_concept(gold, predicted, rules)


def distinct_mentions(mentions: Sequence[M], rules: MatchRules) -> Sequence[M]:
    """Drop each mention with an earlier one's span, label and concept, however that is spelt."""
    if len({mention.spans for mention in mentions}) == len(mentions):
        return mentions
    kept, alike = [], defaultdict[tuple[tuple[Span, ...], str], list[M]](list)
    for mention in mentions:
        earlier = alike[mention.spans, mention.label.lower()]
        if all(likeness(other, mention, rules) is not Likeness.SAME for other in earlier):
            earlier.append(mention)
            kept.append(mention)
    return kept


def _rank(gold: Matchable, predicted: Matchable, rules: MatchRules) -> int:
    """An index into `_RANKS`."""
    other_concept = rules.concepts and not has_right_concept(gold, predicted, rules)
    if not rules.overlap and gold.spans != predicted.spans:
        return 5 + other_concept
    ours, theirs, alike = gold.label.lower(), predicted.label.lower(), rules.interchangeable
    if ours and theirs and ours != theirs and not (ours in alike and theirs in alike):
        return 3 + other_concept
    if not other_concept:
        return 0
    return 1 if gold.concept or (rules.rejections and rejects(gold, predicted, rules)) else 2


def _shared(one: Matchable, other: Matchable) -> float:
    """The share of their characters that both have."""
    if one.spans == other.spans:
        return 1.0
    both = sum(max(min(b, d) - max(a, c), 0) for a, b in one.spans for c, d in other.spans)
    return both and 2 * both / sum(abs(end - start) for start, end in (*one.spans, *other.spans))


def _near(*sides: Iterable[tuple[Matchable, int]]) -> Iterator[tuple[int, int]]:
    """The indices of the gold and predicted mentions whose extents meet, in one sweep."""
    extents = sorted(
        (mention.spans[0][0], max(end for _, end in mention.spans), side, index)
        for side, members in enumerate(sides)
        for mention, index in members
    )
    active: list[list[tuple[int, int]]] = [[], []]
    for start, end, side, index in extents:
        active[1 - side] = others = [other for other in active[1 - side] if other[0] >= start]
        for _, other in others:
            yield (other, index) if side else (index, other)
        active[side].append((end, index))
