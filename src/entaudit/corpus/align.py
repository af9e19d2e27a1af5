"""Check that offsets point at their mention, so that the wrong words are never highlighted."""

import re
import unicodedata
from array import array
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import accumulate, islice
from typing import TypeVar

from entaudit.corpus.model import Repaired, Span

UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff]")
"""Thai, Lao, kana and Han, which put no spaces between words."""
# Scripts that put spaces between words. In the others, a mention may start anywhere.
LETTER = "[0-9A-Za-zÀ-ÖØ-öø-ӿ]"
_WORD = re.compile(rf"{LETTER}+|\S", re.IGNORECASE)
_BLOCK = 512
MARKS = r"""[\"'(),\[\]-]"""
_MARKS = re.compile(MARKS)

T = TypeVar("T")


def aligned(text: str, spans: Sequence[Span], mention: str) -> bool:
    """Whether the spans hold the mention, apart from case and white space.

    Some taggers put spaces for punctuation, which is allowed too. Formats join the fragments of a
    discontiguous mention in different ways, so each fragment need only occur in it.
    `schema.aligned` is the same rule in SQL.
    """
    if not all(0 <= start < end <= len(text) for start, end in spans):
        return False
    pieces = [text[start:end] for start, end in spans]
    if len(pieces) != 1:
        return all(_plain(piece) in _plain(mention) for piece in pieces)
    piece = pieces[0]
    return (
        piece == mention
        or _plain(piece) == _plain(mention)
        or _MARKS.sub(" ", piece) == _MARKS.sub(" ", mention)
    )


def overlong(spans: Sequence[Span], mention: str) -> bool:
    """A length in bytes or UTF-16 units may take in only white space, which `aligned` forgives."""
    return len(spans) == 1 and 0 < len(mention) < spans[0][1] - spans[0][0]


def best_fit(
    written: T, repairs: Iterable[tuple[str, T]], misfits: Callable[[T], int]
) -> tuple[T, list[Repaired]]:
    """The reading with the fewest mentions out of place, and a record of each that it mends.

    What is `written` wins a tie, and the named `repairs` are tried only while some do not fit.
    """
    best, way = written, ""
    fewest = before = misfits(written)
    for name, reading in repairs if before else ():
        if (count := misfits(reading)) < fewest:
            best, way, fewest = reading, name, count
        if not fewest:
            break
    return best, [Repaired(way)] * (before - fewest)


def only_occurrences(text: str, mentions: Collection[str]) -> dict[str, tuple[Span, ...]]:
    """Each mention's span if it occurs exactly once as whole words, and otherwise none."""
    words = {mention: [word.casefold() for word in _WORD.findall(mention)] for mention in mentions}
    places = {word: array("i") for some in words.values() for word in some}
    starts = array("i")
    for match in _WORD.finditer(text):
        if (numbers := places.get(match[0].casefold())) is not None:
            numbers.append(len(starts))
        starts.append(match.start())

    def span(mention: str) -> tuple[Span, ...]:
        if not (own := words[mention]):
            return ()
        spaced = r"\s+".join(map(re.escape, mention.split()))
        pattern = re.compile(f"(?<!{LETTER}){spaced}(?!{LETTER})", re.IGNORECASE)
        rarest = min(range(len(own)), key=lambda i: len(places[own[i]]))
        tried = (
            pattern.match(text, starts[n - rarest]) for n in places[own[rarest]] if n >= rarest
        )
        found = list(islice(filter(None, tried), 2))
        return (found[0].span(),) if len(found) == 1 else ()

    return {mention: span(mention) for mention in mentions}


def to_characters(text: str, codec: str) -> Callable[[int], int]:
    """Convert offsets that count UTF-8 bytes or UTF-16 units into characters."""
    width = len("a".encode(codec))

    def block(number: int) -> bytes:
        return text[number * _BLOCK : (number + 1) * _BLOCK].encode(codec, "replace")

    sizes = (len(block(number)) // width for number in range(len(text) // _BLOCK + 1))
    starts = list(accumulate(sizes, initial=0))

    def convert(offset: int) -> int:
        if offset < 0:
            return offset
        if offset >= starts[-1]:
            return len(text) + offset - starts[-1]
        number = bisect_right(starts, offset) - 1
        before = block(number)[: (offset - starts[number]) * width]
        return number * _BLOCK + len(before.decode(codec, "ignore"))

    return convert


def is_astral(text: str) -> bool:
    """Whether some character takes two UTF-16 units, so that Java and Python count differently."""
    return not text.isascii() and max(text) > "\uffff"


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).lower().split())
