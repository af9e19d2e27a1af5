"""Two outputs on the same documents, span by span.

They may be in different formats, so a place is only what both tell of it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from entaudit.corpus import sql
from entaudit.corpus.identity import Identity
from entaudit.corpus.snapshot import schema
from entaudit.corpus.snapshot.folder import Snapshot
from entaudit.corpus.snapshot.padding import with_word_offsets
from entaudit.corpus.snapshot.sameness import spell_alike, store_same_pairs

# Links at one place are paired by the first of these that they share. Where offsets tell the
# place, an id or an order among its links would only keep equal concepts apart.
_KEYS = ("id", "occurrence, occurrences", "spelling", "")
_TOLD = {
    "doc_id": "doc_id",
    "md5(text)": "text",
    "location_start IS NULL, word_start, word_stop, spans": "start",
}

Numbers = NDArray[np.int64]


class Pairing(NamedTuple):
    """The arrays have an entry for each link of ours, by position, and then for each span that only
    the other output links.
    """

    theirs: Numbers
    """The position of their link there, or -1."""
    concepts: Numbers
    """Where both link the span: the number, in `concept_pairs`, of our concept and theirs."""
    concept_pairs: list[tuple[str, str]]
    agree: NDArray[np.bool_]
    """Whether both link the span to the same concept."""
    strata: Numbers
    forms: Numbers
    groups: Numbers
    """These three are only for their own spans: the stratum in our corpus, or -1 if none fits; a
    number for the form; and one for the stratum, form and concept."""
    documents: tuple[int, int, int]
    """How many documents have links of both, of ours alone, and of theirs alone."""
    offsets: tuple[bool, bool]
    """Whether ours has any, and theirs."""


def pair(ours: Snapshot, theirs: Snapshot, identity: Identity) -> Pairing:
    """Pair the two outputs' links one to one, by their place."""
    with sql.connect(ours.summary.links + theirs.summary.links) as db:
        has = {
            field: (
                bool(sql.one(db, _count(ours, field))),
                bool(sql.one(db, _count(theirs, field))),
            )
            for field in _TOLD.values()
        }
        told = [fields for fields, field in _TOLD.items() if all(has[field])]
        db.execute(f"CREATE TEMP TABLE ours AS {_links(ours, theirs, told, 'NULL')}")
        basis = _basis(ours, theirs)
        db.execute(f"CREATE TEMP TABLE theirs AS {_links(theirs, ours, told, basis)}")
        documents = db.execute("""SELECT count(*) FILTER (a AND b), count(*) FILTER (b IS NULL),
                count(*) FILTER (a IS NULL)
            FROM (SELECT DISTINCT doc_id, true AS a FROM ours WHERE doc_id NOT NULL)
            FULL JOIN (SELECT DISTINCT doc_id, true AS b FROM theirs WHERE doc_id NOT NULL)
            USING (doc_id)""").fetchall()[0]
        # Only where a side has several links at a place does the concept decide who pairs.
        db.execute("""CREATE TEMP TABLE crowded AS SELECT place FROM ours WHERE occurrence = 2
            UNION SELECT place FROM theirs WHERE occurrence = 2""")
        spell_alike(db, ("ours", "theirs"), identity, among="place IN (FROM crowded)")
        db.execute("""CREATE TEMP TABLE pairs (
            a BIGINT, b BIGINT, concept TEXT, other TEXT, label TEXT, other_label TEXT)""")
        for key in _KEYS[2 if all(has["start"]) else 0 :]:
            _pair_by(db, ", ".join(filter(None, ("place", key))))
        db.execute("""CREATE TEMP TABLE concepts AS SELECT *,
            row_number() OVER (ORDER BY concept, other) - 1 AS number
            FROM (SELECT DISTINCT concept, other FROM pairs)""")
        store_same_pairs(db, "pairs", identity)
        both = db.execute("""SELECT a, b, number, concept = other OR respelt IS NOT NULL AS same
            FROM pairs JOIN concepts USING (concept, other)
            LEFT JOIN (SELECT *, true AS respelt FROM same_pairs)
                USING (concept, other, label, other_label)""")
        a, b, number, same = map(np.asarray, both.fetchnumpy().values())
        strata = f"""SELECT lower(value) AS basis, min(stratum) AS stratum
            FROM {sql.parquet(ours.folder / "strata.parquet")} GROUP BY 1"""
        own = db.execute(f"""SELECT position, coalesce(stratum, -1)::BIGINT,
                dense_rank() OVER (ORDER BY form) - 1,
                dense_rank() OVER (ORDER BY stratum, form, concept) - 1
            FROM theirs LEFT JOIN ({strata}) USING (basis) ORDER BY position""").fetchnumpy()
        concept_pairs = db.execute("SELECT concept, other FROM concepts ORDER BY number").fetchall()
    alone, *details = map(np.asarray, own.values())
    partner, concepts = np.full((2, ours.summary.links + len(alone)), -1)
    partner[a], concepts[a], partner[ours.summary.links :] = b, number, alone
    agree = np.zeros(len(partner), bool)
    agree[a] = same
    fitting, forms, groups = details
    return Pairing(
        theirs=partner,
        concepts=concepts,
        concept_pairs=concept_pairs,
        agree=agree,
        strata=fitting,
        forms=forms,
        groups=groups,
        documents=documents,
        offsets=has["start"],
    )


