"""From a corpus, its settings and its hints to a question, for audits and replays alike."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from entaudit.audit.comparison import Comparison
from entaudit.audit.hinting import Hinter, pool_size
from entaudit.audit.tries import tries_in
from entaudit.errors import UsageError
from entaudit.hints.columns import scores_in, weights_in
from entaudit.hints.spec import Hints
from entaudit.sampling.frame import Floats, Frame, Ints, Totals
from entaudit.sampling.levels import MOST_LEVELS, Hint, contrast, levels_of
from entaudit.sampling.questions import Question
from entaudit.sampling.questions.cut_off import by_score
from entaudit.sampling.questions.difference import Difference, SpanKind, extremes
from entaudit.sampling.questions.hinted import Hinted, scaled, takes_hints, with_hints
from entaudit.sampling.questions.pool_threshold import PoolThreshold
from entaudit.sampling.questions.weighted import Weighted, known_units
from entaudit.sampling.settings import Settings
from entaudit.sampling.units import UnitFrame, Units, UnitTotals, link_units

HintsOf = Callable[[Hinter, Ints], Mapping[str, Hint]]
"""Gives each hint's values at some positions of a corpus."""


class Asked(NamedTuple):
    question: Question
    frame: Frame
    hints: Mapping[str, Hint]
    """Those in use."""
    pool: Ints | None = None
    """The links that they are about, if their levels are the question's parts."""


def check_settings(settings: Settings, hints: Hints, compared: bool) -> None:
    """Refuse what makes no sense before the corpus is read."""
    if compared:
        settings.for_comparison(1)
    elif settings.at_least is not None and settings.at_least <= 0:
        raise UsageError(
            f"an accuracy is always at least {settings.at_least:g}; `at_least` takes such a value "
            "only for a difference, with `versus`"
        )
    if hints.asked_for and settings.cut_off:
        raise UsageError("`cut_off` draws links by its own column, so it takes no hints")
    if hints.asked_for and not takes_hints(settings):
        raise UsageError(
            "hints need the `design` spread, with any `interval` but wald and betting; "
            f"not {settings.design} with {settings.interval}"
        )


