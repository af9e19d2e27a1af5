"""GutBrainIE's JSON: annotated documents, or articles alone, each under its PubMed id."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from entaudit.corpus.align import aligned
from entaudit.corpus.formats import Copy, ReadOptions, expecting, link_table, offset
from entaudit.corpus.formats._gutbrainie_patch import rewrites
from entaudit.corpus.formats._splicing import copy_rewriting
from entaudit.corpus.model import Document, Mention, Record
from entaudit.files.cells import cell_text
from entaudit.files.jsonstream import open_json
from entaudit.files.streams import read_head, suffix
from entaudit.files.table_reader import cells_of

NAMES = ("gutbrainie",)
PRIORITY = 70
MENTION = 'an item of a document\'s "entities"'

_START = re.compile(r'\s*\{\s*"[^"]*"\s*:\s*\{')
_KEY = re.compile(r'"(metadata|entities|abstract)"\s*:')


def recognise(path: Path, head: str) -> bool:
    return suffix(path) != ".jsonl" and bool(_START.match(head) and _KEY.search(head))


def read(path: Path, options: ReadOptions) -> Iterator[Record]:
    if _is_table(path, options):
        yield from link_table.read(path, options)
        return
    with open_json(path, options.encoding) as stream:
        for doc_id in stream.members():
            line = stream.line
            with expecting("GutBrainIE document", path, line):
                yield from _document(line, doc_id, stream.value())
        stream.end()


def rewrite(copy: Copy) -> None:
    if _is_table(copy.path, copy.options):
        link_table.rewrite(copy)
    else:
        copy_rewriting(copy, rewrites(copy))


def _is_table(path: Path, options: ReadOptions) -> bool:
    """The format's name also stands for its tables of entities and articles."""
    return not read_head(path, options.encoding).lstrip().startswith("{")


def _document(line: int, doc_id: str, fields: Any) -> Iterator[Record]:
    article = fields.get("metadata", fields)
    document = None
    if "title" in article or "entities" not in fields:
        title, abstract = cell_text(article["title"]), cell_text(article["abstract"])
        yield (document := Document.of_parts(line, doc_id, title, abstract))
    relations = Counter(
        place
        for relation in fields.get("relations") or ()
        for place in {_place(relation, "subject_"), _place(relation, "object_")}
    )
    for entity in fields.get("entities") or ():
        location, first, last = place = _place(entity, "")
        shift = 0 if location != "abstract" else document.abstract_start if document else None
        spans = ((first + (shift or 0), last + 1 + (shift or 0)),)
        extra = cells_of(entity)
        mention, concept = extra.pop("text_span"), extra.pop("uri", "")
        label = extra.pop("label", "")
        del extra["location"], extra["start_idx"], extra["end_idx"]
        if "annotator" in article:
            extra["annotator"] = cell_text(article["annotator"])
        if relations:
            extra["relations"] = str(relations[place])
        fits = aligned(document.text, spans, mention) if document else None
        yield Mention(line, mention, concept, label, doc_id, spans, fits, location, extra, shift)


def _place(fields: Any, prefix: str) -> tuple[str, int, int]:
    first, last = offset(fields[prefix + "start_idx"]), offset(fields[prefix + "end_idx"])
    return fields[prefix + "location"].lower(), first, last
