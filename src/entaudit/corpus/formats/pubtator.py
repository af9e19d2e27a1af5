"""PubTator: `id|t|title` and `id|a|abstract`, then one tab-separated line per mention."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path

from entaudit.corpus.align import aligned, best_fit
from entaudit.corpus.formats import Copy, ReadOptions, offset
from entaudit.corpus.formats._headerless import (
    could_be_concept,
    first_rows,
    has_offsets,
    is_number,
    is_type,
    mostly,
)
from entaudit.corpus.formats._relations import ConceptRelations
from entaudit.corpus.formats._splicing import Rewrite, copy_rewriting, line_spans
from entaudit.corpus.model import NIL, Document, Ignored, Mention, Record, Repaired
from entaudit.errors import InputError
from entaudit.files.streams import LONGEST, read_lines, suffix, too_long

NAMES = ("pubtator",)
PRIORITY = 80
COLUMNS = ()
MENTION = "a line of an id, start, end, text, type and concept, separated by tabs"

# GutBrainIE's articles add lines for authors, journal and year, each with its own letter.
_TEXT = re.compile(r"([^|\t]+)\|([a-z])\|")
_TITLE = re.compile(r'\s*[^|\t\n"{<]+\|t\|')


@dataclass
class _Block:
    """The lines of one document, or of one of its paragraphs."""

    line: int
    doc_id: str
    parts: dict[str, str] = field(default_factory=dict)
    mentions: list[tuple[int, list[str]]] = field(default_factory=list)
    relations: list[list[str]] = field(default_factory=list)


def recognise(path: Path, head: str) -> bool:
    return suffix(path) == ".pubtator" or bool(_TITLE.match(head)) or _is_mentions_alone(head)


def _is_mentions_alone(head: str) -> bool:
    """Whether the lines hold words as long as their spans, then a type, and then a concept."""
    rows = first_rows(head)
    if not rows or len(rows[0]) < 6 or not has_offsets(rows[0]):
        return False
    mentions = [cells for cells in rows if len(cells) >= 6 and has_offsets(cells)]
    types, concepts = [cells[4] for cells in mentions], [cells[5] for cells in mentions]
    # Titles have no shape to be known by, but they vary more than types do.
    are_titles = len(set(concepts)) > len(set(types)) and not mostly(map(is_number, concepts))
    return (
        mostly(len(cells[3]) == int(cells[2]) - int(cells[1]) for cells in mentions)
        and mostly(map(is_type, types))
        and (mostly(map(could_be_concept, concepts)) or are_titles)
    )


def read(path: Path, options: ReadOptions) -> Iterator[Record]:
    blocks, size = [block := _Block(0, "")], 0
    for number, line in enumerate(read_lines(path, options.encoding), 1):
        cells = line.rstrip("\r\n").split("\t")
        doc_id, text = cells[0], None
        if doc_id != block.doc_id or len(cells) == 1:
            if line.isspace():
                continue
            if text := _TEXT.match(line):
                doc_id = text[1]
            if doc_id != block.doc_id:
                yield from _records(path, blocks)
                blocks, size = [block := _Block(number, doc_id)], 0
            elif text and text[2] in block.parts:
                blocks.append(block := _Block(number, doc_id))
        size += len(line)
        if size > LONGEST:
            raise too_long(path, "the document", blocks[0].line)
        if text:
            block.parts[text[2]] = line[text.end() :].rstrip("\r\n")
        elif len(cells) > 4 and cells[1].isdecimal():
            block.mentions.append((number, cells))
        elif len(cells) < 3 or _damaged_mention(cells):
            problem = (
                "this is no title, abstract, mention or relation. A mention has an id, start, end, "
                "text, type and concept, separated by tabs. Is the file cut short?"
            )
            raise InputError(path, problem, number)
        elif len(cells) > 3:
            block.relations.append(cells[2:4])
        else:
            yield Ignored("PubTator lines without offsets")
    yield from _records(path, blocks)


def _damaged_mention(cells: list[str]) -> bool:
    """A relation has its type, which starts with a letter, where a mention has its start."""
    return not cells[1][:1].isalpha() or (len(cells) > 5 and cells[2].isdecimal())


def _title(block: _Block) -> tuple[str, list[Repaired]]:
    """Spaces after a title count, unless the offsets show that they were added later."""
    title = block.parts.get("t", "")
    if not title.endswith(" "):
        return title, []

    def misfits(version: str) -> int:
        text = f"{version}\n{block.parts.get('a', '')}"
        return sum(not text.startswith(c[3], int(c[1][:15])) for _, c in block.mentions)

    return best_fit(title, [("spaces after a title not counted", title.rstrip(" "))], misfits)


def _records(path: Path, blocks: list[_Block]) -> Iterator[Record]:
    """Blocks with one id are an article's paragraphs, unless one just repeats another's text."""
    titles, repaired = zip(*map(_title, blocks), strict=True)
    yield from chain.from_iterable(repaired)
    paragraphs = [
        Document.of_parts(block.line, block.doc_id, title, block.parts.get("a", ""))
        for block, title in zip(blocks, titles, strict=True)
    ]
    starts: dict[str, int] = {}
    texts, shifts, length = [], [], 0
    for paragraph in paragraphs:
        key = re.sub(r"\s", " ", paragraph.text).rstrip() if len(blocks) > 1 else ""
        if key not in starts:
            starts[key], length = length, length + len(paragraph.text) + 1
            texts.append(paragraph.text)
        shifts.append(starts[key])
    if blocks[0].parts:
        yield paragraphs[0]._replace(text="\n".join(texts))
    pairs = [pair for block in blocks for pair in block.relations] if len(texts) > 1 else None
    shared = ConceptRelations(pairs) if pairs else None
    for block, title, paragraph, shift in zip(blocks, titles, paragraphs, shifts, strict=True):
        relations = shared or (ConceptRelations(block.relations) if block.relations else None)
        yield from _mentions(path, block, title, paragraph.text, shift, relations)


def _mentions(
    path: Path, block: _Block, title: str, text: str, shift: int, relations: ConceptRelations | None
) -> Iterator[Mention]:
    """The block's offsets count from its `text`, which starts at `shift` in the document."""
    doc_id = block.doc_id
    extras: dict[str, dict[str, str]] = {}
    for line, cells in block.mentions:
        _, first, last, mention, label, *rest = cells
        try:
            quick = last.isdecimal() and len(first + last) < 16
            start, end = (int(first), int(last)) if quick else (offset(first), offset(last))
        except ValueError as error:
            raise InputError(path, f"{error}.", line) from None
        concept = rest[0] if rest else ""
        if (extra := extras.get(concept)) is None:
            counted = {"relations": str(relations.count(concept))} if relations else {}
            extra = extras[concept] = counted
        if len(rest) > 1:
            extra = {f"column {i}": cell for i, cell in enumerate(rest[1:], 7) if cell} | extra
        spans, fits, location = ((start, end),), None, ""
        if end <= len(text):
            fits = text[start:end] == mention or aligned(text, spans, mention)
            location = "" if shift else "title" if start < len(title) else "abstract"
        elif block.parts:
            fits = False
        if shift:
            spans = ((start + shift, end + shift),)
        # _make skips the slow handling of defaults.
        yield Mention._make(
            (line, mention, concept, label, doc_id, spans, fits, location, extra, 0, "", "")
        )


def rewrite(copy: Copy) -> None:
    new = {edit.line: edit.replacement for edit in copy.edits}
    lines = ((span, new[line]) for line, span in line_spans(copy) if line in new)
    copy_rewriting(copy, (Rewrite(*span, partial(_relinked, concept)) for span, concept in lines))


def _relinked(concept: str, line: str) -> str:
    body = line.rstrip("\r\n")
    cells = body.split("\t")
    cells[5] = "-1" if concept == NIL else concept
    return "\t".join(cells) + line[len(body) :]
