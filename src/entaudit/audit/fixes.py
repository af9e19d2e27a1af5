"""Each link's one current correction, which the worklist, the patch and the next release read.

Nothing here writes to the log of verdicts, so no correction can move the audit's figure.
"""

import secrets
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from entaudit.annotation.store import Store, timestamp
from entaudit.annotation.verdicts import ERRORS, MAX_CONCEPT, Verdict, clean_name
from entaudit.audit.error_groups import ErrorConcept, ErrorGroup, ErrorGroups, LinkedForm
from entaudit.audit.records import Records
from entaudit.audit.replacements import Replacements
from entaudit.corpus.identity import Identity
from entaudit.corpus.model import Link
from entaudit.corpus.patch.spellings import Spellings
from entaudit.corpus.snapshot.sameness import identity_of
from entaudit.errors import EntauditError

_PART = "\x1f"
"""A choice of several forms is a fix for each, whose request is the choice's, this and a number."""


class Stage(StrEnum):
    PROPOSED = "proposed"
    """Annotators named a replacement, and nobody disputes it. It is in the patch."""
    DOUBTFUL = "doubtful"
    """The same, but it does not look like an id. It waits for the lead."""
    FIXED = "fixed"
    LEFT = "left"
    """The lead left the link as it is."""
    LAPSED = "lapsed"
    """It was fixed, but it or the error that the fix began from has been ruled correct since."""


@dataclass(frozen=True)
class Correction:
    stage: Stage
    replacement: str = ""
    fix: int | None = None

    @property
    def patched(self) -> bool:
        return self.stage in (Stage.PROPOSED, Stage.FIXED)


@dataclass(frozen=True)
class Fix:
    """One choice of the lead's, for one form."""

    id: int
    error: int
    """The position of the judged error that it began from."""
    replacement: str
    """Empty if it fixed no link."""
    author: str
    time: str
    request: str | None = None

    @property
    def choice(self) -> str | int:
        """The same for the fixes that were made, and are undone, together."""
        return self.request.partition(_PART)[0] if self.request else self.id


class FormFix(NamedTuple):
    """A fix that is yet to be stored."""

    error: int
    replacement: str
    links: dict[int, bool]


@dataclass(frozen=True)
class CarriedFix:
    """What stands of a fix, on its way to the next release."""

    fix: Fix
    links: Mapping[int, bool]
    """Whether each link is fixed, or left."""

    def moved(self, positions: Mapping[int, int]) -> "CarriedFix":
        links = {positions[p]: fixed for p, fixed in self.links.items() if p in positions}
        error = positions.get(self.fix.error, max(links, key=links.__getitem__, default=-1))
        return CarriedFix(replace(self.fix, error=error), links)


