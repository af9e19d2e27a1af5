"""The cells of a sheet of verdicts, as `import` and `--known` both read them."""

from collections.abc import Collection
from pathlib import Path

from entaudit.files.sheets import Rows, refuse_misnamed, with_empty_cells

_TO_FILL = ("verdict", "annotator", "note", "replacement", "reason", "decision", "seconds")
_NO_FREE_TEXT = ("verdict", "correct", "decision", "seconds", "time")


def as_filled_in(
    path: Path, rows: Rows, settled: Collection[str] = ()
) -> list[tuple[int, dict[str, str]]]:
    """The rows as their author meant them, though R may have saved them since.

    A column that was filled in under a reworded header is refused. The user has said what the
    `settled` columns are.
    """
    refuse_misnamed(path, rows, [name for name in _TO_FILL if name not in settled], settled)
    return with_empty_cells(rows, _NO_FREE_TEXT, {*_TO_FILL, *_NO_FREE_TEXT})
