"""Label Studio's tasks. The results that share a region's id are one mention and its fields."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import unquote

from entaudit.corpus.align import aligned
from entaudit.corpus.formats._layer_choice import may_hold_ids
from entaudit.corpus.formats._layers import Layered, Marked
from entaudit.corpus.formats._span_fields import (
    document_id,
    field_text,
    name_of,
    shared_fields,
    stated_spans,
)
from entaudit.corpus.model import Document, Ignored, Span
from entaudit.files.cells import cell_text

CANCELLED = Ignored("annotations that were cancelled")
OTHER_VERSION = Ignored(
    "other versions of tasks, as the ground truth or else the fullest was read; "
    "`columns` annotator=NAME reads one annotator's or model's"
)

_LAYERS = {"annotations": "annotations", "completions": "annotations", "predictions": "predictions"}
_STORED_FILE = re.compile(
    r"(?:/data/(?:upload|local-files)/|/storage-data/|upload/\d+/|(?:s3|gs|azure-blob)://).+"
)
_WEB_ADDRESS = re.compile(r"https?://\S+")
_UPLOAD_PREFIX = re.compile(r"(?<=/)[0-9a-f]{8}-(?=[^/]*$)")


def is_task(record: Mapping[str, Any]) -> bool:
    return isinstance(record.get("data"), dict) and not _LAYERS.keys().isdisjoint(record)


def is_storage_record(record: Mapping[str, Any]) -> bool:
    """Whether it is one annotation with its task inside, as target storage receives them."""
    task = record.get("task")
    has_data = isinstance(task, dict) and isinstance(task.get("data"), dict)
    return has_data and isinstance(record.get("result"), list)


def task_of(storage_record: Mapping[str, Any]) -> dict[str, Any]:
    """The task, with the record as its one annotation."""
    return {**storage_record["task"], "annotations": [storage_record]}


def annotators(task: Any) -> Iterator[str]:
    """Every name by which one of the task's versions can be chosen."""
    for key in _LAYERS:
        for version in _versions(task, key):
            if not version.get("was_cancelled"):
                yield from _names(version)


def preference(version: Any, columns: Mapping[str, str]) -> tuple[bool, bool, int]:
    """Of a task's versions, the greatest is read. The first item says whether it may be."""
    wanted = columns.get("annotator")
    is_wanted = not wanted or wanted in map(str.lower, _names(version))
    return (
        is_wanted and not version.get("was_cancelled"),
        version.get("ground_truth") is True,
        len(version.get("result") or ()),
    )


def documents(line: int, task: Any, columns: Mapping[str, str]) -> Iterator[Layered | Ignored]:
    """One for each of the task's texts that has regions."""
    texts: dict[str, dict[str, list[Marked]]] = defaultdict(dict)
    done: list[str] = []
    unread: list[str] = []
    for key, layer in _LAYERS.items():
        versions = _versions(task, key)
        wanted = [version for version in versions if preference(version, columns)[0]]
        best = max(wanted, key=lambda version: preference(version, columns), default=None)
        for version in versions:
            if version is not best:
                yield CANCELLED if version.get("was_cancelled") else OTHER_VERSION
        if best is not None:
            done.append(layer)
            unread += _ids_of_the_whole_task(best)
            for target, marked in regions(line, best):
                texts[_text_key(task["data"], target, columns)].setdefault(layer, []).append(marked)
    doc_id = document_id({"id": task.get("id"), **task["data"]}, columns)
    for key in list(texts) or [_text_key(task["data"], "", columns)]:
        text = task["data"][key]
        own_id = f"{doc_id}/{key}" if len(texts) > 1 and doc_id else doc_id
        yield Layered(
            Document(line, own_id, text),
            layers={layer: texts.get(key, {}).get(layer, []) for layer in done},
            extra=shared_fields(task["data"], text),
            only_these=True,
            unread=unread,
        )


