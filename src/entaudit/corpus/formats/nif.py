"""NIF in Turtle or N-Triples: contexts hold the texts, and phrases point into them."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import cache, partial
from itertools import groupby
from math import inf
from pathlib import Path

from entaudit.corpus.align import aligned, best_fit, overlong, to_characters
from entaudit.corpus.formats import ReadOptions, expecting, offset
from entaudit.corpus.markers import composite, is_marker
from entaudit.corpus.model import (
    Document,
    Ignored,
    Mention,
    Named,
    Record,
    Repaired,
    SameAs,
    Span,
)
from entaudit.errors import InputError
from entaudit.files.streams import suffix
from entaudit.files.turtle import read_triples

NAMES = ("nif",)
PRIORITY = 60
COLUMNS = ()
MENTION = "a phrase with a nif:anchorOf or a nif:referenceContext"

_NIF = "http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#"
_ITS = "http://www.w3.org/2005/11/its/rdf#"
_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_RDFS = "http://www.w3.org/2000/01/rdf-schema#"
_OWL = "http://www.w3.org/2002/07/owl#"
_PROPERTIES = {
    base + name: name
    for base, names in (
        (_NIF, ("isString", "anchorOf", "beginIndex", "endIndex")),
        (_NIF, ("referenceContext", "annotationUnit", "confidence", "taIdentConf")),
        (_ITS, ("taIdentRef", "taClassRef", "taConfidence")),
        (_RDF, ("type",)),
        (_RDFS, ("label",)),
        (_OWL, ("sameAs",)),
    )
    for name in names
}
_STRUCTURE = {_NIF + name for name in ("Word", "Sentence", "Paragraph", "Section", "Title")}
_OTHER_UNIT = Ignored("NIF annotation units with another link than the one that stands")
_NO_PHRASE = Ignored("NIF links of a whole context, or with no anchorOf or referenceContext")
_TOO_GENERAL = ("Thing", "Agent", "Annotation")

_Properties = dict[str, list[str]]


def recognise(path: Path, head: str) -> bool:
    turtle = re.match(r"(\s*#.*\n)*\s*(@prefix|@base|PREFIX |BASE |<\w+:[^\s>]*>\s+<)", head)
    return suffix(path) in (".ttl", ".nt", ".nif") or bool(turtle and _NIF in head)


def read(path: Path, options: ReadOptions) -> Iterator[Record]:
    # Triples come in any order, so they wait in a scratch database on disk.
    with closing(sqlite3.connect("")) as db:
        db.execute("CREATE TABLE triples (subject, property, value)")
        db.executemany("INSERT INTO triples VALUES (?, ?, ?)", _triples(path, options.encoding))
        db.executescript("""
            CREATE INDEX by_subject ON triples (subject, property);
            CREATE INDEX by_property ON triples (property, value)
                WHERE property = 'referenceContext';
            CREATE TABLE contexts AS SELECT DISTINCT subject AS uri,
                substr(subject, 1, instr(subject || '#', '#') - 1) AS document
                FROM triples WHERE property = 'isString';
            CREATE INDEX by_uri ON contexts (uri);
            CREATE INDEX by_document ON contexts (document)""")
        found = False
        for record in _records(path, db):
            found = True
            yield record
    if not found:
        raise InputError(
            path,
            "this is RDF, but holds no NIF contexts or phrases. If it is a vocabulary, give it "
            "with `concepts`, beside a corpus of links.",
        )


def _records(path: Path, db: sqlite3.Connection) -> Iterator[Record]:
    for (uri,) in db.execute("SELECT uri FROM contexts"):
        context = _properties(db, uri)
        marked = (list(_marked(db, uri, context, kind)) for kind in ("Sentence", "Paragraph"))
        yield Document(None, _doc_id(db, uri), context["isString"][0], None, *marked)
    phrases = db.execute("""
        SELECT DISTINCT c.value, t.subject FROM triples t
        LEFT JOIN triples c ON c.subject = t.subject AND c.property = 'referenceContext'
        WHERE t.property IN ('anchorOf', 'referenceContext')
            AND t.subject NOT IN (SELECT uri FROM contexts)
        ORDER BY 1, 2""")
    for uri, members in groupby(phrases, lambda row: row[0]):
        context = _properties(db, uri)
        converter = _converter(context)
        for _, subject in members:
            phrase = _properties(db, subject)
            units = [_properties(db, unit) for unit in phrase["annotationUnit"]]
            with expecting(f"NIF phrase, <{subject}>,", path, None):
                yield from [_OTHER_UNIT] * _merge(phrase, units)
                doc_id = _doc_id(db, uri or subject)
                for record in _mention(subject, phrase, doc_id, context, converter):
                    yield record
                    if type(record) is Mention:
                        yield from _names(db, phrase["taIdentRef"], record)
    ((stray,),) = db.execute("""
        SELECT count(DISTINCT subject) FROM triples t WHERE property = 'taIdentRef'
            AND subject NOT IN (SELECT value FROM triples WHERE property = 'annotationUnit')
            AND (subject IN (SELECT uri FROM contexts) OR NOT EXISTS (SELECT 1 FROM triples
                WHERE subject = t.subject AND property IN ('anchorOf', 'referenceContext')))""")
    yield from [_NO_PHRASE] * stray
    yield from _alternative_ids(db)


def _alternative_ids(db: sqlite3.Connection) -> Iterator[SameAs]:
    """Each id that `owl:sameAs` ties to a linked concept, in either direction and by any chain."""
    db.execute("CREATE INDEX by_alternative ON triples (value) WHERE property = 'sameAs'")
    query = """
        WITH RECURSIVE same (concept, other) AS (
            SELECT value, value FROM triples WHERE property = 'taIdentRef'
            UNION SELECT concept, value FROM same
                JOIN triples ON subject = other AND property = 'sameAs'
            UNION SELECT concept, subject FROM same
                JOIN triples ON value = other AND property = 'sameAs')
        SELECT concept, other FROM same WHERE other <> concept ORDER BY 1, 2"""
    for concept, other in db.execute(query):
        is_blank_node = ":" not in other
        if not (is_blank_node or is_marker(concept) or is_marker(other)):
            yield SameAs(concept, other)


def _names(db: sqlite3.Connection, concepts: list[str], mention: Mention) -> Iterator[Named]:
    for concept in concepts:
        for name in _properties(db, concept)["label"]:
            yield Named(concept, name, mention.mention, mention.label)


def _converter(context: _Properties) -> Callable[[], Callable[[int], int]]:
    return cache(partial(to_characters, "".join(context["isString"][:1]), "utf-16-le"))


def _marked(db: sqlite3.Connection, uri: str, context: _Properties, kind: str) -> Iterator[Span]:
    """A context's sentences or paragraphs, which may be the context itself."""
    if _NIF + kind in context["type"]:
        yield 0, len(context["isString"][0])
        return
    query = """SELECT c.subject FROM triples c CROSS JOIN triples t
        WHERE c.property = 'referenceContext' AND c.value = ?
            AND t.subject = c.subject AND t.property = 'type' AND t.value = ?"""
    converter = _converter(context)
    for (subject,) in db.execute(query, (uri, _NIF + kind)):
        with suppress(ValueError):  # the splitter stands in for a damaged sentence
            _, spans, fits, _ = _placed(subject, _properties(db, subject), context, converter)
            yield from spans if fits else ()


