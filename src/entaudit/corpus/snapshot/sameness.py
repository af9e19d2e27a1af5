"""Bring the comparison of concepts to snapshots, and to their links in SQL.

SQL only finds the distinct pairs of concepts that meet. `Identity` then says which are the same.
"""

from collections.abc import Iterable, Sequence

from entaudit.concepts.catalogue import Catalogue
from entaudit.corpus import sql
from entaudit.corpus.identity import Identity
from entaudit.corpus.snapshot.folder import Snapshot


def identity_of(snapshots: Iterable[Snapshot], catalogue: Catalogue | None = None) -> Identity:
    """The comparison that knows the catalogue, and what these corpora say of their ids."""
    return Identity(catalogue, [snapshot.statements() for snapshot in snapshots])


def store_same_pairs(db: sql.Connection, pairs: str, identity: Identity) -> int:
    """Fill the table `same_pairs` with the `pairs` that spell one concept in two ways.

    Both have the columns `concept`, `label`, `other` and `other_label`. Returns their number.
    """
    db.execute(f"""CREATE OR REPLACE TEMP TABLE asked_pairs AS
        SELECT DISTINCT concept, other, label, other_label FROM {pairs} WHERE concept <> other""")
    asked = sql.rows(db, "SELECT rowid, * FROM asked_pairs")
    same = [number for number, *pair in asked if identity.same(*pair)]
    db.execute(f"""CREATE OR REPLACE TEMP TABLE same_pairs AS
        FROM asked_pairs WHERE {sql.among("rowid", same)}""")
    return len(same)


def spell_alike(
    db: sql.Connection, tables: Sequence[str], identity: Identity, among: str = "true"
) -> None:
    """Give one `spelling` to the links that have one `place` and the same `concept`.

    The tables have those columns and `label`. Only the links that fit `among` are looked at.
    """
    links = " UNION ALL ".join(
        f"SELECT place, concept, label FROM {table} WHERE {among}" for table in tables
    )
    db.execute(f"""CREATE OR REPLACE TEMP TABLE contested AS SELECT DISTINCT * FROM ({links})
        WHERE place IN (SELECT place FROM ({links}) GROUP BY place
            HAVING min(hash(concept)) <> max(hash(concept)))""")
    # The longest spelling wins, since a bare code may be the same as ids of two vocabularies.
    pairs = """(SELECT place, a.concept, a.label, b.concept AS other, b.label AS other_label
        FROM contested a JOIN contested b USING (place)
        WHERE (strlen(a.concept), a.concept) < (strlen(b.concept), b.concept))"""
    if not store_same_pairs(db, pairs, identity):
        return
    db.execute(f"""CREATE OR REPLACE TEMP TABLE longest AS
        SELECT place, concept, label, arg_max(other, (strlen(other), other)) AS spelling
        FROM {pairs} JOIN same_pairs USING (concept, label, other, other_label) GROUP BY ALL""")
    for table in tables:
        db.execute(f"""UPDATE {table} t SET spelling = s.spelling FROM longest s
            WHERE t.place = s.place AND t.concept = s.concept AND t.label = s.label""")
