"""Passages as doccano imports and exports them.

It reads its spans from `label`, and hands every other field back as it got it, our `spans` too.
"""

from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any

from entaudit.annotation.sampled_passages import SampledPassage
from entaudit.audit.recall.highlights import highlights
from entaudit.corpus.model import Span


def labels(passage: SampledPassage) -> list[tuple[int, int, str]]:
    """The field `label`. Its offsets count UTF-16 units, as doccano's editor does."""
    text = passage.own_text(passage.mentions)

    def units(offset: int) -> int:
        return len(text[:offset].encode("utf-16-le", "surrogatepass")) // 2

    return [
        (units(start), units(end), mention.label)
        for mention in highlights(passage)
        for start, end in mention.spans
    ]


def any_overlap(spans: Iterable[Span]) -> bool:
    """Unless a project allows that, doccano drops the later of two such spans without a word."""
    return any(one[1] > other[0] for one, other in pairwise(sorted(spans)))


def is_export(record: Mapping[str, Any]) -> bool:
    """Whether doccano wrote the record: it numbers each, and we do not."""
    return "id" in record
