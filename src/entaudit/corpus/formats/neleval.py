"""neleval's tables: a document, a start, an inclusive end, and an id, score and type for each
candidate, separated by tabs. They hold neither the texts nor the words of the mentions.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from entaudit.corpus.formats import ReadOptions, expecting, offset
from entaudit.corpus.formats._headerless import (
    first_rows,
    has_offsets,
    is_id,
    is_number,
    is_type,
    mostly,
)
from entaudit.corpus.markers import is_marker
from entaudit.corpus.model import NIL, UNSTATED, Ignored, Mention, Record
from entaudit.files.streams import read_lines
from entaudit.files.table_reader import cells_of

NAMES = ("neleval",)
PRIORITY = 81
COLUMNS = ()
MENTION = "a line of a document, start, end, id, score and type, separated by tabs"

_OUTSCORED = Ignored("neleval candidates other than the one with the highest score")


class _Candidate(NamedTuple):
    concept: str
    score: str = ""
    type: str = ""


def recognise(path: Path, head: str) -> bool:
    """Only whole rows tell: without their score and type, the ids could as well be mentions."""
    rows = first_rows(head)
    if not rows or not _is_whole(rows[0]):
        return False
    whole = list(filter(_is_whole, rows))
    return mostly(map(_is_whole, rows)) and not mostly(map(_may_state_its_words, whole))


def read(path: Path, options: ReadOptions) -> Iterator[Record]:
    for number, line in enumerate(read_lines(path, options.encoding), 1):
        if line.strip():
            with expecting("neleval row", path, number):
                yield from _row(number, line.rstrip("\t\r\n").split("\t"))


def _is_whole(cells: list[str]) -> bool:
    return len(cells) >= 6 and has_offsets(cells) and is_number(cells[4]) and is_type(cells[5])


def _may_state_its_words(cells: list[str]) -> bool:
    """Whether the fourth cell is as long as its span, by either kind of end, and is no id."""
    length, cell = int(cells[2]) - int(cells[1]), cells[3]
    return len(cell) in (length, length + 1) and not (is_id(cell) or is_marker(cell))


def _row(line: int, cells: list[str]) -> Iterator[Record]:
    if len(cells) < 3:
        raise ValueError("it needs a document, a start and an end, separated by tabs")
    start, last = offset(cells[1]), offset(cells[2])
    if not 0 <= start <= last:
        raise ValueError(f"{start} to {last} is no span")
    candidates = _candidates(cells[3:])
    best = candidates[0]
    if len(candidates) > 1:
        best = max(candidates, key=lambda candidate: float(candidate.score))
        yield from [_OUTSCORED] * (len(candidates) - 1)
    extra = cells_of(json.loads(best.type)) if best.type.startswith("{") else {"type": best.type}
    label = extra.pop("type", "")
    if best.score:
        extra["score"] = best.score
    concept = best.concept
    # For neleval, every id with this prefix is a cluster of mentions without a concept.
    if concept.startswith(NIL) and not is_marker(concept):
        extra["cluster"], concept = concept, NIL
    yield Mention(line, UNSTATED, concept, label, cells[0], ((start, last + 1),), extra=extra)


def _candidates(cells: list[str]) -> list[_Candidate]:
    """A lone candidate may lack its type, its score, and even its id."""
    if len(cells) > 3 and len(cells) % 3 == 1:
        raise ValueError("each of several candidates needs an id, a score and a type")
    candidates = [_Candidate(*cells[at : at + 3]) for at in range(0, len(cells), 3)]
    for candidate in candidates:
        if (candidate.score or len(candidates) > 1) and not is_number(candidate.score):
            raise ValueError(f"the score {candidate.score[:40]!r} is not a number")
    return candidates or [_Candidate("")]
