"""The errors found, grouped with the links that are like them: by form, and by concept."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from entaudit.annotation.verdicts import ERRORS, Verdict
from entaudit.audit.records import Records
from entaudit.corpus.model import Link
from entaudit.corpus.patch.spellings import Spellings
from entaudit.corpus.snapshot.index import Linking
from entaudit.errors import EntauditError

_NUMBER = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*")
_MOST_KEPT = 2000

FormKey = tuple[str, str, str]
"""A form, a label, and the key of a concept."""


@dataclass(frozen=True)
class ErrorGroup:
    """The judged links that share a form, a label and a concept. Positions are in order."""

    link: Link
    """The first error among them, without its text."""
    found: dict[int, Verdict]
    accepted: tuple[int, ...]
    """Those judged correct."""
    origins: tuple[int, ...]
    """Those that a fix began from, whatever their ruling is now."""

    @property
    def verdict(self) -> Verdict | None:
        return self.found.get(self.link.position)


@dataclass(frozen=True, eq=False)
class LinkedForm:
    """All links of the corpus with one form, label and concept, however that is spelt."""

    form: str
    label: str
    concept: str
    positions: NDArray[np.int64]
    found: dict[int, Verdict]
    accepted: tuple[int, ...]

    @property
    def links(self) -> int:
        return len(self.positions)

    @property
    def fixable(self) -> set[int]:
        return set(self.positions.tolist()).difference(self.accepted)

    def in_order(self) -> list[int]:
        """The judged links come first."""
        return list(dict.fromkeys([*self.found, *self.accepted, *self.positions.tolist()]))


@dataclass(frozen=True)
class WorkItem:
    error: ErrorGroup
    links: int
    """How many links share the error's form, label and concept."""
    impact: float | None


@dataclass(frozen=True)
class ErrorConcept:
    """A concept with an error, and all its forms: those with errors first, then the commonest."""

    groups: list[ErrorGroup]
    forms: list[LinkedForm]
    impact: float | None = None

    @property
    def error(self) -> ErrorGroup:
        return max(self.groups, key=lambda group: len(group.found))

    @property
    def links(self) -> int:
        return sum(form.links for form in self.forms)

    def named(self, names: Collection[str | tuple[str, str]]) -> set[LinkedForm]:
        known = defaultdict[str | tuple[str, str], list[LinkedForm]](list)
        for form in self.forms:
            known[form.form].append(form)
            known[form.form, form.label].append(form)
        for name in names:
            if not known[name]:
                raise EntauditError(f"This concept has no form {name!r}.")
            if known[name][1:]:
                raise EntauditError(f"The form {name!r} has several labels. Give (form, label).")
        return {known[name][0] for name in names}


