"""Read a patch: a table with one change of concept per link."""

from pathlib import Path
from typing import NamedTuple

from entaudit.corpus.model import NO_CONCEPT
from entaudit.corpus.sheets import restore
from entaudit.corpus.tables import read_rows
from entaudit.errors import InputError

FORMAT_VERSION = 1
NIL = "NIL"


class Change(NamedTuple):
    """One row of a patch. The fields after `replacement` are empty if the patch lacks them."""

    line: int
    link_id: str
    concept: str
    replacement: str
    mention: str
    doc_id: str
    start: str
    source: str


def read_changes(patch: Path) -> list[Change]:
    changes: dict[str, Change] = {}
    for line, cells, _ in read_rows(patch, ("link_id", "concept", "replacement")):
        if cells.get("format_version", "").strip() not in ("", str(FORMAT_VERSION)):
            raise InputError(patch, "a newer entaudit wrote this patch. Upgrade entaudit.", line)
        fields = (restore(patch, cells.get(name, "")).strip() for name in Change._fields[1:])
        change = _checked(Change(line, *fields), patch)
        first = changes.setdefault(change.link_id, change)
        if (first.concept, first.replacement) != (change.concept, change.replacement):
            problem = f"link {change.link_id} is changed differently on line {first.line}."
            raise InputError(patch, f"{problem} Keep one of the rows.", line)
    return list(changes.values())


def _checked(change: Change, patch: Path) -> Change:
    if not change.link_id or not change.concept:
        raise InputError(patch, "the row needs a link_id and the link's old concept.", change.line)
    if not change.replacement:
        problem = f"the replacement is empty. Name a concept, write {NIL}, or remove the row."
        raise InputError(patch, problem, change.line)
    if not change.replacement.isprintable():
        problem = "the replacement holds a tab, a line break or another invisible character."
        raise InputError(patch, problem, change.line)
    if change.replacement.upper() == NIL or change.replacement in NO_CONCEPT:
        return change._replace(replacement=NIL)
    return change
