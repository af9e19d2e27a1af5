"""What befalls a sheet that is filled in and brought back: reworded headers, and R's `NA`."""

import re
from collections.abc import Collection, Mapping, Sequence
from difflib import SequenceMatcher
from pathlib import Path

from entaudit.errors import InputError

Rows = Sequence[tuple[int, Mapping[str, str]]]
"""Each row's line, and its cells by column."""

MISSING_VALUES = ("NA", "NaN", "nan")
"""How R and pandas write an empty cell."""

_ASIDE = re.compile(r"\(.*?\)|\[.*?\]|\by(?:es)?\W+no?\b|[ _]id\b")
_SHORTEST_MISTYPED = 5
"""A shorter name is one letter away from other words, as `use` is from `user`."""


def is_variant(header: str, name: str) -> bool:
    """Whether a header rewords a column's name, as `use?`, `Notes` and `decision (y/n)` do."""
    if header.startswith("_"):  # Another tool's own field, which no person has typed.
        return False
    letters, wanted = (re.sub(r"[\W_]", "", _ASIDE.sub("", text)) for text in (header, name))
    if letters in (wanted, f"{wanted}s"):
        return True
    if len(wanted) < _SHORTEST_MISTYPED:
        return False
    shared = sum(block.size for block in SequenceMatcher(a=letters, b=wanted).get_matching_blocks())
    return shared >= max(len(letters), len(wanted)) - 1


def refuse_misnamed(path: Path, rows: Rows, read: Collection[str], known: Collection[str]) -> None:
    """Refuse a column that was filled in in place of one that is `read`, under a reworded header.

    Its cells would be passed over without a word. The `known` columns are what they say.
    """
    first_filled: dict[str, int] = {}
    for line, cells in rows:
        for header, cell in cells.items():
            if header not in first_filled and cell.strip() not in ("", *MISSING_VALUES):
                first_filled[header] = line
    for header, line in first_filled.items():
        if header in read or header in known:
            continue
        for name in read:
            if name not in first_filled and is_variant(header, name):
                problem = (
                    f"the column {header[:50]!r} is filled in, but only one headed {name} is read. "
                    f"Head it {name} or, if it means something else, give it another name."
                )
                raise InputError(path, problem, line)


def with_empty_cells(
    rows: Rows, telling: Collection[str], emptied: Collection[str]
) -> list[tuple[int, dict[str, str]]]:
    """The rows, with the cells of the columns `emptied` empty again where R wrote `NA`.

    `NA` may also be a person's initials or note. So it is a missing value only if it also stands
    in one of the `telling` columns, where it can mean nothing else.
    """
    by_r = any(cells.get(name) == "NA" for _, cells in rows for name in telling)

    def restored(name: str, cell: str) -> str:
        return "" if by_r and name in emptied and cell == "NA" else cell

    return [(line, {n: restored(n, cell) for n, cell in cells.items()}) for line, cells in rows]
