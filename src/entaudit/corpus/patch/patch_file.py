"""A patch: a table with one change of concept per link, and what finds that link again."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TypeVar

from entaudit.corpus.markers import is_marker
from entaudit.corpus.model import NIL, NO_CONCEPT, Link
from entaudit.corpus.snapshot.folder import Snapshot
from entaudit.corpus.snapshot.occurrences import places_among_twins
from entaudit.corpus.verdict_words import yes_or_no
from entaudit.errors import InputError
from entaudit.files.cells import may_be_altered, same_cell, whole_number
from entaudit.files.sheets import Rows, refuse_misnamed
from entaudit.files.streams import NotTextError
from entaudit.files.table_reader import column_name, read_rows
from entaudit.files.table_writer import restore, write_rows

FORMAT_VERSION = 1
REQUIRED = ("link_id", "concept", "replacement")
_TEXTS = (*REQUIRED, "mention", "doc_id", "source")
_NUMBERS = ("start", "occurrence", "copies")
_KNOWN = (*_TEXTS, *_NUMBERS, "confirmed", "as_written", "format_version")
_WRITTEN = (
    *(*REQUIRED, "mention", "doc_id", "start", "end"),
    *("occurrence", "copies", "confirmed", "as_written", "format_version"),
)
_TAKING = {"use", "used", "apply", "active", "enabled", "include"}
_LEAVING = {"skip", "ignore", "exclude", "disabled"}

_Row = TypeVar("_Row")


class PatchRow(NamedTuple):
    """One row of a patch. The fields after `replacement` are empty if the patch lacks them."""

    line: int
    link_id: str
    concept: str
    replacement: str
    mention: str
    doc_id: str
    source: str
    start: int | None
    occurrence: int | None
    """Which of the rows that only a concept tells apart the link is, counting from 1."""
    copies: int | None
    """How many of those rows had its concept."""
    confirmed: bool = False
    """Whether the replacement is vouched for, so that it need not look like an id."""


def write_patch(path: Path, corrected: Iterable[tuple[Link, str]], snapshot: Snapshot) -> None:
    """`corrected` pairs links of `snapshot` with their replacements."""
    pairs = list(corrected)
    twins = places_among_twins(snapshot, (link for link, _ in pairs))
    places = {p: {"occurrence": number, "copies": copies} for p, (number, copies) in twins.items()}
    rows = (_cells(link, new) | places.get(link.position, {}) for link, new in pairs)
    write_rows(path, _WRITTEN, rows)


def _cells(link: Link, replacement: str) -> dict[str, object]:
    cells = dict(zip(REQUIRED, (link.link_id, link.concept, replacement), strict=True))
    return {
        **cells,
        "mention": link.mention,
        "doc_id": link.doc_id,
        "start": link.spans[0][0] if link.spans else None,
        "end": link.spans[-1][1] if link.spans else None,
        "confirmed": replacement,
        "as_written": as_written(cells),
        "format_version": FORMAT_VERSION,
    }


def as_written(cells: Mapping[str, str]) -> str | None:
    """A copy of the cells that a spreadsheet may alter."""
    fragile = {name: cell for name, cell in cells.items() if may_be_altered(cell)}
    return json.dumps(fragile) if fragile else None


def read_changes(patch: Path) -> list[PatchRow]:
    changes: dict[str, PatchRow] = {}
    for change in read_table(patch, REQUIRED, _KNOWN, _change, decisive=("confirmed",)):
        first = changes.setdefault(change.link_id, change)
        if (first.concept, first.replacement) != (change.concept, change.replacement):
            problem = f"link {change.link_id} is changed differently on line {first.line}."
            raise InputError(patch, f"{problem} Keep one of the rows.", change.line)
    return list(changes.values())


def read_table(
    path: Path,
    required: Sequence[str],
    known: Sequence[str],
    parse: Callable[[int, dict[str, str]], _Row],
    decisive: Sequence[str] = (),
) -> Iterator[_Row]:
    """The rows of a table of corrections, as they were before a spreadsheet had them.

    `parse` takes a line and its cells, and refuses them with a `ValueError`. The `decisive`
    columns change what a row does, so a reworded header of theirs is refused.
    """
    with in_utf8(path):
        rows = [
            (line, {column_name(n, known): restore(path, cell).strip() for n, cell in row.items()})
            for line, row, _ in read_rows(path, required)
        ]
    refuse_misnamed(path, rows, decisive, known)
    _refuse_unread_veto(path, rows, known)
    for line, cells in rows:
        try:
            if (_number(cells, "format_version") or 0) > FORMAT_VERSION:
                raise ValueError("a newer entaudit wrote this file. Upgrade entaudit.")
            for name, original in _originals(cells).items():
                if name in cells and same_cell(cells[name], original):
                    cells[name] = original
            yield parse(line, cells)
        except ValueError as error:
            raise InputError(path, str(error), line) from None


def _refuse_unread_veto(path: Path, rows: Rows, known: Sequence[str]) -> None:
    """Refuse a row that someone has switched off in a column of their own, such as `apply?`."""
    for line, cells in rows:
        for header in sorted(cells.keys() - known):
            words, answer = set(re.findall("[a-z]+", header)), yes_or_no(cells[header])
            # Rules that lack the column `use` may have it under any other name.
            renamed = "use" in known and "use" not in cells and cells[header].isalpha()
            taking = words & _TAKING or (renamed and not words & _LEAVING)
            if (taking and answer is False) or (words & _LEAVING and answer):
                way = "Say yes or no under use" if "use" in known else "Remove the row"
                problem = (
                    f"the column {header[:50]!r} says {cells[header]!r}, but is not read, so the "
                    f"row would still take effect. {way}, or remove that column."
                )
                raise InputError(path, problem, line)


@contextmanager
def in_utf8(path: Path) -> Iterator[None]:
    try:
        yield
    except NotTextError:
        # The usual error would advise `encoding`, which is the corpus's.
        raise InputError(path, "this is not UTF-8 text. Save it as CSV UTF-8 or xlsx.") from None


def _change(line: int, cells: dict[str, str]) -> PatchRow:
    link_id, concept, new, mention, doc_id, source = (cells.get(name, "") for name in _TEXTS)
    if not link_id or not concept:
        raise ValueError("the row needs a link_id and the link's old concept.")
    new = replacement_in(new)
    start, occurrence, copies = (_number(cells, name) for name in _NUMBERS)
    return PatchRow(
        line=line,
        link_id=link_id,
        concept=concept,
        replacement=new,
        mention=mention,
        doc_id=doc_id,
        source=source,
        start=start,
        occurrence=occurrence,
        copies=copies,
        confirmed=is_confirmed(cells),
    )


def is_confirmed(cells: Mapping[str, str]) -> bool:
    """Whether a row's replacement is the one that an audit wrote, or that a person vouches for."""
    replacement = cells["replacement"]
    if "confirmed" in cells:
        return same_cell(cells["confirmed"], replacement)
    # Releases before 0.3.0 wrote only what their audit had vetted, but had no column to say so.
    return _number(cells, "format_version") is not None and not is_marker(replacement)


def replacement_in(cell: str) -> str:
    if not cell:
        problem = f"the replacement is empty. Name a concept, write {NIL}, or remove the row."
        raise ValueError(problem)
    if not cell.isprintable():
        problem = "the replacement holds a tab, a line break or another invisible character."
        raise ValueError(problem)
    return NIL if cell.upper() == NIL or cell in NO_CONCEPT else cell


def _number(cells: Mapping[str, str], name: str) -> int | None:
    number = whole_number(cell := cells.get(name, ""))
    if number is None and not is_marker(cell):  # R writes NA in an empty cell
        raise ValueError(f"the {name} must be a whole number, not {cell[:50]!r}.")
    return number


def _originals(cells: Mapping[str, str]) -> dict[str, str]:
    if is_marker(cells.get("as_written", "")):
        return {}
    try:
        originals = json.loads(cells["as_written"])
        return {name: original.strip() for name, original in originals.items()}
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise ValueError("the cell as_written is damaged. Check the row, and empty it.") from None
