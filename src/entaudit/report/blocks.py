"""What a report's sections are made of."""

import re
from dataclasses import dataclass

from entaudit.concepts.identifiers import split_composite
from entaudit.wording import Table

PRINTED_ROWS = 20


@dataclass(frozen=True)
class Chart:
    name: str
    """Of its function in `charts.py`."""
    fallback: Table | None = None
    """The same figures, where a chart cannot be shown and no table has them."""


class Listing(Table):
    """A table with its weightiest rows first, of which only so many are printed on paper."""

    printed = PRINTED_ROWS


Block = str | Table | Chart


def named(concept: str, name: str) -> str:
    """A concept in a table's cell."""
    ids = "|".join(map(_short, split_composite(concept))) if "://" in concept else concept
    return f"{name} ({ids})" if name else ids


def _short(concept_id: str) -> str:
    """A URI by its last part, which is the id within its vocabulary. JSON has it whole."""
    if "://" not in concept_id:
        return concept_id
    return re.split("[/#]", concept_id.rstrip("/>"))[-1] or concept_id
