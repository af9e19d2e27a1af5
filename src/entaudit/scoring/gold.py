"""A gold corpus's mentions, passage by passage: the answers of a replayed recall audit."""

from typing import NamedTuple

from entaudit.concepts.catalogue import Catalogue
from entaudit.corpus.passages import stored
from entaudit.corpus.passages.stored import PassageMention, Passages
from entaudit.corpus.snapshot import located
from entaudit.corpus.snapshot.folder import build_snapshot
from entaudit.corpus.snapshot.sameness import identity_of
from entaudit.corpus.source import Corpus
from entaudit.corpus.sql import Connection, one, rows
from entaudit.errors import EntauditError
from entaudit.files.writing import scratch
from entaudit.progress import Progress, silent
from entaudit.scoring import sides
from entaudit.scoring.labels import labels_in, renamed, respellings
from entaudit.scoring.matcher import MatchRules
from entaudit.scoring.uncompared import comparable_gold
from entaudit.wording import plural

_COMPARED = "doc_id, digest, start, stop, label, concept"


class PassageGold(NamedTuple):
    mentions: dict[int, tuple[PassageMention, ...]]
    """Those in scope, by the position of each passage that has any."""
    rules: MatchRules
    """Those by which `score` would match them with the corpus's."""
    uncompared: int
    """The mentions that are given no concept, since theirs is of another vocabulary."""


def gold_in_passages(
    passages: Passages,
    gold: Corpus,
    progress: Progress = silent,
    catalogue: Catalogue | None = None,
) -> PassageGold:
    """The gold mentions of each passage.

    A mention belongs to the passage in which it starts, and duplicates count once. Gold with texts
    must have exactly the corpus's documents. Gold without them cannot list a document that has no
    mention, so it need only name no other.
    """
    source, snapshot = sides.as_source(gold), passages.snapshot
    name, texts = sides.name_of(source), passages.table(stored.TEXTS)
    with scratch() as aside, snapshot.database() as db:
        truth = build_snapshot(source, aside / "gold", progress, earlier=snapshot)
        mentions = sides.write_mentions(db, truth, aside / "mentions.parquet")
        ours = f"SELECT doc_id, digest FROM {texts}"
        theirs = f"""SELECT doc_id, digest FROM {located.texts(truth, mentions)}
            UNION SELECT doc_id, digest FROM {mentions} WHERE fault = 'no text'"""
        _refuse_any(db, theirs, ours, f"{name} has", "the corpus")
        if has_texts := sides.has_own_texts(truth):
            _refuse_any(db, ours, theirs, "the corpus has", name)
        sides.refuse_other_texts(db, truth, snapshot, f"{name} and the corpus")
        labels = passages.summary.labels
        mentions = renamed(mentions, respellings(labels_in(db, mentions), labels))
        wanted = f"(FROM {mentions} WHERE label = '' OR {located.in_scope(labels)})"
        if not one(db, f"SELECT count(*) FROM {wanted}"):
            scope = f" with the labels in scope: {', '.join(labels[:20])}" if labels else ""
            raise EntauditError(f"{name} has no mentions{scope}.")
        # Without its texts, only its offsets can show that the gold was made for other ones.
        faults = [fault for fault in located.FAULTS if not has_texts or fault != "misaligned"]
        located.refuse_faults(db, wanted, name, faults)
        has_concepts = one(db, f"SELECT count(concept) FROM {wanted}")
        rules = MatchRules(
            concepts=bool(passages.summary.links and has_concepts),
            identity=identity_of([snapshot, truth], catalogue),
        )
        own = sides.write_mentions(db, snapshot, aside / "own.parquet", _COMPARED)
        own = f"(FROM {own} WHERE label = '' OR {located.in_scope(labels)})"
        wanted, uncompared = comparable_gold(
            db,
            gold=wanted,
            predicted=own,
            output=own,
            identity=rules.identity,
            compares_labels=True,
            name=name,
        )
        numbered = f"(FROM {wanted} JOIN {texts} USING (doc_id, digest))"
        # A mention that starts with a space starts in the passage after it.
        query = f"""SELECT position, {stored.MENTION_FIELDS} FROM (
            SELECT m.*, p.position FROM {located.distinct(numbered)} m
            ASOF JOIN (SELECT document, position,
                    lag(stop, 1, -{2**62}) OVER (PARTITION BY document ORDER BY position) AS opening
                FROM {passages.table(stored.PASSAGES)}) p
            ON m.document = p.document AND m.start >= p.opening) ORDER BY {stored.MENTION_ORDER}"""
        return PassageGold(stored.by_position(rows(db, query)), rules, uncompared)


def _refuse_any(db: Connection, these: str, those: str, owner: str, other: str) -> None:
    query = f"SELECT count(*), min(doc_id) FROM (({these}) EXCEPT ({those}))"
    ((count, doc_id),) = db.execute(query).fetchall()
    if count:
        example = f", such as {doc_id}" if doc_id else ""
        raise EntauditError(
            f"{owner} {plural(count, 'document')} that {other} lacks{example}. The gold and the "
            "corpus must have the same documents."
        )
