"""Replay audits of recall: against gold for `simulate`, or against a guess for `plan`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple, replace
from pathlib import Path

import numpy as np

from entaudit.audit.recall.asking import Reading, ask, freeze_passages
from entaudit.audit.recall.guessing import GuessedGold
from entaudit.audit.replaying import followed, seeds_from
from entaudit.concepts.build import build_catalogue
from entaudit.concepts.catalogue import Catalogue
from entaudit.corpus.passages.stored import PassageMention, Passages
from entaudit.corpus.snapshot.folder import Snapshot
from entaudit.corpus.source import PathLike, Source
from entaudit.files.writing import scratch
from entaudit.hints.spec import Hints
from entaudit.progress import Progress
from entaudit.sampling import oracles, replay
from entaudit.sampling.draws import CORRECT
from entaudit.sampling.frame import Ints
from entaudit.sampling.questions.recall import FIGURES
from entaudit.sampling.replay import Performance, Replay
from entaudit.sampling.settings import Settings
from entaudit.scoring.counts import Counts
from entaudit.scoring.gold import PassageGold
from entaudit.scoring.matcher import MatchRules, MentionPair, count_pairs, match

_AT_ONCE = 20_000


class ReplayedPassages(Passages):
    """The passages of a corpus that no audit holds, with the catalogue of its concepts."""

    def __init__(self, snapshot: Snapshot, catalogue: Catalogue) -> None:
        super().__init__(snapshot)
        self.catalogue = catalogue


@contextmanager
def passages_of(
    source: Source | PathLike, reading: Reading, progress: Progress
) -> Iterator[ReplayedPassages]:
    source = source if isinstance(source, Source) else Source([source])
    with scratch() as folder:
        concepts = [Path(path) for path in source.concepts]
        catalogue = build_catalogue(concepts, folder / "concepts.sqlite", source.encoding, progress)
        passages = freeze_passages(
            replace(source, concepts=()), folder / "corpus", catalogue, reading, progress
        )
        yield ReplayedPassages(passages.snapshot, catalogue)


def true_pairs(
    passages: Passages, gold: PassageGold, progress: Progress
) -> tuple[MatchRules, Iterator[list[MentionPair[PassageMention]]]]:
    """The rules by which `score` would match, and each passage's mentions matched with gold's."""
    truth, rules = gold.mentions, gold.rules

    def matched() -> Iterator[list[MentionPair[PassageMention]]]:
        for first in range(0, len(passages), _AT_ONCE):
            progress("Matching passages", first, len(passages))
            for passage in passages.get(range(first, min(first + _AT_ONCE, len(passages)))):
                yield match(truth.get(passage.position, ()), passage.mentions, rules)

    return rules, matched()


def true_counts(passages: Passages, gold: PassageGold, progress: Progress) -> Ints:
    """Each passage's correct, predicted and gold mentions, as `score` counts them."""
    rules, matched = true_pairs(passages, gold, progress)
    counts = np.zeros((len(passages), 3), int)
    for position, pairs in enumerate(matched):
        counts[position] = astuple(count_pairs(pairs, rules).end_to_end)
    return counts


def true_figures(counts: Ints) -> dict[str, float]:
    """The precision, recall and F1 of all passages, but for any that is undefined."""
    figures = Counts(*counts.sum(axis=0).tolist()).as_dict()
    return {name: value for name in FIGURES if (value := figures[name]) is not None}


def replayed(
    passages: Passages,
    counts: Ints,
    chosen: Sequence[Settings],
    count: int | None,
    reading: Reading,
    hints: Hints,
    progress: Progress,
) -> list[Performance]:
    """For each of the `chosen` settings, how audits do on passages with these true counts."""
    truths = true_figures(counts)
    judge = oracles.known(np.column_stack((np.full(len(counts), CORRECT), counts)))
    return _performances(passages, judge, truths, chosen, count, reading, hints, progress)


def forecast(
    passages: Passages,
    accuracy: float,
    chosen: Sequence[Settings],
    count: int | None,
    reading: Reading,
    hints: Hints,
    progress: Progress,
) -> list[Performance]:
    """As `replayed`, with each audit on simulated counts of its own. Coverage means nothing."""
    judge = GuessedGold(passages.features(), accuracy)
    return _performances(passages, judge, {}, chosen, count, reading, hints, progress)


def _performances(
    passages: Passages,
    judge: oracles.Oracle,
    truths: dict[str, float],
    chosen: Sequence[Settings],
    count: int | None,
    reading: Reading,
    hints: Hints,
    progress: Progress,
) -> list[Performance]:
    features, cost = passages.features(), reading.cost(passages)

    def performance(index: int, settings: Settings) -> Performance:
        (question, frame), rows = ask(settings, passages, features, hints), []
        found = replay.replays(question, frame, judge, seeds_from(settings, count), cost)

        def runs() -> Iterator[Replay]:
            for run in followed(found, count, progress, "Replaying", index, len(chosen)):
                figures = {"recall": run.overall, **question.besides(run.evidence)}
                words = int(features.words[run.evidence.counted()].sum())
                rows.append((words, *(figures[name].covers(truths[name]) for name in truths)))
                yield run._replace(minutes=words / reading.words_per_minute)

        overall = replay.performance(runs(), settings, truths.get("recall", 0.0))
        words, *held = np.mean(rows, axis=0).tolist()
        return replace(overall, words=words, coverages=dict(zip(truths, held, strict=True)))

    return [performance(*each) for each in enumerate(chosen)]
