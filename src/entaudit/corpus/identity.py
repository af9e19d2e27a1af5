"""Whether two concept ids stand for one concept. Every command asks this module.

A concept is one id or a list of several, such as `A|B`. Two ids are the same if they have one code
in one vocabulary, however each is spelt, or if the catalogue or a corpus says that they are.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from functools import cached_property, lru_cache
from itertools import product
from typing import NamedTuple
from urllib.parse import unquote

from entaudit.concepts.catalogue import Catalogue
from entaudit.concepts.identifiers import (
    ncbi_vocabulary,
    parse,
    qualified,
    split_composite,
    split_uri,
)
from entaudit.corpus.markers import is_marker
from entaudit.files import floats

_CACHED = 1 << 17
_WIKI = "wikipedia"
_WIKI_URI = re.compile(
    r"//(?:www\.|([a-z-]+)\.)?(?:m\.)?(?:wikipedia\.org/wiki|dbpedia\.org/(?:resource|page))/",
    re.IGNORECASE,
)
_WIKI_PREFIXES = ("wikipedia", "dbpedia", "dbr")
_OTHER_NCBI = {"ncbigene": "ncbitaxon", "ncbitaxon": "ncbigene"}
_NUMBERS, _WORDS = "bare numbers", "bare words"


class Likeness(Enum):
    """How two concepts compare. Each caller says which of these it accepts."""

    SAME = auto()
    OVERLAPPING = auto()
    """They share an id, and one of them lists an id that the other lacks."""
    POSSIBLY_SAME = auto()
    """They share no id, but two differ only in case, in leading zeros or in an unknown address."""
    DIFFERENT = auto()


class IdStatements(NamedTuple):
    """What a corpus says about its own ids."""

    same_as: Sequence[tuple[str, str]] = ()
    vocabularies: Sequence[tuple[str, str, str]] = ()
    """A concept, a label in lower case, and the vocabulary that the corpus gives for the two."""
    floats: bool = False
    """Whether the corpus wrote its ids as floats, so that `673.0` is a spelling of `673`."""


class _Id(NamedTuple):
    vocabulary: str
    """Empty for a bare code. For a URI of no known vocabulary, all that comes before the code."""
    code: str
    title: str = ""
    """The whole id, if it may be a wiki's title. `Apollo_11` looks like a prefix and a code."""
    ruled_out: str = ""
    """A vocabulary that this bare code is not of."""

    @property
    def key(self) -> str:
        if self.vocabulary and not self.vocabulary.startswith("//"):
            return f"{self.vocabulary}:{self.code}"
        return self.vocabulary + self.code


