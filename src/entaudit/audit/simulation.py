"""Replay whole audits against known verdicts, to see what they cost and how often they hold."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from entaudit.audit.asking import HintsOf, check_settings
from entaudit.audit.combinations import check_columns, check_simulation
from entaudit.audit.freezing import other_output
from entaudit.audit.hinting import Hinter
from entaudit.audit.recall import asking as passages
from entaudit.audit.recall import replaying
from entaudit.audit.recall.asking import Reading
from entaudit.audit.replaying import asker_of, check_replays, replayed, with_per_cluster
from entaudit.corpus.snapshot.folder import Snapshot
from entaudit.corpus.source import Corpus, PathLike, Source, source_of
from entaudit.corpus.verdict_words import CORRECT, TOO_GENERAL, WRONG, read_verdict
from entaudit.errors import EntauditError, UsageError
from entaudit.files.data_frames import TableLike
from entaudit.files.table_reader import column_name
from entaudit.hints.columns import weights_in
from entaudit.hints.spec import Hints
from entaudit.progress import Progress, silent
from entaudit.sampling import oracles
from entaudit.sampling.choices import Design, Interval
from entaudit.sampling.cost import PAPER_COST, Cost
from entaudit.sampling.frame import Floats, Ints, Numbers
from entaudit.sampling.levels import Hint
from entaudit.sampling.questions.cut_off import CutOffPoint
from entaudit.sampling.questions.hinted import takes_hints
from entaudit.sampling.replay import Performance
from entaudit.sampling.settings import Settings
from entaudit.scoring.gold import gold_in_passages
from entaudit.wording import target

_NAMES_ONLY = Hints()
_TRUTHS: dict[str | None, int] = {CORRECT: 1, WRONG: 0, TOO_GENERAL: 0}


@dataclass(frozen=True)
class Simulation:
    """How each design did on a corpus on which the true value of the `measure` is `truth`."""

    truth: float
    links: int
    confidence: float
    margin: float | None
    hours: float | None
    cost: Cost
    designs: list[Performance]
    measure: str = "accuracy"
    at_least: float | None = None
    best_kept: float | None = None
    """The share of the links that the best cut-off keeps."""
    truths: dict[str, float] | None = None
    """Precision, recall and F1, where passages are judged."""
    words_per_minute: float | None = None
    uncompared: int = 0
    """The links of which the known gold says nothing or, where passages are judged, the gold
    mentions of another vocabulary."""

    @property
    def stop(self) -> str:
        if self.best_kept is not None:
            return f"a cut-off for {self.at_least:g}"
        limit = target(self.margin, self.hours)
        return limit if self.at_least is None else f"a decision on {self.at_least:g} or {limit}"

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def simulate(
    source: Corpus,
    truth: str | None = None,
    designs: Sequence[Design | str] = (Design.SPREAD,),
    *,
    replays: int = 1000,
    interval: Interval | str | None = None,
    margin: float | None = None,
    confidence: float = 0.95,
    per_cluster: int | None = None,
    seed: int = 42,
    hours: float | None = None,
    versus: Source | TableLike | None = None,
    at_least: float | None = None,
    weight: str | None = None,
    cut_off: str | None = None,
    links: int | None = None,
    recall: Reading | bool = False,
    gold: Corpus | None = None,
    hints: Hints = _NAMES_ONLY,
    guidelines: str = "",
    cost: Cost = PAPER_COST,
    progress: Progress = silent,
) -> Simulation:
    """Replay whole audits against the verdicts in the column `truth`, which `versus` has too.
    With `recall`, they are replayed against the corpus `gold`.

    Replay number i is the audit that the seed `seed + i` gives, counting from 0.
    """
    check_replays(replays)
    source, versus = source_of(source), other_output(versus)
    asked: Any = {"at_least": at_least, "weight": weight, "cut_off": cut_off, "links": links}
    chosen = [
        Settings(design, interval, margin, confidence, count, seed, hours, **asked)
        for design, count in with_per_cluster(designs, per_cluster)
    ]
    check_columns(source, versus)
    check_simulation(
        source,
        chosen,
        recall=bool(recall),
        compared=versus is not None,
        hints=hints,
        guidelines=guidelines,
        cost=cost,
    )
    if recall:
        for settings in chosen:
            passages.check_settings(settings, hints, versus=versus, truth=truth)
        return _of_recall(
            source, gold, chosen[0], replays, Reading.of(recall), hints, cost, progress
        )
    if truth is None or gold is not None:
        raise UsageError("give `truth`, the column of known verdicts, or else `recall` and `gold`")
    check_settings(max(chosen, key=takes_hints), hints, versus is not None)
    if column_name(truth, [truth]) in {column_name(c, [truth]) for c in hints.column_names}:
        raise UsageError(f"the column {truth!r} holds the verdicts, so it cannot be a hint")
    with asker_of(source, versus, hints, guidelines, progress) as asker:
        snapshot, comparison = asker.hinter.snapshot, asker.comparison
        correct, measure = truth_in(snapshot, truth), "weighted accuracy" if weight else "accuracy"
        true = float(np.average(correct, weights=weights_in(snapshot, weight) if weight else None))
        accuracy_from = best = None
        if cut_off and at_least:
            accuracy_from, best = _kept_by(asker.scores(cut_off), correct, at_least)
        if comparison:
            theirs = truth_in(comparison.theirs, truth, f"{comparison.sides.theirs}: ")
            # Their link p has the position -1 - p.
            true, correct = true - float(theirs.mean()), np.append(correct, theirs[::-1])
            measure = "difference"
        elif not weight and at_least is None:
            asker.hints_of = _worked_out_once()
        found = replayed(asker, oracles.known(correct), true, chosen, replays, cost, accuracy_from)
    settings, results = found[0][0], [performance for _, performance in found]
    target = None if settings.hours or cut_off else settings.margin
    return Simulation(
        truth=true,
        links=snapshot.summary.links,
        confidence=confidence,
        margin=target,
        hours=settings.hours,
        cost=cost,
        designs=results,
        measure=measure,
        at_least=at_least,
        best_kept=best,
        uncompared=len(asker.hinter.known.uncompared),
    )


def _of_recall(
    source: Source | PathLike,
    gold: Corpus | None,
    settings: Settings,
    replays: int,
    reading: Reading,
    hints: Hints,
    cost: Cost,
    progress: Progress,
) -> Simulation:
    if gold is None:
        raise UsageError("a replay of `recall` needs `gold`: the true mentions of the documents")
    with replaying.passages_of(source, reading, progress) as read:
        truth = gold_in_passages(read, gold, progress, read.catalogue)
        counts = replaying.true_counts(read, truth, progress)
        if "recall" not in (truths := replaying.true_figures(counts)):
            raise UsageError("`gold` has no mention in these passages, so recall is undefined")
        found = replaying.replayed(read, counts, [settings], replays, reading, hints, progress)
    return Simulation(
        truth=truths["recall"],
        links=read.summary.mentions,
        confidence=settings.confidence,
        margin=None if settings.hours else settings.margin,
        hours=settings.hours,
        cost=cost,
        designs=found,
        measure="recall",
        truths=truths,
        words_per_minute=reading.words_per_minute,
        uncompared=truth.uncompared,
    )


def truth_in(snapshot: Snapshot, column: str, whose: str = "") -> Numbers:
    """Each link's known outcome, 1 or 0, by position."""
    try:
        cells = snapshot.column(column)
    except EntauditError as error:
        raise EntauditError(f"{whose}{error}") from None
    meanings = {cell: _outcome(cell) for cell in set(cells)}
    if None in meanings.values():
        unknown = [position for position, cell in enumerate(cells) if meanings[cell] is None]
        (link,), cell = snapshot.links(unknown[:1]), cells[unknown[0]]
        found = repr(cell[:50]) if cell.strip() else "nothing"
        others = f", and {len(unknown) - 1:,} more links are no better" if len(unknown) > 1 else ""
        raise EntauditError(
            f"{whose}link {link.link_id} ({link.mention[:50]!r}) has {found} in the column "
            f"{column!r}{others}. A replay needs every link's verdict: 1 or 0, true or false, "
            "yes or no, or correct, wrong or too_general."
        )
    return np.array([meanings[cell] for cell in cells], dtype=np.int8)


