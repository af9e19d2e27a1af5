"""Read the cells of an xlsx workbook as text, in flat memory.

openpyxl finds the parts and knows the dates. Its objects for cells take longer than the XML
does, and calamine dies on a small sheet with cells in opposite corners.
"""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import chain, islice, repeat
from pathlib import Path
from typing import IO, Any, NamedTuple
from xml.etree.ElementTree import Element, TreeBuilder, XMLParser, fromstring

from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.stylesheet import apply_stylesheet
from openpyxl.utils import column_index_from_string
from openpyxl.utils.datetime import from_excel, from_ISO8601
from openpyxl.utils.escape import unescape
from openpyxl.xml.constants import SHARED_STRINGS

from entaudit.errors import EntauditError, InputError
from entaudit.files.archives import room_for
from entaudit.files.cells import cell_text
from entaudit.files.streams import open_bytes

MOST_UNPACKED = 2 << 30
MOST_ROWS = 1 << 20


class _Tags(NamedTuple):
    """The names of the elements that hold cells. A strict workbook has another namespace."""

    data: str = "sheetData"
    row: str = "row"
    value: str = "v"
    inline: str = "is"
    shared: str = "si"
    run: str = "r"
    text: str = "t"


def sheet_tops(path: Path, count: int) -> list[tuple[str, list[list[str]]]]:
    with _open(path) as book:
        return [(sheet, list(islice(book.rows(sheet), count))) for sheet in book.parts]


def sheet_rows(
    path: Path, sheet: str, skip: int, width: int
) -> Iterator[tuple[int, int, list[str]]]:
    with _open(path) as book:
        for line, cells in islice(enumerate(book.rows(sheet), 1), skip, None):
            if line > MOST_ROWS:
                raise InputError(path, "the sheet has more rows than a workbook can hold.")
            yield line, line, cells + [""] * (width - len(cells))


class Book:
    def __init__(self, stream: IO[bytes]) -> None:
        reader: Any = ExcelReader(stream, read_only=True, keep_links=False)
        self.archive: zipfile.ZipFile = reader.archive
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            reader.read_manifest()
            reader.read_workbook()
            apply_stylesheet(self.archive, reader.wb)
        workbook = fromstring(self.archive.read(reader.parser.workbook_part_name))
        namespace = workbook.tag.removesuffix("workbook")
        self._tags = _Tags._make(namespace + tag for tag in _Tags())
        self.parts = dict(_worksheets(workbook, reader))
        """Each worksheet's file in the archive."""
        self._epoch, self._durations = reader.wb.epoch, reader.wb._timedelta_formats
        self._dates = set(map(str, reader.wb._date_formats))
        shared = reader.package.find(SHARED_STRINGS)
        # Only as many are read as are needed, since a look at the header needs few.
        strings = self._elements(shared.PartName[1:], self._tags.shared, "*") if shared else ()
        self._unread = map(self._text, strings)
        self._shared: list[str] = []

    def rows(self, sheet: str) -> Iterator[list[str]]:
        """From the first line on. The size that a sheet states may be wrong, and is ignored."""
        line = 0
        for row in self._elements(self.parts[sheet], self._tags.row, f"*/{self._tags.data}"):
            if (number := int(float(row.get("r", line + 1)))) > line:
                yield from map(list, repeat((), number - line - 1))
                yield self._cells(row)
                line = number

    def _cells(self, row: Element) -> list[str]:
        cells: list[str] = []
        column = 0
        for cell in row:
            address = cell.get("r")
            column = (
                column_index_from_string(address.rstrip("0123456789")) if address else column + 1
            )
            content = self._content(cell) if len(cell) else ""
            if column == len(cells) + 1:
                cells.append(content)
            else:
                cells += [""] * (column - len(cells))
                cells[column - 1] = content
        return cells

    def _content(self, cell: Element) -> str:
        """A formula gives its stored result."""
        kind = cell.get("t", "n")
        if kind == "inlineStr":
            return "" if (inline := cell.find(self._tags.inline)) is None else self._text(inline)
        if not (value := cell.findtext(self._tags.value)):
            return ""
        if kind == "s":
            if (number := int(value)) >= len(self._shared):
                self._shared += islice(self._unread, number + 1 - len(self._shared))
            return self._shared[number]
        if kind == "n":
            return self._number(value, cell.get("s", "0"))
        if kind == "b":
            return cell_text(bool(int(value)))
        return cell_text(from_ISO8601(value)) if kind == "d" else unescape(value)

    def _number(self, value: str, style: str) -> str:
        number = float(value) if "." in value or "e" in value.lower() else int(value)
        if style not in self._dates:
            return str(number) if type(number) is int else cell_text(number)
        try:
            return cell_text(from_excel(number, self._epoch, int(style) in self._durations))
        except (OverflowError, ValueError):
            return "#VALUE!"

    def _elements(self, part: str, tag: str, parent: str) -> Iterator[Element]:
        """The tree is built and pruned piece by piece: `iterparse` would stop at every element."""
        builder = TreeBuilder()
        top, parser = builder.start("top", {}), XMLParser(target=builder)
        with self.archive.open(part) as stream:
            for piece in chain(iter(partial(stream.read, 1 << 13), b""), [None]):
                if piece:
                    parser.feed(piece)
                else:
                    parser.close()
                if (holder := top.find(parent)) is not None:
                    whole = holder[: -1 if piece else None]
                    del holder[: len(whole)]
                    yield from (element for element in whole if element.tag == tag)

    def _text(self, string: Element) -> str:
        """With its runs in other fonts, and without any guide to pronunciation."""
        tags = self._tags
        text = string.findtext(tags.text, "")
        if len(string) > 1 or not text:
            text += "".join(run.findtext(tags.text, "") for run in string.findall(tags.run))
        return unescape(text) if "_x" in text else text


def _worksheets(workbook: Element, reader: Any) -> Iterator[tuple[str, str]]:
    """Each worksheet's name and file. openpyxl finds none in a strict workbook."""
    for sheet in workbook.iterfind("{*}sheets/{*}sheet"):
        for attribute, relationship in sheet.items():
            if attribute.endswith("relationships}id") and relationship:
                part = reader.parser.rels[relationship]
                if part.target in reader.valid_files and "chartsheet" not in part.Type:
                    yield sheet.attrib["name"], part.target


@contextmanager
def _open(path: Path) -> Iterator[Book]:
    with open_bytes(path) as stream:
        try:
            unpacked = sum(part.file_size for part in zipfile.ZipFile(stream).infolist())
            if unpacked > min(MOST_UNPACKED, room_for(path)):
                raise InputError(path, "the workbook unpacks to too much. Save it as CSV.")
            with closing((book := Book(stream)).archive):
                yield book
        except EntauditError:
            raise
        except Exception as error:  # openpyxl lets through whatever its parts raise
            raise InputError(path, f"this is not a readable xlsx workbook ({error}).") from None
