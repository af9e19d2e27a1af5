"""Cut a text into passages, which hold all of it but white space, and no part of a mention."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from enum import StrEnum
from itertools import accumulate, chain, pairwise

from entaudit.corpus.align import UNSPACED
from entaudit.corpus.model import Document, Span

LONG_SENTENCE = 600
"""The characters beyond which a sentence is likelier to be several."""

_WRAPPED_AT = range(50, 121)
_BREAK = re.compile(r"[\n\r\u2028\u2029]\s*")
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n\s*|\u2029\s*")
_ENCLOSING = re.compile("[\"'`()\\[\\]{}“”‘’„«»‹›「」『』（）《》]")
# An abbreviation, and any citation after it.
_SHORT_WORD = re.compile(r"(?<!\w)([^\W\d_]{1,6})\.\s*(?:\[[^\[\]]{1,40}\]\s*){,3}\Z")
_LOOK_BACK = 140
# After these nouns a capital is no initial. Many enzymes end in -ase, and proteins or drugs in -in.
_LETTERED = re.compile(
    r"\b(?:(?i:vitamin|protein|hepatitis|influenza|chromosome|complex|factor|class|grade|stage"
    r"|phase|group|arm|figure|panel|table|appendix|(?:geno|sero|sub)?type)s?"
    r"|(?!within|cousin|purchase|release)[a-z]{3,}(?:ase|(?<!a)ine?))"
    r" [A-Z]\.\s+(?=[A-Z](?!\.))"
)
_WORD = re.compile(r"[^\W\d_]+(?![\w-])")
_BEFORE_NUMBERS = {"approx", "ca", "eq", "fig", "figs", "no", "nos", "pp", "ref", "refs", "vol"}


class Unit(StrEnum):
    SENTENCE = "sentence"
    PARAGRAPH = "paragraph"
    DOCUMENT = "document"


def split(document: Document, unit: Unit, mentions: Sequence[Span]) -> list[Span]:
    """`mentions` are sorted, and run from each one's first character to its last."""
    text = document.text
    starts = [start for start, _ in mentions]
    reach = list(accumulate((end for _, end in mentions), max, initial=0))
    cuts = {cut for cut in _cuts(document, unit) if 0 < cut < len(text)}
    whole = sorted(cut for cut in cuts if reach[bisect_left(starts, cut)] <= cut)
    passages = []
    for first, last in pairwise([0, *whole, len(text)]):
        piece = text[first:last]
        start, end = last - len(piece.lstrip()), first + len(piece.rstrip())
        inside, after = bisect_left(starts, first), bisect_left(starts, last)
        if inside < after:  # a mention may start or end with a space
            start, end = min(start, starts[inside]), max(end, reach[after])
        if start < end:
            passages.append((start, end))
    return passages


def count_words(text: str) -> int:
    """In a script without spaces, two characters count as a word."""
    return len(text.split()) + (0 if text.isascii() else len(UNSPACED.findall(text)) // 2)


def _cuts(document: Document, unit: Unit) -> Iterator[int]:
    if unit is Unit.DOCUMENT:
        return
    text, title_end = document.text, document.abstract_start or 0
    yield title_end
    yield from chain.from_iterable(document.paragraphs)
    if unit is Unit.PARAGRAPH:
        for start, end in _gaps([(0, title_end), *document.paragraphs], len(text)):
            blank = [found.end() for found in _BLANK_LINE.finditer(text, start, end)]
            yield from blank or _line_starts(text, start, end)
        return
    # Some files put a whole text where the title goes.
    own = [(0 if title_end <= LONG_SENTENCE else title_end, title_end), *document.sentences]
    yield from chain.from_iterable(own)
    edges = [(start, start) for start, _ in document.paragraphs]
    for start, end in _gaps(own + edges, len(text)):
        for first, last in pairwise([start, *_line_starts(text, start, end), end]):
            yield from (first + cut for cut in _sentence_starts(text[first:last]))


def _gaps(spans: list[Span], length: int) -> Iterator[Span]:
    """What the spans leave out."""
    at = 0
    for start, end in [*sorted(spans), (length, length)]:
        if at < min(start, length):
            yield at, min(start, length)
        at = max(at, end)


def _line_starts(text: str, start: int, end: int) -> Iterator[int]:
    """A line that goes on in lower case, or after a comma, was only wrapped. So was a full one."""
    breaks = list(_BREAK.finditer(text, start, end))
    for found, is_full in zip(breaks, _full_lines(text, start, end, breaks), strict=True):
        before = text[max(start, found.start() - 3) : found.start()].rstrip()[-1:]
        goes_on = before == "," or text[found.end() : found.end() + 1].islower()
        if _BLANK_LINE.search(found[0]) or not (is_full or (goes_on and before not in ".!?")):
            yield found.end()


def _full_lines(text: str, start: int, end: int, breaks: list[re.Match[str]]) -> list[bool]:
    """Whether each break came for lack of room, in a text where most of them did."""
    starts = [start, *(found.end() for found in breaks)]
    lengths = [b - a for a, b in zip(starts, [*(f.start() for f in breaks), end], strict=True)]
    if (width := max(lengths)) not in _WRAPPED_AT:
        return [False] * len(breaks)
    full, inner = [], 0
    for found, length in zip(breaks, lengths, strict=False):
        word = "".join(text[found.end() : min(found.end() + width, end)].split()[:1])
        is_inner = bool(word) and not _BLANK_LINE.search(found[0])
        full.append(is_inner and length + 1 + len(word) > 0.9 * width)
        inner += is_inner
    # Sentences of like length, one to a line, are full too. But those end in a stop.
    open_ended = sum(
        f and text[b.start() - 1] not in ".!?" for f, b in zip(full, breaks, strict=True)
    )
    return full if 2 * open_ended > inner else [False] * len(breaks)


def _sentence_starts(line: str) -> Iterator[int]:
    yield 0
    yield from (found.end() for found in _LETTERED.finditer(line))
    cased = not line.islower()
    for start, end in _sentences(line):
        cuts = [start]
        if end - start > LONG_SENTENCE:  # a stray quotation mark or bracket swallows sentences
            cuts = [start + cut for cut, _ in _sentences(_ENCLOSING.sub(" ", line[start:end]))]
        yield from (cut for cut in cuts if not _after_abbreviation(line, cut, cased))


def _sentences(text: str) -> list[Span]:
    from sentencex import get_sentence_boundaries

    return [(s["start_index"], s["end_index"]) for s in get_sentence_boundaries("en", text)]


def _after_abbreviation(line: str, cut: int, cased: bool) -> bool:
    """As in `sp. were`, `et al. [2009] found` and `approx. 3 h`. But `p53` starts a sentence."""
    while line[cut : cut + 1].isspace():
        cut += 1
    if line[cut : cut + 1] in (",", ";"):
        return True
    if line[cut : cut + 1].isupper() or not (
        word := _SHORT_WORD.search(line, cut - _LOOK_BACK, cut)
    ):
        return False
    if line[cut : cut + 1].isdigit():
        return word[1].lower() in _BEFORE_NUMBERS
    following = _WORD.match(line, cut)
    return cased and following is not None and following[0].islower()
