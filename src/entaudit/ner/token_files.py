"""Files that come in tokens: CoNLL columns, JSONL, and Hugging Face's Parquet."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from entaudit.corpus import sql
from entaudit.corpus.passages.splitting import count_words
from entaudit.corpus.tags import TagError, looks_like_tag, standardise
from entaudit.corpus.tokens import (
    DOCUMENT_START,
    TAG_KEYS,
    block_of,
    cells_in,
    has_tag,
    is_comment,
    is_jsonl,
    read_tokens,
)
from entaudit.errors import InputError
from entaudit.files.streams import open_text, suffix
from entaudit.ner.sentences import Sentence


def is_parquet(path: Path) -> bool:
    return suffix(path) in (".parquet", ".pq")


def is_prose(lines: Iterable[str]) -> bool:
    """Whether these first lines of a file are running text, and not one token each."""
    rows = [row for row in map(str.strip, lines) if row and not is_comment(row)]
    return 2 * sum(len(row) for row in rows if _is_worded(row)) > sum(map(len, rows))


def _is_worded(row: str) -> bool:
    """Every line of columns has a tag or its number, and only the odd line of prose seems to."""
    if "\t" in row:
        cells = cells_in(row)
        return max(map(count_words, cells)) > 3 and not looks_like_tag(cells[-1])
    return count_words(row) > 2 and not has_tag(cells_in(row))


def read_blocks(
    path: Path, *, tagged: bool = True, markers: bool = False, encoding: str = "utf-8"
) -> list[Sentence]:
    """Read sentences without asking what their tags mean. `markers` keeps -DOCSTART- lines."""
    if is_parquet(path):
        rows = parquet_rows(path, ["tokens", "id", "doc_id", *(TAG_KEYS if tagged else ())])
        blocks = [block_of(path, number, row, tagged) for number, row in enumerate(rows, 1)]
    else:
        with open_text(path, encoding) as lines:
            blocks = list(read_tokens(path, lines, tagged))
    return [
        Sentence(block.tokens, block.tags, line=block.line, id=block.id, comments=block.comments)
        for block in blocks
        if block.tokens and (markers or block.tokens != DOCUMENT_START)
    ]


def has_numbered_tags(sentences: Sequence[Sentence]) -> bool:
    tags = {tag for sentence in sentences for tag in sentence.tags}
    return bool(tags) and all(tag.removeprefix("-").isdecimal() for tag in tags)


def with_named_tags(path: Path, sentences: list[Sentence], labels: Sequence[str]) -> list[Sentence]:
    """Put names in place of class numbers. Those that a file carries come before `labels`."""
    if not has_numbered_tags(sentences):
        return sentences
    tags = {tag for sentence in sentences for tag in sentence.tags}
    carried = _class_names(path) if is_parquet(path) else []
    # A list that was typed for another file must not quietly rename this one's classes.
    names = _in_io(carried or labels)
    if not names:
        problem = (
            "the tags are numbers. Give their names in order with `labels`, as in O,B-PER,I-PER"
        )
        raise InputError(path, problem, sentences[0].line)
    named = {str(number): name for number, name in enumerate(names)}
    for sentence in sentences if tags - named.keys() else ():
        for position, tag in enumerate(sentence.tags):
            if tag not in named:
                problem = f"the tag {tag} has no name: there are names for 0 to {len(names) - 1}"
                raise InputError(path, problem, line_of(path, sentence, position))
    return [replace(s, tags=tuple(map(named.__getitem__, s.tags))) for s in sentences]


def with_standard_tags(path: Path, sentences: Sequence[Sentence]) -> list[Sentence]:
    try:
        pairs = zip(sentences, standardise([s.tags for s in sentences]), strict=True)
    except TagError as error:
        at = next(s for s in sentences if error.tag in s.tags)
        raise InputError(path, str(error), line_of(path, at, at.tags.index(error.tag))) from None
    return [s if tags is s.tags else replace(s, tags=tuple(tags)) for s, tags in pairs]


def line_of(path: Path, sentence: Sentence, position: int) -> int:
    return sentence.line if is_jsonl(path) or is_parquet(path) else sentence.line + position


def parquet_columns(path: Path) -> dict[str, str]:
    """Each column's type."""
    return {name: kind for name, kind, *_ in _query(path, f"DESCRIBE FROM {sql.parquet(path)}")}


def parquet_rows(path: Path, wanted: Sequence[str]) -> list[dict[str, object]]:
    """With those of the `wanted` columns that there are."""
    names = [name for name in parquet_columns(path) if name in wanted]
    query = f"SELECT {', '.join(map(sql.identifier, names))} FROM {sql.parquet(path)}"
    return [dict(zip(names, row, strict=True)) for row in _query(path, query)]


def _class_names(path: Path) -> list[str]:
    """The `datasets` library describes each column under the key `huggingface`."""
    query = (
        f"SELECT value FROM parquet_kv_metadata({sql.file_list([path])}) WHERE key = 'huggingface'"
    )
    for (value,) in _query(path, query):
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            features = json.loads(value)["info"]["features"]
            column = features[next((key for key in TAG_KEYS if key in features), "")]
            names = (column[0] if isinstance(column, list) else column["feature"])["names"]
            return list(map(str, names))
    return []


def _in_io(names: Sequence[str]) -> Sequence[str]:
    """Bare types after O, as in Few-NERD, say only that a token is inside a mention."""
    with suppress(TagError):
        return standardise([names])[0]
    if "O" in names and not any(name[:2] in ("B-", "I-") for name in names):
        return [name if name == "O" else f"I-{name}" for name in names]
    return names


def _query(path: Path, query: str) -> list[Any]:
    import duckdb

    try:
        with sql.connect() as db:
            return db.execute(query).fetchall()
    except duckdb.Error as error:
        raise InputError(path, f"this is not readable Parquet ({sql.first_line(error)}).") from None
