"""A column of the corpus as weights, as scores, or as a hint: a score, a yes or no, a category."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from entaudit.corpus.markers import is_marker
from entaudit.corpus.snapshot import numeric, places
from entaudit.corpus.snapshot.folder import Snapshot
from entaudit.corpus.verdict_words import TRUTHS
from entaudit.errors import EntauditError, InputError, UsageError
from entaudit.files.table_reader import column_name
from entaudit.sampling.frame import Floats, Ints
from entaudit.sampling.levels import MOST_LEVELS, Hint

_MISSING = re.compile(r"[.–—]|--+|#[a-z/0]+[!?]?|n\.a\.?|nat|[+-]nan|missing")
# As NumPy and PyTorch print a number, and as a small probability is reported.
_WRAPPED = re.compile(r"\[(.*)\]|(?:tensor|np\.float\d+)\(([^,]*).*\)|[<>≤≥~]=?(.*)")
_SIGNS = str.maketrans({"−": "-", "∞": "inf", " ": None, "'": None, "’": None})
_GROUPED = {
    ",": re.compile(r"[+-]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?%?"),
    ".": re.compile(r"[+-]?[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?%?"),
}
_EITHER_WAY = r"[^\d.,]*[1-9]\d{0,2}[.,]\d{3}[^\d.,]*"
_NUMBER = re.compile(r"[+-]?(?:(?:\d[\d.,]*|[.,]\d+)(?:e[+-]?\d+)?|inf|infinity)%?")


def column_hint(snapshot: Snapshot, name: str, positions: Ints) -> Hint:
    return hint_of(places.cells(snapshot, hint_column(snapshot, name), positions))


def hint_column(snapshot: Snapshot, name: str) -> str:
    """The corpus's own name for a column that can be a hint."""
    columns = list(snapshot.summary.columns)
    if snapshot.summary.labels and "label" not in columns:
        columns.append("label")
    return _column(name, columns, "to take a hint from")


def scores_in(snapshot: Snapshot, name: str) -> Floats:
    """Each link's score, by position. It is NaN where the cell holds none."""
    column = _column(name, snapshot.summary.columns, "to cut off by")
    scores = _numbers_of(snapshot, column, "Leave the cell blank if the link has no score.")
    if np.isnan(scores).all():
        raise UsageError(f"the column {column!r} holds no numbers, so it has no cut-off")
    return np.nan_to_num(scores, nan=np.nan)  # JSON has no infinite cut-off.


def weights_in(snapshot: Snapshot, name: str) -> Floats:
    """Each link's weight, by position."""
    column = _column(name, snapshot.summary.columns, "to weigh by")
    advice = "A weight is a number, and 0 for a link that does not matter."
    weights = _numbers_of(snapshot, column, advice)
    if column == "relations":  # Readers leave it blank for a link that takes part in none.
        weights = np.where(np.isnan(weights), 0, weights)
    if len(unfit := np.flatnonzero(~np.isfinite(weights) | (weights < 0))):
        (link,) = snapshot.links(unfit[:1])
        found = repr(cell[:50]) if (cell := link.extra[column]).strip() else "nothing"
        others = f", and {len(unfit) - 1:,} more links are no better" if len(unfit) > 1 else ""
        raise EntauditError(
            f"link {link.link_id} ({link.mention[:50]!r}) has {found} in the column {column!r}"
            f"{others}. {advice}"
        )
    if not weights.any():
        raise EntauditError(f"every link has 0 in the column {column!r}, so none would count.")
    return weights


def numbers_in(cells: Collection[str]) -> dict[str, float]:
    """The numbers among a column's cells."""
    tidy = {cell: _tidied(cell) for cell in cells}
    numbers = _numbers(set(tidy.values()))
    return {cell: numbers[text] for cell, text in tidy.items() if text in numbers}


