"""JSON or JSONL in which each record is a text with its spans.

Prodigy, spaCy, doccano, ZELDA, ELEVANT and BERN2 differ only in their names for things.
PubAnnotation and Label Studio spread a mention over several objects.
"""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from io import StringIO
from itertools import islice
from pathlib import Path
from typing import Any

from entaudit.corpus.formats import (
    JSON_START,
    PeerFiles,
    ReadOptions,
    _label_studio,
    _label_studio_min,
    _pubannotation,
    expecting,
)
from entaudit.corpus.formats._counting import fitted, usual_counting
from entaudit.corpus.formats._layers import (
    Found,
    Layered,
    no_annotator,
    read_layers,
    text_id,
)
from entaudit.corpus.formats._span_fields import (
    is_span,
)
from entaudit.corpus.formats._span_record import (
    REJECTED,
    USUAL_LAYERS,
    annotators_of,
    layered,
    lists_of,
)
from entaudit.corpus.model import Document, Ignored, Note, Record
from entaudit.errors import InputError
from entaudit.files.cells import cell_text
from entaudit.files.jsonstream import JsonStream, open_json

NAMES = (
    *("spans", "prodigy", "spacy", "doccano", "zelda", "elevant", "bern2"),
    *("pubannotation", "labelstudio", "label-studio"),
)
PRIORITY = 85
COLUMNS = ("text", "doc_id", "mention", "concept", "label", "layer", "annotator")
MENTION = (
    'an item of a list beside a "text", with "start" and "end" (or "begin", "start_offset", '
    '"start_char" or "span"), or as [start, end, label]'
)

_SIGN = re.compile(
    rf'"(?:{"|".join(USUAL_LAYERS)}|labels?|index|tracks|predictions|completions|result)"\s*:\s*[\[{{]'
    r'|"(?:start|begin)(?:_offset|_char)?"\s*:'
)
_FIRST_KEYS = r"\s*\[?\s*\{[^\[\]{}]{,2000}?"
_OWN_TEXT = re.compile(rf'{_FIRST_KEYS}(?:"data"\s*:\s*\{{\s*)?"text"\s*:\s*"')
_SPANS_FIRST = re.compile(
    rf'{_FIRST_KEYS}"(?:{"|".join(USUAL_LAYERS)}|completions)"\s*:\s*\[.{{,2000}}?"(?:start|begin)',
    re.DOTALL,
)
_RECORDS_TO_RECOGNISE = 100
_REPEATED = Ignored("further answers to a task; `columns` annotator=NAME reads one annotator's")
_BY_OTHERS = Ignored("answers by other annotators")
_UNANSWERED = Ignored("tasks that have no annotations yet")
_GIVE_TEXTS = (
    "Give the texts with `documents`: a folder of the .txt files under the names that they were "
    "uploaded with, or a table of doc_id and text."
)
_RECORD = "record of a text and its spans"


def recognise(path: Path, head: str) -> bool:
    if not JSON_START.match(head) or not (_SIGN.search(head) or _OWN_TEXT.match(head)):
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
    if options.columns.get("annotator") and not options.texts_only:
        options.peers.once("annotator", partial(_require_annotator, options))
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
    if _label_studio.is_task(record) or _label_studio.is_storage_record(record):
        return True
    if not any(isinstance(value, str) for value in record.values()):
        return False
    if "tokens" in record and "text" not in record:  # its spans count tokens
        return False
    usual = (*USUAL_LAYERS, "label", "labels") if "text" in record else USUAL_LAYERS
    known = _pubannotation.is_document(record) or "wikipedia_ids" in record
    return known or any(
        any(map(is_span, items)) if items else name in usual for name, items in lists_of(record)
    )


def _documents(path: Path, options: ReadOptions) -> Iterator[Found]:
    """A file's documents, with their offsets in characters."""

    def survey(files: PeerFiles) -> dict[str, str]:
        return usual_counting(found for file, _ in files for found in _as_written(file, options))

    usual = partial(options.peers.once, "counting", survey)
    for found in _as_written(path, options):
        yield from fitted(found, usual) if isinstance(found, Layered) else [found]


