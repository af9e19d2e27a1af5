"""PubTator's bulk tables, such as gene2pubtator3: a row for each concept in each article.

The cells are the PMID, the type, the concept, its mentions joined by `|`, and the resources.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from entaudit.corpus.formats import ReadOptions
from entaudit.corpus.formats._headerless import (
    could_be_concept,
    first_rows,
    is_id,
    is_number,
    mostly,
)
from entaudit.corpus.model import Ignored, Mention, Record
from entaudit.errors import InputError
from entaudit.files.streams import read_lines

NAMES = ("pubtator3", "pubtator-table")
PRIORITY = 84
COLUMNS = ()
MENTION = "a spelling in the fourth cell of a row"

_TYPES = (
    "Gene|Disease|Chemical|Species|CellLine|Variant|SNP|Chromosome|Genus|Strain|[A-Za-z]*Mutation"
)
_HEADER = r"PMID\tType\tConcept.?ID\tMentions\tResource"
_ROW = re.compile(rf"\s*[0-9]+\t(?:{_TYPES})(?:\t[^\t\r\n]*){{2}}\t[A-Za-z]", re.IGNORECASE)
_UNMENTIONED = Ignored("PubTator rows without a mention, which come from indexing")


def recognise(path: Path, head: str) -> bool:
    if re.match(_HEADER, head.lstrip(), re.IGNORECASE):
        return True
    if not _ROW.match(head):
        return False
    rows = [cells for cells in first_rows(head) if len(cells) == 5]
    # Another table may have its mentions before its concepts, or its concepts last.
    return (
        mostly(could_be_concept(cells[2]) for cells in rows)
        and not mostly(is_id(cells[3]) or is_number(cells[3]) for cells in rows)
        and not mostly(is_id(cells[4]) for cells in rows)
    )


def read(path: Path, options: ReadOptions) -> Iterator[Record]:
    """Each of a row's mentions is a link, since one may be right and another wrong."""
    for number, line in enumerate(read_lines(path, options.encoding), 1):
        cells = line.rstrip().split("\t")
        if len(cells) != 5 or not cells[0].isdecimal():
            if line.isspace() or re.match(_HEADER, line, re.IGNORECASE):
                continue
            problem = "expected a PMID, type, concept, mentions and resource, separated by tabs."
            raise InputError(path, f"{problem} Is the file cut short?", number)
        doc_id, label, concept, mentions, resource = cells
        extra = {"resource": resource}
        if not (spellings := [m for m in dict.fromkeys(mentions.split("|")) if m.strip()]):
            yield _UNMENTIONED
        for mention in spellings:
            yield Mention._make(
                (number, mention, concept, label, doc_id, (), None, "", extra, 0, "", "")
            )
