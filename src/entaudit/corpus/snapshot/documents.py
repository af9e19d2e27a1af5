"""A corpus's texts: keep one for each document, and check the links' offsets into them."""

from collections.abc import Callable
from pathlib import Path

from entaudit.corpus.align import LETTER, aligned
from entaudit.corpus.model import UNSTATED
from entaudit.corpus.snapshot import schema
from entaudit.corpus.snapshot.cleaning import trimmed
from entaudit.corpus.sql import Connection, file_list, literal, parquet, write_parquet
from entaudit.errors import EntauditError

LONG = 10_000
"""The bytes beyond which a text is checked in Python, as SQL would scan it again for each link."""

_SHIFT = "if(location_start IS NULL, coalesce(abstract_start, 0), 0)"


def store(db: Connection, rows: str, target: Path, scratch: Path, place: Callable[..., str]) -> int:
    """Keep one text per document, and refuse two different ones."""
    draft = scratch / "documents.parquet"
    count = write_parquet(
        db, f"SELECT * REPLACE ({trimmed('doc_id')} AS doc_id) FROM {rows}", draft
    )
    texts = parquet(draft)
    repeated = f"SELECT doc_id FROM {texts} GROUP BY doc_id HAVING count(*) > 1"
    if not db.execute(f"{repeated} LIMIT 1").fetchall():
        draft.replace(target)
        return count
    clashes = db.execute(f"""
        SELECT doc_id, arg_min((file, line), digest), arg_max((file, line), digest)
        FROM (SELECT doc_id, file, line, {schema.TEXT_DIGEST} AS digest FROM {texts}
            WHERE doc_id IN ({repeated}))
        GROUP BY doc_id HAVING min(digest) <> max(digest) ORDER BY doc_id LIMIT 1""").fetchall()
    for doc_id, *places in clashes:
        first, second = (place(*where) for where in sorted(places, key=lambda p: p[0]))
        raise EntauditError(
            f"{second}: document {doc_id!r} has another text in {first}. Give each document "
            "its own id. For files of the same name, give the folder above them."
        )
    kept = f"""SELECT arg_min(file_row_number,
            (abstract_start IS NULL, sentences IS NULL, file, line))
        FROM {texts} GROUP BY doc_id"""
    return write_parquet(db, f"SELECT * FROM {texts} WHERE file_row_number IN ({kept})", target)


def inherit(db: Connection, mentions: str, target: Path, earlier: Path, scratch: Path) -> int:
    """Add the texts of an earlier release that the mentions name and lack. Return how many."""
    inherited, draft = scratch / "inherited.parquet", scratch / "documents.parquet"
    query = f"""SELECT * FROM {parquet(earlier)} WHERE doc_id IN (
        SELECT doc_id FROM {mentions} EXCEPT SELECT doc_id FROM {parquet(target)})"""
    if count := write_parquet(db, query, inherited):
        both = f"SELECT * FROM {parquet(target)} UNION ALL BY NAME FROM {parquet(inherited)}"
        write_parquet(db, both, draft)
        draft.replace(target)
    return count


