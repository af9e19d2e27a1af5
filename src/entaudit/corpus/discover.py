"""Find the files of a corpus, and the format of each."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from entaudit.corpus.formats import (
    AFTER_TABLES,
    JSON_START,
    Format,
    Peers,
    ReadOptions,
    Sharded,
    brat,
    formats,
    link_table,
)
from entaudit.corpus.formats._columns import CONCEPT_NAME, ROLES, checked_mapping
from entaudit.corpus.formats._inception_export import PROJECT_FILE
from entaudit.corpus.memory import table_source
from entaudit.corpus.own_files import is_own_file, is_own_folder
from entaudit.corpus.source import InMemorySource, Source
from entaudit.errors import InputError, UsageError
from entaudit.files.data_frames import HeldTable
from entaudit.files.streams import open_text, read_head, suffix

# These have no text to be recognised by, and an encoding such as UTF-16 would fail on them.
_BINARY = (".xlsx", ".xlsm", ".parquet", ".pq")
_LONG_HEAD = 1 << 23


@dataclass(frozen=True)
class CorpusFile:
    """One file, a data set of many, or what stands for one in memory.

    An `optional` file was met in a folder, and is passed over if it turns out to be no corpus.
    """

    path: Path | InMemorySource
    options: ReadOptions
    format: Format = link_table
    optional: bool = False

    @property
    def files(self) -> Sequence[Path]:
        return self.options.shards or ([self.path] if isinstance(self.path, Path) else [])


def documents_beside(path: Path) -> Path:
    """Where `convert` puts the texts of a link table, and where they are looked for."""
    return path.with_name(Path(path.name.removesuffix(".gz")).stem + ".documents.jsonl")


def discover(source: Source) -> list[CorpusFile]:
    return survey(source)[0]


def survey(source: Source) -> tuple[list[CorpusFile], list[str]]:
    """The parts of a corpus, and the names of entaudit's own files and folders among them."""
    chosen = formats().get((source.format or "").lower())
    if source.format and not chosen:
        raise UsageError(f"`format` {source.format} is not one of {', '.join(sorted(formats()))}.")
    if not source.paths:
        raise UsageError("name at least one file or folder of the corpus.")
    beside = [
        documents_beside(path)
        for path in source.paths
        if isinstance(path, Path) and path.is_file() and documents_beside(path).is_file()
    ]
    documents = source.documents or beside
    options = ReadOptions(
        "", source.encoding, checked_mapping(source.columns), False, bool(documents)
    )
    own: list[str] = []
    parts = [part for path in source.paths for part in _parts(path, options, chosen, own)]
    if not parts:
        raise _only_own(source.paths[0])
    # A brat text is read with its annotations, though a shell's * names both.
    texts = {file.with_suffix(".txt") for p in parts if p.format is brat for file in p.files}
    parts = [part for part in parts if part.format is brat or part.path not in texts]
    options = replace(options, texts_only=True)
    for path in documents:
        if not (found := list(_parts(path, options, None, own))):
            raise _only_own(path)
        parts += found
    return list(_with_peers(parts)), own


def refuse_idle_columns(sources: Sequence[Source]) -> None:
    """Raise UsageError for a role in `columns` that no file of these corpora heeds.

    Corpora that share one setting, as gold and predictions may, are given together.
    """
    given = {role for source in sources for role in checked_mapping(source.columns)}
    if not given:
        return
    used = dict.fromkeys(part.format for source in sources for part in discover(source))
    heeded = {role for form in used for role in getattr(form, "COLUMNS", ROLES)}
    if idle := sorted(given - heeded - {CONCEPT_NAME}):
        names = " or ".join(form.NAMES[0] for form in used)
        raise UsageError(f"`columns` {idle[0]}= has no effect on the format {names}. Leave it out.")


def _with_peers(parts: list[CorpusFile]) -> Iterator[CorpusFile]:
    groups: dict[tuple[Format, bool], Peers] = defaultdict(Peers)
    for part in parts:
        peers = groups[part.format, part.options.texts_only]
        peers.files += [(file, part.options.name) for file in part.files]
        yield replace(part, options=replace(part.options, peers=peers))


def _only_own(path: object) -> InputError:
    return InputError(
        path,
        "entaudit wrote this, and an audit, sheet, export, patch or report is never a corpus. "
        "Name the corpus's own files.",
    )


