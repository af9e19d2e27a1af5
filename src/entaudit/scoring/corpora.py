"""Score any corpus against a gold one."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from entaudit.annotation.versions import UNNAMED
from entaudit.corpus.snapshot import located, schema
from entaudit.corpus.snapshot.folder import Snapshot
from entaudit.corpus.snapshot.sameness import identity_of
from entaudit.corpus.source import Corpus, Source
from entaudit.corpus.sql import Connection, connect, literal, numbers, one, rows, strings
from entaudit.errors import EntauditError, UsageError, expect
from entaudit.files.writing import scratch
from entaudit.progress import Progress, silent
from entaudit.scoring import sides
from entaudit.scoring.labels import labels_in, plain_spelling, renamed, respellings
from entaudit.scoring.matcher import MatchRules, distinct_mentions
from entaudit.scoring.results import CorpusScore, OneSided, SideFacts, Weighting
from entaudit.scoring.samples import ExportedSample, MentionPlace, read_sample
from entaudit.scoring.totals import MatchTotals, ScoredMention
from entaudit.scoring.uncompared import ComparableGold, comparable_gold
from entaudit.wording import plural

EXAMPLES = 10
_FIELDS = "doc_id, digest, start, stop, spans, mention, label, concept, in_abstract, fault"
_UNSCORABLE = ("no offsets", "no document", "ambiguous")
# Where no text says how long a title is, offsets into the abstract are kept apart from it.
_ABSTRACT = 10**16


class _Side(NamedTuple):
    """`mentions` and `documents` are tables. `lists` says whether it has texts of its own."""

    name: str
    mentions: str
    documents: str
    lists: bool
    linked: bool
    sample: ExportedSample | None
    notes: tuple[str, ...]
    respelt: Mapping[str, str]


def score_corpora(
    gold: Corpus,
    predicted: Corpus,
    *,
    against: Corpus | None = None,
    overlap: bool = False,
    labels: Collection[str] = (),
    rename: Mapping[str, str] | None = None,
    ignore_labels: bool = False,
    all_documents: bool | None = None,
    unweighted: bool = False,
    progress: Progress = silent,
) -> CorpusScore:
    """Score the predicted mentions against the gold ones.

    `rename` gives labels new names on every side, and then only `labels` are kept, if given.

    A document that a side lacks is scored only if that side has no texts, and so could not have
    listed it. `all_documents` says instead to score all such documents, or none.

    If the gold is a sample that an audit exported, the figures are estimates for the audit's
    corpus. With `unweighted` they are those of the passages themselves.
    """
    sources = [
        sides.as_source(c) for c in (gold, predicted, *([] if against is None else [against]))
    ]
    rename = dict(rename) if isinstance(rename, Mapping) else expect(rename or {}, dict, "rename")
    labels = [labels] if isinstance(labels, str) else labels
    with scratch() as aside:
        catalogue = sides.catalogue_of(sources, aside, progress)
        snapshots = sides.read_sides(sources, aside, progress, catalogue)
        with connect(sum(s.summary.links + s.summary.unlinked for s in snapshots), aside) as db:
            loaded = _with_unnamed([_load(db, *p) for p in zip(sources, snapshots, strict=True)])
            loaded = list(map(_with_rejections, loaded))
            loaded, idle_labels = _with_labels(db, loaded, rename, labels)
            truth, *systems = loaded
            _refuse_unscorable(db, loaded, bool(labels))
            for system, snapshot in zip(systems, snapshots[1:], strict=True):
                _refuse_strangers(db, truth, system)
                names = f"{truth.name} and {system.name}"
                sides.refuse_other_texts(db, snapshots[0], snapshot, names)
            if unweighted and not truth.sample:
                raise UsageError(f"`unweighted` is for a gold sample, and {truth.name} is none.")
            sample = None if unweighted else truth.sample
            _choose_documents(db, loaded, all_documents, sample)
            rules = MatchRules(
                overlap=overlap,
                concepts=all(side.linked for side in loaded),
                identity=identity_of(snapshots, catalogue),
            )
            as_audited = not (overlap or labels or rename or ignore_labels)
            scores = []
            for system in systems:
                weighting = _weighting(db, sample, system, as_audited) if sample else None
                scores.append(_score(db, truth, system, rules, ignore_labels, weighting, progress))
    second = scores[1] if len(scores) > 1 else None
    return replace(scores[0], against=second, idle_labels=idle_labels)


def _load(db: Connection, source: Source, snapshot: Snapshot) -> _Side:
    mentions = sides.write_mentions(db, snapshot, snapshot.folder / "located.parquet", _FIELDS)
    sample, summary = read_sample(source), snapshot.summary
    return _Side(
        name=sides.name_of(source),
        mentions=mentions,
        documents=f"""(SELECT doc_id, digest FROM {mentions}
            UNION SELECT doc_id, '' FROM {schema.documents(snapshot.folder)})""",
        lists=sides.has_own_texts(snapshot),
        # A linker that found nothing is still a linker.
        linked=sample.draw.concepts if sample else bool(summary.links or not summary.unlinked),
        sample=sample,
        notes=tuple(summary.notes),
        respelt={},
    )


def _with_unnamed(loaded: Sequence[_Side]) -> list[_Side]:
    """Give a gold sample's unnamed mentions a concept that no link has."""
    gold, system, *_ = loaded
    if gold.sample is None:
        return list(loaded)
    unnamed = f"SELECT {_columns_of(gold.sample.unnamed)}"
    if gold.sample.version == 0 and system.sample:
        # That version does not say which mentions were accepted as having no concept.
        unnamed += f""" EXCEPT SELECT doc_id, start, stop, lower(label) FROM {system.mentions}
            WHERE concept IS NULL"""
        gold = gold._replace(linked=gold.linked or system.linked)
    mentions = f"""(SELECT m.* REPLACE (
            coalesce(concept, if(u.doc_id IS NULL, NULL, {literal(UNNAMED)})) AS concept)
        FROM {gold.mentions} m LEFT JOIN (SELECT DISTINCT * FROM ({unnamed})) u
        ON (m.doc_id, m.start, m.stop, lower(m.label)) = (u.doc_id, u.start, u.stop, u.label))"""
    return [gold._replace(mentions=mentions) if gold.linked else gold, *loaded[1:]]


