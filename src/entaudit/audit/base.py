"""What is done alike to an audit of links and to one of passages."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Generic, Self

from entaudit.annotation.guidelines import Rulings
from entaudit.annotation.invites import Invites, Person
from entaudit.annotation.sampled import T
from entaudit.annotation.verdicts import Entry, Verdict
from entaudit.audit.base_status import BaseStatus
from entaudit.audit.corpus_names import still_missing
from entaudit.audit.merging import Imported, JudgedFile
from entaudit.audit.records import BaseRecords
from entaudit.concepts.catalogue import Catalogue
from entaudit.corpus.source import PathLike
from entaudit.display import as_html
from entaudit.errors import UsageError
from entaudit.sampling.standing import State
from entaudit.sampling.targets import Margin
from entaudit.wording import plural

NO_HINTS = {"hints": [], "known": 0, "known_correct": 0, "unmatched": 0, "uncompared": 0}


class BaseAudit(Generic[T]):
    def __init__(self, records: BaseRecords[T]) -> None:
        self._records, self.folder = records, records.folder
        self.name, self.corpus = records.name, records.corpus
        self.settings, self.overlap = records.settings, records.overlap
        self.identity: str = records.store.fact("identity")
        self.invites, self.rulings = Invites(records.store), Rulings(records.store)
        self.lookup = bool(records.store.fact("lookup"))
        """Whether concepts are fetched from public services while it is served."""
        self.looked_up: list[str] = []
        """What the lookup came to, if `create_audit` has just made one."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self.folder)!r})"

    def _repr_html_(self) -> str:
        corpus = (
            f"{plural(self.corpus.links, 'link')} in {plural(self.corpus.documents, 'document')}."
        )
        return as_html(f"Audit {self.name}", corpus) + self.status()._repr_html_()

    def status(self) -> BaseStatus:
        raise NotImplementedError

    def close(self) -> None:
        self._records.store.close()

    @property
    def catalogue(self) -> Catalogue:
        return self._records.catalogue

    @property
    def unnamed(self) -> tuple[int | None, int]:
        """The concepts that the catalogue lacks, unless it is empty, and their links."""
        if not len(self.catalogue):
            return None, self.corpus.held
        return still_missing(self.catalogue, self._records.snapshot)

    @property
    def guidelines(self) -> str:
        return self._records.store.fact("guidelines") or ""

    @property
    def hinted(self) -> dict[str, Any]:
        """The names of the `hints`, and the counts of known links and of `unmatched` rows.

        `uncompared` counts the links whose gold has no concept, or is of another vocabulary.
        """
        stored: dict[str, Any] = self._records.store.fact("hinted") or {}
        return NO_HINTS | stored

    def verdicts(self, annotator: str | None = None) -> list[tuple[T, Entry]]:
        """Everyone's current verdicts, or one person's, oldest first."""
        records = self._records
        with records.current():
            name = annotator and records.log.name(annotator)
            entries = [entry for p in records.log.positions() for entry in records.log.entries(p)]
        chosen = sorted((e for e in entries if name in (None, e.annotator)), key=lambda e: e.time)
        return list(zip(records.sampled.get(e.position for e in chosen), chosen, strict=True))

    def output(self, path: PathLike, force: bool = False) -> AbstractContextManager[Path]:
        """Yield a draft that replaces only what this audit wrote or imported, as it stands."""
        return self._records.output(path, force)

    def withdraw_extension(self) -> None:
        """Take back the last `extend`, unless a verdict has been given for it."""
        self._records.live.withdraw()

    def _next(self, batch: bool, annotator: str | None) -> list[T]:
        records = self._records
        with records.current():
            standing, name = records.live.standing(), annotator and records.log.name(annotator)
            if standing.state is State.DONE:
                return []
            positions, settled = standing.awaiting.tolist(), set(Verdict)
            if standing.state is State.UNDECIDED:
                # Another opinion may break a tie, and someone who was unsure may think again.
                positions, settled = standing.undecided.tolist(), settled - {Verdict.UNSURE}
            elif batch:
                wanted = dict.fromkeys(standing.batch().tolist())
                positions = [position for position in wanted if position not in records.log.rulings]
            return records.sampled.get(
                position
                for position in positions
                if not any(
                    v.annotator == name and v.verdict in settled
                    for v in records.log.votes(position)
                )
            )

    def _is_deciding(self, batch: bool, annotator: str | None) -> bool:
        """Whether `_next` gives what awaits the lead's decision."""
        return self._records.live.standing().state is State.UNDECIDED and not (batch or annotator)

    def _merge(self, file: JudgedFile[T], sender: Person | None) -> Imported:
        records = self._records
        if sender and not sender.lead:
            file.check_author(sender.name)
            for one in file.judged:
                records.sampled.require(records.sampled.id_of(one))
        with records.store.transaction():
            records.log.refresh()
            records.sampled.add(file.judged)
            return file.merge(records.store)

    def _tighten(self, margin: float, stratum: int | None, target: float | None) -> None:
        if target is not None and margin >= target:
            raise UsageError(f"The target is ±{target:g} already; give a smaller `margin`.")
        self._records.live.reserve(Margin(margin, stratum))
