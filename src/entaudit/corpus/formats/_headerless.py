"""Evidence on what the columns of a table without a header hold.

Many such tables have one shape, so a format claims one only if its cells bear that out.
"""

import re
from collections.abc import Iterable

from entaudit.corpus.formats._layer_choice import ID
from entaudit.corpus.markers import is_marker

_ROWS_TO_JUDGE = 200
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_SCORE = re.compile(r"-?0?[.,]\d+|[01](?:[.,]0+)?|-\d+\.\d+|[\d.]+[eE]-\d+")
_CODE = re.compile(r"[A-Z]{0,3}\d{4,}")


def first_rows(head: str) -> list[list[str]]:
    """The tab-separated cells of a file's first lines that are not blank."""
    lines = re.split("\r\n|\r|\n", head, maxsplit=_ROWS_TO_JUDGE)[:_ROWS_TO_JUDGE]
    return [line.split("\t") for line in lines if line.strip()]


def has_offsets(cells: list[str]) -> bool:
    """Whether the second and third cells could be a start and an end."""
    return len(cells) > 2 and all(cell.isdecimal() and len(cell) < 16 for cell in cells[1:3])


def mostly(answers: Iterable[bool]) -> bool:
    """Whether over half of the answers are yes."""
    given = list(answers)
    return 2 * sum(given) > len(given)


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def is_id(cell: str) -> bool:
    """Whether a cell can hardly be a mention or a type, since it has the shape of an id."""
    return bool(ID.fullmatch(cell) or _CODE.fullmatch(cell))


def is_type(cell: str) -> bool:
    """Whether a cell could be an entity type. It may be blank."""
    return not is_id(cell) and not is_number(cell)


def could_be_concept(cell: str) -> bool:
    """Whether a cell is a marker, or has a digit as ids do and is no score."""
    if is_marker(cell) or is_id(cell):
        return True
    return any(map(str.isdecimal, cell)) and not _SCORE.fullmatch(cell)
