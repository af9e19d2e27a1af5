"""Where the patched concepts lie in a delimited table or a JSON table."""

import csv
import io
from collections.abc import Iterator
from functools import partial

from entaudit.corpus.formats import Copy
from entaudit.corpus.formats._splicing import (
    Rewrite,
    line_spans,
    next_node,
    parse_nodes,
    set_json,
    shaped_like,
    spliced,
)
from entaudit.files.delimited import quoted
from entaudit.files.floats import is_float
from entaudit.files.jsonstream import open_json
from entaudit.files.table_reader import Layout, column_name, split_table
from entaudit.files.table_writer import guard


def in_delimited(copy: Copy, layout: Layout, index: int) -> Iterator[Rewrite]:
    new, spans = {edit.line: edit.replacement for edit in copy.edits}, line_spans(copy)
    for line, last_line, cells in split_table(copy.path, layout, copy.options.encoding):
        if line in new:
            start, end = next(span for number, span in spans if number == line)
            if last_line > line:
                _, end = next(span for number, span in spans if number == last_line)
            concept = guard(shaped_like(cells[index], new[line]))
            yield Rewrite(start, end, partial(_delimited_row, layout, cells, index, concept))


def _delimited_row(layout: Layout, cells: list[str], index: int, concept: str, row: str) -> str:
    needs_quotes = layout.delimiter in concept or concept.startswith('"')
    if '"' in row and needs_quotes:
        # The row may be of the unquoted kind, whose own quotation marks would now be misread.
        buffer, ending = io.StringIO(), row[len(row.rstrip("\r\n")) :]
        csv.writer(buffer, delimiter=layout.delimiter).writerow(
            [*cells[:index], concept, *cells[index + 1 :]]
        )
        return buffer.getvalue().removesuffix("\r\n") + ending
    start = end = -1
    for cell in cells[: index + 1]:
        start = end + 1
        while layout.padded and row.startswith(" ", start):
            start += 1
        was_quoted = row.startswith(quoted(cell), start)
        end = start + len(quoted(cell) if was_quoted else cell)
    return spliced(row, [(start, end, quoted(concept) if was_quoted or needs_quotes else concept)])


def in_json(copy: Copy, column: str) -> Iterator[Rewrite]:
    new = {edit.row: edit.replacement for edit in copy.edits}
    with open_json(copy.path, copy.options.encoding) as stream:
        records = (next_node(stream) for _ in stream.top_level())
        for row, record in enumerate(node for node in records if node.value):
            if row in new:
                yield Rewrite(record.start, record.end, partial(_json_row, column, new[row]))


def _json_row(column: str, concept: str, record: str) -> str:
    fields = parse_nodes(record, depth=1).value
    nodes = [node for name, node in fields.items() if column_name(name, [column]) == column]
    if is_float(concept) and all(is_float(record[node.start : node.end]) for node in nodes):
        return spliced(record, [(node.start, node.end, concept) for node in nodes])
    return spliced(record, [set_json(record, node, concept) for node in nodes])
