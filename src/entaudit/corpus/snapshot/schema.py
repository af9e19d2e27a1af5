"""A snapshot's files, and the SQL that defines forms, ids and the order of links.

`mentions.parquet` holds every mention in no particular order; `concept` is null if it is unlinked,
and from version 2 on, `marker` is then what the corpus wrote instead.
From version 3 on, `documents.parquet` has the corpus's own sentences and paragraphs.
From then on too, an index leads from a link's position to its row: see `indexing`.
From version 4 on, a column of concepts that were written as floats is stored as whole numbers.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from entaudit.corpus.align import MARKS
from entaudit.corpus.model import Span
from entaudit.corpus.sql import Connection, literal, parquet, strings

FIELDS = {
    "part": "INTEGER",
    "file": "INTEGER",
    "row": "BIGINT",
    "line": "BIGINT",
    "id": "VARCHAR",
    "doc_id": "VARCHAR",
    "start": "BIGINT",
    "stop": "BIGINT",
    "spans": "VARCHAR",
    "mention": "VARCHAR",
    "label": "VARCHAR",
    "concept": "VARCHAR",
    "location": "VARCHAR",
    "location_start": "BIGINT",
    "text": "VARCHAR",
    "aligned": "BOOLEAN",
}
"""What every reader supplies. Extra columns follow as x0, x1 and so on."""

ABSENT = "absent.parquet"
"""No rows, but the fields that `mentions.parquet` leaves out because the corpus has none."""

TWINS = "twins.parquet"
"""All the corpus's `twins`, if they were few and quick to find."""

SAME_AS = "same_as.parquet"
"""The pairs of ids that the corpus says are the same, if there are any."""

DOCUMENT_FIELDS = {
    "file": "INTEGER",
    "line": "BIGINT",
    "doc_id": "VARCHAR",
    "text": "VARCHAR",
    "abstract_start": "BIGINT",
    "sentences": "VARCHAR",
    "paragraphs": "VARCHAR",
}

PLACED = "(start IS NOT NULL AND (doc_id IS NOT NULL OR text IS NOT NULL))"

# Offsets as the corpus gave them, which do not depend on whether its texts were given too.
PLACE = """doc_id, if(location_start = 0, NULL, 'a'),
    start - coalesce(location_start, 0), stop - coalesce(location_start, 0), spans"""

IDENTITY = f"""{PLACE}, mention, lower(label),
    if(doc_id IS NULL, text, NULL), if({PLACED}, NULL, concept)"""
"""What a derived id stands for. A link with a place keeps its id when it is relinked."""

BARE_CONCEPT = "replace(replace(concept, 'MESH:', ''), 'OMIM:', '')"
"""BioC puts these prefixes in a key, so twin files differ in whether they show them."""

TEXT_DIGEST = r"sha1(rtrim(regexp_replace(coalesce(text, ''), '\s', ' ', 'g')))"
"""Formats differ in the white space that they put between a title and an abstract."""

IDENTITY_DIGEST = f"sha1(concat_ws(chr(31), {IDENTITY}))"
LINK_ID = f"coalesce(id, 'L' || {IDENTITY_DIGEST}[:20]) || coalesce('~' || copy, '')"
DERIVED_ID = "L[0-9a-f]{20}"


def fingerprint(concept: str) -> str:
    """One link's share of the corpus hash. The shares are summed, so their order is no matter.

    The corpus hash is stored, so this uses SHA-1: DuckDB's `hash()` may change between releases.
    """
    joined = f"concat_ws(chr(31), {PLACE}, mention, lower(label), {concept})"
    # The same text, for the usual link, in two thirds of the time.
    is_usual = "location_start = 0 AND spans IS NULL AND doc_id IS NOT NULL AND start <= stop"
    usual = ", chr(31), ".join(("doc_id", "start", "stop", "mention", "lower(label)", concept))
    return f"('0x' || left(sha1(if({is_usual}, concat({usual}), {joined})), 16))::UBIGINT"


def spans_of(row: Mapping[str, Any]) -> tuple[Span, ...]:
    """The fragments of a stored mention."""
    if row["spans"]:
        return read_spans(row["spans"])
    return () if row["start"] is None else ((row["start"], row["stop"]),)


def read_spans(written: str | None) -> tuple[Span, ...]:
    pairs = (pair.split() for pair in written.split(";")) if written else ()
    return tuple((int(start), int(stop)) for start, stop in pairs)


def written_spans(spans: Iterable[Span]) -> str:
    """As in `0 5;15 21`."""
    return ";".join(f"{start} {end}" for start, end in sorted(spans))


def normalised(text: str) -> str:
    """A form: lower case, with white space collapsed and accents composed."""
    spaces = r"'[\s\pZ\x0b\x1c-\x1f\x85]+'"
    return f"lower(nfc_normalize(trim(regexp_replace({text}, {spaces}, ' ', 'g'))))"


