"""Patches and rules as a transformation.

The rows that could be meant come back, and are matched by the code that matches a file's. What it
decides is then joined to the table.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from pyspark.sql import Column, DataFrame, Row, Window, functions, types

from entaudit.corpus.identity import Identity, IdStatements
from entaudit.corpus.model import NIL, Mention
from entaudit.corpus.patch.apply import Applied, identity_from
from entaudit.corpus.patch.locate import locate
from entaudit.corpus.patch.patch_file import read_changes
from entaudit.corpus.patch.rule_file import holds_rules, read_rules
from entaudit.corpus.patch.rule_matching import match_rules
from entaudit.corpus.patch.spellings import tails_of
from entaudit.corpus.patch.vetting import check_replacements
from entaudit.corpus.snapshot import schema
from entaudit.corpus.snapshot.folder import Snapshot, temporary_snapshot
from entaudit.corpus.snapshot.occurrences import numbered
from entaudit.corpus.source import InMemorySource, Source
from entaudit.errors import InputError, UsageError
from entaudit.files import floats
from entaudit.files.data_frames import TableLike, path_of
from entaudit.spark import cells
from entaudit.spark.session import reporting
from entaudit.spark.table import SparkTable

MOST_ROWS = 2_000_000
"""That may come back to be matched."""
_NO_FORM = "\ufffd"


def corrected(
    patch: TableLike, name: str, frame: object, source: Source, leave_absent: bool
) -> tuple[DataFrame, Applied]:
    with reporting(name):
        table = SparkTable(name, frame, source.columns)
        if "concept" not in table.roles:
            raise InputError(name, "it has no column of concepts to correct.")
        identity = identity_from([Path(path) for path in source.concepts], source.encoding)
        if holds_rules(path := path_of(patch, "patch")):
            if leave_absent:
                raise UsageError("Rules name no links, so none can be absent. Leave out `partial`.")
            rows, applied = _by_rules(path, table, source, identity)
        else:
            rows, applied = _by_patch(path, table, source, leave_absent, identity)
        return _rewritten(table, rows), applied


def _by_patch(
    patch: Path, table: SparkTable, source: Source, leave_absent: bool, identity: Identity
) -> tuple[DataFrame, Applied]:
    changes = read_changes(patch)
    link_id, doc_id = (cells.trimmed(table.role(role)) for role in ("id", "doc_id"))
    ids = {name for c in changes for name in (c.link_id, numbered(c.link_id)[0])}
    rows = cells.flagged(table.frame, "named", link_id, _with_floats(ids))
    rows = cells.flagged(rows, "document", doc_id, _with_floats({c.doc_id for c in changes}))
    mentions = {" ".join(c.mention.split()) for c in changes if not c.doc_id}
    mention = functions.regexp_replace(cells.trimmed(table.role("mention")), r"(?U)\s+", " ")
    rows = cells.flagged(rows, "mentioned", mention, mentions)
    named, document, mentioned = (
        functions.col(name).isNotNull() for name in ("named", "document", "mentioned")
    )
    # An id may be derived from a row. Of a document's other rows, one shows that it is there.
    meant = named | ((link_id == "") & (document | mentioned | functions.lit("" in mentions)))
    found = (
        rows.where(meant | document)
        .withColumn("meant", functions.when(meant, table.row()))
        .groupBy("document", "meant")
        .agg(functions.min(table.row()).alias("row"), functions.count("meant").alias("copies"))
        .select("row", functions.greatest("copies", functions.lit(1)))
    )
    copies: dict[str, int] = dict(_fetched(found, table, patch))
    if sum(copies.values()) > MOST_ROWS:
        raise _too_many(table, patch)
    listed = [row for row in sorted(copies) for _ in range(copies[row])]
    local = replace(source, paths=[InMemorySource(table.name, partial(table.records, listed))])
    concepts = {concept for c in changes for concept in (c.concept, c.replacement)}
    known = _kept_as_written(concepts, _has_float_concepts(table))
    with temporary_snapshot(local, known=known) as snapshot:
        edits, already, elsewhere = locate(
            changes, patch, snapshot, [Path(table.name)], leave_absent, identity
        )
        check_replacements(patch, changes, snapshot)
    new = defaultdict(list)
    for edit in edits.get(0, ()):
        new[listed[edit.row]].append(edit.replacement)
    counts = Counter(concept for some in new.values() for concept in some)
    _check_type(table, counts)
    return _joined(table, new, copies), Applied(counts.total(), counts[NIL], elsewhere, already)


def _with_floats(ids: Collection[str]) -> set[str]:
    """With and without the `.0` that pandas may have added, to the patch or to the table."""
    short = {floats.as_whole(name) for name in ids if name}
    return short | set(map(floats.as_float, short))


def _has_float_concepts(table: SparkTable) -> bool:
    """Whether every concept with a digit is like `673.0`. The rows that come back cannot tell."""
    concept = cells.trimmed(table.role("concept"))
    others = table.frame.where(concept.rlike("[0-9]") & ~concept.rlike(f"^{floats.PATTERN}$"))
    return not others.take(1)


def _kept_as_written(concepts: Collection[str], are_floats: bool) -> Callable[[str], bool]:
    """The test of what is a concept as it stands, and neither a marker nor a float."""
    return lambda concept: concept in concepts or (not are_floats and floats.is_float(concept))


def _joined(table: SparkTable, new: dict[str, list[str]], copies: dict[str, int]) -> DataFrame:
    """Add the column `new`. Nothing tells identical rows apart, so any of them may be changed."""
    at = table.kept.index(table.roles["mention"])
    edits = [
        (json.loads(row)[at], row, some[0] if some == some[:1] * copies[row] else "")
        for row, some in new.items()
    ]
    spark = table.frame.sparkSession
    # Not being an equality, the test of the whole row is made only where the mention fits.
    fits = (table.role("mention") == functions.col("key")) & table.row().startswith(
        functions.col("row")
    )
    rows = table.frame.join(cells.small_table(spark, edits, "key", "row", "new"), fits, "left")
    turns = [
        (row, str(copy), concept)
        for _, row, alike in edits
        if not alike
        for copy, concept in enumerate(new[row], 1)
    ]
    if not turns:
        return rows
    mixed = functions.col("new").eqNullSafe("")
    copy = functions.row_number().over(Window.partitionBy("row").orderBy("key")).cast("string")
    repeated = rows.where(mixed).drop("new").withColumn("copy", copy)
    repeated = repeated.join(
        cells.small_table(spark, turns, "row", "copy", "new"), ["row", "copy"], "left"
    )
    return rows.where(~mixed).unionByName(repeated.drop("copy"))


class _Tallied(Snapshot):
    """Each of its rows stands for the links in its one extra column."""

    def concepts_ending(self, tails: Collection[str]) -> Iterator[tuple[str, int]]:
        return self._rows(f"""SELECT concept, sum(x0::BIGINT) FROM {schema.mentions(self.folder)}
            WHERE concept IS NOT NULL GROUP BY 1 ORDER BY 2, 1""")


def _by_rules(
    patch: Path, table: SparkTable, source: Source, identity: Identity
) -> tuple[DataFrame, Applied]:
    rules, are_floats = read_rules(patch, identity), _has_float_concepts(table)
    identity = identity.knowing(IdStatements(floats=are_floats))
    concepts = {concept for rule in rules for concept in (rule.concept, rule.replacement)}
    tails = tails_of(concepts, identity)
    mention, label, concept = (
        functions.coalesce(table.role(role), functions.lit(""))
        for role in ("mention", "label", "concept")
    )
    # Spark cannot compose accents, so any mention beyond ASCII may be of a rule's form.
    form = functions.lower(functions.trim(functions.regexp_replace(mention, r"\s+", " ")))
    rows = table.frame.where(_ends_in(cells.concept(concept), tails))
    rows = cells.flagged(rows, "form", form, {rule.form for rule in rules})
    meant = functions.col("form").isNotNull() | mention.rlike(r"[^\t-\r -~]")
    keys = functions.when(meant, mention).otherwise(_NO_FORM), label, concept
    found = sorted(_fetched(rows.groupBy(*keys).count(), table, patch))
    records = [Mention(None, m, c, label, extra={"links": str(n)}) for m, label, c, n in found]
    local = Source([InMemorySource(table.name, lambda: records)], nil=source.nil)
    links = [row[3] for row in found]
    with temporary_snapshot(local, known=_kept_as_written(concepts, are_floats)) as snapshot:
        check_replacements(patch, [rule for rule in rules if rule.use], snapshot)
        tallied = _Tallied(snapshot.folder) if found else snapshot
        (edits, already, _), uses = match_rules(rules, tallied, [Path()], links, identity)
    counts, new = Counter[str](), []
    for edit in edits.get(0, ()):
        counts[edit.replacement] += links[edit.row]
        new.append((*found[edit.row][:3], edit.replacement))
    _check_type(table, counts)
    changes = cells.small_table(rows.sparkSession, new, "mention", "label", "concept", "new")
    fits = [mention == changes.mention, label == changes.label, concept == changes.concept]
    uses = [replace(use, examples=[]) for use in uses]
    applied = Applied(counts.total(), counts[NIL], 0, already, uses)
    return table.frame.join(changes, fits, "left"), applied


def _ends_in(concept: Column, tails: Collection[str]) -> Column:
    """As `Snapshot.concepts_ending`."""
    plain, fits = (
        functions.lower(functions.btrim(concept, functions.lit("/"))),
        functions.lit(False),
    )
    for length in set(map(len, tails)):
        ends = [tail.lower() for tail in tails if len(tail) == length]
        fits |= functions.right(plain, functions.lit(length)).isin(ends)
    return fits


def _fetched(rows: DataFrame, table: SparkTable, patch: Path) -> Sequence[Row]:
    if len(found := rows.limit(MOST_ROWS + 1).collect()) > MOST_ROWS:
        raise _too_many(table, patch)
    return found


def _too_many(table: SparkTable, patch: Path) -> InputError:
    return InputError(
        patch,
        f"over {MOST_ROWS:,} rows of {table.name} would have to be matched against it. Split it "
        "or, where links have neither an id nor a document, use rules in place of a patch.",
    )


def _typed(kind: types.DataType) -> Column:
    """The column `new` as this type, or null. NIL is an empty list among lists.

    It is written in SQL because a column has `try_cast` only from Spark 4 on.
    """
    if isinstance(kind, types.StringType):
        return functions.col("new").cast(kind)
    value = "new"
    if isinstance(kind, types.ArrayType):
        value = f"if(new = '{NIL}', array(), split(new, '[|]'))"
    return functions.expr(f"try_cast({value} AS {kind.simpleString()})")


def _check_type(table: SparkTable, replacements: Collection[str]) -> None:
    if isinstance(kind := table.kind(table.roles["concept"]), types.StringType):
        return
    problem = f"its concepts are of type {kind.simpleString()}, which cannot hold"
    element = kind.elementType if isinstance(kind, types.ArrayType) else kind
    # This also keeps the names of a struct's fields out of the SQL.
    if not isinstance(element, types.AtomicType):
        raise InputError(table.name, f"{problem} ids. Cast them to strings first.")
    some = ([concept] for concept in replacements if concept != NIL)
    rows = cells.small_table(table.frame.sparkSession, some, "new")
    shown = cells.concept(cells.text(_typed(kind), kind))
    for (misfit,) in rows.where(~shown.eqNullSafe(functions.col("new"))).take(1):
        raise InputError(table.name, f"{problem} {misfit!r}. Cast them to strings first.")


def _rewritten(table: SparkTable, rows: DataFrame) -> DataFrame:
    """The table's own columns, with the concepts in `new` where that is not null."""
    concept, new, columns = table.roles["concept"], functions.col("new"), []
    for name, field in zip(table.names, table.fields, strict=True):
        cell = table.column(name)
        if name == concept and isinstance(field.dataType, types.NumericType):
            cell = functions.when(new.isNull(), cell).otherwise(_typed(field.dataType))
        elif name == concept:
            cell = functions.coalesce(_typed(field.dataType), cell)
        columns.append(cell.alias(field.name, metadata=field.metadata))
    return rows.select(*columns)
