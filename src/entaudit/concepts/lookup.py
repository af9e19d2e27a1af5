"""Fetch the concepts that a catalogue lacks from public services, and keep the answers in it.

Each service has one request in flight, in a thread that does nothing else, so a slow one holds up
neither the others nor the end.
"""

import math
import re
import threading
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from queue import Empty, SimpleQueue

from entaudit.concepts.build import add_fetched
from entaudit.concepts.catalogue import Catalogue
from entaudit.concepts.identifiers import concept_key
from entaudit.concepts.services import Answers, ConceptService, services
from entaudit.concepts.services._client import (
    RefusalError,
    RequestClock,
    ServiceClient,
    ServiceError,
    WrongAddressError,
)
from entaudit.errors import EntauditError
from entaudit.progress import Progress, silent
from entaudit.wording import plural

MOST_FAILURES = 2
"""After so many batches in a row have failed, a service is left alone."""
REFRESH_SECONDS = 2.0
FIRST_REST, LONGEST_REST = 60.0, 3600.0
_TICK = 0.05
_LOOKALIKES = {
    r"C\d{6}": r"C\d{3,5}",  # MeSH and NCIt
    r"Q\d{5}": r"[OP]\d[A-Z\d]{3}\d|Q\d(?=\d*[A-Z])[A-Z\d]{3}\d",  # Wikidata and UniProt
}
"""Bare codes that two vocabularies share, each with those that only the second has."""

Wanted = Callable[[], Iterable[tuple[str, str]]]
"""Gives each link's concept and label, the most urgent first."""


@dataclass(frozen=True)
class ServiceCounts:
    found: int = 0
    not_found: int = 0
    """Those of earlier lookups too, which are not asked for again."""
    failed: int = 0
    problem: str = ""


@dataclass(frozen=True)
class LookedUp:
    """Counts of distinct ids."""

    services: dict[str, ServiceCounts]
    uncovered: int
    """Those that no service has, or only one that lacks its key."""
    ambiguous: int
    """Of those, the bare codes that several vocabularies have."""
    keyless: int
    """Of those, the ones that a key would fetch."""

    @property
    def found(self) -> int:
        return sum(counts.found for counts in self.services.values())

    @property
    def not_found(self) -> int:
        return sum(counts.not_found for counts in self.services.values())

    @property
    def failed(self) -> int:
        return sum(counts.failed for counts in self.services.values())

    def lines(self) -> list[str]:
        lines = [
            f"{name}: {counts.found:,} found, {counts.not_found:,} not found"
            + (f", {counts.failed:,} failed: {counts.problem}." if counts.failed else ".")
            for name, counts in self.services.items()
        ]
        for count, reason in (
            (self.keyless, "UMLS needs a key in UMLS_API_KEY"),
            (self.ambiguous, "with no prefix, the id could be of several vocabularies"),
            (self.uncovered - self.keyless - self.ambiguous, "no service has such ids"),
        ):
            lines += [f"{plural(count, 'concept')} not looked up: {reason}."] if count else []
        return lines or ["Every sampled concept has an entry already."]


@dataclass
class _Lane:
    """One service's share of the work."""

    service: ConceptService
    client: ServiceClient
    waiting: dict[str, str] = field(default_factory=dict)
    """Each code with its id, in the order in which to ask."""
    outcomes: dict[str, str] = field(default_factory=dict)
    """Each code that has been asked for, with the name of its count, or "asked"."""
    busy: bool = False
    trusted: bool = False
    """Whether the service has shown itself at its address since the last failure."""
    failures: int = 0
    problem: str = ""
    retry_at: float = math.inf
    rest: float = FIRST_REST


