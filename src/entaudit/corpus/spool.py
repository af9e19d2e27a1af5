"""Stream readers' records to scratch files that DuckDB can scan, in flat memory."""

from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

from entaudit.corpus.engine import file_literal, literal
from entaudit.corpus.model import Document, Ignored, Mention, Record
from entaudit.corpus.schema import DOCUMENT_FIELDS, FIELDS
from entaudit.corpus.tables import MOST_COLUMNS
from entaudit.errors import EntauditError
from entaudit.progress import Progress

_BATCH = 1 << 19
_FLAGS = {True: "t", False: "f", None: ""}


class _Sheet:
    """A CSV file that knows a bound on its longest row."""

    def __init__(self, path: Path) -> None:
        self._path, self._longest = path, 0
        self.lines: list[str] = []
        path.touch()

    def flush(self) -> None:
        # JSON can spell half a character, which is no UTF-8. Its stand-in keeps the offsets.
        encoded = "".join(self.lines).encode(errors="replace")
        self._longest = max(self._longest, len(encoded))
        with self._path.open("ab") as file:
            file.write(encoded)
        self.lines.clear()

    def scan(self, fields: Mapping[str, str]) -> str:
        self.flush()
        columns = ", ".join(f"{literal(name)}: '{kind}'" for name, kind in fields.items())
        size = self._longest + (1 << 21)
        return f"""SELECT * FROM read_csv({file_literal(self._path)}, columns = {{{columns}}},
            auto_detect = false, header = false, delim = ',', quote = '"', escape = '"',
            new_line = '\\n', null_padding = true, parallel = false, hive_partitioning = false,
            max_line_size = {size}, buffer_size = {2 * size})"""


class Spool:
    def __init__(self, folder: Path, progress: Progress) -> None:
        self._mentions = _Sheet(folder / "mentions.csv")
        self._documents = _Sheet(folder / "documents.csv")
        self._progress = progress
        self.columns: dict[str, int] = {}
        self.ignored: Counter[str] = Counter()
        self.mentions = self.documents = self.unchecked = self._pending = 0

    def column(self, name: str) -> int:
        """The number of an extra column, which is new if the name is."""
        if self.columns.setdefault(name, len(self.columns)) >= MOST_COLUMNS:
            raise EntauditError(f"the corpus has over {MOST_COLUMNS:,} different columns.")
        return self.columns[name]

    def add(self, part: int, file: int, records: Iterable[Record], texts_only: bool) -> None:
        row, prefix, lines = 0, f"{part},{file}", self._mentions.lines
        for record in records:
            if type(record) is Mention:
                if texts_only:
                    continue
                line = _mention_line(prefix, row, record)
                if record.extra:
                    line += self._extras(record.extra)
                lines.append(line + "\n")
                self.unchecked += record.aligned is None
                row += 1
            elif type(record) is Document:
                line = f"{file},{record.line or ''},{_quoted(record.doc_id)},{_quoted(record.text)}"
                self._documents.lines.append(f"{line},{record.abstract_start or ''}\n")
                self.documents += 1
            elif type(record) is Ignored:
                self.ignored[record.reason] += not texts_only
                continue
            self._pending += len(line)
            if self._pending > _BATCH:
                self._mentions.flush()
                self._documents.flush()
                self._pending = 0
                self._progress("Reading mentions", self.mentions + row, None)
        self.mentions += row

    def _extras(self, extra: Mapping[str, str]) -> str:
        if not extra.keys() <= self.columns.keys():
            for name in extra:
                self.column(name)
        return "".join(["," + _quoted(extra.get(name, "")) for name in self.columns])

    def scan_mentions(self) -> str:
        return self._mentions.scan(FIELDS | {f"x{i}": "VARCHAR" for i in self.columns.values()})

    def scan_documents(self) -> str:
        return self._documents.scan(DOCUMENT_FIELDS)


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _mention_line(prefix: str, row: int, record: Mention) -> str:
    """The cells of `schema.FIELDS`. The csv module would take longer than reading the corpus."""
    line, mention, concept, label, doc_id, spans, fits, location, _, shift, link_id, text = record
    if len(spans) == 1:
        place = f"{spans[0][0]},{spans[0][1]},"
    elif spans:
        several = ";".join(f"{start} {end}" for start, end in sorted(spans))
        place = f"{min(spans)[0]},{max(end for _, end in spans)},{several}"
    else:
        place = ",,"
    if '"' in f"{link_id}{doc_id}{mention}{label}{concept}{location}{text}":
        link_id, doc_id, mention, label, concept, location, text = (
            cell.replace('"', '""')
            for cell in (link_id, doc_id, mention, label, concept, location, text)
        )
    return (
        f'{prefix},{row},{line or ""},"{link_id}","{doc_id}",{place},"{mention}","{label}",'
        f'"{concept}","{location}",{"" if shift is None else shift},"{text}",{_FLAGS[fits]}'
    )
