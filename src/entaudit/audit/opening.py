"""Fill a new audit's database: its settings, its sample, and what the last audit hands on."""

import secrets
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from entaudit.annotation.guidelines import GuidelineRuling, Rulings
from entaudit.annotation.store import Store
from entaudit.annotation.verdicts import Entry, Overlap
from entaudit.audit.fixes import store_fix
from entaudit.audit.frame import write_units
from entaudit.audit.reaudit import ReauditPlan
from entaudit.audit.recall.records import PassageRecords
from entaudit.audit.records import Records
from entaudit.sampling.frame import Frame
from entaudit.sampling.questions import Question
from entaudit.sampling.units import UnitFrame


def create_store(
    folder: Path,
    frame: Frame,
    question: Question,
    overlap: Overlap,
    reaudit: ReauditPlan | None = None,
    known: Sequence[Entry] = (),
    rulings: Sequence[GuidelineRuling] = (),
    **facts: object,
) -> None:
    """Also make the folder private, since it holds the corpus's texts."""
    folder.chmod(0o700)
    if isinstance(frame, UnitFrame):
        write_units(folder, frame.units)
    with closing(Store.create(folder)) as store, store.transaction():
        store.set_facts(
            identity=secrets.token_hex(8),
            created=datetime.now(UTC).isoformat(timespec="seconds"),
            version=version("entaudit"),
            settings=question.settings.to_json(),
            overlap=asdict(overlap),
            release=reaudit and asdict(reaudit.changes),
            earlier_sample=reaudit and reaudit.earlier_sample,
            totals=asdict(question.totals),
            question=question.to_json(),
            has_units=isinstance(frame, UnitFrame),
            **facts,
        )
        Rulings(store).inherit(rulings)
        if "reading" in facts:
            PassageRecords(folder, store).live.reserve()
            return
        records = Records(folder, store)
        sampled, log = records.sampled, records.log
        sampled.add(reaudit.old_links if reaudit else ())
        records.live.reserve()
        reused, fixes = (reaudit.reused, reaudit.fixes) if reaudit else ([], [])
        entries = [*reused, *known]
        sampled.copy_in([*(e.position for e in entries), *(carried.fix.error for carried in fixes)])
        log.append(entries)
        log.refresh()
        for carried in fixes:
            store_fix(store, carried.fix, carried.links, log.length)
