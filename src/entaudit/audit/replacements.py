"""Whether a replacement can be taken for a concept's id."""

import re
from collections.abc import Iterable
from functools import lru_cache

from entaudit.audit.records import Records
from entaudit.concepts.identifiers import parse, split_composite, vocabulary_of
from entaudit.corpus.model import NIL
from entaudit.corpus.patch.spellings import Spellings


class Replacements:
    def __init__(self, records: Records, spellings: Spellings) -> None:
        self._records, self._spellings = records, spellings
        # A refusal is not kept, since the catalogue may grow.
        self._vetted: set[tuple[str, str]] = set()
        self._shapes: set[tuple[str, str]] = set()

    def vetted(self, replacements: Iterable[tuple[str, str]]) -> set[tuple[str, str]]:
        """Those that are NIL, in the catalogue or the corpus, or shaped like the corpus's ids.

        Each comes with the label of its link.
        """
        asked = set(replacements)
        if any(self._odd(split_composite(new)) for new, _ in asked - self._vetted):
            ids = self._records.sampled.concepts()
            self._shapes = {_shape(part) for id_ in ids for part in split_composite(id_)}
        describe, odd = self._records.catalogue.describe, {}
        for new, label in asked - self._vetted:
            parts = describe(new, label) if self._odd(split_composite(new)) else []
            odd[new, label] = self._odd(part.id for part in parts if not part.known)
        used = self._spellings.fit_to_write(part for parts in odd.values() for part in parts)
        self._vetted |= {pair for pair, parts in odd.items() if all(used[p] for p in parts)}
        return asked & self._vetted

    def _odd(self, ids: Iterable[str]) -> list[str]:
        return [id_ for id_ in ids if id_.upper() != NIL and not _is_id(id_, self._shapes)]


@lru_cache(2**16)
def _shape(concept_id: str) -> tuple[str, str]:
    """The vocabulary, and the runs of letters and digits in the code if it has a digit."""
    identifier = parse(concept_id)
    runs = re.sub(r"\d+", "9", re.sub(r"[^\W\d_]+", "a", identifier.code))
    return vocabulary_of(identifier), runs if "9" in runs else ""


def _is_id(concept_id: str, shapes: set[tuple[str, str]]) -> bool:
    """A bare word never is, since nothing tells it from a name or a typing error."""
    vocabulary, runs = shape = _shape(concept_id)
    if len(concept_id.split()) > 1 and not vocabulary:
        return False
    return bool(vocabulary and runs) or (bool(vocabulary or runs) and shape in shapes)
