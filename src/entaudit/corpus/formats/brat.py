"""brat standoff: a `.ann` file of mentions and their normalisations, beside its `.txt`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from entaudit.corpus.align import aligned
from entaudit.corpus.formats import Reading, expecting, offset
from entaudit.corpus.model import Document, Ignored, Mention, Record
from entaudit.corpus.streams import read_whole, suffix
from entaudit.errors import InputError

NAMES = ("brat",)

_LINE = re.compile(r"([TNREAM#*]\S*)[\t ]+([^\t]*)(?:\t(.*))?", re.DOTALL)
_ENDING = re.compile(r"\.ann(\.gz)?$", re.IGNORECASE)


def recognise(path: Path, head: str) -> bool:
    return suffix(path) == ".ann"


def read(path: Path, reading: Reading) -> Iterator[Record]:
    doc_id = _ENDING.sub("", reading.name)
    mentions: dict[str, Mention] = {}
    references: dict[str, list[tuple[int, str]]] = defaultdict(list)
    relations: Counter[str] = Counter()
    others = set()
    for number, line in enumerate(re.split("\r\n|\n|\r", read_whole(path, reading.encoding)), 1):
        if not line.strip():
            continue
        if not (match := _LINE.fullmatch(line)):
            raise InputError(path, "this is not a line of brat standoff.", number)
        name, fields = match[1], match[2].split()
        with expecting("brat line", path, number):
            if name[0] == "T":
                if name in mentions:
                    raise ValueError(f"{name} is defined twice")
                mentions[name] = _mention(number, doc_id, match[2], match[3])
            elif name[0] == "N":
                references[fields[1]].append((number, match[2].split(None, 2)[2].strip()))
            elif name[0] in "RE*":
                relations.update({field.rpartition(":")[2] for field in fields})
                others.add(name)
    for target in references.keys() - mentions.keys():
        if target not in others:
            raise InputError(path, f"{target} is not defined.", references[target][0][0])
        yield Ignored("brat normalisations of events or relations")
    text = _text(path, reading.encoding, list(mentions.values()))
    if text is not None:
        yield Document(None, doc_id, text)
    for name, mention in mentions.items():
        concepts = (concept for _, concept in references[name] if not concept.endswith(":NULL"))
        yield mention._replace(
            concept="|".join(dict.fromkeys(concepts)),
            aligned=None if text is None else aligned(text, mention.spans, mention.mention),
            extra={"relations": str(relations[name])} if relations else {},
        )


def _mention(line: int, doc_id: str, place: str, text: str | None) -> Mention:
    if text is None:
        raise ValueError("a tab and the mention's text must follow its offsets")
    label, _, offsets = place.partition(" ")
    pairs = (pair.strip().partition(" ") for pair in offsets.split(";"))
    spans = tuple((offset(start), offset(end)) for start, _, end in pairs)
    return Mention(line, text, "", label, doc_id, spans)


def _text(path: Path, encoding: str, mentions: list[Mention]) -> str | None:
    stem = _ENDING.sub("", path.name)
    beside = [path.with_name(stem + ending) for ending in (".txt", ".txt.gz")]
    if not (found := [file for file in beside if file.is_file()]):
        return None
    text = read_whole(found[0], encoding)
    # brat counts a byte-order mark and carriage returns, but git or an editor may have added them.
    versions = dict.fromkeys([text, text.replace("\r\n", "\n"), "\ufeff" + text])
    return max(versions, key=lambda v: sum(aligned(v, m.spans, m.mention) for m in mentions))