class Fixes:
    def __init__(self, records: Records) -> None:
        self._records = records
        self._store, self._log, self._sampled = records.store, records.log, records.sampled

    @cached_property
    def identity(self) -> Identity:
        """The comparison of this audit's concepts. It reads the corpus, so it waits until asked."""
        return identity_of([self._records.snapshot], self._records.catalogue)

    @cached_property
    def errors(self) -> ErrorGroups:
        return ErrorGroups(self._records, self._spellings)

    @cached_property
    def replacements(self) -> Replacements:
        return Replacements(self._records, self._spellings)

    @cached_property
    def _spellings(self) -> Spellings:
        return Spellings(self._records.snapshot, self.identity)

    def current(self) -> dict[int, Correction]:
        """By position. The lead's latest word on a link overrides the annotators'."""
        with self._store.lock:
            self._log.refresh()
            errors = (p for p, r in self._log.rulings.items() if r.verdict in ERRORS and p >= 0)
            named = {p: new for p in errors if (new := self._undisputed(p))}
            accepted = {p for p, r in self._log.rulings.items() if r.verdict is Verdict.CORRECT}
            chosen = {}
            for position, applied, fix, error, new, log_length in self._store.execute(
                "SELECT position, applied, id, error, replacement, log_length FROM fixes "
                "JOIN fixed_links ON fix = id WHERE undone IS NULL ORDER BY time, id"
            ):
                # The lead may fix a link that was already ruled correct.
                since = position in accepted and self._log.last_row[position] > log_length
                stage = Stage.LAPSED if since or error in accepted else Stage.FIXED
                chosen[position] = (
                    Correction(stage, new, fix) if applied else Correction(Stage.LEFT, "", fix)
                )
        links = self.errors.linkings(named.keys() - chosen.keys())
        proposals = {
            position: (named[position], link.label)
            for position, link in links.items()
            if not self.identity.same(named[position], link.concept, link.label)
        }
        vetted = self.replacements.vetted(proposals.values())
        return chosen | {
            position: Correction(Stage.PROPOSED if new in vetted else Stage.DOUBTFUL, new[0])
            for position, new in proposals.items()
        }

    def corrected(self) -> list[tuple[Link, str]]:
        """The patch: each link that changes, with its new concept as the corpus would spell it."""
        new = {p: c.replacement for p, c in self.current().items() if c.patched}
        if self._records.corpus.pool:
            # To mend a pool's links and not their like would flatter the next audit of that pool.
            new = {p: concept for p, concept in new.items() if p in self._log.rulings}
        links = self._sampled.links(sorted(new), texts=False)
        spelt = self._spellings.spelt((new[link.position], link.concept) for link in links)
        return [(link, spelt[new[link.position], link.concept]) for link in links]

    def groups(self) -> list[ErrorGroup]:
        """The errors found. A group stays for as long as a fix of it could change a link."""
        return self.errors.groups(fix.error for fix in self.fixes() if fix.replacement)

    def group(self, link_id: str) -> ErrorGroup:
        position = self._sampled.position(link_id)
        for group in self.groups():
            if position in group.found or position in group.origins:
                return group
        raise EntauditError(f"Link {link_id!r} is not judged wrong or too general.")

    def concept(self, link_id: str) -> ErrorConcept:
        """The concept of this error, with all its forms in the corpus."""
        group = self.group(link_id)
        key = self.errors.concept_key(group.link)
        akin = [other for other in self.groups() if self.errors.concept_key(other.link) == key]
        return next(found for found in self.errors.concepts(akin) if group in found.groups)

    def confirm(
        self,
        link_id: str,
        replacement: str,
        author: str,
        link_ids: Collection[str] | None = None,
        request: str | None = None,
        time: datetime | None = None,
    ) -> int:
        """Fix the links like this error: those given, or else all but the ones judged correct.

        Afterwards just those have this replacement. Links fixed to another keep it, unless none
        is given, which leaves them all as they were. Returns the fix's id. `request` and `time`
        are as in `Audit.judge`.
        """
        if known := self._made(request):
            return known
        form = self.errors.form(group := self.group(link_id))
        chosen = form.fixable
        if link_ids is not None:
            chosen = self._among(link_ids, [form], "one form, label and concept")
        if chosen and not group.found:
            raise EntauditError("No link like this one is judged wrong or too general now.")
        error = self._sampled.position(link_id)
        error = error if error in group.found else group.link.position
        with self._store.transaction():
            fix = only_these(
                form, chosen, replacement.strip(), error, self.current(), self.identity
            )
            return self.record([fix], author, request, time)

    def confirm_concept(
        self,
        link_id: str,
        replacement: str,
        author: str,
        forms: Collection[str | tuple[str, str]] = (),
        link_ids: Collection[str] = (),
        spared: Collection[str] = (),
        request: str | None = None,
        time: datetime | None = None,
    ) -> int:
        """Fix some `forms` of this error's concept, and the single links `link_ids`, at once.

        A form is its text, or its text and label. Its links that were judged correct stay as they
        are, and so do the `spared`. No other link changes. Returns an id that undoes it all.
        """
        if known := self._made(request):
            return known
        concept, replacement = self.concept(link_id), replacement.strip()
        check_replacement(replacement, concept.groups[0].link, self.identity)
        if not (errors := [position for group in concept.groups for position in group.found]):
            raise EntauditError("No link of this concept is judged wrong or too general now.")
        began = self._sampled.position(link_id)
        began = began if began in errors else errors[0]
        singles, left = (self._among(i, concept.forms, "one concept") for i in (link_ids, spared))
        whole, fixes = concept.named(forms), []
        with self._store.transaction():
            kept = _fixed_otherwise(left, replacement, self.current(), self.identity)
            for form in concept.forms:
                own = set(form.positions.tolist())
                chosen = (form.fixable if form in whole else set()) | (singles & own)
                if chosen := chosen - left:
                    # A form with an error of its own stands or lapses with that one.
                    error = next((p for p in form.found if p in chosen), began)
                    links = {p: p in chosen for p in chosen | ((left - kept) & own)}
                    fixes.append(FormFix(error, replacement, links))
            if not fixes:
                raise EntauditError("That would fix no link. Choose a form or a link.")
            return self.record(fixes, author, request, time)

    def record(
        self,
        fixes: Iterable[FormFix],
        author: str,
        request: str | None = None,
        time: datetime | None = None,
    ) -> int:
        """Store one choice, unless it has been already. Returns the id of its first fix."""
        name, request = clean_name(author), request or secrets.token_hex(16)
        made = time.astimezone(UTC).isoformat() if time else timestamp()
        with self._store.transaction():
            if known := self._made(request):
                return known
            seen, ids = self._log.length_at(time) if time else self._log.length, []
            for number, (error, new, links) in enumerate(fixes):
                own = f"{request}{_PART}{number}" if number else request
                ids.append(store_fix(self._store, Fix(0, error, new, name, made, own), links, seen))
            return ids[0]

    def undo(self, fix: int | str) -> None:
        """Take back the fix with this id or `request`, and those that were made with it."""
        column = "id" if isinstance(fix, int) else "request"
        with self._store.transaction():
            rows = self._store.execute(f"SELECT id, request FROM fixes WHERE {column} = ?", fix)
            if not rows:
                raise EntauditError(f"There is no fix number {fix}.")
            number, request = rows[0]
            update = """UPDATE fixes SET undone = coalesce(undone, ?)
                WHERE id = ? OR instr(request || ?3, ?4 || ?3) = 1"""
            choice = request and request.partition(_PART)[0]
            self._store.execute(update, timestamp(), number, _PART, choice)

    def fixes(self) -> list[Fix]:
        """Those that have not been undone, oldest first."""
        rows = self._store.execute("""SELECT id, error, iif(EXISTS (
                SELECT 1 FROM fixed_links WHERE fix = id AND applied), replacement, ''),
            author, time, request FROM fixes WHERE undone IS NULL ORDER BY time, id""")
        return [Fix(*row) for row in rows]

    def to_carry(self) -> list[CarriedFix]:
        links: dict[int | None, dict[int, bool]] = {}
        for position, correction in self.current().items():
            links.setdefault(correction.fix, {})[position] = correction.patched
        choices = defaultdict[str | int, str](lambda: secrets.token_hex(16))
        return [
            CarriedFix(replace(fix, request=f"{choices[fix.choice]}{_PART}{fix.id}"), links[fix.id])
            for fix in self.fixes()
            if fix.id in links
        ]

    def _made(self, request: str | None) -> int | None:
        known = self._store.execute("SELECT id FROM fixes WHERE request = ?", request)
        return int(known[0][0]) if known else None

    def _among(self, link_ids: Collection[str], forms: Iterable[LinkedForm], what: str) -> set[int]:
        found = set(self.errors.find(link_ids).values())
        found.intersection_update(p for form in forms if found for p in form.positions.tolist())
        if len(found) < len(set(link_ids)):
            raise EntauditError(f"A fix reaches only links of {what}.")
        return found

    def _undisputed(self, position: int) -> str | None:
        """The replacement that was named for an error, if nobody said anything else."""
        entries = self._log.entries(position)
        decisions = [entry for entry in entries if entry.decision]
        if decisions and decisions[-1].replacement:
            return decisions[-1].replacement
        if not decisions and any(entry.verdict is Verdict.CORRECT for entry in entries):
            return None
        named = self.identity.grouped(entry.replacement for entry in entries if entry.replacement)
        return named[0][-1] if len(named) == 1 else None


