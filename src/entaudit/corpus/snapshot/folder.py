"""A frozen corpus in a folder. It opens at once; DuckDB is loaded only to look links up.

Every link has a position from 0 to N - 1: by stratum, form and concept, and then by document, span
and id. The same links have the same positions, whatever their order or format.
"""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from entaudit.corpus import sql
from entaudit.corpus.identity import IdStatements
from entaudit.corpus.model import Link
from entaudit.corpus.pool import PoolRequest, with_pool
from entaudit.corpus.snapshot import schema
from entaudit.corpus.snapshot.index import LinkIndex, Linking, load
from entaudit.corpus.snapshot.indexing import CONCEPTS, Groups, Numbers
from entaudit.corpus.snapshot.links import read_links
from entaudit.corpus.snapshot.names import FILE as NAMES
from entaudit.corpus.snapshot.names import ConceptName, read_names
from entaudit.corpus.source import Corpus, PathLike, Source, source_of
from entaudit.corpus.sql import Connection, numbers, strings
from entaudit.corpus.summary import Summary
from entaudit.errors import EntauditError, InputError
from entaudit.files import floats
from entaudit.files.table_reader import column_name
from entaudit.files.writing import scratch
from entaudit.progress import Progress, silent

VERSION = 4
"""Version 2 adds to the summary, and a column of markers. Version 3 adds the corpus's own
sentences, paragraphs and names of concepts, the index, and the counts of a corpus that it is a pool
of. Version 4 stores concepts that were written as floats as whole numbers, and adds the ids that
the corpus says are the same. Earlier versions open as they are."""
_MANIFEST = "snapshot.json"


