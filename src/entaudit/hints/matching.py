"""Whether two files speak of the same mention."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from entaudit.corpus.model import UNSTATED
from entaudit.corpus.snapshot.places import Placed
from entaudit.files.cells import same_cell

AS_STORED = -1
"""The `location_start` of a row whose offsets count from wherever the corpus's do."""


class Places:
    """Mentions, to be found by place or by id."""

    def __init__(self, mentions: Iterable[Placed]) -> None:
        self._by_id: dict[str, list[Placed]] = defaultdict(list)
        self._by_start: dict[tuple[str, int], list[Placed]] = defaultdict(list)
        for mention in mentions:
            if mention.id:
                self._by_id[mention.id].append(mention)
            for key in _starts(mention):
                self._by_start[key].append(mention)

    def at(self, row: Placed) -> list[Placed]:
        """Those with the row's document and span."""
        found = (mention for key in _starts(row) for mention in self._by_start.get(key, ()))
        return [mention for mention in dict.fromkeys(found) if not contradict(row, mention)]

    def with_id(self, row: Placed) -> list[Placed]:
        """Those with the row's id. It may be a mere row number, so nothing may tell against it."""
        return [mention for mention in self._by_id.get(row.id, ()) if not contradict(row, mention)]

    def share_ids(self, rows: Iterable[Placed]) -> bool:
        """False if so many ids stand for other mentions that the rest agree by chance."""
        fits = [bool(self.with_id(row)) for row in rows if row.id in self._by_id]
        return fits.count(False) <= max(10, len(fits) / 2)


def _starts(row: Placed) -> set[tuple[str, int]]:
    home = row.doc_id or row.text
    if not home or row.start is None:
        return set()
    starts = {row.start, row.start + row.spaces_before}
    return {
        (home, start - shift) for start in starts for shift in (0, max(row.location_start or 0, 0))
    }


def contradict(one: Placed, other: Placed) -> bool:
    """Whether something that both tell of their place or their mention differs."""
    return bool(
        (one.doc_id and other.doc_id and not _same_cell(one.doc_id, other.doc_id))
        or {one.location, other.location} == {"title", "abstract"}
        or (one.text and other.text and one.text != other.text)
        or (one.start is not None and other.start is not None and not _same_span(one, other))
        or (one.mention and other.mention and not _same_mention(one.mention, other.mention))
    )


def _same_span(one: Placed, other: Placed) -> bool:
    # A row that was copied from the corpus may have no text to be trimmed by.
    return _same_offsets(one, other) or _same_offsets(one.trimmed(), other.trimmed())


def _same_offsets(one: Placed, other: Placed) -> bool:
    origins, shift = (one.location_start, other.location_start), 0
    if None in origins and AS_STORED not in origins:
        if 0 in origins:  # a title is no abstract
            return False
        shift = (origins[0] or 0) - (origins[1] or 0)
    offsets = ((one.start, other.start), (one.end, other.end))
    return all(a is None or b is None or a == b + shift for a, b in offsets)


def _same_mention(one: str, other: str) -> bool:
    if one == other or UNSTATED in (one, other):
        return True
    return letters(one) == letters(other) or _same_cell(one, other)


def _same_cell(one: str, other: str) -> bool:
    return same_cell(one, other) or same_cell(other, one)


def letters(mention: str) -> str:
    """Formats differ in the spaces and marks that they keep. But `CD4+` is not `CD4-`."""
    return re.sub(r"[^\w+]|_", "", unicodedata.normalize("NFKC", mention).casefold()) or mention
