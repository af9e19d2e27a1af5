"""Explain a corpus in which no mention was found: what was looked for, and what is there."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from entaudit.corpus.discover import CorpusFile
from entaudit.corpus.formats import JSON_START
from entaudit.files.streams import read_head

_MOST_NAMES = 20
_JSON_KEY = re.compile(r'[{,]\s*"([^"\\]{1,40})"\s*:')
_XML_ELEMENT = re.compile(r"<([A-Za-z][\w.:-]{0,39})")


def explanation(parts: Sequence[CorpusFile], read: Sequence[str]) -> str:
    """A note on the first file that was `read` for its mentions."""
    note = "No mention was found."
    for part in parts:
        path, options = part.path, part.options
        if options.name in read and not options.texts_only and isinstance(path, Path):
            note += f" {options.name} was read as `format` {part.format.NAMES[0]}"
            if sought := getattr(part.format, "MENTION", None):
                note += f", in which a mention is {sought}"
            return f"{note}. {_outline(path, options.encoding)}".rstrip()
    return note


def _outline(path: Path, encoding: str) -> str:
    """A sentence on the names with which a file starts, or nothing if it is no text."""
    if path.is_dir() or "\0" in (head := read_head(path, encoding)):
        return ""
    if not head.strip():
        return "The file is empty."
    if JSON_START.match(head):
        return f"The first keys in the file are {_listed(_JSON_KEY.findall(head))}."
    if head.lstrip().startswith("<") and not re.match(r"\s*<\w+://", head):
        return f"The first elements in the file are {_listed(_XML_ELEMENT.findall(head))}."
    return f"The file starts with {head.lstrip().splitlines()[0][:80]!r}."


def _listed(names: Iterable[str]) -> str:
    return ", ".join(list(dict.fromkeys(names))[:_MOST_NAMES])