def aligned(text: str, shift: str) -> str:
    """The rule of `align.aligned`, for rows whose reader did not have the text."""

    def piece(start: str, stop: str) -> str:
        return f"substring({text}, {start} + {shift} + 1, {stop} - {start})"

    def unmarked(words: str) -> str:
        return f"regexp_replace({words}, {literal(MARKS)}, ' ', 'g')"

    def within(start: str, stop: str) -> str:
        return f"{start} >= 0 AND {start} < {stop} AND {stop} + {shift} <= length({text})"

    whole, mention = piece("start", "stop"), normalised("mention")
    fragment = f"""CASE WHEN {within("s[1]", "s[2]")}
        THEN contains({mention}, {normalised(piece("s[1]", "s[2]"))}) ELSE false END"""
    pairs = "list_transform(string_split(spans, ';'), lambda p: string_split(p, ' ')::BIGINT[])"
    return f"""CASE WHEN {text} IS NULL THEN NULL
        WHEN start IS NULL THEN true
        WHEN spans IS NOT NULL THEN list_bool_and(list_transform({pairs}, lambda s: {fragment}))
        WHEN NOT ({within("start", "stop")}) THEN false
        WHEN {whole} = mention THEN true
        ELSE {normalised(whole)} = {mention} OR {unmarked(whole)} = {unmarked("mention")} END"""


def extra_field(columns: Sequence[str], name: str) -> str:
    return f"x{columns.index(name)}"


def ties(columns: Sequence[str]) -> str:
    """The order of the links in a group. It rests on content, so row order cannot change it."""
    return f"""doc_id, location_start IS NULL, start, stop, spans, lower(label), mention,
        sha1(text), length(id), id, {last_ties(columns)}"""


def last_ties(columns: Sequence[str]) -> str:
    """The order of links that differ at most in their extra columns."""
    return ", ".join([*(extra_field(columns, name) for name in sorted(columns)), "file", "row"])


def mentions(folder: Path) -> str:
    """Every mention, with its row number `n` and its form."""
    files = [folder / "mentions.parquet", *filter(Path.exists, [folder / ABSENT])]
    return f"""(SELECT file_row_number AS n, coalesce(odd_form, lower(mention)) AS form, *
        FROM {parquet(*files)})"""


def twins(rows: str, columns: Sequence[str]) -> str:
    """The `n` of each of these mentions that only a concept tells from another, its `occurrence`
    among them, and how many `copies` of it have its concept.
    """
    return f"""(SELECT n, count(*) OVER (PARTITION BY stem, held) AS copies,
            row_number() OVER (PARTITION BY stem ORDER BY {last_ties(columns)}) AS occurrence
        FROM (SELECT *, concat_ws(chr(31), {IDENTITY}) AS stem
            FROM (SELECT * REPLACE (NULL::VARCHAR AS concept), concept AS held
                FROM {rows} WHERE id IS NULL))
        QUALIFY count(*) OVER (PARTITION BY stem) > 1)"""


def concept_shapes(rows: str) -> str:
    """Labels in lower case with their concepts. Of those that differ only in digits, one."""
    return f"""SELECT label, min(concept) FROM (
            SELECT DISTINCT lower(label) AS label, concept FROM {rows} WHERE concept IS NOT NULL)
        GROUP BY label, translate(concept, '012345678', '999999999')"""


def stratified(folder: Path, basis: str) -> str:
    """The links with their strata, which depend on the field `basis`."""
    return f"""(SELECT m.*, s.stratum FROM {mentions(folder)} m
        JOIN {parquet(folder / "strata.parquet")} s ON coalesce(m.{basis}, '') = s.value
        WHERE concept IS NOT NULL)"""


def named(folder: Path, relation: str) -> str:
    """Add `link_id`, and the one spelling `shown_label`, to rows of mentions."""
    return f"""(SELECT m.*, if(concept IS NULL, NULL, {LINK_ID}) AS link_id,
            coalesce(shown, label) AS shown_label
        FROM {relation} m
        LEFT JOIN {parquet(folder / "copies.parquet")} USING (n)
        LEFT JOIN (SELECT value AS label, shown FROM {parquet(folder / "labels.parquet")})
            USING (label))"""


def with_column(relation: str, *names: str) -> str:
    """A relation with text columns that an earlier version lacks, where they are null."""
    nulls = ", ".join(f"NULL::VARCHAR AS {name}" for name in names)
    return f"(SELECT * FROM {relation} UNION ALL BY NAME SELECT {nulls} WHERE false)"


def documents(folder: Path) -> str:
    return parquet(folder / "documents.parquet")


def doc_ids(folder: Path) -> str:
    """The documents that mentions name, and those with a text, with repeats."""
    return (
        f"(SELECT doc_id FROM {mentions(folder)} UNION ALL SELECT doc_id FROM {documents(folder)})"
    )


def texts(db: Connection, folder: Path, doc_ids: Collection[str | None]) -> dict[str, str]:
    query = f"""SELECT doc_id, text FROM {documents(folder)}
        WHERE doc_id IN (SELECT {strings(filter(None, doc_ids))})"""
    return dict(db.execute(query).fetchall()) if doc_ids else {}


def create_views(db: Connection, folder: Path, basis: str, columns: Sequence[str]) -> None:
    """Define `links` and `documents`: see `Snapshot.connect`."""
    extras = ", ".join(f"x{i}" for i in range(len(columns)))
    db.execute(f"""
        CREATE VIEW documents AS SELECT doc_id, text FROM {documents(folder)};
        CREATE VIEW links AS
            SELECT row_number() OVER (ORDER BY stratum, form, concept, {ties(columns)}) - 1
                    AS position,
                link_id, doc_id, start, stop AS "end", spans, location, location_start, mention,
                form, shown_label AS label, concept, stratum, aligned, text,
                [{extras}]::VARCHAR[] AS extra
            FROM {named(folder, stratified(folder, basis))}""")
