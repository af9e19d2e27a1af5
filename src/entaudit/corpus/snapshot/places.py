"""What hints read from a snapshot: a few fields of many mentions, and no texts."""

from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from entaudit.corpus.snapshot import schema
from entaudit.corpus.snapshot.folder import Snapshot
from entaudit.corpus.snapshot.padding import padding
from entaudit.corpus.sql import Connection, among, numbers, strings

REACH = 64
"""A mention is near another if it starts within so many characters of it."""

_DIGEST = r"coalesce(md5(nullif(regexp_replace(text, '\s', '', 'g'), '')), '')"
_FIELDS = f"""coalesce(link_id, ''), coalesce(doc_id, ''), {_DIGEST}, start, stop, location_start,
    lower(coalesce(location, '')), coalesce(mention, ''), lower(label), coalesce(concept, ''),
    coalesce(spaces_before, 0), coalesce(spaces_after, 0)"""


class Placed(NamedTuple):
    """A mention at its place. What a file does not say is empty or None."""

    id: str = ""
    doc_id: str = ""
    text: str = ""
    """A digest of the row's own text."""
    start: int | None = None
    end: int | None = None
    location_start: int | None = 0
    """None if the offsets count from an abstract whose place in the text is not known."""
    location: str = ""
    mention: str = ""
    label: str = ""
    concept: str = ""
    spaces_before: int = 0
    spaces_after: int = 0
    """The white space that the offsets take in at each edge."""
    position: int = -1

    def trimmed(self) -> "Placed":
        """With offsets that leave that white space out."""
        if self.start is None or self.end is None or not (self.spaces_before or self.spaces_after):
            return self
        start, end = self.start + self.spaces_before, self.end - self.spaces_after
        return self._replace(start=start, end=end, spaces_before=0, spaces_after=0)


def cells(snapshot: Snapshot, column: str, positions: NDArray[np.int64]) -> list[str]:
    """The cells of an extra column, or else the labels, at sorted positions."""
    columns = snapshot.summary.columns
    with snapshot.database() as db:
        if column not in columns:
            return snapshot.index.labels(db, positions)
        field = f"coalesce({schema.extra_field(columns, column)}, '')"
        return list(snapshot.values(db, field, positions))


def groups_at(
    snapshot: Snapshot, positions: NDArray[np.int64]
) -> tuple[list[tuple[str, str]], NDArray[np.intp]]:
    """The form and concept of the groups that hold these positions, and each one's among them."""
    wanted, inverse = np.unique(snapshot.holders(positions), return_inverse=True)
    groups = snapshot.index.groups(among("number", wanted))
    with snapshot.database() as db:
        return db.execute(f"SELECT form, concept FROM {groups} ORDER BY g").fetchall(), inverse


def links_at(
    snapshot: Snapshot, positions: NDArray[np.int64], lender: Snapshot | None = None
) -> list[Placed]:
    """The links at some positions, in their order. The `lender` has texts that they may lack."""
    wanted = among("n", snapshot.index.rows(positions))
    with snapshot.database() as db:
        return _links(db, snapshot, wanted, lender)


def links_near(
    snapshot: Snapshot, others: Sequence[Placed], lender: Snapshot | None = None
) -> list[Placed]:
    """The links that have the id of one of the `others`, or lie near one."""
    named = snapshot.index.rows([*snapshot.find({o.id for o in others if o.id}).values()])
    with snapshot.database() as db:
        wanted = f"concept IS NOT NULL AND ({among('n', named)} OR {_near(db, others)})"
        return _links(db, snapshot, wanted, lender)


