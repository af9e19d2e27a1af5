"""The ways in which a corpus spells a concept's id."""

from collections import defaultdict
from collections.abc import Iterable
from urllib.parse import quote

from entaudit.concepts.identifiers import spell_like, split_composite
from entaudit.corpus.identity import BY_SPELLING, Identity
from entaudit.corpus.snapshot.folder import Snapshot

_TAIL = 6
"""Spellings of an id end alike, which spares parsing nearly all of a large corpus's ids."""

Labelled = tuple[str, str]
"""A concept, and the label of a link that has it."""


def tails_of(concepts: Iterable[str], identity: Identity = BY_SPELLING) -> set[str]:
    """How an id may end, if it is in a concept that is the same as one of these."""
    ends = set()
    for concept in concepts:
        ends.add(concept)  # an id that is written oddly is still a spelling of itself
        for code in identity.codes(concept):
            ends |= {code, code.replace("_", " ")}
            for title in (code, code.title()):
                ends |= {quote(title), quote(title, safe="/(),':")}
    return {end.rstrip("/")[-_TAIL:] for end in ends}


class Spellings:
    """Finds a concept in a corpus, however that spells it. What it has found is kept."""

    def __init__(self, snapshot: Snapshot, identity: Identity = BY_SPELLING) -> None:
        self._snapshot, self.identity = snapshot, identity
        self._used: dict[str, dict[str, int]] = {}
        self._keys: dict[Labelled, str] = {}

    def of(self, concepts: Iterable[str]) -> dict[str, dict[str, int]]:
        """For each concept, the corpus's concepts that are the same, with their numbers of links.

        The label of a link may yet rule a bare number out. New concepts are sought in one pass.
        """
        asked, identity = set(concepts), self.identity
        if found := {concept: dict[str, int]() for concept in asked - self._used.keys()}:
            by_code = defaultdict(list)
            for concept in found:
                for code in identity.codes(concept):
                    by_code[code].append(concept)
            for spelling, links in self._snapshot.concepts_ending(tails_of(found, identity)):
                for concept in {c for code in identity.codes(spelling) for c in by_code[code]}:
                    if identity.same(concept, spelling):
                        found[concept][spelling] = links
            self._used |= found
        return {concept: self._used[concept] for concept in asked}

    def fit_to_write(self, ids: Iterable[str]) -> dict[str, dict[str, int]]:
        """As `of`, without alternative ids and bare codes, which say less than the id does."""
        key = BY_SPELLING.key
        return {
            id_: {spelling: links for spelling, links in used.items() if key(spelling) == key(id_)}
            for id_, used in self.of(ids).items()
        }

    def keys(self, links: Iterable[Labelled]) -> dict[Labelled, str]:
        """For each of the corpus's concepts, a key that those which are the same share.

        A bare code goes with the one id that the corpus writes in full under the same label.
        """
        asked, identity = set(links), self.identity
        found = {link: identity.key(*link) for link in asked if link not in self._keys}
        short = [link for link in found if identity.may_be_short(*link)]
        used = self.of(concept for concept, _ in short)
        fuller = {
            (concept, label): [
                other
                for other in used[concept]
                if not identity.is_bare(other, label)
                and identity.key(other, label) != found[concept, label]
                and identity.same(concept, other, label)
            ]
            for concept, label in short
        }
        linkings = self._snapshot.linkings({c for others in fuller.values() for c in others})
        written = {(linking.concept, linking.label) for linking in linkings}
        for (concept, label), others in fuller.items():
            keys = {identity.key(other, label) for other in others if (other, label) in written}
            if len(keys) == 1:
                found[concept, label] = keys.pop()
        self._keys |= found
        return {link: self._keys[link] for link in asked}

    def key(self, concept: str, label: str) -> str:
        """One of `keys`. Ask for several at once first, since a bare code takes a pass."""
        return self._keys.get((concept, label)) or self.keys([(concept, label)])[concept, label]

    def spelt(self, pairs: Iterable[tuple[str, str]]) -> dict[tuple[str, str], str]:
        """For each replacement and old concept: the corpus's spelling, or the old one's style."""
        styled = {pair: spell_like(*pair) for pair in set(pairs)}
        used = self.fit_to_write(
            p for spelling in styled.values() for p in split_composite(spelling)
        )
        return {pair: _respelt(spelling, used) for pair, spelling in styled.items()}


def _respelt(concept: str, used: dict[str, dict[str, int]]) -> str:
    spelt = ""
    for part in split_composite(concept):
        separator, _, concept = concept.partition(part)
        links = used[part]
        spelt += separator + (
            part if part in links else max(links, key=links.__getitem__, default=part)
        )
    return spelt + concept
