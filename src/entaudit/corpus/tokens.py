"""Find the token and the tag on each line of a CoNLL file, or in each object of JSONL."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import NamedTuple

from entaudit.corpus.tags import TRIGGER_TAG, TYPED_TAG, looks_like_tag
from entaudit.errors import InputError
from entaudit.files.streams import suffix

DOCUMENT_START = ("-DOCSTART-",)
TAG_KEYS = ("tags", "ner_tags", "labels")
_LABEL_STUDIO = ["-X-", "_"]
_COMMENT = re.compile(r"# +(?:[^\t=]*[^\s=] =(?:\s|$)|new(?:doc|par)$)")
_TOKEN_NUMBER = re.compile(r"[0-9]{1,9}([-.][0-9]+)?")
_LINES_FOR_LAYOUT = 5000
_ROWS_TO_DOUBT = 5


class Block(NamedTuple):
    """A sentence's tokens, its tags as they are spelt, its first line, and any id of its own."""

    tokens: tuple[str, ...]
    tags: tuple[str, ...]
    line: int
    id: str | int | None = None
    comments: tuple[str, ...] = ()
    """The lines `# key = value` that stand before it."""


def read_tokens(path: Path, lines: Iterator[str], tagged: bool) -> Iterator[Block]:
    """Read columns, or JSONL if the name says so."""
    return (_read_jsonl if is_jsonl(path) else _read_columns)(path, lines, tagged)


def are_tagged(lines: Iterable[str]) -> bool:
    """Whether these first lines of a file are tokens with their tags."""
    kept = (line.strip(" \t\r") for line in lines)
    rows = _rows(kept)
    tags = [row[-1] for row in rows if len(row) > 1 and looks_like_tag(row[-1])]
    # A table's header is no token, and a line of prose may end in a capital.
    telling = "O" in tags or (any(map(TYPED_TAG.match, tags)) and not are_ids(tags))
    return telling and looks_like_tag(rows[0][-1]) and len(tags) >= 0.8 * len(rows)


def are_ids(tags: Sequence[str]) -> bool:
    """Whether these cells only look like tags, as S-104 does: text has O, or a mention goes on."""
    return len(tags) >= _ROWS_TO_DOUBT and not any(tag[:1] in ("O", "I") for tag in tags)


def require_tokens_first(path: Path, rows: Sequence[list[str]]) -> None:
    """Refuse rows that start with a document, a sentence or an offset, and not with a token."""
    firsts = [row[0] for row in rows]
    if len(rows) < _ROWS_TO_DOUBT or any(len(row) < 3 for row in rows):
        return
    repeats = sum(before == now for before, now in pairwise(firsts))
    seconds_vary = len({row[1] for row in rows}) > 1
    if seconds_vary and (2 * repeats > len(rows) or all(map(str.isdecimal, firsts))):
        raise InputError(
            path,
            f"the first column holds ids or offsets such as {firsts[0][:40]!r}, not tokens. Put "
            "the tokens first and their tags last or, if this is a table of links, add a header.",
        )


def _read_columns(path: Path, lines: Iterator[str], tagged: bool) -> Iterator[Block]:
    """A -DOCSTART- line is a block of its own. Unless `tagged`, there are no tags."""
    # Only spaces and tabs separate: a no-break space can be a token or part of one.
    lines = (line.strip(" \t\r\n") for line in lines)
    head = list(islice(lines, _LINES_FOR_LAYOUT))
    rows = _rows(head)
    width, numbered = _width(rows), _is_numbered(rows, tagged)
    if tagged and not numbered:
        require_tokens_first(path, rows)
    tokens: list[str] = []
    tags: list[str] = []
    comments: list[str] = []
    start = 0
    for number, line in enumerate(chain(head, lines), 1):
        if not line or line.startswith(DOCUMENT_START):
            if tokens:
                yield Block(tuple(tokens), tuple(tags), start, comments=tuple(comments))
                tokens, tags, comments = [], [], []
            if line:
                yield Block(DOCUMENT_START, (), number)
            continue
        if not tokens:
            if is_comment(line):
                comments.append(line)
                continue
            start = number
        cells = cells_in(line)
        if len(cells) > width and "\t" not in line:
            if width == 4 and cells[1:3] == _LABEL_STUDIO:
                cells[3:] = [" ".join(cells[3:])]
            elif tagged and (cells[-1] != "O" or any(map(TYPED_TAG.match, cells[1:-1]))):
                problem = (
                    f"{line[:60]!r} has more columns than the other lines. If labels or tokens "
                    "hold spaces, separate the columns with tabs, or use JSONL"
                )
                raise InputError(path, problem, number)
        if numbered and len(cells) > 1:
            cells = cells[1:]
        if tagged:
            if len(cells) < 2:
                raise InputError(path, f"expected a token and a tag, found {line[:60]!r}", number)
            tags.append(cells[-1].strip())
        elif len(cells) > 1 and "\t" not in line and not has_tag(cells):
            # Running text would otherwise be read as its first words alone.
            problem = "expected one token a line, with a blank line after each sentence"
            raise InputError(
                path, f"{problem}; found {line[:60]!r}. For prose, give `format` text", number
            )
        tokens.append(cells[0].strip(" "))
    if tokens:
        yield Block(tuple(tokens), tuple(tags), start, comments=tuple(comments))


