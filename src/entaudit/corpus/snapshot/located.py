"""Each mention, linked or not, at its place in a text: what recall and scoring work on.

A text is a document's, or else the one that a table's row carries. It is known by its `doc_id`
and its `digest`, which is empty for a document's. Neither is null.
"""

from collections.abc import Collection

from entaudit.corpus.snapshot import schema
from entaudit.corpus.snapshot.folder import Snapshot
from entaudit.corpus.snapshot.padding import with_word_offsets
from entaudit.corpus.sql import Connection, one, strings
from entaudit.errors import EntauditError
from entaudit.wording import plural

FAULTS = {
    "no offsets": "without offsets. Give the columns start and end, or name them with `columns`",
    "no document": "without a doc_id or a text. Give one of these columns, or name it with "
    "`columns`",
    "no text": "in documents that have no text. Give the texts with `documents`",
    "misaligned": "whose offsets do not point at their words. See them with entaudit inspect, and "
    "mend the offsets or give the right texts",
    "ambiguous": "whose row's text is not in its document exactly once. Give offsets into the "
    "document, or leave the documents out",
}


def mentions(snapshot: Snapshot) -> str:
    """Rows with a `fault` if they cannot be placed. `text` is the row's own, if it is a text.

    A row's text that lies in its document gives way to the document.
    """
    folder = snapshot.folder
    named = schema.named(folder, with_word_offsets(schema.mentions(folder), folder))
    rows = f"""(SELECT * REPLACE (word_start AS start, word_stop AS stop) FROM (
        SELECT *, coalesce(link_id, 'M' || sha1(concat_ws(chr(31), {schema.IDENTITY}, text))[:20])
            AS mention_id FROM {named}))"""
    found = f"""(SELECT m.*, d.text IS NOT NULL AS housed, instr(d.text, m.text) - 1 AS shift,
            shift < 0 OR contains(substring(d.text, shift + 2), m.text) AS ambiguous
        FROM {rows} m JOIN {schema.documents(folder)} d USING (doc_id) WHERE m.text IS NOT NULL
        UNION ALL BY NAME SELECT *, false AS housed FROM {rows} WHERE text IS NULL OR NOT coalesce(
            doc_id IN (SELECT doc_id FROM {schema.documents(folder)}), false))"""
    moved = """array_to_string(list_transform(string_split(spans, ';'), lambda pair: concat_ws(' ',
        split_part(pair, ' ', 1)::BIGINT + shift, split_part(pair, ' ', 2)::BIGINT + shift)),
        ';')"""
    return f"""(SELECT coalesce(doc_id, '') AS doc_id,
            if(housed, '', coalesce(sha1(text), '')) AS digest, if(housed, NULL, text) AS text,
            start + coalesce(shift, 0) AS start, stop + coalesce(shift, 0) AS stop,
            CASE WHEN shift > 0 AND spans IS NOT NULL THEN {moved} ELSE spans END AS spans,
            mention_id, coalesce(mention, '') AS mention, form, shown_label AS label, concept,
            location_start IS NULL AS in_abstract,
            CASE WHEN start IS NULL THEN 'no offsets'
                WHEN doc_id IS NULL AND text IS NULL THEN 'no document'
                WHEN aligned IS NULL THEN 'no text' WHEN NOT aligned THEN 'misaligned'
                WHEN ambiguous THEN 'ambiguous' END AS fault
        FROM {found}
        WHERE start IS NOT NULL OR mention IS NOT NULL)"""


def texts(snapshot: Snapshot, located: str) -> str:
    """Every text, given the rows of `mentions`."""
    documents = schema.with_column(schema.documents(snapshot.folder), "sentences", "paragraphs")
    return f"""(SELECT doc_id, '' AS digest, coalesce(text, '') AS text, abstract_start, sentences,
            paragraphs FROM {documents}
        UNION ALL BY NAME SELECT DISTINCT doc_id, digest, text FROM {located} WHERE digest <> '')"""


def distinct(numbered: str) -> str:
    """One row for each spans, label and concept, from `mentions` that have a `document` number."""
    return f"""(SELECT document, start, stop, spans, concept, min(mention_id) AS mention_id,
            min(mention) AS mention, min(label) AS label, min(form) AS form
        FROM {numbered} GROUP BY document, start, stop, spans, concept, lower(label))"""


def in_scope(labels: Collection[str]) -> str:
    """The condition that a row has one of the labels, in any case. None stands for all."""
    wanted = f"SELECT lower(nfc_normalize(trim({strings(labels)})))"
    return f"lower(label) IN ({wanted})" if labels else "true"


def refuse_faults(
    db: Connection, located: str, opening: str, faults: Collection[str] = FAULTS
) -> None:
    """Raise an error that starts with `opening`, if a row has one of the `faults`."""
    query = f"""SELECT fault, count(*), min((doc_id, start, mention)) FROM {located}
        WHERE fault IN (SELECT {strings(faults)}) GROUP BY fault"""
    found = {fault: rest for fault, *rest in db.execute(query).fetchall()}
    for fault in filter(found.__contains__, FAULTS):
        count, (doc_id, _, mention) = found[fault]
        where = f" in document {doc_id}" if doc_id else ""
        if fault == "no text":
            lacking = f"SELECT count(DISTINCT doc_id) FROM {located} WHERE fault = 'no text'"
            where += f", one of {plural(one(db, lacking), 'such document')}"
        raise EntauditError(
            f"{opening} has {plural(count, 'mention')} {FAULTS[fault]}. "
            f"The first is {mention[:80]!r}{where}."
        )
