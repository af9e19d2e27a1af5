"""Read every file of a corpus into `mentions.parquet` and `documents.parquet`."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path

import duckdb

from entaudit.corpus.discover import CorpusFile
from entaudit.corpus.formats import Content, Scan, link_table
from entaudit.corpus.formats._unsupported import refusal
from entaudit.corpus.model import NO_CONCEPT
from entaudit.corpus.snapshot import cleaning, documents, schema
from entaudit.corpus.snapshot.spool import Spool
from entaudit.corpus.source import InMemorySource
from entaudit.corpus.sql import (
    Connection,
    first_line,
    parquet,
    rows,
    size_for,
    strings,
    write_parquet,
)
from entaudit.errors import InputError
from entaudit.files import floats
from entaudit.files.streams import read_head, suffix
from entaudit.files.table_reader import MissingColumnsError
from entaudit.files.writing import full_disk_in
from entaudit.progress import Progress

STEPS = 5


@dataclass
class Ingested:
    """`paths` and `names` are by file number, skipped or not. No name is absolute."""

    paths: list[object] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    read: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    notes: dict[type, Counter[str]] = field(default_factory=dict)
    mentions: int = 0
    inherited_texts: int = 0
    concept_names: str | None = None
    """A query for the names that readers found, good while the scratch folder lasts."""
    float_files: list[int] = field(default_factory=list)
    """The files whose concepts were written as floats, and are stored as whole numbers."""

    def place(self, file: int, line: int | None, row: int | None = None) -> str:
        where = f", line {line}" if line else "" if row is None else f", row {row + 1}"
        return f"{self.paths[file]}{where}"


def ingest(
    db: Connection,
    parts: list[CorpusFile],
    folder: Path,
    scratch: Path,
    progress: Progress,
    nil: Collection[str],
    known: Callable[[str], bool] | None,
    earlier: Path | None,
) -> Ingested:
    """`earlier` is the file of an earlier release's texts. See `build_snapshot` for `known`."""
    spool, found = Spool(scratch, progress), Ingested()
    tables, texts, scanned = [], [], []
    scanned_rows = largest = 0
    absent = {"line", "id", "doc_id", "spans", "location", "text", "aligned"}
    for number, part in enumerate(parts):
        file, names, content = len(found.paths), _names(part), _content(part)
        found.paths += part.files or [part.path]
        found.names += names
        (found.skipped if content is None else found.read).extend(names)
        if callable(content):
            scan = content(db)
            scanned.append(str(part.path))
            largest = max(largest, scan.row_group_bytes)
            if "mention" in scan.fields:
                tables.append(_query(scan, spool, file, part=str(number)))
                scanned_rows += scan.rows
                absent -= {n for n, value in scan.fields.items() if not value.startswith("NULL::")}
            else:
                texts.append(_query(scan, spool, file))
        elif content is not None:
            before, texts_only = spool.documents, part.options.texts_only
            spool.add(number, file, content, texts_only, tabular=part.format is link_table)
            if texts_only and spool.documents == before:
                raise InputError(part.path, "this was given for its documents, but holds no texts.")
    if not found.read:
        raise _nothing_read(parts)
    found.columns, found.notes = list(spool.columns), spool.notes
    found.concept_names = spool.scan_names()
    size_for(db, spool.mentions + scanned_rows, largest)
    try:
        progress("Storing texts, step", 1, STEPS)
        stored = folder / "documents.parquet"
        count = documents.store(
            db, _union([spool.scan_documents(), *texts]), stored, scratch, found.place
        )
        progress("Storing links, step", 2, STEPS)
        mentions = cleaning.tidied(_union([spool.scan_mentions(), *tables]))
        if spool.unchecked or tables:
            if earlier:
                found.inherited_texts = documents.inherit(db, mentions, stored, earlier, scratch)
            if count or found.inherited_texts:
                if spool.unstated:
                    mentions = documents.with_words(db, mentions, stored, found.place)
                mentions = documents.placed(db, mentions, stored, scratch)
        if count or found.inherited_texts or "text" not in absent:
            absent.discard("aligned")
        found.mentions = spool.mentions + scanned_rows
        lacking = () if spool.mentions else sorted(absent)
        found.float_files = _store_mentions(
            db, mentions, found.mentions, lacking, nil, known, folder
        )
        if pairs := sorted(spool.same_as):
            query = f"""SELECT {strings(pair.concept for pair in pairs)} AS concept,
                {strings(pair.other for pair in pairs)} AS other"""
            write_parquet(db, query, folder / schema.SAME_AS)
    except (duckdb.OutOfMemoryException, duckdb.InterruptException):
        raise
    except duckdb.Error as error:
        if not scanned or full_disk_in(str(error)):
            raise
        problem = first_line(error).removeprefix("Invalid Input Error: ")
        raise InputError(" or ".join(scanned[:3]), f"cannot be read: {problem}") from None
    return found


