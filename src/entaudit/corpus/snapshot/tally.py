"""Account for every stored mention, and find examples of those that need a second look."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from entaudit.corpus.formats.parquet import LOST_DIGITS
from entaudit.corpus.snapshot import schema
from entaudit.corpus.snapshot.ingest import Ingested
from entaudit.corpus.snapshot.repeats import given_twice
from entaudit.corpus.sql import Connection, one, rows
from entaudit.corpus.summary import Example
from entaudit.errors import EntauditError

EXAMPLES = 3
MOST_LABELS = 50_000
_IDS = ("concept", "doc_id", "id")
_MAYBE_FLOAT = " OR ".join(f"contains({id_}, '+') OR suffix({id_}, '.0')" for id_ in _IDS)
# As a spreadsheet or R shortens a number.
_ROUNDED = "concept IS NOT NULL AND ({})".format(
    " OR ".join(rf"regexp_full_match({id_}, '\d([.,]\d+)?[Ee]\+\d+')" for id_ in _IDS)
)
# As Python and DuckDB print a float from 2^53 on, where it no longer holds every whole number.
_OVERFLOWED = " OR ".join(
    rf"""regexp_full_match({id_}, '\d{{16}}\.0|\d(\.\d+)?e\+\d+')
        AND try_cast({id_} AS DOUBLE) >= {2**53}"""
    for id_ in _IDS
)
_SHOWN = {
    "misaligned": "concept IS NOT NULL AND NOT aligned",
    "duplicate": "n IN (SELECT n FROM duplicates)",
    "unlinked": "concept IS NULL",
    "rounded": _ROUNDED,
}
_COUNTS = {
    "links": "count(concept)",
    "unlinked": "count(*) - count(concept)",
    "misaligned": "count_if(concept IS NOT NULL AND aligned IS false)",
    "without_text": "count_if(concept IS NOT NULL AND aligned IS NULL)",
    "blank": "count_if(concept IS NOT NULL AND mention IS NULL)",
    "placed": f"count_if({schema.PLACED})",
    "housed": "count_if(start IS NOT NULL AND doc_id IS NOT NULL)",
    "ids": "count(id)",
    "maybe_floats": f"count(CASE WHEN {_MAYBE_FLOAT} THEN 1 END)",
}


@dataclass(frozen=True)
class MentionCounts:
    """`labels` counts links by their label as it was written."""

    totals: Counter[str]
    labels: Counter[str]


def tally(db: Connection, folder: Path, found: Ingested) -> MentionCounts:
    counts = MentionCounts(Counter(), Counter())
    parts: dict[int, Counter[str]] = defaultdict(Counter)
    files: dict[int, int] = {}
    fingerprint = schema.fingerprint(schema.BARE_CONCEPT)
    figured = _COUNTS | {
        "fingerprint": f"coalesce(sum({fingerprint}) FILTER (concept NOT NULL), 0)"
    }
    query = f"""SELECT part, min(file), label, {", ".join(figured.values())}
        FROM {schema.mentions(folder)} GROUP BY part, label ORDER BY part"""
    for part, file, label, *figures in rows(db, query):
        named = dict(zip(figured, figures, strict=True))
        counts.totals.update(named)
        parts[part].update(links=named["links"], fingerprint=named["fingerprint"])
        files.setdefault(part, file)
        if named["links"]:
            counts.labels[label] += named["links"]
        if len(counts.labels) > MOST_LABELS:
            raise EntauditError(
                f"{found.paths[file]}: there are over {MOST_LABELS:,} different labels. If the "
                "column does not hold entity types, pass `columns` label= to set it aside."
            )
    seen: dict[tuple[int, int], int] = {}
    for part, content in parts.items():
        first = seen.setdefault((content["links"], content["fingerprint"]), part)
        if content["links"] and first != part:
            earlier, later = (str(found.paths[files[number]]) for number in (first, part))
            raise given_twice(earlier, later, "every link here is")
    if counts.totals["blank"]:
        place = _first(db, folder, "concept IS NOT NULL AND mention IS NULL")[0][:3]
        raise EntauditError(
            f"{found.place(*place)}: there is a concept but no mention. Fill it in, or remove "
            "the row. (Some tools blank a mention such as NA or null.)"
        )
    if counts.totals["maybe_floats"]:
        for file, line, row, *_ in _first(db, folder, _OVERFLOWED):
            raise EntauditError(f"{found.place(file, line, row)}: {LOST_DIGITS}")
        query = f"SELECT count(*) FROM {schema.mentions(folder)} WHERE {_ROUNDED}"
        counts.totals["rounded"] = one(db, query)
    return counts


def examples(
    db: Connection, folder: Path, found: Ingested, totals: Counter[str]
) -> Iterator[Example]:
    for kind, condition in _SHOWN.items():
        first = _first(db, folder, condition) if totals[kind] else []
        texts = schema.texts(db, folder, [row[3] for row in first if kind == "misaligned"])
        for file, line, row, doc_id, mention, start, stop, text in first:
            there = None
            if kind == "misaligned":
                there = (text or texts.get(doc_id) or "")[max(start, 0) : max(stop, 0)][:80]
            yield Example(
                kind, found.names[file], line, row + 1, doc_id, (mention or "")[:80], there
            )


def _first(db: Connection, folder: Path, condition: str) -> list[tuple[Any, ...]]:
    return db.execute(f"""SELECT file, line, row, doc_id, mention, start, stop, text
        FROM {schema.mentions(folder)} WHERE {condition}
        ORDER BY file, row LIMIT {EXAMPLES}""").fetchall()
