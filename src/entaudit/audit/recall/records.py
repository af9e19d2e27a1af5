"""What an audit of passages holds, and how each ruling on a passage is counted."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple
from functools import partial
from itertools import chain, cycle, islice
from pathlib import Path

import numpy as np

from entaudit.annotation.log import Log
from entaudit.annotation.sampled_passages import SampledPassage, SampledPassages
from entaudit.annotation.store import Store
from entaudit.annotation.verdicts import Ruling
from entaudit.annotation.versions import GoldMention, readings, rule_on_passage
from entaudit.audit.live_sample import LiveSample
from entaudit.audit.recall.asking import Reading, salt_of
from entaudit.audit.records import BaseRecords
from entaudit.corpus.passages.stored import Passages
from entaudit.corpus.snapshot.sameness import identity_of
from entaudit.errors import UsageError
from entaudit.sampling.draws import CORRECT, PENDING, UNDECIDED
from entaudit.sampling.frame import Frame, Ints, Numbers
from entaudit.sampling.questions.recall import Recall
from entaudit.sampling.units import UnitFrame
from entaudit.scoring.matcher import (
    MatchOutcome,
    MatchRules,
    MentionPair,
    count_pairs,
    match,
    rejects,
)

Pairs = Sequence[MentionPair[GoldMention]]

_READINGS = 6
"""The room in an outcome for readings that differ in their counts."""
_AWAITED = (PENDING, *[0] * 3 * _READINGS)


class PassageRecords(BaseRecords[SampledPassage]):
    sampled: SampledPassages
    question: Recall

    def __init__(self, folder: Path, store: Store | None = None) -> None:
        super().__init__(folder, store)
        store = self.store
        if not (reading := store.fact("reading")):
            store.close()
            raise UsageError(f"{folder} audits links, and not passages. Open it with Audit.")
        self.reading, self.passages = Reading(**reading), Passages(self.snapshot)
        self.summary = self.passages.summary
        self.linked = bool(self.summary.links)
        """False for a tagger's output, which is judged on its mentions alone."""
        self.rules = MatchRules(
            concepts=self.linked,
            identity=identity_of([self.snapshot], self.catalogue),
            # An audit of an earlier release lacks the fact, and keeps its figures.
            rejections=bool(store.fact("rejections")),
        )
        rule = partial(rule_on_passage, concepts=self.linked)
        self.log = Log(store, self.overlap, self.settings.seed, rule)
        self.sampled = SampledPassages(store, self.passages)
        cost = self.reading.cost(self.passages)
        self.live = LiveSample(
            store, self.log, self.sampled, self.question, self._frame, self._outcomes_at, cost
        )
        self._matched: dict[int, tuple[Ruling, list[Pairs], tuple[int, ...]]] = {}

    def pairs(self, position: int) -> list[Pairs]:
        """A judged passage's mentions matched with each of its readings, from worst to best."""
        return self._match(position)[1]

    def overlooked_rejections(self, positions: Iterable[int]) -> int:
        """How many links in these passages were ruled wrong, but do not count as wrong."""
        if self.rules.rejections:
            return 0
        return sum(
            max(sum(map(self._is_overlooked, pairs)) for pairs in self.pairs(position))
            for position in positions
        )

    def _is_overlooked(self, pair: MentionPair[GoldMention]) -> bool:
        if not (pair.gold and pair.predicted and pair.outcome is MatchOutcome.CORRECT):
            return False
        return rejects(pair.gold, pair.predicted, self.rules)

    def _match(self, position: int) -> tuple[Ruling, list[Pairs], tuple[int, ...]]:
        ruling, known = self.log.rulings[position], self._matched.get(position)
        if known and known[0] is ruling:
            return known
        (passage,) = self.sampled.bare([position])
        given = [GoldMention(m.spans, m.label, m.concept, m.mention) for m in passage.mentions]
        found = []
        for version in ruling.versions:
            for gold in readings(version, passage.mentions, self.linked):
                pairs = match(gold, given, self.rules)
                found.append((count_pairs(pairs, self.rules).end_to_end, pairs))
        found.sort(key=lambda each: (each[0].correct - each[0].gold, each[0].correct))
        distinct = list(dict.fromkeys(astuple(counts) for counts, _ in found))
        del distinct[_READINGS // 2 : -_READINGS // 2]
        counts = chain.from_iterable(islice(cycle(distinct), _READINGS))
        outcome = (UNDECIDED if ruling.disputed else CORRECT, *counts)
        self._matched[position] = ruling, [pairs for _, pairs in found], outcome
        return self._matched[position]

    def _outcomes_at(self, positions: Ints) -> Numbers:
        rows = [
            self._match(p)[2] if p in self.log.rulings else _AWAITED for p in positions.tolist()
        ]
        return np.array(rows, dtype=np.int64).reshape(-1, len(_AWAITED))

    def _frame(self) -> Frame:
        return UnitFrame(Frame([len(self.passages)], [0], [0], salt_of(self.passages)), self._units)
