"""Look concepts up in a catalogue that `build_catalogue` wrote, and that may still grow."""

import json
import re
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from entaudit.concepts import schema
from entaudit.concepts.entry import ConceptEntry
from entaudit.concepts.identifiers import (
    concept_key,
    ncbi_vocabulary,
    public_url,
    qualified,
    split_composite,
    stored_keys,
    stored_vocabularies,
    vocabulary_title,
)
from entaudit.errors import InputError

if TYPE_CHECKING:
    from entaudit.concepts.index import Index

LONGEST_QUERY = 1_000

_NO_GENE = re.compile("cell|strain|disease|chemical|drug|variant|mutation", re.IGNORECASE)


@dataclass(frozen=True)
class Concept:
    """What the catalogue says of one id. Without an entry, it has only what the id tells."""

    id: str
    known: bool = False
    name: str = ""
    synonyms: tuple[str, ...] = ()
    definitions: tuple[str, ...] = ()
    parents: tuple[tuple[str, str], ...] = ()
    """Pairs of id and name, as is `replaced_by`."""
    obsolete: bool = False
    replaced_by: tuple[tuple[str, str], ...] = ()
    url: str | None = None
    vocabulary: str = ""
    """The name of the vocabulary that the id is taken to be of, if the id does not say."""


class Catalogue:
    """Each call has its own connection, so threads may share it, and it sees what is added."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self._index: Index | None = None
        len(self)  # refuses a damaged file now

    def __len__(self) -> int:
        with self._connect() as db:
            return int(db.execute("SELECT coalesce(max(number), 0) FROM concepts").fetchone()[0])

    def copy(self, target: Path) -> "Catalogue":
        """Unlike a copy of the file, this is whole even while concepts are being added."""
        with self._connect() as db, closing(sqlite3.connect(target)) as copied:
            db.backup(copied)
            copied.execute("PRAGMA journal_mode = DELETE")
        return Catalogue(target)

    def stamp(self) -> str:
        """It changes whenever something is added, and takes no query."""
        logged = 0
        with suppress(FileNotFoundError):
            logged = Path(f"{self.path}-wal").stat().st_size
        return f"{self.path.stat().st_mtime_ns} {logged}"

    def describe(self, concept: str, label: str = "") -> list[Concept]:
        """One concept for each part of a link's id, each spelt as the link spells it.

        The link's `label` tells a gene's plain number from a species'.
        """
        with self._connect() as db:
            return [
                _described(db, part, number, label) for part, number in _parts(db, concept, label)
            ]

    def name(self, concept: str, label: str = "") -> str:
        """The names of a link's concepts, or nothing if none is known."""
        return " + ".join(part.name for part in self.describe(concept, label) if part.name)

    def lacking(self, links: Iterable[tuple[str, str]]) -> list[list[tuple[str, bool]]]:
        """For each concept and label, the parts that no vocabulary names.

        Each has its stated prefix, and comes with whether the corpus names it.
        """
        with self._connect() as db:
            return [list(_lacking(db, concept, label)) for concept, label in links]

    def not_found(self) -> set[str]:
        """The keys of the ids that a service said it does not have."""
        with self._connect() as db:
            return {key for (key,) in db.execute("SELECT key FROM not_found")}

    def fetched(self) -> list[ConceptEntry]:
        """The entries that came from services."""
        with self._connect() as db:
            return [ConceptEntry(*json.loads(e)) for (e,) in db.execute("SELECT * FROM fetched")]

    def alternative_ids(self) -> list[tuple[str, str]]:
        """Pairs of a concept's id and another id that leads to it. The id itself may be one."""
        query = """SELECT id, iif(key GLOB '//*', 'http:' || key, key)
            FROM (SELECT concept FROM keys GROUP BY concept HAVING count(*) > 1)
            CROSS JOIN keys USING (concept) CROSS JOIN concepts ON number = concept"""
        with self._connect() as db:
            return db.execute(query).fetchall()

    def decimal_codes(self) -> set[str]:
        """The bare codes that end as floats do, such as ICD-9's `250.0`."""
        query = "SELECT key FROM keys WHERE key >= '0' AND key < ':' AND key GLOB '*.0'"
        with self._connect() as db:
            return {key for (key,) in db.execute(query)}

    def all_names(self, concepts: Iterable[str]) -> Iterator[tuple[str, list[list[str]]]]:
        """Each id that has names, with the name and synonyms of each part that has any."""
        query = "SELECT name, details FROM concepts WHERE number = ? AND name <> ''"
        with self._connect() as db:
            for concept in concepts:
                numbers = [number for _, number in _parts(db, concept) if number]
                if rows := [row for number in numbers for row in db.execute(query, (number,))]:
                    yield concept, [[name, *json.loads(details)[0]] for name, details in rows]

    def count_missing(self, concepts: Iterable[str], label: str = "") -> int:
        """Count the given ids that have no entry, or have a part without one."""
        missing, remaining = 0, iter(concepts)
        with self._connect() as db:
            if not db.execute("SELECT 1 FROM concepts LIMIT 1").fetchone():
                return sum(1 for _ in remaining)
            while batch := Counter(islice(remaining, 50_000)):
                ids = list(batch)
                unknown = db.execute(
                    "SELECT key FROM json_each(?) WHERE value NOT IN (SELECT key FROM keys)",
                    (json.dumps([concept_key(concept) for concept in ids]),),
                )
                for concept in (ids[position] for (position,) in unknown):
                    plain = split_composite(concept) == [concept] and not stored_keys(concept)[1:]
                    if (plain and ":" in concept) or not all(
                        number for _, number in _parts(db, concept, label)
                    ):
                        missing += batch[concept]
        return missing

    def search(
        self, query: str, vocabularies: Sequence[str] = (), limit: int = 10
    ) -> list[Concept]:
        """Find concepts by the start of an id, or of the words of a name or synonym.

        Better matches come first, and among equal ones the earlier of `vocabularies`.
        An obsolete concept is found only by its whole id.
        """
        from entaudit.concepts.index import Index  # only search needs NumPy

        query = _storable(query[:LONGEST_QUERY])
        with self._connect() as db:
            self._index = self._index or Index()
            by_id = filter(None, [_find(db, query)])
            # A later file may have made an indexed concept obsolete, and `under_label` gives no id.
            current = """SELECT 1 FROM concepts
                WHERE number = ? AND NOT obsolete AND id NOT GLOB '*' || char(9) || '[[]*]'"""
            matches = _distinct(self._index.search(db, query, vocabularies))
            by_name = (number for number in matches if db.execute(current, (number,)).fetchone())
            found = _distinct(chain(by_id, by_name))
            return [_concept(db, number) for number in islice(found, limit)]

    def narrower(
        self, concept: str, vocabularies: Sequence[str] = (), limit: int = 50, label: str = ""
    ) -> list[Concept]:
        """The concepts below one: children, then grandchildren, and so on down to `limit`."""
        order = stored_vocabularies(vocabularies)
        with self._connect() as db:
            level = [number for _, number in _parts(db, concept, label) if number]
            seen, found = set(level), list[int]()
            while level and len(found) < limit:
                level = [n for n in _children(db, level, order) if n not in seen]
                seen.update(level)
                found += level
            return [_concept(db, number) for number in found[:limit]]

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(schema.connect(self.path)) as db:
                schema.begin_reading(db, self.path)
                yield db
        except sqlite3.DatabaseError as error:
            problem = f"the catalogue is missing or damaged ({error}); restore it from a copy"
            raise InputError(self.path, problem) from error


