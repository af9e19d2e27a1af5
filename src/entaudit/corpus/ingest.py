"""Read every file of a corpus into `mentions.parquet` and `documents.parquet`."""

from dataclasses import dataclass, field
from pathlib import Path

import duckdb

from entaudit.corpus import parquet, schema
from entaudit.corpus.discover import Part
from entaudit.corpus.engine import Connection, first_line, literal, size_for, write_parquet
from entaudit.corpus.engine import parquet as read_parquet
from entaudit.corpus.model import NO_CONCEPT
from entaudit.corpus.source import Held
from entaudit.corpus.spool import Spool
from entaudit.corpus.streams import read_head, suffix
from entaudit.corpus.tables import MissingColumnsError
from entaudit.errors import EntauditError, InputError
from entaudit.progress import Progress

STEPS = 5
_SPACES = " \t\r\n\xa0"


@dataclass
class Ingested:
    """`paths` and `names` are by file number. Names are fit to store: none is absolute."""

    paths: list[object] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    ignored: dict[str, int] = field(default_factory=dict)
    mentions: int = 0

    def place(self, file: int, line: int | None, row: int | None = None) -> str:
        where = f", line {line}" if line else "" if row is None else f", row {row + 1}"
        return f"{self.paths[file]}{where}"


def ingest(
    db: Connection, parts: list[Part], folder: Path, scratch: Path, progress: Progress
) -> Ingested:
    spool, found, scans = Spool(scratch, progress), Ingested(), []
    for number, part in enumerate(parts):
        file = len(found.paths)
        if isinstance(part.path, Path) and part.format is None:
            scans.append(parquet.scan(db, part, number, file, spool.column))
        elif not _spool(spool, part, number, file):
            found.skipped.append(part.reading.name)
            continue
        found.paths += part.files or [part.path]
        found.names += _names(part)
    if not found.paths:
        raise InputError(parts[0].path, "neither this nor any file beside it is in a known format.")
    found.columns, found.ignored = list(spool.columns), dict(spool.ignored)
    tables = [scan for scan in scans if scan.holds_links]
    texts = [scan.query for scan in scans if not scan.holds_links]
    largest = max((scan.row_group_bytes for scan in scans), default=0)
    size_for(db, spool.mentions + sum(scan.rows for scan in tables), largest)
    try:
        progress("Storing texts, step", 1, STEPS)
        documents = _store_documents(db, [spool.scan_documents(), *texts], folder, scratch, found)
        progress("Storing links, step", 2, STEPS)
        raw = _union([spool.scan_mentions(), *(scan.query for scan in tables)])
        joined = documents > 0 and bool(spool.unchecked or tables)
        query = _cleaned(raw, folder / "documents.parquet" if joined else None)
        found.mentions = write_parquet(db, query, folder / "mentions.parquet")
    except (duckdb.OutOfMemoryException, duckdb.InterruptException):
        raise
    except duckdb.Error as error:
        files = [str(part.path) for part in parts if part.format is None]
        if not scans:
            raise
        problem = first_line(error).removeprefix("Invalid Input Error: ")
        raise InputError(" or ".join(files[:3]), f"cannot be read: {problem}") from None
    return found


def _names(part: Part) -> list[str]:
    if isinstance(part.path, Path) and part.files != [part.path]:
        return [path.relative_to(part.path).as_posix() for path in part.files]
    return [part.reading.name]


def _spool(spool: Spool, part: Part, number: int, file: int) -> bool:
    """Return whether the part is any of the corpus."""
    before = spool.documents
    if isinstance(part.path, Held):
        records = part.path.read()
    else:
        assert part.format is not None
        binary = part.optional and suffix(part.path) not in (".txt", ".json")
        if binary and "\0" in read_head(part.path, part.reading.encoding):
            return False
        try:
            records = part.format.read(part.path, part.reading)
        except MissingColumnsError:
            if part.optional:
                return False
            raise
    spool.add(number, file, records, part.reading.texts_only)
    if part.reading.texts_only and spool.documents == before:
        raise InputError(part.path, "this was given for its documents, but holds no texts.")
    return True


