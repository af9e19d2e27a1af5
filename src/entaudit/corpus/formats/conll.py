"""Tokens with tags such as `B-Gene`, in CoNLL columns or JSONL, with or without concepts."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import accumulate
from pathlib import Path

from entaudit.corpus.formats import ReadOptions, _linked_columns
from entaudit.corpus.formats._layers import read_layers, text_id
from entaudit.corpus.model import Document, Mention, Record, Span
from entaudit.corpus.tags import TagError, find_mentions, standardise
from entaudit.corpus.tokens import (
    DOCUMENT_START,
    TAG_KEYS,
    Block,
    are_tagged,
    is_jsonl,
    read_tokens,
)
from entaudit.errors import InputError
from entaudit.files.streams import read_head, read_lines, suffix

NAMES = ("conll", "bio", "aida", "hipe")
PRIORITY = 90
COLUMNS = ("doc_id", "concept", "label", "layer")
MENTION = "a run of tokens with tags other than O"

_SUFFIXES = (".bio", ".iob", ".iob2", ".bioes")
_KEYS = [re.compile(rf'"(?:{keys})"\s*:\s*\[') for keys in ("tokens", "|".join(TAG_KEYS))]


def recognise(path: Path, head: str) -> bool:
    lines = re.split("\r\n|\r|\n", head, maxsplit=200)[:200]
    if is_jsonl(path):
        return all(key.search(lines[0]) for key in _KEYS) and '"mention"' not in lines[0]
    return suffix(path) in _SUFFIXES or are_tagged(lines) or bool(_linked_columns.layout(head))


def read(path: Path, options: ReadOptions) -> Iterator[Record]:
    """Without -DOCSTART- lines, or with `columns` doc_id=, each sentence is a document."""
    if not is_jsonl(path) and _linked_columns.layout(read_head(path, options.encoding)):
        yield from read_layers(path, options, _linked_columns.documents)
        return
    spelt = _spellings(path, options)
    grouped = options.columns.get("doc_id") != "" and has_documents(path, options)
    copies: Counter[str] = Counter()
    sentences: list[Block] = []
    for block in _blocks(path, options):
        if block.tokens != DOCUMENT_START:
            sentences.append(block)
        if block.tokens == DOCUMENT_START or not grouped:
            yield from _document(sentences, spelt, copies, not is_jsonl(path))
            sentences = []
    yield from _document(sentences, spelt, copies, not is_jsonl(path))


def has_documents(path: Path, options: ReadOptions) -> bool:
    lines = read_lines(path, options.encoding)
    return any(line.lstrip(" \t").startswith(DOCUMENT_START) for line in lines)


def _blocks(path: Path, options: ReadOptions) -> Iterator[Block]:
    return read_tokens(path, read_lines(path, options.encoding), tagged=True)


def _spellings(path: Path, options: ReadOptions) -> dict[str, str]:
    """Each tag's standard spelling, which depends on all of them."""
    lines: dict[str, int] = {}
    for block in _blocks(path, options):
        tags, line = block.tags, block.line
        for tag in sorted(set(tags) - lines.keys(), key=tags.index):
            lines[tag] = line if is_jsonl(path) else line + tags.index(tag)
    if not lines:
        raise InputError(path, "this holds no sentences.")
    try:
        return dict(zip(lines, standardise([tuple(lines)])[0], strict=True))
    except TagError as error:
        raise InputError(path, f"{error}.", lines[error.tag]) from None


def _document(
    sentences: list[Block], spelt: Mapping[str, str], copies: Counter[str], line_a_token: bool
) -> Iterator[Record]:
    if not sentences:
        return
    text = "\n".join(" ".join(sentence.tokens) for sentence in sentences)
    doc_id = text_id(text, copies)
    spans: list[Span] = []
    for sentence in sentences:
        tokens, tags, line = sentence.tokens, sentence.tags, sentence.line
        opening = spans[-1][1] + 1 if spans else 0
        starts = list(accumulate((len(token) + 1 for token in tokens), initial=opening))
        spans.append((opening, starts[-1] - 1))
        for first, last, label in find_mentions([spelt[tag] for tag in tags]):
            start, end = starts[first], starts[last] - 1
            at = line + first * line_a_token
            yield Mention(at, text[start:end], "", label, doc_id, ((start, end),), True)
    yield Document(sentences[0].line, doc_id, text, None, spans)
