"""A BioC document, from XML or JSON, as one text with its mentions.

The specification counts offsets in bytes, but many writers count characters, and Java's count
UTF-16 units. Each document is read in the unit that puts the most mentions in their place.
"""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

from entaudit.corpus.align import aligned, best_fit, overlong, to_characters
from entaudit.corpus.formats import offset
from entaudit.corpus.formats._relations import ConceptRelations
from entaudit.corpus.markers import is_marker
from entaudit.corpus.model import Document, Ignored, Mention, Named, Record, Span, Unread
from entaudit.files.cells import cell_text
from entaudit.files.table_reader import cells_of

# The infons that hold a concept, in order of preference, without their spaces and underscores.
_IDENTIFIERS = (
    *("identifier", "mesh", "omim", "cui", "conceptid", "concept", "normalizedid"),
    *("ncbigene", "ncbitaxonomy", "uri", "identifiers", "ncbigeneidentifier", "ncbigeneid"),
    *("geneid", "entrez", "entrezid", "entrezgene", "ncbispecies", "ncbitaxon", "taxid"),
    *("taxonomyid", "cvcl", "umls", "umlscui", "chebi", "uniprot", "wikidata", "tmvar"),
)
# These also name the vocabulary, which their codes would not tell.
_PREFIXES = {"mesh": "MESH", "omim": "OMIM", "cvcl": "CVCL", "chebi": "CHEBI"}
_NAMES = ("preferredname", "preferredterm", "normalizedname", "name")
_VOCABULARIES = ("database", "vocabulary", "ontology")
_WIDEST_GAP = 100

_Placing = tuple[str, list[int], list[tuple[tuple[Span, ...], bool]]]
"""The text, the start of each piece in it, and each annotation's spans and whether they fit."""


class _Piece(NamedTuple):
    """A passage's or a sentence's text, at its stated offset."""

    offset: int
    text: str
    separator: str
    location: str
    sentences: tuple[str, ...] = ()
    """The texts of the sentences in it."""


class _Annotation(NamedTuple):
    fields: Any
    text: str
    pieces: range


def records(document: Any, line: int, columns: Mapping[str, str]) -> Iterator[Record]:
    """`columns` may name the infons that hold concepts, as in `{"concept": "gene,taxon"}`."""
    keys = list(map(_key, columns["concept"].split(","))) if "concept" in columns else _IDENTIFIERS
    doc_id = cell_text(document.get("pmid") or document.get("id")).strip()
    if not doc_id:
        raise ValueError("it has no id")
    pieces, annotations, relations = _contents(document)
    (text, starts, places), repaired = best_fit(
        _place(pieces, annotations, None),
        _other_placings(pieces, annotations),
        lambda placing: _misfits(placing, annotations),
    )
    yield from repaired
    if text:
        titled = len(pieces) > 1 and pieces[0].location == "title"
        yield Document(line, doc_id, text, starts[1] if titled else None, *_marked(pieces, starts))
    count_relations = _relation_counter(relations)
    for annotation, (spans, fits) in zip(annotations, places, strict=True):
        extra = cells_of(annotation.fields.get("infons") or {})
        if extra.pop("compositerole", "") == "IndividualMention":
            yield Ignored("parts of composite mentions in BioC")
            continue
        label, concept = extra.pop("type", ""), _concept(extra, keys)
        if not concept:
            yield from (Unread(f"the infon {name}") for name in extra if extra[name].strip())
        if relations:
            extra["relations"] = str(count_relations(annotation.fields.get("id"), concept))
        piece = bisect_right(starts, spans[0][0]) - 1 if spans and fits else -1
        mention = annotation.text or " ".join(text[start:end] for start, end in spans)
        if concept and extra:
            name, vocabulary = _first_of(extra, _NAMES), _first_of(extra, _VOCABULARIES)
            if name or vocabulary:
                yield Named(concept, name, mention, label, vocabulary)
        yield Mention(
            annotation.fields["line"] if isinstance(annotation.fields.get("line"), int) else line,
            mention,
            concept,
            label,
            doc_id,
            spans,
            fits if text else None,
            pieces[piece].location if piece >= 0 else "",
            extra,
        )


def _misfits(placing: _Placing, annotations: list[_Annotation]) -> int:
    return sum(
        not fits or overlong(spans, annotation.text)
        for annotation, (spans, fits) in zip(annotations, placing[2], strict=True)
    )


def _marked(pieces: list[_Piece], starts: list[int]) -> tuple[list[Span], list[Span]]:
    """The sentences and the paragraphs. A sentence is found by its text, whatever offsets count."""
    sentences: list[Span] = []
    paragraphs: list[Span] = []
    for piece, start in zip(pieces, starts, strict=True):
        opening = paragraphs.pop()[0] if piece.separator == " " else start
        paragraphs.append((opening, start + len(piece.text)))
        at = 0
        for sentence in piece.sentences:
            if sentence and (found := piece.text.find(sentence, at)) >= 0:
                at = found + len(sentence)
                sentences.append((start + found, start + at))
    return sentences, paragraphs


def _other_placings(
    pieces: list[_Piece], annotations: list[_Annotation]
) -> Iterator[tuple[str, _Placing]]:
    yield "offsets counted in bytes", _place(pieces, annotations, "utf-8")
    yield "offsets counted in UTF-16 units", _place(pieces, annotations, "utf-16-le")
    # NCBI's converter counted `&apos;` as six in passages' offsets, but not in mentions'.
    starts = accumulate((len(piece.text) + 1 for piece in pieces), initial=0)
    packed = [piece._replace(offset=at) for piece, at in zip(pieces, starts, strict=False)]
    yield "passages laid end to end", _place(packed, annotations, None)


