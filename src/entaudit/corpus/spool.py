"""Stream readers' records to scratch files that DuckDB can scan, in flat memory."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

from entaudit.corpus.engine import file_literal, literal
from entaudit.corpus.model import Document, Mention, Record
from entaudit.corpus.schema import DOCUMENT_FIELDS, FIELDS
from entaudit.corpus.tables import MOST_COLUMNS
from entaudit.errors import EntauditError
from entaudit.progress import Progress

_BATCH = 1 << 19


class _Sheet:
    """A CSV file that knows a bound on its longest row."""

    def __init__(self, path: Path) -> None:
        self._path, self._longest = path, 0
        self.buffer = io.StringIO()
        self.add = csv.writer(self.buffer).writerow
        path.touch()

    def flush(self) -> None:
        # JSON can spell half a character, which is no UTF-8. Its stand-in keeps the offsets.
        encoded = self.buffer.getvalue().encode(errors="replace")
        self._longest = max(self._longest, len(encoded))
        with self._path.open("ab") as file:
            file.write(encoded)
        self.buffer.seek(0)
        self.buffer.truncate()

    def scan(self, fields: Mapping[str, str]) -> str:
        self.flush()
        columns = ", ".join(f"{literal(name)}: '{kind}'" for name, kind in fields.items())
        size = self._longest + (1 << 21)
        return f"""SELECT * FROM read_csv({file_literal(self._path)}, columns = {{{columns}}},
            auto_detect = false, header = false, delim = ',', quote = '"', escape = '"',
            new_line = '\\r\\n', null_padding = true, parallel = false, hive_partitioning = false,
            max_line_size = {size}, buffer_size = {2 * size})"""


class Spool:
    def __init__(self, folder: Path, progress: Progress) -> None:
        self._mentions = _Sheet(folder / "mentions.csv")
        self._documents = _Sheet(folder / "documents.csv")
        self._progress = progress
        self.columns: dict[str, int] = {}
        self.ignored: Counter[str] = Counter()
        self.mentions = self.documents = self.unchecked = 0

    def column(self, name: str) -> int:
        """The number of an extra column, which is new if the name is."""
        if self.columns.setdefault(name, len(self.columns)) >= MOST_COLUMNS:
            raise EntauditError(f"the corpus has over {MOST_COLUMNS:,} different columns.")
        return self.columns[name]

    def add(self, part: int, file: int, records: Iterable[Record], texts_only: bool) -> None:
        row = pending = 0
        add, columns = self._mentions.add, self.columns
        for record in records:
            if isinstance(record, Document):
                self._documents.add((file, *record))
                self.documents += 1
                if self._documents.buffer.tell() > _BATCH:
                    self._documents.flush()
            elif texts_only:
                continue
            elif isinstance(record, Mention):
                line, mention, concept, label, doc, spans, fits, where, extra, shift, id_, text = (
                    record
                )
                start = stop = several = None
                if len(spans) == 1:
                    start, stop = spans[0]
                elif spans:
                    start, stop = min(spans)[0], max(end for _, end in spans)
                    several = ";".join(f"{first} {last}" for first, last in sorted(spans))
                cells = [part, file, row, line, id_, doc, start, stop, several]
                cells += (mention, label, concept, where, shift, text, fits)
                if extra:
                    for name in extra.keys() - columns.keys() and extra:
                        self.column(name)
                    cells += map(extra.get, columns)
                self.unchecked += fits is None
                row += 1
                if (pending := pending + add(cells)) > _BATCH:
                    self._flush(row)
                    pending = 0
            else:
                self.ignored[record.reason] += 1
        if self._mentions.buffer.tell() > _BATCH:
            self._flush(row)
        self.mentions += row

    def _flush(self, rows: int) -> None:
        self._mentions.flush()
        self._progress("Reading mentions", self.mentions + rows, None)

    def scan_mentions(self) -> str:
        return self._mentions.scan(FIELDS | {f"x{i}": "VARCHAR" for i in self.columns.values()})

    def scan_documents(self) -> str:
        return self._documents.scan(DOCUMENT_FIELDS)
