"""Where an audit of passages stands: precision, recall and F1, and where the rest is lost."""

from dataclasses import dataclass
from itertools import cycle, islice
from typing import Any, ClassVar

import numpy as np

from entaudit.audit.base_status import (
    WIDENED,
    BaseStatus,
    Figure,
    Tone,
    model_caveat,
    progress_of,
    verdicts_left,
)
from entaudit.audit.effort import votes_by
from entaudit.audit.next_steps import NextStep
from entaudit.audit.recall.records import PassageRecords
from entaudit.audit.recall.tally import Ratios, label_prefix, loss_path
from entaudit.sampling.questions.recall import FIGURES, Recall, counted_passages
from entaudit.sampling.standing import Standing
from entaudit.wording import Table, decimal, level, percent, plural

NAMES = {"precision": "Precision", "recall": "Recall", "f1": "F1"}
_UNKNOWN = Figure(None, None, None, None)


@dataclass(frozen=True)
class Scores:
    precision: Figure
    recall: Figure
    f1: Figure

    def cells(self, terse: bool = False) -> list[str]:
        """Each figure with its interval, unless it is exact or undefined."""
        cells = []
        for figure in (self.precision, self.recall, self.f1):
            interval = figure.interval
            if terse:
                interval = f"{decimal(figure.low, 2)}–{decimal(figure.high, 2)}"
            cell = decimal(figure.estimate)
            cells.append(f"{cell} ({interval})" if figure.margin else cell)
        return cells


@dataclass(frozen=True)
class Loss(Figure):
    """One kind's estimated share of all errors."""

    kind: str
    found: float
    """In the counted passages. An error in only one of two readings is a half."""


@dataclass(frozen=True, repr=False)
class RecallStatus(BaseStatus, Scores):
    """Its own estimate is the recall. What it counts as judged or remaining are passages."""

    noun: ClassVar[str] = "passage"

    passages: int
    unit: str
    linked: bool
    """False for a tagger, whose figures are all for mentions alone."""
    mentions: Scores
    """For finding the mention alone, whatever its concept."""
    labels: dict[str, Scores]
    loss: tuple[Loss, ...]
    words: int
    """Those read, once for each annotator."""
    words_per_minute: float
    speed_measured: bool

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"speed": self.speed}

    @property
    def speed(self) -> str:
        origin = "as measured" if self.speed_measured else "assumed until it is measured"
        return f"{self.words_per_minute:,.0f} words a minute, {origin}"

    @property
    def is_undefined(self) -> bool:
        """Whether rounds are complete, and yet hold no true mention to measure recall by."""
        return self.estimate is None and self.counted > 0

    @property
    def answer(self) -> str:
        if not self.is_undefined:
            return super().answer
        so_far = "" if self.done else " so far"
        found = "true mention that has a concept" if self.linked else "true mention"
        read = plural(self.counted, "passage")
        return f"The recall is undefined{so_far}: the annotators found no {found} in {read}."

    def _statement(self, amount: str) -> str:
        if self.linked:
            return f"the output finds and rightly links {amount} of the true mentions"
        return f"the output finds {amount} of the true mentions"

    @property
    def figure_line(self) -> str:
        return "Recall undefined." if self.is_undefined else super().figure_line

    @property
    def progress(self) -> str:
        if self.is_undefined and self.done:
            return "Stopped: with no true mention, there is no recall to estimate."
        return super().progress

    @property
    def tone(self) -> Tone:
        return Tone.OPEN if self.is_undefined and self.done else super().tone

    @property
    def exit_status(self) -> int:
        return 4 if self.is_undefined else super().exit_status

    @property
    def _next(self) -> NextStep:
        if self.is_undefined and self.done:
            return NextStep(
                "Check the labels in scope and the guidelines with the annotators. If they mark a "
                "true mention in a passage that they have read, the audit goes on."
            )
        return super()._next

    @property
    def basis(self) -> str:
        if not self.counted:
            return f"{self.judged:,} of {plural(self.passages, 'passage')} judged."
        counted = f"{self.counted:,} of the {plural(self.passages, 'passage')}"
        return f"It rests on {counted}{self._beyond}."

    @property
    def _is_census(self) -> bool:
        return self.counted == self.passages

    def score_table(self, terse: bool = False) -> Table:
        """A `terse` one fits a terminal."""
        rows: list[tuple[str, Scores]] = [("End to end" if self.linked else "All mentions", self)]
        if self.linked:
            rows.append(("Mentions alone", self.mentions))
        if len(self.labels) > 1:
            rows += self.labels.items()
        header = (f"{level(self.confidence)} intervals", *NAMES.values())
        return Table(header, [(name, *scores.cells(terse)) for name, scores in rows])

    def loss_table(self) -> Table:
        def share(value: float | None) -> str:
            return percent(value) if value else "0%"

        rows = [
            (
                *(loss.kind.replace("_", " ").capitalize(), f"{round(loss.found, 1):,g}"),
                *("–" if loss.estimate is None else share(loss.estimate), loss.bounds(share)),
            )
            for loss in self.loss
        ]
        return Table(("Error", "Found", "Share of all errors", "Interval"), rows)


