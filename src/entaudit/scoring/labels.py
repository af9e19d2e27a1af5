"""Give the labels of two corpora the same names, where they are plainly the same."""

import re
from collections.abc import Collection, Mapping

from entaudit.corpus.sql import Connection, strings

_SEPARATOR = re.compile(r"(?<=\w)[\s_-]+(?=\w)")


def plain_spelling(label: str) -> str:
    """The label without its case, and without the spaces, hyphens and underscores inside it."""
    return _SEPARATOR.sub("", label).lower()


def respellings(labels: Collection[str], standard: Collection[str]) -> dict[str, str]:
    """The `standard` spelling for those of the `labels` that have another, such as `cell_line` for
    `CellLine`. Where either side uses two such spellings, they may be two labels, and are left.
    """
    ours, theirs = _by_spelling(labels), _by_spelling(standard)
    return {
        ours[key][0]: theirs[key][0]
        for key in ours.keys() & theirs.keys()
        if len(ours[key]) == len(theirs[key]) == 1
        and ours[key][0].lower() != theirs[key][0].lower()
    }


def labels_in(db: Connection, mentions: str) -> list[str]:
    """One spelling of each label that a table of mentions has, whatever its case."""
    query = f"SELECT min(label) FROM {mentions} WHERE label <> '' GROUP BY lower(label) ORDER BY 1"
    return [label for (label,) in db.execute(query).fetchall()]


def renamed(mentions: str, names: Mapping[str, str]) -> str:
    """A table of mentions in which some labels, in any case, have new names."""
    if not names:
        return mentions
    pairs = f"(SELECT lower({strings(names)}) AS old, {strings(names.values())} AS new)"
    return f"""(SELECT m.* REPLACE (coalesce(new, label) AS label)
        FROM {mentions} m LEFT JOIN {pairs} ON lower(label) = old)"""


def _by_spelling(labels: Collection[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for label in {label.lower(): label for label in labels}.values():
        found.setdefault(plain_spelling(label), []).append(label)
    return found
