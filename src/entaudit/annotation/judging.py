"""What an annotator's page is handed, and how its changes enter the log.

A page keeps its own place and some links in hand, so that it can go on while the server is away.
In an audit of recall, its links are passages, and for a tagger they are sentences.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, datetime
from itertools import chain, islice
from typing import Any, Protocol

from pydantic import BaseModel, Field

from entaudit.annotation.guidelines import Rulings
from entaudit.annotation.invites import Person
from entaudit.annotation.ledger import Ledger
from entaudit.annotation.verdicts import Entry, JudgedMention, Verdict
from entaudit.errors import EntauditError

IN_HAND = 8
MOST_OFFERED = 24
"""Enough for a screen of repeats, and the screen after it."""
_ENVELOPE = {"request", "link_id", "time", "seconds"}

Json = dict[str, Any]


class Subject(Protocol):
    """How what a page judges is shown, and how a change to it is stored."""

    def view(self, drawn: Any, repeats: bool) -> Json:
        """As the page receives it. With `repeats`, also what it needs to show them together."""

    def stamp(self) -> str:
        """Changes when views may have, so that pages ask for them again."""

    def pairs(self) -> Mapping[int, Sequence[int]]:
        """The links that are shown side by side."""

    def said(self, entry: Entry | None) -> Json: ...

    def save(self, link_id: str, kept: Json, given: Json, **signature: Any) -> None:
        """Store what was said before, with the fields that are `given` in their place."""


class Place(BaseModel):
    """Where a page is. Links are named by their ids."""

    showing: str | None = None
    nearby: list[str] = Field([], max_length=2 * MOST_OFFERED)
    known: list[str] = []
    """The page has these links' texts already."""
    catalogue: str | None = None
    """The subject's stamp when it got them."""
    unjudged: list[str] = []
    """Seen, and still without this person's verdict."""
    skipped: list[str] = []
    further: int = Field(0, ge=0, le=1000)
    """How many unseen links to move on by."""
    first: bool = False


class Amendment(BaseModel):
    """Of the fields that a person fills in, those that are left out stay as they were."""

    request: str = Field(min_length=8, max_length=100)
    link_id: str
    time: float | None = Field(None, ge=0, lt=10**14)
    """When it was made, in milliseconds by the server's clock."""
    verdict: Verdict | None = None
    note: str = ""
    replacement: str = ""
    reason: str = ""
    mentions: list[JudgedMention] | None = None
    seconds: float | None = None


class JudgingSession(ABC):
    decision: bool

    def __init__(self, records: Ledger[Any], subject: Subject) -> None:
        self.records, self.subject = records, subject
        self._ids: dict[int, str] = {}

    def open(self, person: Person, place: Place) -> Json:
        with self.records.current():
            name = self.records.log.name(person.name)
            showing = self._positions([] if place.showing is None else [place.showing])
            unjudged = self._positions(place.unjudged)
            offered, spare = self._offer(name, showing, self._positions(place.skipped))
            offered, seen = offered[:MOST_OFFERED], set(unjudged)
            further = []
            if place.further:
                options = chain(offered, (p for p in self._open_to(name) if p not in offered))
                further = list(islice((p for p in options if p not in seen), place.further))
            needed = set(self._needing(name, unjudged))
            trail = self._trail(name) if place.first else []
            in_hand = [*showing, *self._positions(place.nearby), *offered, *spare, *further[-1:]]
            pairs = self.subject.pairs()
            in_hand += [rival for position in in_hand for rival in pairs.get(position, ())]
            ids = self._link_ids([*in_hand, *unjudged, *further, *trail])
            reply = {
                "next": [ids[p] for p in offered],
                "spare": [ids[p] for p in spare],
                "further": [ids[p] for p in further],
                "settled": [ids[p] for p in unjudged if p not in needed],
                "trail": [ids[p] for p in trail],
                "said": sorted(
                    (ids[p], self._said(name, p)) for p in {*in_hand, *unjudged, *trail}
                ),
                "news": self._news(person, idle=not offered),
                "rulings": self.rulings(),
            }
        stamp = self.subject.stamp()
        known = set(place.known) if place.catalogue in (None, stamp) else set()
        links = self.records.sampled.get({p for p in in_hand if ids[p] not in known})
        views = {
            link.position: self.subject.view(self.records.sampled.blind(link), not self.decision)
            for link in links
        }
        # In an order that tells nothing of whose they are.
        shown = sorted(views, key=ids.__getitem__)
        return {
            **reply,
            "catalogue": stamp,
            "links": [views[p] | {"pair": [ids[each] for each in pairs.get(p, ())]} for p in shown],
        }

    def rulings(self) -> list[Json]:
        """The lead's additions to the guidelines, with those that are withdrawn."""
        return [asdict(ruling) for ruling in Rulings(self.records.store).all()]

    def save(self, person: Person, change: Amendment) -> None:
        with self.records.current():
            name, position = (
                self.records.log.name(person.name),
                self.records.sampled.require(change.link_id),
            )
            time, earlier = dated(change, self._history(name, position))
            self.subject.save(
                change.link_id,
                self._kept(earlier[-1] if earlier else None),
                change.model_dump(include=change.model_fields_set - _ENVELOPE),
                annotator=name,
                seconds=change.seconds,
                decision=self.decision,
                request=change.request,
                time=time,
            )

    def _kept(self, entry: Entry | None) -> Json:
        return self.subject.said(entry)

    def _said(self, name: str, position: int) -> Json:
        history = self._history(name, position)
        return self._kept(history[-1] if history else None)

    def _positions(self, link_ids: Iterable[str]) -> list[int]:
        """Ids outside the sample are left out."""
        positions = []
        for link_id in link_ids:
            with suppress(EntauditError):
                positions.append(self.records.sampled.require(link_id))
        return positions

    def _link_ids(self, positions: Iterable[int]) -> dict[int, str]:
        sampled = self.records.sampled
        new = sampled.get({p for p in positions if p not in self._ids})
        self._ids.update((link.position, sampled.id_of(sampled.blind(link))) for link in new)
        return self._ids

    @abstractmethod
    def _offer(
        self, name: str, showing: list[int], skipped: list[int]
    ) -> tuple[list[int], list[int]]:
        """The links to do next, and spare ones for when the server is away."""

    @abstractmethod
    def _open_to(self, name: str) -> Iterable[int]:
        """All the links that this person could do, best first."""

    @abstractmethod
    def _needing(self, name: str, positions: list[int]) -> Iterable[int]:
        """Those of the links that still need this person."""

    @abstractmethod
    def _trail(self, name: str) -> list[int]:
        """The links already done, in order."""

    @abstractmethod
    def _history(self, name: str, position: int) -> list[Entry]:
        """The entries that the page shows as this person's, oldest first."""

    @abstractmethod
    def _news(self, person: Person, idle: bool) -> Json:
        """What the page says around the link, or in its place."""


def dated(change: Amendment, history: list[Entry]) -> tuple[datetime | None, list[Entry]]:
    """When a change was made, and the entries before it. None is now, and after them all."""
    if change.time is not None:
        time = datetime.fromtimestamp(change.time / 1000, UTC)
        # A time in the future, here or in an imported entry, comes from a wrong clock.
        if max([time, *(entry.time for entry in history)]) <= datetime.now(UTC):
            return time, [entry for entry in history if entry.time <= time]
    return None, history