def mentions(
    snapshot: Snapshot, near: Sequence[Placed] | None = None, lender: Snapshot | None = None
) -> list[Placed]:
    """The mentions, linked or not, with the ids that their files give them.

    `near` keeps those that could be at the place of one of these, by whatever both tell of it.
    """
    rows = f"(SELECT *, id AS link_id FROM {schema.mentions(snapshot.folder)})"
    with snapshot.database() as db:
        wanted = "true"
        if near is not None:
            wanted = f"""{_near(db, near)} OR id IN (SELECT id FROM asked)
                OR hash(doc_id, form) IN (SELECT hash(doc_id, form) FROM asked)
                OR form IN (SELECT form FROM asked WHERE doc_id = '')
                OR (doc_id IS NULL AND form IN (SELECT form FROM asked))"""
        some = _padded(db, f"(FROM {rows} WHERE {wanted})", snapshot, lender)
        found = db.execute(f"SELECT {_FIELDS} FROM {some} ORDER BY n").fetchall()
    return [Placed(*row) for row in found]


def with_padding(snapshot: Snapshot, rows: Sequence[Placed]) -> list[Placed]:
    """A table's rows about a corpus, with the white space that they take in of its documents."""
    spans = {
        number: (row.start, row.end)
        for number, row in enumerate(rows)
        if row.doc_id and row.start is not None and row.end is not None
    }
    with snapshot.database() as db:
        db.execute(f"""CREATE TABLE given AS SELECT * REPLACE (nullif(mention, '') AS mention),
                0 AS location_start, NULL::TEXT AS text, NULL::TEXT AS spans, NULL::BOOL AS aligned
            FROM (SELECT {numbers(spans)} AS n,
                {strings(rows[number].doc_id for number in spans)} AS doc_id,
                {strings(rows[number].mention for number in spans)} AS mention,
                {numbers(start for start, _ in spans.values())} AS start,
                {numbers(end for _, end in spans.values())} AS stop)""")
        found = db.execute(f"FROM {padding('given', snapshot.folder)}").fetchall()
    padded = list(rows)
    for number, before, after in found:
        padded[number] = rows[number]._replace(spaces_before=before, spaces_after=after)
    return padded


def _padded(db: Connection, rows: str, snapshot: Snapshot, lender: Snapshot | None) -> str:
    """Read some mentions once, and return them with their `padding`."""
    db.execute(f"CREATE TABLE chosen AS FROM {rows}")
    folders = [each.folder for each in (snapshot, lender) if each]
    return f"(FROM chosen LEFT JOIN {padding('chosen', *folders)} USING (n))"


def _links(
    db: Connection, snapshot: Snapshot, condition: str, lender: Snapshot | None
) -> list[Placed]:
    some = f"(FROM {schema.mentions(snapshot.folder)} WHERE {condition})"
    some = _padded(db, some, snapshot, lender)
    rows = f"""(SELECT * REPLACE (shown_label AS label)
        FROM {schema.named(snapshot.folder, some)})"""
    found = db.execute(f"SELECT n, {_FIELDS} FROM {rows}").fetchall()
    positions = snapshot.index.positions([row[0] for row in found])
    links = (Placed._make((*fields, positions[n])) for n, *fields in found)
    return sorted(links, key=attrgetter("position"))


def _near(db: Connection, others: Sequence[Placed]) -> str:
    """Fill the table `asked`, and return the condition. Offsets may count from either origin."""
    db.execute(f"""CREATE TABLE asked AS SELECT *, {schema.normalised("mention")} AS form FROM (
        SELECT {strings(other.id for other in others)} AS id,
            {strings(other.doc_id for other in others)} AS doc_id,
            {strings(other.doc_id or other.text for other in others)} AS home,
            {strings(other.mention for other in others)} AS mention,
            {numbers(other.start or 0 for other in others)} AS start,
            {numbers(other.location_start or 0 for other in others)} AS shift);
        CREATE TABLE nearby AS SELECT DISTINCT hash(home, (start - moved) // {REACH} + step::BIGINT)
        FROM (SELECT home, start, unnest([0, shift]) AS moved FROM asked), range(-1, 2) t(step)""")
    home = f"coalesce(doc_id, {_DIGEST})"
    return f"""hash({home}, start // {REACH}) IN (FROM nearby)
        OR hash({home}, (start - location_start) // {REACH}) IN (FROM nearby)"""
