"""CoNLL columns with concepts: AIDA's, ZELDA's, HIPE's, and a column of ids after the tags."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path
from typing import Literal, NamedTuple

from entaudit.corpus.formats import ReadOptions
from entaudit.corpus.formats._layer_choice import ID
from entaudit.corpus.formats._layers import Layered, Marked, text_id
from entaudit.corpus.markers import is_marker
from entaudit.corpus.model import Document, Ignored, Span
from entaudit.corpus.tags import NO_TAG, TYPED_TAG, find_mentions
from entaudit.corpus.tokens import DOCUMENT_START, are_ids, cells_in, require_tokens_first
from entaudit.errors import InputError
from entaudit.files.streams import LONGEST, read_head, read_lines, too_long

_HIPE = re.compile(r"(?:#.*\n|[ \t]*\n)*(TOKEN\tNE-COARSE-LIT\t.*)", re.IGNORECASE)
_HIPE_ID = re.compile(r"# *(?:\w+:)?document_id *= *(.*)")
_AIDA = re.compile(r"^[^\t\n]+\t[BI]\t[^\t\n]+\t(?:--NME--|[^\t\n]+\thttps?://)", re.MULTILINE)
_ZELDA = re.compile(r"^[^\t\n]+\tB-[0-9]+\tB-[^\t\n]+$", re.MULTILINE)
_TAG = re.compile(r"[BIESLUO](?:[-_].+)?")
_STRAY_TAG = re.compile(r"O[-_].+")
_STRAY = Ignored("tags that start with O-, which were read as O")
_OUTSIDE = Ignored("ids on tokens that are tagged as outside any mention")
_JAVA_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")
_ROWS_FOR_LAYOUT = 5000


class _Layout(NamedTuple):
    """Each layer has the column of its tags, and those of its fields."""

    kind: Literal["aida", "zelda", "hipe", "plain"]
    layers: dict[str, tuple[int, dict[str, int]]]
    width: int
    misc: int = 0


_Sentence = list[tuple[int, list[str]]]


@dataclass
class _Pending:
    doc_id: str = ""
    sentences: list[_Sentence] = field(default_factory=lambda: [[]])
    size: int = 0


def layout(head: str) -> _Layout | None:
    head = re.sub("\r\n?", "\n", head)
    if header := _HIPE.match(head):
        at = {name.strip(): n for n, name in enumerate(header[1].rstrip().lower().split("\t"))}
        layers = {}
        for sense in ("lit", "meto"):
            named = {"label": f"ne-coarse-{sense}", "concept": f"nel-{sense}"}
            named["fine_label"] = f"ne-fine-{sense}"
            fields = {name: at[column] for name, column in named.items() if column in at}
            if "label" in fields:
                layers[named["label"]] = fields["label"], fields
        last = max(max(fields.values()) for _, fields in layers.values())
        if "ne-nested" in at:
            layers["ne-nested"] = at["ne-nested"], {"label": at["ne-nested"]}
        return _Layout("hipe", layers, last + 1, at.get("misc", 0))
    if "\tB\t" in head and _AIDA.search(head):
        return _Layout("aida", {"mentions": (1, {})}, 1)
    if "B-" not in head and "I-" not in head:
        return None
    if _ZELDA.search(head):
        return _Layout("zelda", {"mentions": (1, {"concept": 1, "name": 2})}, 3)
    rows = _rows(head)
    first = next(rows, [])
    return _plain([first, *rows]) if any(map(_TAG.fullmatch, first[1:])) else None


def _rows(head: str) -> Iterator[list[str]]:
    """The cells of a file's first tokens."""
    lines = map(str.strip, re.split("\r\n|\r|\n", head, maxsplit=_ROWS_FOR_LAYOUT)[:-1])
    return (cells_in(line) for line in lines if line[:1] not in ("", "#", "-"))


def _plain(rows: list[list[str]]) -> _Layout | None:
    """The first column of ids, and the nearest tags before it. The ids may be tags themselves."""
    tags = 0
    for at in range(1, min(max(map(len, rows), default=0), 20)):
        cells = [row[at] for row in rows if at < len(row)]
        is_tags = len(cells) == len(rows) and all(map(_TAG.fullmatch, set(cells)))
        is_tags = is_tags and any(map(TYPED_TAG.match, cells)) and not are_ids(cells)
        if tags or is_tags:
            values = [v for v in map(_value, set(cells)) if v and not is_marker(v)]
            has_ids = 2 * sum(bool(ID.fullmatch(value)) for value in values) > len(values)
            if has_ids or (values and not is_tags and _only_on_mentions(rows, tags, at)):
                fields = {"concept": at} | ({"label": tags} if tags else {})
                return _Layout("plain", {"mentions": (tags or at, fields)}, (tags or at) + 1)
        tags = at if is_tags else tags
    return None


def _only_on_mentions(rows: list[list[str]], tags: int, at: int) -> bool:
    """Titles have no shape to be known by. Where spaces separate, a label may run on instead."""
    outside = {row[at] if at < len(row) else None for row in rows if row[tags] == "O"}
    return bool(outside) and outside <= {"O", "_", "-"}


