"""A column of a snapshot as numbers."""

from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from entaudit.corpus.snapshot import schema
from entaudit.corpus.snapshot.folder import Snapshot
from entaudit.corpus.sql import Connection, literal, strings

Parser = Callable[[Collection[str]], Mapping[str, float]]
"""Gives the numbers among a column's cells, however people wrote them."""


class CellPlace(NamedTuple):
    file: str
    line: int | None
    cell: str


def values(snapshot: Snapshot, column: str, parse: Parser) -> NDArray[np.float64]:
    """By position. NaN stands for a cell that holds no number."""
    with snapshot.database() as db:
        return snapshot.values(db, f"coalesce({number_in(db, snapshot, column, parse)}, 'nan')")


def find(snapshot: Snapshot, column: str, pattern: str, unless: str | None = None) -> str | None:
    """A link's cell in which the `pattern` occurs, if there is one that does not fit `unless`."""
    field = schema.extra_field(snapshot.summary.columns, column)
    wanted = f"concept IS NOT NULL AND regexp_matches({field}, {literal(pattern)})"
    if unless:
        wanted += f" AND NOT regexp_full_match({field}, {literal(unless)})"
    query = f"SELECT {field} FROM {schema.mentions(snapshot.folder)} WHERE {wanted} LIMIT 1"
    with snapshot.database() as db:
        return next((str(cell) for (cell,) in db.execute(query).fetchall()), None)


def first_place(snapshot: Snapshot, column: str, cells: Collection[str]) -> CellPlace:
    """Where the first link stands that has one of these cells."""
    field = schema.extra_field(snapshot.summary.columns, column)
    query = f"""SELECT file, line, {field} FROM {schema.mentions(snapshot.folder)}
        WHERE concept IS NOT NULL AND {field} IN (SELECT {strings(cells)})
        ORDER BY file, row LIMIT 1"""
    with snapshot.database() as db:
        ((file, line, cell),) = db.execute(query).fetchall()
    files = snapshot.summary.files
    return CellPlace(files[file] if file < len(files) else "the corpus", line, cell)


def number_in(db: Connection, snapshot: Snapshot, column: str, parse: Parser) -> str:
    """The SQL for a mention's number. One cell such as `0,5` changes how all are read."""
    field = schema.extra_field(snapshot.summary.columns, column)
    cells = f"SELECT DISTINCT {field} FROM {schema.mentions(snapshot.folder)} WHERE {field} <> ''"
    plain = f"try_cast({field} AS DOUBLE)"
    if not parse([cell for (cell,) in db.execute(f"{cells} AND {plain} IS NULL").fetchall()]):
        return plain
    read = parse([cell for (cell,) in db.execute(cells).fetchall()])
    db.execute(f"""CREATE OR REPLACE TEMP TABLE read AS SELECT {strings(read)} AS cell,
        {strings(map(repr, read.values()))}::DOUBLE AS number""")
    return f"(SELECT number FROM read WHERE cell = {field})"