def _union(queries: list[str]) -> str:
    return "(" + " UNION ALL BY NAME ".join(f"({query})" for query in queries) + ")"


def _trimmed(field: str) -> str:
    """Null if blank. Few cells need trimming, and looking is much quicker than doing it."""
    ends = " OR ".join(f"suffix({field}, {literal(space)})" for space in _SPACES)
    return f"""CASE WHEN {field} < '!' OR prefix({field}, chr(160)) OR {ends}
        THEN nullif(trim({field}, {literal(_SPACES)}), '') ELSE {field} END"""


def _cleaned(raw: str, documents: Path | None) -> str:
    names = ("id", "doc_id", "mention", "label", "concept")
    rows = f"(SELECT * REPLACE ({', '.join(f'{_trimmed(n)} AS {n}' for n in names)}) FROM {raw})"
    fits = f"coalesce(aligned, {schema.aligned('text', '0')})"
    rows = f"(SELECT * REPLACE ({fits} AS aligned) FROM {rows})"
    if documents:
        shift = "if(location_start IS NULL, coalesce(abstract_start, 0), 0)"
        rows = f"""(SELECT m.*, abstract_start, {shift} AS shift,
                {schema.aligned("d.text", shift)} AS in_document
            FROM {rows} m LEFT JOIN {read_parquet(documents)} d
                ON d.doc_id = if(aligned, NULL, m.doc_id))"""
        # A row's own text may be one sentence, with offsets that count through the document.
        rows = f"""(SELECT * EXCLUDE (abstract_start, shift, in_document) REPLACE (
                start + shift AS start, stop + shift AS stop,
                coalesce(location_start, abstract_start) AS location_start,
                if(in_document, NULL, text) AS text, coalesce(in_document, aligned) AS aligned)
            FROM {rows})"""
    unlinked = f"""concept IN ({", ".join(map(literal, NO_CONCEPT))})
        OR suffix(concept, ':NULL') OR contains(concept, '/notInWiki/')"""
    # Most forms are just the mention in lower case, and are not worth storing.
    return f"""SELECT * REPLACE (if({unlinked}, NULL, concept) AS concept,
            nfc_normalize(coalesce(label, '')) AS label),
        if(regexp_full_match(mention, '[!-~]+( [!-~]+)*'), NULL, {schema.normalised("mention")})
            AS odd_form
        FROM {rows}"""


def _store_documents(
    db: Connection, queries: list[str], folder: Path, scratch: Path, found: Ingested
) -> int:
    """Keep one text per document, and refuse two different ones."""
    draft, target = scratch / "documents.parquet", folder / "documents.parquet"
    query = f"SELECT * REPLACE ({_trimmed('doc_id')} AS doc_id) FROM {_union(queries)}"
    count = write_parquet(db, query, draft)
    texts = read_parquet(draft)
    repeated = f"SELECT doc_id FROM {texts} GROUP BY doc_id HAVING count(*) > 1"
    if not db.execute(f"{repeated} LIMIT 1").fetchall():
        draft.replace(target)
        return count
    # Formats differ in the white space that they put between a title and an abstract.
    digest = r"sha1(rtrim(regexp_replace(coalesce(text, ''), '\s', ' ', 'g')))"
    clashes = db.execute(f"""
        SELECT doc_id, arg_min((file, line), digest), arg_max((file, line), digest)
        FROM (SELECT doc_id, file, line, {digest} AS digest FROM {texts}
            WHERE doc_id IN ({repeated}))
        GROUP BY doc_id HAVING min(digest) <> max(digest) ORDER BY doc_id LIMIT 1""").fetchall()
    for doc_id, *places in clashes:
        first, second = (found.place(*place) for place in sorted(places, key=lambda p: p[0]))
        raise EntauditError(
            f"{second}: document {doc_id!r} has another text in {first}. Give each document "
            "its own id. For files of the same name, give the folder above them."
        )
    kept = f"""SELECT arg_min(file_row_number, (abstract_start IS NULL, file, line))
        FROM {texts} GROUP BY doc_id"""
    return write_parquet(db, f"SELECT * FROM {texts} WHERE file_row_number IN ({kept})", target)
