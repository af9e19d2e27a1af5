"""Refuse two corpora whose offsets were counted in different Unicode forms of one text.

An accented letter is one character in NFC, and a letter and an accent in NFD. The two look alike,
but every offset after such a letter differs.
"""

import unicodedata
from collections.abc import Sequence
from typing import Literal

from entaudit.corpus import sql
from entaudit.corpus.align import aligned
from entaudit.corpus.snapshot import schema
from entaudit.corpus.snapshot.folder import Snapshot
from entaudit.corpus.snapshot.places import Placed
from entaudit.errors import EntauditError

_FORMS: tuple[Literal["NFC", "NFD"], ...] = ("NFC", "NFD")
_MOST_TRIED = 500
"""So many misplaced mentions are tried in the other form of their text."""


def refuse_mixed_corpora(ours: Snapshot, theirs: Snapshot, names: str) -> None:
    """Raise an error that begins with `names`, if the texts or the mentions show two forms."""
    mentions = [schema.mentions(side.folder) for side in (ours, theirs)]
    with ours.database() as db:
        evidence = (
            _text_in_two_forms(db, ours, theirs)
            or _mention_in_two_forms(db, *mentions)
            or _fit_in_another_form(db, ours, f"(FROM {mentions[1]} WHERE aligned IS NOT true)")
            or _fit_in_another_form(db, theirs, f"(FROM {mentions[0]} WHERE aligned IS NOT true)")
        )
    _refuse(evidence, names)


def refuse_mixed_rows(snapshot: Snapshot, unmatched: Sequence[Placed], names: str) -> None:
    """The same, for the rows of a file that match none of the corpus's links."""
    rows = [row for row in unmatched if row.start is not None and row.mention]
    if not rows:
        return
    stops = [row.end or (row.start or 0) + len(row.mention) for row in rows]
    with snapshot.database() as db:
        db.execute(f"""CREATE TEMP TABLE unmatched AS
            SELECT nullif({sql.strings(row.doc_id for row in rows)}, '') AS doc_id,
                {sql.strings(row.mention for row in rows)} AS mention,
                {sql.numbers(row.start or 0 for row in rows)} AS start,
                {sql.numbers(stops)} AS stop,
                NULL::BOOLEAN AS aligned""")
        evidence = _mention_in_two_forms(db, schema.mentions(snapshot.folder), "unmatched")
        evidence = evidence or _fit_in_another_form(db, snapshot, "unmatched")
    _refuse(evidence, names)


def _refuse(evidence: str | None, names: str) -> None:
    if evidence:
        raise EntauditError(
            f"{names} differ in Unicode normalisation, so their offsets cannot be compared: "
            f"{evidence}. An accented letter is one character in NFC, and two or more in NFD. "
            "Count the offsets of both in the same texts, such as the NFC ones."
        )


def _text_in_two_forms(db: sql.Connection, ours: Snapshot, theirs: Snapshot) -> str | None:
    def texts(snapshot: Snapshot) -> str:
        return f"""(SELECT DISTINCT doc_id, text FROM (
                SELECT doc_id, text FROM {schema.documents(snapshot.folder)}
                UNION ALL SELECT doc_id, text FROM {schema.mentions(snapshot.folder)})
            WHERE {_beyond_ascii("text")})"""

    def digests(snapshot: Snapshot) -> str:
        # Formats differ in the white space that they put between a title and an abstract.
        solid = r"regexp_replace(text, '\s', '', 'g')"
        return f"""SELECT doc_id, hash({solid}) AS written, hash(nfc_normalize({solid})) AS composed
            FROM {texts(snapshot)}"""

    decomposed = (
        f"SELECT 1 FROM {texts(s)} WHERE text <> nfc_normalize(text)" for s in (ours, theirs)
    )
    if not any(db.execute(f"{query} LIMIT 1").fetchall() for query in decomposed):
        return None
    a, b = digests(ours), digests(theirs)
    found = db.execute(f"""SELECT doc_id FROM (
            SELECT doc_id, composed FROM (({a}) EXCEPT ({b}))
            INTERSECT SELECT doc_id, composed FROM (({b}) EXCEPT ({a})))
        ORDER BY doc_id LIMIT 1""").fetchall()
    return next((f"a text{_within(doc_id)} is in both forms" for (doc_id,) in found), None)


def _mention_in_two_forms(db: sql.Connection, ours: str, theirs: str) -> str | None:
    """A mention whose span has another length on each side. If both fit a text, that decides."""
    for name, rows in (("ours", ours), ("theirs", theirs)):
        db.execute(f"""CREATE OR REPLACE TEMP TABLE {name} AS
            SELECT coalesce(doc_id, '') AS doc_id, start, stop, mention, aligned,
                nfc_normalize(mention) AS composed
            FROM {rows} WHERE {_beyond_ascii("mention")} AND start IS NOT NULL""")

    def alone(side: str, other: str) -> str:
        return f"""(SELECT DISTINCT doc_id, mention, composed, aligned, stop - start AS length
            FROM {side} ANTI JOIN {other} USING (doc_id, start, stop))"""

    found = db.execute(f"""SELECT doc_id, composed
        FROM {alone("ours", "theirs")} a JOIN {alone("theirs", "ours")} b USING (doc_id, composed)
        WHERE a.mention <> b.mention AND a.length <> b.length
            AND (a.aligned AND b.aligned) IS NOT true
        ORDER BY ALL LIMIT 1""").fetchall()
    return next((f"{m[:80]!r}{_within(doc_id)} is in both forms" for doc_id, m in found), None)


def _fit_in_another_form(db: sql.Connection, snapshot: Snapshot, rows: str) -> str | None:
    """A row that misses its words in the snapshot's text, and finds them in another form of it."""
    accented = (
        f"SELECT doc_id FROM {schema.documents(snapshot.folder)} WHERE {_beyond_ascii('text')}"
    )
    if not db.execute(f"{accented} LIMIT 1").fetchall():
        return None
    tried = db.execute(f"""SELECT doc_id, start, stop, mention FROM {rows}
        WHERE doc_id IN ({accented}) AND start IS NOT NULL AND mention IS NOT NULL
        ORDER BY ALL LIMIT {_MOST_TRIED}""").fetchall()
    texts = schema.texts(db, snapshot.folder, {doc_id for doc_id, *_ in tried})
    others = {
        d: [unicodedata.normalize(form, text) for form in _FORMS] for d, text in texts.items()
    }
    for doc_id, start, stop, mention in tried:
        span = [(start, stop)]
        if aligned(texts[doc_id], span, mention):
            continue
        for form, text in zip(_FORMS, others[doc_id], strict=True):
            if aligned(text, span, mention):
                return f"the offsets of {mention[:80]!r}{_within(doc_id)} fit only its {form} form"
    return None


def _beyond_ascii(field: str) -> str:
    return f"strlen({field}) <> length({field})"


def _within(doc_id: str | None) -> str:
    return f" in document {doc_id}" if doc_id else ""
