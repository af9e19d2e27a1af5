"""Sentences, and how they are written as CoNLL columns or JSONL."""

import gzip
import io
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from entaudit.corpus.model import Span
from entaudit.corpus.tokens import is_jsonl
from entaudit.errors import InputError
from entaudit.files.writing import replacing

MOST_TYPES = 200
MOST_TOKENS = 10_000
"""In a sentence that is learnt from."""
_BREAKS_COLUMNS = re.compile(r"[\t\r\n]|^ *$")
_SENTENCE_ID = re.compile(r"# +(?:sent_)?id = (.+)")
_COLUMN_NAMES = re.compile(r"# +global\.columns =")


@dataclass(frozen=True, slots=True)
class Trigger:
    """The tokens that explain why some mention in their sentence is of this type."""

    positions: tuple[int, ...]
    type: str


@dataclass(frozen=True, slots=True)
class TextPlace:
    """Where a sentence stands: its document, and the characters of each token there."""

    doc_id: str
    text: str = field(repr=False)
    spans: tuple[Span, ...]


@dataclass(frozen=True, slots=True)
class Sentence:
    """Tokens with their tags, which are empty if the sentence is unlabelled."""

    tokens: tuple[str, ...]
    tags: tuple[str, ...] = ()
    triggers: tuple[Trigger, ...] = ()
    line: int = field(default=0, compare=False)
    id: str | int | None = field(default=None, compare=False, repr=False)
    """Its own, or its document's."""
    origin: TextPlace | None = field(default=None, compare=False, repr=False)
    """None if it came as tokens."""
    comments: tuple[str, ...] = field(default=(), compare=False, repr=False)
    """The lines `# key = value` that stood before it in a file of columns."""

    @property
    def own_id(self) -> str | int | None:
        """The id that it had in a file of tokens: in a field `id`, or in a comment `sent_id`."""
        if self.id is not None:
            return self.id
        stated = filter(None, map(_SENTENCE_ID.fullmatch, self.comments))
        return next((match[1] for match in stated), None)


def write_sentences(
    path: Path | str, sentences: Iterable[Sentence], *, force: bool = False
) -> None:
    """Write tokens and any tags in columns, or as JSONL if the name says so."""
    path = Path(path)
    with replacing(path, force) as draft, draft.open("wb") as file:
        # With no date in it, the same sentences give the same bytes.
        zipped = gzip.GzipFile(fileobj=file, mode="wb", mtime=0) if path.suffix == ".gz" else None
        with io.TextIOWrapper(zipped or file, "utf-8", newline="\n") as out:
            out.writelines(_as_text(path, sentence) + "\n" for sentence in sentences)


def fits_columns(sentence: Sentence) -> bool:
    return not any(map(_BREAKS_COLUMNS.search, (*sentence.tokens, *sentence.tags)))


def _as_text(path: Path, sentence: Sentence) -> str:
    tokens, tags = sentence.tokens, sentence.tags
    if is_jsonl(path):
        record: dict[str, object] = {} if sentence.own_id is None else {"id": sentence.own_id}
        record |= {"tokens": tokens, "tags": tags}
        if sentence.origin:
            record["offsets"] = sentence.origin.spans
        if sentence.comments:
            record["comments"] = sentence.comments
        return json.dumps(record, ensure_ascii=False)
    if not fits_columns(sentence):
        problem = f"columns cannot hold the blank token, tab or line break in {tokens!r:.200}"
        raise InputError(path, f"{problem}; write a .jsonl file")
    lines = map("\t".join, zip(tokens, tags, strict=True)) if tags else tokens
    return "".join(f"{line}\n" for line in (*_comments(sentence), *lines))


def _comments(sentence: Sentence) -> list[str]:
    """The comments to write above a sentence's columns."""
    if sentence.id is not None and sentence.origin is None:  # It came as a row of tokens.
        return [f"# sent_id = {' '.join(str(sentence.id).split())}".rstrip()]
    # The names of the input's columns would be untrue of these.
    return [comment for comment in sentence.comments if not _COLUMN_NAMES.match(comment)]


def inked(*texts: str) -> str:
    """Without white space, so that it does not depend on where tokens were cut."""
    return "".join("".join(texts).split())
