"""The arguments that name a corpus, shared by every command that reads one."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from entaudit.corpus.source import PathLike, Source
from entaudit.errors import UsageError
from entaudit.spark.sources import named_source

CorpusArgument = Annotated[
    list[str],  # A Path would lose a slash of spark:s3a://bucket.
    typer.Argument(
        metavar="CORPUS...",
        help="Files or folders of links, gzipped or not; or spark:TABLE, or spark:PATH.",
    ),
]
DocumentsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--documents", metavar="FILE", help="Texts that the links point into. Repeatable."
    ),
]
FormatOption = Annotated[
    str | None,
    typer.Option(
        "--format",
        metavar="NAME",
        help="The corpus's format, such as table, pubtator or bioc. By default it is recognised.",
    ),
]
ColumnOption = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="ROLE=NAME",
        help="A table's own name for a column, as in mention=text_span, or a choice among a "
        "file's annotations, as in concept=kb_id, layer=labels or annotator=ann. Repeatable.",
    ),
]
EncodingOption = Annotated[
    str, typer.Option("--encoding", metavar="NAME", help="The encoding of the text files.")
]
NilOption = Annotated[
    list[str] | None,
    typer.Option("--nil", metavar="VALUE", help='Another spelling of "no concept". Repeatable.'),
]
ConceptsOption = Annotated[
    list[Path] | None,
    typer.Option(
        "--concepts",
        metavar="FILE",
        help="Names and definitions of concepts. An id that has an entry, such as None, is not "
        "taken for a missing value. Repeatable.",
    ),
]
StrataOption = Annotated[
    str | None,
    typer.Option(
        "--strata",
        metavar="TOML|COLUMN",
        help="A TOML file that groups labels, or a column with one stratum per value.",
    ),
]


def source_from(
    corpus: Sequence[PathLike],
    documents: Sequence[PathLike] | None = None,
    format: str | None = None,
    column: Sequence[str] | None = None,
    encoding: str = "utf-8",
    strata: str | None = None,
    nil: Sequence[str] | None = None,
    concepts: Sequence[Path] | None = None,
) -> Source:
    options = Source(
        (), (), format, columns_from(column), encoding, strata, nil or (), concepts or ()
    )
    return named_source(corpus, documents or (), options)


def check_columns(*sources: Source) -> None:
    """Refuse a --column that no file of these corpora, which share the option, has a use for."""
    in_files = all(isinstance(path, Path) for source in sources for path in source.paths)
    if in_files and any(source.columns for source in sources):
        from entaudit.corpus.discover import refuse_idle_columns  # It loads every format.

        refuse_idle_columns(sources)


def columns_from(pairs: Sequence[str] | None) -> dict[str, str]:
    columns: dict[str, str] = {}
    for pair in pairs or ():
        role, equals, name = pair.partition("=")
        if not equals or columns.setdefault(role.strip().lower(), name) != name:
            raise UsageError(f"--column {pair}: give each role once, as in mention=text_span.")
    return columns