def _parts(
    given: object, options: ReadOptions, chosen: Format | None, own: list[str]
) -> Iterator[CorpusFile]:
    if isinstance(given, HeldTable):
        given = table_source(given, options)
    if isinstance(given, InMemorySource):
        yield CorpusFile(given, replace(options, name=given.name))
        return
    path = Path(str(given))
    if is_own_folder(path) or (path.is_file() and is_own_file(path, options.encoding)):
        own.append(path.resolve().name)
    elif path.is_dir():
        yield from _folder(path, options, chosen, own)
    elif path.is_file():
        form = chosen or _recognise(path, options) or link_table
        yield CorpusFile(path, replace(options, name=path.name), form)
    elif path.exists():
        raise InputError(path, "this is not a file or a folder. Save a pipe's output to a file.")
    else:
        raise InputError(path, "there is no such file or folder.")


def _folder(
    folder: Path, options: ReadOptions, chosen: Format | None, own: list[str]
) -> Iterator[CorpusFile]:
    files = []
    if not (paths := list(_walk(folder))):
        raise InputError(folder, "the folder holds no files.")
    for path in paths:
        if path.is_dir() or is_own_file(path, options.encoding):
            own.append(path.relative_to(folder).as_posix())
        else:
            files.append(path)
    forms = [_recognise(path, options) for path in files]
    # If some files are plainly in the chosen format, the others are notes that lie beside them.
    if chosen and not any(_family(form) == _family(chosen) for form in forms if form):
        forced = None if chosen is link_table else chosen
        forms = [form if isinstance(form, Sharded) else forced for form in forms]
    data_sets: dict[Format, list[Path]] = {}
    for path, form in zip(files, forms, strict=True):
        if isinstance(form, Sharded) and form.is_shard(path):
            data_sets.setdefault(form, []).append(path)
            continue
        optional = not form and suffix(path) not in link_table.SUFFIXES
        named = replace(options, name=path.relative_to(folder).as_posix())
        yield CorpusFile(path, named, form or link_table, optional)
    for form, shards in data_sets.items():
        yield CorpusFile(folder, replace(options, name=folder.resolve().name, shards=shards), form)


def _family(form: Format) -> str:
    """One name for `bioc` and `bioc-json`."""
    return form.NAMES[0].partition("-")[0]


def _walk(folder: Path) -> Iterator[Path]:
    """Every file. A folder of entaudit's own, or INCEpTION's project file, stands for the rest."""

    def refuse(error: OSError) -> None:
        raise InputError(error.filename, f"{error.strerror}.")

    seen = set()
    for root, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := Path(root).resolve()) in seen:
            folders.clear()
            continue
        seen.add(real)
        if is_own_folder(real):
            folders.clear()
            yield Path(root)
            continue
        if projects := sorted(filter(PROJECT_FILE.fullmatch, names)):
            folders.clear()
            yield Path(root, projects[0])
            continue
        folders[:] = sorted(name for name in folders if not _hidden(name))
        paths = (Path(root, name) for name in sorted(names) if not _hidden(name))
        yield from (path for path in paths if path.is_file())


def _hidden(name: str) -> bool:
    """What the system, Spark and Excel leave beside the data."""
    marks = ("_SUCCESS", "_temporary", "_metadata", "_common_metadata", "_committed", "_started")
    return name.startswith((".", "~$", "__MACOSX", "_spark_metadata", *marks))


def _recognise(path: Path, options: ReadOptions) -> Format | None:
    head = "" if suffix(path) in _BINARY else read_head(path, options.encoding)
    form = _first_fit(path, head)
    if not form and JSON_START.match(head) and not link_table.fits(path, options):
        # A long field may stand before the keys that tell.
        with open_text(path, options.encoding, errors="replace") as stream:
            longer = stream.read(_LONG_HEAD)
        if longer != head:
            form = _first_fit(path, longer)
    is_table = form and form.PRIORITY >= AFTER_TABLES and link_table.fits(path, options)
    return None if is_table else form


def _first_fit(path: Path, head: str) -> Format | None:
    distinct = dict.fromkeys(formats().values())
    return next((form for form in distinct if form.recognise(path, head)), None)
