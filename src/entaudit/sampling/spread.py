"""The default design: every link equally likely, and the sample evenly spread at every length."""

import math
from functools import lru_cache

import numpy as np

from entaudit.sampling.estimators import Part, Summary, cautious_size
from entaudit.sampling.frame import Floats, Frame, Ints, run_edges, shuffled
from entaudit.sampling.rows import Draws

DOUBT = 4
"""How many verdicts of the rarer outcome it takes to half believe the design's gain."""
MIXED_PRIOR = 3
"""Groups count as wholly mixed until about so many have shown an error on repeated draws."""
ROUNDING = 0.5
"""The variance allowed for the number of draws that the lattice gives a cell."""


def sequence(
    frame: Frame, random: np.random.Generator, turns: int, stratum: int | None = None
) -> Draws:
    """A lattice picks each turn's cell. The cell deals its groups in random order, lap by lap."""
    cells, links = frame.cells, frame.links
    start = int(random.random() * links)
    turn = np.arange(min(turns, links))
    chance = random.random((len(turn), 2))
    cell = cells.ends.searchsorted((start + turn * stride(links)) % links, side="right")
    if stratum is not None:
        turn = np.flatnonzero(cells.stratum[cell] == stratum)
        cell, chance = cell[turn], chance[turn]
    count, size = cells.count[cell], cells.size[cell]
    slot, rank, lap = _deal(cell, cells.first[cell], count, chance[:, 0])
    group = cells.groups[slot]
    start_of_group = frame.group_edges[group]
    position = start_of_group + (chance[:, 1] * size).astype(np.int64)
    # Only in a cell that reaches a second lap can a link be taken already.
    again = np.bincount(cell, lap)[cell].nonzero()[0]
    if len(again):
        position[again] = shuffled(
            (start_of_group + lap)[again], (size - lap)[again], chance[again, 1]
        )
    cluster = frame.clusters[group].astype(np.int64)
    return Draws(position, cells.stratum[cell], cluster, turn, rank, size, cell, count)


@lru_cache(maxsize=16)
def stride(links: int) -> int:
    """The step, near the golden section, that visits every link once and most evenly."""

    def unevenness(step: int) -> float:
        # The partial quotients of step / links bound the discrepancy of every prefix.
        total, whole = 0, links
        while step:
            total += (whole // step) ** 2
            whole, step = step, whole % step
        return total if whole == 1 else math.inf

    golden = round(links * (3 - math.sqrt(5)) / 2)
    return min(range(max(golden - 100, 1), golden + 101), key=unevenness)


def _deal(cell: Ints, first: Ints, count: Ints, chance: Floats) -> tuple[Ints, Ints, Ints]:
    """Each turn's index in `Cells.groups`, its rank and its lap. Later laps repeat the first."""
    order = (cell * len(cell) + np.arange(len(cell))).argsort()
    visits = np.bincount(cell)
    earlier = (visits.cumsum() - visits)[cell]
    place = np.empty_like(cell)
    place[order] = np.arange(len(cell))
    lap, step = np.divmod(place - earlier, count)
    new, rank = (lap == 0).nonzero()[0], first + step
    slot = np.empty_like(cell)
    slot[new] = shuffled(rank[new], (count - step)[new], chance[new])
    return slot[order[earlier + step]], rank, lap


def summarise(sample: Draws, values: Floats, part: Part) -> Summary:
    """Each cell's mean over its groups, weighted by the cell's share of the draws."""
    count, order = len(values), sample.rank.argsort()
    edges, seen = run_edges(sample.rank[order]), count / part.links
    if len(edges) > count:
        mean, independent, variance = _of_single_draws(sample, values, order, seen)
    else:
        mean, independent, variance = _of_groups(sample, values, order, edges, seen)
    if len(edges) < 3 or independent <= 0:
        return Summary(mean, None, count)
    safe, rarer = count * (1 - 1 / part.links) / independent, count * min(mean, 1 - mean)
    return Summary(mean, variance, cautious_size(mean, variance, safe, rarer / (rarer + DOUBT)))


def _of_groups(
    sample: Draws, values: Floats, order: Ints, edges: Ints, seen: float
) -> tuple[float, float, float]:
    """The estimate, the design effect if links err independently, and the variance."""
    count, starts = len(values), edges[:-1]
    rows, taken = order[starts], (edges[1:] - starts).astype(float)
    thinned = np.reciprocal(taken)
    means = np.add.reduceat(values[order], starts) * thinned
    cell = sample.cell[rows]
    weights = np.bincount(cell, taken)[cell] / np.bincount(cell)[cell]
    squares, size = weights * weights, sample.group_size[rows].astype(float)
    chance, total = np.minimum(size * seen, 1.0), _local_variances(means)
    within = _within_variances(means, taken, total, chance)
    terms = total + chance * ((thinned - np.reciprocal(size)) * within - total)
    rounding = max(float((chance * chance / sample.cell_groups[rows]).dot(total - within)), 0)
    return (
        round(float(weights.dot(means)) / count, 12),
        float(squares.dot(thinned)) / count - seen,
        (float(squares.dot(terms)) + ROUNDING * (1 - seen) * rounding) / count**2,
    )


def _of_single_draws(
    sample: Draws, values: Floats, order: Ints, seen: float
) -> tuple[float, float, float]:
    """What `_of_groups` comes to when no group was drawn twice, in a third of the time."""
    count, verdicts = len(values), values[order]
    unseen = 1 - np.minimum(1 / sample.group_size[order], seen)
    variance = float(_local_variances(verdicts).dot(unseen)) / count**2
    return round(int(np.count_nonzero(verdicts)) / count, 12), 1 - seen, variance


def _local_variances(means: Floats) -> Floats:
    """The variance of a verdict near each group in the order.

    It is half the chance that a link of the group and a link of a neighbour disagree.
    """
    padded, half = np.empty(len(means) + 2), 0.5 * means
    padded[1:-1] = means
    padded[0], padded[-1] = means[1 % len(means)], means[-2 % len(means)]
    return (padded[2:] + padded[:-2]) * (0.25 - half) + half


def _within_variances(means: Floats, taken: Floats, total: Floats, chance: Floats) -> Floats:
    """The variance among each group's links. A group drawn once cannot show its own.

    It is credited with the agreement found in groups drawn repeatedly, in proportion to how
    nearly it is as large as they are.
    """
    again = (taken > 1.0).nonzero()[0]
    shown, repeats = means[again], taken[again]
    own = (shown - shown * shown) * repeats / (repeats - 1.0)
    mixed = (sum(own.tolist()) + MIXED_PRIOR) / (sum(total[again].tolist()) + MIXED_PRIOR)
    within: Floats = total - (1 - mixed) * chance * total
    within[again] = own
    return within
