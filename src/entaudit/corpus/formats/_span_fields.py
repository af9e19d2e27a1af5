"""What JSON formats with spans have in common: how they write places, values and ids."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from entaudit.corpus.formats import offset
from entaudit.corpus.model import Span
from entaudit.files.cells import cell_text
from entaudit.files.table_reader import column_name

_ENDS = (
    *(("start", "end"), ("begin", "end"), ("start_offset", "end_offset")),
    ("start_char", "end_char"),
)
_PLACE_KEYS = frozenset(("span", "token_start", "token_end", *(key for p in _ENDS for key in p)))
_PLACE_STARTS = (*(start for start, _ in _ENDS), "span")
ID_KEYS = ("doc_id", "document_id", "pmid", "sourceid", "id", "_id")
_LONGEST_SHARED = 200

name_of = lru_cache(maxsize=4096)(column_name)


def is_span(item: Any) -> bool:
    if isinstance(item, list):
        return len(item) > 1 and all(isinstance(n, str) and n.isdecimal() for n in item[:2])
    return isinstance(item, dict) and (
        isinstance(item.get("span"), list | dict) or any(start in item for start, _ in _ENDS)
    )


def spans_of(item: Any) -> tuple[Span, ...]:
    """From `[0, 5]`, `{"start": 0, "end": 5}` and the like, either of which may be in `span`."""
    if isinstance(item, list):
        if isinstance(item[0], str):
            return ((offset(item[0]), offset(item[1])),)
        return tuple(span for fragment in item for span in spans_of(fragment))
    for start, end in _ENDS:
        if start in item:
            return ((offset(item[start]), offset(item[end])),)
    if not isinstance(item["span"], list | dict):
        raise ValueError("a span has no offsets")
    return spans_of(item["span"])


def stated_spans(item: Any) -> tuple[Span, ...]:
    """As `spans_of`, but none for an object whose offsets are absent or null."""
    if not isinstance(item, dict):
        return spans_of(item)
    for key in _PLACE_STARTS:
        if item.get(key) is not None:
            return spans_of(item)
    return ()


def field_text(value: Any) -> str:
    """A list of strings is a composite."""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "|".join(dict.fromkeys(value))
    return cell_text(value)


def fields_of(item: Mapping[str, Any]) -> dict[str, str]:
    return {
        name_of(key): value if type(value) is str else field_text(value)
        for key, value in item.items()
        if key not in _PLACE_KEYS
    }


def document_id(record: Mapping[str, Any], columns: Mapping[str, str]) -> str:
    """Nothing if the id is to come from the text."""
    wanted = columns.get("doc_id")
    meta = record.get("meta")
    for holder in (record, meta) if isinstance(meta, dict) else (record,):
        named = {name_of(key): value for key, value in holder.items()}
        for key in ID_KEYS if wanted is None else [wanted] if wanted else ():
            if doc_id := cell_text(named.get(key)).strip():
                return doc_id
    if wanted:
        raise KeyError(wanted)
    return ""


def shared_fields(record: Mapping[str, Any], text: str) -> dict[str, str]:
    """A document's short fields, such as its source or a score, which go with its mentions."""
    meta = record.get("meta")
    return {
        name_of(key): cell_text(value)
        for key, value in {**record, **(meta if isinstance(meta, dict) else {})}.items()
        if (isinstance(value, bool) or (isinstance(value, str) and len(value) <= _LONGEST_SHARED))
        and value is not text
        and not key.startswith("_")
        and key not in (*ID_KEYS, "answer")
    }
