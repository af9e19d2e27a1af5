"""Texts with layers of spans, each with named fields: the shape that annotation tools share."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from hashlib import sha1
from pathlib import Path
from typing import NamedTuple

from entaudit.corpus.align import aligned
from entaudit.corpus.formats import PeerFiles, ReadOptions
from entaudit.corpus.formats._columns import CONCEPT_NAME
from entaudit.corpus.formats._layer_choice import Chosen, LayerChoice, LayerSurvey, may_hold_ids
from entaudit.corpus.model import (
    UNSTATED,
    Document,
    Ignored,
    Mention,
    Note,
    Record,
    Repaired,
    Span,
    Unread,
)
from entaudit.errors import InputError

MOST_SPANS = 1_000_000
_WHOSE = ("annotator", "user")

Marked = tuple[int | None, tuple[Span, ...], str, dict[str, str]]
"""A mention's line, its spans in characters if any, its words if stated, and its fields."""


class Layered(NamedTuple):
    """The names of layers and fields are in lower case. `extra` holds for every mention.

    If `only_these`, a layer that is absent was not annotated here, rather than found to be empty.
    `unread` names the document's fields that seem to hold ids. Unless `has_text`, the text is in
    another file.
    """

    document: Document
    layers: Mapping[str, list[Marked]]
    extra: Mapping[str, str] = {}
    only_these: bool = False
    unread: Sequence[str] = ()
    has_text: bool = True


Found = Layered | Ignored | Repaired | Note
Parser = Callable[[Path, ReadOptions], Iterable[Found]]


def text_id(text: str, copies: Counter[str] | None = None) -> str:
    """An id from the text, so that gold and predictions agree whatever their files are called."""
    digest = sha1(text.encode(errors="replace"), usedforsecurity=False).hexdigest()[:16]
    if copies is None:
        return digest
    copies[digest] += 1
    return digest if copies[digest] == 1 else f"{digest}~{copies[digest]}"


def too_many(path: object, line: int | None) -> InputError:
    return InputError(path, f"the document has over the limit of {MOST_SPANS:,} annotations.", line)


def no_annotator(path: object, wanted: str, names: Iterable[str]) -> InputError:
    listed = ", ".join(sorted(set(names))[:50]) or "not named"
    return InputError(path, f"nothing is annotated by {wanted!r}. The annotators are {listed}.")


def note(survey: LayerSurvey, found: Layered) -> None:
    """Show the survey a document's mentions. A span of no length, as metadata has, is none."""
    for name, marked in found.layers.items():
        mentions = (fields for _, spans, words, fields in marked if words or _has_length(spans))
        survey.add(name, mentions)


def _has_length(spans: Sequence[Span]) -> bool:
    return any(start != end for start, end in spans)


def read_layers(path: Path, options: ReadOptions, parse: Parser) -> Iterator[Record]:
    """Look ahead, through the corpus's other files if need be, to find the links. Then read."""

    def choose(files: PeerFiles) -> Chosen:
        survey = LayerSurvey()
        for file, _ in files:
            for found in parse(file, options):
                if type(found) is Layered:
                    note(survey, found)
                    if survey.has_enough(options.columns):
                        return survey.choose(file, options.columns)
        return survey.choose(path, options.columns)

    chosen = None if options.texts_only else options.peers.once("layers", choose)
    for found in parse(path, options):
        yield from records(found, chosen) if isinstance(found, Layered) else [found]


def records(found: Layered, chosen: Chosen | None) -> Iterator[Record]:
    """If nothing is `chosen`, only the text is wanted."""
    read = " and ".join(chosen or ())
    if chosen and found.only_these and chosen.keys().isdisjoint(found.layers):
        yield Ignored(f"documents that have no {read or 'annotations'} yet")
    elif found.document.text:
        yield found.document
    if not chosen:
        return
    for name, marked in found.layers.items():
        if name in chosen:
            # Where several layers are read, each is often for one type of mention.
            yield from _mentions(found, marked, chosen[name], name if len(chosen) > 1 else "")
        else:
            reason = f"the layer {name}, in favour of {read}; `columns` layer={name} reads it"
            yield from [Ignored(reason)] * len(marked)


def _mentions(
    found: Layered, marked: list[Marked], choice: LayerChoice, usual_label: str
) -> Iterator[Record]:
    _, doc_id, text, *_ = found.document
    concepts, label_field, name_field = choice
    shared, size = found.extra, len(text)
    for line, spans, mention, extra in marked:
        if not spans and not mention:
            yield Ignored("annotations that have neither offsets nor words")
            continue
        label, concept = extra.pop(label_field, usual_label), ""
        for name in concepts:
            value = extra.pop(name, "")
            concept = concept or value
        extra.pop("id", None)  # it numbers the spans of one document
        if name_field in extra:
            extra[CONCEPT_NAME] = extra.pop(name_field)
        start, end = spans[0] if spans else (0, 0)
        fits: bool | None
        if not found.has_text or not spans:
            mention, fits = mention or UNSTATED, True if text else None
        elif (
            len(spans) == 1
            and 0 <= start < end <= size
            and mention in ("", piece := text[start:end])
        ):
            mention, fits = piece, True
        else:
            mention = mention or " ".join(text[max(first, 0) : last] for first, last in spans)
            fits = aligned(text, spans, mention)
        if mention.isspace() or (start == end and not mention):
            yield Ignored("spans that cover no text")
            continue
        if not concept:
            yield from map(Unread, found.unread)
            for name, value in extra.items():
                if name not in _WHOSE and (may_hold_ids(name, value) if concepts else value):
                    yield Unread(f"the field {name}")
        if shared:
            extra = {**shared, **extra}
        # _make skips the slow handling of defaults.
        yield Mention._make(
            (line, mention, concept, label, doc_id, spans, fits, "", extra, 0, "", "")
        )


def converted(spans: Sequence[Span], convert: Callable[[int], int]) -> tuple[Span, ...]:
    return tuple((convert(start), convert(end)) for start, end in spans)


def in_characters(marked: Iterable[Marked], convert: Callable[[int], int]) -> list[Marked]:
    return [(line, converted(spans, convert), text, fields) for line, spans, text, fields in marked]
