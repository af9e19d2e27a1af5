"""Copy a Parquet link table with new concepts, keeping its row order, types and metadata."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from entaudit.corpus import columns, engine
from entaudit.corpus.patch.changes import NIL
from entaudit.corpus.patch.locate import Edit
from entaudit.corpus.tables import column_name
from entaudit.errors import InputError


def rewrite_parquet(
    corpus: Path, out: Path, edits: Sequence[Edit], mapping: Mapping[str, str]
) -> None:
    table = engine.parquet(corpus)
    with engine.connect(scratch=out.parent) as db:
        described = db.execute(f"DESCRIBE SELECT * FROM {table}").fetchall()
        fields = {column_name(name): (name, kind) for name, kind, *_ in described}
        found = columns.assign(fields, mapping, texts_only=False)
        if found is None or not found.holds_links:
            problem = "its concepts are in the folders' names. Use `entaudit convert` first."
            raise InputError(corpus, problem)
        name, kind = fields[found.roles["concept"]]
        _store_edits(db, edits, kind, corpus)
        column = engine.identifier(name)
        query = f"""SELECT t.* REPLACE (if(e.row IS NULL, t.{column}, e.value) AS {column})
            FROM {table} t LEFT JOIN edits e ON e.row = t.file_row_number
            ORDER BY t.file_row_number"""
        db.execute("SET preserve_insertion_order = true")
        # Or DuckDB would declare a column without nulls as one that cannot have any.
        db.execute("SET disabled_optimizers = 'statistics_propagation'")
        target = engine.literal(out.absolute())
        db.execute(f"COPY ({query}) TO {target} ({_options(db, corpus)})")


def _store_edits(db: engine.Connection, edits: Sequence[Edit], kind: str, corpus: Path) -> None:
    """Convert each replacement to the column's type. In a column of numbers, NIL is null."""
    value = {"VARCHAR": "text", "BLOB": "encode(text)"}.get(kind, f"try_cast(text AS {kind})")
    rows = engine.numbers(edit.row for edit in edits)
    texts = engine.strings(edit.replacement for edit in edits)
    db.execute(f"""CREATE TABLE edits AS
        SELECT row, text, {value} AS value FROM (SELECT {rows} AS row, {texts} AS text)""")
    if kind not in ("VARCHAR", "BLOB"):
        misfits = db.execute(f"""SELECT text FROM edits WHERE text <> '{NIL}'
            AND text IS DISTINCT FROM regexp_replace(value::VARCHAR, '\\.0+$', '') LIMIT 1""")
        for (text,) in misfits.fetchall():
            problem = f"its concepts are of type {kind}, which cannot hold {text!r}."
            raise InputError(corpus, f"{problem} Use `entaudit convert` first, to make them text.")


def _options(db: engine.Connection, corpus: Path) -> str:
    file = engine.file_literal(corpus)
    codec = engine.one(db, f"SELECT any_value(compression) FROM parquet_metadata({file})")
    pairs = db.execute(f"SELECT decode(key), hex(value) FROM parquet_kv_metadata({file})")
    metadata = ", ".join(
        f"{engine.identifier(key)}: unhex('{value}')" for key, value in pairs.fetchall()
    )
    options = f"FORMAT parquet, COMPRESSION {engine.literal(codec)}"
    return f"{options}, KV_METADATA {{{metadata}}}" if metadata else options
