"""Rows that only their concept tells apart.

A derived id numbers such rows by concept, so patching one renames the others. A row's place among
them all, linked or not, is its *occurrence*, and no patch changes that.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from entaudit.corpus import sql
from entaudit.corpus.model import NIL, Link
from entaudit.corpus.snapshot import cleaning, schema
from entaudit.corpus.snapshot.folder import Snapshot

Relink = tuple[str, str, str]
"""A link's id, its old concept and its replacement."""


class Occurrence(NamedTuple):
    """A mention of the corpus. If it is unlinked, it has no `link_id` and its concept is NIL."""

    file: int
    row: int
    line: int
    link_id: str | None
    concept: str
    mention: str
    doc_id: str
    start: int | None
    has_id: bool
    placed: bool
    label: str


def occurrences(
    snapshot: Snapshot, link_ids: Iterable[str], changes: Sequence[Relink] = ()
) -> dict[str, list[Occurrence]]:
    """For each id, the rows that share all but their concept with its link, in a fixed order.

    An id that is absent still leads there, if one of `changes` has been made to its link.
    """
    mentions = _as_audited(schema.mentions(snapshot.folder), changes)
    stem = f"""(SELECT * EXCLUDE (concept, copy, held), held AS concept, {schema.LINK_ID} AS stem
        FROM (SELECT * REPLACE (NULL::VARCHAR AS concept), concept AS held, NULL AS copy
            FROM {mentions}))"""
    with snapshot.connect() as db:
        found = db.execute(f"""SELECT DISTINCT asked, stem
            FROM {schema.named(snapshot.folder, stem)}
            JOIN {_names(link_ids)} ON name = link_id ORDER BY asked = link_id""")
        stems = dict(found.fetchall())
        if absent := [change for change in changes if change[0] not in stems]:
            stems |= dict(db.execute(_renamed(stem, absent)).fetchall())
        some = f"""(SELECT * FROM {stem}
            WHERE stem IN (SELECT {sql.strings(set(stems.values()))}))"""
        # An offset into an abstract depends on whether the audit was given the titles.
        query = f"""SELECT stem, file, row, coalesce(line, 0), link_id,
                coalesce(concept, '{NIL}'), coalesce(mention, ''), coalesce(doc_id, ''),
                if(location_start = 0, start, NULL), id IS NOT NULL, {schema.PLACED}, label
            FROM {schema.named(snapshot.folder, some)}
            ORDER BY {schema.last_ties(snapshot.summary.columns)}"""
        rows = defaultdict(list)
        for name, *fields in sql.rows(db, query):
            rows[name].append(Occurrence(*fields))
    return {link_id: rows[name] for link_id, name in stems.items()}


def places_among_twins(snapshot: Snapshot, links: Iterable[Link]) -> dict[int, tuple[int, int]]:
    """By position, for the links that have an occurrence: that, and the rows with their concept."""
    derived = [link for link in links if re.fullmatch(schema.DERIVED_ID, numbered(link.link_id)[0])]
    if not derived:
        return {}
    positions = [link.position for link in derived]
    position_of = dict(zip(snapshot.index.rows(positions).tolist(), positions, strict=True))
    twins = sql.parquet(snapshot.folder / schema.TWINS)
    if not (snapshot.folder / schema.TWINS).exists():
        near = f"mention IN (SELECT {sql.strings({link.mention for link in derived})})"
        if all(doc_ids := {link.doc_id or "" for link in derived}):
            near += f" AND doc_id IN (SELECT {sql.strings(doc_ids)})"
        rows = f"(FROM {schema.mentions(snapshot.folder)} WHERE {near})"
        twins = schema.twins(rows, snapshot.summary.columns)
    query = f"SELECT n, occurrence, copies FROM {twins} WHERE {sql.among('n', position_of)}"
    with snapshot.database() as db:
        return {position_of[n]: (place, copies) for n, place, copies in sql.rows(db, query)}


def _as_audited(mentions: str, changes: Sequence[Relink]) -> str:
    """A version 1 audit took a list such as `["A"]` for the concept, and derived ids from that."""
    lists = {concept for _, concept, _ in changes if concept.startswith("[")}
    if not lists:
        return mentions
    return f"""(SELECT * EXCLUDE (listed) REPLACE (coalesce(listed, concept) AS concept)
        FROM {mentions} LEFT JOIN (
            SELECT {cleaning.unlisted("listed")} AS concept, min(listed) AS listed
            FROM (SELECT {sql.strings(lists)} AS listed) GROUP BY 1) USING (concept))"""


def _renamed(mentions: str, changes: Sequence[Relink]) -> str:
    """Find the rows that have a replacement, and would have the id if they had the old concept."""
    pairs = {(old, new) for _, old, new in changes}
    undone = f"""(SELECT m.* REPLACE (old AS concept), NULL AS copy FROM {mentions} m
        JOIN (SELECT {sql.strings(old for old, _ in pairs)} AS old,
            {sql.strings(new for _, new in pairs)} AS new)
        ON new = coalesce(concept, '{NIL}'))"""
    return f"""SELECT DISTINCT asked, stem FROM {undone}
        JOIN {_names(link_id for link_id, _, _ in changes)} ON name = {schema.LINK_ID}"""


def _names(link_ids: Iterable[str]) -> str:
    """Each id that is `asked` for, by its own `name` and by that of its first copy."""
    names = {(asked, name) for asked in link_ids for name in (asked, numbered(asked)[0])}
    return f"""(SELECT {sql.strings(asked for asked, _ in names)} AS asked,
        {sql.strings(name for _, name in names)} AS name)"""


def numbered(link_id: str) -> tuple[str, int]:
    """An id without its number among copies, and that number."""
    name, _, copy = link_id.rpartition("~")
    return (name, int(copy)) if name and copy.isdecimal() else (link_id, 1)
