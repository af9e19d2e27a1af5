"""Tables and paths by name, and Spark's errors as ours."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import TypeGuard
from urllib.parse import unquote, urlsplit

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession

from entaudit.errors import EntauditError, InputError

_PARTITION = re.compile(r"([^=]+)=.*")


@contextmanager
def reporting(name: str) -> Iterator[None]:
    try:
        yield
    except (PySparkException, Py4JError) as error:
        lines = [line for line in str(error).splitlines() if line.strip()]
        cause = lines[isinstance(error, Py4JError) and len(lines) > 1].lstrip(": ")
        if "JAVA_GATEWAY_EXITED" in cause:
            raise EntauditError(
                "Spark did not start. It needs Java 17 or later, on PATH or in JAVA_HOME."
            ) from error
        raise InputError(name, f"Spark says: {cause[:500]}") from error


def load(place: str, format: str | None) -> DataFrame:
    """A place with a slash is a path, and any other a table."""
    spark = SparkSession.builder.getOrCreate()
    frame = spark.read.load(place, format) if "/" in place else spark.read.table(place)
    _ = frame.schema  # Spark Connect looks for the table only now.
    return frame


def is_frame(given: object) -> TypeGuard[DataFrame]:
    """Before Spark 4, a DataFrame of Spark Connect is of an unrelated class."""
    modules = {kind.__module__ for kind in type(given).__mro__}
    return isinstance(given, DataFrame) or "pyspark.sql.connect.dataframe" in modules


@contextmanager
def caching(frame: DataFrame) -> Iterator[bool]:
    """Cache the frame for a while, and yield whether Spark allows that."""
    try:
        frame.persist()
        cached = True
    except PySparkException as error:
        if "NOT_SUPPORTED_WITH_SERVERLESS" not in str(error):  # as Databricks puts it
            raise
        cached = False
    try:
        yield cached
    finally:
        if cached:
            frame.unpersist()


def check_vacant(original: DataFrame, name: str, place: str) -> None:
    """Spark itself refuses a path that exists, but not a new one inside the corpus."""
    if "/" not in place:
        if original.sparkSession.catalog.tableExists(place):
            raise EntauditError(f"the table {place} exists, and is left as it is. Choose another.")
        return
    files = [unquote(file.rpartition("/")[2]) for file in original.inputFiles()]
    if files == [name.rpartition("/")[2]]:  # The corpus is one file, and not the folder around it.
        return
    uri = urlsplit(place)
    target = PurePosixPath(uri.path if uri.scheme else Path(place).resolve().as_posix())
    for host, root, _ in _layout(original):
        if uri.netloc in ("", host) and target.is_relative_to(root):
            raise EntauditError(f"{place} lies among the corpus's own files. Choose another path.")


def save(frame: DataFrame, original: DataFrame, place: str, format: str | None) -> None:
    """Write a new table or path, with folders for the columns that the `original` has them for."""
    named = next((columns for *_, columns in _layout(original)), ())
    writer = frame.write.mode("error")
    columns = [name for name in named if name in frame.columns] or None
    (writer.save if "/" in place else writer.saveAsTable)(place, format, partitionBy=columns)


def _layout(frame: DataFrame) -> set[tuple[str, PurePosixPath, tuple[str, ...]]]:
    """The host and the folder of its files, and the columns of folders such as `label=Gene`."""
    found = set()
    for uri in map(urlsplit, {file.rpartition("/")[0] for file in frame.inputFiles()}):
        folder, columns = PurePosixPath(unquote(uri.path)), list[str]()
        while match := _PARTITION.fullmatch(folder.name):
            folder, columns = folder.parent, [unquote(match[1]), *columns]
        found.add((uri.netloc, folder, tuple(columns)))
    return found
