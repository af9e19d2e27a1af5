"""The annotators' side of the review page."""

from functools import cached_property
from typing import Any

from entaudit.annotation.invites import Person
from entaudit.annotation.judging import Json
from entaudit.annotation.queued import QueuedSession
from entaudit.annotation.verdicts import Verdict
from entaudit.audit.audit import AnyAudit
from entaudit.audit.records import BaseRecords
from entaudit.audit.sessions.subjects import AuditSubject, subject_of
from entaudit.audit.sessions.views import SNIPPET_REACH
from entaudit.corpus.context import pieces
from entaudit.corpus.identity import Identity
from entaudit.corpus.snapshot.sameness import identity_of
from entaudit.sampling.standing import State


class ReviewSession(QueuedSession):
    """It hands out no one else's verdict, and no accuracy until the audit is done."""

    records: BaseRecords[Any]
    subject: AuditSubject

    def __init__(self, audit: AnyAudit) -> None:
        super().__init__(audit._records, subject_of(audit), audit._records.live.standing)
        self.audit = audit

    def progress(self) -> Json:
        with self.records.current():
            standing, judged = self.records.live.standing(), len(self.records.log.judged)
        done = standing.state is State.DONE
        return {"judged": judged, "remaining": standing.remaining, "done": done}

    def candidates(self, link_id: str, verdict: Verdict, query: str) -> Json:
        """Candidates for a replacement: matches for what is typed, or suggestions before that."""
        link = self.subject.link(link_id)
        order = self.records.vocabularies(link)
        typed = query.strip()
        narrower = []
        if verdict is Verdict.TOO_GENERAL:
            narrower = self.audit.catalogue.narrower(link.concept, order, label=link.label)
        found = self.audit.catalogue.search(typed or link.mention[:200], order)
        # The narrower concepts that match the mention are the likeliest of all.
        ranked = sorted(found, key=lambda concept: concept not in narrower)
        options = {
            concept.id: {
                "id": concept.id,
                "name": concept.name,
                "definition": next(iter(concept.definitions), " · ".join(concept.synonyms[:5])),
                "tag": "obsolete"
                if concept.obsolete
                else "narrower"
                if concept in narrower
                else None,
            }
            for concept in (found if typed else [*ranked, *narrower])
        }
        same = self._identity.same
        is_listed = bool(typed) and any(
            same(typed, known, link.label) for known in (*options, link.concept)
        )
        return {
            "concepts": [
                option
                for concept, option in options.items()
                if not same(concept, link.concept, link.label)
            ],
            "is_listed": is_listed,
            "pieces": pieces(link, SNIPPET_REACH),
        }

    @cached_property
    def _identity(self) -> Identity:
        """The comparison of this audit's concepts. It reads the corpus, so it waits until asked."""
        return identity_of([self.records.snapshot], self.records.catalogue)

    def alternatives(self, link_id: str) -> Json:
        """Asked for apart from the link, since a search must not hold that up."""
        found = self.records.alternatives(self.subject.link(link_id))
        return {
            "narrower": [(concept.id, concept.name) for concept in found.narrower],
            "more_narrower": found.more_narrower,
            "better": [(concept.id, concept.name) for concept in found.better],
        }

    def _said(self, name: str, position: int) -> Json:
        """With this person's own decision, since no vote of theirs can change that."""
        decision = self.records.log.latest(position, name, decision=True)
        return {**super()._said(name, position), "decided": decision and decision.verdict}

    def _news(self, person: Person, idle: bool) -> Json:
        standing = self.records.live.standing()
        finished = idle and standing.state is State.DONE
        return {
            "progress": self.progress(),
            "state": standing.state,
            "undecided": len(standing.undecided),
            "lead": person.lead,
            "result": self.audit.status().to_json() if finished else None,
        }