def regions(line: int, version: Any) -> Iterator[tuple[str, Marked]]:
    """Each region, after the name of the text that it is in. One may have no offsets."""
    found: dict[tuple[object, tuple[Span, ...]], tuple[str, Marked]] = {}
    places: dict[object, tuple[Span, ...]] = {}
    shared = {"annotator": "".join(_names(version)[:1]), "score": cell_text(version.get("score"))}
    shared = {name: value for name, value in shared.items() if value}
    # An answer about a region need not repeat its offsets, so the regions come first.
    for number, result in enumerate(sorted(version["result"], key=lambda r: not _is_region(r))):
        value, region = result.get("value") or {}, result.get("id") or number
        if "startOffset" in value:
            raise ValueError("it marks HTML or a dialogue, and only plain text is read")
        if not _is_region(result) and region not in places:
            continue  # a relation, or an answer about the whole task
        spans = stated_spans(value) or places.get(region, ())
        places.setdefault(region, spans)
        target, (_, _, mention, fields) = found.get((region, spans)) or (
            cell_text(result.get("to_name")),
            (line, spans, "", dict(shared)),
        )
        if isinstance(value.get("text"), str):
            mention = value["text"].replace("\\n", "\n")
        kind = result.get("type") or "labels"
        if (given := answer(kind, value)) is not None:
            is_label = kind == "labels" and "label" not in fields
            fields["label" if is_label else name_of(result["from_name"])] = given
        if comment := (result.get("meta") or {}).get("text"):  # what the editor calls normalization
            fields["meta"] = field_text(comment)
        if result.get("score") is not None:
            fields["score"] = cell_text(result["score"])
        found[region, spans] = target, (line, spans, mention, fields)
    yield from found.values()


def answer(kind: str, value: Mapping[str, Any]) -> str | None:
    """What a control of this kind was given. Of a path in a taxonomy, that is the last step."""
    given = value.get("text" if kind == "textarea" else kind)
    if kind == "taxonomy":
        given = [steps[-1] for steps in given or ()]
    return None if given is None else field_text(given)


def file_name(found: Layered) -> str | None:
    """The name of the file that a task points to, if its text is only that file's address."""
    text = found.document.text
    if not _STORED_FILE.fullmatch(text) and not _is_web_file(found):
        return None
    path = unquote(text.partition("?d=")[2] or text).partition("?")[0]
    if "upload" in path:
        path = _UPLOAD_PREFIX.sub("", path)
    return path.rpartition("/")[2].removesuffix(".txt")


def _is_web_file(found: Layered) -> bool:
    """An address may be the text itself, as in a post that is nothing but a link."""
    text = found.document.text
    if not _WEB_ADDRESS.fullmatch(text):
        return False
    marked = [(spans, words) for layer in found.layers.values() for _, spans, words, _ in layer]
    if stated := [(spans, words) for spans, words in marked if spans and words]:
        return not any(aligned(text, spans, words) for spans, words in stated)
    is_whole = all(spans == ((0, len(text)),) for spans, _ in marked)
    return not is_whole or text.partition("?")[0].endswith(".txt")


def _versions(task: Any, key: str) -> list[Any]:
    """An export may list predictions by their numbers alone."""
    return [version for version in task.get(key) or () if isinstance(version, dict)]


def _names(version: Any) -> list[str]:
    who = version.get("completed_by") or version.get("model_version")
    names = [who.get("email"), who.get("id")] if isinstance(who, dict) else [who]
    return [cell_text(name) for name in names if name]


def _text_key(data: Any, target: str, columns: Mapping[str, str]) -> str:
    """Results name the text's tag, which only by custom has the name of its field."""
    keys = {name_of(key): key for key, value in data.items() if isinstance(value, str)}
    if columns.get("text"):
        return str(keys[columns["text"]])
    if not keys:
        raise ValueError("its data holds no text")
    longest = max(keys.values(), key=lambda key: len(data[key]))
    return str(keys.get(name_of(target)) or keys.get("text") or longest)


def _is_region(result: Any) -> bool:
    has_start = (result.get("value") or {}).get("start") is not None
    return has_start or cell_text(result.get("type")).endswith("labels")


def _ids_of_the_whole_task(version: Any) -> Iterator[str]:
    """The controls that seem to hold ids, but belong to no region."""
    known = {result.get("id") for result in version["result"] if _is_region(result)} - {None}
    for result in version["result"]:
        if result.get("from_name") and not _is_region(result) and result.get("id") not in known:
            name = name_of(result["from_name"])
            given = answer(cell_text(result.get("type")), result.get("value") or {})
            if may_hold_ids(name, given or ""):
                yield f"the field {name}; A control needs perRegion to tie its ids to mentions"
