"""The errors found, the lead's fixes, and the patch that they add up to.

Nothing here writes to the log of verdicts, so no correction can move the audit's figure.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from entaudit.audit.log import Log
from entaudit.audit.shelf import Shelf
from entaudit.audit.store import Store, timestamp
from entaudit.audit.verdicts import ERRORS, MAX_CONCEPT, Verdict, clean_name
from entaudit.corpus.concepts.identifiers import concept_key, spell_like
from entaudit.corpus.model import Link
from entaudit.corpus.snapshot import Snapshot
from entaudit.errors import EntauditError

_NUMBER = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*")


@dataclass(frozen=True)
class Fix:
    id: int
    error: int
    """The position of the judged error that the fix began from."""
    replacement: str
    author: str
    links: int


@dataclass(frozen=True)
class Error:
    """The errors found among the links that share a form, a label and a concept."""

    link: Link
    """The first of them."""
    verdict: Verdict
    found: tuple[int, ...]
    accepted: tuple[int, ...]
    """The links like it that were judged correct."""
    replacement: str | None
    """The one that annotators named, if they agree."""


@dataclass(frozen=True)
class WorkItem:
    error: Error
    links: int
    """How many links share the error's form, label and concept."""
    impact: float | None


class Corrections:
    def __init__(self, store: Store, log: Log, shelf: Shelf, snapshot: Snapshot) -> None:
        self._store, self._log, self._shelf, self._snapshot = store, log, shelf, snapshot
        self._alike: dict[int, list[int]] = {}

    def errors(self) -> list[Error]:
        with self._store.lock:
            self._log.refresh()
            rulings = {p: ruling.verdict for p, ruling in self._log.rulings.items() if p >= 0}
            named = {position: self._undisputed(position) for position in rulings}
        groups: dict[tuple[str, str, str], list[Link]] = {}
        for link in self._shelf.links(sorted(rulings)):
            groups.setdefault((link.form, link.label, link.concept), []).append(link)
        errors = []
        for links in groups.values():
            if found := [link for link in links if rulings[link.position] in ERRORS]:
                accepted = [k.position for k in links if rulings[k.position] is Verdict.CORRECT]
                proposals = {named[link.position] for link in found} - {None}
                agreed = proposals.pop() if len(proposals) == 1 else None
                positions = tuple(link.position for link in found)
                errors.append(
                    Error(found[0], rulings[positions[0]], positions, tuple(accepted), agreed)
                )
        return errors

    def error(self, link_id: str) -> Error:
        position = self._shelf.position(link_id)
        for error in self.errors():
            if position in error.found:
                return error
        raise EntauditError(f"Link {link_id!r} is not judged wrong or too general.")

    def worklist(self, rank: str | None = None) -> list[WorkItem]:
        """The errors, by the links that a fix would touch or by the sum of a column over those."""
        errors = self.errors()
        self._look_up(errors)
        impacts: Sequence[float | None] = [None] * len(errors)
        if rank and errors:
            impacts = self._snapshot.alike_totals([error.link for error in errors], rank)
        items = [WorkItem(e, len(self.alike(e)), i) for e, i in zip(errors, impacts, strict=True)]
        return sorted(items, key=lambda item: (-(item.impact or 0), -item.links))

    def numeric_columns(self) -> list[str]:
        """The extra columns that the errors can be ranked by."""
        extras = [error.link.extra for error in self.errors()]
        cells = {c: [e[c] for e in extras if e.get(c)] for c in self._snapshot.summary.columns}
        return [c for c, seen in cells.items() if seen and all(map(_NUMBER.fullmatch, seen))]

    def alike(self, error: Error) -> list[int]:
        """The positions of all links with this error's form, label and concept."""
        self._look_up([error])
        return self._alike[error.link.position]

    def confirm(
        self,
        link_id: str,
        replacement: str,
        author: str,
        link_ids: Collection[str] | None = None,
        request: str | None = None,
    ) -> int:
        """Fix the links like this error: those given, or else all but the ones judged correct.

        Judged errors that are not among them stay as they are. Returns the fix's id.
        """
        error, replacement = self.error(link_id), replacement.strip()
        chosen = set(self.alike(error)) - set(error.accepted)
        if link_ids is not None:
            chosen = set(self._shelf.find(link_ids).values()) & set(self.alike(error))
            if len(chosen) < len(set(link_ids)):
                raise EntauditError("A fix reaches only links of one form, label and concept.")
        if chosen and not 0 < len(replacement) <= MAX_CONCEPT:
            raise EntauditError("A fix needs a replacement: a concept's id, or NIL for none.")
        if chosen and concept_key(replacement) == concept_key(error.link.concept):
            raise EntauditError("The replacement is the concept that these links have already.")
        with self._store.transaction():
            if known := self._store.execute("SELECT id FROM fixes WHERE request = ?", request):
                return int(known[0][0])
            row = (request, error.link.position, replacement, clean_name(author), timestamp())
            insert = "INSERT INTO fixes VALUES (NULL, ?, ?, ?, ?, ?, NULL) RETURNING id"
            ((fix,),) = self._store.execute(insert, *row)
            rows = ((fix, p, p in chosen) for p in sorted(chosen | set(error.found)))
            self._store.execute_many("INSERT INTO fixed_links VALUES (?, ?, ?)", rows)
        return int(fix)

    def undo(self, fix: int) -> None:
        update = "UPDATE fixes SET undone = coalesce(undone, ?) WHERE id = ? RETURNING id"
        if not self._store.execute(update, timestamp(), fix):
            raise EntauditError(f"There is no fix number {fix}.")

    def fixes(self) -> list[Fix]:
        """The lead's fixes that stand, oldest first."""
        rows = self._store.execute(
            "SELECT id, error, replacement, author, sum(applied) FROM fixes "
            "JOIN fixed_links ON fix = id WHERE undone IS NULL GROUP BY id ORDER BY id"
        )
        return [Fix(*row) for row in rows]

    def replacements(self) -> dict[int, str]:
        """The new concept of each corrected link. The lead's word overrides the annotators'."""
        with self._store.lock:
            self._log.refresh()
            named = {p: new for p in self._log.rulings if p >= 0 and (new := self._undisputed(p))}
            accepted = {p for p, r in self._log.rulings.items() if r.verdict is Verdict.CORRECT}
            rows = self._store.execute(
                "SELECT position, applied, replacement, error FROM fixes "
                "JOIN fixed_links ON fix = id WHERE undone IS NULL ORDER BY id"
            )
        confirmed = {}
        for position, applied, replacement, error in rows:
            named.pop(position, None)
            # A fix falls with the verdict that it began from.
            if applied and error not in accepted:
                confirmed[position] = replacement
        return named | confirmed

    def corrected(self) -> list[tuple[Link, str]]:
        """Each link that changes, with its new concept written in the style of the old."""
        new = self.replacements()
        return [
            (link, spell_like(new[link.position], link.concept))
            for link in self._shelf.links(sorted(new))
            if concept_key(new[link.position]) != concept_key(link.concept)
        ]

    def _look_up(self, errors: list[Error]) -> None:
        """Each look-up scans the snapshot, so they are made together and kept."""
        if links := [error.link for error in errors if error.link.position not in self._alike]:
            for link, positions in zip(links, self._snapshot.alike(links), strict=True):
                self._alike[link.position] = positions.tolist()

    def _undisputed(self, position: int) -> str | None:
        """The replacement that was named for an error, if nobody said anything else."""
        if self._log.rulings[position].verdict not in ERRORS:
            return None
        entries = self._log.entries(position)
        decisions = [entry for entry in entries if entry.decision]
        if decisions and decisions[-1].replacement:
            return decisions[-1].replacement
        if not decisions and any(entry.verdict is Verdict.CORRECT for entry in entries):
            return None
        named = {concept_key(e.replacement): e.replacement for e in entries if e.replacement}
        return next(iter(named.values())) if len(named) == 1 else None