class Lookup:
    """With `again`, ids that were not found earlier are asked for once more."""

    def __init__(self, catalogue: Catalogue, wanted: Wanted, again: bool = False) -> None:
        self._catalogue, self._wanted, self._clock = catalogue, wanted, RequestClock()
        self._lanes = [_Lane(s, ServiceClient(s.API, self._clock)) for s in services()]
        self._absent, self._again = catalogue.not_found(), again
        self._lacking: dict[tuple[str, str], list[tuple[str, bool]]] = {}
        self._routes: dict[str, tuple[_Lane, str] | None] = {}
        self._uncovered: dict[str, str] = {}
        self._arrived: SimpleQueue[tuple[_Lane, dict[str, str], Answers | ServiceError]]
        self._arrived = SimpleQueue()
        self._unsaved: Answers = {}

    def run(self, progress: Progress = silent) -> LookedUp:
        """Go through what is wanted now."""
        try:
            self._plan()
            total = sum(len(lane.waiting) for lane in self._lanes)
            while self._ask():
                left = sum(len(lane.waiting) + lane.busy for lane in self._lanes)
                progress("Looking up concepts", total - left, total)
                self._collect(_TICK)
                self._save(patience=30)
        finally:
            self.stop()
            self._close()
        return self._result()

    def follow(self, warn: Callable[[str], None]) -> None:
        """Keep up with what is wanted until `stop`, and try failures again ever more seldom."""
        due, told = -math.inf, set[str]()
        try:
            while not self._clock.stopped.is_set():
                problems = [
                    f"Looking up concepts in {lane.service.API.name} failed: {lane.problem}."
                    for lane in self._lanes
                    if lane.problem
                ]
                try:
                    if self._clock.now() >= due:
                        due = self._clock.now() + REFRESH_SECONDS
                        self._forget_failures()
                        self._plan()
                    self._ask()
                    self._collect(_TICK)
                    self._save(patience=0.5)
                except EntauditError as error:  # the answers are kept for the next turn
                    problems.append(f"Looking up concepts is held up: {error}")
                    self._clock.stopped.wait(REFRESH_SECONDS)
                for problem in set(problems) - told:
                    told.add(problem)
                    warn(problem)
        finally:
            self._close()

    def stop(self) -> None:
        self._clock.stopped.set()

    def _close(self) -> None:
        for lane in self._lanes:
            if not lane.busy:
                lane.client.close()

    def _plan(self) -> None:
        links = list(dict.fromkeys(self._wanted()))
        # A file may have been added since, so what is still waiting is checked again.
        waiting = {id_ for lane in self._lanes for id_ in lane.waiting.values()}
        stale = [
            link
            for link in links
            if link not in self._lacking or any(id_ in waiting for id_, _ in self._lacking[link])
        ]
        self._lacking.update(zip(stale, self._catalogue.lacking(stale), strict=True))
        for lane in self._lanes:
            lane.waiting = {}
        parts = [part for link in links for part in self._lacking[link]]
        doubtful = [r"\d+(?:\.0)?"] + [
            shared
            for shared, telling in _LOOKALIKES.items()
            if any(re.fullmatch(telling, concept) for concept, _ in links)
        ]
        for concept_id, _ in sorted(parts, key=lambda part: part[1]):  # the nameless first
            if concept_id not in self._routes:
                self._routes[concept_id] = self._route(concept_id, "|".join(doubtful))
            if (route := self._routes[concept_id]) and route[1] not in route[0].outcomes:
                route[0].waiting.setdefault(route[1], concept_id)

    def _route(self, concept_id: str, doubtful: str) -> tuple[_Lane, str] | None:
        key = concept_key(concept_id)
        reason = "ambiguous" if re.fullmatch(doubtful, concept_id) else ""
        for lane in () if reason else self._lanes:
            if code := lane.service.code(concept_id):
                if lane.service.API.key_variable and not lane.client.key:
                    reason = "keyless"
                    break
                if key in self._absent and not self._again:
                    lane.outcomes[code] = "not_found"
                return lane, code
        self._uncovered[key] = reason
        return None

    def _ask(self) -> bool:
        """Give each idle service its next batch. False once none has anything to do."""
        for lane in self._lanes:
            if lane.failures >= MOST_FAILURES:
                lane.outcomes |= dict.fromkeys(lane.waiting, "failed")
                lane.waiting = {}
            if lane.waiting and not lane.busy:
                codes = list(islice(lane.waiting, lane.service.API.batch))
                batch = {code: lane.waiting.pop(code) for code in codes}
                lane.outcomes |= dict.fromkeys(batch, "asked")
                lane.busy = True
                threading.Thread(target=self._fetch, args=(lane, batch), daemon=True).start()
        return any(lane.busy for lane in self._lanes)

    def _fetch(self, lane: _Lane, batch: dict[str, str]) -> None:
        result: Answers | ServiceError = ServiceError("its answer is not as documented")
        try:
            with suppress(KeyError, IndexError, TypeError, AttributeError, ValueError):
                result = self._checked(lane, batch, lane.service.fetch(lane.client, list(batch)))
        except ServiceError as error:
            result = error
        finally:
            self._arrived.put((lane, batch, result))
            if self._clock.stopped.is_set():
                lane.client.close()

    def _checked(self, lane: _Lane, batch: dict[str, str], answers: Answers) -> Answers:
        """The answers, unless they would have us keep "no such concept" from a wrong address."""
        lane.trusted = lane.trusted or any(answers.values())
        news = any(concept_key(batch[code]) not in self._absent for code in answers)
        if news and not lane.trusted:
            if not lane.service.is_at_address(lane.client):
                raise WrongAddressError(lane.service.API, "no concept is found there")
            lane.trusted = True
        return answers

    def _collect(self, seconds: float) -> None:
        with suppress(Empty):
            self._note(*self._arrived.get(timeout=seconds))
            while True:
                self._note(*self._arrived.get_nowait())

    def _note(self, lane: _Lane, batch: dict[str, str], result: Answers | ServiceError) -> None:
        answers = {} if isinstance(result, ServiceError) else result
        self._unsaved = {**self._unsaved, **{batch[code]: entry for code, entry in answers.items()}}
        for code in batch:
            outcome = "found" if answers.get(code) else "not_found"
            lane.outcomes[code] = outcome if code in answers else "failed"
        lane.busy, lane.failures = False, 0 if answers else lane.failures + 1
        if isinstance(result, RefusalError):
            lane.failures = MOST_FAILURES
        if len(answers) < len(batch):
            lane.trusted = False
            lane.problem = str(result) if isinstance(result, ServiceError) else "it left ids out"
            lane.retry_at = min(lane.retry_at, self._clock.now() + lane.rest)

    def _save(self, patience: float) -> None:
        if answers := self._unsaved:
            absent = [concept_id for concept_id, entry in answers.items() if entry is None]
            entries = list(filter(None, answers.values()))
            add_fetched(self._catalogue, entries, absent, patience)
            self._unsaved = {}

    def _forget_failures(self) -> None:
        for lane in self._lanes:
            if self._clock.now() >= lane.retry_at:
                failed = {code for code, outcome in lane.outcomes.items() if outcome == "failed"}
                lane.outcomes = {c: o for c, o in lane.outcomes.items() if c not in failed}
                lane.failures, lane.retry_at = 0, math.inf
                lane.rest = min(2 * lane.rest, LONGEST_REST)

    def _result(self) -> LookedUp:
        counts = {
            lane.service.API.name: ServiceCounts(
                **Counter(lane.outcomes.values()), problem=lane.problem
            )
            for lane in self._lanes
            if lane.outcomes
        }
        reasons = Counter(self._uncovered.values())
        return LookedUp(counts, len(self._uncovered), reasons["ambiguous"], reasons["keyless"])