def _rows(lines: Iterable[str]) -> list[list[str]]:
    return [
        cells_in(x) for x in lines if x and not x.startswith(DOCUMENT_START) and not is_comment(x)
    ]


def cells_in(line: str) -> list[str]:
    if "\t" in line:
        return line.split("\t")
    return [cell for cell in line.split(" ") if cell] if "  " in line else line.split(" ")


def _ends_in_tag(cells: list[str]) -> bool:
    return looks_like_tag(cells[-1]) or bool(TRIGGER_TAG.fullmatch(cells[-1]))


def has_tag(cells: list[str]) -> bool:
    return _ends_in_tag(cells) or cells[-1].isdecimal() or cells[1:3] == _LABEL_STUDIO


def is_comment(line: str) -> bool:
    """`# key = value`, unless a tab and a tag follow, which make it a token."""
    return bool(_COMMENT.match(line)) and not ("\t" in line and _ends_in_tag(cells_in(line)))


def _width(rows: list[list[str]]) -> int:
    """The number of columns, judged by lines that can hold no label, and so no space in one."""
    plain = [row for row in rows if row[-1] == "O" and not any(map(TYPED_TAG.match, row[1:-1]))]
    if plain:
        return Counter(map(len, plain)).most_common(1)[0][0]
    if rows and rows[0][1:3] == _LABEL_STUDIO:
        return 4
    return max(2, min(map(len, rows), default=0))


def _is_numbered(rows: list[list[str]], tagged: bool) -> bool:
    """Whether the first column counts the tokens, as in CoNLL-U."""
    if not all(len(row) > 1 + tagged and _TOKEN_NUMBER.fullmatch(row[0]) for row in rows):
        return False
    numbers = [int(row[0]) for row in rows if row[0].isdecimal()]
    counts = 2 in numbers and all(now in (0, 1, last + 1) for last, now in pairwise(numbers))
    return counts and not all(looks_like_tag(row[1]) for row in rows)


def is_jsonl(path: Path) -> bool:
    return suffix(path) in (".jsonl", ".ndjson", ".json")


def _read_jsonl(path: Path, lines: Iterable[str], tagged: bool) -> Iterator[Block]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise InputError(path, "expected one JSON object on each line", number)
        if (block := block_of(path, number, record, tagged)).tokens:
            yield block


def block_of(path: Path, line: int, record: Mapping[str, object], tagged: bool) -> Block:
    """From a JSON object or a table's row. A tag that is a number is spelt in digits."""
    tokens = _strings(path, line, record.get("tokens"), "tokens")
    tags: tuple[str, ...] = ()
    if tagged:
        key = next((key for key in TAG_KEYS if key in record), "tags")
        if isinstance(given := record.get(key), list):
            given = [str(int(tag)) if _is_whole(tag) else tag for tag in given]
        tags = _strings(path, line, given, key, "strings or whole numbers")
        if len(tags) != len(tokens):
            raise InputError(path, f"{len(tokens)} tokens but {len(tags)} tags", line)
    own = record.get("id", record.get("doc_id"))
    return Block(tokens, tags, line, own if isinstance(own, str | int) else None)


def _is_whole(tag: object) -> bool:
    """pandas writes 1.0 for 1 once a column has had a gap."""
    return type(tag) is int or (type(tag) is float and tag.is_integer())


def _strings(
    path: Path, line: int, values: object, key: str, kind: str = "strings"
) -> tuple[str, ...]:
    if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
        raise InputError(path, f'"{key}" must be a list of {kind}', line)
    try:
        "".join(values).encode()
    except UnicodeEncodeError:
        raise InputError(path, f'"{key}" holds half of a surrogate pair', line) from None
    return tuple(values)
