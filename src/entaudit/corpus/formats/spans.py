"""JSON or JSONL in which each record is a text with its spans.

Prodigy, spaCy, doccano, ZELDA, ELEVANT and BERN2 differ only in their names for things.
PubAnnotation and Label Studio spread a mention over several objects.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from io import StringIO
from itertools import islice
from pathlib import Path
from typing import Any

from entaudit.corpus.formats import ReadOptions, _label_studio, _pubannotation, expecting
from entaudit.corpus.formats._layers import (
    Found,
    Layered,
    Marked,
    no_annotator,
    read_layers,
    text_id,
)
from entaudit.corpus.formats._span_fields import (
    document_id,
    field_text,
    fields_of,
    fitted,
    is_span,
    name_of,
    shared_fields,
    spans_of,
)
from entaudit.corpus.markers import composite
from entaudit.corpus.model import Document, Ignored, Record
from entaudit.errors import InputError
from entaudit.files.cells import cell_text
from entaudit.files.jsonstream import JsonStream, open_json

NAMES = (
    *("spans", "prodigy", "spacy", "doccano", "zelda", "elevant", "bern2"),
    *("pubannotation", "labelstudio", "label-studio"),
)
PRIORITY = 85
MENTION = (
    'an item of a list beside a "text", with "start" and "end" (or "begin", "start_offset", '
    '"start_char" or "span"), or as [start, end, label]'
)

_USUAL = ("spans", "ents", "entities", "entity_mentions", "mentions", "annotations", "denotations")
_SIGN = re.compile(
    rf'"(?:{"|".join(_USUAL)}|labels?|index|tracks|predictions|completions|result)"\s*:\s*[\[{{]'
    r'|"(?:start|begin)(?:_offset|_char)?"\s*:'
)
_START = re.compile(r'\s*\[?\s*\{\s*"')
_FIRST_KEYS = r"\s*\[?\s*\{[^\[\]{}]{,2000}?"
_OWN_TEXT = re.compile(rf'{_FIRST_KEYS}(?:"data"\s*:\s*\{{\s*)?"text"\s*:\s*"')
_SPANS_FIRST = re.compile(
    rf'{_FIRST_KEYS}"(?:{"|".join(_USUAL)}|completions)"\s*:\s*\[.{{,2000}}?"(?:start|begin)',
    re.DOTALL,
)
_DIVISIONS = ("sents", "sentences", "paragraphs")
_NO_LAYERS = ("tokens", "relations", "options", "evaluation_span", "index", *_DIVISIONS)
_RECORDS_TO_RECOGNISE = 100
_REJECTED = Ignored("what was rejected or skipped in Prodigy")
_REPEATED = Ignored("further answers to a task; `columns` annotator=NAME reads one annotator's")
_BY_OTHERS = Ignored("answers by other annotators")


def recognise(path: Path, head: str) -> bool:
    if not _START.match(head) or not (_SIGN.search(head) or _OWN_TEXT.match(head)):
        return False
    seen = 0
    with suppress(InputError):
        for _, record in islice(_records(JsonStream(path, StringIO(head))), _RECORDS_TO_RECOGNISE):
            if _has_spans(record):
                return True
            seen += 1
    # No record ends within the head, so its words must tell.
    return not seen and bool(_OWN_TEXT.match(head) or _SPANS_FIRST.match(head))


def read(path: Path, options: ReadOptions) -> Iterator[Record]:
    return read_layers(path, options, _documents)


def _records(stream: JsonStream) -> Iterator[tuple[int, Any]]:
    for _ in stream.top_level():
        yield stream.line, stream.value()


def _records_in(path: Path, encoding: str) -> Iterator[tuple[int, Any]]:
    with open_json(path, encoding) as stream:
        yield from _records(stream)


def _has_spans(record: Any) -> bool:
    if not isinstance(record, dict):
        return False
    if _label_studio.is_task(record):
        return True
    if not any(isinstance(value, str) for value in record.values()):
        return False
    if "tokens" in record and "text" not in record:  # its spans count tokens
        return False
    usual = (*_USUAL, "label", "labels") if "text" in record else _USUAL
    known = _pubannotation.is_document(record) or "wikipedia_ids" in record
    return known or any(items or name in usual for name, items in _lists(record))


def _documents(path: Path, options: ReadOptions) -> Iterator[Found]:
    columns, wanted = options.columns, options.columns.get("annotator")
    copies: Counter[str] = Counter()
    answered: set[object] = set()
    annotators: set[str] = set()
    for line, record in _records_in(path, options.encoding):
        with expecting("record of a text and its spans", path, line):
            found: list[Layered | Ignored]
            if _label_studio.is_task(record):
                found = list(_label_studio.documents(line, record, columns, annotators))
            elif reason := _left_out(record, wanted, answered, annotators):
                found = [reason]
            else:
                found = list(_document(line, record, columns))
        for one in found:
            if isinstance(one, Ignored):
                yield one
                continue
            if not one.document.doc_id:
                # Prodigy asks about one text as often as it has mentions.
                doc_id = text_id(one.document.text, None if "_input_hash" in record else copies)
                one = one._replace(document=one.document._replace(doc_id=doc_id))
            yield from fitted(one)
    if wanted and len(options.peers.files) == 1 and wanted not in map(str.lower, annotators):
        raise no_annotator(path, wanted, filter(None, annotators))


def _annotator(record: Any) -> str:
    return cell_text(
        record.get("_annotator_id") or record.get("_session_id") or record.get("annotator")
    )


def _left_out(
    record: Any, wanted: str | None, answered: set[object], annotators: set[str]
) -> Ignored | None:
    """Prodigy, and Label Studio's short form, write a record for each answer to a task."""
    annotators.add(annotator := _annotator(record))
    if wanted and annotator.lower() != wanted:
        return _BY_OTHERS
    if record.get("answer") in ("reject", "ignore"):
        return _REJECTED
    task = record.get("id") if "annotation_id" in record else record.get("_task_hash")
    if task is not None:
        # The hashes have only 32 bits, so two of a large corpus's tasks may share one.
        if (key := (task, record.get("_input_hash"))) in answered:
            return _REPEATED
        answered.add(key)
    return None