class Identity:
    """The comparison of concepts, given a catalogue's alternative ids and what the corpora state.

    A `label` is that of the link with the concept. It tells a gene's bare number from a species'.
    """

    def __init__(
        self, catalogue: Catalogue | None = None, statements: Iterable[IdStatements] = ()
    ) -> None:
        self._catalogue = catalogue
        self._statements = tuple(statements)
        self._floats = any(stated.floats for stated in self._statements)
        self._meanings = lru_cache(_CACHED)(self._read_meanings)
        self._rough_codes = lru_cache(_CACHED)(self._read_rough_codes)
        self._keys = lru_cache(_CACHED)(self._read_key)

    def knowing(self, statements: IdStatements) -> "Identity":
        """This comparison, with what one more corpus states."""
        if not any(statements):
            return self
        return Identity(self._catalogue, (*self._statements, statements))

    def compare(
        self, one: str, other: str, label: str = "", other_label: str | None = None
    ) -> Likeness:
        """How two concepts compare. `label` holds for both, unless `other_label` is given."""
        if one == other:
            return Likeness.SAME
        # Most pairs are plainly different, and a large corpus has millions.
        if self._rough_codes(one).isdisjoint(self._rough_codes(other)):
            return Likeness.DIFFERENT
        ours = self._meanings(one, label)
        theirs = self._meanings(other, label if other_label is None else other_label)
        shared, close = set[tuple[int, int]](), False
        for i, our_ids in enumerate(ours):
            for j, their_ids in enumerate(theirs):
                for a, b in product(our_ids, their_ids):
                    if _equal(a, b):
                        shared.add((i, j))
                    elif not close:
                        close = _close(a, b)
        if not shared:
            return Likeness.POSSIBLY_SAME if close else Likeness.DIFFERENT
        if len({i for i, _ in shared}) == len(ours) and len({j for _, j in shared}) == len(theirs):
            return Likeness.SAME
        return Likeness.OVERLAPPING

    def same(self, one: str, other: str, label: str = "", other_label: str | None = None) -> bool:
        return self.compare(one, other, label, other_label) is Likeness.SAME

    def grouped(self, concepts: Iterable[str], label: str = "") -> list[list[str]]:
        """The concepts in their order, gathered so that those in a group are all the same."""
        groups: list[list[str]] = []
        homes: dict[str, list[str]] = {}
        for concept in concepts:
            if concept not in homes:
                fitting = (g for g in groups if all(self.same(concept, c, label) for c in set(g)))
                homes[concept] = next(fitting, [])
                if not homes[concept]:
                    groups.append(homes[concept])
            homes[concept].append(concept)
        return groups

    def key(self, concept: str, label: str = "") -> str:
        """A string to file a concept under. Concepts with one key are the same.

        The converse fails if one `may_be_short`: a bare code is that code in any vocabulary.
        """
        return self._keys(concept, label)

    def is_bare(self, concept: str, label: str = "") -> bool:
        """Whether a concept has an id whose vocabulary nothing tells."""
        return any(not ids[0].vocabulary for ids in self._meanings(concept, label))

    def may_be_short(self, concept: str, label: str = "") -> bool:
        """Whether a concept may be the same as one with another `key`, as codes and titles are."""
        ids = (ids[0] for ids in self._meanings(concept, label))
        return any(not id_.vocabulary or "_" in id_.title for id_ in ids)

    def vocabularies(self, concept: str, label: str = "") -> list[set[str]]:
        """For each id of a concept, the vocabularies that it is known in.

        Bare numbers count as one vocabulary, and other bare codes as another.
        """
        return [set(map(_vocabulary, ids)) for ids in self._meanings(concept, label)]

    def codes(self, concept: str) -> set[str]:
        """The codes of a concept's ids and of their alternatives, in lower case.

        Concepts that are the same have one in common, so it can narrow a search.
        """
        codes = set()
        for written in _parts(concept):
            id_ = self._spelt(written)
            codes.add(id_.code.lower())
            codes.add((id_.title or id_.code).lower())
            for _, group in self._alternatives.get(id_.code, ()):
                codes.update(text.lower() for m in group for text in (m.code, m.title) if text)
        return codes | set(map(floats.as_float, codes)) if self._floats else codes

    def _read_rough_codes(self, concept: str) -> frozenset[str]:
        return frozenset(map(_rough, self.codes(concept)))

    def _spelt(self, written: str) -> _Id:
        return _spelt(floats.as_whole(written) if self._floats else written)

    def _read_meanings(self, concept: str, label: str) -> tuple[tuple[_Id, ...], ...]:
        """For each id of a concept: the id itself, and then its alternatives."""
        meanings = []
        for written in _parts(concept):
            id_ = self._read_id(written, label)
            groups = [
                group
                for member, group in self._alternatives.get(id_.code, ())
                if _equal(id_, member)
            ]
            meanings.append((id_, *(member for group in groups for member in group)))
        return tuple(meanings)

    def _read_key(self, concept: str, label: str) -> str:
        keys = set()
        for id_, *_ in self._meanings(concept, label):
            listed = self._alternatives.get(id_.code, ())
            keys.add(next((g[0] for member, g in listed if member.key == id_.key), id_).key)
        return "|".join(sorted(keys))

    def _read_id(self, written: str, label: str) -> _Id:
        id_ = self._spelt(written)
        if id_.vocabulary:
            return id_
        if label and id_.code.isdecimal():
            id_ = id_._replace(ruled_out=_OTHER_NCBI.get(ncbi_vocabulary(label), ""))
        by_label = self._stated.get(id_.code)
        if not by_label:
            return id_
        names = by_label.get(label.lower())
        full = {_spelt(qualified(id_.code, n)) for n in names or set().union(*by_label.values())}
        if not names:  # what holds under other labels must not go against this one
            full = {other for other in full if other.vocabulary != id_.ruled_out}
        return full.pop() if len(full) == 1 else id_

    @cached_property
    def _stated(self) -> dict[str, dict[str, set[str]]]:
        """By code and label, the vocabularies that the corpora give."""
        stated: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        for statements in self._statements:
            for concept, label, vocabulary in statements.vocabularies:
                for code in split_composite(concept):
                    stated[code][label].add(vocabulary)
        return stated

    @cached_property
    def _alternatives(self) -> dict[str, list[tuple[_Id, list[_Id]]]]:
        """By code, each id that has alternatives, with the group of them. The main id is first."""
        groups: dict[str, list[_Id]] = {}
        for pair in self._listed_pairs():
            first, second = (groups.setdefault(id_.key, [id_]) for id_ in map(_spelt, pair))
            if first is not second:
                first += second
                groups.update((member.key, first) for member in second)
        by_code = defaultdict(list)
        for group in {id(group): group for group in groups.values()}.values():
            for member in group:
                by_code[member.code].append((member, group))
        return by_code

    def _listed_pairs(self) -> Iterator[tuple[str, str]]:
        if self._catalogue is not None:
            yield from self._catalogue.alternative_ids()
        for statements in self._statements:
            yield from statements.same_as