def _storable(text: str) -> str:
    """Replace lone surrogates, which a page can send half-way through an emoji."""
    return text.encode(errors="replace").decode()


def _distinct(numbers: Iterable[int]) -> Iterator[int]:
    seen = set()
    for number in numbers:
        if number not in seen:
            seen.add(number)
            yield number


class _Held(NamedTuple):
    number: int
    bare: bool
    """Only the corpus names it."""


def _under(db: sqlite3.Connection, keys: Iterable[str]) -> Iterator[_Held]:
    query = "SELECT concept, concept IN (SELECT concept FROM bare) FROM keys WHERE key = ?"
    return (_Held(*row) for key in keys for row in db.execute(query, (key,)).fetchall())


def under_label(code: str, label: str) -> str:
    """Stands for a bare code that the corpus uses for one thing under this label alone."""
    return f"{code.strip()}\t[{label.lower()}]"


def _stated(db: sqlite3.Connection, concept_id: str, label: str) -> str | None:
    """The id that the corpus says a bare code stands for."""
    if ":" in concept_id:
        return None
    codes = _storable(concept_id.strip()), _storable(under_label(concept_id, label))
    row = db.execute("SELECT id FROM stated WHERE code IN (?, ?)", codes).fetchone()
    return str(row[0]) if row else None


def _held(db: sqlite3.Connection, concept_id: str, label: str = "") -> _Held | None:
    keys = stored_keys(_storable(concept_id))
    if stated := _stated(db, concept_id, label):
        keys = [key for key in keys if ":" not in key] + stored_keys(stated)
    found = list(_under(db, keys))
    if not stated and keys[-1].isdecimal():
        found += _numbered(db, keys[-1], label)
    if ":" not in concept_id:
        found += _under(db, [_storable(under_label(concept_id, label))])
    return min(found, key=lambda held: held.bare, default=None)


