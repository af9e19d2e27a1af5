"""One audit: everything that the commands and the pages do to it."""

from collections.abc import Mapping
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import cast

from entaudit.annotation.guidelines import paragraphs
from entaudit.annotation.invites import Person
from entaudit.annotation.store import Store
from entaudit.annotation.verdicts import Entry, Verdict, reason_in
from entaudit.audit import exporting
from entaudit.audit.base import BaseAudit
from entaudit.audit.corpus_names import still_missing
from entaudit.audit.corrections import Corrections
from entaudit.audit.forecast import smallest_margin
from entaudit.audit.importing import VerdictFile
from entaudit.audit.merging import Imported
from entaudit.audit.recall.audit import RecallAudit
from entaudit.audit.records import Records
from entaudit.audit.state import AuditState, Overview, overview_of, state_of
from entaudit.audit.status import Status, status_of
from entaudit.corpus.model import Link
from entaudit.corpus.patch.patch_file import write_patch
from entaudit.corpus.snapshot.sameness import identity_of
from entaudit.corpus.source import PathLike
from entaudit.errors import UsageError, expect
from entaudit.files.data_frames import TableLike, path_of
from entaudit.progress import Progress, silent
from entaudit.sampling.settings import check_margin


class Audit(BaseAudit[Link]):
    """An audit's folder, opened. Threads may share it, and other processes may open it too.

    One that was created with `recall` opens as a `RecallAudit`.
    """

    _records: Records

    def __new__(cls, folder: PathLike) -> "Audit":
        with closing(Store(Path(folder))) as store:
            of_passages = store.fact("reading")
        return cast(Audit, RecallAudit(folder)) if of_passages else super().__new__(cls)

    def __init__(self, folder: PathLike) -> None:
        super().__init__(records := Records(Path(folder)))
        self.release, self.versus = records.release, records.sides
        self.corrections = Corrections(records)

    @property
    def unnamed_theirs(self) -> int:
        """In a comparison, the other output's links that have no name to show."""
        theirs = self._records.theirs
        return still_missing(self.catalogue, theirs).links if theirs else 0

    def status(self) -> Status:
        return status_of(self._records)

    def overview(self) -> Overview:
        return overview_of(self._records)

    def state(self) -> AuditState:
        """All that a report says, as it was at one moment."""
        return state_of(self._records, self.corrections)

    def next_links(self, *, batch: bool = False, annotator: str | None = None) -> list[Link]:
        """The links that await a verdict or a decision. None once the audit is done.

        A `batch` reaches beyond this round, as far as the worst case could need. With an
        `annotator`, the links that this person has judged are left out.
        """
        return self._next(batch, annotator)

    def write_next(
        self,
        path: PathLike,
        *,
        batch: bool = False,
        annotator: str | None = None,
        force: bool = False,
        blind: bool = True,
    ) -> int:
        """Write `next_links` with their context, and return how many there are.

        Undecided links are marked for the lead's decision, but not in an annotator's sheet. In a
        comparison, the file does not say whose each link is, unless `blind` is turned off.
        """
        with self._records.current():
            links = self.next_links(batch=batch, annotator=annotator)
            decision = self._is_deciding(batch, annotator)
        if blind:
            links = list(map(self._records.sampled.blind, links))
        rules = paragraphs(self.guidelines, self.rulings.in_force())
        with self._records.table(path, force) as draft:
            exporting.write_links(draft, links, self._records, annotator, decision, rules)
        return len(links)

    def judge(
        self,
        link_id: str,
        verdict: Verdict | str | None,
        annotator: str,
        *,
        seconds: float | None = None,
        note: str = "",
        replacement: str = "",
        reason: str = "",
        decision: bool = False,
        request: str | None = None,
        time: datetime | None = None,
    ) -> None:
        """Store a verdict, in place of this person's earlier one. None withdraws it.

        `seconds` adds to their time on the link. A `decision` is the lead's, and overrides the
        votes. A call that repeats an earlier call's `request` stores nothing. `time` is when
        the person acted, if not just now: what they have said since then stands.
        """
        given = None if verdict is None else Verdict.parse(verdict)
        position = self._records.sampled.position(expect(link_id, str, "a link's id"))
        said = (datetime.now(UTC), seconds, note.strip(), replacement.strip(), decision)
        why = reason_in(reason) or reason.strip()
        self._records.enter(Entry(position, annotator, given, *said, reason=why), request, time)

    def import_verdicts(
        self,
        path: TableLike,
        *,
        annotator: str | None = None,
        encoding: str = "utf-8",
        model: bool = False,
        columns: Mapping[str, str] | None = None,
        sender: Person | None = None,
    ) -> Imported:
        """Merge a file of verdicts, all or nothing. `annotator` signs the rows that name nobody.

        With `model`, the annotators are models, and every figure that rests on them says so.
        `columns` gives the file's own names for ours, as in `{"verdict": "answer"}`.
        """
        records = self._records
        records.log.refresh()  # The file's names are matched with those in the log.
        file = VerdictFile(
            path=path_of(path, "path"),
            log=records.log,
            sampled=records.sampled,
            corpus=self.corpus,
            annotator=annotator,
            encoding=encoding,
            model=model,
            columns=columns or {},
            identity=identity_of([records.snapshot], records.catalogue),
        )
        return self._merge(file, sender)

    def export_verdicts(
        self,
        path: PathLike,
        *,
        annotator: str | None = None,
        force: bool = False,
        blind: bool = False,
    ) -> int:
        """Write `verdicts` in a form that `import_verdicts` reads, and return how many.

        In a comparison, a `blind` file does not say whose each link is.
        """
        verdicts = self.verdicts(annotator)
        if blind:
            verdicts = [(self._records.sampled.blind(link), entry) for link, entry in verdicts]
        with self._records.table(path, force) as draft:
            exporting.write_verdicts(draft, verdicts, self._records)
        return len(verdicts)

    def write_patch(self, path: PathLike, *, force: bool = False) -> int:
        """Write the corrections for `apply_patch`, and return how many there are."""
        corrected = self.corrections.corrected()
        with self._records.table(path, force) as draft:
            write_patch(draft, corrected, self._records.snapshot)
        return len(corrected)

    def write_kept(
        self, path: PathLike, *, force: bool = False, progress: Progress = silent
    ) -> list[Path]:
        """Write the links that the cut-off keeps as a link table, with their texts beside it."""
        from entaudit.audit.keeping import write_kept  # It loads every format.

        return write_kept(self._records, Path(path), force, progress)

    def extend(self, margin: float, stratum: str | None = None) -> None:
        """Tighten the target, overall or for the stratum of this name."""
        number = None if stratum is None else self._stratum_number(stratum)
        if len(self.corpus.strata) == 1:
            number = None
        question = self._records.question
        check_margin(margin, smallest_margin(question))
        if self.settings.cut_off:
            raise UsageError(
                "A cut-off's tests hold only for the links that were planned. Create another "
                "audit with several times the `links`, and give it this one's export as `known`. "
                "The export marks it as a later try, which is tested more strictly."
            )
        if number is not None and not question.extends_strata:
            raise UsageError("This audit's strata share one sequence; leave out `stratum`.")
        with self._records.current():
            status = self.status()
            if status.decision:
                raise UsageError(f"There is nothing left to decide. {status.finding}")
            target = (status if number is None else status.strata[number]).target
            self._tighten(margin, number, target)

    def _stratum_number(self, name: str) -> int:
        names = [stratum.name for stratum in self.corpus.strata]
        alike = [h for h, known in enumerate(names) if known.casefold() == name.strip().casefold()]
        if name in names or len(alike) == 1:
            return names.index(name) if name in names else alike[0]
        raise UsageError(f"There is no stratum {name!r}. The strata are: {'; '.join(names)}.")


AnyAudit = Audit | RecallAudit


def open_audit(folder: PathLike) -> AnyAudit:
    """`Audit(folder)`, for callers that tell the two kinds apart."""
    return Audit(folder)
