"""Write the links that a cut-off keeps."""

import sys
from pathlib import Path

from entaudit.audit.records import Records
from entaudit.audit.status import status_of
from entaudit.corpus.convert import write_corpus
from entaudit.corpus.snapshot import numeric
from entaudit.corpus.sql import Connection
from entaudit.errors import EntauditError, UsageError
from entaudit.files.table_reader import column_name
from entaudit.hints.columns import numbers_in
from entaudit.progress import Progress
from entaudit.sampling.questions.cut_off import CutOff

_LARGEST = f"'{sys.float_info.max!r}'::DOUBLE"


def write_kept(records: Records, path: Path, force: bool, progress: Progress) -> list[Path]:
    column, status, snapshot = records.settings.cut_off, status_of(records), records.snapshot
    if column is None:
        raise UsageError(f"{records.folder} seeks no cut-off. Create an audit with `cut_off`.")
    if status.cut_off is None:
        raise EntauditError(f"There are no links to keep. {status.headline}")
    if records.corpus.pool:
        raise UsageError(f"Only a pool is here, so filter on the cluster. {status.finding}")
    column, evidence = column_name(column, records.corpus.columns), records.live.standing().evidence
    assert isinstance(evidence.question, CutOff)
    comparison = "<=" if evidence.question.lower_is_better(evidence) else ">="

    def kept(db: Connection) -> str:
        score = numeric.number_in(db, snapshot, column, numbers_in)
        # As in `scores_in`, an infinite score counts as the largest number.
        finite = f"least(greatest({score}, -{_LARGEST}), {_LARGEST})"
        return f"NOT isnan({score}) AND {finite} {comparison} '{status.cut_off!r}'::DOUBLE"

    return write_corpus(snapshot, path, progress, force, kept)
