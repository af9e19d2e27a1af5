"""Merge concept files into one SQLite catalogue. SQLite does the sorting, on disk."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import TypeVar

from entaudit.corpus.concepts import index
from entaudit.corpus.concepts.catalogue import FORMAT_VERSION, Catalogue
from entaudit.corpus.concepts.entry import Entry
from entaudit.corpus.concepts.identifiers import concept_key, parse, vocabulary_of
from entaudit.corpus.concepts.sources import read_entries
from entaudit.errors import EntauditError
from entaudit.files import staged
from entaudit.progress import Progress, silent

# The file is moved into place only when whole, so it needs no journal.
_SCHEMA = f"""
PRAGMA journal_mode = OFF;
PRAGMA temp.journal_mode = OFF;
PRAGMA cache_size = -65536;
PRAGMA user_version = {FORMAT_VERSION};
BEGIN;
CREATE TABLE concepts (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL, name TEXT NOT NULL,
    vocabulary INTEGER NOT NULL, obsolete INTEGER NOT NULL, details TEXT NOT NULL
);
CREATE TABLE keys (key TEXT PRIMARY KEY, concept INTEGER NOT NULL) WITHOUT ROWID;
CREATE INDEX keys_of_concept ON keys (concept);
CREATE TABLE children (parent TEXT, child INTEGER, PRIMARY KEY (parent, child)) WITHOUT ROWID;
CREATE TABLE vocabularies (number INTEGER PRIMARY KEY, name TEXT NOT NULL);
CREATE TEMP TABLE entries (key TEXT, entry TEXT);
CREATE TEMP TABLE alt_keys (key TEXT, concept INTEGER);
{index.SCHEMA}
"""
_REPORT_EVERY = 10_000

T = TypeVar("T")


def build_catalogue(
    paths: Iterable[Path], target: Path, encoding: str = "utf-8", progress: Progress = silent
) -> Catalogue:
    """Write the concepts of all files and folders in `paths` to `target`, and open it."""
    try:
        with staged(target) as draft, closing(sqlite3.connect(draft)) as db:
            db.executescript(_SCHEMA)
            entries = (entry for path in paths for entry in read_entries(path, encoding))
            db.executemany(
                "INSERT INTO entries VALUES (?, ?)",
                (
                    (concept_key(entry.id), json.dumps(entry))
                    for entry in _reported(entries, "Reading concepts", progress)
                ),
            )
            _write_concepts(db, progress)
            index.write_index(db, progress)
            db.commit()
    except sqlite3.OperationalError as error:
        raise EntauditError(f"{target}: the catalogue cannot be written: {error}") from error
    return Catalogue(target)


def _write_concepts(db: sqlite3.Connection, progress: Progress) -> None:
    vocabularies: dict[str, int] = {}
    groups = groupby(
        db.execute("SELECT key, entry FROM entries ORDER BY key, rowid"), itemgetter(0)
    )
    for number, (key, rows) in enumerate(_reported(groups, "Merging concepts", progress), start=1):
        entry = _merged([Entry(*json.loads(text)) for _, text in rows])
        vocabulary = vocabularies.setdefault(vocabulary_of(parse(entry.id)), len(vocabularies))
        name, *synonyms = entry.names or [""]
        details = json.dumps([synonyms, entry.definitions, entry.parents, entry.replaced_by])
        db.execute(
            "INSERT INTO concepts VALUES (?, ?, ?, ?, ?, ?)",
            (number, entry.id, name, vocabulary, entry.obsolete, details),
        )
        db.execute("INSERT INTO keys VALUES (?, ?)", (key, number))
        for alt_id in entry.alt_ids:
            db.execute("INSERT INTO alt_keys VALUES (?, ?)", (concept_key(alt_id), number))
        if not entry.obsolete:
            for parent, _ in entry.parents:
                db.execute("INSERT INTO children VALUES (?, ?)", (concept_key(parent), number))
            index.add_names(db, number, vocabulary, key, entry.names)
    # Last, so that an id's own entry wins over another entry's alt_id.
    db.execute("INSERT OR IGNORE INTO keys SELECT key, concept FROM alt_keys")
    db.executemany("INSERT INTO vocabularies (name, number) VALUES (?, ?)", vocabularies.items())


def _merged(entries: list[Entry]) -> Entry:
    """Pool what several files say of one concept."""
    # A bare list of names is often in no order, so an entry with a definition names the concept.
    entries.sort(key=lambda entry: not entry.definitions)
    return Entry(
        id=entries[0].id,
        names=_unique((name for e in entries for name in e.names), str.casefold),
        definitions=_unique((text for e in entries for text in e.definitions), str.casefold),
        parents=_unique((pair for e in entries for pair in e.parents), _key_of_pair),
        replaced_by=_unique((pair for e in entries for pair in e.replaced_by), _key_of_pair),
        alt_ids=[alt_id for entry in entries for alt_id in entry.alt_ids],
        obsolete=any(entry.obsolete for entry in entries),
    )


def _key_of_pair(pair: Iterable[str]) -> str:
    concept_id, _ = pair
    return concept_key(concept_id)


def _unique(items: Iterable[T], key: Callable[[T], str]) -> list[T]:
    first: dict[str, T] = {}
    for item in items:
        first.setdefault(key(item), item)
    return list(first.values())


def _reported(items: Iterable[T], step: str, progress: Progress) -> Iterator[T]:
    for done, item in enumerate(items):
        if done % _REPORT_EVERY == 0:
            progress(step, done, None)
        yield item
