"""A grid with its data read, and the folder that keeps its finished runs."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cache, cached_property
from pathlib import Path

from entaudit.errors import InputError, UsageError
from entaudit.files.writing import digest, staged
from entaudit.ner.cost import TaggingCost, Timesheet, read_times
from entaudit.ner.curve.grid import Grid, Predictions, Run
from entaudit.ner.curve.jobs import Job, Outcome, family, source_digest, split_for, uses_triggers
from entaudit.ner.curve.results import Curve, Result, read_result, write_json
from entaudit.ner.curve.variants import ACTIVE, PAID
from entaudit.ner.reading import read_sentences
from entaudit.ner.scoring import Score, score_predictions, score_tags
from entaudit.ner.sentences import Sentence, fits_columns, write_sentences
from entaudit.ner.split import Split, make_split, trigger_part
from entaudit.ner.triggers import attach_triggers
from entaudit.ner.vectors import Vectors, read_vectors
from entaudit.progress import Progress, silent

RECIPE = 1
"""Part of every key. Raise it when a change to the code changes what a run gives."""
ENCODER_RECIPE = 2
"""The same, for the runs with an encoder alone."""


class Experiment:
    def __init__(self, grid: Grid, folder: Path, progress: Progress = silent) -> None:
        self.grid, self.folder, self.progress = grid, folder, progress
        self.runs = list(dict.fromkeys(grid.runs))
        self.train, self.dev, self.test = (
            read_sentences(path, reading=grid.reading) for path in (grid.train, grid.dev, grid.test)
        )
        if grid.triggers:
            self.train = attach_triggers(self.train, grid.triggers)
        needy = [run.model for run in self.runs if uses_triggers(run.variant)]
        if needy and not grid.triggers:
            raise UsageError(f"{needy[0]} needs triggers; give their file with `triggers`")
        self.timesheet = Timesheet(grid.cost or TaggingCost())
        if grid.times:
            self.timesheet = Timesheet.measured(read_times(grid.times), self.train + self.dev)
        self._part = trigger_part(self.train)
        self._encoder_digest = cache(_encoder_digest)
        self.keys = self._keys()

    def unfinished(self) -> list[tuple[Run, ...]]:
        """The unfinished runs, grouped by the training that they share."""
        groups: dict[object, list[Run]] = defaultdict(list)
        for run in self.runs:
            if not self._record(run).exists():
                groups[family(run)].append(run)
        return [tuple(runs) for runs in groups.values()]

    def job(self, runs: tuple[Run, ...], device: str = "cpu") -> Job:
        features = None
        if encoder := runs[0].variant.encoder or self.grid.encoder:
            name = f"features-{self._encoder_digest(encoder)[:16]}.sqlite"
            features = self.folder.resolve() / name
        data = self.train, self.dev, [sentence.tokens for sentence in self.test]
        knowledge = self._vectors, encoder, features
        return Job(runs, *data, self.grid.settings, *knowledge, device, self.timesheet.cost)

    def keep(self, outcome: Outcome) -> None:
        """Score a run, and store it. Its record comes last, and marks it as finished."""
        run = outcome.run
        tagged = [Sentence(s.tokens, tags) for s, tags in zip(self.test, outcome.tags, strict=True)]
        extension = ".txt" if all(map(fits_columns, tagged)) else ".jsonl"
        write_sentences(self._record(run).with_suffix(extension), tagged, force=True)
        if outcome.chosen is not None:
            with staged(self._chosen(run)) as draft:
                draft.write_text("".join(f"{index + 1}\n" for index in outcome.chosen))
        score = score_tags([sentence.tags for sentence in self.test], outcome.tags)
        result = self._result(outcome, score, uses_triggers(run.variant), self.keys[run])
        write_json(self._record(run), result)

    def score_brought(self, brought: Predictions) -> Result:
        grid = self.grid
        score = score_predictions(brought.path, self.test, str(grid.test), reading=grid.reading)
        return self._result(Outcome(brought.run, []), score, brought.uses_triggers, key="")

    def curve(self, brought: Sequence[Result] = ()) -> Curve:
        grid = self.grid
        # Labour is worked out afresh, since a run outlasts a change of costs.
        results = [
            self._with_labour(result)
            for result in (*(read_result(self._record(run)) for run in self.runs), *brought)
        ]
        dev = make_split(self.train, self.dev, dev_sentences=grid.settings.dev_sentences).dev
        return Curve(
            title=grid.title or grid.train.resolve().parent.name,
            train_sentences=len(self.train),
            trigger_sentences=len(self._part),
            dev_sentences=len(dev),
            test_sentences=len(self.test),
            vectors=grid.vectors.name if grid.vectors else None,
            encoder=grid.encoder,
            settings=asdict(grid.settings),
            runs=sorted(results, key=lambda result: (result.model, result.fraction, result.seed)),
            cost=asdict(self.timesheet.cost),
            cost_source="logged" if grid.times else "stated" if grid.cost else "assumed",
            timed_sentences=len(self.timesheet.logged),
            timed_triggers=self.timesheet.has_timed_triggers,
            dev_hours=self.timesheet.labour(dev).hours,
        )

    def _split(self, run: Run) -> Split:
        order = None
        if ACTIVE in run.variant and run in self.keys:
            try:
                order = [int(line) - 1 for line in self._chosen(run).read_text().split()]
            except (OSError, ValueError):
                problem = f"is missing or damaged; delete {self._record(run).name} to run it again"
                raise InputError(self._chosen(run), problem) from None
        return split_for(run, self.train, self.dev, self.grid.settings, order)

    def _with_labour(self, result: Result) -> Result:
        split = self._split(run := Run(result.model, result.fraction, result.seed))
        paid = split.dev if PAID in run.variant else []
        explained: list[Sentence] = []
        plain = split.labelled
        if result.uses_triggers:
            part = {self.train[index].tokens for index in self._part or range(len(self.train))}
            plain = []
            for sentence in split.labelled:
                searched = self.timesheet.was_searched(sentence, sentence.tokens in part)
                (explained if searched else plain).append(sentence)
        labour = self.timesheet.labour(plain + paid, explained)
        return replace(result, **asdict(labour), paid_dev=len(paid))

    def _result(self, outcome: Outcome, score: Score, triggers: bool, key: str) -> Result:
        labelled = self._split(outcome.run).labelled
        low, high = score.interval()
        return Result(
            **asdict(outcome.run),
            sentences=len(labelled),
            uses_triggers=triggers,
            with_triggers=sum(bool(s.triggers) for s in labelled) if triggers else 0,
            precision=score.precision,
            recall=score.recall,
            f1=score.f1,
            low=low,
            high=high,
            dev_f1=outcome.dev_f1,
            epochs=outcome.epochs,
            updates=outcome.updates,
            seconds=outcome.seconds and round(outcome.seconds, 1),
            key=key,
        )

    def _chosen(self, run: Run) -> Path:
        return self._record(run).with_suffix(".chosen")

    def _record(self, run: Run) -> Path:
        return self.folder / "runs" / f"{self.keys[run]}.json"

    def _keys(self) -> dict[Run, str]:
        """Keys follow the content of the data, so files may move but not change."""
        parts = (self.train, self.dev, self.test)
        data = _digest([[(s.tokens, s.tags) for s in part] for part in parts])
        triggers = _digest([[(t.positions, t.type) for t in s.triggers] for s in self.train])
        vectors = digest(self.grid.vectors) if self.grid.vectors else None
        sources, keys = cache(source_digest), {}
        for run in self.runs:
            variant, cost = run.variant, self.timesheet.cost
            encoder = self._encoder_digest(variant.encoder or self.grid.encoder)
            common = [RECIPE, data, triggers, vectors, encoder, asdict(self.grid.settings)]
            own: object = None if variant.is_built_in else sources(variant.base)
            if ACTIVE in variant:
                own = cost.sentence, cost.token, cost.mention
            keys[run] = _digest([common, asdict(run), own])[:20]
        return keys

    @cached_property
    def _vectors(self) -> Vectors | None:
        """Only the rows that these sentences can look up, since every job carries a copy."""
        if not self.grid.vectors:
            return None
        words = {token for s in (*self.train, *self.dev, *self.test) for token in s.tokens}
        return read_vectors(self.grid.vectors, self.progress).only(words)


def _encoder_digest(name: str | None) -> str:
    if name and Path(name).is_dir():
        files = [digest(path) for path in sorted(Path(name).iterdir()) if path.is_file()]
        return _digest([ENCODER_RECIPE, files])
    return _digest(name and [ENCODER_RECIPE, name])


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
