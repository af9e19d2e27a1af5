"""Who judges what: clusters are leased to annotators, and come back when abandoned.

Leases live in the server's memory. Losing one costs at worst a second opinion, never a verdict.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain

from entaudit.audit.course import Course
from entaudit.audit.log import Log
from entaudit.audit.shelf import Shelf
from entaudit.sampling.standing import State

LEASE_SECONDS = 300


@dataclass
class _Lease:
    cluster: int
    positions: list[int]
    expires: float


class Queue:
    """Call it under the store's lock, with a fresh log."""

    def __init__(self, course: Course, log: Log, shelf: Shelf) -> None:
        self._course = course
        self._log = log
        self._shelf = shelf
        self._leases: dict[str, _Lease] = {}
        self._skipped: dict[str, list[int]] = defaultdict(list)
        self.clock: Callable[[], float] = time.monotonic

    def take(self, annotator: str) -> int | None:
        """The link that this person should judge now, or None if there is nothing for them."""
        now = self.clock()
        self._leases = {name: lease for name, lease in self._leases.items() if lease.expires > now}
        lease = self._leases.pop(annotator, None)
        if self._course.standing().state is not State.SAMPLING:
            return None
        held = [p for p in lease.positions if self._is_free(p, annotator)] if lease else []
        for position in chain(held, self.open_to(annotator)):
            self._lease(annotator, position, held)
            return position
        return None

    def hold(self, annotator: str, position: int) -> None:
        """Keep, or take if it is free, the cluster of the link that this person is looking at."""
        lease = self._leases.get(annotator)
        if lease and lease.expires > self.clock() and position in lease.positions:
            lease.expires = self.clock() + LEASE_SECONDS
        elif self._is_free(position, annotator):
            self._lease(annotator, position, [])

    def skip(self, annotator: str, position: int) -> None:
        """Offer a link to the others. This person sees it again at the end of the round."""
        skipped = self._skipped[annotator]
        skipped[:] = [*(p for p in skipped if p != position), position]
        if (lease := self._leases.get(annotator)) and position in lease.positions:
            lease.positions.remove(position)

    def open_to(self, annotator: str) -> Iterator[int]:
        """The links that this person could judge, best first."""
        standing = self._course.standing()
        awaiting = standing.awaiting.tolist()
        skipped = self._skipped[annotator]
        # Skipped links come before the next round's, for the estimate cannot move without them.
        order = chain(
            (p for p in awaiting if p not in skipped),
            (p for p in skipped if p in awaiting),
            (p for p in map(int, standing.ahead) if p not in skipped),
        )
        return (position for position in order if self._is_free(position, annotator))

    def _is_free(self, position: int, annotator: str) -> bool:
        if position in self._log.rulings:
            return False
        voters = {vote.annotator for vote in self._log.votes(position)}
        if annotator in voters:
            return False
        cluster, now = self._shelf.cluster(position), self.clock()
        holders = {
            name
            for name, lease in self._leases.items()
            if name != annotator
            and lease.cluster == cluster
            and lease.expires > now
            and position not in self._skipped[name]
        }
        return len(voters | holders) < self._log.votes_needed(position)

    def _lease(self, annotator: str, position: int, held: list[int]) -> None:
        cluster = self._shelf.cluster(position)
        if position not in held:
            awaiting = self._course.standing().awaiting.tolist()
            mates = [
                p
                for p in awaiting
                if p != position
                and self._shelf.cluster(p) == cluster
                and p not in self._skipped[annotator]
            ]
            held = [position, *mates]
        self._leases[annotator] = _Lease(cluster, held, self.clock() + LEASE_SECONDS)
