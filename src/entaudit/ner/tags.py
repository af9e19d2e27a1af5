"""Tags such as `B-Gene`, and the mentions that they spell."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from functools import lru_cache

Mention = tuple[int, int, str]
"""The first token, the token after the last, and the type."""


class Scheme(StrEnum):
    BIO = "bio"
    IOB1 = "iob1"
    BIOES = "bioes"


# BILOU is BIOES under other letters.
_PREFIXES = {"B": "B", "I": "I", "E": "E", "S": "S", "L": "E", "U": "S"}
# The letters that may start and end a mention.
_EDGES = {Scheme.BIO: ("B", "BI"), Scheme.IOB1: ("I", "BI"), Scheme.BIOES: ("BSU", "ELSU")}
_UNTYPED = "_"
_MENTIONS_TO_DETECT = 1000


@lru_cache(maxsize=4096)
def split_tag(tag: str) -> tuple[str, str]:
    """Return the prefix and the type. Raise ValueError if this is no tag."""
    if tag == "O":
        return "O", ""
    prefix, hyphen, kind = tag.partition("-")
    if prefix not in _PREFIXES or (hyphen and not kind):
        raise ValueError(f"{tag!r} is not a tag: expected O, or B-, I-, E- or S- and a type")
    return _PREFIXES[prefix], kind or _UNTYPED


def find_mentions(tags: Sequence[str]) -> list[Mention]:
    """Read any scheme as conlleval does: a tag that cannot continue a mention starts one."""
    mentions: list[Mention] = []
    start, current = 0, ""
    for position, tag in enumerate(tags):
        if tag == "O":
            if current:
                mentions.append((start, position, current))
                current = ""
            continue
        prefix, kind = split_tag(tag)
        if kind != current or prefix in "BS":
            if current:
                mentions.append((start, position, current))
            start, current = position, kind
        if prefix in "ES":
            mentions.append((start, position + 1, kind))
            current = ""
    if current:
        mentions.append((start, len(tags), current))
    return mentions


def well_formed(tags: Sequence[str], mentions: list[Mention], scheme: Scheme) -> list[Mention]:
    """Keep those of `find_mentions(tags)` that are spelt as `scheme` demands."""
    openers, closers = _EDGES[scheme]
    kept = []
    previous = (0, "")
    for mention in mentions:
        start, end, kind = mention
        first = tags[start][0]
        # Only IOB1 needs the second test: its B- is for a mention that touches one of its type.
        opens = first in openers or (first == "B" and previous == (start, kind))
        if opens and tags[end - 1][0] in closers:
            kept.append(mention)
        previous = (end, kind)
    return kept


def spell(mentions: Iterable[Mention], length: int, scheme: Scheme = Scheme.BIO) -> tuple[str, ...]:
    """Write mentions, given from left to right, as one tag a token."""
    tags = ["O"] * length
    previous = (0, "")
    for start, end, kind in mentions:
        tags[start:end] = [f"I-{kind}"] * (end - start)
        if scheme is not Scheme.IOB1 or previous == (start, kind):
            tags[start] = f"B-{kind}"
        if scheme is Scheme.BIOES:
            tags[end - 1] = f"E-{kind}" if end - start > 1 else f"S-{kind}"
        previous = (end, kind)
    return tuple(tags)


def detect_scheme(sentences: Sequence[Sequence[str]], usual: Scheme = Scheme.BIO) -> Scheme:
    """BIOES if any tag is E or S. Otherwise `usual`, unless another fits nine mentions in ten."""
    if any(split_tag(tag)[0] in "ES" for tag in set().union(*sentences)):
        return Scheme.BIOES
    total, fits = 0, dict.fromkeys(Scheme, 0)
    for tags in sentences:
        mentions = find_mentions(tags)
        total += len(mentions)
        for scheme in fits:
            fits[scheme] += len(well_formed(tags, mentions, scheme))
        if total >= _MENTIONS_TO_DETECT:
            break
    best = max(fits, key=fits.__getitem__)
    return best if fits[best] > fits[usual] and fits[best] >= 0.9 * total else usual
