"""What `simulate` and `plan` share: read a corpus as `new` does, and replay audits of it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from entaudit.audit.asking import Asker
from entaudit.audit.corpus_names import name_from_corpus
from entaudit.audit.frame import frame_of
from entaudit.audit.freezing import freeze
from entaudit.audit.hinting import Hinter
from entaudit.concepts.build import build_catalogue
from entaudit.corpus.source import PathLike, Source
from entaudit.errors import UsageError
from entaudit.files.writing import scratch
from entaudit.hints.spec import Hints
from entaudit.progress import Progress
from entaudit.sampling import replay
from entaudit.sampling.choices import Design
from entaudit.sampling.cost import Cost
from entaudit.sampling.frame import Frame, Ints, Numbers
from entaudit.sampling.oracles import Oracle
from entaudit.sampling.questions import Question
from entaudit.sampling.questions.cut_off import CutOffPoint
from entaudit.sampling.questions.hinted import Hinted
from entaudit.sampling.replay import Performance, Replay
from entaudit.sampling.settings import Settings

MOST_REPLAYS = 1_000_000
_FOR_A_FORECAST = 200


@contextmanager
def asker_of(
    source: Source | PathLike,
    versus: Source | PathLike | None,
    hints: Hints,
    guidelines: str,
    progress: Progress,
) -> Iterator[Asker]:
    source = source if isinstance(source, Source) else Source([source])
    with scratch() as folder:
        concepts = [Path(path) for path in source.concepts]
        catalogue = build_catalogue(concepts, folder / "concepts.sqlite", source.encoding, progress)
        read, comparison = freeze(replace(source, concepts=()), versus, folder, catalogue, progress)
        name_from_corpus(catalogue, read, comparison, progress)
        frame = frame_of(read)
        hinter = Hinter(read, frame, catalogue, hints, guidelines, source.encoding, progress)
        yield Asker(hinter, comparison)


def replayed(
    asker: Asker,
    judge: Oracle,
    truth: float,
    chosen: Sequence[Settings],
    count: int | None,
    cost: Cost,
    accuracy_from: Callable[[CutOffPoint], float] | None = None,
) -> list[tuple[Settings, Performance]]:
    """For each of the `chosen`: the settings that an audit would store, and how they did.

    Without a `count`, there are as many replays as a forecast needs.
    """
    hinter, results = asker.hinter, []
    known, judge = hinter.known_positions, _heeding(judge, hinter)

    def runs(index: int, question: Question, frame: Frame) -> Iterator[Replay]:
        settings = question.settings
        pooled = isinstance(question, Hinted) and question.pool + len(known) < frame.links
        asked = (lambda seed: asker.ask(settings, seed).question) if pooled else question
        found = replay.replays(asked, frame, judge, seeds_from(settings, count), cost, (), known)
        step = f"Replaying {question.design}"
        return followed(found, count, hinter.progress, step, index, len(chosen))

    for index, settings in enumerate(chosen):
        question, frame, *_ = asker.ask(settings, settings.seed)
        found = replay.performance(runs(index, question, frame), settings, truth, accuracy_from)
        results.append((question.settings, found))
    return results


def seeds_from(settings: Settings, count: int | None) -> Iterator[int]:
    return ((settings.seed + later) % 2**63 for later in range(count or _FOR_A_FORECAST))


def followed(
    runs: Iterator[Replay], count: int | None, progress: Progress, step: str, index: int, sets: int
) -> Iterator[Replay]:
    """Show the progress of the set of replays with this index."""
    most = count or _FOR_A_FORECAST
    for done, run in enumerate(runs if count else replay.until_steady(runs)):
        if done % 10 == 0:
            progress(step, index * most + done, sets * most)
        yield run


def with_per_cluster(
    designs: Sequence[Design | str], per_cluster: int | None
) -> list[tuple[str, int | None]]:
    """Give the limit to the designs that take one. If none does, let `Settings` say so."""
    names = [designs] if isinstance(designs, str) else designs
    unique = list(dict.fromkeys(Settings(name).design for name in names))
    if not unique:
        raise UsageError("name at least one design")
    takers = [design for design in unique if Settings(design).per_cluster] or unique
    return [(design, per_cluster if design in takers else None) for design in unique]


def check_replays(replays: int | None) -> None:
    if replays is not None and not 1 <= replays <= MOST_REPLAYS:
        raise UsageError(f"`replays` must be from 1 to {MOST_REPLAYS:,}, not {replays}")


def _heeding(judge: Oracle, hinter: Hinter) -> Oracle:
    """As in a live audit, a known verdict stands, right or wrong."""
    known, verdicts = hinter.known_positions, hinter.known.verdicts
    correct = np.array([verdicts[position] == "correct" for position in known.tolist()])

    def heeding(seed: int, position: Ints) -> Numbers:
        row = known.searchsorted(position).clip(max=len(known) - 1)
        return np.where(known[row] == position, correct[row], judge(seed, position))

    return heeding if len(known) else judge
