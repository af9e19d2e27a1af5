"""BioC JSON: a collection, a list or a stream of them, or PubTator3's `{"PubTator3": [...]}`."""

import re
from collections.abc import Iterator
from pathlib import Path

from entaudit.corpus.formats import ReadOptions, _bioc, expecting
from entaudit.corpus.model import Record
from entaudit.errors import InputError
from entaudit.files.jsonstream import JsonStream, open_json

NAMES = ("bioc-json",)
PRIORITY = 40
COLUMNS = ("concept",)
MENTION = 'an item of the "annotations" of a passage, a sentence or a document'

_ROOT = re.compile(r'\s*\{\s*"PubTator3"\s*:')
_PASSAGES = re.compile(r'"passages"\s*:\s*\[')


def recognise(path: Path, head: str) -> bool:
    return head.lstrip()[:1] in ("{", "[") and bool(_ROOT.match(head) or _PASSAGES.search(head))


def read(path: Path, options: ReadOptions) -> Iterator[Record]:
    with open_json(path, options.encoding) as stream:
        if not stream.peek():
            raise InputError(path, "the file is empty.")
        for _ in stream.top_level():
            yield from _collection_or_document(path, stream, options)


def _collection_or_document(
    path: Path, stream: JsonStream, options: ReadOptions
) -> Iterator[Record]:
    start, fields, is_collection = stream.line, {}, False
    for name in stream.members():
        if name in ("documents", "PubTator3"):
            is_collection = True
            for line, document in stream.records():
                with expecting("BioC document", path, line):
                    yield from _bioc.records(document, line, options.columns)
        elif name in ("id", "pmid", "passages", "annotations", "relations"):
            fields[name] = stream.value()
        else:
            stream.value()
    if not is_collection:
        with expecting("BioC document", path, start):
            yield from _bioc.records(fields, start, options.columns)