def _count(snapshot: Snapshot, field: str) -> str:
    return f"SELECT count({field}) FROM {schema.mentions(snapshot.folder)}"


def _basis(ours: Snapshot, theirs: Snapshot) -> str:
    """Their field that our strata depend on."""
    extras = {schema.extra_field(ours.summary.columns, c): c for c in ours.summary.columns}
    if ours.basis not in extras:
        return f"coalesce({ours.basis}, '')"
    if extras[ours.basis] not in theirs.summary.columns:
        return "NULL"
    return f"coalesce({schema.extra_field(theirs.summary.columns, extras[ours.basis])}, '')"


def _links(snapshot: Snapshot, other: Snapshot, told: list[str], basis: str) -> str:
    links = schema.stratified(snapshot.folder, snapshot.basis)
    # Some linkers tidy the spaces and marks of their mentions.
    place = ", ".join([*told, r"regexp_replace(form, '[^\pL\pN+]', '', 'g')"])
    order = f"stratum, form, concept, {schema.ties(snapshot.summary.columns)}"
    return f"""SELECT *, row_number() OVER (PARTITION BY place ORDER BY file, row) AS occurrence,
            count(*) OVER (PARTITION BY place) AS occurrences
        FROM (SELECT row_number() OVER (ORDER BY {order}) - 1 AS position, file, row, id, doc_id,
                form, concept, concept AS spelling, label, lower({basis}::TEXT) AS basis,
                md5_number(row({place})::TEXT) AS place
            FROM {with_word_offsets(links, snapshot.folder, other.folder)})"""


def numbered_copies(table: str, key: str, order: str) -> str:
    """A table's rows, each with its number `copy` among those that share a key at one place."""
    # Most links are alone at their place, and numbering them would be most of the work.
    return f"""(SELECT *, 1 AS copy FROM {table} WHERE occurrences = 1
        UNION ALL SELECT *, row_number() OVER (PARTITION BY {key} ORDER BY {order})
        FROM {table} WHERE occurrences > 1)"""


def _pair_by(db: sql.Connection, key: str) -> None:
    """One to one, however many links share the key."""
    ours, theirs = (numbered_copies(side, key, order="position") for side in ("ours", "theirs"))
    db.execute(f"""INSERT INTO pairs
            SELECT a.position, b.position, a.concept, b.concept, a.label, b.label
            FROM {ours} a JOIN {theirs} b
            USING ({key}, copy);
        DELETE FROM ours WHERE position IN (SELECT a FROM pairs);
        DELETE FROM theirs WHERE position IN (SELECT b FROM pairs)""")
