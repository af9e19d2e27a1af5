"""Mention-level precision, recall and F1, with a bootstrap interval and a paired test."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from entaudit.corpus.tags import Scheme as Scheme
from entaudit.corpus.tags import detect_scheme, find_mentions, standardise, well_formed
from entaudit.errors import EntauditError, InputError, UsageError
from entaudit.ner.alignment import aligned_tags
from entaudit.ner.reading import SentenceReading, read_sentences
from entaudit.ner.sentences import Sentence
from entaudit.ner.token_files import line_of
from entaudit.scoring.counts import Counts
from entaudit.scoring.one_to_one import pair_equals
from entaudit.scoring.resampling import PairedTest, bootstrap_intervals, paired_test

Tags = Sequence[Sequence[str]]
_TYPE = itemgetter(2)


@dataclass(frozen=True)
class TagCounts(Counts):
    """As in conlleval, a figure with nothing to divide by is 0."""

    @property
    def precision(self) -> float:
        return super().precision or 0.0

    @property
    def recall(self) -> float:
        return super().recall or 0.0

    @property
    def f1(self) -> float:
        return super().f1 or 0.0


@dataclass(frozen=True)
class Score(TagCounts):
    types: dict[str, TagCounts]
    gold_scheme: Scheme
    predicted_scheme: Scheme
    strict: bool
    ill_formed_gold: int
    ill_formed_predicted: int
    """Mentions that break the scheme: repaired by default, left out if `strict`."""
    sentences: NDArray[np.int64] = field(repr=False, compare=False)
    """A row for each sentence: its correct, predicted and gold mentions."""

    def interval(
        self, confidence: float = 0.95, resamples: int = 10_000, seed: int = 1
    ) -> tuple[float, float]:
        """The bootstrap interval of F1, resampling sentences. With no mention it is 0 to 1."""
        return bootstrap_intervals(self.sentences, confidence, resamples, seed)["f1"]


def score_tags(
    gold: Tags, predicted: Tags, *, strict: bool = False, scheme: Scheme | None = None
) -> Score:
    """Score one list of tags per sentence. The scheme defaults to the one that `gold` is in."""
    if len(gold) != len(predicted):
        raise EntauditError(f"{len(gold)} gold sentences but {len(predicted)} predicted")
    try:
        gold, predicted = standardise(gold), standardise(predicted)
        gold_scheme = scheme or detect_scheme(gold)
        return _score(gold, predicted, strict, gold_scheme, scheme or _like(predicted, gold_scheme))
    except ValueError as error:
        raise EntauditError(str(error)) from None


def score_files(
    gold: Path | str,
    predicted: Path | str,
    *,
    strict: bool = False,
    scheme: Scheme | None = None,
    reading: SentenceReading | None = None,
) -> Score:
    """Score two files that hold the same tokens, or the same text."""
    sentences = read_sentences(gold, reading=reading)
    return score_predictions(Path(predicted), sentences, str(gold), reading, strict, scheme)


def score_predictions(
    path: Path,
    gold: Sequence[Sentence],
    gold_name: str,
    reading: SentenceReading | None,
    strict: bool = False,
    scheme: Scheme | None = None,
) -> Score:
    predicted = read_sentences(path, reading=reading)
    if gold[0].origin or predicted[0].origin:
        truth, guess = zip(*aligned_tags(gold, predicted, path, gold_name), strict=True)
        return score_tags(truth, guess, strict=strict)
    _check_tokens(path, predicted, gold, gold_name)
    tags = ([sentence.tags for sentence in side] for side in (gold, predicted))
    return score_tags(*tags, strict=strict, scheme=scheme)


def _check_tokens(
    path: Path, predicted: Sequence[Sentence], gold: Sequence[Sentence], gold_name: str
) -> None:
    for number, (ours, theirs) in enumerate(zip(predicted, gold, strict=False), 1):
        if ours.tokens == theirs.tokens:
            continue
        there = f"{gold_name} (from line {theirs.line})"
        if len(ours.tokens) != len(theirs.tokens):
            problem = f"has {len(ours.tokens)} tokens, but {len(theirs.tokens)} in {there}"
            raise InputError(path, f"sentence {number} {problem}", ours.line)
        at = next(at for at, token in enumerate(ours.tokens) if token != theirs.tokens[at])
        problem = f"has {ours.tokens[at]!r} where {there} has {theirs.tokens[at]!r}"
        raise InputError(path, f"sentence {number} {problem}", line_of(path, ours, at))
    if len(predicted) != len(gold):
        problem = f"has {len(predicted)} sentences, but {gold_name} has {len(gold)}"
        raise InputError(path, problem, predicted[min(len(gold), len(predicted) - 1)].line)


def compare(
    first: Score, second: Score, confidence: float = 0.95, resamples: int = 10_000, seed: int = 1
) -> PairedTest:
    """A paired bootstrap interval, and a two-sided test that swaps the systems' sentences."""
    if not np.array_equal(first.sentences[:, 2], second.sentences[:, 2]):
        raise UsageError("a paired test needs two scores against the same gold sentences")
    return paired_test(first.sentences, second.sentences, confidence, resamples, seed)


def _score(gold: Tags, predicted: Tags, strict: bool, scheme: Scheme, other: Scheme) -> Score:
    correct: list[str] = []
    guessed: list[str] = []
    wanted: list[str] = []
    rows: list[int] = []
    ill_gold = ill_predicted = 0
    for number, (gold_tags, tags) in enumerate(zip(gold, predicted, strict=True), 1):
        if len(gold_tags) != len(tags):
            raise ValueError(
                f"sentence {number} has {len(gold_tags)} gold tags but {len(tags)} predicted"
            )
        truth, guess = find_mentions(gold_tags), find_mentions(tags)
        sound_truth = well_formed(gold_tags, truth, scheme)
        sound_guess = well_formed(tags, guess, other)
        ill_gold += len(truth) - len(sound_truth)
        ill_predicted += len(guess) - len(sound_guess)
        if strict:
            truth, guess = sound_truth, sound_guess
        both = truth if truth == guess else [guess[at] for at in pair_equals(truth, guess)]
        correct += map(_TYPE, both)
        guessed += map(_TYPE, guess)
        wanted += map(_TYPE, truth)
        rows += len(both), len(guess), len(truth)
    tallies = Counter(correct), Counter(guessed), Counter(wanted)
    kinds = sorted({*tallies[1], *tallies[2]})
    types = {kind: TagCounts(*(tally[kind] for tally in tallies)) for kind in kinds}
    sentences = np.array(rows, dtype=np.int64).reshape(-1, 3)
    totals = len(correct), len(guessed), len(wanted)
    return Score(*totals, types, scheme, other, strict, ill_gold, ill_predicted, sentences)


def _like(predicted: Tags, gold_scheme: Scheme) -> Scheme:
    """Predictions are held to gold's scheme, unless they are plainly in another."""
    scheme = detect_scheme(predicted, gold_scheme)
    # Predictions that start mentions with I- are likelier broken BIO than IOB1.
    return gold_scheme if scheme is Scheme.IOB1 else scheme