def _with_rejections(side: _Side) -> _Side:
    """Add the column `rejected`: as JSON, the links that a gold sample's annotators ruled wrong."""
    if not (side.sample and side.sample.rejections):
        return side._replace(mentions=f"(SELECT *, NULL::TEXT AS rejected FROM {side.mentions})")
    found = side.sample.rejections
    rejections = f"""SELECT DISTINCT * FROM (SELECT {strings(r.concept for r in found)} AS concept,
        {strings(json.dumps(r.rejected) for r in found)} AS rejected,
        {_columns_of([r.place for r in found])})"""
    mentions = f"""(SELECT m.*, r.rejected FROM {side.mentions} m LEFT JOIN ({rejections}) r
        ON (m.doc_id, m.start, m.stop, lower(m.label), coalesce(m.concept, ''))
            = (r.doc_id, r.start, r.stop, r.label, r.concept))"""
    return side._replace(mentions=mentions)


def _columns_of(places: Sequence[MentionPlace]) -> str:
    return f"""{strings(p.doc_id for p in places)} AS doc_id,
        {numbers(p.start for p in places)} AS start, {numbers(p.end for p in places)} AS stop,
        lower({strings(p.label for p in places)}) AS label"""


def _with_labels(
    db: Connection, loaded: Sequence[_Side], rename: Mapping[str, str], kept: Collection[str]
) -> tuple[list[_Side], tuple[str, ...]]:
    """The sides with their labels renamed, spelt as gold's, and cut down to those `kept`.

    With them come the names, of those to rename or keep, that no side has.
    """
    before = {label.lower() for side in loaded for label in labels_in(db, side.mentions)}
    tables = [renamed(side.mentions, rename) for side in loaded]
    used = [labels_in(db, table) for table in tables]
    every = [label for labels in used for label in labels]
    spelt = {label.lower() for label in every}
    respelt_names = {plain_spelling(name) for name in kept if name.lower() not in spelt}
    scope = [*kept, *(label for label in every if plain_spelling(label) in respelt_names)]
    found = []
    for side, table, labels in zip(loaded, tables, used, strict=True):
        # An audit tells its labels apart by more than their spelling.
        respelt = {} if side.sample else respellings(labels, used[0])
        scope += [new for old, new in respelt.items() if old.lower() in map(str.lower, kept)]
        found.append(side._replace(mentions=renamed(table, respelt), respelt=respelt))
    condition = f"label = '' OR {located.in_scope(scope)}"
    idle = [name for name in rename if name.lower() not in before]
    idle += [name for name in kept if plain_spelling(name) not in map(plain_spelling, every)]
    return [s._replace(mentions=f"(FROM {s.mentions} WHERE {condition})") for s in found], (*idle,)


