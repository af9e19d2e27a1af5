"""Who judges what: clusters are leased to annotators, and come back when abandoned.

Leases live in the server's memory. Losing one costs at worst a second opinion, never a verdict.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, takewhile
from typing import Any, Protocol

from entaudit.annotation.log import Log
from entaudit.annotation.sampled import Sampled
from entaudit.sampling.frame import Ints
from entaudit.sampling.standing import State

LEASE_SECONDS = 300
LOOK_AHEAD = 4
"""The links leased at once, so that a page can show the next one without asking."""
PLENTY = 10
"""With fewer free links than this, looking ahead would leave a colleague without work."""


class Wanted(Protocol):
    """What needs a verdict now, and what may later, each in the order in which to show it."""

    @property
    def state(self) -> State: ...

    @property
    def awaiting(self) -> Ints: ...

    @property
    def ahead(self) -> Ints: ...


@dataclass
class _Lease:
    clusters: set[int]
    positions: list[int]
    expires: float


class Queue:
    """Call it under the store's lock, with a fresh log."""

    def __init__(self, standing: Callable[[], Wanted], log: Log, sampled: Sampled[Any]) -> None:
        self._standing = standing
        self._log = log
        self._sampled = sampled
        self._leases: dict[str, _Lease] = {}
        self._skipped: dict[str, dict[int, None]] = defaultdict(dict)
        self._spares: dict[str, list[int]] = {}
        self.clock: Callable[[], float] = time.monotonic

    def take(self, annotator: str) -> int | None:
        """The link that this person should judge now, or None if there is nothing for them."""
        positions = self._held(annotator)
        self._leases.pop(annotator, None)
        if self._standing().state is not State.SAMPLING:
            return None
        if not positions and (first := next(self.open_to(annotator), None)) is not None:
            positions = list(self.free(self._with_mates(first, annotator), annotator))
        self._lease(annotator, positions)
        return next(iter(positions), None)

    def look_ahead(self, annotator: str) -> list[int]:
        """The link to judge now, and a few more that the open round is sure to need."""
        if self.take(annotator) is None:
            return []
        positions, awaiting = self._leases[annotator].positions, self._standing().awaiting
        # One key may judge a whole cluster, so the next must be in hand too.
        while len(positions) < LOOK_AHEAD or len(set(map(self._sampled.cluster, positions))) < 2:
            free = list(islice((p for p in self.open_to(annotator) if p not in positions), PLENTY))
            if len(free) < PLENTY or free[0] not in awaiting or free[0] in self._skipped[annotator]:
                break
            positions += self.free(self._with_mates(free[0], annotator), annotator)
        self._lease(annotator, positions)
        return self._leases[annotator].positions

    def spare(self, annotator: str, count: int) -> list[int]:
        """Links to go on with in an outage. They are not leased, but no two people's are alike."""
        earlier = self._spares.pop(annotator, [])
        if annotator not in self._leases:
            return []
        taken = {*self._leases[annotator].positions, *self._skipped[annotator]}
        taken.update(*(self._spares.get(name, ()) for name in self._leases))
        # From the round's far end, where they stay free for longest.
        standing = self._standing()
        unseen = map(int, chain(standing.awaiting[::-1], standing.ahead))
        order = chain(earlier, (p for p in unseen if p not in earlier))
        spares = list(islice(self.free((p for p in order if p not in taken), annotator), count))
        self._spares[annotator] = spares
        return spares

    def hold(self, annotator: str, position: int) -> None:
        """Keep, or take if it is free, the cluster of the link that this person is looking at."""
        positions = self._held(annotator)
        if position not in positions and position in self.free([position], annotator):
            positions = self._with_mates(position, annotator) + positions
        self._lease(annotator, positions)

    def skip(self, annotator: str, position: int) -> None:
        """Offer a link to the others. This person sees it again at the end of the round."""
        self._skipped[annotator].pop(position, None)
        self._skipped[annotator][position] = None
        if (lease := self._leases.get(annotator)) and position in lease.positions:
            lease.positions.remove(position)

    def open_to(self, annotator: str) -> Iterator[int]:
        """The links that this person could judge, best first."""
        standing, skipped = self._standing(), self._skipped[annotator]
        # Skipped links come before the next round's, for the estimate cannot move without them.
        order = chain(
            (p for p in standing.awaiting.tolist() if p not in skipped),
            (p for p in skipped if p in standing.awaiting),
            (p for p in map(int, standing.ahead) if p not in skipped),
        )
        return self.free(order, annotator)

    def free(self, positions: Iterable[int], annotator: str) -> Iterator[int]:
        """Those that need one more vote than others have given or are about to give."""
        now, holders = self.clock(), defaultdict(list)
        for name, lease in self._leases.items():
            if name != annotator and lease.expires > now:
                for cluster in lease.clusters:
                    holders[cluster].append(name)
        for position in positions:
            in_cluster = holders[self._sampled.cluster(position)]
            names = {
                name
                for name in in_cluster
                if position not in self._skipped[name] or position in self._leases[name].positions
            }
            needed = self._log.votes_needed(position)
            if len(names) < needed and position not in self._log.rulings:
                names.update(vote.annotator for vote in self._log.votes(position))
                if len(names) < needed and annotator not in names:
                    yield position

    def _with_mates(self, position: int, annotator: str) -> list[int]:
        """A link and the rest of its cluster, in this round or in the work ahead of it.

        Both are ordered by cluster.
        """
        standing, cluster = self._standing(), self._sampled.cluster(position)
        wanted = standing.awaiting if position in standing.awaiting else standing.ahead
        after = wanted[(wanted == position).argmax() + 1 :] if position in wanted else ()
        mates = takewhile(lambda p: self._sampled.cluster(p) == cluster, map(int, after))
        return [position, *(p for p in mates if p not in self._skipped[annotator])]

    def _held(self, annotator: str) -> list[int]:
        lease = self._leases.get(annotator)
        is_live = lease and lease.expires > self.clock()
        return list(self.free(lease.positions, annotator)) if lease and is_live else []

    def _lease(self, annotator: str, positions: list[int]) -> None:
        self._leases.pop(annotator, None)
        if positions:
            clusters, expires = (
                set(map(self._sampled.cluster, positions)),
                self.clock() + LEASE_SECONDS,
            )
            self._leases[annotator] = _Lease(clusters, list(dict.fromkeys(positions)), expires)
