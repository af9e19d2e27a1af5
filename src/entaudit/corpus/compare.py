"""Two releases of a corpus, compared link by link.

Links are matched by their place and text, for ids are often mere row numbers.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from entaudit.corpus import engine
from entaudit.corpus.snapshot import Snapshot

EXAMPLES = 3


class Side(NamedTuple):
    """Some links of one release, by position."""

    position: NDArray[np.int64]
    stratum: NDArray[np.int64]


class Change(NamedTuple):
    """An example. An added link has no old concept, and a removed one no new concept."""

    mention: str
    doc_id: str | None
    old: str | None
    new: str | None


@dataclass(frozen=True, eq=False)
class Comparison:
    unchanged: int
    relinked: int
    entered: Side
    """The added and relinked links, in the new release."""
    left: Side
    """The removed and relinked links, in the old release."""
    followed: dict[int, int]
    """The new positions of the links that were asked about, if they are unchanged."""
    strata: set[tuple[int, int]]
    """Each old and new stratum that an unchanged link is in."""
    examples: list[Change]


def compare(old: Snapshot, new: Snapshot, follow: Iterable[int] = ()) -> Comparison:
    with engine.connect(old.summary.links + new.summary.links) as db:
        for name, snapshot in (("earlier", old), ("later", new)):
            snapshot.attach(db, f"{name}_release")
            db.execute(f"""CREATE TEMP TABLE {name} AS
                SELECT position, link_id, stratum, concept, mention, doc_id, md5_number(
                    [doc_id, location, start::TEXT, "end"::TEXT, spans, mention,
                     coalesce(md5(links.text), digest)]::TEXT) AS place
                FROM {name}_release.links LEFT JOIN
                    (SELECT doc_id, md5(text) AS digest FROM {name}_release.documents)
                    USING (doc_id)""")
        # Among links that nothing else tells apart, those with the same id are paired first.
        db.execute(f"CREATE TEMP TABLE same AS {_pairs('place, concept, link_id')}")
        _drop_paired(db)
        db.execute(f"INSERT INTO same {_pairs('place, concept')}")
        _drop_paired(db)
        db.execute(f"CREATE TEMP TABLE relinked AS {_pairs('place')}")
        asked = f"SELECT {engine.numbers(follow)}"
        followed = db.execute(f"SELECT was, now FROM same WHERE was IN ({asked})").fetchall()
        strata = db.execute("SELECT DISTINCT was_stratum, now_stratum FROM same").fetchall()
        return Comparison(
            unchanged=engine.one(db, "SELECT count(*) FROM same"),
            relinked=engine.one(db, "SELECT count(*) FROM relinked"),
            entered=_side(db, "later"),
            left=_side(db, "earlier"),
            followed=dict(followed),
            strata=set(strata),
            examples=_examples(db),
        )


def _pairs(key: str) -> str:
    """Pair links that share a key one to one, however many share it."""
    copy = f"row_number() OVER (PARTITION BY {key} ORDER BY position) AS copy"
    return f"""SELECT a.position AS was, b.position AS now,
            a.stratum AS was_stratum, b.stratum AS now_stratum
        FROM (SELECT *, {copy} FROM earlier) a JOIN (SELECT *, {copy} FROM later) b
        USING ({key}, copy)"""


def _drop_paired(db: engine.Connection) -> None:
    db.execute("DELETE FROM earlier WHERE position IN (SELECT was FROM same)")
    db.execute("DELETE FROM later WHERE position IN (SELECT now FROM same)")


def _side(db: engine.Connection, table: str) -> Side:
    columns = db.execute(f"SELECT position, stratum FROM {table} ORDER BY position").fetchnumpy()
    return Side(*(np.asarray(columns[name], dtype=np.int64) for name in Side._fields))


def _examples(db: engine.Connection) -> list[Change]:
    rows = db.execute(f"""
        SELECT coalesce(b.mention, a.mention), coalesce(b.doc_id, a.doc_id), a.concept, b.concept
        FROM earlier a LEFT JOIN relinked ON was = a.position FULL JOIN later b ON now = b.position
        QUALIFY row_number() OVER (
            PARTITION BY a.concept IS NULL, b.concept IS NULL ORDER BY b.position, a.position
        ) <= {EXAMPLES}
        ORDER BY b.concept IS NULL, a.concept IS NULL, b.position, a.position""").fetchall()
    return [Change(*row) for row in rows]
