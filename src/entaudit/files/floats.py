"""Whole numbers written as floats, as pandas writes a column of ids in which one is missing.

One cell cannot tell: `250.0` is also an ICD-9 code, and not the code `250`. So a column is repaired
only if every filled cell in it is written so.
"""

import re
from collections.abc import Iterable

PATTERN = r"-?[0-9]{1,16}\.0"
DECIMAL = r"-?[0-9]+\.[0-9]+"
"""Any code with a decimal point. Both patterns serve Python and DuckDB."""

_FLOAT = re.compile(PATTERN)
_EXACT_BELOW = 2**53


def is_float(cell: str) -> bool:
    """Whether a cell may be a whole number that was written as a float, with no digit lost."""
    return bool(_FLOAT.fullmatch(cell)) and abs(float(cell)) < _EXACT_BELOW


def are_floats(column: Iterable[str]) -> bool:
    """Whether a column has filled cells, and all of them are whole numbers written as floats."""
    filled = [cell for cell in column if cell]
    return bool(filled) and all(map(is_float, filled))


def as_whole(cell: str) -> str:
    """`673` for `673.0`. Only for a cell of a column of floats; any other text is left as it is."""
    return cell.removesuffix(".0") if is_float(cell) else cell


def as_float(cell: str) -> str:
    """`673.0` for `673`. Any other text is left as it is."""
    return f"{cell}.0" if is_float(f"{cell}.0") else cell


def whole_in_sql(field: str) -> str:
    """As `as_whole`, for a field that is known to hold floats."""
    return f"{field}[:-3]"
