"""What a report's sections are made of."""

from dataclasses import dataclass

from entaudit.concepts.identifiers import parse, split_composite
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
    """A URI as its vocabulary and code, or else as its last part. JSON has it whole."""
    identifier = parse(concept_id)
    if identifier.style != "uri":
        return concept_id
    if identifier.vocabulary:
        return f"{identifier.vocabulary}:{identifier.code}"
    return "…/" + concept_id.rstrip("/").rpartition("/")[2]