def _outcome(cell: str) -> int | None:
    """1 for a correct link and 0 for an incorrect one. None if the cell does not say."""
    try:
        return _TRUTHS.get(read_verdict(cell))
    except EntauditError:
        return None


def _worked_out_once() -> HintsOf:
    """Each seed has its own pool, so the hints are needed for every link."""
    found: list[tuple[Ints, Mapping[str, Hint]]] = []

    def of_pool(hinter: Hinter, pool: Ints) -> dict[str, Hint]:
        if not found:
            everything = np.setdiff1d(np.arange(hinter.frame.links), hinter.known_positions)
            found.append((everything, hinter.values(everything)))
        everything, hints = found[0]
        rows = everything.searchsorted(pool)
        return {name: Hint(hint.values[rows], hint.ordered) for name, hint in hints.items()}

    return of_pool


def _kept_by(
    scores: Floats, correct: Numbers, promise: float
) -> tuple[Callable[[CutOffPoint], float], float]:
    """The accuracy of what a cut-off keeps, and the largest share that keeps the promise."""
    scored = ~np.isnan(scores)
    levels, level = np.unique(scores[scored], return_inverse=True)
    links, right = np.bincount(level), np.bincount(level, correct[scored])
    below, above = links.cumsum(), links[::-1].cumsum()[::-1]
    accuracy_below, accuracy_above = right.cumsum() / below, right[::-1].cumsum()[::-1] / above

    def accuracy_of(point: CutOffPoint) -> float:
        accuracy = accuracy_below if point.lower_is_better else accuracy_above
        return float(accuracy[levels.searchsorted(point.score)])

    enough = np.append(accuracy_below, accuracy_above) >= promise - 1e-12
    return accuracy_of, float(np.append(below, above)[enough].max(initial=0) / len(scores))
