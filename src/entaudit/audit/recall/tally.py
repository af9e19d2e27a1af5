"""Every figure of an audit of passages as a ratio, and what one passage adds to each."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from entaudit.sampling.estimate import Estimate
from entaudit.sampling.frame import Floats, Ints
from entaudit.sampling.questions.recall import FIGURES, GOLD, PREDICTED, RIGHT, Recall
from entaudit.sampling.ratios import RatioKind, ratio
from entaudit.scoring.matcher import MatchOutcome, MatchRules, MentionPair, count_pairs

LOSSES = (
    MatchOutcome.MISSED,
    MatchOutcome.WRONG_SPAN,
    MatchOutcome.WRONG_LABEL,
    MatchOutcome.WRONG_CONCEPT,
    MatchOutcome.NOT_A_MENTION,
)


def label_prefix(label: str) -> str:
    return f"labels[{label}]."


def loss_path(kind: MatchOutcome) -> str:
    return f"loss[{kind}]"


class Ratios:
    """The figures that a status shows, each named by its path there, such as `mentions.f1`."""

    def __init__(self, labels: Sequence[str], rules: MatchRules) -> None:
        self._rules = rules
        self._label_rows = {label.lower(): 2 + row for row, label in enumerate(labels)}
        self._prefixes = ["", "mentions.", *map(label_prefix, labels)]
        self.losses = [k for k in LOSSES if rules.concepts or k is not MatchOutcome.WRONG_CONCEPT]
        self.paths = [prefix + name for prefix in self._prefixes for name in FIGURES]
        self.paths += map(loss_path, self.losses)
        self._kinds = [RatioKind(name) for _ in self._prefixes for name in FIGURES]
        self._kinds += [RatioKind.SHARE for _ in self.losses]
        # These are the overall recall under another name, and must have its interval.
        self._targets = {"recall"}
        if not rules.concepts:
            self._targets.add("mentions.recall")
        if len(labels) == 1:
            self._targets.add(f"{label_prefix(labels[0])}recall")

    def terms(self, pairs: Sequence[MentionPair[Any]]) -> Floats:
        """A row for each path: what these matched mentions add to its numerator and denominator."""
        counts = np.zeros((len(self._prefixes), 3))
        errors = Counter[MatchOutcome]()
        for pair in pairs:
            found = count_pairs([pair], self._rules)
            links, mentions = found.end_to_end, found.mentions
            counts[0] += links.correct, links.predicted, links.gold
            counts[1] += mentions.correct, mentions.predicted, mentions.gold
            predicted_label = pair.predicted.label if pair.predicted else ""
            gold_label = pair.gold.label if pair.gold else ""
            for label, column, count in (
                (gold_label or predicted_label, RIGHT, links.correct),
                (predicted_label or gold_label, PREDICTED, links.predicted),
                (gold_label or predicted_label, GOLD, links.gold),
            ):
                if label.lower() in self._label_rows:
                    counts[self._label_rows[label.lower()], column] += count
            if pair.outcome is not MatchOutcome.CORRECT and (links.predicted or links.gold):
                errors[pair.outcome] += 1
        scores = np.einsum("pc,ftc->pft", counts, np.array(list(FIGURES.values())))
        shares = [(errors[kind], errors.total()) for kind in self.losses]
        return np.vstack((scores.reshape(-1, 2), shares))

    def estimates(self, question: Recall, terms: Floats, level: Ints) -> dict[str, Estimate]:
        """The figures that are defined, from the `terms` of each passage's readings."""
        design, confidence = question.passage_design, question.settings.confidence
        found = {}
        for row, (path, kind) in enumerate(zip(self.paths, self._kinds, strict=True)):
            if path in self._targets:
                kind = RatioKind.TARGET
            estimate = ratio(terms[:, :, row], level, design, kind, confidence)
            if not estimate.rests_on_nothing:
                found[path] = estimate
        return found