def _refuse_unscorable(db: Connection, loaded: Sequence[_Side], by_label: bool) -> None:
    for side in loaded:
        opening = f"{side.name} cannot be scored, as it"
        located.refuse_faults(db, side.mentions, opening, _UNSCORABLE)
    gold = loaded[0]
    if one(db, f"SELECT count(*) FROM {gold.mentions}"):
        return
    if by_label:
        raise UsageError(f"{gold.name} has none of the `labels`.")
    if gold.sample is None:
        raise EntauditError(" ".join((f"{gold.name} has no mentions.", *gold.notes)))


def _refuse_strangers(db: Connection, gold: _Side, system: _Side) -> None:
    if one(db, f"SELECT count(*) FROM (FROM {gold.documents} INTERSECT FROM {system.documents})"):
        return
    ours, theirs = (one(db, f"SELECT min(doc_id) FROM {side.documents}") for side in (gold, system))
    if theirs is not None:
        raise EntauditError(
            f"{gold.name} and {system.name} have no document in common. The first has "
            f"{ours or 'rows with texts'}, say, and the second {theirs or 'rows with texts'}. "
            "Documents are matched by id, and in CoNLL files by their tokens."
        )


def _choose_documents(
    db: Connection, loaded: Sequence[_Side], every: bool | None, sample: ExportedSample | None
) -> None:
    """Number the documents to score, in the table `scored`. Of a sample, those that count."""
    query = " UNION ".join(f"FROM {side.documents}" for side in loaded)
    for side in loaded:
        if side.lists if every is None else not every:
            query = f"({query}) INTERSECT FROM {side.documents}"
    if sample:
        sample.check_whole(loaded[0].name)
        query = f"({query}) INTERSECT SELECT {strings(sample.levels)}, ''"
    db.execute(f"""CREATE TABLE scored AS
        SELECT *, row_number() OVER (ORDER BY doc_id, digest) - 1 AS document FROM ({query})""")
    if not (documents := one(db, "SELECT count(*) FROM scored")):
        raise EntauditError("no document is in all of the corpora. See `all_documents`.")
    if sample and documents < len(sample.levels):
        raise EntauditError(
            f"the predictions lack {plural(len(sample.levels) - documents, 'passage')} of the gold "
            "sample, and a figure for its corpus needs them all. If nothing was found in those, "
            "give `all_documents`. To score only the others, give `unweighted`."
        )


def _weighting(
    db: Connection, sample: ExportedSample, system: _Side, as_audited: bool
) -> Weighting:
    doc_ids = db.execute("SELECT doc_id FROM scored ORDER BY document").fetchall()
    design = sample.draw.design
    if system.sample is None:
        # The levels say how many mentions the audited output has, and nothing of another's.
        design = design._replace(most_mentions=np.full(len(design.passages), np.inf))
    return Weighting(
        version=sample.version,
        design=design,
        levels=np.array([sample.levels[doc_id] for (doc_id,) in doc_ids], dtype=np.int64),
        confidence=sample.draw.confidence,
        is_audited=as_audited and system.sample is not None and sample.version > 0,
    )