def _numbered(db: sqlite3.Connection, number: str, label: str) -> list[_Held]:
    """Taggers write NCBI's genes and species as plain numbers, and many a number is both."""
    genes, species = (list(_under(db, [f"{v}:{number}"])) for v in ("ncbigene", "ncbitaxon"))
    if vocabulary := ncbi_vocabulary(label):
        return species if vocabulary == "ncbitaxon" else genes
    return [] if species or _NO_GENE.search(label) else genes


def _find(db: sqlite3.Connection, concept_id: str, label: str = "") -> int | None:
    held = _held(db, concept_id, label)
    return held.number if held else None


def _parts(db: sqlite3.Connection, concept: str, label: str = "") -> list[tuple[str, int | None]]:
    whole = _held(db, concept, label)
    if whole and not whole.bare:  # a vocabulary's own ids are never split
        return [(concept.strip(), whole.number)]
    parts = [(part, _find(db, part, label)) for part in split_composite(concept)]
    return [(concept.strip(), whole.number)] if whole and not all(n for _, n in parts) else parts


def _lacking(db: sqlite3.Connection, concept: str, label: str) -> Iterator[tuple[str, bool]]:
    def is_named(held: _Held | None) -> bool:
        query = "SELECT 1 FROM concepts WHERE number = ? AND (name <> '' OR obsolete)"
        return bool(held and not held.bare and db.execute(query, (held.number,)).fetchone())

    if not is_named(whole := _held(db, concept, label)):
        for part in split_composite(concept):
            if not is_named(held := _held(db, part, label)):
                yield _stated(db, part, label) or part, any(h.bare for h in (held, whole) if h)


def _children(db: sqlite3.Connection, parents: list[int], order: list[str]) -> list[int]:
    rows = db.execute(
        """
        SELECT DISTINCT concepts.number FROM json_each(:parents) AS parent
        CROSS JOIN keys ON keys.concept = parent.value
        CROSS JOIN children ON children.parent = keys.key
        CROSS JOIN concepts ON concepts.number = children.child
        CROSS JOIN vocabularies ON vocabularies.number = concepts.vocabulary
        LEFT JOIN json_each(:order) AS preferred ON preferred.value = vocabularies.name
        WHERE NOT concepts.obsolete
        ORDER BY preferred.key NULLS LAST, concepts.name COLLATE NOCASE, concepts.number
        """,
        {"parents": json.dumps(parents), "order": json.dumps(order)},
    )
    return [number for (number,) in rows]


def _described(db: sqlite3.Connection, part: str, number: int | None, label: str) -> Concept:
    """One part of a link's id, with its page and its vocabulary even if it is a bare code."""
    concept = _concept(db, number, part) if number else Concept(part)
    full_id = _stated(db, part, label) or _with_prefix_of_label(part, label)
    if number and concept.url:
        (full_id,) = db.execute("SELECT id FROM concepts WHERE number = ?", (number,)).fetchone()
    url = concept.url or public_url(full_id)
    return replace(concept, url=url, vocabulary=vocabulary_title(full_id, written=part))


def _with_prefix_of_label(code: str, label: str) -> str:
    """A gene's or a species' plain number as NCBI's id, and any other code as it is."""
    vocabulary = ncbi_vocabulary(label)
    return qualified(code, vocabulary) if vocabulary and code.isdecimal() else code


def _concept(db: sqlite3.Connection, number: int, spelling: str | None = None) -> Concept:
    concept_id, name, obsolete, details = db.execute(
        "SELECT id, name, obsolete, details FROM concepts WHERE number = ?", (number,)
    ).fetchone()
    synonyms, definitions, parents, replaced_by = json.loads(details)
    return Concept(
        id=spelling or concept_id,
        known=True,
        name=name,
        synonyms=tuple(synonyms),
        definitions=tuple(definitions),
        parents=tuple(_named(db, parent) for parent in parents),
        obsolete=bool(obsolete),
        replaced_by=tuple(_named(db, successor) for successor in replaced_by),
        url=public_url(concept_id) or public_url(spelling or ""),
    )


def _named(db: sqlite3.Connection, reference: Sequence[str]) -> tuple[str, str]:
    """Name a concept from its entry or, failing that, as the file that refers to it does."""
    concept_id, given_name = reference
    number = _find(db, concept_id)
    row = db.execute("SELECT name FROM concepts WHERE number = ?", (number,)).fetchone()
    return concept_id, (row and row[0]) or given_name