BY_SPELLING = Identity()
"""The comparison where there is neither a catalogue nor a corpus to ask."""


def _parts(concept: str) -> list[str]:
    """The ids of a concept. Beside an id, a marker such as `-1` adds nothing."""
    parts = split_composite(concept)
    if len(parts) == 1:
        return parts
    return [part for part in parts if not is_marker(part)] or parts


def _spelt(written: str) -> _Id:
    identifier = parse(written)
    vocabulary = identifier.vocabulary.lower()
    if identifier.style != "uri":
        title = _as_title(written.strip())
        if vocabulary in _WIKI_PREFIXES:
            return _wiki_page(_WIKI, _as_title(identifier.code))
        return _Id(vocabulary, identifier.code if vocabulary else title, title)
    if vocabulary:
        return _Id(vocabulary, identifier.code)
    address, name = split_uri(identifier.code)
    if wiki := _WIKI_URI.fullmatch(address):
        language = (wiki[1] or "en").lower()
        return _wiki_page(_WIKI if language == "en" else f"{language}.{_WIKI}", _as_title(name))
    return _Id(address, _as_title(name))


def _wiki_page(wiki: str, title: str) -> _Id:
    return _Id(wiki, _capitalised(title))


def _as_title(text: str) -> str:
    """Addresses escape what titles write out, and have an underscore for a space."""
    if "%" in text:
        text = unquote(text)
    return unicodedata.normalize("NFC", text).replace(" ", "_")


def _capitalised(title: str) -> str:
    """Wikipedia tells titles apart by case, except in their first letter."""
    return title[:1].upper() + title[1:]


def _equal(a: _Id, b: _Id) -> bool:
    if a.code == b.code:
        if a.vocabulary == b.vocabulary:
            return True
        if not a.vocabulary:
            return b.vocabulary != a.ruled_out
        if not b.vocabulary:
            return a.vocabulary != b.ruled_out
    if a.title and b.title:
        return a.title == b.title
    page, other = (b, a) if a.title else (a, b)
    return page.vocabulary.endswith(_WIKI) and page.code == _capitalised(other.title)


def _close(a: _Id, b: _Id) -> bool:
    if _rough(a.code) != _rough(b.code):
        return False
    if a.vocabulary and b.vocabulary:
        # A prefix may be short for an unknown address, and two wikis may name one thing alike.
        return (
            a.vocabulary == b.vocabulary
            or a.vocabulary.startswith("//") != b.vocabulary.startswith("//")
            or (a.vocabulary.endswith(_WIKI) and b.vocabulary.endswith(_WIKI))
        )
    named = a.vocabulary or b.vocabulary
    return not named or named not in (a.ruled_out, b.ruled_out)


def _rough(code: str) -> str:
    """A code without what people and spreadsheets change: its case, and its leading zeros."""
    return code.lower().lstrip("0")


def _vocabulary(id_: _Id) -> str:
    if id_.vocabulary.startswith("//"):
        return id_.vocabulary.split("/")[2].lower().removeprefix("www.")
    return id_.vocabulary or (_NUMBERS if id_.code[:1].isdecimal() else _WORDS)