def _score(
    db: Connection,
    gold: _Side,
    system: _Side,
    rules: MatchRules,
    ignore_labels: bool,
    weighting: Weighting | None,
    progress: Progress,
) -> CorpusScore:
    tables = [f"(FROM {s.mentions} JOIN scored USING (doc_id, digest))" for s in (gold, system)]
    _refuse_other_origins(db, tables, (gold.name, system.name))
    query = "SELECT lower(label), min(label) FROM {} GROUP BY 1 ORDER BY 1"
    ours, theirs = (dict(db.execute(query.format(table)).fetchall()) for table in tables)
    own = [
        [a[key] for key in a if key and key not in b] for a, b in ((ours, theirs), (theirs, ours))
    ]
    compares_labels = not (ignore_labels or not any(ours) or (theirs and not any(theirs)))
    if not compares_labels:
        rules = replace(rules, interchangeable=ours.keys() | theirs.keys())
    comparable = ComparableGold(tables[0], uncompared=0)
    # An audit's annotators have ruled on these very links, whatever ids they named.
    if rules.concepts and not (gold.sample and system.sample):
        comparable = comparable_gold(
            db,
            gold=tables[0],
            predicted=tables[1],
            output=system.mentions,
            identity=rules.identity,
            compares_labels=compares_labels,
            name=gold.name,
        )
    documents = one(db, "SELECT count(*) FROM scored")
    totals, distinct = MatchTotals(rules), [0, 0]
    for number, mentions in _by_document(db, (comparable.mentions, tables[1]), rules.concepts):
        if number % 2000 == 0:
            progress("Matching documents", number, documents)
        # An audit has shown each spelling of a link to its annotators, and counted it.
        if system.sample is None:
            mentions = [distinct_mentions(side, rules) for side in mentions]
        totals.add(number, *mentions)
        distinct = [count + len(side) for count, side in zip(distinct, mentions, strict=True)]
    found = totals.result(documents, weighting.weights if weighting else None)
    shown = theirs | ours
    renames = (
        (theirs[old], ours[new])
        for (old, new), _ in found.confusions.most_common()
        if old not in ours and new not in theirs
    )
    return CorpusScore(
        correct=found.overall.end_to_end.correct,
        predicted=found.overall.end_to_end.predicted,
        gold=found.overall.end_to_end.gold,
        mentions=found.overall.mentions,
        concepts=found.overall.concepts if rules.concepts else None,
        labels={shown[label]: counts for label, counts in sorted(found.by_label.items())},
        outcomes=found.outcomes,
        partial_matches=totals.partial_matches,
        uncompared=comparable.uncompared,
        documents=documents,
        only_gold=_one_sided(db, gold, system),
        only_predicted=_one_sided(db, system, gold),
        gold_facts=_facts(db, gold, tables[0], distinct[0], own[0]),
        predicted_facts=_facts(db, system, tables[1], distinct[1], own[1]),
        labels_compared="all" if compares_labels else "none",
        likely_rename=next(renames, None),
        idle_labels=(),
        weighting=weighting,
        rows=found.by_document,
    )


def _refuse_other_origins(db: Connection, tables: Sequence[str], names: Sequence[str]) -> None:
    ours, theirs = (one(db, f"SELECT bool_or(in_abstract) FROM {table}") for table in tables)
    if {ours, theirs} == {True, False}:
        raise EntauditError(
            f"{names[0] if ours else names[1]} counts offsets from the start of each abstract, and "
            "there is no text to say where that is. Give the texts with `documents`."
        )


def _by_document(
    db: Connection, tables: Sequence[str], concepts: bool
) -> Iterator[tuple[int, Sequence[Sequence[ScoredMention]]]]:
    """Each document's number, with its distinct gold and predicted mentions."""
    shift = f"in_abstract::BIGINT * {_ABSTRACT}"
    both = " UNION ALL ".join(
        f"""SELECT DISTINCT document, {side}, start + {shift}, stop + {shift}, spans, lower(label),
            if({concepts}, concept, NULL), rejected FROM {table}"""
        for side, table in enumerate(tables)
    )
    for number, members in groupby(rows(db, f"{both} ORDER BY ALL"), itemgetter(0)):
        mentions: list[list[ScoredMention]] = [[], []]
        for _, side, start, stop, spans, label, concept, rejected in members:
            fragments = schema.read_spans(spans) if spans else ((start, stop),)
            links = tuple(json.loads(rejected)) if rejected else ()
            mentions[side].append(ScoredMention(fragments, label, concept, rejected=links))
        yield number, mentions


def _one_sided(db: Connection, side: _Side, other: _Side) -> OneSided:
    ((count, scored, examples),) = db.execute(f"""
        SELECT count(*), count(document), min(nullif(doc_id, ''), {EXAMPLES})
        FROM (FROM {side.documents} EXCEPT FROM {other.documents})
        LEFT JOIN scored USING (doc_id, digest)""").fetchall()
    return OneSided(count, bool(scored), tuple(examples or ()))


def _facts(
    db: Connection, side: _Side, table: str, distinct: int, own_labels: list[str]
) -> SideFacts:
    ((count, unlinked, unnamed, misaligned),) = db.execute(f"""
        SELECT count(*), count(*) - count(concept), count(*) FILTER (concept = {literal(UNNAMED)}),
            count(*) FILTER (fault = 'misaligned')
        FROM {table}""").fetchall()
    return SideFacts(
        unlinked=unlinked,
        duplicates=count - distinct,
        misaligned=misaligned,
        own_labels=tuple(own_labels),
        respelt_labels=dict(side.respelt),
        unnamed=unnamed,
        notes=side.notes,
    )
