"""Accord with a second linker, as a hint."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from entaudit.corpus.identity import BY_SPELLING, Identity, Likeness
from entaudit.corpus.snapshot import places
from entaudit.corpus.snapshot.folder import Snapshot, temporary_snapshot
from entaudit.corpus.snapshot.normalisation import refuse_mixed_corpora
from entaudit.corpus.snapshot.places import REACH, Placed
from entaudit.corpus.source import Source
from entaudit.errors import InputError
from entaudit.hints.matching import Places, letters
from entaudit.progress import Progress
from entaudit.sampling.frame import Ints
from entaudit.sampling.levels import Hint


class Accord(IntEnum):
    OTHER_CONCEPT = 0
    NO_LINK = 1
    PARTLY = 2
    """The same concept on an overlapping span, part of a composite, or only some of the time."""
    SAME = 3


def agreement_hint(
    snapshot: Snapshot,
    other: Source,
    positions: Ints,
    progress: Progress,
    identity: Identity = BY_SPELLING,
) -> Hint:
    """The `Accord` of the link at each position with the `other` linker."""
    with temporary_snapshot(other, progress) as theirs:
        refuse_mixed_corpora(snapshot, theirs, f"{other.paths[0]} and the corpus")
        identity = identity.knowing(theirs.statements())
        links = places.links_at(snapshot, positions, lender=theirs)
        second = _Second(places.mentions(theirs, near=links, lender=snapshot), links, identity)
    values, shared = np.empty(len(links)), False
    for number, link in enumerate(links):
        if not number % 10_000:
            progress("Comparing with the second linker", number, len(links))
        values[number], met = second.agreement(link)
        shared |= met
    if not shared:
        raise InputError(
            other.paths[0],
            "this links no mention that the corpus links. Both must name their documents alike "
            "and count offsets alike, or give each mention the same id.",
        )
    return Hint(values)


class _Second:
    def __init__(
        self, mentions: Sequence[Placed], links: Sequence[Placed], identity: Identity
    ) -> None:
        self._identity = identity
        self._places = Places(mentions)
        self._share_ids = self._places.share_ids(links)
        self._spans: dict[str, list[Placed]] = defaultdict(list)
        # By what each tells of its place, as a link may tell less.
        self._concepts: dict[tuple[bool, str | None, str | None, str], set[str]] = defaultdict(set)
        all_placed = all(map(_is_placed, links))
        for row in sorted(mentions, key=_start):
            if placed := _is_placed(row):
                self._spans[row.doc_id or row.text].append(row)
                if all_placed:
                    continue
            word = letters(row.mention)
            for doc_id in (row.doc_id, None):
                for text in (row.text, None):
                    self._concepts[placed, doc_id, text, word].add(row.concept)

    def agreement(self, link: Placed) -> tuple[Accord, bool]:
        """Also, whether the second linker has a link at this place."""
        there = self._places.at(link) or (self._places.with_id(link) if self._share_ids else [])
        if there:
            found = self._compared(link, there)
        else:
            concepts = filter(None, self._of_mention(link))
            found = {self._identity.compare(link.concept, c, link.label) for c in concepts}
        if Likeness.SAME in found and (there or len(found) == 1):
            return Accord.SAME, True
        if found:
            return Accord.OTHER_CONCEPT if found == {Likeness.DIFFERENT} else Accord.PARTLY, True
        found = self._compared(link, self._overlapping(link))
        return Accord.PARTLY if found - {Likeness.DIFFERENT} else Accord.NO_LINK, False

    def _compared(self, link: Placed, rows: Sequence[Placed]) -> set[Likeness]:
        return {
            self._identity.compare(link.concept, row.concept, link.label, row.label or link.label)
            for row in rows
            if row.concept
        }

    def _of_mention(self, link: Placed) -> set[str]:
        """Where a side has no offsets: the mention's concepts in what both know of its place."""
        word = letters(link.mention)
        return {
            concept
            for placed in ((False,) if _is_placed(link) else (False, True))
            for doc_id in ((link.doc_id, "") if link.doc_id else (None,))
            for text in ((link.text, "") if link.text else (None,))
            for concept in self._concepts.get((placed, doc_id, text, word), ())
        }

    def _overlapping(self, link: Placed) -> list[Placed]:
        if link.start is None or link.end is None:
            return []
        rows = self._spans.get(link.doc_id or link.text, [])
        first = bisect_left(rows, link.start - REACH, key=_start)
        last = bisect_left(rows, min(link.end, link.start + REACH), key=_start)
        return [
            row
            for row in rows[first:last]
            if (row.end or 0) > link.start
            and (row.location_start is None) == (link.location_start is None)
        ]


def _is_placed(row: Placed) -> bool:
    return row.start is not None and bool(row.doc_id or row.text)


def _start(row: Placed) -> int:
    return row.start or 0
