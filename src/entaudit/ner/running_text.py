"""Cut running text into sentences and tokens, and turn spans of characters into tags."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate, pairwise

from entaudit.corpus.align import UNSPACED
from entaudit.corpus.formats._layers import text_id
from entaudit.corpus.model import Document, Span
from entaudit.corpus.passages.splitting import Unit, split
from entaudit.corpus.tags import spell
from entaudit.corpus.tokens import DOCUMENT_START
from entaudit.ner.sentences import Sentence, TextPlace

Marked = tuple[int, int, str]
"""A mention's first character, the one after its last, and its type."""

_LAST_MARK = 0x1EFFF


def sentences_of(document: Document, mentions: Sequence[Marked] | None) -> Iterator[Sentence]:
    """The `mentions` are in order, and do not overlap. With None, the sentences have no tags."""
    text, known = document.text, mentions or ()
    starts = [start for start, _, _ in known]
    for first, last in split(document, Unit.SENTENCE, [mention[:2] for mention in known]):
        spans = [token.span() for token in _token().finditer(text, first, last)]
        tags: tuple[str, ...] = ()
        if mentions is not None:
            inside = known[bisect_left(starts, first) : bisect_left(starts, last)]
            spans = cut(spans, inside)
            tags = tags_of(spans, inside)
        if spans:
            tokens = tuple(text[start:end] for start, end in spans)
            origin = TextPlace(document.doc_id, text, tuple(spans))
            yield Sentence(tokens, tags, (), document.line or 0, document.doc_id, origin)


def cut(spans: Iterable[Span], mentions: Iterable[Marked]) -> list[Span]:
    """Cut each token in which a mention starts or ends."""
    edges = sorted({edge for start, end, _ in mentions for edge in (start, end)})
    return [
        piece
        for start, end in spans
        for piece in pairwise(
            [start, *edges[bisect_right(edges, start) : bisect_left(edges, end)], end]
        )
    ]


def tags_of(spans: Sequence[Span], mentions: Iterable[Marked]) -> tuple[str, ...]:
    """In BIO, for tokens that have been `cut`."""
    starts = [start for start, _ in spans]
    found = ((bisect_left(starts, a), bisect_left(starts, b), kind) for a, b, kind in mentions)
    return spell((mention for mention in found if mention[0] < mention[1]), len(spans))


def placed(blocks: Sequence[Sentence]) -> list[Sentence]:
    """Give sentences that came as tokens a text, as an audit does: a line each, with spaces.

    A document is the sentences of one id, or those after a -DOCSTART-, or else one sentence.
    """
    sentences = [s for s in blocks if s.tokens != DOCUMENT_START]
    if all(s.origin for s in sentences):
        return sentences
    unmarked = len(blocks) == len(sentences)
    opened = accumulate(int(s.tokens == DOCUMENT_START or unmarked) for s in blocks)
    numbers = (n for n, s in zip(opened, blocks, strict=True) if s.tokens != DOCUMENT_START)
    documents: dict[str | int, list[int]] = {}
    for index, (number, s) in enumerate(zip(numbers, sentences, strict=True)):
        documents.setdefault(number if s.id in (None, "") else str(s.id), []).append(index)
    copies: Counter[str] = Counter()
    for key, indexes in documents.items():
        text = "\n".join(" ".join(sentences[index].tokens) for index in indexes)
        doc_id, start = key if isinstance(key, str) else text_id(text, copies), 0
        for index in indexes:
            lengths = (len(token) + 1 for token in sentences[index].tokens)
            starts = list(accumulate(lengths, initial=start))
            spans, start = tuple((a, b - 1) for a, b in pairwise(starts)), starts[-1]
            sentences[index] = replace(sentences[index], origin=TextPlace(doc_id, text, spans))
    return sentences


@cache
def _token() -> re.Pattern[str]:
    """An abbreviation, a number, a clitic, a word, or any other character, with its accents."""
    # To `re`, an accent or an Indic vowel sign is no part of a word.
    marks = "".join(c for c in map(chr, range(_LAST_MARK)) if unicodedata.category(c)[0] == "M")
    marks = f"[{marks}\u200c\u200d]"
    letter = rf"(?:(?!{UNSPACED.pattern})\w)"
    return re.compile(
        rf"(?:[^\W\d_]\.){{2,}}|\d+(?:[.,:]\d+)+|(?<=\w)['’](?:s|re|ve|ll|d|m)\b"
        rf"|{letter}(?:{letter}|{marks})*|[^\s\u200b\ufeff]{marks}*"
    )
