"""DuckDB, set up to stay within a bound on memory and to touch nothing but local files."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from entaudit.errors import EntauditError
from entaudit.files import writing

if TYPE_CHECKING:
    import duckdb

Connection: TypeAlias = "duckdb.DuckDBPyConnection"

_MOST_LISTED = 1000


@contextmanager
def connect(links: int = 0, scratch: Path | None = None) -> Iterator[Connection]:
    """A connection sized for so many links. What does not fit in memory spills into `scratch`."""
    import duckdb  # slow to load, and most commands on an audit do without it

    with writing.scratch(scratch) as spill:
        config: dict[str, Any] = {
            "temp_directory": str(spill),
            "preserve_insertion_order": False,
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
        }
        with closing(duckdb.connect(config=config)) as db:
            db.execute("SET python_enable_replacements = false")
            # In a notebook without ipywidgets the bar is off, and DuckDB refuses to set it.
            if one(db, "SELECT current_setting('enable_progress_bar')"):
                db.execute("SET enable_progress_bar = false")
            size_for(db, links)
            try:
                yield db
            except (duckdb.IOException, duckdb.OutOfMemoryException) as error:
                raise writing.full_disk_in(str(error)) or EntauditError(first_line(error)) from None
            except (RuntimeError, duckdb.InterruptException) as error:
                # This is how DuckDB passes on a Ctrl-C.
                if "interrupted" in str(error).lower():
                    raise KeyboardInterrupt from None
                raise


def size_for(db: Connection, links: int, row_group_bytes: int = 0) -> None:
    """Each thread needs room for a row group, so a large machine must not start one per core."""
    per_thread = max(250, 4 * row_group_bytes // 10**6)
    megabytes = min(1800, max(600, links // 9000, 2 * per_thread))
    threads = max(1, min(os.cpu_count() or 1, megabytes // per_thread))
    db.execute(f"SET memory_limit = '{megabytes}MB'; SET threads = {threads}")


def first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]


def literal(text: object) -> str:
    """Users' text as a SQL string. Views and COPY take no parameters."""
    quoted = "'" + str(text).replace("'", "''") + "'"
    return "(" + quoted.replace("\0", "' || chr(0) || '") + ")" if "\0" in quoted else quoted


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def file_list(paths: Iterable[Path]) -> str:
    """DuckDB takes a path for a pattern, and one that starts with `~` or `s3:` for more."""
    return f"[{', '.join(literal(glob.escape(str(path.absolute()))) for path in paths)}]"


def parquet(*paths: Path) -> str:
    return f"read_parquet({file_list(paths)}, union_by_name = true, hive_partitioning = false)"


def numbers(values: Iterable[int], kind: str = "BIGINT") -> str:
    """A column of whole numbers. One string parses far quicker than a long list would."""
    return f"unnest('[{','.join(str(int(value)) for value in values)}]'::{kind}[])"


def among(field: str, values: Iterable[int]) -> str:
    """The condition that a field is one of these. A short list lets whole row groups be skipped."""
    listed = sorted(set(map(int, values)))
    if 0 < len(listed) <= _MOST_LISTED:
        return f"{field} IN ({', '.join(map(str, listed))})"
    return f"{field} IN (SELECT {numbers(listed)})" if listed else "false"


def strings(values: Iterable[str]) -> str:
    """A column of users' strings."""
    encoded = (value.encode(errors="replace").hex() for value in values)
    listed = "".join(f",{value}" for value in encoded)
    return f"decode(unhex(unnest(string_split('{listed}', ',')[2:])))"


def write_parquet(
    db: Connection, query: str, path: Path, ordered: bool = False, row_group: int = 122_880
) -> int:
    """Write a query's rows, and return how many there are."""
    options = "FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1, PARQUET_VERSION v2"
    options += f", DICTIONARY_SIZE_LIMIT 2000, WRITE_BLOOM_FILTER false, ROW_GROUP_SIZE {row_group}"
    if not ordered:
        options += ", ROW_GROUP_SIZE_BYTES '24MB'"  # rows may carry long texts
    db.execute(f"SET preserve_insertion_order = {ordered}")
    written = one(db, f"COPY ({query}) TO {literal(path.absolute())} ({options})")
    db.execute("SET preserve_insertion_order = false")
    return int(written)


def one(db: Connection, query: str) -> Any:
    """The single value that a query gives."""
    return db.execute(query).fetchall()[0][0]


def rows(db: Connection, query: str) -> Iterator[tuple[Any, ...]]:
    result = db.execute(query)
    while batch := result.fetchmany(2048):
        yield from batch
