"""Read sentences from any file that the `ner` commands take."""

import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from entaudit.corpus.discover import CorpusFile, discover
from entaudit.corpus.formats import _linked_columns, conll, link_table
from entaudit.corpus.model import Document
from entaudit.corpus.own_files import is_own_folder
from entaudit.corpus.source import PathLike, Source
from entaudit.corpus.tokens import DOCUMENT_START, are_tagged, is_jsonl
from entaudit.errors import InputError, UsageError, refuse_unused
from entaudit.files.streams import read_head, read_lines, suffix
from entaudit.files.table_reader import WORKBOOKS, column_name, read_layout
from entaudit.ner import corpora, token_files
from entaudit.ner.running_text import Marked, sentences_of
from entaudit.ner.sentences import Sentence
from entaudit.ner.token_files import is_parquet, is_prose, parquet_columns

_TOKEN_LIST = re.compile(r'"tokens"\s*:\s*\[\s*["\]]')
_TAG_LIST = re.compile(r'"(?:tags|ner_tags|labels)"\s*:\s*\[\s*["\d\]-]')


@dataclass(frozen=True)
class SentenceReading:
    """How to read sentences: as a corpus's `Source` is read, and `format` may also be `text`."""

    labels: Sequence[str] = ()
    """The names of integer tags, from 0 on: a list, or one text with commas."""
    columns: Mapping[str, str] = field(default_factory=dict)
    documents: Sequence[PathLike] = ()
    format: str | None = None
    encoding: str = "utf-8"
    announce: Callable[[str], None] = field(default=warnings.warn, compare=False)
    """Is told of mentions that tags cannot hold."""

    def __post_init__(self) -> None:
        given = self.labels.split(",") if isinstance(self.labels, str) else self.labels
        # A list is often pasted from Python, with its brackets and quotation marks.
        names = tuple(str(name).strip(" \n[]\"'") for name in given)
        if "" in names or len(set(names)) < len(names):
            raise UsageError("`labels` must name each tag once, as in O,B-PER,I-PER")
        object.__setattr__(self, "labels", names)


def read_sentences(
    path: PathLike,
    *,
    tagged: bool = True,
    reading: SentenceReading | None = None,
    markers: bool = False,
) -> list[Sentence]:
    """Unless `tagged`, tags are left unread, and running text will do too.

    `markers` keeps each -DOCSTART- line, as a sentence.
    """
    path, reading = Path(path), reading or SentenceReading()
    if is_own_folder(path):
        way = "`ner export` writes the sentences of `ner annotate`, and `export` those of an audit"
        raise InputError(path, f"is a folder of work in progress; {way}")
    is_text = (reading.format or "").lower() == "text"
    form = "table" if is_text else reading.format
    source = Source([path], reading.documents, form, reading.columns, reading.encoding)
    if not is_text and _is_tokens(path, source, tagged):
        options = {"tagged": tagged, "markers": markers}
        sentences = token_files.read_blocks(path, **options, encoding=reading.encoding)
        sentences = token_files.with_named_tags(path, sentences, reading.labels)
        sentences = token_files.with_standard_tags(path, sentences)
    else:
        found = _documents(path, source, tagged, is_text, reading.announce)
        sentences = [s for text, own in found for s in sentences_of(text, own if tagged else None)]
    if all(sentence.tokens == DOCUMENT_START for sentence in sentences):
        raise InputError(path, "holds no sentences")
    return sentences