@dataclass
class Asker:
    hinter: Hinter
    comparison: Comparison | None = None
    hints_of: HintsOf = Hinter.values
    earlier_tries: int = 0
    """The searches for a cut-off among the same links that end with an earlier audit."""

    def __post_init__(self) -> None:
        self._scores: dict[str, Floats] = {}

    def scores(self, column: str) -> Floats:
        if column not in self._scores:
            self._scores[column] = scores_in(self.hinter.snapshot, column)
        return self._scores[column]

    @cached_property
    def _whole(self) -> Totals | None:
        """The corpus's totals, if the snapshot holds only a pool of it."""
        corpus = self.hinter.snapshot.summary.whole
        if not (corpus and corpus.pool):
            return None
        return scaled(self.hinter.frame.totals, [stratum.links for stratum in corpus.strata])

    @cached_property
    def _attempt(self) -> int:
        """Which search for a cut-off among these links this is, counting from 1."""
        hinter = self.hinter
        tries = [
            tries_in(Path(path), hinter.snapshot.summary, hinter.encoding)
            for path in hinter.hints.known_files
        ]
        return 1 + max([self.earlier_tries, *tries])

    @property
    def totals(self) -> Totals:
        return self._whole or self.hinter.frame.totals

    def ask(self, settings: Settings, seed: int) -> Asked:
        """Build the question and the frame for these settings. Only a pool depends on the seed."""
        hinter, frame, whole = self.hinter, self.hinter.frame, self._whole
        known = hinter.known_positions
        if self.comparison:
            return self._difference(settings, self.comparison)
        if settings.cut_off:
            scores, pool = self.scores(settings.cut_off), hinter.pool(settings, seed)
            search = by_score(settings, frame, scores, pool, known, whole, self._attempt)
            return Asked(search, frame, {})
        if whole and settings.at_least is not None:
            links = list(frame.totals.padded(len(whole.links)).links)
            return Asked(PoolThreshold(settings, whole, links), frame, {})
        if settings.weight or settings.at_least is not None:
            return self._weighted(settings)
        pool = hinter.pool(settings, seed)
        hints = self.hints_of(hinter, pool) if takes_hints(settings) else {}
        question = with_hints(settings, frame, pool, [*hints.values()], known, whole)
        return (
            Asked(question, frame, hints, pool)
            if isinstance(question, Hinted)
            else Asked(question, frame, {})
        )

    def _weighted(self, settings: Settings) -> Asked:
        frame, totals = self.hinter.frame, self.hinter.frame.totals
        weights = weights_in(self.hinter.snapshot, settings.weight) if settings.weight else None
        hints, levels = {}, None
        if self._can_hint(settings, frame.links):
            hints = dict(self.hints_of(self.hinter, np.arange(frame.links)))
            groups = np.arange(len(frame.sizes)).repeat(frame.sizes)
            levels = levels_of([*hints.values()], groups)[0]
        if levels is None or not levels.any():
            hints, levels = {}, None
        if weights is None and levels is None:
            return Asked(
                Weighted(settings, totals, UnitTotals.of_links(totals)._asdict()), frame, {}
            )
        units, strata = link_units(frame, weights, levels), len(totals.links)
        # A plain threshold takes known verdicts as a limit to what is possible.
        known, positions = None, self.hinter.known_positions
        positions = positions[units.mass[positions] > 0]
        # If all are known, nothing would be left to draw. The census then gives the answer.
        if weights is not None and 0 < len(positions) < np.count_nonzero(units.mass):
            known, units = known_units(units, positions, strata), units.without(positions)
        question = Weighted(settings, totals, units.totals(strata)._asdict(), known)
        return Asked(question, UnitFrame(frame, units), hints)

    def _difference(self, settings: Settings, comparison: Comparison) -> Asked:
        least, most = extremes(np.sum(comparison.spans, axis=0).tolist())
        settings, frame = settings.for_comparison(most - least), self.hinter.frame
        units, hints = comparison.units, dict[str, Hint]()
        if self._can_hint(settings, comparison.sides.differing):
            units, hints = self._levelled
        totals = units.totals(len(comparison.spans))._asdict()
        question = Difference(settings, frame.totals, totals, comparison.spans)
        return Asked(question, UnitFrame(frame, units), hints)

    def _can_hint(self, settings: Settings, units: int) -> bool:
        """A prediction's mean must be known over all units, so a random pool of them is no use."""
        return takes_hints(settings) and 0 < units <= pool_size(self.hinter.hints, settings)

    @cached_property
    def _levelled(self) -> tuple[Units, dict[str, Hint]]:
        """The spans that differ, sorted by how much better our link looks than theirs."""
        assert self.comparison
        units = self.comparison.units
        kinds = units.level // MOST_LEVELS
        differ = np.flatnonzero(kinds != SpanKind.SHARED)
        ours, theirs = units.position[differ], -1 - np.minimum(units.position, units.rival)[differ]
        our_hints = self.hints_of(self.hinter, ours[ours >= 0])
        their_pool = np.unique(theirs[theirs >= 0])
        their_hints = self.hints_of(self.hinter.of_other(self.comparison.theirs), their_pool)
        rows = np.where(ours >= 0, (ours >= 0).cumsum() - 1, -1)
        their_rows = np.where(theirs >= 0, their_pool.searchsorted(theirs), -1)
        hints = {
            name: contrast(our_hints.get(name), rows, their_hints.get(name), their_rows)
            for name in {**our_hints, **their_hints}
        }
        level = units.level.copy()
        for kind in np.unique(kinds[differ]):
            own = kinds[differ] == kind
            some = [Hint(hint.values[own], hint.ordered) for hint in hints.values()]
            level[differ[own]] += levels_of(some, units.group[differ[own]])[0].astype(np.int8)
        if (level == units.level).all():
            return units, {}
        group = np.unique(units.group * MOST_LEVELS + level % MOST_LEVELS, return_inverse=True)[1]
        return replace(units, level=level, group=group), hints