class PassageTally:
    """The figures of the counted passages. They change only with a round or a revision."""

    def __init__(self, records: PassageRecords, standing: Standing) -> None:
        ratios = Ratios(records.summary.labels, records.rules)
        question = standing.evidence.question
        assert isinstance(question, Recall)
        positions, levels = counted_passages(standing.evidence)
        readings = [list(map(ratios.terms, records.pairs(p))) for p in positions.tolist()]
        self.overlooked_rejections = records.overlooked_rejections(positions.tolist())
        self._estimates = {}
        found = np.zeros(len(ratios.paths))
        if readings:
            most = max(map(len, readings))
            terms = np.array([list(islice(cycle(each), most)) for each in readings])
            self._estimates = ratios.estimates(question, terms, levels)
            found = np.sum([np.mean(each, axis=0)[:, 0] for each in readings], axis=0)
        self.overall, self.mentions = self._scores(""), self._scores("mentions.")
        self.labels = {name: self._scores(label_prefix(name)) for name in records.summary.labels}
        self.loss = tuple(
            Loss(
                **vars(self._figure(loss_path(kind))),
                kind=str(kind),
                found=float(found[ratios.paths.index(loss_path(kind))]),
            )
            for kind in ratios.losses
        )

    def _scores(self, prefix: str) -> Scores:
        return Scores(**{name: self._figure(prefix + name) for name in FIGURES})

    def _figure(self, path: str) -> Figure:
        return Figure.of_known(self._estimates.get(path)) or _UNKNOWN


def recall_status(records: PassageRecords, standing: Standing, tally: PassageTally) -> RecallStatus:
    log, summary, tuning = records.log, records.summary, records.settings.tuning
    votes = [v for name in log.annotators() for v in votes_by(log, name) if not v.by_model]
    words = [passage.words for passage in records.sampled.bare(vote.position for vote in votes)]
    timed = [(v.seconds, n) for v, n in zip(votes, words, strict=True) if v.seconds is not None]
    logged, read = sum(seconds for seconds, _ in timed) / 60, sum(n for _, n in timed)
    measured = len(timed) >= tuning.fewest_times and logged > 0 and read > 0
    speed = read / logged if measured else records.reading.words_per_minute
    modelled = (sum(words) - read) / speed
    coming = records.sampled.bare([*standing.awaiting.tolist(), *standing.ahead.tolist()])
    length = sum(passage.words for passage in coming) / max(len(coming), 1)
    caveats = [records.settings.caveat, summary.caveat, model_caveat(records, standing)]
    # Whatever the recall, an earlier release gave the other figures narrower bounds.
    if standing.uncorrected and 0 < len(standing.used) < summary.passages:
        caveats.append(WIDENED)
    if tally.overlooked_rejections:
        caveats.append(
            f"The figures flatter the corpus on {plural(tally.overlooked_rejections, 'link')} "
            "ruled wrong with no concept in its place, or with one that shares an id. The release "
            "that created this audit did not count such a link as an error, and the audit keeps "
            "its figures. To count them, create it again and import this one's export."
        )
    progress = progress_of(records, standing)
    if tally.overall.recall.estimate is None:
        progress |= vars(_UNKNOWN)
    return RecallStatus(
        **progress,
        **vars(tally.overall),
        minutes_spent=logged + modelled,
        minutes_modelled=modelled,
        minutes_left=verdicts_left(records, standing) * length / speed,
        caveat=" ".join(filter(None, caveats)) or None,
        passages=summary.passages,
        unit=str(summary.unit),
        linked=records.linked,
        mentions=tally.mentions,
        labels=tally.labels,
        loss=tally.loss,
        words=sum(words),
        words_per_minute=speed,
        speed_measured=measured,
    )