def only_these(
    form: LinkedForm,
    chosen: set[int],
    replacement: str,
    error: int,
    current: Mapping[int, Correction],
    identity: Identity,
) -> FormFix:
    """The fix after which just the `chosen` of a form's links have this replacement."""
    alike = form.positions.tolist()
    if not chosen:
        return FormFix(error, "", dict.fromkeys(alike, False))
    check_replacement(replacement, form, identity)
    fixed = {p for p in alike if p in current and current[p].stage is Stage.FIXED}
    left = {*form.found, *fixed} - _fixed_otherwise(fixed, replacement, current, identity)
    return FormFix(error, replacement, {p: p in chosen for p in chosen | left})


def _fixed_otherwise(
    positions: Iterable[int],
    replacement: str,
    current: Mapping[int, Correction],
    identity: Identity,
) -> set[int]:
    fixed = ((p, current[p]) for p in positions if p in current and current[p].stage is Stage.FIXED)
    return {p for p, own in fixed if not identity.same(own.replacement, replacement)}


def store_fix(store: Store, fix: Fix, links: Mapping[int, bool], log_length: int) -> int:
    row = fix.request, fix.error, fix.replacement, fix.author, fix.time, log_length
    insert = "INSERT INTO fixes VALUES (NULL, ?, ?, ?, ?, ?, NULL, ?) RETURNING id"
    ((number,),) = store.execute(insert, *row)
    rows = ((number, position, applied) for position, applied in sorted(links.items()))
    store.execute_many("INSERT INTO fixed_links VALUES (?, ?, ?)", rows)
    return int(number)


def check_replacement(replacement: str, old: Link | LinkedForm, identity: Identity) -> None:
    if not 0 < len(replacement) <= MAX_CONCEPT or not replacement.isprintable():
        raise EntauditError("A fix needs a replacement: a concept's id, or NIL for none.")
    if identity.same(replacement, old.concept, old.label):
        raise EntauditError("The replacement is the concept that these links have already.")
