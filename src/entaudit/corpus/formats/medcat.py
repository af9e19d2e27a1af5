"""MedCATtrainer exports: projects of documents, each with its annotations."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from entaudit.corpus.align import aligned
from entaudit.corpus.formats import ReadOptions, expecting, offset
from entaudit.corpus.model import Document, Ignored, Mention, Named, Record
from entaudit.errors import InputError
from entaudit.files.cells import cell_text
from entaudit.files.jsonstream import open_json

NAMES = ("medcat", "medcattrainer")
PRIORITY = 30
MENTION = 'an item of a document\'s "annotations"'

_KEPT = ("user", "validated", "correct", "alternative", "irrelevant", "manually_created", "acc")


def recognise(path: Path, head: str) -> bool:
    return bool(re.match(r'\s*\{[^\[{]*"projects"\s*:\s*\[', head))


def read(path: Path, options: ReadOptions) -> Iterator[Record]:
    with open_json(path, options.encoding) as stream:
        projects = 0
        for _ in stream.only("projects"):
            for _ in stream.elements():
                projects += 1
                for _ in stream.only("documents"):
                    for line, fields in stream.records():
                        with expecting("MedCATtrainer document", path, line):
                            yield from _document(line, fields)
        stream.end()
    if not projects:
        raise InputError(path, "there are no MedCATtrainer projects here.")


def _document(line: int, fields: Any) -> Iterator[Record]:
    # Names need not differ between documents, but ids do.
    doc_id, text = cell_text(fields.get("id") or fields["name"]), cell_text(fields["text"])
    yield Document(line, doc_id, text)
    relations = Counter(
        entity
        for relation in fields.get("relations") or ()
        for entity in {relation.get("start_entity"), relation.get("end_entity")} - {None}
    )
    annotations = fields.get("annotations") or ()
    for annotation in annotations.values() if isinstance(annotations, dict) else annotations:
        if annotation.get("killed") or annotation.get("deleted"):
            yield Ignored("MedCATtrainer annotations that were killed or deleted")
            continue
        mention, concept = cell_text(annotation["value"]), cell_text(annotation["cui"])
        spans = ((offset(annotation["start"]), offset(annotation["end"])),)
        extra = {name: cell_text(annotation[name]) for name in _KEPT if name in annotation}
        extra["document_name"] = cell_text(fields.get("name"))
        if relations:
            extra["relations"] = str(relations[annotation.get("id")])
        if name := cell_text(annotation.get("pretty_name")):
            yield Named(concept, name, mention)
        fits = aligned(text, spans, mention)
        yield Mention(line, mention, concept, "", doc_id, spans, fits, "", extra)
