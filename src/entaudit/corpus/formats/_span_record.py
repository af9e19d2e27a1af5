"""One JSON record of a text and its spans, under the names that various tools give them."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from entaudit.corpus.formats import (
    _label_studio,
    _label_studio_min,
    _pubannotation,
)
from entaudit.corpus.formats._layers import (
    Layered,
    Marked,
)
from entaudit.corpus.formats._span_fields import (
    document_id,
    field_text,
    fields_of,
    is_span,
    name_of,
    shared_fields,
    spans_of,
    stated_spans,
)
from entaudit.corpus.markers import composite
from entaudit.corpus.model import Document, Ignored
from entaudit.files.cells import cell_text

USUAL_LAYERS = (
    "spans",
    "ents",
    "entities",
    "entity_mentions",
    "mentions",
    "annotations",
    "denotations",
)
_DIVISIONS = ("sents", "sentences", "paragraphs")
_NO_LAYERS = ("tokens", "relations", "options", "evaluation_span", "index", *_DIVISIONS)
REJECTED = Ignored("what was rejected or skipped in Prodigy")
_OTHER_USERS = Ignored(
    "spans by other users than the one with the most in each text; "
    "`columns` annotator=NAME reads one user's"
)
_ACCEPTED_FOR_SEVERAL = "the field accept; It is read only where a task has one span"


def layered(line: int, record: Any, columns: Mapping[str, str]) -> Iterator[Layered | Ignored]:
    """The record's text with its layers, after a count of each span that is left out."""
    wanted = columns.get("text") or (
        "data" if "text" not in record and "data" in record else "text"
    )
    key = next((key for key in record if name_of(key) == wanted), None)
    if key is None:
        raise ValueError(
            f"it lacks {wanted!r}, and has {', '.join(list(record)[:20]) or 'nothing'}. Name the "
            "field of the text with `columns` text=NAME"
        )
    if not isinstance(text := record[key], str):
        raise ValueError(f"its {wanted} is no string")
    doc_id = document_id(record, columns)
    unread: list[str] = []
    if _label_studio_min.is_record(record):
        unread += _label_studio_min.ids_without_offsets(record, text)
        record = _label_studio_min.with_answers_in_regions(record)
    if _pubannotation.is_document(record):
        layers = _pubannotation.layers(line, record)
        if doc_id and record.get("divid") is not None:
            doc_id += f"/{cell_text(record['divid'])}"
    elif "index" in record and "wikipedia_ids" in record:
        layers = {"index": _parallel(line, record)}
    else:
        layers = {}
        for name, items in lists_of(record):
            marked = [_marked(line, item, columns) for item in items]
            layers[name] = [m for m in marked if m[3].pop("answer", "") not in ("reject", "ignore")]
            yield from [REJECTED] * (len(marked) - len(layers[name]))
    if isinstance(accepted := record.get("accept"), list) and "spans" in layers:
        concept = composite(map(cell_text, accepted))
        if len(layers["spans"]) == 1:
            layers["spans"][0][3]["accept"] = concept
        elif concept:
            unread.append(_ACCEPTED_FOR_SEVERAL)
    extra = shared_fields(record, text)
    if annotators := annotators_of(record):
        extra["annotator"] = annotators[0]
    if len(users := _doccano_users(record)) > 1:
        named = [user for user in users if user.lower() == columns.get("annotator")]
        user = extra["annotator"] = named[0] if named else users.most_common(1)[0][0]
        layers["annotations"] = [m for m in layers["annotations"] if m[3].get("user", user) == user]
        yield from [_OTHER_USERS] * (users.total() - users[user])
    sentences, others, paragraphs = (
        [s for i in record.get(key) or () if is_span(i) for s in spans_of(i) if s[1] <= len(text)]
        if isinstance(record.get(key), list)
        else []
        for key in _DIVISIONS
    )
    document = Document(line, doc_id, text, None, sentences or others, paragraphs)
    yield Layered(document, layers, extra, unread=unread)


def annotators_of(record: Any) -> list[str]:
    """Those whose work is in a record."""
    if _label_studio.is_storage_record(record):
        record = _label_studio.task_of(record)
    if _label_studio.is_task(record):
        return list(_label_studio.annotators(record))
    for key in ("_annotator_id", "_session_id", "annotator"):
        if record.get(key):
            return [cell_text(record[key])]
    return list(_doccano_users(record))


def _doccano_users(record: Any) -> Counter[str]:
    """The spans of each user, whom doccano's earlier releases export together."""
    items = record.get("annotations")
    return Counter(
        cell_text(item["user"])
        for item in (items if isinstance(items, list) else ())
        if isinstance(item, dict) and "start_offset" in item and "user" in item
    )


def lists_of(record: Mapping[str, Any]) -> Iterator[tuple[str, list[Any]]]:
    """Each list of mentions, or empty list, by its name. spaCy keeps groups under `spans`."""
    for key, value in record.items():
        groups = value.items() if key == "spans" and isinstance(value, dict) else [(key, value)]
        for name, items in groups:
            if isinstance(items, list) and name not in _NO_LAYERS and _is_layer(name, items):
                yield name_of(name), items


def _is_layer(name: str, items: list[Any]) -> bool:
    """Some of a list's mentions may lack offsets, and all may if it has a usual name."""
    if not items or is_span(items[0]):
        return True
    return isinstance(items[0], dict) and (name in USUAL_LAYERS or any(map(is_span, items)))


def _marked(line: int, item: Any, columns: Mapping[str, str]) -> Marked:
    if isinstance(item, list):
        fields = dict(zip(("label", "concept"), map(field_text, item[2:]), strict=False))
        return line, spans_of(item), "", fields
    fields = fields_of(item)
    if isinstance(ids := item.get("id"), list):  # BERN2
        fields["concept"] = composite(ids) if len(ids) > 1 else fields["id"]
    mention = fields.pop(columns.get("mention", "mention"), "") or fields.pop("text", "")
    return line, stated_spans(item), mention, fields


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
