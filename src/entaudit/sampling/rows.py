"""The stored sample: one row per drawn link."""

from dataclasses import dataclass

import numpy as np

from entaudit.sampling.frame import Flags, Ints

PENDING, INCORRECT, CORRECT, UNDECIDED = -1, 0, 1, 2
"""A drawn link's outcome. UNDECIDED is `unsure`, or a tie between annotators."""


@dataclass(frozen=True, eq=False)
class Draws:
    """Equal-length integer arrays. A link has a row for each time that it was drawn."""

    position: Ints
    stratum: Ints
    cluster: Ints
    turn: Ints
    """The draw's number in the design's sequence. A drawn cluster's links share one turn."""
    rank: Ints
    """The group's place among all groups: by cell, and within the cell in the order dealt.

    This column and those below serve `spread` (see `Cells`), and are 0 in other designs.
    """
    group_size: Ints
    cell: Ints
    cell_groups: Ints

    def __len__(self) -> int:
        return len(self.position)

    def __getitem__(self, rows: slice | Ints | Flags) -> "Draws":
        # Past the frozen __init__, which is slow for something done in every round.
        part = object.__new__(Draws)
        columns = vars(part)
        for name, column in vars(self).items():
            columns[name] = column[rows]
        return part

    def __add__(self, more: "Draws") -> "Draws":
        pairs = zip(vars(self).values(), vars(more).values(), strict=True)
        return Draws(*map(np.concatenate, pairs))
