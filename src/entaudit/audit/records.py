"""All that an audit's folder holds, opened. Front ends reach it only through `Audit`."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from entaudit.annotation.ledger import Ledger
from entaudit.annotation.log import Log
from entaudit.annotation.other_output import OtherOutput
from entaudit.annotation.sampled import T
from entaudit.annotation.sampled_links import SampledLinks
from entaudit.annotation.store import CATALOGUE, OTHER_SNAPSHOT, SNAPSHOT, TAGGING, Store
from entaudit.annotation.verdicts import Overlap
from entaudit.audit.comparison import Sides
from entaudit.audit.frame import frame_of, read_units
from entaudit.audit.live_sample import OUTCOMES, LiveSample
from entaudit.audit.release import ReleaseChanges
from entaudit.concepts.catalogue import Catalogue
from entaudit.concepts.evidence import Alternatives, alternatives
from entaudit.concepts.vocabularies import order_for
from entaudit.corpus.model import Link
from entaudit.corpus.snapshot.folder import Snapshot
from entaudit.corpus.source import PathLike
from entaudit.errors import UsageError
from entaudit.files.table_writer import check_extension
from entaudit.files.writing import digest, replacing
from entaudit.sampling.draws import PENDING
from entaudit.sampling.earlier import EarlierSample
from entaudit.sampling.frame import Frame, Ints, Numbers, Totals
from entaudit.sampling.questions import revive
from entaudit.sampling.questions.release import Release
from entaudit.sampling.settings import Settings
from entaudit.sampling.units import UnitFrame, Units


class BaseRecords(Ledger[T]):
    """What an audit holds, whether it judges links or passages."""

    live: LiveSample

    def __init__(self, folder: Path, store: Store | None = None) -> None:
        self.store = store = store or Store(folder)
        if store.fact(TAGGING):
            store.close()
            raise UsageError(
                f"{folder} holds sentences for a tagger, and is no audit. "
                "Open it with `entaudit ner annotate` or `entaudit ner export`."
            )
        self.folder, self.snapshot = folder, Snapshot(folder / SNAPSHOT)
        self.corpus = self.snapshot.summary.whole or self.snapshot.summary
        self.settings = Settings.from_json(store.fact("settings"))
        self.overlap = Overlap(**store.fact("overlap"))
        totals = Totals(**store.fact("totals"))
        self.question = revive(self.settings, totals, **store.fact("question"))

    @property
    def name(self) -> str:
        return self.folder.resolve().name

    @cached_property
    def catalogue(self) -> Catalogue:
        return Catalogue(self.folder / CATALOGUE)

    def vocabularies(self, link: Link) -> tuple[str, ...]:
        return order_for(self.store.fact("vocabularies") or {}, link.label)

    def alternatives(self, link: Link) -> Alternatives:
        order = self.vocabularies(link)
        return alternatives(self.catalogue, link.mention, link.concept, link.label, order)

    @contextmanager
    def output(self, path: PathLike, force: bool) -> Iterator[Path]:
        """Yield a draft that replaces only what this audit wrote or imported, as it stands."""
        with replacing(Path(path), force, self.store.knows_file) as draft:
            yield draft
            self.store.note_file(digest(draft))

    def table(self, path: PathLike, force: bool) -> AbstractContextManager[Path]:
        check_extension(Path(path))
        return self.output(path, force)

    @cached_property
    def _units(self) -> Units:
        return read_units(self.folder)


class Records(BaseRecords[Link]):
    sampled: SampledLinks

    def __init__(self, folder: Path, store: Store | None = None) -> None:
        super().__init__(folder, store)
        store = self.store
        release, earlier = store.fact("release"), store.fact("earlier_sample")
        self._release = ReleaseChanges(**release) if release else None
        self._earlier = EarlierSample(earlier) if earlier else None
        if self._earlier and isinstance(self.question, Release):
            self.question.earlier_figures = self._earlier.figures
        self.log = Log(store, self.overlap, self.settings.seed)
        self.sides: Sides | None = (sides := store.fact("sides")) and Sides(**sides)
        other, self.theirs = None, Snapshot(folder / OTHER_SNAPSHOT) if self.sides else None
        if theirs := self.theirs:
            other = OtherOutput(
                self.snapshot, theirs, lambda: self._units, store.fact("respelling")
            )
        self.sampled = SampledLinks(store, self.snapshot, other)
        self.live = LiveSample(store, self.log, self.sampled, self.question, self._frame)

    @property
    def release(self) -> ReleaseChanges | None:
        """What a re-audit knows of the release before. Its estimate follows reversed verdicts."""
        if self._release and self._earlier and (revised := self._earlier.figures(self._outcomes)):
            return replace(self._release, before=revised.overall[:3])
        return self._release

    def unfollowed_reversals(self) -> int:
        """The reversed verdicts that a figure goes on resting on as they were.

        Re-audits from before format version 4 did not keep the earlier audit's sample.
        """
        release, sides = self._release, self.sides
        if not (release and release.before) or (self._earlier and self._earlier.is_complete):
            return 0
        carried = release.carried and not self.live.standing().tally
        return self.log.revised() if carried or (sides and sides.earlier) else 0

    def _outcomes(self, positions: Ints) -> Numbers:
        rulings = map(self.log.rulings.get, positions.tolist())
        return np.array([OUTCOMES[ruling.verdict] if ruling else PENDING for ruling in rulings])

    def _frame(self) -> Frame:
        frame = frame_of(self.snapshot)
        return UnitFrame(frame, self._units) if self.store.fact("has_units") else frame
