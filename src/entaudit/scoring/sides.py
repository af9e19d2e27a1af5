"""Bring gold and predictions into one database, with their offsets into the same texts."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from entaudit.concepts.build import build_catalogue
from entaudit.concepts.catalogue import Catalogue
from entaudit.concepts.coverage import knower
from entaudit.corpus.discover import discover
from entaudit.corpus.formats import conll
from entaudit.corpus.snapshot import located, schema
from entaudit.corpus.snapshot.folder import Snapshot, build_snapshot
from entaudit.corpus.snapshot.normalisation import refuse_mixed_corpora
from entaudit.corpus.source import Corpus, Source, source_of
from entaudit.corpus.sql import Connection, one, parquet, write_parquet
from entaudit.errors import EntauditError
from entaudit.progress import Progress
from entaudit.wording import plural


def as_source(corpus: Corpus) -> Source:
    return replace(source_of(corpus), strata=None)


def name_of(source: Source) -> str:
    return ", ".join(map(str, source.paths[:3])) + (", ..." if source.paths[3:] else "")


def catalogue_of(sources: Sequence[Source], folder: Path, progress: Progress) -> Catalogue | None:
    """One catalogue of the concepts that were given with any side, or None if none were."""
    files = list(dict.fromkeys(Path(path) for source in sources for path in source.concepts))
    if not files:
        return None
    return build_catalogue(files, folder / "concepts.sqlite", sources[0].encoding, progress)


def read_sides(
    sources: Sequence[Source], folder: Path, progress: Progress, catalogue: Catalogue | None = None
) -> list[Snapshot]:
    """Read each side, gold first. Each takes from the other the texts that it lacks."""
    sources = _divided_alike(sources)
    known = None if catalogue is None else knower(catalogue)

    def read(number: int, name: str, lender: Snapshot | None) -> Snapshot:
        return build_snapshot(sources[number], folder / name, progress, known=known, earlier=lender)

    gold = read(0, "0", None)
    others = [read(number, str(number), gold) for number in range(1, len(sources))]
    if not has_own_texts(gold) and (lender := next(filter(has_own_texts, others), None)):
        gold = read(0, "gold", lender)
        for number, other in enumerate(others, 1):
            if not has_own_texts(other):
                others[number - 1] = read(number, f"{number} again", lender)
    return [gold, *others]


def _divided_alike(sources: Sequence[Source]) -> Sequence[Source]:
    """Many taggers drop -DOCSTART- lines. Then every side is read sentence by sentence."""
    parts = [part for source in sources for part in discover(source)]
    if any(part.format is not conll for part in parts):
        return sources
    if len({conll.has_documents(file, p.options) for p in parts for file in p.files}) == 1:
        return sources
    return [replace(source, columns={**source.columns, "doc_id": ""}) for source in sources]


def has_own_texts(snapshot: Snapshot) -> bool:
    """Only such a corpus can list a document in which it has no mention."""
    with snapshot.database() as db:
        texts = one(db, f"SELECT count(*) FROM {schema.documents(snapshot.folder)}")
    return bool(texts > snapshot.summary.inherited_texts)


def write_mentions(db: Connection, snapshot: Snapshot, path: Path, fields: str = "*") -> str:
    """Store `located.mentions`, and return their table."""
    write_parquet(db, f"SELECT {fields} FROM {located.mentions(snapshot)}", path)
    return parquet(path)


def refuse_other_texts(db: Connection, gold: Snapshot, other: Snapshot, names: str) -> None:
    """Offsets can be compared only if the documents with one id have one text."""
    refuse_mixed_corpora(gold, other, names)
    ours, theirs = (schema.documents(side.folder) for side in (gold, other))
    digests = f"SELECT doc_id, {schema.TEXT_DIGEST} AS digest FROM"
    ((count, doc_id),) = db.execute(f"""SELECT count(*), min(doc_id)
        FROM ({digests} {ours}) a JOIN ({digests} {theirs}) b USING (doc_id)
        WHERE a.digest <> b.digest""").fetchall()
    if not count:
        return
    a, b = (schema.texts(db, side.folder, [doc_id])[doc_id] or "" for side in (gold, other))
    unlike = (x != y and not (x + y).isspace() for x, y in zip(a, b, strict=False))
    at = next((at for at, differs in enumerate(unlike) if differs), min(len(a), len(b)))
    raise EntauditError(
        f"{names} have different texts for {plural(count, 'document')}, so their offsets cannot be "
        f"compared. At character {at:,} of document {doc_id}, the first has {a[at : at + 30]!r} "
        f"and the second {b[at : at + 30]!r}."
    )