def _contents(document: Any) -> tuple[list[_Piece], list[_Annotation], list[Any]]:
    pieces: list[_Piece] = []
    annotations: list[_Annotation] = []
    relations: list[Any] = []

    def collect(holder: Any, first: int) -> None:
        for fields in holder.get("annotations") or ():
            text = cell_text(fields.get("text"))
            annotations.append(_Annotation(fields, text, range(first, len(pieces))))
        relations.extend(holder.get("relations") or ())

    for passage in document["passages"]:
        infons, first = passage.get("infons") or {}, len(pieces)
        location = cell_text(infons.get("section_type") or infons.get("type")).lower()
        whole = cell_text(passage.get("text"))
        if whole or not passage.get("sentences"):
            within = tuple(cell_text(s.get("text")) for s in passage.get("sentences") or ())
            pieces.append(_Piece(offset(passage["offset"]), whole, "\n", location, within))
        for sentence in passage.get("sentences") or ():
            if not whole:
                start, text = offset(sentence["offset"]), cell_text(sentence.get("text"))
                separator = " " if len(pieces) > first else "\n"
                pieces.append(_Piece(start, text, separator, location, (text,)))
            collect(sentence, len(pieces) - 1)
        collect(passage, first)
    collect(document, 0)
    return pieces, annotations, relations


def _place(pieces: list[_Piece], annotations: list[_Annotation], codec: str | None) -> _Placing:
    text, starts = _join(pieces, codec)
    offsets = [piece.offset for piece in pieces]
    converters = [to_characters(piece.text, codec) if codec else int for piece in pieces]

    def span(location: Any, among: range) -> Span:
        start, length = offset(location["offset"]), offset(location["length"])
        if not among or not text:
            return start, start + length
        # Its own passage is preferred, since some writers give every passage the offset 0.
        index = bisect_right(offsets, start, among.start, among.stop) - 1
        if index < among.start or start >= offsets[index] + 4 * len(pieces[index].text):
            index = max(0, bisect_right(offsets, start) - 1)
        local, convert = start - offsets[index], converters[index]
        return starts[index] + convert(local), starts[index] + convert(local + length)

    places = []
    for fields, mention, among in annotations:
        spans = tuple(span(location, among) for location in fields.get("locations") or ())
        mention = mention or " ".join(text[start:end] for start, end in spans)
        places.append((spans, aligned(text, spans, mention)))
    return text, starts, places


def _join(pieces: list[_Piece], codec: str | None) -> tuple[str, list[int]]:
    """Keep the stated gaps between pieces, so that offsets in characters stay the file's own."""
    parts: list[str] = []
    starts, length, end = [], 0, 0
    for piece in pieces:
        gap = piece.offset - end
        if not 0 <= gap <= _WIDEST_GAP:
            gap = 1 if parts else 0
        parts += [piece.separator.ljust(gap)[:gap], piece.text]
        starts.append(length + gap)
        length += gap + len(piece.text)
        units = len(piece.text.encode(codec, "replace")) // len("a".encode(codec)) if codec else 0
        end = piece.offset + (units or len(piece.text))
    text = "".join(filter(None, parts))  # a lone piece is not copied
    return "" if text.isspace() else text, starts


@lru_cache(maxsize=1000)
def _key(infon: str) -> str:
    return re.sub("[ _-]", "", infon.lower())


def _concept(infons: dict[str, str], keys: Sequence[str]) -> str:
    """Take the concept out of an annotation's infons. An id goes before a marker."""
    names = {_key(name): name for name, value in infons.items() if value.strip()}
    present = [key for key in keys if key in names]
    if not present:
        return ""
    key = present[0]
    if len(present) > 1:
        key = next((key for key in present if not is_marker(infons[names[key]].strip())), key)
    if key not in _PREFIXES:
        return infons.pop(names[key])
    together = [k for k in present if k in ("mesh", "omim")] if key in ("mesh", "omim") else [key]
    return "|".join(
        _prefixed(_PREFIXES[key], part)
        for key in together
        for part in map(str.strip, infons.pop(names[key]).split("|"))
        if part
    )


def _first_of(infons: Mapping[str, str], keys: Sequence[str]) -> str:
    values = {_key(name): value for name, value in infons.items()}
    return next(filter(None, map(values.get, keys)), "")


def _prefixed(prefix: str, code: str) -> str:
    whole = ":" in code or code in ("-", "-1", "NIL") or code.startswith(f"{prefix}_")
    return code if whole else f"{prefix}:{code}"


def _relation_counter(relations: list[Any]) -> Callable[[Any, str], int]:
    """A relation names its mentions in nodes, or its concepts in infons, as PubTator's do."""
    by_node: Counter[str] = Counter()
    by_concept = []
    for relation in relations:
        infons = relation.get("infons") or {}
        values = [value for key, value in infons.items() if key not in ("score", "type")]
        if relation.get("nodes") and "role1" not in infons:
            by_node.update({cell_text(node.get("refid")) for node in relation["nodes"]})
        else:
            by_concept.append([_named_concept(value) for value in values])
    concepts = ConceptRelations(by_concept)
    return lambda node, concept: by_node[cell_text(node)] + concepts.count(concept)


def _named_concept(value: Any) -> str:
    """PubTator3 writes an object in JSON, and `Gene|672` in XML."""
    if isinstance(value, dict):
        return cell_text(value.get("identifier"))
    return cell_text(value).rpartition("|")[2]
