"""brat standoff: a `.ann` file of mentions and their normalisations, beside its `.txt`."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from pathlib import Path

from entaudit.corpus.align import aligned, best_fit
from entaudit.corpus.formats import ReadOptions, expecting, offset
from entaudit.corpus.markers import composite, is_marker
from entaudit.corpus.model import Document, Ignored, Mention, Named, Record, Repaired, Unread
from entaudit.errors import InputError
from entaudit.files.streams import read_whole, suffix

NAMES = ("brat",)
PRIORITY = 20
COLUMNS = ("concept",)
MENTION = 'a line such as "T1<tab>Disease 0 4<tab>Gout"'

_LINE = re.compile(r"([TNREAM#*]\S*)[\t ]+([^\t]*)(?:\t(.*))?", re.DOTALL)
# brat copies a carriage return into a mention's text, before the space that joins its fragments.
_BREAK = re.compile("\r\n|\n|\r(?! )")
_REFERENCE = re.compile(r"\S+\s+(?:Annotation:)?(\S+)\s+(?:Referent:)?(\S.*)", re.DOTALL)
# A URI, a prefixed id, or a code shaped as in UMLS, MeSH, SNOMED CT, Wikidata, ICD-10 or ICD-O.
_CODE = re.compile(
    r"https?://\S+|[A-Za-z][\w.]*:[A-Za-z_]*\d[\w.-]*|[A-Za-z]+_?\d{4,}|\d{5,}|Q\d+"
    r"|[A-Za-z]\d\d[A-Za-z\d]{,4}(?:\.[A-Za-z\d]{1,4})?|\d{4}/\d\w*"
)
_ENDING = re.compile(r"\.ann(\.gz)?$", re.IGNORECASE)


def recognise(path: Path, head: str) -> bool:
    return suffix(path) == ".ann"


def read(path: Path, options: ReadOptions) -> Iterator[Record]:
    doc_id = _ENDING.sub("", options.name)
    mentions: dict[str, Mention] = {}
    references: dict[str, list[tuple[int, str, str]]] = defaultdict(list)
    notes: dict[str, list[str]] = defaultdict(list)
    relations: Counter[str] = Counter()
    others = set()
    for number, line in enumerate(_BREAK.split(read_whole(path, options.encoding)), 1):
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
                if not (reference := _REFERENCE.match(match[2])):
                    raise ValueError("it needs a type, a mention and a concept")
                references[reference[1]].append((number, _unspaced(reference[2]), match[3] or ""))
            elif name[0] == "#" and fields[1:] and (note := (match[3] or "").strip()):
                notes[fields[1]].append(note)
            elif name[0] in "RE*":
                relations.update({field.rpartition(":")[2] for field in fields})
                others.add(name)
    for target in references.keys() - mentions.keys():
        if target not in others:
            raise InputError(path, f"{target} is not defined.", references[target][0][0])
        yield Ignored("brat normalisations of events or relations")
    text, repaired = _text(path, options.encoding, list(mentions.values()))
    yield from repaired
    if text is not None:
        yield Document(None, doc_id, text)
    for name, mention in mentions.items():
        concepts = [concept for _, concept, _ in references[name]]
        if options.columns.get("concept") == "annotatornotes":
            concepts = notes[name]
        elif not concepts and options.columns.get("concept") != "reference":
            concepts = [code for note in notes[name] for code in _codes(note, mentions)]
            if notes[name] and not concepts:
                yield Unread("AnnotatorNotes")
        for _, concept, called in references[name]:
            if called:
                yield Named(concept, called, mention.mention, mention.label)
        yield mention._replace(
            concept=composite(concepts),
            aligned=None if text is None else aligned(text, mention.spans, mention.mention),
            extra={"relations": str(relations[name])} if relations else {},
        )


def _unspaced(concept: str) -> str:
    return re.sub(r"^([^\s:]+):\s+", r"\1:", concept.strip())


def _codes(note: str, names: Container[str]) -> list[str]:
    """A note that is ids and nothing else, or starts with one in quotes. Others are comments."""
    quoted = re.match(r'"([^"]*)"\s*,\s*"', note)
    parts = re.split(r"\s*[|+;,]\s*", quoted[1] if quoted else note)
    parts = [note] if re.fullmatch(r"https?://[^\s|]+", note) else parts
    # `T12` may be a diagnosis, but here it is another mention.
    are_ids = all(
        part and part not in names and (_CODE.fullmatch(part) or is_marker(part)) for part in parts
    )
    return parts if are_ids else []


def _mention(line: int, doc_id: str, place: str, text: str | None) -> Mention:
    if text is None:
        raise ValueError("a tab and the mention's text must follow its offsets")
    label, _, offsets = place.partition(" ")
    pairs = (pair.strip().partition(" ") for pair in offsets.split(";"))
    spans = tuple((offset(start), offset(end)) for start, _, end in pairs)
    return Mention(line, text, "", label, doc_id, spans)


def _text(path: Path, encoding: str, mentions: list[Mention]) -> tuple[str | None, list[Repaired]]:
    stem = _ENDING.sub("", path.name)
    beside = [path.with_name(stem + ending) for ending in (".txt", ".txt.gz")]
    if not (found := [file for file in beside if file.is_file()]):
        return None, []
    text = read_whole(found[0], encoding)
    # brat counts a byte-order mark and carriage returns, but git or an editor may have added them.
    repairs = {
        "carriage returns not counted": text.replace("\r\n", "\n"),
        "a byte-order mark counted": "\ufeff" + text,
    }
    return best_fit(
        text, repairs.items(), lambda t: sum(not aligned(t, m.spans, m.mention) for m in mentions)
    )
