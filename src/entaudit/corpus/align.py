"""Check that offsets point at their mention, so that the wrong words are never highlighted."""

import re
import unicodedata
from collections.abc import Callable, Sequence

from entaudit.corpus.model import Span

# Scripts that put spaces between words. In the others, a mention may start anywhere.
_LETTER = "[0-9A-Za-zÀ-ÖØ-öø-ӿ]"
MARKS = r"""[\"'(),\[\]-]"""
_MARKS = re.compile(MARKS)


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


def only_occurrence(text: str, mention: str) -> tuple[Span, ...]:
    """The mention's span if it occurs exactly once as whole words, and otherwise none."""
    words = r"\s+".join(map(re.escape, mention.split()))
    found = list(re.finditer(f"(?<!{_LETTER})(?=({words})(?!{_LETTER}))", text, re.IGNORECASE))
    return (found[0].span(1),) if len(found) == 1 else ()


def to_characters(text: str, codec: str) -> Callable[[int], int]:
    """Convert offsets that count UTF-8 bytes or UTF-16 units into characters."""
    encoded = text.encode(codec, "replace")
    width = len("a".encode(codec))

    def convert(offset: int) -> int:
        if offset < 0:
            return offset
        beyond = max(0, offset - len(encoded) // width)
        return len(encoded[: offset * width].decode(codec, "ignore")) + beyond

    return convert


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).lower().split())