class ErrorGroups:
    """What is read of the snapshot is kept, since that never changes."""

    def __init__(self, records: Records, spellings: Spellings) -> None:
        self._records, self._snapshot, self._spellings = records, records.snapshot, spellings
        self._linkings: dict[int, Linking] = {}
        self._links: dict[int, Link] = {}
        self._shown: dict[int, Link] = {}
        self._concepts: dict[str, dict[tuple[str, str], dict[str, NDArray[np.int64]]]] = {}
        self._whole: set[str] = set()
        self._last: tuple[object, list[ErrorGroup]] = None, []
        self._judged, self._read = defaultdict[tuple[str, str], set[int]](set), 0
        self._filed = defaultdict[FormKey, set[int]](set)
        self._totals = defaultdict[str, dict[Linking, float]](dict)

    def form_key(self, link: Link | Linking | LinkedForm) -> FormKey:
        return link.form, link.label, self.concept_key(link)

    def concept_key(self, link: Link | Linking | LinkedForm) -> str:
        """The same for all links of the corpus that have the same concept."""
        return self._spellings.key(link.concept, link.label)

    def groups(self, origins: Iterable[int]) -> list[ErrorGroup]:
        fixed = set(origins)
        with self._records.current():
            if self._last[0] != (state := (self._records.log.length, fixed)):
                self._last = state, self._grouped(fixed)
            return self._last[1]

    def linkings(self, positions: Collection[int]) -> dict[int, Linking]:
        """Of links that were judged, or that a fix began from."""
        if new := [position for position in positions if position not in self._linkings]:
            query = """SELECT position, json_extract(json, '$.form', '$.label', '$.concept')
                FROM links WHERE position IN (SELECT value FROM json_each(?))"""
            rows = self._records.store.execute(query, json.dumps(new))
            fields = json.loads(f"[{','.join(row[1] for row in rows)}]")
            self._linkings |= {row[0]: Linking(*own) for row, own in zip(rows, fields, strict=True)}
        return {position: self._linkings[position] for position in positions}

    def shown(self, positions: Iterable[int]) -> list[Link]:
        """Links with their texts. The latest are kept: a fix names them, and shows them again."""
        order, kept = list(positions), self._shown
        new = self._records.sampled.links(set(order) - kept.keys())
        kept = kept | {link.position: link for link in new}
        self._shown = kept if len(kept) <= _MOST_KEPT else {p: kept[p] for p in order}
        return [kept[position] for position in order]

    def find(self, link_ids: Collection[str]) -> dict[str, int]:
        asked = set(link_ids)
        known = {link.link_id: p for p, link in self._shown.items() if link.link_id in asked}
        return known | self._records.sampled.find(asked - known.keys())

    def form(self, group: ErrorGroup) -> LinkedForm:
        self._look_up([group], whole=False)
        return self._forms([self.form_key(group.link)])[0]

    def _forms(self, keys: Iterable[FormKey]) -> list[LinkedForm]:
        """They must have been looked up."""
        with self._records.current():
            self._catch_up()
            judged, forms = [(key, self._verdicts(key)) for key in keys], []
        for (form, label, key), verdicts in judged:
            (concept, positions), *others = self._concepts[key][form, label].items()
            if others:
                positions = np.sort(np.concatenate([positions, *(more for _, more in others)]))
            forms.append(LinkedForm(form, label, concept, positions, *verdicts))
        return forms

    def concepts(self, groups: Sequence[ErrorGroup]) -> list[ErrorConcept]:
        self._look_up(groups, whole=True)
        members, senses = defaultdict(list), dict[str, dict[str, str]]()
        for group in groups:
            if (key := self.concept_key(group.link)) not in senses:
                senses[key] = self._senses(key)
            members[key, senses[key].get(group.link.label)].append(group)
        keys = {
            (key, sense): [(*f, key) for f in self._concepts[key] if senses[key].get(f[1]) == sense]
            for key, sense in members
        }
        forms = {self.form_key(f): f for f in self._forms(k for ks in keys.values() for k in ks)}
        return [
            ErrorConcept(members[name], sorted((forms[key] for key in own), key=_errors_first))
            for name, own in keys.items()
        ]

    def ranked(self, groups: list[ErrorGroup], column: str | None) -> list[WorkItem]:
        keys = [self.form_key(group.link) for group in groups]
        self._look_up(groups, whole=False)
        sizes = (sum(map(len, self._concepts[key][f, label].values())) for f, label, key in keys)
        items = map(WorkItem, groups, sizes, self._impacts([[key] for key in keys], column))
        return sorted(items, key=_most_first)

    def ranked_concepts(self, groups: list[ErrorGroup], column: str | None) -> list[ErrorConcept]:
        found = self.concepts(groups)
        if column:
            impacts = self._impacts([list(map(self.form_key, c.forms)) for c in found], column)
            found = [replace(c, impact=impact) for c, impact in zip(found, impacts, strict=True)]
        return sorted(found, key=_most_first)

    def numeric_columns(self, groups: Iterable[ErrorGroup]) -> list[str]:
        """The extra columns that the errors can be ranked by."""
        extras = [group.link.extra for group in groups]
        cells = {c: [e[c] for e in extras if e.get(c)] for c in self._snapshot.summary.columns}
        return [c for c, seen in cells.items() if seen and all(map(_NUMBER.fullmatch, seen))]

    def _grouped(self, fixed: set[int]) -> list[ErrorGroup]:
        began, rulings = defaultdict(list), self._records.log.rulings
        self._catch_up()
        errors = [p for p, ruling in rulings.items() if ruling.verdict in ERRORS and p >= 0]
        self._learn_keys(self.linkings([*errors, *fixed]).values())
        for position, linking in self.linkings(sorted(fixed)).items():
            began[self.form_key(linking)].append(position)
        firsts = {}
        for key in {*map(self.form_key, self.linkings(errors).values()), *began}:
            found, accepted = self._verdicts(key)
            firsts[min(found or began[key])] = found, accepted, tuple(began.get(key, ()))
        new = self._records.sampled.links(firsts.keys() - self._links.keys(), texts=False)
        self._links |= {link.position: link for link in new}
        return [ErrorGroup(self._links[first], *firsts[first]) for first in sorted(firsts)]

    def _learn_keys(self, links: Collection[Linking]) -> None:
        """Key these links' concepts, and those of the judged links of their forms, in one pass."""
        forms = {(link.form, link.label) for link in links}
        judged = (position for form in forms for position in self._judged.get(form, ()))
        wanted = [*links, *self.linkings(set(judged)).values()]
        self._spellings.keys((link.concept, link.label) for link in wanted)

    def _catch_up(self) -> None:
        """File the links judged since the last time. Negative positions are not this corpus's."""
        touched = self._records.log.touched
        if new := {position for position in touched[self._read :] if position >= 0}:
            for position, (form, label, _) in self.linkings(new).items():
                self._judged[form, label].add(position)
        self._read = len(touched)

    def _verdicts(self, key: FormKey) -> tuple[dict[int, Verdict], tuple[int, ...]]:
        """A form's errors, and its links that were judged correct."""
        rulings = self._records.log.rulings
        # Parsing a concept is slow, so only the forms that are asked about are filed by theirs.
        for position in self._judged.pop(key[:2], ()):
            self._filed[self.form_key(self._linkings[position])].add(position)
        own = [(p, rulings[p].verdict) for p in sorted(self._filed.get(key, ())) if p in rulings]
        found = {position: verdict for position, verdict in own if verdict in ERRORS}
        return found, tuple(position for position, verdict in own if verdict is Verdict.CORRECT)

    def _senses(self, key: str) -> dict[str, str]:
        """A plain number may be a gene under one label and a species under another."""
        labels = {label for _, label in self._concepts[key]} if key.isdecimal() else ()
        return {k: self._records.catalogue.name(key, k) for k in labels} if len(labels) > 1 else {}

    def _impacts(self, items: list[list[FormKey]], column: str | None) -> Sequence[float | None]:
        if not column or not items:
            return [None] * len(items)
        spelt = [
            [Linking(f, label, c) for f, label, key in keys for c in self._concepts[key][f, label]]
            for keys in items
        ]
        totals = self._totals[column]
        if new := list({linking for some in spelt for linking in some} - totals.keys()):
            totals |= zip(new, self._snapshot.alike_totals(new, column), strict=True)
        return [sum(map(totals.__getitem__, some)) for some in spelt]

    def _look_up(self, groups: Iterable[ErrorGroup], whole: bool) -> None:
        """The errors' forms, or all their concepts' forms. Each call reads all the groups."""

        def is_known(form: str, label: str, key: str) -> bool:
            return key in self._whole if whole else (form, label) in self._concepts.get(key, ())

        new = [group.link for group in groups if not is_known(*self.form_key(group.link))]
        if not new:
            return
        used = self._spellings.of(link.concept for link in new)
        spellings = {spelling for some in used.values() for spelling in some}
        linkings = self._snapshot.linkings(spellings, None if whole else {k.form for k in new})
        found = defaultdict[str, dict[tuple[str, str], dict[str, NDArray[np.int64]]]](dict)
        keys = self._spellings.keys((link.concept, link.label) for link in linkings)
        # A bare number also brings up links of other concepts, but not all of their links.
        asked = set(map(self.concept_key, new))
        for (form, label, concept), positions in linkings.items():
            if (key := keys[concept, label]) in asked:
                found[key].setdefault((form, label), {})[concept] = positions
        with self._records.store.lock:
            self._concepts |= {key: self._concepts.get(key, {}) | own for key, own in found.items()}
            self._whole.update(found if whole else ())


def _errors_first(form: LinkedForm) -> tuple[bool, int, str, str]:
    return not form.found, -form.links, form.form, form.label


def _most_first(item: WorkItem | ErrorConcept) -> tuple[float, int]:
    return -(item.impact or 0), -item.links
