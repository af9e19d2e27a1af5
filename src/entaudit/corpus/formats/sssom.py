"""SSSOM's mappings. The subject's label is the mention, and the object is its concept."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from entaudit.corpus.formats import ReadOptions
from entaudit.corpus.formats._columns import CONCEPT_NAME
from entaudit.corpus.model import Ignored, Mention, Record
from entaudit.errors import InputError
from entaudit.files.streams import read_lines, suffix
from entaudit.files.table_reader import WORKBOOKS, Layout, column_name, read_layout, rows_of
from entaudit.files.table_writer import unguard

NAMES = ("sssom",)
PRIORITY = 83
COLUMNS = ("mention", "concept", "label")
MENTION = "a row below the header"

_REQUIRED = ("predicate_id", "object_id")
_SLOTS = (*_REQUIRED, "subject_id", "subject_label", "object_label", "predicate_modifier")
_HEADER = re.compile(
    r'(?:^|[\t,;|\r])[ "]*(predicate|object)[_ -]id[ "]*(?=[\t,;|\r]|$)', re.I | re.M
)
_TO_LITERALS = re.compile(r"^(?!#)(?=.*\bpredicate_id\b)(?=.*\bobject_label\b)", re.MULTILINE)
_METADATA = re.compile(r"^# ?(?:curie_map|mapping_set_id):", re.MULTILINE)
_DIFFERENT = re.compile("owl[:#](?:differentFrom|disjointWith|propertyDisjointWith)$")
_NO_OBJECT_ID = (
    "these SSSOM mappings have no object_id. They map to literals, which are words, so there is no "
    "concept to audit. To judge the words as if they were concepts, give `columns` "
    "mention=subject_label and `columns` concept=object_label."
)


def recognise(path: Path, head: str) -> bool:
    if suffix(path) in WORKBOOKS:
        return ".sssom." in path.name.lower()
    if head.lstrip().startswith(("{", "[", "<")) or not re.search(
        "(?i)predicate.id|curie_map", head
    ):
        return False
    if _is_header(head) or _TO_LITERALS.match(head):
        return True
    return head.startswith("#") and bool(_METADATA.search(head))


def read(path: Path, options: ReadOptions) -> Iterator[Record]:
    layout, columns = _layout(path, options.encoding), options.columns
    roles = {"mention": "subject_label", "concept": "object_id", "label": "predicate_id"}
    for role in roles:
        if columns.get(role) and columns[role] not in layout.names:
            problem = f"there is no column {columns[role]!r}: the columns are "
            raise InputError(path, f"{problem}{', '.join(layout.names)}.", layout.header_line)
    mentions, concepts, labels = (columns.get(role, name) for role, name in roles.items())
    is_named = "object_label" in layout.names and concepts == "object_id"
    is_named = is_named and CONCEPT_NAME not in columns
    for line, cells, _ in rows_of(path, layout, options.encoding):
        subject, modifier = cells.get("subject_id", ""), cells.pop("predicate_modifier", "").strip()
        if modifier and modifier.lower() not in ("not", "na", "nan", "none", "null"):
            raise InputError(path, f"the predicate_modifier {modifier[:40]!r} is not Not.", line)
        if modifier.lower() == "not" or _DIFFERENT.search(cells["predicate_id"].rstrip()):
            yield Ignored("SSSOM mappings that are negated")
        elif subject.rstrip().endswith("NoTermFound"):
            yield Ignored("SSSOM mappings without a subject")
        else:
            mention = unguard(cells.pop(mentions, "")).strip() or subject
            concept, label = cells.pop(concepts, ""), cells.pop(labels, "")
            if is_named:
                cells[CONCEPT_NAME] = cells.pop("object_label", "")
            yield Mention._make((line, mention, concept, label, "", (), None, "", cells, 0, "", ""))


def _is_header(text: str) -> bool:
    return len({name.lower() for name in _HEADER.findall(text)}) == 2


def _layout(path: Path, encoding: str) -> Layout:
    """The metadata may be far longer than the title that a table is allowed."""
    if suffix(path) in WORKBOOKS:
        return read_layout(path, _REQUIRED)
    for number, line in enumerate(read_lines(path, encoding), 1):
        if not line.startswith(("#", '"#')) and _is_header(line[:100_000]):
            delimiter = max("\t,;|", key=line.count)
            header = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            names = [column_name(cell, _SLOTS) or f"column {n}" for n, cell in enumerate(header, 1)]
            if set(_REQUIRED) <= set(names) and len(set(names)) == len(names):
                padded = line.count(delimiter + " ") == len(names) - 1
                return Layout("delimited", tuple(names), _REQUIRED, number, delimiter, padded)
        elif _TO_LITERALS.match(line[:100_000]):
            raise InputError(path, _NO_OBJECT_ID, number)
    raise InputError(path, "SSSOM needs a header that names predicate_id and object_id once each.")
