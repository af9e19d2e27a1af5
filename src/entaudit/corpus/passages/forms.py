"""Find the forms that a corpus marks somewhere, where they stand unmarked."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from ahocorasick_rs import AhoCorasick, Implementation

from entaudit.corpus.align import UNSPACED
from entaudit.corpus.model import Span

MOST_FORMS = 200_000
LONGEST_FORM = 100


class _Folding(dict[int, str]):
    """One character for each, so that offsets hold: its lower case, or a space if in no word."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        self[code] = character.lower()[0] if unicodedata.category(character)[0] in "LNM" else " "
        return self[code]


_FOLDING = _Folding()


class MarkedForms:
    """Forms that differ only in case or punctuation are one. `counts` are their mentions."""

    def __init__(self, forms: Iterable[tuple[str, int]]) -> None:
        counts: dict[str, int] = {}
        for form, count in forms:
            if words := form.translate(_FOLDING).strip():
                edges = ("" if UNSPACED.match(words[i]) else " " for i in (0, -1))
                pattern = words.join(edges)
                counts[pattern] = counts.get(pattern, 0) + count
        self.counts = list(counts.values())
        self._finder = AhoCorasick(counts, implementation=Implementation.ContiguousNFA)

    def unmarked(self, text: str, marked: Sequence[Span]) -> Iterator[tuple[int, int]]:
        """The start and the form of each occurrence outside the sorted `marked` spans.

        Of occurrences that overlap, the first and longest counts.
        """
        folded, pieces, at = text.translate(_FOLDING), [" "], 0
        for start, end in marked:
            if end > at:
                pieces += folded[at:start], "#" * (end - max(start, at))
                at = end
        rest = "".join([*pieces, folded[at:], " "])
        found = self._finder.find_matches_as_indexes(rest, overlapping=True)
        reach = 0
        for form, start, end in sorted(found, key=lambda match: (match[1], -match[2])):
            start += rest[start] == " "
            if start >= reach:
                yield start - 1, form
                reach = end - (rest[end - 1] == " ")
