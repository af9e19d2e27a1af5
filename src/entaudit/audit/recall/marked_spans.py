"""The spans that a record of a passage marks, in characters, whichever tool wrote it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from entaudit.annotation.sampled_passages import SampledPassage
from entaudit.annotation.verdicts import JudgedMention
from entaudit.audit.recall import doccano, label_studio
from entaudit.audit.recall.highlights import NO_LABEL, highlights
from entaudit.corpus.align import is_astral, to_characters
from entaudit.corpus.formats._span_fields import field_text, spans_of
from entaudit.corpus.model import Span
from entaudit.corpus.verdict_words import is_blank
from entaudit.errors import EntauditError


class MarkedSpan(NamedTuple):
    spans: tuple[Span, ...]
    label: str
    concept: str | None
    fields: dict[str, Any]

    @property
    def verdict_word(self) -> str:
        word = field_text(self.fields.get("verdict")).strip()
        return "" if is_blank(word) else word


class Marking(NamedTuple):
    marked: list[MarkedSpan]
    shown: list[MarkedSpan]
    """The passage's own mentions as the tool showed them, each with its number as `given`."""
    from_doccano: bool


def read_marking(
    record: dict[str, Any], passage: SampledPassage, from_label_studio: bool
) -> Marking:
    """What the record marks. It is refused if its text or its offsets do not fit the passage."""
    _check_text(record["text"], passage)
    try:
        items, from_doccano = _edited_spans(record, passage)
        marked = list(map(_marked, items))
    except (KeyError, TypeError, ValueError, IndexError):
        raise EntauditError("each span needs a start and an end, in whole numbers") from None
    from_tool = from_label_studio or from_doccano
    own = highlights(passage) if from_tool else passage.mentions
    if is_astral(record["text"]):
        marked = _in_characters(marked, record["text"], passage, own, from_doccano)
    if misfit := next((one for one in marked if not _fits(one, passage)), None):
        raise EntauditError(
            f"the offsets of {field_text(misfit.fields['text'])[:50]!r} point at "
            f"{passage.quote(misfit.spans)[:50]!r}"
        )
    if from_tool:
        marked = [_trimmed(one, passage, own) for one in marked]
    shown = [MarkedSpan(m.spans, _label(m.label), m.concept, {"given": m.given}) for m in own]
    return Marking(marked, shown, from_doccano)


def _check_text(text: str, passage: SampledPassage) -> None:
    """The text must be the passage's, and may run on into the document."""
    given = label_studio.as_displayed(text)
    length = max(len(given), passage.end - passage.start)
    own = label_studio.as_displayed(passage.text[passage.start : passage.start + length])
    if given != own:
        at = next(at for at in range(length) if given[at : at + 1] != own[at : at + 1])
        raise EntauditError(
            f"the text has changed, so its offsets cannot be trusted: at character {at:,} it "
            f"has {given[at : at + 20]!r} for {own[at : at + 20]!r}"
        )


def _edited_spans(record: dict[str, Any], passage: SampledPassage) -> tuple[list[Any], bool]:
    """The list of spans that holds the person's work, and whether it is doccano's.

    A task lists its mentions twice, in `spans` and in doccano's `label`, and people edit one.
    """
    spans, labels = record.get("spans"), record.get("label")
    if isinstance(record.get("entities"), list):  # from a doccano project with relations
        return record["entities"], True
    if "spans" not in record and isinstance(labels, list):
        return labels, True
    if not isinstance(spans, list):
        raise EntauditError("the record has no list of spans; give [] if there is no mention")
    if not isinstance(labels, list):
        return spans, False
    given_spans = [(m.spans, m.label, m.concept) for m in passage.mentions]
    given_labels = [(((a, b),), _label(label), None) for a, b, label in doccano.labels(passage)]
    spans_edited, labels_edited = _differs(spans, given_spans), _differs(labels, given_labels)
    if spans_edited and labels_edited:
        raise EntauditError(
            'both "spans" and "label" were changed; remove the one that is not to be read'
        )
    if labels_edited or (doccano.is_export(record) and not spans_edited):
        return labels, True
    return spans, False


def _differs(items: Sequence[Any], given: Sequence[object]) -> bool:
    """Whether a list has a verdict, or other places, labels or concepts than it was `given`."""
    marked = list(map(_marked, items))
    if any(one.verdict_word for one in marked):
        return True
    return Counter((one.spans, one.label, one.concept) for one in marked) != Counter(given)


def _marked(item: Any) -> MarkedSpan:
    fields = item if isinstance(item, dict) else {"label": item[2] if len(item) > 2 else ""}
    label, concept = (field_text(fields.get(name)).strip() for name in ("label", "concept"))
    if not (spans := tuple(sorted(spans_of(item)))):
        raise ValueError
    return MarkedSpan(spans, _label(label), concept or None, fields)


def _label(shown: str) -> str:
    return "" if shown == NO_LABEL else shown


def _fits(marked: MarkedSpan, passage: SampledPassage) -> bool:
    stated, found = field_text(marked.fields.get("text")), passage.quote(marked.spans)
    return not stated or _comparable(stated) == _comparable(found)


def _comparable(words: str) -> str:
    return unicodedata.normalize("NFC", label_studio.as_displayed(words))


def _in_characters(
    marked: list[MarkedSpan],
    text: str,
    passage: SampledPassage,
    shown: Sequence[JudgedMention],
    units_first: bool,
) -> list[MarkedSpan]:
    """Tools that run in a browser may count UTF-16 units, even beside the spans they got.

    Each span is read in the way that fits better or, if both fit, in units if `units_first`.
    """
    convert, own = to_characters(text, "utf-16-le"), {m.spans for m in shown}
    edges = {at for word in re.finditer(r"\w+|\S", text) for at in word.span()}

    def merit(one: MarkedSpan) -> tuple[bool, bool, int]:
        inside = one.spans[-1][1] <= len(text) and _fits(one, passage)
        return inside, one.spans in own, sum(at in edges for span in one.spans for at in span)

    def converted(one: MarkedSpan) -> MarkedSpan:
        return one._replace(spans=tuple((convert(a), convert(b)) for a, b in one.spans))

    if units_first:
        return [max(converted(one), one, key=merit) for one in marked]
    return [max(one, converted(one), key=merit) for one in marked]


def _trimmed(
    marked: MarkedSpan, passage: SampledPassage, shown: Sequence[JudgedMention]
) -> MarkedSpan:
    """A span that was drawn with the mouse, less the white space at its edges."""
    words = passage.quote(marked.spans)
    if len(marked.spans) > 1 or not words.strip() or any(marked.spans == m.spans for m in shown):
        return marked
    ((start, end),) = marked.spans
    start += len(words) - len(words.lstrip())
    end -= len(words) - len(words.rstrip())
    return marked._replace(spans=((start, end),))
