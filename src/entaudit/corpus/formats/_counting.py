"""Find out how a tool that runs in a browser counted its offsets, and turn them into characters.

JavaScript counts UTF-16 units, a page may take CR LF for one character, and doccano can be set to
count grapheme clusters. No export says which it did.
"""

import re
import unicodedata
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from entaudit.corpus.align import UNSPACED, is_astral, to_characters
from entaudit.corpus.formats._layers import Found, Layered, Marked, in_characters
from entaudit.corpus.model import Repaired

Converter = Callable[[int], int]

_AS_WRITTEN = ""
_UTF_16 = "offsets counted in UTF-16 units"
_CRLF = "carriage returns not counted"
_UTF_16_CRLF = "offsets counted in UTF-16 units, and carriage returns not counted"
_GRAPHEMES = "offsets counted in grapheme clusters"
# Besides marks: joiners with the emoji that they join, skin tones, and the second half of a flag.
_EMOJI_PART = re.compile(
    "[\U0001f1e6-\U0001f1ff]([\U0001f1e6-\U0001f1ff])"
    "|(\u200d[\u2600-\u2bff\U0001f300-\U0001faff]?|[\u200c\U0001f3fb-\U0001f3ff])"
)
# Latin, Greek and Cyrillic letters and common punctuation count as one in every way.
_UNCOMMON = re.compile("[^\0-\u02ff\u0370-\u0482\u2010-\u2064]")
_DOCUMENTS_TO_JUDGE = 500


def fitted(found: Layered, usual: Callable[[], dict[str, str]]) -> Iterator[Found]:
    """The document with its offsets in characters, after a record of each mention that moved.

    Stated mentions and the text's length decide. Where they cannot, and the offsets as written do
    not plainly fit the words best, the corpus's `usual` counting for the layer does.
    """
    text = found.document.text
    if not (countings := _countings(text)):
        yield found
        return
    layers = {}
    for name, written in found.layers.items():
        readings = _readings(written, countings)
        misfits = {way: _misfits(text, marked) for way, marked in readings.items()}
        possible = [way for way in readings if misfits[way] == min(misfits.values())]
        way = possible[0]
        if rivals := [other for other in possible if readings[other] != readings[way]]:
            broken = _broken_words(text, readings[way])
            if any(_broken_words(text, readings[other]) <= broken for other in rivals):
                habit = usual().get(name, _AS_WRITTEN)
                way = habit if habit in possible else way
        layers[name] = readings[way]
        yield from (Repaired(way) for a, b in zip(written, layers[name], strict=True) if a != b)
    yield found._replace(layers=layers)


def usual_counting(documents: Iterable[Found]) -> dict[str, str]:
    """For each layer, the counting that leaves the fewest spans out of place or inside a word."""
    faults: dict[str, Counter[str]] = defaultdict(Counter)
    for text, name, readings in islice(_telling(documents), _DOCUMENTS_TO_JUDGE):
        for way, marked in readings.items():
            faults[name][way] += _misfits(text, marked) + _broken_words(text, marked)
    return {name: min(counts, key=counts.__getitem__) for name, counts in faults.items()}


def _telling(documents: Iterable[Found]) -> Iterator[tuple[str, str, dict[str, list[Marked]]]]:
    """The text, name and readings of each layer whose spans depend on the counting."""
    for found in documents:
        if isinstance(found, Layered) and (countings := _countings(found.document.text)):
            for name, written in found.layers.items():
                readings = _readings(written, countings)
                if any(marked != written for marked in readings.values()):
                    yield found.document.text, name, readings


def _readings(written: list[Marked], countings: dict[str, Converter]) -> dict[str, list[Marked]]:
    others = {way: in_characters(written, convert) for way, convert in countings.items()}
    return {_AS_WRITTEN: written, **others}


def _countings(text: str) -> dict[str, Converter]:
    """Each way to count, the likeliest first, or none if all agree on this text."""
    if "\r\n" not in text and (text.isascii() or not _UNCOMMON.search(text)):
        return {}
    line_feeds = [match.start() + 1 for match in re.finditer("\r\n", text)]
    joined = line_feeds if text.isascii() else sorted({*line_feeds, *_inside_clusters(text)})
    has_pairs = is_astral(text)
    if not joined and not has_pairs:
        return {}
    past_crlf = _skipping(line_feeds)
    units: Converter = int
    units_without_crlf: Converter = int
    if has_pairs:
        units = to_characters(text, "utf-16-le")
        units_without_crlf = to_characters(text.replace("\r\n", "\n"), "utf-16-le")
    return {
        _UTF_16: units,
        _CRLF: past_crlf,
        _UTF_16_CRLF: lambda offset: past_crlf(units_without_crlf(offset)),
        _GRAPHEMES: _skipping(joined),
    }


def _inside_clusters(text: str) -> Iterator[int]:
    """The places of the characters that form one grapheme cluster with the character before."""
    marks = "".join(sorted(filter(_is_mark, set(text))))
    if marks:
        yield from (match.start() for match in re.finditer(f"(?<=[^\r\n])[{marks}]", text))
    for match in _EMOJI_PART.finditer(text):
        yield from range(*match.span(1 if match[1] else 2))


def _skipping(places: list[int]) -> Converter:
    """Convert offsets that leave out the characters at these places, which are in order."""
    counted_before = [place - number for number, place in enumerate(places)]
    return lambda offset: offset + bisect_right(counted_before, offset)


def _misfits(text: str, marked: list[Marked]) -> int:
    """The spans beyond the text, or not exactly at the words that they state."""
    count = 0
    for _, spans, mention, _ in marked:
        if spans:
            start, end = spans[0][0], spans[-1][1]
            piece = text[start:end]
            count += end > len(text) or mention not in ("", piece, piece.replace("\r\n", "\n"))
    return count


def _broken_words(text: str, marked: list[Marked]) -> int:
    """The spans that start or end inside a word, or hold nothing but white space."""
    return sum(
        _is_inside_word(text, start) or _is_inside_word(text, end) or text[start:end].isspace()
        for _, spans, _, _ in marked
        for start, end in spans
    )


def _is_inside_word(text: str, at: int) -> bool:
    if not 0 < at < len(text):
        return False
    if _is_mark(text[at]):
        return True
    before, after = text[at - 1], text[at]
    is_spaced = not UNSPACED.search(before + after)
    return is_spaced and (before.isalnum() or _is_mark(before)) and after.isalnum()


def _is_mark(character: str) -> bool:
    return unicodedata.category(character).startswith("M")
