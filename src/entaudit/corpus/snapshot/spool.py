"""Stream readers' records to scratch files that DuckDB can scan, in flat memory."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from entaudit.corpus.model import UNSTATED, Document, Mention, Named, Record, SameAs
from entaudit.corpus.snapshot.schema import DOCUMENT_FIELDS, FIELDS, written_spans
from entaudit.corpus.sql import file_list, literal, numbers
from entaudit.errors import EntauditError
from entaudit.files import floats
from entaudit.files.delimited import quoted
from entaudit.files.table_reader import MOST_COLUMNS
from entaudit.progress import Progress

_BATCH = 1 << 19
_FLAGS = {True: "t", False: "f", None: ""}


class _CsvFiles:
    """Rows dealt out to a few CSV files, because cells with line breaks allow one thread a file."""

    def __init__(self, stem: Path) -> None:
        self._paths = deque(stem.with_suffix(f".{number}.csv") for number in range(4))
        self._longest = 0
        self.lines: list[str] = []
        self.floats: dict[str, list[int]] = defaultdict(list)
        """For a field, the files in which pandas gave every value a `.0`."""
        for path in self._paths:
            path.touch()

    def flush(self) -> None:
        self.write(_encoded("".join(self.lines)))
        self.lines.clear()

    def write(self, *pieces: bytes) -> None:
        """Append whole rows."""
        self._longest = max(self._longest, sum(map(len, pieces)))
        self._paths.rotate()
        with self._paths[0].open("ab") as file:
            file.writelines(pieces)

    def scan(self, fields: Mapping[str, str]) -> str:
        self.flush()
        columns = ", ".join(f"{literal(name)}: '{kind}'" for name, kind in fields.items())
        size = self._longest + (1 << 21)
        whole = ", ".join(
            f"if(file IN (SELECT {numbers(among)}), {floats.whole_in_sql(name)}, {name}) AS {name}"
            for name, among in self.floats.items()
        )
        return f"""SELECT * {whole and f"REPLACE ({whole})"}
            FROM read_csv({file_list(self._paths)}, columns = {{{columns}}},
            auto_detect = false, header = false, delim = ',', quote = '"', escape = '"',
            new_line = '\\n', null_padding = true, parallel = false, hive_partitioning = false,
            max_line_size = {size}, buffer_size = {2 * size})"""


class Spool:
    def __init__(self, folder: Path, progress: Progress) -> None:
        self._mentions = _CsvFiles(folder / "mentions")
        self._documents = _CsvFiles(folder / "documents")
        self._names = _CsvFiles(folder / "names")
        self._progress = progress
        self.same_as: set[SameAs] = set()
        self.columns: dict[str, int] = {}
        self.notes: dict[type, Counter[str]] = defaultdict(Counter)
        """The records that are only counted, by their type and their text."""
        self.unstated = 0
        """The mentions whose words are to come from their documents."""
        self.mentions = self.documents = self.names = self.unchecked = self._pending = 0

    def column(self, name: str) -> int:
        """The number of an extra column, which is new if the name is."""
        if self.columns.setdefault(name, len(self.columns)) >= MOST_COLUMNS:
            raise EntauditError(f"the corpus has over {MOST_COLUMNS:,} different columns.")
        return self.columns[name]

    def add(
        self, part: int, file: int, records: Iterable[Record], texts_only: bool, tabular: bool
    ) -> None:
        row, pending, prefix = 0, self._pending, f"{part},{file}"
        append = self._mentions.lines.append
        for record in self._noting_floats(file, records) if tabular else records:
            if type(record) is Document:
                line = self._add_document(file, record)
                self.documents += 1
            elif texts_only:
                continue
            elif type(record) is Mention:
                append(line := self._mention_line(prefix, row, record))
                row += 1
            elif type(record) is Named:
                self._names.lines.append(line := ",".join(map(quoted, record)) + "\n")
                self.names += 1
            elif type(record) is SameAs:
                self.same_as.add(record)
                continue
            else:
                self.notes[type(record)][str(record[0])] += 1
                continue
            if (pending := pending + len(line)) > _BATCH:
                self._mentions.flush()
                self._documents.flush()
                self._names.flush()
                self._progress("Reading mentions", self.mentions + row, None)
                pending = 0
        self.mentions, self._pending = self.mentions + row, pending

    def _add_document(self, file: int, record: Document) -> str:
        """Return what is left to flush. A long text goes to disk at once, with few copies made."""
        before = f'{file},{record.line or ""},{quoted(record.doc_id)},"'
        after = f'",{record.abstract_start or ""}\n'
        if record.sentences or record.paragraphs:
            marked = f",{written_spans(record.sentences)},{written_spans(record.paragraphs)}\n"
            after = after.replace("\n", marked)
        if len(record.text) > _BATCH:
            text = _encoded(record.text).replace(b'"', b'""')
            self._documents.write(_encoded(before), text, _encoded(after))
            return ""
        self._documents.lines.append(line := before + record.text.replace('"', '""') + after)
        return line

    def _noting_floats(self, file: int, records: Iterable[Record]) -> Iterator[Record]:
        """Only a whole column tells: among 7.1 and 7.2, the document 7.0 is not 7."""
        suspects, seen = {"id", "doc_id", "label"}, set()
        for record in records:
            yield record
            for name in tuple(suspects):
                if value := getattr(record, name, ""):
                    seen.add(name)
                    if not floats.is_float(value):
                        suspects.remove(name)
        for name in suspects & seen:
            self._mentions.floats[name].append(file)
            if name == "doc_id":
                self._documents.floats[name].append(file)

    def _mention_line(self, prefix: str, row: int, record: Mention) -> str:
        """The cells of `schema.FIELDS`. The csv module would take longer than parsing did."""
        line, mention, concept, label, doc, spans, fits, location, extra, shift, id_, text = record
        several = ""
        if len(spans) > 1:
            several = written_spans(spans)
            spans = ((min(spans)[0], max(end for _, end in spans)),)
        start, end = spans[0] if spans else ("", "")
        if fits is None:
            self.unchecked += 1
            if mention == UNSTATED:
                self.unstated += 1
        if '"' in f"{id_}{doc}{mention}{label}{concept}{location}{text}":
            cells = (id_, doc, mention, label, concept, location, text)
            id_, doc, mention, label, concept, location, text = (
                cell.replace('"', '""') for cell in cells
            )
        return (
            f'{prefix},{row},{line or ""},"{id_}","{doc}",{start},{end},{several},"{mention}",'
            f'"{label}","{concept}","{location}",{"" if shift is None else shift or "0"},"{text}",'
            f"{_FLAGS[fits]}{self._extras(extra) if extra else ''}\n"
        )

    def _extras(self, extra: Mapping[str, str]) -> str:
        for name in extra:
            if name not in self.columns:
                self.column(name)
        cells = ""
        for name in self.columns:
            cells += ',"' + extra[name].replace('"', '""') + '"' if name in extra else ","
        return cells

    def scan_mentions(self) -> str:
        return self._mentions.scan(FIELDS | {f"x{i}": "VARCHAR" for i in self.columns.values()})

    def scan_names(self) -> str | None:
        return self._names.scan(dict.fromkeys(Named._fields, "VARCHAR")) if self.names else None

    def scan_documents(self) -> str:
        return self._documents.scan(DOCUMENT_FIELDS)


def _encoded(text: str) -> bytes:
    """JSON can spell half a character, which is no UTF-8. Its stand-in keeps the offsets."""
    return text.encode(errors="replace")
