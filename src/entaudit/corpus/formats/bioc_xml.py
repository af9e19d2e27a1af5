"""BioC XML, read one document at a time. Entities and external files are never loaded."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from entaudit.corpus.formats import ReadOptions, _bioc, _xml, bioc_json, expecting
from entaudit.corpus.model import Record
from entaudit.files.streams import open_bytes, read_head, suffix

NAMES = ("bioc", "bioc-xml")
PRIORITY = 50
COLUMNS = ("concept",)
MENTION = "an <annotation> in a passage, a sentence or a document"

_LISTS = {
    name: name + "s"
    for name in ("passage", "sentence", "annotation", "location", "relation", "node")
}


def recognise(path: Path, head: str) -> bool:
    """The parser is asked for the root, since XML can state its own encoding."""
    if suffix(path) != ".xml" and not head.lstrip().startswith("<"):
        return False
    parser = _xml.parser(("start",), recover=True)
    with open_bytes(path) as stream:
        parser.feed(stream.read(_xml.CHUNK))
    return any(
        root.tag.rpartition("}")[2] == "collection" for _, root in islice(parser.read_events(), 1)
    )


def read(path: Path, options: ReadOptions) -> Iterator[Record]:
    if read_head(path, options.encoding).lstrip()[:1] in ("{", "["):
        yield from bioc_json.read(path, options)
        return
    for element in _documents(path, options.encoding):
        with expecting("BioC document", path, element.sourceline):
            yield from _bioc.records(_fields(element), element.sourceline, options.columns)


def _documents(path: Path, encoding: str) -> Iterator[Any]:
    with open_bytes(path) as stream:
        yield from _xml.elements(path, _xml.chunks(stream), encoding, "collection", "document")


def _fields(element: Any) -> dict[str, Any]:
    """An element in the shape that BioC JSON gives it."""
    fields = {**element.attrib, "line": element.sourceline, "infons": {}}
    if element.tag == "document":
        fields["passages"] = []
    for child in element:
        if child.tag in _LISTS:
            fields.setdefault(_LISTS[child.tag], []).append(_fields(child))
        elif len(child):
            raise ValueError(f"<{child.tag}> holds markup or an undefined entity")
        elif child.tag == "infon":
            # A key that is repeated, as for each id of a composite, keeps all its values.
            key, value = child.get("key", ""), child.text or ""
            earlier = fields["infons"].get(key)
            if earlier and value != earlier:
                value = f"{earlier}|{value}" if value else earlier
            fields["infons"][key] = value
        else:
            fields[child.tag] = child.text or ""
    return fields