def _merge(phrase: _Properties, units: list[_Properties]) -> int:
    """Add its units' properties to a phrase, and return how many links are left out.

    Units with links are alternatives: the phrase's own link stands, or the most confident.
    """

    def doubt(unit: _Properties) -> tuple[bool, float, bool, list[str]]:
        stated = unit["taIdentConf"] + unit["taConfidence"] + unit["confidence"]
        concepts = unit["taIdentRef"]
        return (
            not concepts,
            -float(stated[0]) if stated else inf,
            all(map(is_marker, concepts)),
            concepts,
        )

    left_out = 0
    for unit in sorted(units, key=doubt) if len(units) > 1 else units:
        if not phrase["taIdentRef"] or set(unit["taIdentRef"]) <= set(phrase["taIdentRef"]):
            for name, values in unit.items():
                phrase[name] += values
        else:
            left_out += 1
    return left_out


def _properties(db: sqlite3.Connection, subject: str | None) -> _Properties:
    found = defaultdict(list)
    query = "SELECT DISTINCT property, value FROM triples WHERE subject = ? ORDER BY value"
    for name, value in db.execute(query, (subject,)):
        found[name].append(value)
    return found


def _doc_id(db: sqlite3.Connection, uri: str) -> str:
    """A context's URI without its `#char=0,140`, unless only that tells it from another."""
    document = uri.partition("#")[0]
    query = "SELECT 1 FROM contexts WHERE document = ? LIMIT 2"
    return uri if len(db.execute(query, (document,)).fetchall()) > 1 else document


