"""Find each of a patch's links in a corpus, and check that it is still what the patch expects."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from entaudit.corpus.identity import Identity
from entaudit.corpus.model import Edit
from entaudit.corpus.patch.matching import OTHER_RELEASE, difference, has_replacement, match_rows
from entaudit.corpus.patch.patch_file import PatchRow
from entaudit.corpus.snapshot.folder import Snapshot
from entaudit.corpus.snapshot.occurrences import Occurrence, occurrences
from entaudit.errors import InputError
from entaudit.files import floats
from entaudit.files.cells import same_cell

_OTHER_FILES = (
    "If the audit spans several files, give them all, or `partial` to leave out the others' links."
)
_ALTERED = "A spreadsheet may have altered the patch: write it again, and edit it as xlsx."


class Located(NamedTuple):
    edits: dict[int, list[Edit]]
    """By the number of their file, and in its order."""
    already: int
    elsewhere: int


def locate(
    changes: Sequence[PatchRow],
    patch: Path,
    snapshot: Snapshot,
    corpus: Sequence[Path],
    partial: bool,
    identity: Identity | None = None,
) -> Located:
    """The edits that a patch makes. It is refused if a row does not fit the corpus."""
    identity = identity or Identity(statements=[snapshot.statements()])
    changes, found = _look_up(_with_whole_concepts(changes, snapshot), snapshot)
    where = str(corpus[0]) if len(corpus) == 1 else "the corpus"
    matches, faults = match_rows([c for c in changes if c.link_id in found], found, identity)
    for change, row in matches:
        if problem := difference(change, row, identity):
            place = f"line {row.line}" if row.line else f"row {row.row + 1}"
            # The replacement may then have lost digits too, and nothing would show it.
            altered = change.concept != row.concept and same_cell(change.concept, row.concept)
            advice = _ALTERED if altered else OTHER_RELEASE
            faults.append((change, f"{problem} in {where}, {place}. {advice}"))
    absent = [change for change in changes if change.link_id not in found]
    if absent and not partial:
        sources = {change.source for change in changes if change.link_id in found}
        problem = f"is not a link of {where}. {OTHER_RELEASE} {_OTHER_FILES}"
        faults += [(change, problem) for change in _missing(absent, snapshot, corpus, sources)]
    if faults:
        change, problem = min(faults, key=lambda fault: fault[0].line)
        rows = len({change for change, _ in faults})
        count = f" In all, {rows:,} rows do not fit." if rows > 1 else ""
        raise InputError(patch, f"{change.link_id!r} {problem}{count}", change.line)
    if absent and not found and not partial:
        raise InputError(patch, f"none of its links is in {where}. {_OTHER_FILES}")
    wanted = {row: change for change, row in matches}
    edits = defaultdict(list)
    for row in sorted(wanted, key=lambda row: row.row):
        if not has_replacement(row, wanted[row], identity):
            edits[row.file].append(Edit(row.row, row.line, wanted[row].replacement))
    return Located(edits, len(wanted) - sum(map(len, edits.values())), len(absent))


def _with_whole_concepts(changes: Sequence[PatchRow], snapshot: Snapshot) -> Sequence[PatchRow]:
    """The rows of a patch, with a column of floats read as the corpus's whole ids."""
    if snapshot.takes_for_floats(change.concept for change in changes):
        changes = [c._replace(concept=floats.as_whole(c.concept)) for c in changes]
    if snapshot.takes_for_floats(change.replacement for change in changes):
        changes = [c._replace(replacement=floats.as_whole(c.replacement)) for c in changes]
    return changes


def _look_up(
    changes: Sequence[PatchRow], snapshot: Snapshot
) -> tuple[Sequence[PatchRow], dict[str, list[Occurrence]]]:
    """Find the links. A column of floats holds whole ids, if none is found as it is written."""
    relinks = [(c.link_id, c.concept, c.replacement) for c in changes]
    found = occurrences(snapshot, {change.link_id for change in changes}, relinks)
    if not found and floats.are_floats(change.link_id for change in changes):
        return _look_up([c._replace(link_id=floats.as_whole(c.link_id)) for c in changes], snapshot)
    return changes, found


def _missing(
    absent: Sequence[PatchRow], snapshot: Snapshot, corpus: Sequence[Path], sources: set[str]
) -> Iterator[PatchRow]:
    """Those of the `absent` that are not plainly for another file."""
    names = {PurePosixPath(name).name for name in snapshot.summary.files} | {p.name for p in corpus}
    doc_ids = {change.doc_id for change in absent}
    documents = snapshot.documents(doc_ids)
    if not documents and floats.are_floats(doc_ids):
        documents = set(map(floats.as_float, snapshot.documents(map(floats.as_whole, doc_ids))))
    for change in absent:
        if change.source:
            if change.source in sources or PurePosixPath(change.source).name in names:
                yield change
        elif not change.doc_id or change.doc_id in documents:
            yield change
