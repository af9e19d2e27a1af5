"""Read a sheet or an export of verdicts on links, and check it against the corpus."""

from collections.abc import Mapping
from pathlib import Path

from entaudit.annotation.log import Log
from entaudit.annotation.sampled_links import SampledLinks
from entaudit.audit.merging import JudgedFile, SheetRow
from entaudit.corpus.identity import Identity
from entaudit.corpus.model import Link
from entaudit.corpus.references import reference_in, reference_to
from entaudit.corpus.summary import Summary
from entaudit.corpus.verdict_sheets import as_filled_in
from entaudit.corpus.verdict_words import is_blank
from entaudit.errors import EntauditError, UsageError
from entaudit.files.cells import same_cell
from entaudit.files.table_reader import column_name, read_rows
from entaudit.files.table_writer import restore

_ROLES = (
    *("link_id", "verdict", "annotator", "seconds", "note", "replacement", "reason", "decision"),
    *("time", "concept", "ref"),
)


def read_sheet(path: Path, encoding: str, columns: Mapping[str, str]) -> list[SheetRow]:
    """`columns` gives the file's name for a role, or an empty one to leave its column unread."""
    named = {column_name(role, _ROLES): column_name(name) for role, name in columns.items()}
    for role, name in named.items():
        if role not in _ROLES:
            raise UsageError(f"`columns`: {role!r} is none of {', '.join(_ROLES)}.")
        if not name and role in _ROLES[:2]:
            raise UsageError(f"`columns`: name the column that holds the {role}.")
    required = {"link_id": "link_id", "verdict": "verdict"} | named
    # A column that is given one role does not also have the role of its name.
    spent = dict.fromkeys(named.values(), "")
    rows = []
    for line, cells, _ in read_rows(path, list(filter(None, required.values())), encoding):
        own = cells | spent | {role: cells.get(name, "") for role, name in required.items()}
        rows.append((line, {name: restore(path, text) for name, text in own.items()}))
    return [SheetRow(*row) for row in as_filled_in(path, rows, settled={*named, *spent})]


class VerdictFile(JudgedFile[Link]):
    """A file of verdicts, read and checked against the audit's corpus."""

    def __init__(
        self,
        path: Path,
        log: Log,
        sampled: SampledLinks,
        corpus: Summary,
        annotator: str | None,
        encoding: str,
        model: bool,
        columns: Mapping[str, str],
        identity: Identity,
    ) -> None:
        named = sorted(f"{role}={name}" for role, name in columns.items())
        super().__init__(path, log, sampled, annotator, model, named)
        rows = read_sheet(path, encoding, columns)
        blank = [row for row in rows if is_blank(row["verdict"])]
        filled = [row for row in rows if not is_blank(row["verdict"])]
        self._blank = len(blank)
        self._remarks = sum(bool(r["note"] or r["replacement"] or r["reason"]) for r in blank)
        self.judged = sampled.links(self._locate([(row.line, row.link_id) for row in filled]))
        for row, link in zip(filled, self.judged, strict=True):
            with self._at(row.line):
                shown = link if row.link_id == link.link_id else sampled.blind(link)
                _check_same_link(row, shown, corpus, identity)
                self._entries.append((row.line, self._entry(row, link.position)))
        self._check_consistent()


def _check_same_link(row: SheetRow, link: Link, corpus: Summary, identity: Identity) -> None:
    """Ids are often row numbers, which another corpus has too."""
    theirs, ours = reference_in(row["ref"]), reference_to(link, corpus.hash)
    if row["ref"] and (theirs is None or theirs.link != ours.link):
        raise EntauditError("the row's ref shows that it is from another corpus")
    if theirs and theirs.context and ours.context and theirs.context != ours.context:
        raise EntauditError(
            f"link {link.link_id!r} was judged in another sentence than it has here; the file is "
            "from another corpus"
        )
    if not _same_cell(row["link_id"], link.link_id):
        raise EntauditError(
            f"the link_id is {row['link_id'][:100]!r} but the ref is that of link "
            f"{link.link_id!r}; undo the edit, or use an .xlsx sheet if the spreadsheet made it"
        )
    if row["concept"] and not row["ref"] and not _is_concept_of(row["concept"], link, identity):
        raise EntauditError(
            f"link {link.link_id!r} has the concept {link.concept!r} here, not "
            f"{row['concept'][:100]!r}; the file is from another corpus"
        )


def _is_concept_of(cell: str, link: Link, identity: Identity) -> bool:
    """Whether a cell holds the link's concept, however a person or a spreadsheet has spelt it."""
    return _same_cell(cell, link.concept) or identity.same(link.concept, cell, link.label)


def _same_cell(cell: str, original: str) -> bool:
    return cell.casefold() == original.strip().casefold() or same_cell(cell, original.strip())
