"""The default design: every link equally likely, and the sample evenly spread at every length."""

import math
from functools import lru_cache

import numpy as np

from entaudit.sampling.estimators import Part, Summary, cautious_size
from entaudit.sampling.frame import Floats, Frame, Ints, run_starts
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
    slot, offset = _deal(cell, cells.first[cell], count, size, chance)
    group = cells.groups[slot]
    position, cluster = frame.group_edges[group] + offset, frame.clusters[group].astype(np.int64)
    return Draws(position, cells.stratum[cell], cluster, turn, group, size, cell, count)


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


def _deal(cell: Ints, first: Ints, count: Ints, size: Ints, chance: Floats) -> tuple[Ints, Ints]:
    """Fisher-Yates shuffles, kept sparse: of each cell's groups, and of each group's links."""
    order = cell.argsort(kind="stable")
    visit = np.empty_like(cell)
    visit[order] = np.arange(len(cell)) - cell[order].searchsorted(cell[order])
    lap, step = np.divmod(visit, count)
    here = first + step
    picks = here + (chance[:, 0] * (count - step)).astype(np.int64)
    deck: dict[int, int] = {}
    dealt = []
    for top, pick in zip(here.tolist(), picks.tolist(), strict=True):
        card = deck.get(pick, pick)
        deck[pick] = deck.get(top, top)
        deck[top] = card
        dealt.append(card)
    slot = np.array(dealt, dtype=np.int64)

    offset = lap + (chance[:, 1] * (size - lap)).astype(np.int64)
    # Only the cells that reach a second lap can pick a link that is taken.
    rows = np.bincount(cell, lap)[cell].nonzero()[0]
    moved: dict[tuple[int, int], int] = {}
    links = []
    for group, top, pick in zip(*(a[rows].tolist() for a in (slot, lap, offset)), strict=True):
        links.append(moved.get((group, pick), pick))
        moved[group, pick] = moved.get((group, top), top)
    offset[rows] = links
    return slot, offset


def summarise(sample: Draws, values: Floats, part: Part) -> Summary:
    """Each cell's mean over its groups, weighted by the cell's share of the draws."""
    count = len(values)
    order = (sample.cell * sum(part.totals.links) + sample.group).argsort()
    starts = run_starts(sample.group[order])
    rows = order[starts]
    taken = np.add.reduceat(np.ones(count), starts)
    means = np.add.reduceat(values[order], starts) / taken
    cell = sample.cell[rows]
    weights = np.bincount(cell, taken)[cell] / np.bincount(cell)[cell]
    mean = float(weights @ means) / count

    # A group's weight, squared, times its variance if its links err independently.
    squares, size = weights * weights, sample.group_size[rows]
    seen = count / part.links
    independent = float(squares @ (1 / taken)) / count - seen
    if len(means) < 2 or independent <= 0:
        return Summary(mean, None, count)
    safe = count * (1 - 1 / part.links) / independent
    if not 0 < mean < 1:
        return Summary(mean, 0.0, safe)

    chance = np.minimum(size * seen, 1)
    between = _local_variances(means)
    within = _within_variances(means, taken, between, chance)
    terms = (1 - chance) * between + chance * (1 / taken - 1 / size) * within
    rounding = ROUNDING * (1 - seen) * (chance * chance / sample.cell_groups[rows]) @ between
    variance = float(squares @ terms + rounding) / count**2
    rarer = count * min(mean, 1 - mean)
    return Summary(mean, variance, cautious_size(mean, variance, safe, rarer / (rarer + DOUBT)))


def _local_variances(means: Floats) -> Floats:
    """Each group's share of the squared differences between neighbours in the order."""
    steps = np.empty(len(means) + 1)
    np.subtract(means[1:], means[:-1], out=steps[1:-1])
    steps[0], steps[-1] = steps[1], steps[-2]
    steps *= steps
    return (steps[1:] + steps[:-1]) / 4


def _within_variances(means: Floats, taken: Floats, between: Floats, chance: Floats) -> Floats:
    """The variance among each group's links. A group drawn once cannot show its own.

    It is credited with the agreement found in groups drawn repeatedly, in proportion to how
    nearly it is as large as they are.
    """
    again = taken > 1
    if not again.any():
        return between
    spread = means * (1 - means)
    within = spread * taken / np.maximum(taken - 1, 1)
    mixed = (within.sum() + MIXED_PRIOR) / ((between + spread) @ again + MIXED_PRIOR)
    return np.where(again, within, between * (1 - (1 - min(mixed, 1.5)) * chance))
