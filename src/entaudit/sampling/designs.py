"""Each design's sequence of draws.

A sequence depends only on the frame and the settings, and a longer one starts with the shorter.
Given a stratum, each function returns that stratum's rows of the very same sequence.
"""

import numpy as np

from entaudit.errors import UsageError
from entaudit.sampling import spread
from entaudit.sampling.frame import Floats, Frame, Ints, owner, shuffled
from entaudit.sampling.rows import Draws
from entaudit.sampling.settings import Design, Settings

MOST_ROWS = 5_000_000


def sequence(frame: Frame, settings: Settings, turns: int, stratum: int | None = None) -> Draws:
    """The first `turns` draws, or all that the design has."""
    if turns > MOST_ROWS:
        raise UsageError(
            f"this target needs more than {MOST_ROWS:,} draws; widen the margin or, for a very "
            "small stratum, audit its links as a corpus of their own"
        )
    random = frame.random(settings.seed)
    if settings.design is Design.SPREAD:
        return spread.sequence(frame, random, turns, stratum)
    if settings.design is Design.SRS:
        position = _without_replacement(frame.links, random.random(min(turns, frame.links)))
        turn = _turns_in(frame, position, stratum)
        return _rows(frame, position[turn], owner(frame.cluster_edges, position[turn]), turn, 1)

    chance = random.random((turns, 1 + (settings.per_cluster or 0)))
    cluster = _clusters(frame, settings, chance[:, 0])
    turn = _turns_in(frame, frame.cluster_edges[cluster], stratum)
    cluster = cluster[turn]
    first = frame.cluster_edges[cluster]
    size = frame.cluster_edges[cluster + 1] - first
    if settings.per_cluster is None:
        taken, offset = size, _every_link(size, settings.design)
    else:
        taken, offset = (
            np.minimum(size, settings.per_cluster),
            _some_links(size, chance.take(turn, axis=0)[:, 1:]),
        )
    return _rows(frame, first.repeat(taken) + offset, cluster, turn, taken)


def _clusters(frame: Frame, settings: Settings, chance: Floats) -> Ints:
    if settings.design is Design.RCS:
        count = len(frame.cluster_edges) - 1
        return _without_replacement(count, chance[:count])
    if settings.design is Design.PAPER:
        return _paper_clusters(frame, settings.seed, len(chance))
    # The cluster of a random link is a cluster drawn by size, with replacement. That is also
    # stwcs's stratum drawn by size, and then a cluster by size within it.
    link = (chance * frame.links).astype(np.int64)
    if settings.design is Design.STWCS:
        # Equation 4 needs a variance from every stratum, so each starts with two clusters.
        links = np.diff(frame.stratum_edges)
        strata = np.tile(links.nonzero()[0], 2)[: len(link)]
        within = (chance[: len(strata)] * links[strata]).astype(np.int64)
        link[: len(strata)] = frame.stratum_edges[strata] + within
    return owner(frame.cluster_edges, link)


def _paper_clusters(frame: Frame, seed: int, turns: int) -> Ints:
    """A stratum by size with replacement, then a cluster by size without (Section 3.1).

    Both stages are races of exponential clocks: the first to ring is a draw by rate.
    """
    firsts = frame.cluster_edges.searchsorted(frame.stratum_edges)
    clusters, times = [], []
    for stratum, links in enumerate(frame.totals.links):
        if not links:
            continue
        random = frame.random(seed, stratum + 1)
        sizes = np.diff(frame.cluster_edges[firsts[stratum] : firsts[stratum + 1] + 1])
        rings = -np.log1p(-random.random(len(sizes))) / sizes
        count = min(turns, len(sizes))
        earliest = rings.argpartition(count - 1)[:count]
        clusters.append(firsts[stratum] + earliest[rings[earliest].argsort()])
        times.append(np.cumsum(-np.log1p(-random.random(count))) / links)
    return np.concatenate(clusters)[np.concatenate(times).argsort()[:turns]]


def _without_replacement(count: int, chance: Floats) -> Ints:
    steps = np.arange(len(chance))
    return shuffled(steps, count - steps, chance)


def _every_link(size: Ints, design: Design) -> Ints:
    if size.sum() > MOST_ROWS:
        raise UsageError(
            f"{design} judges whole clusters, and would draw more than {MOST_ROWS:,} links of "
            "this corpus; use --design spread or twcs"
        )
    offsets: Ints = np.arange(size.sum()) - (size.cumsum() - size).repeat(size)
    return offsets


def _some_links(size: Ints, chance: Floats) -> Ints:
    """Up to m links of each cluster without replacement, by Floyd's algorithm."""
    most = chance.shape[1]
    steps = np.arange(most)[:, None]
    ceiling = np.maximum(size - most, 0) + steps
    picks = (chance.T * (ceiling + 1)).astype(np.int64, order="C")
    for step in range(1, most):
        taken = np.logical_or.reduce(picks[:step] == picks[step])
        np.putmask(picks[step], taken, ceiling[step])
    offsets: Ints = picks.T[(steps < size).T]
    return offsets


def _turns_in(frame: Frame, position: Ints, stratum: int | None) -> Ints:
    if stratum is None:
        return np.arange(len(position))
    return np.flatnonzero(owner(frame.stratum_edges, position) == stratum)


def _rows(frame: Frame, position: Ints, cluster: Ints, turn: Ints, taken: Ints | int) -> Draws:
    """The rows for these positions, given each turn's cluster and its number of links."""
    stratum = owner(frame.stratum_edges, frame.cluster_edges[cluster])
    unused = [np.zeros(len(position), dtype=np.int64)] * 4
    return Draws(position, *(a.repeat(taken) for a in (stratum, cluster, turn)), *unused)