def check_reading(paths: Sequence[Path], reading: SentenceReading, *, tagged: bool) -> None:
    """Refuse a way of reading that none of a command's files has a use for."""
    form = (reading.format or "").lower()
    if not (reading.labels or reading.columns or reading.documents or form):
        return
    if not paths or not all(path.exists() for path in paths):
        return  # Reading them says what is amiss.

    def is_in_tokens(path: Path) -> bool:
        source = Source(
            [path], reading.documents, reading.format, reading.columns, reading.encoding
        )
        return form != "text" and _is_tokens(path, source, tagged)

    in_tokens = [path for path in paths if is_in_tokens(path)]
    if len(in_tokens) == len(paths):
        refuse_unused(
            "the sentences come as tokens",
            columns=bool(reading.columns),
            documents=bool(reading.documents),
            format=form not in ("", "parquet", *conll.NAMES, *link_table.NAMES),
        )
    if reading.labels:
        files = (token_files.read_blocks(path, encoding=reading.encoding) for path in in_tokens)
        refuse_unused(
            "it names tags that are numbers, and these files have none",
            labels=not any(map(token_files.has_numbered_tags, files)),
        )


def _is_tokens(path: Path, source: Source, tagged: bool) -> bool:
    if path.is_dir() or suffix(path) in WORKBOOKS:
        return False
    if is_parquet(path) and path.exists():
        return parquet_columns(path).get("tokens") == "VARCHAR[]"
    head = read_head(path, source.encoding)
    if is_jsonl(path):
        first = next(filter(str.strip, read_lines(path, source.encoding)), "")
        if _TOKEN_LIST.search(first) and (not tagged or _TAG_LIST.search(first)):
            return True
    elif are_tagged(head.splitlines()[:200]):
        linked = _linked_columns.layout(head)
        return linked is None or linked.kind == "plain"
    parts = discover(source)
    if parts[0].format is conll:
        return not _linked_columns.layout(head)
    if parts[0].format is not link_table or link_table.fits(path, parts[0].options):
        return False
    if suffix(path) == ".csv" or _has_texts(path, source):
        return False
    if is_jsonl(path):
        return tagged or '"tokens"' in head
    return not is_prose(head.splitlines())


def _documents(
    path: Path, source: Source, tagged: bool, is_text: bool, announce: Callable[[str], None]
) -> Iterator[tuple[Document, list[Marked]]]:
    parts = discover(source)
    own = [part for part in parts if not part.options.texts_only]
    texts: Iterator[Document] | None = None
    if plain := _plain_texts(own, path.is_dir(), is_text):
        texts = (corpora.plain_document(p.files[0], p.options.name, source.encoding) for p in plain)
    elif path.is_file() and (own[0].format is link_table or is_parquet(path)):
        is_unknown = not (tagged or is_parquet(path) or link_table.fits(path, own[0].options))
        if is_unknown or _has_texts(path, source):
            texts = corpora.table_documents(path, source)
    if texts is None:
        return corpora.corpus_documents(source, tagged, announce)
    if tagged:
        raise InputError(path, "this is text with no tags or mentions; `ner annotate` adds those")
    return ((text, []) for text in texts)


def _plain_texts(parts: list[CorpusFile], in_folder: bool, is_text: bool) -> list[CorpusFile]:
    """The files of running text, unless there is a corpus among them."""
    plain = [part for part in parts if not in_folder or suffix(part.files[0]) == ".txt"]
    if is_text:
        return plain
    if any(p.format is not link_table or suffix(p.files[0]) in link_table.SUFFIXES for p in parts):
        return []
    return [] if any(link_table.fits(part.files[0], part.options) for part in plain) else plain


def _has_texts(path: Path, source: Source) -> bool:
    """Whether it is a table with a row for each text, and not for each mention."""
    text, mention = (column_name(source.columns.get(role) or role) for role in ("text", "mention"))
    names: Sequence[str] = ()
    if is_parquet(path):
        names = list(map(column_name, parquet_columns(path)))
    elif suffix(path) in (".json", *link_table.SUFFIXES):
        with suppress(InputError):
            layout = read_layout(path, [text], encoding=source.encoding)
            # In columns of tokens, "text" may be a word on any line.
            names = layout.names if layout.header_line <= 1 or suffix(path) != ".tsv" else ()
    return text in names and mention not in names
