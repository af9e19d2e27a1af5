"""Two releases of a corpus, compared link by link.

Links are matched by their place and text, for ids are often mere row numbers.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from entaudit.corpus import sql
from entaudit.corpus.identity import BY_SPELLING, Identity
from entaudit.corpus.snapshot import schema
from entaudit.corpus.snapshot.folder import Snapshot
from entaudit.corpus.snapshot.padding import with_word_offsets
from entaudit.corpus.snapshot.pairing import numbered_copies
from entaudit.corpus.snapshot.sameness import spell_alike, store_same_pairs

EXAMPLES = 3
# Links with one place and concept are paired by the first of these that they share. `traits` are
# the label and the extra columns. A derived id is none of them: a patch renumbers those.
_KEYS = (
    "place, id",
    "place, traits, occurrence, occurrences",
    "place, traits",
    "place, occurrence, occurrences",
    "place",
)
_PAIRED = "a.position AS was, b.position AS now, a.stratum AS was_stratum, b.stratum AS now_stratum"


class LinkPositions(NamedTuple):
    """Some links of one release, by position."""

    position: NDArray[np.int64]
    stratum: NDArray[np.int64]


class ChangedLink(NamedTuple):
    """An example. An added link has no old concept, and a removed one no new concept."""

    mention: str
    doc_id: str | None
    old: str | None
    new: str | None


@dataclass(frozen=True, eq=False)
class ReleaseComparison:
    unchanged: int
    relinked: int
    entered: LinkPositions
    """The added and relinked links, in the new release."""
    left: LinkPositions
    """The removed and relinked links, in the old release."""
    followed: dict[int, int]
    """The new positions of the links that were asked about, if they are unchanged."""
    strata: set[tuple[int, int]]
    """Each old and new stratum that an unchanged link is in."""
    examples: list[ChangedLink]


def compare(
    old: Snapshot, new: Snapshot, follow: Iterable[int] = (), identity: Identity = BY_SPELLING
) -> ReleaseComparison:
    """What changed between two releases. A link whose concept is only respelt is unchanged."""
    shared = sorted(set(old.summary.columns) & set(new.summary.columns))
    with sql.connect(old.summary.links + new.summary.links) as db:
        db.execute(f"CREATE TEMP TABLE earlier AS {_mentions(old, shared)}")
        db.execute(f"CREATE TEMP TABLE later AS {_mentions(new, shared)}")
        in_step = _are_in_step(db)
        if not in_step:
            _number_occurrences(db)
        db.execute("DELETE FROM earlier WHERE concept IS NULL")
        db.execute("DELETE FROM later WHERE concept IS NULL")
        if in_step:
            _pair_in_step(db, identity)
        else:
            _pair_by_place(db, identity)
        asked = f"SELECT {sql.numbers(follow)}"
        followed = db.execute(f"SELECT was, now FROM same WHERE was IN ({asked})").fetchall()
        strata = db.execute("SELECT DISTINCT was_stratum, now_stratum FROM same").fetchall()
        return ReleaseComparison(
            unchanged=sql.one(db, "SELECT count(*) FROM same"),
            relinked=sql.one(db, "SELECT count(*) FROM relinked"),
            entered=_side(db, "later"),
            left=_side(db, "earlier"),
            followed=dict(followed),
            strata=set(strata),
            examples=_examples(db),
        )


def _mentions(snapshot: Snapshot, columns: Sequence[str]) -> str:
    """Every mention. An unlinked one has no position, but keeps the count of the rows."""
    folder, own = snapshot.folder, snapshot.summary.columns
    traits = "".join(f", coalesce({schema.extra_field(own, name)}, '')" for name in columns)
    return f"""SELECT position, stratum, concept, label, mention, doc_id, id,
            row_number() OVER (ORDER BY file, row) AS ordinal,
            md5_number([doc_id, location, word_start::TEXT, word_stop::TEXT, spans, mention,
                coalesce(md5(text), digest)]::TEXT) AS place,
            hash(lower(label){traits}) AS traits
        FROM {with_word_offsets(schema.mentions(folder), folder)}
        LEFT JOIN (SELECT n, stratum,
                row_number() OVER (ORDER BY stratum, form, concept, {schema.ties(own)}) - 1
                    AS position
            FROM {schema.stratified(folder, snapshot.basis)}) USING (n)
        LEFT JOIN (SELECT doc_id, md5(text) AS digest
            FROM {schema.documents(folder)}) USING (doc_id)"""


def _are_in_step(db: sql.Connection) -> bool:
    """Whether the releases have the same rows in the same order, as after a patch."""
    return not sql.one(
        db,
        """SELECT count(*) FROM earlier a FULL JOIN later b USING (ordinal)
        WHERE a.place IS DISTINCT FROM b.place OR a.traits <> b.traits OR a.id <> b.id""",
    )


def _pair_in_step(db: sql.Connection, identity: Identity) -> None:
    """Fill the tables `same` and `relinked`, where each row faces the one with its number."""
    rows = "earlier a JOIN later b USING (ordinal)"
    concepts = "a.concept, a.label, b.concept AS other, b.label AS other_label"
    store_same_pairs(db, f"(SELECT {concepts} FROM {rows})", identity)
    db.execute(f"""CREATE TEMP TABLE same AS SELECT {_PAIRED} FROM {rows}
        WHERE a.concept = b.concept OR (a.concept, a.label, b.concept, b.label)
            IN (SELECT (concept, label, other, other_label) FROM same_pairs)""")
    _drop_paired(db)
    db.execute(f"CREATE TEMP TABLE relinked AS SELECT {_PAIRED} FROM {rows}")


def _pair_by_place(db: sql.Connection, identity: Identity) -> None:
    """Fill the tables `same` and `relinked`, where rows have been added, removed or moved."""
    spell_alike(db, ("earlier", "later"), identity)
    db.execute(f"CREATE TEMP TABLE same AS {_pairs('place')} LIMIT 0")
    for key in _KEYS:
        db.execute(f"INSERT INTO same {_pairs(f'spelling, {key}')}")
        _drop_paired(db)
    db.execute(f"CREATE TEMP TABLE relinked AS {_pairs('place')}")


def _number_occurrences(db: sql.Connection) -> None:
    """Number the rows at one place, whatever their concepts, so that a patch renumbers none."""
    for table in ("earlier", "later"):
        db.execute(f"""CREATE OR REPLACE TEMP TABLE {table} AS SELECT *, concept AS spelling,
                row_number() OVER (PARTITION BY place ORDER BY ordinal) AS occurrence,
                count(*) OVER (PARTITION BY place) AS occurrences
            FROM {table}""")


def _pairs(key: str) -> str:
    """Pair links that share a key one to one, however many share it."""
    earlier, later = (numbered_copies(side, key, order="ordinal") for side in ("earlier", "later"))
    return f"SELECT {_PAIRED} FROM {earlier} a JOIN {later} b USING ({key}, copy)"


def _drop_paired(db: sql.Connection) -> None:
    db.execute("DELETE FROM earlier WHERE position IN (SELECT was FROM same)")
    db.execute("DELETE FROM later WHERE position IN (SELECT now FROM same)")


def _side(db: sql.Connection, table: str) -> LinkPositions:
    columns = db.execute(f"SELECT position, stratum FROM {table} ORDER BY position").fetchnumpy()
    return LinkPositions(
        *(np.asarray(columns[name], dtype=np.int64) for name in LinkPositions._fields)
    )


def _examples(db: sql.Connection) -> list[ChangedLink]:
    rows = db.execute(f"""
        SELECT coalesce(b.mention, a.mention), coalesce(b.doc_id, a.doc_id), a.concept, b.concept
        FROM earlier a LEFT JOIN relinked ON was = a.position FULL JOIN later b ON now = b.position
        QUALIFY row_number() OVER (
            PARTITION BY a.concept IS NULL, b.concept IS NULL ORDER BY b.position, a.position
        ) <= {EXAMPLES}
        ORDER BY b.concept IS NULL, a.concept IS NULL, b.position, a.position""").fetchall()
    return [ChangedLink(*row) for row in rows]