def with_words(db: Connection, mentions: str, documents: Path, place: Callable[..., str]) -> str:
    """The mentions, with each `UNSTATED` one replaced by the words at its offsets.

    Nothing else can check those offsets, so they are refused if most do not mark whole words.
    """
    unstated = f"if(mention = {literal(UNSTATED)}, m.doc_id, NULL)"
    rows = f"""(SELECT m.*, d.text IS NOT NULL AS has_text,
            if(start >= 0 AND start < stop AND stop <= length(d.text),
                substring(d.text, start + 1, stop - start), NULL) AS words,
            if(start > 0, substring(d.text, start, 2), '') AS across_start,
            substring(d.text, stop, 2) AS across_stop
        FROM {mentions} m LEFT JOIN {parquet(documents)} d ON d.doc_id = {unstated})"""
    two_letters = literal(LETTER * 2)
    is_broken = rf"""words IS NULL OR regexp_matches(words, '^\s|\s$')
        OR regexp_matches(across_start, {two_letters})
        OR regexp_matches(across_stop, {two_letters})"""
    query = f"""SELECT count(*), count(*) FILTER (is_broken),
            min((file, line, coalesce(words, ''))) FILTER (is_broken)
        FROM (SELECT *, {is_broken} AS is_broken FROM {rows} WHERE has_text)"""
    ((total, broken, first),) = db.execute(query).fetchall()
    if 2 * broken > total:
        file, line, words = first
        raise EntauditError(
            f"{place(file, line)}: the offsets mark {words[:80]!r}, and {broken:,} of {total:,} "
            "spans do not mark whole words. They may count tokens or bytes, or end one character "
            "off. Give the texts that they were counted in, or a link table with the mentions."
        )
    return f"""(SELECT * EXCLUDE (has_text, words, across_start, across_stop)
        REPLACE (coalesce({trimmed("words")}, mention) AS mention) FROM {rows})"""


def placed(db: Connection, mentions: str, documents: Path, scratch: Path) -> str:
    """The mentions, each checked against its document unless its reader has done so."""
    long = f"(SELECT * FROM {parquet(documents)} WHERE strlen(text) > {LONG})"
    texts, fits, checked = parquet(documents), schema.aligned("d.text", _SHIFT), ""
    if db.execute(f"SELECT 1 FROM {long} LIMIT 1").fetchall():
        texts = f"(SELECT * REPLACE (if(strlen(text) > {LONG}, NULL, text) AS text) FROM {texts})"
        fits = f"coalesce(c.fits, {fits})"
        checked = f"""LEFT JOIN {_check(db, mentions, long, scratch / "checked.csv")} c
            ON c.file = m.file AND c.row = m.row"""
    rows = f"""(SELECT m.*, abstract_start, {_SHIFT} AS shift, {fits} AS in_document
        FROM {mentions} m LEFT JOIN {texts} d ON d.doc_id = if(aligned, NULL, m.doc_id)
        {checked})"""
    # A row's own text may be one sentence, with offsets that count through the document.
    return f"""(SELECT * EXCLUDE (abstract_start, shift, in_document) REPLACE (
            start + shift AS start, stop + shift AS stop,
            coalesce(location_start, abstract_start) AS location_start,
            if(in_document, NULL, text) AS text, coalesce(in_document, aligned) AS aligned)
        FROM {rows})"""


def _check(db: Connection, mentions: str, texts: str, path: Path) -> str:
    """Write whether each mention in these texts fits, and return the table of that."""
    # A text comes once, followed by its mentions.
    result = db.execute(f"""
        SELECT doc_id, text, abstract_start AS shift, NULL AS mention FROM {texts}
        UNION ALL SELECT doc_id, NULL, if(location_start IS NULL, NULL, 0),
            struct_pack(file, "row", start, stop, spans, mention)
        FROM {mentions} WHERE aligned IS NOT true AND doc_id IN (SELECT doc_id FROM {texts})
        ORDER BY doc_id, mention NULLS FIRST""")
    with path.open("w", encoding="utf-8") as file:
        while row := result.fetchone():
            _, whole, shift, mention = row
            if whole is not None:
                text, abstract_start = whole, shift or 0
                continue
            shift = abstract_start if shift is None else shift
            spans = schema.spans_of(mention)
            moved = [(start + shift, end + shift) for start, end in spans]
            fits = all(start >= 0 for start, _ in spans)
            fits = fits and aligned(text, moved, mention["mention"] or "")
            file.write(f"{mention['file']},{mention['row']},{fits}\n")
    return f"""read_csv({file_list([path])}, auto_detect = false, hive_partitioning = false,
        header = false, columns = {{'file': 'INTEGER', 'row': 'BIGINT', 'fits': 'BOOLEAN'}})"""
