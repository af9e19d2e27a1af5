"""MedCATtrainer exports: projects of documents, each with its annotations.

An export holds two outputs. The layer `annotations` is what the annotators left standing, and
`predictions` is what MedCAT gave them to review.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from entaudit.corpus.align import aligned
from entaudit.corpus.formats import PeerFiles, ReadOptions, expecting, offset
from entaudit.corpus.formats._layers import no_annotator
from entaudit.corpus.model import Document, Ignored, Mention, Named, Note, Record
from entaudit.errors import InputError
from entaudit.files.cells import cell_text
from entaudit.files.jsonstream import open_json

NAMES = ("medcat", "medcattrainer")
PRIORITY = 30
COLUMNS = ("layer", "annotator")
MENTION = 'an item of a document\'s "annotations"'

_REVIEWED, _PREDICTED = "annotations", "predictions"
_NOTES = {
    _REVIEWED: Note(
        "This is the output as annotators corrected it in MedCATtrainer, without MedCAT's errors. "
        f"To measure MedCAT itself, give `columns` layer={_PREDICTED}."
    ),
    _PREDICTED: Note(
        "This is MedCAT's own output, with the links that were deleted, killed or replaced in "
        "MedCATtrainer."
    ),
}
# Choosing an alternative overwrites MedCAT's concept. Leaving those links out would flatter it.
_REPLACED, _REPLACED_NAME = "medcat:replaced", "A wrong concept, which an annotator replaced"
_KEPT = ("user", "validated", "correct", "alternative", "irrelevant", "manually_created", "acc")
_REJECTIONS = ("deleted", "killed")


def recognise(path: Path, head: str) -> bool:
    return bool(re.match(r'\s*\{[^\[{]*"projects"\s*:\s*\[', head))


def read(path: Path, options: ReadOptions) -> Iterator[Record]:
    layer = options.columns.get("layer") or _REVIEWED
    if not options.texts_only:
        if layer not in _NOTES:
            problem = f"there is no layer {layer!r}. The layers are {' and '.join(_NOTES)}."
            raise InputError(path, problem)
        if options.columns.get("annotator"):
            options.peers.once("annotator", partial(_require_annotator, options))
        yield _NOTES[layer]
    annotator = None if options.texts_only else options.columns.get("annotator")
    for line, fields in _documents(path, options.encoding):
        with expecting("MedCATtrainer document", path, line):
            if annotator and annotator not in map(str.lower, _users(fields)):
                yield Ignored(f"MedCATtrainer documents with no annotation by {annotator}")
            else:
                yield from _document(line, fields, layer == _PREDICTED, annotator)


def _documents(path: Path, encoding: str) -> Iterator[tuple[int, Any]]:
    with open_json(path, encoding) as stream:
        projects = 0
        for _ in stream.only("projects"):
            for _ in stream.elements():
                projects += 1
                for _ in stream.only("documents"):
                    yield from stream.records()
        stream.end()
    if not projects:
        raise InputError(path, "there are no MedCATtrainer projects here.")


def _annotations(document: Any) -> list[Any]:
    given = document.get("annotations") or ()
    return list(given.values() if isinstance(given, dict) else given)


def _users(document: Any) -> set[str]:
    return {cell_text(annotation.get("user")) for annotation in _annotations(document)} - {""}


def _require_annotator(options: ReadOptions, files: PeerFiles) -> None:
    users: set[str] = set()
    for path, _ in files:
        for line, fields in _documents(path, options.encoding):
            with expecting("MedCATtrainer document", path, line):
                users |= _users(fields)
    if (wanted := options.columns["annotator"]) not in map(str.lower, users):
        raise no_annotator(files[0][0], wanted, users)


def _left_out(annotation: Mapping[str, Any], predicted: bool, annotator: str | None) -> str | None:
    """The reason, if an annotation is no part of the output that is read."""
    if annotator and cell_text(annotation.get("user")).lower() != annotator:
        return f"MedCATtrainer annotations by others than {annotator}"
    if predicted and annotation.get("manually_created"):
        return "MedCATtrainer annotations that annotators added"
    if not predicted and any(map(annotation.get, _REJECTIONS)):
        return "MedCATtrainer annotations that were killed or deleted"
    return None


def _document(line: int, fields: Any, predicted: bool, annotator: str | None) -> Iterator[Record]:
    # Names need not differ between documents, but ids do.
    doc_id, text = cell_text(fields.get("id") or fields["name"]), cell_text(fields["text"])
    yield Document(line, doc_id, text)
    relations = Counter(
        entity
        for relation in fields.get("relations") or ()
        for entity in {relation.get("start_entity"), relation.get("end_entity")} - {None}
    )
    kept = _KEPT + _REJECTIONS if predicted else _KEPT
    for annotation in _annotations(fields):
        if reason := _left_out(annotation, predicted, annotator):
            yield Ignored(reason)
            continue
        mention, concept = cell_text(annotation["value"]), cell_text(annotation["cui"])
        name = cell_text(annotation.get("pretty_name"))
        spans = ((offset(annotation["start"]), offset(annotation["end"])),)
        extra = {flag: cell_text(annotation[flag]) for flag in kept if flag in annotation}
        extra["document_name"] = cell_text(fields.get("name"))
        if predicted and annotation.get("alternative"):
            extra["alternative_cui"] = concept
            concept, name = _REPLACED, _REPLACED_NAME
        if relations:
            extra["relations"] = str(relations[annotation.get("id")])
        if name:
            yield Named(concept, name, mention)
        fits = aligned(text, spans, mention)
        yield Mention(line, mention, concept, "", doc_id, spans, fits, "", extra)
