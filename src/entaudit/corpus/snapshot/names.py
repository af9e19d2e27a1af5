"""The names that a corpus itself gives its concepts.

`names.parquet` counts the mentions that give a `concept`, under a `label`, a `name` and a
`vocabulary`. `echoes` are those of them whose name is just the mention.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from entaudit.concepts.identifiers import parse, split_composite
from entaudit.corpus import markers
from entaudit.corpus.formats._columns import CONCEPT_NAME
from entaudit.corpus.snapshot import schema
from entaudit.corpus.snapshot.cleaning import trimmed
from entaudit.corpus.snapshot.indexing import CONCEPTS
from entaudit.corpus.sql import Connection, literal, parquet, rows, write_parquet
from entaudit.errors import UsageError
from entaudit.files.table_reader import column_name

FILE = "names.parquet"


class ConceptName(NamedTuple):
    """`label` is in lower case, or None if the name holds under every label."""

    concept: str
    name: str
    vocabulary: str
    label: str | None


def write_names(
    db: Connection,
    folder: Path,
    spooled: str | None,
    columns: Sequence[str],
    mapping: Mapping[str, str],
) -> None:
    """Keep the names and vocabularies that readers found or a table's columns give, if any."""
    sources = [spooled] if spooled else []
    chosen = {column_name(role, [CONCEPT_NAME]): name for role, name in mapping.items()}
    wanted = column_name(chosen.get(CONCEPT_NAME, CONCEPT_NAME))
    fields = {column_name(c, [wanted]): schema.extra_field(columns, c) for c in columns}
    if wanted and wanted not in fields and CONCEPT_NAME in chosen:
        raise UsageError(f"`columns`: the corpus has no column {wanted!r} for {CONCEPT_NAME}.")
    if wanted in fields or "vocabulary" in fields:
        sources.append(f"""SELECT concept, label, mention,
                {fields.get(wanted, "NULL::VARCHAR")} AS name,
                {fields.get("vocabulary", "NULL")} AS vocabulary FROM {schema.mentions(folder)}""")
    if not sources:
        return
    cells = ", ".join(f"{trimmed(cell)} AS {cell}" for cell in ("concept", "name", "mention"))
    tidied = f"""SELECT {cells}, lower(nfc_normalize(coalesce({trimmed("label")}, ''))) AS label,
            coalesce({trimmed("vocabulary::VARCHAR")}, '') AS vocabulary
        FROM ({" UNION ALL BY NAME ".join(f"({source})" for source in sources)})"""
    query = f"""SELECT concept, label, name, vocabulary, count(*) AS mentions,
            count(*) FILTER (name = mention) AS echoes
        FROM ({tidied}) WHERE concept IS NOT NULL GROUP BY ALL"""
    # None is a title, and NA a gene: a name like a missing value stands if a mention is the same.
    query = f"""SELECT * REPLACE (if(echoes = 0 AND regexp_full_match(name,
        {literal(markers.pattern())}), NULL, name) AS name) FROM ({query})"""
    write_parquet(db, query, folder / FILE)


def read_names(db: Connection, folder: Path) -> Iterator[ConceptName]:
    """By concept: the commonest name of each id that a link has, alone or in a composite."""
    if not (folder / FILE).exists():
        return
    labels: dict[str, set[str]] = defaultdict(set)
    query = f"SELECT DISTINCT concept, lower(label) FROM {schema.mentions(folder)}"
    for concept, label in rows(db, f"{query} WHERE concept IS NOT NULL"):
        for part in {concept, *split_composite(concept)}:
            labels[part].add(label)
    found = sorted(_single(rows(db, f"FROM {parquet(folder / FILE)}")))
    # Some tools copy the mention where the name belongs.
    copied = all(row.echo for row in found if row.name)
    for concept, group in groupby(found, itemgetter(0)):
        stated = [row for row in group if row.label in labels.get(concept, ())]
        yield from _chosen(concept, stated, labels[concept], copied)


def read_numbers(db: Connection, folder: Path) -> Iterator[tuple[str, str, int]]:
    """By label: each id that is made of plain numbers, with its count of links."""
    plain = "regexp_full_match(concept, '[0-9;,|+. ]+')"
    # The list of concepts spares most corpora a pass through their links.
    if (folder / CONCEPTS).exists():
        plain = f"concept IN (SELECT concept FROM {parquet(folder / CONCEPTS)} WHERE {plain})"
    return rows(
        db,
        f"""SELECT lower(coalesce(label, '')), concept, count(*) FROM {schema.mentions(folder)}
        WHERE {plain} GROUP BY ALL ORDER BY 1, 3""",
    )


class _Stated(NamedTuple):
    concept: str
    label: str
    name: str
    vocabulary: str
    mentions: int
    echo: bool


def _single(stored: Iterable[tuple[Any, ...]]) -> Iterator[_Stated]:
    """A composite's ids each take a name if there are as many names. Else it keeps its own."""
    for concept, label, name, vocabulary, mentions, echoes in stored:
        named, parts = [(concept, name or "")], split_composite(concept)
        for separator in "|;" if name and len(parts) > 1 else ():
            if len(pieces := name.split(separator)) == len(parts):
                named = list(zip(parts, map(str.strip, pieces), strict=True))
                break
        for part, piece in named:
            kept = "" if piece in (part, parse(part).code) else piece
            yield _Stated(part, label, kept, vocabulary, mentions, echoes == mentions)


def _chosen(
    concept: str, stated: list[_Stated], labels: set[str], copied: bool
) -> Iterator[ConceptName]:
    """A bare code may be a gene under one label and a taxon under another."""
    identifier = parse(concept)
    is_bare = not identifier.vocabulary and identifier.style != "uri"
    groups: dict[str | None, list[_Stated]] = {None: stated}
    if is_bare and len(labels) > 1:
        by_label = {
            label: [row for row in stated if row.label == label] for label in sorted(labels)
        }
        vocabularies = {frozenset(row.vocabulary for row in some) for some in by_label.values()}
        one_vocabulary = len(vocabularies) == 1 and all(*vocabularies)
        if not one_vocabulary and len({_best(some, copied) for some in by_label.values()}) > 1:
            groups = dict(by_label.items())
    for label, some in groups.items():
        clash = is_bare and len({row.vocabulary for row in some} - {""}) > 1
        if not clash and (best := _best(some, copied)):
            yield ConceptName(concept, *best, label)


def _best(stated: list[_Stated], copied: bool) -> tuple[str, str] | None:
    """The name and the vocabulary, if there is either.

    A name that is just the mention counts only as the sole one, where others are real names.
    """
    named = [row for row in stated if row.name]
    kept = [row for row in named if not row.echo]
    if not kept and len({row.name for row in named}) == 1:
        kept = [row for row in named if row.vocabulary or not copied]
    counts: Counter[str] = Counter()
    for row in kept:
        counts[row.name] += row.mentions
    name = counts.most_common(1)[0][0] if counts else ""
    vocabulary = max((row.vocabulary for row in stated), default="")
    return (name, vocabulary) if name or vocabulary else None