def documents(path: Path, options: ReadOptions) -> Iterator[Layered | Ignored]:
    """Where nothing starts a document, or with `columns` doc_id=, each sentence is one."""
    form = layout(head := read_head(path, options.encoding))
    if form is None:  # a file of tags alone, beside those with concepts
        return
    if form.kind == "plain":
        require_tokens_first(path, list(_rows(head)))
    copies: Counter[str] = Counter()
    by_sentence, grouped, pending = options.columns.get("doc_id") == "", False, _Pending()
    for number, line in enumerate(read_lines(path, options.encoding), 1):
        cells = (line := line.strip(" \t\r\n")).split("\t")
        ends, new_id = not line, None
        if len(cells) == 1 or line[0] in "-T":
            if line.startswith(DOCUMENT_START):
                new_id = match[1] if (match := re.search(r"\((.+)\)", line)) else ""
            elif line.startswith("# ") and not (form.kind == "plain" and _is_row(line, form)):
                if form.kind == "zelda" and not pending.size:
                    pending.doc_id = pending.doc_id or line[2:].strip()
                if not (match := _HIPE_ID.match(line)):
                    continue
                new_id = match[1]
            elif form.kind == "hipe" and line.upper().startswith(("TOKEN\tNE-", "#")):
                continue
            elif form.kind == "plain":
                cells = cells_in(line)
        if line and new_id is None:
            if len(cells) < form.width:
                problem = f"expected {form.width} columns, and found {line[:60]!r}."
                raise InputError(path, f"{problem} Is the file damaged or cut short?", number)
            pending.sentences[-1].append((number, cells))
            pending.size += len(line)
            if pending.size > LONGEST:
                raise too_long(path, "the document", number)
            ends = 0 < form.misc < len(cells) and "EndOfSentence" in cells[form.misc]
        if new_id is not None or (ends and (by_sentence or not grouped)):
            yield from _document(path, form, pending, copies)
            pending, grouped = _Pending("" if by_sentence else new_id or ""), grouped or not ends
        elif ends and pending.sentences[-1]:
            pending.sentences.append([])
    yield from _document(path, form, pending, copies)


def _is_row(line: str, form: _Layout) -> bool:
    cells = cells_in(line)
    return len(cells) >= form.width and bool(_TAG.fullmatch(cells[form.width - 1]))


def _document(
    path: Path, form: _Layout, pending: _Pending, copies: Counter[str]
) -> Iterator[Layered | Ignored]:
    texts: list[str] = []
    sentences: list[Span] = []
    layers: dict[str, list[Marked]] = {name: [] for name in form.layers}
    for rows in filter(None, pending.sentences):
        words = [cells[0] + " " for _, cells in rows]
        for at, (_, cells) in enumerate(rows if form.misc else ()):
            if form.misc < len(cells) and "NoSpaceAfter" in cells[form.misc]:
                words[at] = cells[0]
        opening = sentences[-1][1] + 1 if sentences else 0
        starts = list(accumulate(map(len, words), initial=opening))
        texts.append("".join(words).removesuffix(" "))
        sentences.append((opening, opening + len(texts[-1])))
        for name, (at, columns) in form.layers.items():
            tags = [cells[at] if at < len(cells) else "O" for _, cells in rows]
            for tag in set(tags) - {"O", "_"}:
                if not _TAG.fullmatch(tag):
                    raise InputError(path, f"{tag[:60]!r} {NO_TAG}.", rows[tags.index(tag)][0])
                if _STRAY_TAG.fullmatch(tag):
                    yield from [_STRAY] * tags.count(tag)
            tags = ["O" if tag[0] in "O_" else tag for tag in tags]
            if form.kind == "plain" and columns["concept"] != at:
                yield from _follow_ids(tags, rows, columns["concept"])
            for first, last, _ in find_mentions(tags):
                line, cells = rows[first]
                span = starts[first], starts[last - 1] + len(rows[last - 1][1][0])
                layers[name].append((line, (span,), "", _fields(form, columns, cells)))
    if texts:
        text, line = "\n".join(texts), pending.sentences[0][0][0]
        doc_id = pending.doc_id or text_id(text, copies)
        yield Layered(Document(line, doc_id, text, None, sentences), layers)


def _follow_ids(tags: list[str], rows: _Sentence, column: int) -> Iterator[Ignored]:
    """Start a mention in `tags` wherever the id changes, and count the ids outside mentions."""
    current = ""
    for at, (_, cells) in enumerate(rows):
        concept = _value(cells[column]) if column < len(cells) else ""
        if tags[at] == "O":
            current = ""
            if ID.fullmatch(concept):
                yield _OUTSIDE
        elif not is_marker(concept):
            if current not in ("", concept) and tags[at][0] == "I":
                tags[at] = "B" + tags[at][1:]
            current = concept


def _fields(form: _Layout, columns: dict[str, int], cells: list[str]) -> dict[str, str]:
    if form.kind == "aida":
        entity, url, *others = [*cells[3:], "", ""]
        name = _JAVA_ESCAPE.sub(lambda match: chr(int(match[1], 16)), entity).replace("_", " ")
        ids = {"page" if cell.isdecimal() else "freebase": cell for cell in others if cell}
        return {"concept": url or entity, "name": name if url else "", **ids}
    fields = {name: _value(cells[at]) for name, at in columns.items() if at < len(cells)}
    if form.kind == "zelda":
        fields["name"] = fields["name"].replace("_", " ")
    elif form.kind == "hipe" and "|" in fields.get("concept", ""):  # a system's ranked guesses
        fields["candidates"] = fields["concept"]
        fields["concept"] = fields["concept"].partition("|")[0]
    return fields


def _value(cell: str) -> str:
    return "" if cell in ("O", "_") else cell[2:] if TYPED_TAG.match(cell) else cell
