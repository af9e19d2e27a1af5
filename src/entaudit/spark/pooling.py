"""The pass that counts a corpus and keeps a random pool of its links.

Each link has a `chance` from 0 to 1, by a seeded hash of its row. The pool is the links whose
chance is below size / N. N is known only afterwards, so the pass keeps every link that a low guess
at N lets through, and the guess is checked at the end. docs/spark.md has the argument.
"""

import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pyspark.sql import Column, DataFrame, functions
from scipy.stats import binom

from entaudit.corpus.model import NO_CONCEPT, Mention, Record
from entaudit.corpus.pool import ClusterSource, PoolDrawing, PoolRequest, WholeCounts
from entaudit.corpus.snapshot.cleaning import SPACES
from entaudit.corpus.snapshot.oddities import MOST_SPELLINGS, marker_kind
from entaudit.corpus.snapshot.tally import MOST_LABELS
from entaudit.corpus.source import InMemorySource, Source
from entaudit.errors import InputError
from entaudit.files.table_reader import column_name
from entaudit.spark import cells
from entaudit.spark.session import caching, reporting
from entaudit.spark.table import SparkTable

SKEW = 4
"""The guess at N holds unless a partition has over so many times the mean of links."""
BUCKETS = 256
MOST_CLUMPING = 1.5
"""Identical rows may share one chance, unless that multiplies the pool's variance by more."""
_MOST_MARKERS = 10_000
_PARTITIONS = 16


@dataclass(frozen=True)
class _Pass:
    table: SparkTable
    size: int
    seed: int
    basis: str | None
    nil: Collection[str]
    kept: Collection[str] = ()
    """What looks like a marker, and is a concept."""
    grouped: bool = False
    """Whether identical rows are counted first, to give each copy a chance of its own."""
    links: int | None = None

    def run(self) -> DataFrame:
        """Counts by label, stratum and bucket. The unlinked have the bucket -1 and their marker
        as a `note`. A candidate has no bucket, and its row as the note.
        """
        table, rows, copies = self.table, self.table.frame, functions.lit(1)
        content = table.content()
        hashed = functions.xxhash64(functions.lit(self.seed).cast("long"), *content.values())
        label, value, concept = table.role("label"), table.text(self.basis), table.role("concept")
        row = table.row()
        if self.grouped:
            named = {"hash": hashed, "label": label, "value": value, "concept": concept, "row": row}
            rows = rows.groupBy(*(cell.alias(name) for name, cell in named.items())).count()
            hashed, label, value, concept, row, copies = map(functions.col, (*named, "count"))
        rows = rows.withColumns(
            {"hash": hashed, "marker": cells.marker(concept, self.nil, self.kept)}
        )
        hashed, marker = functions.col("hash"), functions.col("marker")
        rows = rows.withColumn("guess", functions.when(marker.isNull(), self._guess()))
        candidate = _chance(hashed) * functions.col("guess") < copies * float(self.size)
        # Spark has a small, quick map for keys without a null, which candidates must not fill.
        keys = {
            "label": functions.coalesce(label, functions.lit("")),
            "value": functions.coalesce(value, functions.lit("")),
            "bucket": functions.when(marker.isNotNull(), -1).when(~candidate, _bucket(hashed)),
            "note": functions.when(candidate, row).otherwise(
                functions.coalesce(marker, functions.lit(""))
            ),
        }
        counted = rows.groupBy(*(key.alias(name) for name, key in keys.items())).agg(
            functions.sum(copies).alias("n"),
            functions.max("guess").alias("guess"),
            functions.max("hash").alias("hash"),
        )
        return counted.coalesce(_PARTITIONS)

    def _guess(self) -> Column:
        """The partition's links so far, times a share of the partitions before it."""
        if self.links is not None:
            return functions.lit(float(self.links))
        so_far = functions.monotonically_increasing_id().bitwiseAND(2**33 - 1) + 1
        before = (functions.spark_partition_id() + 1) / SKEW
        return so_far * functions.greatest(before, functions.lit(1.0))


def _chance(hashed: Column) -> Column:
    return (functions.shiftrightunsigned(hashed, 12) + 0.5) * 2.0**-52


def _bucket(hashed: Column) -> Column:
    return hashed.bitwiseAND(BUCKETS - 1)


class _Counted(NamedTuple):
    whole: WholeCounts
    markers: Counter[str]
    guess: float
    clumping: float


def draw_pool(
    table: SparkTable, size: int | None, request: PoolRequest, drawing: PoolDrawing
) -> tuple[Source, WholeCounts]:
    """A `size` overrides the one that is requested."""
    source, roles, path = drawing.source, table.roles, drawing.scratch / "pool.jsonl"
    basis = None
    if drawing.basis is not None:
        basis = _column_of(table, drawing.basis)
    # Rows with no id and no document are nearly always repeated.
    grouped = not {"id", "doc_id", "text"} & roles.keys()
    own = None if basis == roles.get("label") else basis
    attempt = _Pass(table, size or request.size, request.seed, own, source.nil, (), grouped)
    drawing.progress("Counting links on Spark", 0, None)
    with reporting(table.name):
        while True:
            with caching(counted := attempt.run()) as cached:
                found = _counts(counted, attempt)
                if (again := _revised(attempt, found, drawing.known)) == attempt:
                    links = found.whole.labels.total()
                    drawing.progress("Fetching the pool", 0, None)
                    if not cached:  # Rows may come in another order, so no guess is trusted.
                        counted = replace(attempt, links=links).run()
                    with path.open("w", encoding="utf-8") as file:
                        file.writelines(f"{row}\n" for row in _pool(counted, attempt, links))
                    break
            attempt = again
    name = f"the pool of {table.name}" if links > attempt.size else table.name
    pool = InMemorySource(name, partial(_read, table, path, name))
    documents = [
        InMemorySource(given.name, partial(_texts, given.table, pool.read))
        if isinstance(given, ClusterSource) and isinstance(given.table, SparkTable)
        else given
        for given in source.documents
    ]
    return replace(source, paths=[pool], documents=documents), found.whole


