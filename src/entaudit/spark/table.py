"""A Spark DataFrame as a link table or a documents table."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence

from pyspark.sql import Column, DataFrame, functions, types

from entaudit.corpus.formats import ReadOptions, _columns, link_table
from entaudit.corpus.model import Record
from entaudit.corpus.pool import TooLargeError
from entaudit.errors import InputError, UsageError
from entaudit.files.table_reader import TableRow, column_name
from entaudit.spark import cells
from entaudit.spark.session import is_frame, reporting


class SparkTable:
    """Its `frame` has the columns c0, c1 and so on, so that no query holds a user's name."""

    def __init__(
        self,
        name: str,
        frame: object,
        columns: Mapping[str, str],
        texts_only: bool = False,
        has_documents: bool = False,
    ) -> None:
        if not is_frame(frame):
            raise UsageError(
                f"expected a Spark DataFrame, not {type(frame).__name__}. For a table's name, "
                "pass spark.table(name)."
            )
        with reporting(name):
            if frame.isStreaming:
                raise UsageError("a stream cannot be counted. Write it to a table, and pass that.")
            self.name, self.original, self.fields = name, frame, frame.schema.fields
        self.names = [column_name(field.name) for field in self.fields]
        if len(set(self.names)) < len(self.names):
            raise InputError(name, "two columns share a name. Rename one.")
        columns = _columns.checked_mapping(columns)
        self.options = ReadOptions(name, "utf-8", columns, texts_only, has_documents)
        found = _columns.known_columns(name, self.names, self.options, None)
        if not (texts_only or found.holds_links):
            raise InputError(name, "this holds texts, not links. Give it as `documents`.")
        self.roles = {role: name for role, name in found.roles.items() if name in self.names}
        self.frame = frame.toDF(*(f"c{number}" for number in range(len(self.names))))
        self.kept = sorted({*self.roles.values()} if texts_only else self.names)
        """The columns that come back, in an order that does not depend on the frame's."""

    def column(self, name: str) -> Column:
        return functions.col(f"c{self.names.index(name)}")

    def kind(self, name: str) -> types.DataType:
        return self.fields[self.names.index(name)].dataType

    def text(self, name: str | None) -> Column:
        """Null for a column that the table lacks."""
        if name is None:
            return functions.lit(None).cast("string")
        return cells.text(self.column(name), self.kind(name))

    def role(self, role: str) -> Column:
        return self.text(self.roles.get(role))

    def content(self) -> dict[str, Column]:
        """Each column in a form that can be hashed and grouped."""
        simple = types.NumericType | types.BooleanType
        return {
            f"c{self.names.index(name)}": (
                self.column(name) if isinstance(self.kind(name), simple) else self.text(name)
            )
            for name in self.kept
        }

    def row(self) -> Column:
        """A row as one string, which `records` reads."""
        return functions.to_json(functions.array(*map(self.text, self.kept)))

    def records(self, rows: Iterable[str], name: str | None = None) -> Iterator[Record]:
        parsed = (
            TableRow(number, _cells(self.kept, row), number) for number, row in enumerate(rows, 1)
        )
        return link_table.records(name or self.name, self.kept, parsed, self.options, None)

    def read_whole(self, most: int) -> Iterator[Record]:
        with reporting(self.name):
            if self.frame.limit(most + 1).count() > most:
                raise TooLargeError(self.name, most)
            yield from self.records(self.stream(self.frame))

    def stream(self, frame: DataFrame) -> Iterator[str]:
        """Some of its rows, in a fixed order. The driver holds one partition at a time."""
        rows = frame.select(self.row().alias("row")).repartition(8, "row")
        return (row for (row,) in rows.sortWithinPartitions("row").toLocalIterator())


def _cells(names: Sequence[str], row: str) -> dict[str, str]:
    return {name: cell or "" for name, cell in zip(names, json.loads(row), strict=True)}
