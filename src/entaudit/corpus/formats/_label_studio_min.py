"""Label Studio's JSON-MIN: an annotation as one flat record, with a key for each control.

Regions lose their ids, so only offsets tie an answer to its region. A text area or a choice with
one answer loses its offsets too.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from entaudit.corpus.formats._label_studio import answer
from entaudit.corpus.formats._layer_choice import may_hold_ids
from entaudit.corpus.formats._span_fields import ID_KEYS, is_span, name_of, stated_spans
from entaudit.corpus.model import Span

_KINDS = ("taxonomy", "choices", "number", "rating", "datetime")
_USE_JSON = (
    "Label Studio's JSON-MIN does not say which id is whose, so export the project as full JSON"
)


def is_record(record: Mapping[str, Any]) -> bool:
    return "annotation_id" in record


def with_answers_in_regions(record: Mapping[str, Any]) -> dict[str, Any]:
    """The record, with each answer about a region moved into that region as a field."""
    merged = dict(record)
    by_place: dict[tuple[Span, ...], list[dict[str, Any]]] = defaultdict(list)
    answers: list[tuple[str, Any, str]] = []
    layers = []
    for key, items in record.items():
        placed = [item for item in _items(items) if isinstance(item, dict) and is_span(item)]
        if any("labels" in item for item in placed):
            layers.append(key)
            merged[key] = [dict(item) for item in items]
            for region in merged[key]:
                by_place[stated_spans(region)].append(region)
        elif given := [(key, item, text) for item in placed if (text := _answer(item)) is not None]:
            answers += given
            merged[key] = []
    for key, item, text in answers:
        spans = stated_spans(item)
        region = next((region for region in by_place[spans] if key not in region), None)
        if region is None:  # a taxonomy can mark regions by itself
            region = {"start": item["start"], "end": item["end"]}
            if isinstance(item.get("text"), str):
                region["text"] = item["text"]
            layers = layers or [key]
            merged[layers[0]].append(region)
            by_place[spans].append(region)
        region[key] = text
    emptied = {key for key, _, _ in answers}.difference(layers)
    return {key: value for key, value in merged.items() if key not in emptied}


def ids_without_offsets(record: Mapping[str, Any], text: str) -> Iterator[str]:
    """The fields that seem to hold ids of mentions, but do not say of which."""
    for key, value in record.items():
        name = name_of(key)
        loose = [item for item in _items(value) if isinstance(item, str) and item != text]
        if name not in ID_KEYS and any(may_hold_ids(name, item) for item in loose):
            yield f"the field {name}; {_USE_JSON}"


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _answer(item: Mapping[str, Any]) -> str | None:
    if isinstance(item.get("text"), list):
        return answer("textarea", item)
    return next((answer(kind, item) for kind in _KINDS if kind in item), None)
