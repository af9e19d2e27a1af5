"""Take the concepts from the gold mentions that cannot be compared with an output's links."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from entaudit.annotation.versions import UNNAMED
from entaudit.corpus.identity import Identity
from entaudit.corpus.other_vocabularies import (
    GoldOnLink,
    OutputVocabularies,
    refuse_other_vocabulary,
)
from entaudit.corpus.snapshot import schema
from entaudit.corpus.sql import Connection, literal, rows, strings

_PLACE = "doc_id, digest, start, stop"


class ComparableGold(NamedTuple):
    mentions: str
    """The gold's table, in which the uncompared mentions have no concept."""
    uncompared: int


def comparable_gold(
    db: Connection,
    gold: str,
    predicted: str,
    *,
    output: str,
    identity: Identity,
    compares_labels: bool,
    name: str,
) -> ComparableGold:
    """The gold without the concepts that are of another vocabulary than the output's.

    The tables have located mentions. `predicted` is the part of the `output` that is scored.

    A gold mention with no link on it goes the way of those with its label and vocabulary that have
    one, or else recall would count such mentions only where they are missed. So a kind of mention
    that the output never finds stays missed.
    """
    labels_agree = "'' IN (g.label, p.label) OR lower(g.label) = lower(p.label)"
    met = f"""(SELECT {_PLACE}, p.concept, g.concept AS gold, lower(p.label) AS label,
            lower(g.label) AS gold_label
        FROM {gold} g JOIN {predicted} p USING ({_PLACE})
        WHERE p.concept IS NOT NULL AND g.concept <> {literal(UNNAMED)}
            AND ({labels_agree if compares_labels else "true"}))"""
    fields = ", ".join(GoldOnLink._fields)
    pairs = [GoldOnLink(*row) for row in rows(db, f"SELECT DISTINCT {fields} FROM {met}")]
    vocabularies = OutputVocabularies(
        pairs, lambda: rows(db, schema.concept_shapes(output)), identity
    )
    if not vocabularies.uncompared:
        return ComparableGold(gold, 0)

    _store(db, "uncompared_pairs", GoldOnLink._fields, vocabularies.uncompared)
    alike = _of_those_vocabularies(db, gold, vocabularies, identity)
    _store(db, "uncompared_concepts", ("gold_label", "gold"), alike)
    db.execute(f"""CREATE OR REPLACE TEMP TABLE marked_gold AS
        SELECT g.*, coalesce(m.is_uncompared, c.listed, false) AS is_uncompared
        FROM (SELECT *, concept AS gold, lower(label) AS gold_label FROM {gold}) g
        LEFT JOIN (SELECT {_PLACE}, gold, gold_label, count(listed) = count(*) AS is_uncompared
            FROM {met} LEFT JOIN uncompared_pairs USING ({fields}) GROUP BY ALL) m
            USING ({_PLACE}, gold, gold_label)
        LEFT JOIN uncompared_concepts c USING (gold, gold_label)""")
    ((count, example),) = db.execute(f"""SELECT count(*), min(concept) FROM (
        SELECT DISTINCT {_PLACE}, spans, gold_label, concept FROM marked_gold WHERE is_uncompared)
        """).fetchall()
    if len(vocabularies.uncompared) == len(pairs):
        refuse_other_vocabulary(name, count, example)
    mentions = """(SELECT * EXCLUDE (gold, gold_label, is_uncompared)
        REPLACE (if(is_uncompared, NULL, concept) AS concept) FROM marked_gold)"""
    return ComparableGold(mentions, count)


def _of_those_vocabularies(
    db: Connection, gold: str, vocabularies: OutputVocabularies, identity: Identity
) -> list[tuple[str, str]]:
    """The gold's labels with their concepts that are like one which could not be compared."""
    link_labels: dict[tuple[str, str], set[str]] = defaultdict(set)
    for pair in vocabularies.uncompared:
        for name in set().union(*identity.vocabularies(pair.gold, pair.gold_label)):
            link_labels[pair.gold_label, name].add(pair.label)
    query = f"SELECT DISTINCT lower(label), concept FROM {gold} WHERE concept <> {literal(UNNAMED)}"
    found = []
    for label, concept in rows(db, query):
        names = set().union(*identity.vocabularies(concept, label))
        labels = set().union(*(link_labels.get((label, name), ()) for name in names))
        if labels and all(vocabularies.lacks(link_label, concept) for link_label in labels):
            found.append((label, concept))
    return found


def _store(
    db: Connection, table: str, fields: Sequence[str], records: Collection[Sequence[str]]
) -> None:
    """Fill a table, whose further column `listed` shows a match in an outer join."""
    columns = (
        f"{strings(record[at] for record in records)} AS {field}" for at, field in enumerate(fields)
    )
    db.execute(f"""CREATE OR REPLACE TEMP TABLE {table} AS
        SELECT {", ".join(columns)}, true AS listed""")