class Snapshot:
    """Read-only, and safe to share between threads: each call has a connection of its own."""

    def __init__(self, folder: PathLike, mapped: bool = True) -> None:
        """Windows cannot move or delete a folder whose files are `mapped` into memory."""
        self._mapped = mapped
        self.folder = Path(folder).absolute()
        path = self.folder / _MANIFEST
        try:
            manifest = json.loads(path.read_text(encoding="utf-8"))
            if manifest["version"] > VERSION:
                raise InputError(path, "a newer entaudit wrote this snapshot. Upgrade to read it.")
            self.summary = Summary.from_json(manifest["summary"])
            self.basis: str = manifest["basis"]
            self.float_files: list[int] = manifest.get("float_files", [])
            """The files, by number, whose concepts were written as floats and repaired."""
            self._version: int = manifest["version"]
        except (OSError, ValueError, KeyError, TypeError):
            raise InputError(path, "the snapshot of the corpus is missing or damaged.") from None
        self.index = LinkIndex(self.folder, self.basis, self.summary.columns, self.database)

    def groups(self) -> tuple[NDArray[np.int64], NDArray[Any], NDArray[Any]]:
        """The size, cluster and stratum of each form-and-concept group, in canonical order."""
        sizes, clusters, strata = (self._array(name, self._mapped) for name in Groups._fields)
        return sizes, clusters, strata

    def holders(self, positions: ArrayLike) -> NDArray[np.intp]:
        """The group of the link at each position."""
        return self._edges.searchsorted(np.asarray(positions), side="right") - 1

    def links(self, positions: Iterable[int]) -> list[Link]:
        """The links at `positions`, in that order. Ask in bulk: a call takes many times a link."""
        wanted = [int(position) for position in positions]
        if not wanted:
            return []
        if min(wanted) < 0 or max(wanted) >= self.summary.links:
            raise IndexError(f"positions run from 0 to {self.summary.links - 1}")
        groups = self.holders(wanted)
        strata, clusters = (self._array(name)[groups].tolist() for name in ("strata", "clusters"))
        fields = zip(wanted, strata, clusters, strict=True)
        places = dict(zip(self.index.rows(wanted).tolist(), fields, strict=True))
        with self.database() as db:
            links = read_links(db, self.folder, self.summary.columns, places)
            by_position = {link.position: link for link in links}
        return [by_position[position] for position in wanted]

    def find(self, link_ids: Iterable[str]) -> dict[str, int]:
        """The positions of those of the ids that exist."""
        return self.index.find(set(link_ids))

    def linkings(
        self, concepts: Collection[str], forms: Collection[str] | None = None
    ) -> dict[Linking, NDArray[np.int64]]:
        """The positions of these concepts' links, by form and label. Of all forms, or of some."""
        return self.index.linkings(concepts, forms, self._edges) if concepts else {}

    def alike_totals(self, links: Sequence[Link | Linking], column: str) -> list[float]:
        """For each link, the sum of a column over those alike. What is no number counts as 0."""
        query = f"""SELECT i, sum(value) FILTER (isfinite(value))
            FROM (SELECT form, concept, lower(label) AS label,
                    try_cast({self._field(column)} AS DOUBLE) AS value
                FROM {schema.mentions(self.folder)} WHERE concept IN (SELECT concept FROM asked))
            JOIN asked USING (form, concept, label) GROUP BY i"""
        with self.database() as db:
            _ask(db, links)
            totals = dict(db.execute(query).fetchall())
        return [totals.get(i) or 0.0 for i in range(len(links))]

    def column(self, name: str) -> list[str]:
        """An extra column's cells, in the order of positions."""
        with self.database() as db:
            return list(self.values(db, f"coalesce({self._field(name)}, '')"))

    def values(self, db: Connection, field: str, positions: ArrayLike | None = None) -> Numbers:
        """What some SQL makes of the mentions at these positions, or of all the links."""
        rows = self.index.rows(positions)
        wanted = "true" if len(rows) > self.summary.links // 4 else sql.among("n", rows)
        query = f"SELECT n, {field} AS value FROM {schema.mentions(self.folder)} WHERE {wanted}"
        read, values = map(np.asarray, db.execute(query).fetchnumpy().values())
        places = np.empty(read.max(initial=0) + 1, np.uint32)
        places[read] = np.arange(len(read), dtype=np.uint32)
        return np.asarray(values[places[rows]])

    def concepts(self) -> Iterator[tuple[str, int]]:
        """Each distinct concept with its number of links, the rarest first."""
        return self._rows(f"SELECT concept, links FROM {self.index.table(CONCEPTS)} ORDER BY 2, 1")

    def concepts_ending(self, tails: Collection[str]) -> Iterator[tuple[str, int]]:
        """Those of `concepts` with an id that ends in a tail, in any case and before any slash."""
        ends = " OR ".join(
            f"right(plain, {length}) IN "
            f"(SELECT lower({strings(tail for tail in tails if len(tail) == length)}))"
            for length in set(map(len, tails))
        )
        plain = "lower(if(suffix(id, '/'), rtrim(id, '/'), id))"  # rtrim is slow
        concepts = self.index.table(CONCEPTS)
        ids = f"""SELECT *, concept AS id FROM {concepts} UNION ALL
            SELECT *, unnest(string_split(concept, '|')) FROM {concepts}
            WHERE contains(concept, '|')"""
        return self._rows(f"""SELECT DISTINCT concept, links
            FROM (SELECT *, {plain} AS plain FROM ({ids}))
            WHERE {ends or "false"} ORDER BY 2, 1""")

    def concept_shapes(self) -> Iterator[tuple[str, str]]:
        """Labels in lower case with their concepts. Of those that differ only in digits, one."""
        return self._rows(schema.concept_shapes(schema.mentions(self.folder)))

    def statements(self) -> IdStatements:
        """What the corpus says about its own ids."""
        same_as: list[tuple[str, str]] = []
        vocabularies: list[tuple[str, str, str]] = []
        if (path := self.folder / schema.SAME_AS).exists():
            same_as += self._rows(f"SELECT concept, other FROM {sql.parquet(path)} ORDER BY ALL")
        if (path := self.folder / NAMES).exists():
            vocabularies += self._rows(f"""SELECT DISTINCT concept, label, vocabulary
                FROM {sql.parquet(path)} WHERE vocabulary <> '' AND NOT contains(concept, ':')""")
        unrepaired = self._version < 4 and not self._has_concept(floats.PATTERN, fitting=False)
        return IdStatements(same_as, vocabularies, floats=bool(self.float_files) or unrepaired)

    def takes_for_floats(self, column: Iterable[str]) -> bool:
        """Whether a column of concepts, in a file about this corpus, was written as floats.

        It was not if the corpus has decimal codes, such as `250.0` or `401.9`.
        """
        return floats.are_floats(column) and not self._has_decimal_codes

    @cached_property
    def _has_decimal_codes(self) -> bool:
        return self._has_concept(floats.DECIMAL, fitting=True)

    def _has_concept(self, pattern: str, *, fitting: bool) -> bool:
        query = f"""SELECT 1 FROM {self.index.table(CONCEPTS)}
            WHERE regexp_full_match(concept, '{pattern}') = {fitting} LIMIT 1"""
        return bool(list(self._rows(query)))

    def names(self) -> Iterator[tuple[str, str, str]]:
        """The concept, name and vocabulary (or "") of each id that the corpus itself names.

        An id is spelt as in its links. It is one of a composite's, or the whole composite if the
        file has one name for that. Ids whose name depends on the label are in `names_by_label`.
        """
        return (found[:3] for found in self._names() if found.label is None)

    def names_by_label(self) -> Iterator[tuple[str, str, str, str]]:
        """The same, with a label in lower case: a bare `2064` may be a gene and also a taxon."""
        return ((*found[:3], found.label) for found in self._names() if found.label is not None)

    def _names(self) -> Iterator[ConceptName]:
        if (self.folder / NAMES).exists():
            with self.database() as db:
                yield from read_names(db, self.folder)

    def documents(self, doc_ids: Iterable[str]) -> set[str]:
        """Those of the ids that a mention or a text has."""
        query = f"""SELECT DISTINCT doc_id FROM {schema.doc_ids(self.folder)}
            WHERE doc_id IN (SELECT {strings(doc_ids)})"""
        return {doc_id for (doc_id,) in self._rows(query)}

    def _rows(self, query: str) -> Iterator[tuple[Any, ...]]:
        with self.database() as db:
            yield from sql.rows(db, query)

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """A DuckDB connection with the views `links` and `documents`.

        `documents` has `doc_id` and `text`. `links` has `position`, `link_id`, `doc_id`, `start`,
        `"end"`, `spans` (as `0 5;15 21`, if there are several), `location`, `location_start` (null
        if the offsets count from an abstract that was not given), `mention`, `form`, `label`,
        `concept`, `stratum`, `aligned` (null without a text), `text` (the row's own, if any) and
        `extra` (a list in the order of `summary.columns`). Using `position` sorts every link.
        """
        with self.database() as db:
            schema.create_views(db, self.folder, self.basis, self.summary.columns)
            yield db

    @contextmanager
    def database(self) -> Iterator[Connection]:
        """A connection without the views, which reports a damaged file as such."""
        import duckdb

        try:
            with sql.connect(self.summary.links) as db:
                yield db
        except duckdb.InvalidInputException as error:
            problem = f"the snapshot of the corpus is damaged ({sql.first_line(error)})."
            raise InputError(self.folder, problem) from None

    def _array(self, name: str, mapped: bool = True) -> Numbers:
        return load(self.folder / f"{name}.npy", mapped)

    @cached_property
    def _edges(self) -> NDArray[np.int64]:
        """The first position of each group, and then the number of links."""
        sizes = self._array("sizes")
        edges = np.zeros(len(sizes) + 1, np.int64)
        sizes.cumsum(out=edges[1:])
        return edges

    def _field(self, column: str) -> str:
        columns = self.summary.columns
        if (name := column_name(column, columns)) not in columns:
            known = ", ".join(columns) or "none"
            raise EntauditError(f"the corpus has no column {column!r}. Its extra ones: {known}.")
        return schema.extra_field(columns, name)


