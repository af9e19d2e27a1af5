"""A corpus's hints and known verdicts, for live audits and replays alike."""

import math
import os
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from entaudit.audit.frame import frame_of
from entaudit.concepts.catalogue import Catalogue
from entaudit.corpus.discover import discover
from entaudit.corpus.identity import Identity
from entaudit.corpus.snapshot.folder import Snapshot
from entaudit.corpus.snapshot.sameness import identity_of
from entaudit.files.table_reader import column_name
from entaudit.hints.columns import column_hint, hint_column
from entaudit.hints.judge import judge_hint
from entaudit.hints.known import merged, read_known
from entaudit.hints.names import name_hint
from entaudit.hints.second import agreement_hint
from entaudit.hints.spec import Hints
from entaudit.progress import Progress
from entaudit.sampling.frame import Frame, Ints
from entaudit.sampling.levels import Hint, packed
from entaudit.sampling.questions.hinted import draw_pool
from entaudit.sampling.settings import Settings
from entaudit.sampling.sizing import worst_size

LARGEST_POOL = 200_000
"""Hints are worked out for all of a corpus up to this size, and for a random pool beyond it."""
SMALLEST_JUDGED_POOL = 2_000
POOL_MULTIPLE = 5
"""A pool has at least so many times the links that the margin needs in the worst case."""


def pool_size(hints: Hints, settings: Settings) -> int:
    return max(least_pool(settings), SMALLEST_JUDGED_POOL if hints.judge else LARGEST_POOL)


def least_pool(settings: Settings) -> int:
    needed = POOL_MULTIPLE * math.ceil(worst_size(settings.margin, settings.confidence))
    if settings.hours is not None:
        needed = POOL_MULTIPLE * math.ceil(3600 * settings.hours / settings.tuning.seconds_per_link)
    return max(needed, POOL_MULTIPLE * (settings.links or 0))


@dataclass
class Hinter:
    snapshot: Snapshot
    frame: Frame
    catalogue: Catalogue
    hints: Hints
    guidelines: str
    encoding: str
    progress: Progress

    def __post_init__(self) -> None:
        # Not every question works its hints out, and a mistyped one must not pass in silence.
        for name in self.hints.column_names:
            hint_column(self.snapshot, name)
        for other in self.hints.others:
            discover(other)
        files = [
            read_known(self.snapshot, path, self.encoding, self.progress, self._identity)
            for path in self.hints.known_files
        ]
        self.known = merged(files, self._identity) if files else merged([])
        self.known_positions: Ints = np.array(sorted(self.known.verdicts), dtype=np.int64)

    @cached_property
    def _identity(self) -> Identity:
        return identity_of([self.snapshot], self.catalogue)

    def pool(self, settings: Settings, seed: int) -> Ints:
        return draw_pool(self.frame, self.known_positions, pool_size(self.hints, settings), seed)

    def values(self, pool: Ints) -> dict[str, Hint]:
        """Each hint, under the name that a report gives it. The dearest comes last."""
        hints, snapshot, found = self.hints, self.snapshot, {}
        if not len(pool):
            return {}
        self.progress("Working out the hints", 0, None)
        for name in hints.column_names:
            found[f"the column {name}"] = column_hint(snapshot, name, pool)
        for other in hints.others:
            name = f"agreement with {', '.join(Path(str(path)).name for path in other.paths)}"
            found[name + "′" * (name in found)] = agreement_hint(
                snapshot, other, pool, self.progress, self._identity
            )
        if hints.names and (names := name_hint(snapshot, self.catalogue, pool)):
            found["the match of mention and concept name"] = names
        if hints.judge:
            found[f"the model {hints.judge.describe()}"] = judge_hint(
                snapshot.links(pool),
                self.catalogue,
                hints.judge,
                guidelines=self.guidelines,
                cache=_answers(),
                progress=self.progress,
                announce=hints.announce,
            )
        return found

    def without_model(self) -> "Hinter":
        """With the hints that cost no request."""
        other = copy(self)
        other.hints = replace(self.hints, judge=None)
        return other

    def of_other(self, theirs: Snapshot) -> "Hinter":
        """For the output that the corpus is compared with, which may lack its columns."""
        columns = theirs.summary.columns
        own = [name for name in self.hints.column_names if column_name(name, columns) in columns]
        hints = replace(self.hints, columns=own, known=())
        return replace(self, snapshot=theirs, frame=frame_of(theirs), hints=hints)


def frozen(pool: Ints, hints: Mapping[str, Hint]) -> dict[str, Any]:
    """As they are stored, so that a report can say what they were worth."""
    values = {
        name: {"values": packed(hint.values, "<f4"), "ordered": hint.ordered}
        for name, hint in hints.items()
    }
    return {"steps": packed(np.diff(pool, prepend=0), "<i8"), "hints": values}


def _answers() -> Path:
    """Where a model's answers are kept, so that no rerun and no other audit asks again."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "entaudit")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder / "judge.sqlite"