def _as_written(path: Path, options: ReadOptions) -> Iterator[Found]:
    copies: Counter[str] = Counter()
    answered: set[object] = set()
    for number, (line, record) in enumerate(_records_in(path, options.encoding)):
        with expecting(_RECORD, path, line):
            found: list[Layered | Ignored]
            if _label_studio.is_storage_record(record):
                chosen = options.peers.once("annotations", partial(_chosen_annotations, options))
                if (path, number) not in chosen:
                    is_cancelled = record.get("was_cancelled")
                    yield _label_studio.CANCELLED if is_cancelled else _label_studio.OTHER_VERSION
                    continue
                record = _label_studio.task_of(record)
            is_task = _label_studio.is_task(record)
            if is_task:
                found = list(_label_studio.documents(line, record, options.columns))
            elif reason := _left_out(record, options.columns.get("annotator"), answered):
                found = [reason]
            else:
                found = list(layered(line, record, options.columns))
        for one in found:
            if isinstance(one, Ignored):
                yield one
            elif (is_task or _label_studio_min.is_record(record)) and (
                name := _label_studio.file_name(one)
            ):
                yield from _without_text(path, one, name, cell_text(record.get("id")), options)
            elif one.document.doc_id:
                yield one
            else:
                # Prodigy asks about one text as often as it has mentions.
                doc_id = text_id(one.document.text, None if "_input_hash" in record else copies)
                yield one._replace(document=one.document._replace(doc_id=doc_id))


def _all_records(files: PeerFiles, encoding: str) -> Iterator[tuple[Path, int, int, Any]]:
    """Each record of a corpus, after its file, its number there and its line."""
    for path, _ in files:
        for number, (line, record) in enumerate(_records_in(path, encoding)):
            yield path, number, line, record


def _chosen_annotations(options: ReadOptions, files: PeerFiles) -> set[tuple[Path, int]]:
    """The file and number of the one storage record that is read for each Label Studio task."""
    best: dict[object, tuple[tuple[bool, bool, int], tuple[Path, int]]] = {}
    for path, number, line, record in _all_records(files, options.encoding):
        with expecting(_RECORD, path, line):
            if _label_studio.is_storage_record(record):
                place, rank = (path, number), _label_studio.preference(record, options.columns)
                task = record["task"].get("id") or place
                if task not in best or rank > best[task][0]:
                    best[task] = rank, place
    return {place for _, place in best.values()}


def _without_text(
    path: Path, found: Layered, name: str, task_id: str, options: ReadOptions
) -> Iterator[Found]:
    """A Label Studio task that points to the file `name`, as a document whose text is elsewhere."""
    line, doc_id, address, *_ = found.document
    if not options.columns.get("doc_id") and doc_id in ("", task_id):
        doc_id = name
    if not options.has_documents:
        stated = (words for marked in found.layers.values() for _, _, words, _ in marked)
        if not all(stated):
            problem = f"the task holds the path {address[:100]!r}, not its text. {_GIVE_TEXTS}"
            raise InputError(path, problem, line)
        yield Note(f"Some tasks hold a path, not their text. {_GIVE_TEXTS}")
    yield found._replace(document=Document(line, doc_id, ""), has_text=False)


def _require_annotator(options: ReadOptions, files: PeerFiles) -> None:
    """Refuse a corpus in which the chosen annotator has no part."""
    wanted, seen = options.columns["annotator"], set()
    for path, _, line, record in _all_records(files, options.encoding):
        with expecting(_RECORD, path, line):
            names = annotators_of(record)
        if wanted in map(str.lower, names):
            return
        seen.update(names)
    raise no_annotator(files[0][0], wanted, seen)


def _left_out(record: Any, wanted: str | None, answered: set[object]) -> Ignored | None:
    """Prodigy, and Label Studio's JSON-MIN, write a record for each answer to a task."""
    is_min = _label_studio_min.is_record(record)
    if is_min and record["annotation_id"] is None:
        return _UNANSWERED
    if wanted and wanted not in map(str.lower, annotators_of(record)):
        return _BY_OTHERS
    if record.get("answer") in ("reject", "ignore"):
        return REJECTED
    task = record.get("id") if is_min else record.get("_task_hash")
    if task is not None:
        # The hashes have only 32 bits, so two of a large corpus's tasks may share one.
        if (key := (task, record.get("_input_hash"))) in answered:
            return _REPEATED
        answered.add(key)
    return None