def _ask(db: Connection, links: Sequence[Link | Linking]) -> None:
    db.execute(f"""CREATE TABLE asked AS SELECT {numbers(range(len(links)))} AS i,
        {strings(link.form for link in links)} AS form,
        {strings(link.concept for link in links)} AS concept,
        lower({strings(link.label for link in links)}) AS label""")


def build_snapshot(
    source: Source,
    folder: PathLike,
    progress: Progress = silent,
    *,
    known: Callable[[str], bool] | None = None,
    earlier: Snapshot | None = None,
) -> Snapshot:
    """Read a corpus into `folder`. The manifest comes last, so half a snapshot never opens.

    `known` tells concepts from markers, in place of the source's catalogue. An `earlier` release
    supplies the texts that this one lacks.
    """
    from entaudit.corpus.snapshot.build import write_snapshot

    path = Path(folder) / _MANIFEST
    if path.exists():
        raise InputError(folder, "there is a snapshot here already.")
    texts = earlier.folder / "documents.parquet" if earlier else None
    summary, basis, float_files = write_snapshot(source, path.parent, progress, known, texts)
    manifest = {
        "version": VERSION,
        "basis": basis,
        "float_files": float_files,
        "summary": summary.to_json(),
    }
    path.write_text(json.dumps(manifest, indent=1), encoding="utf-8")
    return Snapshot(folder, mapped=False)


@contextmanager
def temporary_snapshot(
    source: Source, progress: Progress = silent, known: Callable[[str], bool] | None = None
) -> Iterator[Snapshot]:
    with scratch() as folder:
        yield build_snapshot(source, folder, progress, known=known)


def inspect_corpus(source: Corpus, progress: Progress = silent) -> Summary:
    """Read a corpus and describe it, keeping nothing."""
    with temporary_snapshot(with_pool(source_of(source), PoolRequest()), progress) as snapshot:
        return snapshot.summary.whole or snapshot.summary
