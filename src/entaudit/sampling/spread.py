"""The default design: every link equally likely, and the sample evenly spread at every length."""

import math
from functools import lru_cache

import numpy as np

from entaudit.sampling.estimators import Part, Summary, cautious_size
from entaudit.sampling.frame import Floats, Frame, Ints
from entaudit.sampling.rows import Draws


def sequence(
    frame: Frame, random: np.random.Generator, turns: int, stratum: int | None = None
) -> Draws:
    """A lattice picks each turn's cell. The cell deals its groups in a random order, repeatedly."""
    cells, links = frame.cells, frame.links
    start = int(random.random() * links)
    turn = np.arange(min(turns, links))
    chance = random.random((len(turn), 2))
    cell = cells.ends.searchsorted((start + turn * stride(links)) % links, side="right")
    if stratum is not None:
        turn = np.flatnonzero(cells.stratum[cell] == stratum)
        cell, chance = cell[turn], chance[turn]
    slot, offset = _deal(cells.first[cell], cells.count[cell], cells.size[cell], chance)
    group = cells.groups[slot]
    return Draws(
        frame.group_edges[group] + offset,
        cells.stratum[cell],
        frame.clusters[group].astype(np.int64),
        turn,
        group,
        cells.size[cell],
        cell,
        cells.count[cell],
    )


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


def _deal(first: Ints, count: Ints, size: Ints, chance: Floats) -> tuple[Ints, Ints]:
    """Lazy Fisher-Yates shuffles: of each cell's groups, and of each group's links."""
    visits: dict[int, int] = {}
    deck: dict[int, int] = {}
    moved: dict[tuple[int, int], int] = {}
    slots, offsets = [], []
    for start, groups, links, (u, v) in zip(
        first.tolist(), count.tolist(), size.tolist(), chance.tolist(), strict=True
    ):
        visit = visits.get(start, 0)
        visits[start] = visit + 1
        lap, step = divmod(visit, groups)
        here = start + step
        pick = here + int(u * (groups - step))
        slot = deck.get(pick, pick)
        deck[pick], deck[here] = deck.get(here, here), slot
        pick = lap + int(v * (links - lap))
        slots.append(slot)
        offsets.append(moved.get((slot, pick), pick))
        moved[slot, pick] = moved.get((slot, lap), lap)
    return np.array(slots, dtype=np.int64), np.array(offsets, dtype=np.int64)


def summarise(sample: Draws, values: Floats, part: Part) -> Summary:
    count, total = len(values), float(values.sum())
    mean, unseen = total / count, 1 - count / part.links
    if count < 2 or not unseen:
        return Summary(mean, None if unseen else 0.0, count)
    steps = np.diff(values[np.lexsort((sample.group, sample.cell))])
    variance = unseen * float(steps @ steps) / (2 * count * (count - 1))
    rarer = min(total, count - total)
    return Summary(mean, variance, cautious_size(mean, variance, count / unseen, rarer))
