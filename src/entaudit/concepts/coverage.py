"""How much of a corpus its catalogue covers."""

from collections.abc import Callable, Iterable
from functools import cache
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from entaudit.concepts.catalogue import Catalogue
from entaudit.files.floats import is_float


class Missing(NamedTuple):
    concepts: int
    links: int


def knower(catalogue: Catalogue) -> Callable[[str], bool] | None:
    """The test of whether a concept has an entry, if any can. `673.0` needs one of its own."""
    if not len(catalogue):
        return None
    decimal_codes = cache(catalogue.decimal_codes)

    def has_entry(concept: str) -> bool:
        if is_float(concept):
            return concept in decimal_codes()
        return not catalogue.count_missing([concept])

    return has_entry


def missing_from(
    catalogue: Catalogue, counts: Iterable[tuple[str, int]], label: str = ""
) -> Missing:
    """`counts` holds each concept with its number of links, and is quickest in their order."""
    concepts = links = 0
    for size, group in groupby(counts, itemgetter(1)):
        missing = catalogue.count_missing((concept for concept, _ in group), label)
        concepts, links = concepts + missing, links + size * missing
    return Missing(concepts, links)
