"""Gold that cannot be compared with a link, since it is of a vocabulary that the output lacks.

Such an id may well name the link's own concept, so it says nothing. Every command that reads gold
asks this module.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from entaudit.corpus.identity import Identity, Likeness
from entaudit.errors import InputError

_SUSPICIOUS = 10
"""So many gold links, all in vocabularies that the corpus lacks, are no mere errors."""
_SHARING = (Likeness.SAME, Likeness.OVERLAPPING)


class GoldOnLink(NamedTuple):
    """A link's concept and the gold's on the same span. Labels are in lower case."""

    concept: str
    gold: str
    label: str
    gold_label: str


class OutputVocabularies:
    """The vocabularies that an output uses under each label, and the gold that is of none."""

    def __init__(
        self,
        pairs: Collection[GoldOnLink],
        all_links: Callable[[], Iterable[tuple[str, str]]],
        identity: Identity,
    ) -> None:
        """`all_links` gives the output's labels with their concepts, if the pairs leave a doubt."""
        self._identity = identity
        self._used: dict[str, set[str]] = defaultdict(set)
        self._meant: dict[str, set[str]] = defaultdict(set)
        # Most links have the gold's very concept, and as a rule the others leave no doubt.
        differing = [pair for pair in pairs if pair.concept != pair.gold]
        self._note({(pair.label, pair.concept) for pair in differing})
        doubtful = [pair for pair in differing if self.lacks(pair.label, pair.gold)]
        if doubtful:
            self._note({(pair.label, pair.concept) for pair in pairs})
            self._note(all_links())
            self._note_bare_codes(pairs)
        self.uncompared = {
            pair
            for pair in doubtful
            if self.lacks(pair.label, pair.gold) and identity.compare(*pair) not in _SHARING
        }
        """The pairs whose gold says nothing of the link."""

    def lacks(self, label: str, gold: str) -> bool:
        """Whether a gold concept has an id of a vocabulary that this label's links never have."""
        return any(
            self._used[label].isdisjoint(names.union(*(self._meant[name] for name in names)))
            for names in self._identity.vocabularies(gold, label)
        )

    def _note(self, links: Iterable[tuple[str, str]]) -> None:
        for label, concept in links:
            self._used[label].update(*self._identity.vocabularies(concept, label))

    def _note_bare_codes(self, pairs: Iterable[GoldOnLink]) -> None:
        """Learn from the correct links which vocabulary a side means by its bare codes."""
        identity = self._identity
        for ours, theirs, label, gold_label in pairs:
            is_bare = identity.is_bare(ours, label) or identity.is_bare(theirs, label)
            if is_bare and ours != theirs and identity.same(ours, theirs, label, gold_label):
                for vocabulary in set().union(*identity.vocabularies(theirs, label)):
                    self._meant[vocabulary].update(*identity.vocabularies(ours, label))


def refuse_other_vocabulary(gold: Path | str, uncompared: int, example: str) -> None:
    """Refuse gold that says nothing of any link, unless it has so few that this may be chance."""
    if uncompared >= _SUSPICIOUS:
        raise InputError(
            gold,
            f"its concepts, such as {example[:100]!r}, are of another vocabulary "
            "than the corpus's, so it says nothing of any link. Map them to the corpus's ids, or "
            "list them as alternative ids in `concepts`.",
        )