def _numbers_of(snapshot: Snapshot, column: str, advice: str) -> Floats:
    """Each link's number, or NaN for a blank, where a figure depends on their being read right."""
    _refuse_ambiguous(snapshot, column)
    numbers = numeric.values(snapshot, column, numbers_in)
    if not len(unread := np.flatnonzero(np.isnan(numbers))):
        return numbers
    counts = Counter(places.cells(snapshot, column, unread))
    if words := [cell for cell in counts if not _is_blank(_tidied(cell))]:
        first = numeric.first_place(snapshot, column, words)
        more = sum(counts[word] for word in words) - 1
        others = f", and neither are {more:,} more of its cells" if more else ""
        problem = f"{first.cell[:50]!r} in the column {column!r} is no number{others}. {advice}"
        raise InputError(first.file, problem, first.line)
    return numbers


def _refuse_ambiguous(snapshot: Snapshot, column: str) -> None:
    """Beside `50`, a `12.000` is twelve or twelve thousand, unless another cell shows which."""
    if numeric.find(snapshot, column, r"\d[.,]|[.,]\d", unless=_EITHER_WAY):
        return
    dotted, with_comma = (numeric.find(snapshot, column, rf"\d[{mark}]") for mark in ".,")
    if not (cell := dotted or with_comma):
        return
    # If all cells are written alike, the two readings differ only in scale, which is no matter.
    if (dotted and with_comma) or numeric.find(snapshot, column, r"^[^.,]*[1-9][^.,]*$"):
        first, written = numeric.first_place(snapshot, column, [cell]), cell.strip()
        problem = (
            f"{written!r} in the column {column!r} is ambiguous: its mark could set off decimals "
            f"or thousands, and no other cell shows which. Write thousands without a mark, as in "
            f"{re.sub('[.,]', '', written)}, or give one cell a fourth decimal, as in {written}0."
        )
        raise InputError(first.file, problem, first.line)


def _is_blank(text: str) -> bool:
    return is_marker(text) or bool(_MISSING.fullmatch(text))


def _column(name: str, columns: Sequence[str], purpose: str) -> str:
    if (column := column_name(name, columns)) not in columns:
        raise UsageError(
            f"the corpus has no column {name!r} {purpose}. "
            + (f"It has: {', '.join(columns)}." if columns else "It has no extra columns.")
        )
    return column


def _tidied(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", cell).lower().split())


def hint_of(cells: Collection[str]) -> Hint:
    """The whole column decides what kind it is. In a score, a word is a blank."""
    counts = Counter(cells)
    tidy = {cell: _tidied(cell) for cell in counts}
    values = _numbers(set(tidy.values()))
    words = {text for text in tidy.values() if text not in values and not _is_blank(text)}
    categories = sorted({*words, *values})
    if set(values.values()) <= {0, 1} and len(words) <= len(TRUTHS):
        values |= {word: float(TRUTHS[word]) for word in words if word in TRUTHS}
        words -= set(values)
    numeric = sum(count for cell, count in counts.items() if tidy[cell] in values)
    other = sum(count for cell, count in counts.items() if tidy[cell] in words)
    ordered = numeric >= 4 * other or len(values) > max(MOST_LEVELS, len(words))
    if not ordered:
        values = {text: float(code) for code, text in enumerate(categories)}
    return Hint(np.array([values.get(tidy[cell], math.nan) for cell in cells]), ordered)


def _numbers(texts: Collection[str]) -> dict[str, float]:
    written = {}
    for text in texts:
        wrapped = _WRAPPED.fullmatch(text)
        bare = (wrapped[wrapped.lastindex or 0] if wrapped else text).translate(_SIGNS)
        if _NUMBER.fullmatch(bare):
            written[text] = bare
    thousands, numbers = _thousands_mark(written.values()), {}
    for text, bare in written.items():
        plain = bare.replace(thousands, "").replace(",", ".")
        if plain.count(".") <= 1:
            numbers[text] = float(plain.rstrip("%")) / (100 if plain.endswith("%") else 1)
    return numbers


def _thousands_mark(numbers: Collection[str]) -> str:
    """One `1,234` could be either, but one `0,5` shows what commas mean in its column."""
    groups = {
        mark: all(pattern.fullmatch(number) for number in numbers if mark in number)
        for mark, pattern in _GROUPED.items()
    }
    if groups[","] and any("," in number for number in numbers):
        return ","
    return "." if groups["."] and any("," in n or n.count(".") > 1 for n in numbers) else ""
