"""Count the searches for a cut-off among the same links.

Each is one more chance of a false promise, so a later one is tested more strictly. A search's
export carries the count to the search that takes it as known verdicts.
"""

import re
from pathlib import Path

from entaudit.corpus.summary import Summary
from entaudit.errors import InputError
from entaudit.files.table_reader import read_layout, rows_of
from entaudit.sampling.questions import Question
from entaudit.sampling.questions.cut_off import CutOff

TRY_COLUMN = "cut_off_try"


def try_cells(question: Question, corpus: Summary) -> dict[str, str]:
    """What to add to each row of an export. Empty unless the audit seeks a cut-off."""
    if not isinstance(question, CutOff):
        return {}
    return {TRY_COLUMN: f"try {question.attempt} on {corpus.hash[:8]}"}


def tries_in(path: Path, corpus: Summary, encoding: str) -> int:
    """The latest try on this corpus that a file of known verdicts comes from, or 0."""
    if path.is_dir():
        return 0
    try:
        layout = read_layout(path, [TRY_COLUMN], encoding=encoding)
    except InputError:
        return 0  # It has been read as known verdicts, so it only is no such export.
    cells = {row.cells.get(TRY_COLUMN, "") for row in rows_of(path, layout, encoding)}
    marks = (re.fullmatch(rf"try (\d{{1,2}}) on {corpus.hash[:8]}", cell.strip()) for cell in cells)
    return max((int(mark[1]) for mark in marks if mark), default=0)
