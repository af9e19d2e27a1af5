"""The corpus as sampling sees it: how many links each form-and-concept group has."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from entaudit.errors import EntauditError

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Numbers = NDArray[Any]


@dataclass(frozen=True)
class Totals:
    """All that estimation needs to know of the frame, with one entry per stratum."""

    links: Sequence[int]
    clusters: Sequence[int]
    squares: Sequence[int]
    """The sum of the squared cluster sizes."""

    def __post_init__(self) -> None:
        # JSON brings lists back.
        vars(self).update({name: tuple(counts) for name, counts in vars(self).items()})


@dataclass(frozen=True)
class Cells:
    """The groups, sorted so that those with a like chance of error adjoin.

    A cell holds the groups that agree in rivalry (whether their form is also linked to other
    concepts), stratum and size. Cells are ordered by those three.
    """

    groups: Ints
    """Group numbers, cell after cell."""
    first: Ints
    """Where each cell starts in `groups`."""
    count: Ints
    size: Ints
    stratum: Ints
    ends: Ints
    """The links in this cell and all before it."""


class Frame:
    """One entry per group, by stratum, then cluster, then concept.

    A link's position is its index in that order. Nothing here has an entry per link.
    `salt` is mixed with the seed. Without it, a corpus whose sampled errors had been corrected
    would be sampled at the very same places, and would score a false 100%.
    """

    def __init__(
        self, sizes: ArrayLike, clusters: ArrayLike, strata: ArrayLike, salt: int = 0
    ) -> None:
        self.salt = salt
        self.sizes: Ints = np.asarray(sizes, dtype=np.int64)
        self.clusters: Numbers = np.asarray(clusters)
        self.strata: Numbers = np.asarray(strata)
        if not len(self.sizes):
            raise EntauditError("the corpus has no links to audit")
        self.group_edges: Ints = np.concatenate(([0], np.cumsum(self.sizes)))
        """The position of each group's first link, and then the number of links."""
        self.links = int(self.group_edges[-1])

    def random(self, seed: int, stream: int = 0) -> np.random.Generator:
        """A generator for this corpus and seed, each of which takes at most 64 bits."""
        return np.random.Generator(np.random.PCG64((stream << 64 | self.salt) << 64 | seed))

    @cached_property
    def cluster_edges(self) -> Ints:
        return self.group_edges[run_edges(self.clusters)]

    @cached_property
    def stratum_edges(self) -> Ints:
        numbers = np.arange(int(self.strata[-1]) + 2, dtype=self.strata.dtype)
        return self.group_edges[self.strata.searchsorted(numbers)]

    @cached_property
    def totals(self) -> Totals:
        firsts = self.cluster_edges.searchsorted(self.stratum_edges)
        squares = np.concatenate(([0], np.cumsum(np.diff(self.cluster_edges) ** 2)))
        return Totals(
            links=np.diff(self.stratum_edges).tolist(),
            clusters=np.diff(firsts).tolist(),
            squares=np.diff(squares[firsts]).tolist(),
        )

    @cached_property
    def cells(self) -> Cells:
        concepts = np.diff(run_edges(self.clusters))
        whole = np.diff(self.cluster_edges).repeat(concepts)
        # 0: its form's only concept; 1: the form's majority concept; 2: any other.
        rivalry = (self.sizes < whole).astype(np.int64) + (2 * self.sizes <= whole)
        kind = (rivalry * len(self.stratum_edges) + self.strata) * (self.links + 1) + self.sizes
        groups = kind.argsort(kind="stable")
        first = run_starts(kind[groups])
        count = np.diff(first, append=len(groups))
        size, stratum = self.sizes[groups[first]], self.strata[groups[first]].astype(np.int64)
        return Cells(groups, first, count, size, stratum, (count * size).cumsum())


def run_starts(values: Numbers) -> Ints:
    """The index at which each run of equal values starts."""
    return run_edges(values)[:-1]


def run_edges(values: Numbers) -> Ints:
    """The index at which each run of equal values starts, and then the length."""
    edges = np.empty(len(values) + 1, dtype=bool)
    edges[0] = edges[-1] = True
    np.not_equal(values[1:], values[:-1], out=edges[1:-1])
    return edges.nonzero()[0]


def shuffled(top: Ints, left: Ints, chance: Floats) -> Ints:
    """Steps of a Fisher-Yates shuffle of the integers, without building the deck.

    Each step deals one of the `left` cards that lie from `top` on, and puts the top card in its
    place. Steps on decks that do not overlap may be interleaved.
    """
    picks = top + (chance * left).astype(np.int64)
    moved: dict[int, int] = {}
    card, dealt = moved.get, []
    for first, pick in zip(top.tolist(), picks.tolist(), strict=True):
        dealt.append(card(pick, pick))
        moved[pick] = card(first, first)
    return np.array(dealt, dtype=np.int64)


def owner(edges: Ints, positions: Ints) -> Ints:
    """The group, cluster or stratum that holds each position."""
    return edges.searchsorted(positions, side="right") - 1
