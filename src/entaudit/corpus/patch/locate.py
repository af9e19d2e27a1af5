"""Find each of a patch's links in a corpus, and check that it is still what the patch expects."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from entaudit.corpus import engine, schema
from entaudit.corpus.concepts.identifiers import concept_key, split_composite
from entaudit.corpus.patch.changes import Change
from entaudit.corpus.snapshot import temporary_snapshot
from entaudit.corpus.source import Source
from entaudit.errors import InputError
from entaudit.progress import Progress


class Edit(NamedTuple):
    """A new concept for the mention numbered `row`, counting from 0, in one of a corpus's files."""

    file: int
    row: int
    line: int
    replacement: str


class _Found(NamedTuple):
    file: int
    row: int
    line: int
    concept: str
    mention: str
    doc_id: str
    start: int | None


def locate(
    changes: Sequence[Change], patch: Path, source: Source, partial: bool, progress: Progress
) -> tuple[list[Edit], list[Change]]:
    """Return the edits in the corpus's order, and the changes that belong to other files."""
    corpus = Path(str(source.paths[0]))
    links, documents = _look_up(changes, source, progress)
    own_sources = {change.source for change in changes if change.link_id in links}
    edits, elsewhere, faults = [], [], []
    for change in changes:
        if link := links.get(change.link_id):
            if difference := _difference(change, link):
                faults.append((change, f"{difference} in {corpus}{_at(link)}. {_OTHER_RELEASE}"))
            elif change.replacement != link.concept:
                edits.append(Edit(link.file, link.row, link.line, change.replacement))
        elif partial or _is_elsewhere(change, corpus, own_sources, documents):
            elsewhere.append(change)
        else:
            faults.append((change, f"is not a link of {corpus}. {_OTHER_RELEASE} {_OTHER_FILES}"))
    if faults:
        change, problem = faults[0]
        count = f" In all, {len(faults):,} rows do not fit." if faults[1:] else ""
        raise InputError(patch, f"{change.link_id!r} {problem}{count}", change.line)
    if elsewhere and not links and not partial:
        raise InputError(patch, f"none of its links is in {corpus}. {_OTHER_FILES}")
    return sorted(edits), elsewhere


_OTHER_RELEASE = "Is this another release of the corpus, or one that is already patched?"
_OTHER_FILES = "If the audit spans several files, --partial leaves out the links of the others."


def _look_up(
    changes: Sequence[Change], source: Source, progress: Progress
) -> tuple[dict[str, _Found], set[str]]:
    """The links and the documents that the patch names and the corpus has."""
    link_ids = engine.strings(change.link_id for change in changes)
    doc_ids = engine.strings({change.doc_id for change in changes})
    # Ids come from the code that gave them to the audit, so the two cannot drift apart.
    with temporary_snapshot(source, progress) as snapshot, snapshot.connect() as db:
        progress("Finding the patched links", 0, None)
        mentions = schema.mentions(snapshot.folder)
        # An offset into an abstract depends on whether the audit was given the titles.
        links = db.execute(f"""
            SELECT link_id, file, row, coalesce(line, 0), concept, coalesce(mention, ''),
                coalesce(doc_id, ''), if(location_start = 0, start, NULL)
            FROM {schema.named(snapshot.folder, mentions)}
            WHERE link_id IN (SELECT {link_ids})""").fetchall()
        documents = db.execute(f"""
            SELECT DISTINCT doc_id FROM (
                SELECT doc_id FROM {mentions} UNION ALL SELECT doc_id FROM documents)
            WHERE doc_id IN (SELECT {doc_ids})""").fetchall()
    return {row[0]: _Found(*row[1:]) for row in links}, {doc_id for (doc_id,) in documents}


def _difference(change: Change, link: _Found) -> str | None:
    """Ids are often row numbers, so a matching concept alone may be luck."""
    if _keys(change.concept) != _keys(link.concept):
        return f"no longer has the concept {change.concept!r}: it has {link.concept!r}"
    if change.mention and change.mention.split() != link.mention.split():
        return f"was the mention {change.mention!r}, but is {link.mention!r}"
    if change.doc_id and link.doc_id and change.doc_id != link.doc_id:
        return f"was in document {change.doc_id!r}, but is in {link.doc_id!r}"
    if change.start and link.start is not None and change.start.split(".")[0] != str(link.start):
        return f"started at {change.start}, but starts at {link.start}"
    return None


def _keys(concept: str) -> list[str]:
    return [concept_key(part) for part in split_composite(concept)]


def _at(link: _Found) -> str:
    return f", line {link.line}" if link.line else f", row {link.row + 1}"


def _is_elsewhere(change: Change, corpus: Path, own_sources: set[str], documents: set[str]) -> bool:
    if change.source:
        return change.source not in own_sources and PurePosixPath(change.source).name != corpus.name
    return bool(change.doc_id) and change.doc_id not in documents
