"""Keep an audit's outputs from being written over anything that cannot be made again."""

from pathlib import Path, PurePath

from entaudit.audit.importing import read_sheet
from entaudit.audit.log import Log
from entaudit.audit.shelf import Shelf
from entaudit.audit.verdicts import spelling
from entaudit.corpus.snapshot import Snapshot
from entaudit.corpus.streams import NotTextError
from entaudit.corpus.tables import read_rows
from entaudit.errors import EntauditError, InputError


def check_overwritable(path: Path, snapshot: Snapshot, log: Log, shelf: Shelf) -> None:
    if snapshot.folder.resolve() in path.resolve().parents:
        raise InputError(path, "this folder holds the audit's corpus. Write elsewhere.")
    if not path.is_file() or not path.stat().st_size:
        return
    sources = {PurePath(file).name for file in snapshot.summary.files}
    if path.name in sources and not _lists_link_ids(path):
        raise InputError(path, "this looks like the corpus itself. Choose another name.")
    _check_imported(path, log, shelf)


def _lists_link_ids(path: Path) -> bool:
    try:
        next(read_rows(path, ("link_id", "replacement")), None)
    except EntauditError:
        return False
    return True


def _check_imported(path: Path, log: Log, shelf: Shelf) -> None:
    """Rows without a time were filled in by a person, and may exist nowhere else."""
    try:
        sheet = read_sheet(path, "utf-8")
    except NotTextError:  # We write only UTF-8, so a spreadsheet has saved it.
        raise InputError(path, "this file may hold verdicts. Write elsewhere.") from None
    except EntauditError:
        return
    rows = [row for row in sheet if row["verdict"] and not row["time"]]
    found = shelf.find({row.link_id for row in rows})
    for row in rows:
        given = log.ever_given(found[row.link_id]) if row.link_id in found else set()
        if spelling(row["verdict"]) not in given:
            problem = "this verdict is not in the audit. Import the file first, or write elsewhere."
            raise InputError(path, problem, row.line)