def _mention(
    subject: str,
    phrase: _Properties,
    doc_id: str,
    context: _Properties,
    converter: Callable[[], Callable[[int], int]],
) -> Iterator[Record]:
    if _STRUCTURE.intersection(phrase["type"]) and not phrase["taIdentRef"] + phrase["taClassRef"]:
        yield Ignored("NIF words and sentences without an entity")
        return
    mention, spans, fits, repaired = _placed(subject, phrase, context, converter)
    yield from repaired
    concept = composite(phrase["taIdentRef"])
    classes = sorted({re.split("[/#:]", uri)[-1] for uri in phrase["taClassRef"]})
    label = next((name for name in classes if name not in _TOO_GENERAL), "")
    extra = {"classes": " ".join(classes)} if len(classes) > 1 else {}
    if phrase["taConfidence"]:
        extra["confidence"] = phrase["taConfidence"][0]
    yield Mention(None, mention, concept, label, doc_id, spans, fits, "", extra)


def _placed(
    subject: str,
    phrase: _Properties,
    context: _Properties,
    converter: Callable[[], Callable[[int], int]],
) -> tuple[str, tuple[Span, ...], bool | None, list[Repaired]]:
    """A phrase's text, its spans, and whether they fit."""
    ends = phrase["beginIndex"][:1] + phrase["endIndex"][:1]
    if len(ends) < 2 and (match := re.search(r"#(?:char=|offset_)(\d+)[,_](\d+)", subject)):
        ends = list(match.groups())
    spans: tuple[Span, ...] = ((offset(ends[0]), offset(ends[1])),) if len(ends) == 2 else ()
    mention, fits = "".join(phrase["anchorOf"][:1]), None
    repaired: list[Repaired] = []
    if context["isString"]:
        text, shift = context["isString"][0], offset(min(context["beginIndex"], default=0))
        mention = mention or "".join(text[start:end] for start, end in spans)
        spans, repaired = best_fit(
            spans,
            _moved(spans, shift, converter),
            lambda s: overlong(s, mention) or not aligned(text, s, mention),
        )
        fits = aligned(text, spans, mention)
    return mention, spans, fits, repaired


def _moved(
    spans: tuple[Span, ...], shift: int, converter: Callable[[], Callable[[int], int]]
) -> Iterator[tuple[str, tuple[Span, ...]]]:
    """A context may be a part of its document, and Java tools count UTF-16 units."""
    convert = converter()
    moved = tuple((convert(start - shift), convert(end - shift)) for start, end in spans)
    yield "offsets counted in UTF-16 units or from before their context", moved


def _triples(path: Path, encoding: str) -> Iterator[tuple[str, str, str]]:
    for subject, predicate, value in read_triples(path, encoding):
        if name := _PROPERTIES.get(predicate):
            yield subject, name, value
