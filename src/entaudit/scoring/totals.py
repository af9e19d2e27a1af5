"""Add up the matches of many documents."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import astuple
from typing import NamedTuple

import numpy as np

from entaudit.corpus.identity import Likeness
from entaudit.corpus.model import Span
from entaudit.sampling.frame import Floats
from entaudit.scoring.counts import Counts
from entaudit.scoring.matcher import (
    MatchOutcome,
    MatchRules,
    MentionPair,
    PairCounts,
    count_pairs,
    has_right_concept,
    likeness,
    match,
)
from entaudit.scoring.resampling import CountRows
from entaudit.scoring.results import LabelCounts


class ScoredMention(NamedTuple):
    spans: tuple[Span, ...]
    label: str
    concept: str | None
    rejected: tuple[str, ...] = ()


class SummedMatches(NamedTuple):
    overall: PairCounts
    by_label: dict[str, LabelCounts]
    outcomes: dict[MatchOutcome, int]
    confusions: Counter[tuple[str, str]]
    """How often each predicted label lies on the span of a gold mention with another."""
    by_document: CountRows
    """The counts end to end."""


class MatchTotals:
    """Pairs are of few kinds, so one of each kind is counted, and stands for the others."""

    def __init__(self, rules: MatchRules) -> None:
        self._rules = rules
        self._numbers: dict[Hashable, int] = {}
        self._examples: list[MentionPair[ScoredMention]] = []
        self._kinds, self._documents = array("i"), array("i")
        self.partial_matches = 0

    def add(
        self, document: int, gold: Sequence[ScoredMention], predicted: Sequence[ScoredMention]
    ) -> None:
        pairs, mislabelled = match(gold, predicted, self._rules), MatchOutcome.WRONG_LABEL
        for pair in pairs:
            g, p, outcome = pair
            kind = (
                *(outcome, g and g.label, p and p.label, g and not g.concept, p and not p.concept),
                outcome is mislabelled and g and p and has_right_concept(g, p, self._rules),
            )
            if outcome is MatchOutcome.CORRECT and g and p and g.concept != p.concept:
                self.partial_matches += likeness(g, p, self._rules) is Likeness.OVERLAPPING
            if (number := self._numbers.get(kind)) is None:
                number = self._numbers[kind] = len(self._examples)
                self._examples.append(pair)
            self._kinds.append(number)
        self._documents.extend([document] * len(pairs))

    def result(self, documents: int, weights: Floats | None) -> SummedMatches:
        """With a weight for each document, the counts overall and by label are weighted."""
        kinds, owners = np.asarray(self._kinds), np.asarray(self._documents)
        found = np.bincount(kinds, minlength=len(self._examples))
        sizes = found if weights is None else np.bincount(kinds, weights[owners], len(found))
        counted = [list(map(astuple, count_pairs([pair], self._rules))) for pair in self._examples]
        each = np.array(counted, dtype=np.int64).reshape(-1, 3, 3)
        labels: dict[str, Counter[str]] = defaultdict(Counter)
        outcomes = dict.fromkeys(MatchOutcome, 0)
        confusions = Counter[tuple[str, str]]()
        for kind, (g, p, outcome) in enumerate(self._examples):
            outcomes[outcome] += int(found[kind])
            if outcome is MatchOutcome.WRONG_LABEL and g and p:
                confusions[p.label, g.label] += int(found[kind])
            correct, predicted, gold = (sizes[kind] * each[kind, 0]).tolist()
            if g and gold:
                labels[g.label].update(found=correct, gold=gold)
            if p and predicted:
                labels[p.label].update(correct=correct, predicted=predicted)
        columns = [np.bincount(owners, each[kinds, 0, i], documents) for i in range(3)]
        return SummedMatches(
            overall=PairCounts(*(Counts(*row) for row in np.tensordot(sizes, each, 1).tolist())),
            by_label={
                label: LabelCounts(c["correct"], c["predicted"], c["gold"], c["found"])
                for label, c in labels.items()
            },
            outcomes=outcomes,
            confusions=confusions,
            by_document=np.column_stack(columns).astype(np.int64),
        )
