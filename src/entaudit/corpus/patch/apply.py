"""Apply a patch to one corpus file, or to one partitioned Parquet data set."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from entaudit.corpus import columns
from entaudit.corpus.discover import Part, discover, documents_beside
from entaudit.corpus.formats import formats, table
from entaudit.corpus.patch import text
from entaudit.corpus.patch.changes import NIL, Change, read_changes
from entaudit.corpus.patch.gutbrainie import in_gutbrainie
from entaudit.corpus.patch.locate import Edit, locate
from entaudit.corpus.patch.parquet import rewrite_parquet
from entaudit.corpus.patch.splicing import copy_rewriting
from entaudit.corpus.source import PathLike, Source
from entaudit.corpus.streams import read_head, suffix
from entaudit.corpus.tables import read_layout
from entaudit.errors import InputError, UsageError
from entaudit.files import is_among, staged
from entaudit.progress import Progress, silent

_FORMAT_SUFFIXES = {".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xlsx", ".xlsm", ".parquet"}


@dataclass(frozen=True)
class Applied:
    changed: int
    """The links with a new concept, or with none."""
    unlinked: int
    """Those of them with none."""
    elsewhere: int
    """The patch's rows that were left out, being for other files."""


def apply_patch(
    patch: PathLike,
    corpus: PathLike,
    out: PathLike,
    *,
    format: str | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str = "utf-8",
    partial: bool = False,
    progress: Progress = silent,
) -> Applied:
    """Write a corrected copy of `corpus` to `out`, or write nothing if any row does not fit.

    `format`, `columns` and `encoding` are as they were for the audit. With `partial`, every row
    whose link is absent is taken to be for another file of the audit.
    """
    patch, corpus, out = Path(patch), Path(corpus), Path(out)
    source = Source([corpus], format=format, columns=columns or {}, encoding=encoding)
    part = _only_part(source, corpus)
    changes = read_changes(patch)
    _check_output(out, patch, corpus, changes)
    edits, elsewhere = locate(changes, patch, source, partial, progress)
    progress("Writing the corrected copy", 0, None)
    with staged(out) as draft:
        if corpus.is_dir():
            _rewrite_data_set(corpus, draft, part, edits, progress)
        elif not edits and _is_gzip(corpus) == _is_gzip(out):
            shutil.copyfile(corpus, draft)
        else:
            _rewrite_file(corpus, draft, part, edits)
    return Applied(len(edits), sum(edit.replacement == NIL for edit in edits), len(elsewhere))


def _only_part(source: Source, corpus: Path) -> Part:
    parts = [part for part in discover(source) if not part.reading.texts_only]
    writable = [None, *(formats()[name] for name in ("table", "pubtator", "gutbrainie"))]
    if any(part.format not in writable for part in parts):
        raise InputError(
            corpus,
            "apply corrects link tables, GutBrainIE and PubTator. Convert this corpus first, with "
            "`entaudit convert CORPUS -o links.csv`, and apply the patch to links.csv.",
        )
    if [part.path for part in parts] != [corpus]:
        raise InputError(corpus, "this is a folder. Apply the patch to each of its files in turn.")
    return parts[0]


def _check_output(out: Path, patch: Path, corpus: Path, changes: Sequence[Change]) -> None:
    if corpus.is_dir():
        if out.exists() or out.resolve().is_relative_to(corpus.resolve()):
            raise UsageError(f"{out}: the copy of a data set needs a new folder, outside {corpus}.")
        return
    others = {corpus.parent / change.source for change in changes if change.source}
    inputs = [patch, corpus, documents_beside(corpus), *others]
    if is_among(out, inputs):
        raise UsageError(f"{out} is an input, and apply never changes those. Choose a new name.")
    if out.is_dir():
        raise UsageError(f"{out} is a folder. Name the file to write.")
    if suffix(out) != suffix(corpus) and {suffix(out), suffix(corpus)} & _FORMAT_SUFFIXES:
        raise UsageError(
            f"{out}: the copy keeps the format of {corpus.name}, so give it the same extension. "
            "`entaudit convert` changes formats."
        )
    if suffix(out) == ".parquet" and _is_gzip(out):
        raise UsageError(f"{out}: Parquet has its own compression. Leave out the .gz.")


def _is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _is_json_object(path: Path, encoding: str) -> bool:
    """`--format gutbrainie` also stands for its entity tables."""
    return read_head(path, encoding).lstrip().startswith("{")


def _rewrite_file(corpus: Path, out: Path, part: Part, edits: Sequence[Edit]) -> None:
    encoding = part.reading.encoding
    if part.format is None:
        rewrite_parquet(corpus, out, edits, part.reading.columns)
    elif not edits:
        copy_rewriting(corpus, out, encoding, [])
    elif part.format is formats()["pubtator"]:
        copy_rewriting(corpus, out, encoding, text.in_pubtator(corpus, encoding, edits))
    elif part.format is formats()["gutbrainie"] and _is_json_object(corpus, encoding):
        copy_rewriting(corpus, out, encoding, in_gutbrainie(corpus, encoding, edits))
    else:
        _rewrite_table(corpus, out, part, edits)


def _rewrite_table(corpus: Path, out: Path, part: Part, edits: Sequence[Edit]) -> None:
    encoding, mapping = part.reading.encoding, part.reading.columns
    layout = read_layout(corpus, *columns.headers(mapping, texts_only=False), encoding=encoding)
    found = table.known_columns(corpus, list(layout.names), part.reading, layout.header_line)
    column = found.roles["concept"]
    if layout.kind == "xlsx":
        from entaudit.corpus.patch.workbook import rewrite_workbook  # openpyxl is slow to load

        rewrite_workbook(corpus, out, edits, layout, column)
    elif layout.kind == "json":
        copy_rewriting(corpus, out, encoding, text.in_json_table(corpus, encoding, edits, column))
    else:
        rewrites = text.in_delimited(corpus, encoding, edits, layout, column)
        copy_rewriting(corpus, out, encoding, rewrites)


def _rewrite_data_set(
    corpus: Path, out: Path, part: Part, edits: Sequence[Edit], progress: Progress
) -> None:
    by_file: dict[int, list[Edit]] = {}
    for edit in edits:
        by_file.setdefault(edit.file, []).append(edit)
    for number, file in enumerate(part.files):
        progress("Writing the corrected copy", number, len(part.files))
        copy = out / file.relative_to(corpus)
        copy.parent.mkdir(parents=True, exist_ok=True)
        if number in by_file:
            rewrite_parquet(file, copy, by_file[number], part.reading.columns)
        else:
            shutil.copyfile(file, copy)