def _nothing_read(parts: list[CorpusFile]) -> InputError:
    for part in parts:
        if problem := refusal(part.files[0], part.options.encoding):
            return InputError(part.path, problem)
    return InputError(parts[0].path, "neither this nor any file beside it is in a known format.")


def _names(part: CorpusFile) -> list[str]:
    shards = part.options.shards
    return [path.relative_to(str(part.path)).as_posix() for path in shards] or [part.options.name]


def _content(part: CorpusFile) -> Content | None:
    """None for a file that is no part of the corpus."""
    if isinstance(part.path, InMemorySource):
        return part.path.read()
    if not part.optional:
        return part.format.read(part.path, part.options)
    kind = suffix(part.path)
    if kind == ".md":  # a table in a README is an example
        return None
    if kind not in (".txt", ".json") and "\0" in read_head(part.path, part.options.encoding):
        return None  # a picture, say
    try:
        return part.format.read(part.path, part.options)
    except MissingColumnsError:
        return None


def _query(scan: Scan, spool: Spool, first_file: int, **fields: str) -> str:
    fields |= {"file": f"({first_file} + file_index)::INTEGER", **scan.fields}
    fields |= {f"x{spool.column(name)}": value for name, value in scan.extras.items()}
    selected = ", ".join(f"{value} AS {name}" for name, value in fields.items())
    return f"SELECT {selected} FROM {scan.table}"


def _union(queries: list[str]) -> str:
    return "(" + " UNION ALL BY NAME ".join(f"({query})" for query in queries) + ")"


def _store_mentions(
    db: Connection,
    mentions: str,
    count: int,
    absent: Collection[str],
    nil: Collection[str],
    known: Callable[[str], bool] | None,
    folder: Path,
) -> list[int]:
    """Write the mentions, and return the files whose concepts were floats.

    Those are rare, and so is a catalogue's entry for a marker. Each has the rows written again.
    """
    target, fields = folder / "mentions.parquet", ", ".join(absent)
    # A look-up unpacks the whole of a link's row group, and reads a line about each of the others.
    row_group = min(max(16_384, count // 300), 122_880)

    def write(kept: Collection[str], float_files: Collection[int] = ()) -> None:
        query = cleaning.finished(cleaning.with_whole_concepts(mentions, float_files), nil, kept)
        if absent:  # even a column of nulls takes time to write
            write_parquet(db, f"SELECT {fields} FROM ({query}) LIMIT 0", folder / schema.ABSENT)
            query = f"SELECT * EXCLUDE ({fields}) FROM ({query})"
        write_parquet(db, query, target, row_group=row_group)

    write(())
    kept = _known_markers(db, parquet(target), nil, known) if known else []
    if kept:
        write(kept)
    if float_files := _files_of_floats(db, parquet(target), known):
        write(kept, float_files)
    return float_files


def _known_markers(
    db: Connection, mentions: str, nil: Collection[str], known: Callable[[str], bool]
) -> list[str]:
    """What looks like a marker, but has an entry in the catalogue."""
    query = f"SELECT DISTINCT marker FROM {mentions} WHERE marker IS NOT NULL"
    certain = {*NO_CONCEPT, *nil}
    doubtful = (marker for (marker,) in rows(db, query) if certain.isdisjoint(marker.split("|")))
    return list(filter(known, doubtful))


def _files_of_floats(
    db: Connection, mentions: str, known: Callable[[str], bool] | None
) -> list[int]:
    """The files in which every concept is a float, unless the corpus has decimal codes.

    Another file's `401.9` shows that it has, and so does an entry for `250.0` in the catalogue.
    """
    if not db.execute(f"SELECT 1 FROM {mentions} WHERE suffix(concept, '.0') LIMIT 1").fetchall():
        return []
    files = db.execute(f"""SELECT file, bool_and(regexp_full_match(concept, '{floats.PATTERN}'))
        FROM {mentions} WHERE concept IS NOT NULL GROUP BY file
        HAVING bool_or(regexp_full_match(concept, '{floats.DECIMAL}')) ORDER BY file""").fetchall()
    if not all(only_floats for _, only_floats in files):
        return []
    query = f"SELECT DISTINCT concept FROM {mentions} WHERE suffix(concept, '.0')"
    for (concept,) in db.execute(query).fetchall():
        if not floats.is_float(concept) or (known and known(concept)):
            return []
    return [file for file, _ in files]