def _document(line: int, record: Any, columns: Mapping[str, str]) -> Iterator[Layered | Ignored]:
    wanted = columns.get("text") or (
        "data" if "text" not in record and "data" in record else "text"
    )
    text = record[next((key for key in record if name_of(key) == wanted), wanted)]
    if not isinstance(text, str):
        raise ValueError(f"its {wanted} is no string")
    doc_id = document_id(record, columns)
    if _pubannotation.is_document(record):
        layers = _pubannotation.layers(line, record)
        if doc_id and record.get("divid") is not None:
            doc_id += f"/{cell_text(record['divid'])}"
    elif "index" in record and "wikipedia_ids" in record:
        layers = {"index": _parallel(line, record)}
    else:
        layers = {}
        for name, items in _lists(record):
            marked = [_marked(line, item, columns) for item in items]
            layers[name] = [m for m in marked if m[3].pop("answer", "") not in ("reject", "ignore")]
            yield from [_REJECTED] * (len(marked) - len(layers[name]))
    if isinstance(record.get("accept"), list) and len(layers.get("spans", ())) == 1:
        layers["spans"][0][3]["accept"] = composite(map(cell_text, record["accept"]))
    sentences, others, paragraphs = (
        [s for i in record.get(key) or () if is_span(i) for s in spans_of(i) if s[1] <= len(text)]
        if isinstance(record.get(key), list)
        else []
        for key in _DIVISIONS
    )
    extra = shared_fields(record, text)
    if annotator := _annotator(record):
        extra["annotator"] = annotator
    yield Layered(
        Document(line, doc_id, text, None, sentences or others, paragraphs), layers, extra
    )


def _lists(record: Mapping[str, Any]) -> Iterator[tuple[str, list[Any]]]:
    """Each list of spans, or empty list, by its name. spaCy keeps groups of them under `spans`."""
    for key, value in record.items():
        groups = value.items() if key == "spans" and isinstance(value, dict) else [(key, value)]
        for name, items in groups:
            if isinstance(items, list) and name not in _NO_LAYERS and all(map(is_span, items[:1])):
                yield name_of(name), items


def _marked(line: int, item: Any, columns: Mapping[str, str]) -> Marked:
    if isinstance(item, list):
        fields = dict(zip(("label", "concept"), map(field_text, item[2:]), strict=False))
        return line, spans_of(item), "", fields
    fields = fields_of(item)
    if isinstance(ids := item.get("id"), list):  # BERN2
        fields["concept"] = composite(ids) if len(ids) > 1 else fields["id"]
    mention = fields.pop(columns.get("mention", "mention"), "") or fields.pop("text", "")
    return line, spans_of(item), mention, fields


def _parallel(line: int, record: Any) -> list[Marked]:
    """ZELDA has a list of places, one of ids and one of titles."""
    places, ids = record["index"], record["wikipedia_ids"]
    titles = record.get("wikipedia_titles") or [""] * len(ids)
    if not len(places) == len(ids) == len(titles):
        raise ValueError("its index, wikipedia_ids and wikipedia_titles differ in length")
    return [
        (line, spans_of(place), "", {"wikipedia_ids": cell_text(page), "name": cell_text(title)})
        for place, page, title in zip(places, ids, titles, strict=True)
    ]
