"""Cells as the readers of files see them, in Spark's own expressions."""

import json
from collections.abc import Collection, Iterable, Sequence

from pyspark.sql import Column, DataFrame, SparkSession, functions, types

from entaudit.corpus import markers
from entaudit.corpus.snapshot.cleaning import ITEM, LIST, SPACES


def text(cell: Column, kind: types.DataType) -> Column:
    """As `cells.cell_text`: pandas turns whole numbers into floats if one is missing."""
    if isinstance(kind, types.ArrayType | types.MapType | types.StructType):
        return functions.to_json(cell)
    if isinstance(kind, types.FractionalType):
        whole = functions.when(functions.abs(cell) < 2.0**63, cell.cast("bigint"))
        return (
            functions.when(functions.isnan(cell), None)
            .when(cell == whole, whole.cast("string"))
            .otherwise(cell.cast("string"))
        )
    return cell.cast("string")


def trimmed(cell: Column) -> Column:
    return functions.btrim(functions.coalesce(cell, functions.lit("")), functions.lit(SPACES))


def concept(cell: Column) -> Column:
    """As `cleaning.tidied`: trimmed, and a composite if it is written as a list."""
    cell = trimmed(cell)
    items = functions.regexp_extract_all(cell, functions.lit(ITEM), 0)
    ids = functions.regexp_replace(functions.array_join(items, "|"), r""" *['"] *""", "")
    ids = functions.regexp_replace(ids, r"^\|+|\|(?=\||$)", "")
    listed = functions.when(ids == "", "[]").otherwise(ids)
    return functions.when(cell.startswith("[") & _is(cell, LIST), listed).otherwise(cell)


def marker(cell: Column, nil: Collection[str], kept: Collection[str]) -> Column:
    """How a mention says that it has no concept, or null for a link."""
    tidy = concept(cell)
    unlinked = (tidy == "") | (_is(tidy, markers.pattern(nil)) & ~tidy.isin(*kept))
    # The pattern takes longer than all the rest of a pass, and most ids plainly are no markers.
    return functions.when(_is_plain(cell, nil), None).when(unlinked, tidy)


def _is_plain(cell: Column, nil: Collection[str]) -> Column:
    """It ends in a digit, and lacks what each marker that does so has."""
    last = functions.substring(cell.cast("binary"), -1, 1)
    plain = last.between(functions.lit(b"0"), functions.lit(b"9"))
    plain &= ~cell.endswith("-1") & ~cell.contains("NIL") & ~cell.contains("AUTO:")
    worded = functions.lower(cell).contains("unknown") | cell.contains("/notInWiki/")
    plain &= ~((cell.contains("w") | cell.contains("W")) & worded)
    for spelling in nil:
        plain &= ~cell.endswith(spelling)
    return plain


def small_table(spark: SparkSession, rows: Iterable[Sequence[str]], *names: str) -> DataFrame:
    """For a broadcast join. Unlike `createDataFrame`, this needs no Python on the workers."""
    written = json.dumps([dict(zip(names, row, strict=True)) for row in rows])
    fields = types.StructType([types.StructField(name, types.StringType()) for name in names])
    parsed = functions.from_json(functions.lit(written), types.ArrayType(fields))
    return functions.broadcast(spark.range(1).select(functions.inline(parsed)))


def flagged(frame: DataFrame, name: str, cell: Column, values: Iterable[str]) -> DataFrame:
    """Add the column `name`, which is null unless the cell is one of the values."""
    wanted = small_table(frame.sparkSession, ([value] for value in set(values)), name)
    return frame.join(wanted, cell == functions.col(name), "left")


def _is(cell: Column, pattern: str) -> Column:
    return cell.rlike(rf"\A(?:{pattern})\z")