def _column_of(table: SparkTable, given: str) -> str:
    name = column_name(given, [*table.names, *table.roles])
    if (name := table.roles.get(name, name)) not in table.names:
        raise InputError(
            table.name,
            f"`strata` {given} is neither a .toml file nor one of its columns: "
            f"{', '.join(table.names)}.",
        )
    return name


def _counts(counted: DataFrame, attempt: _Pass) -> _Counted:
    """One query, in which each row is a stratum's, a bucket's or a marker's."""
    set_of = {"label": "strata", "value": "strata", "bucket": "buckets", "marker": "markers"}
    bucket = functions.coalesce("bucket", _bucket(functions.col("hash")))
    marker = functions.when(bucket < 0, functions.col("note"))
    counted = counted.withColumns({"linked": bucket >= 0, "marker": marker, "bucket": bucket})
    # Candidates are summed first, since each row is copied for each set.
    sums = functions.sum("n").alias("n"), functions.max("guess").alias("guess")
    summed = counted.groupBy("linked", *set_of).agg(*sums)
    # These are grouping sets, which a DataFrame has only from Spark 4 on.
    sets = functions.array(*map(functions.lit, ("strata", "buckets", "markers", "all")))
    keys = [
        functions.when(functions.col("set") == own_set, functions.col(name)).alias(name)
        for name, own_set in set_of.items()
    ]
    totals = summed.withColumn("set", functions.explode(sets)).groupBy("linked", *keys).agg(*sums)
    rare = functions.col("marker").isNotNull()
    most = MOST_LABELS + BUCKETS + _MOST_MARKERS
    rows = totals.orderBy(rare, functions.desc("n"), "marker").limit(most).collect()
    links = [row for row in rows if row.linked and row.label is not None]
    if len(links) > MOST_LABELS:
        raise InputError(
            attempt.table.name,
            f"it has over {MOST_LABELS:,} labels or strata. Use a coarser column for `strata`, or "
            "pass `columns` label= to set the labels aside.",
        )
    labels, values, markers, kinds = (Counter[str]() for _ in range(4))
    roles = attempt.table.roles
    tidy = attempt.basis in [roles.get(role) for role in ("doc_id", "location", "concept")]
    for row in links:
        labels[unicodedata.normalize("NFC", row.label.strip(SPACES))] += row.n
        values[row.value.strip(SPACES) if tidy else row.value] += row.n
    buckets, unlinked = np.zeros(BUCKETS), 0
    for row in rows:
        if row.linked and row.bucket is not None:
            buckets[row.bucket] = row.n
        elif not row.linked and row.marker is not None:
            markers[row.marker] = row.n
            kinds[marker_kind(row.marker)] += row.n
        elif not row.linked and row.label is row.bucket is None:
            unlinked = row.n
    whole = WholeCounts(labels, values, unlinked, dict(kinds.most_common(MOST_SPELLINGS)))
    # Identical rows fall into one bucket, so the buckets' variance shows how they clump.
    clumping = float(buckets.var() / max(buckets.mean(), 1))
    return _Counted(whole, markers, max((row.guess for row in links), default=0), clumping)


def _revised(attempt: _Pass, found: _Counted, known: Callable[[str], bool] | None) -> _Pass:
    """The same pass, unless what it counted shows that it did not keep the right links."""
    certain, links = {*NO_CONCEPT, *attempt.nil}, found.whole.labels.total()
    doubtful = (marker for marker in found.markers if certain.isdisjoint(marker.split("|")))
    if known and (kept := [marker for marker in doubtful if marker and known(marker)]):
        return replace(attempt, kept=[*attempt.kept, *kept])
    if links > attempt.size and found.clumping > MOST_CLUMPING and not attempt.grouped:
        return replace(attempt, grouped=True, links=links)
    if found.guess <= max(links, attempt.size):
        return attempt
    # The corpus has shrunk if even a count was too high, and then the least guess is safe.
    return replace(attempt, links=links if attempt.links is None else 0)


def _pool(counted: DataFrame, attempt: _Pass, links: int) -> Iterator[str]:
    share, copies = min(attempt.size / max(links, 1), 1), functions.col("n")
    limit = copies * share if attempt.grouped else functions.lit(share)
    rows = counted.where("bucket IS NULL").select(
        _chance(functions.col("hash")).alias("chance"), "n", "note"
    )
    rows = rows.where(rows.chance < limit).repartition("chance")
    for chance, count, row in rows.toLocalIterator():
        if attempt.grouped and count > 1 and share < 1:
            count = int(binom.isf(chance, count, share))  # as if each copy had its own chance
        yield from [row] * count


def _read(table: SparkTable, path: Path, name: str) -> Iterator[Record]:
    with path.open(encoding="utf-8", newline="\n") as rows:
        yield from table.records(rows, name)


def _texts(documents: SparkTable, pool: Callable[[], Iterable[Record]]) -> Iterator[Record]:
    ids = {record.doc_id.strip(SPACES) for record in pool() if isinstance(record, Mention)}
    with reporting(documents.name):
        doc_id = cells.trimmed(documents.role("doc_id"))
        rows = cells.flagged(documents.frame, "wanted", doc_id, ids - {""})
        yield from documents.records(documents.stream(rows.where("wanted IS NOT NULL")))
