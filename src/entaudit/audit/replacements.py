"""Whether a replacement can be taken for a concept's id."""

from collections.abc import Iterable

from entaudit.audit.records import Records
from entaudit.concepts.identifiers import split_composite
from entaudit.corpus.patch.spellings import Spellings
from entaudit.corpus.patch.vetting import IdShapes


class Replacements:
    def __init__(self, records: Records, spellings: Spellings) -> None:
        self._records, self._spellings = records, spellings
        # A refusal is not kept, since the catalogue may grow.
        self._vetted: set[tuple[str, str]] = set()
        self._shapes = IdShapes()

    def vetted(self, replacements: Iterable[tuple[str, str]]) -> set[tuple[str, str]]:
        """Those that are NIL, in the catalogue or the corpus, or shaped like the corpus's ids.

        Each comes with the label of its link.
        """
        asked = set(replacements)
        if any(self._shapes.odd(split_composite(new)) for new, _ in asked - self._vetted):
            self._shapes = IdShapes(self._records.sampled.concepts())
        describe, odd = self._records.catalogue.describe, {}
        for new, label in asked - self._vetted:
            parts = describe(new, label) if self._shapes.odd(split_composite(new)) else []
            odd[new, label] = self._shapes.odd(part.id for part in parts if not part.known)
        used = self._spellings.fit_to_write(part for parts in odd.values() for part in parts)
        self._vetted |= {pair for pair, parts in odd.items() if all(used[p] for p in parts)}
        return asked & self._vetted
