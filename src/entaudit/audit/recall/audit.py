"""One audit of passages: what the commands and the pages do to it beyond any other audit."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NoReturn

from entaudit.annotation.guidelines import paragraphs
from entaudit.annotation.invites import Person
from entaudit.annotation.sampled_passages import SampledPassage
from entaudit.annotation.verdicts import Entry, JudgedMention
from entaudit.audit.base import BaseAudit
from entaudit.audit.merging import Imported
from entaudit.audit.recall import exporting, label_studio
from entaudit.audit.recall.gold import GoldSample, write_gold
from entaudit.audit.recall.importing import PassageFile
from entaudit.audit.recall.records import PassageRecords
from entaudit.audit.recall.state import RecallState, recall_state
from entaudit.audit.recall.status import PassageTally, RecallStatus, recall_status
from entaudit.corpus.source import PathLike
from entaudit.errors import UsageError, expect
from entaudit.files.data_frames import path_of
from entaudit.sampling.settings import SMALLEST_MARGIN, check_margin

_NO_FIXES = "it has no worklist or patch. To fix links, audit them without `recall`"


def _refused(why: str) -> Any:
    def refuse(audit: "RecallAudit") -> NoReturn:
        raise UsageError(f"{audit.folder} audits passages, so {why}.")

    return property(refuse)


class RecallAudit(BaseAudit[SampledPassage]):
    """`Audit(folder)` gives one of these if the audit was created with `recall`."""

    _records: PassageRecords

    corrections = _refused(_NO_FIXES)
    write_patch = _refused(_NO_FIXES)
    write_kept = _refused("it seeks no cut-off and keeps no links")
    next_links = _refused("call next_passages")

    def __init__(self, folder: PathLike) -> None:
        super().__init__(PassageRecords(Path(folder)))
        self.passages, self.reading = self._records.summary, self._records.reading
        self._tally: tuple[object, PassageTally] | None = None

    def status(self) -> RecallStatus:
        records = self._records
        with records.current():
            standing = records.live.standing()
            if self._tally is None or self._tally[0] is not standing.rounds:
                self._tally = standing.rounds, PassageTally(records, standing)
            return recall_status(records, standing, self._tally[1])

    def state(self) -> RecallState:
        """All that the dashboard and the report say, as it was at one moment."""
        records = self._records
        records.live.standing()  # It may draw, and that is a transaction of its own.
        with records.store.transaction():
            return recall_state(records, records.live.standing(), self.status())

    def next_passages(
        self, *, batch: bool = False, annotator: str | None = None
    ) -> list[SampledPassage]:
        """As `Audit.next_links`."""
        return self._next(batch, annotator)

    def write_next(
        self,
        path: PathLike,
        *,
        batch: bool = False,
        annotator: str | None = None,
        force: bool = False,
    ) -> int:
        """Write `next_passages` for another tool to annotate, and return how many there are.

        Beside a .json file goes the labeling configuration that Label Studio needs for it.
        """
        path, records = Path(path), self._records
        exporting.check_extension(path)
        guidelines = "\n\n".join(paragraphs(self.guidelines, self.rulings.in_force()))
        with records.current():
            passages, decision = self._next(batch, annotator), self._is_deciding(batch, annotator)
            tasks = exporting.tasks(
                records,
                passages,
                extension=path.suffix.lower(),
                annotator=annotator,
                decision=decision,
                guidelines=guidelines,
            )
        with records.output(path, force) as draft:
            exporting.write_records(draft, tasks)
            if beside := label_studio.configuration_path(path):
                xml = label_studio.configuration(self.passages.labels, records.linked)
                with records.output(beside, force) as configuration:
                    configuration.write_text(xml, encoding="utf-8")
        return len(tasks)

    def judge(
        self,
        passage_id: str,
        mentions: Sequence[JudgedMention] | None,
        annotator: str,
        *,
        seconds: float | None = None,
        note: str = "",
        decision: bool = False,
        request: str | None = None,
        time: datetime | None = None,
    ) -> None:
        """Store all the mentions that a person finds in a passage. None withdraws their version.

        The passage's own `mentions` accept it as it is, and one that is left out is no mention.
        The rest is as in `Audit.judge`.
        """
        if isinstance(mentions, str):
            raise UsageError("A passage is judged by its mentions. To accept it, give its own.")
        if mentions is not None:
            mentions = [expect(mention, JudgedMention, "each mention") for mention in mentions]
        sampled = self._records.sampled
        (passage,) = sampled.get([sampled.position(expect(passage_id, str, "a passage's id"))])
        version = None if mentions is None else passage.checked(mentions, self.passages.labels)
        verdict = None if version is None else passage.verdict(version)
        said = (datetime.now(UTC), seconds, note.strip(), "", decision)
        self._records.enter(
            Entry(passage.position, annotator, verdict, *said, mentions=version), request, time
        )

    def import_verdicts(
        self,
        path: PathLike,
        *,
        annotator: str | None = None,
        encoding: str = "utf-8",
        model: bool = False,
        columns: Mapping[str, str] | None = None,
        sender: Person | None = None,
        done: bool = False,
        confirm_deletions: bool = False,
    ) -> Imported:
        """Merge annotated passages, all or nothing. With `done`, all count as read.

        A file that deletes every mention, or every overlapping one, needs `confirm_deletions`.
        """
        if columns:
            raise UsageError("The fields of a passage have fixed names, so omit `columns`.")
        self._records.log.refresh()
        file = PassageFile(path_of(path, "path"), self._records, annotator, encoding, model, done)
        if not confirm_deletions:
            file.check_deletions()
        return self._merge(file, sender)

    def export_verdicts(
        self,
        path: PathLike,
        *,
        annotator: str | None = None,
        force: bool = False,
        blind: bool = False,
    ) -> int:
        """Write `verdicts` in a form that `import_verdicts` reads, and return how many."""
        exporting.check_extension(Path(path))
        answers = [exporting.answer(self._records, *each) for each in self.verdicts(annotator)]
        with self._records.output(path, force) as draft:
            exporting.write_records(draft, answers)
        return len(answers)

    def export_gold(self, path: PathLike, *, force: bool = False) -> GoldSample:
        """Write the decided passages as a corpus, and the corpus's own mentions beside it."""
        return write_gold(self._records, Path(path), force)

    def extend(self, margin: float, stratum: str | None = None) -> None:
        """Tighten the target for recall."""
        if stratum is not None:
            raise UsageError("An audit of passages has no strata; leave out `stratum`.")
        check_margin(margin, SMALLEST_MARGIN)
        with self._records.current():
            self._tighten(margin, None, self.status().target)
