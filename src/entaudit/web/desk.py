"""Each annotator's numbered sequence of links, and what the review page shows of it."""

from itertools import islice

from entaudit.audit.audit import Audit
from entaudit.audit.invites import Person
from entaudit.audit.queue import Queue
from entaudit.audit.status import status_of
from entaudit.sampling.standing import State
from entaudit.web.views import Json, link_view, said


class Desk:
    def __init__(self, audit: Audit) -> None:
        self._audit = audit
        self.queue = Queue(audit.course, audit.log, audit.shelf)
        self._sequences: dict[str, list[int]] = {}

    def onward(self, person: Person) -> Json:
        """The next link that needs this person's verdict."""
        with self._audit.current():
            return self._view(person, self.queue.take(self._name(person)))

    def at(self, person: Person, position: int) -> Json:
        with self._audit.current():
            self.queue.hold(self._name(person), position)
            return self._view(person, position)

    def jump(self, person: Person, index: int, leaving: int | None) -> Json:
        """The link with this number, counted from 1. Links that are passed over come back."""
        with self._audit.current():
            name = self._name(person)
            sequence = self._sequence(name)
            if index <= len(sequence):
                return self.at(person, sequence[index - 1])
            seen, start = set(sequence), len(sequence)
            unseen = (position for position in self.queue.open_to(name) if position not in seen)
            sequence += islice(unseen, index - start)
            for position in [*([] if leaving is None else [leaving]), *sequence[start:-1]]:
                self.queue.skip(name, position)
            return self.at(person, sequence[-1]) if len(sequence) > start else self.onward(person)

    def hold(self, person: Person, position: int | None) -> Json:
        with self._audit.current():
            if position is not None:
                self.queue.hold(self._name(person), position)
            return self._progress()

    def _name(self, person: Person) -> str:
        return self._audit.log.name(person.name)

    def _sequence(self, name: str) -> list[int]:
        sequence = self._sequences.setdefault(name, [])
        seen = set(sequence)
        sequence += (position for position in self._audit.log.trail(name) if position not in seen)
        return sequence

    def _progress(self) -> Json:
        standing = self._audit.course.standing()
        done = standing.state is State.DONE
        return {
            "judged": len(self._audit.log.judged),
            "remaining": standing.remaining,
            "done": done,
        }

    def _view(self, person: Person, position: int | None) -> Json:
        """It holds no one else's verdict, and no accuracy until the audit is done."""
        audit, name = self._audit, self._name(person)
        standing, sequence = audit.course.standing(), self._sequence(name)
        if position is not None and position not in sequence:
            sequence.append(position)
        finished = position is None and standing.state is State.DONE
        return {
            "link": None if position is None else link_view(audit, *audit.shelf.links([position])),
            "own": said(None if position is None else audit.log.latest(position, name)),
            "index": 1 + (len(sequence) if position is None else sequence.index(position)),
            "last": len(sequence) + max(standing.remaining, 1),
            "progress": self._progress(),
            "state": standing.state,
            "undecided": len(standing.undecided),
            "lead": person.lead,
            "result": status_of(audit).to_json() if finished else None,
        }
