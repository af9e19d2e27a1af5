"""Turn a corpus into the files of a snapshot: its links, strata, clusters and summary."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from entaudit.concepts.build import build_catalogue
from entaudit.concepts.coverage import knower
from entaudit.corpus import no_mentions, pool, strata
from entaudit.corpus.discover import survey
from entaudit.corpus.formats import _gutbrainie_scheme
from entaudit.corpus.model import Ignored, Note, Repaired, Unread
from entaudit.corpus.snapshot import oddities, schema
from entaudit.corpus.snapshot.indexing import Numbers, write_index
from entaudit.corpus.snapshot.ingest import STEPS, Ingested, ingest
from entaudit.corpus.snapshot.names import write_names
from entaudit.corpus.snapshot.repeats import resolve_repeats
from entaudit.corpus.snapshot.tally import MentionCounts, examples, tally
from entaudit.corpus.source import Source
from entaudit.corpus.sql import Connection, connect, numbers, one, strings, write_parquet
from entaudit.corpus.summary import Stratum, Summary
from entaudit.errors import EntauditError, InputError, UsageError
from entaudit.files.table_reader import column_name
from entaudit.files.writing import scratch
from entaudit.progress import Progress

_MOST_NAMES = 100


def write_snapshot(
    source: Source,
    folder: Path,
    progress: Progress,
    known: Callable[[str], bool] | None,
    earlier_texts: Path | None,
) -> tuple[Summary, str, list[int]]:
    """Return the summary, the stored field on which strata depend, and the files of floats."""
    parts, own_files = survey(source)
    mapping = _mapping(source)
    folder.mkdir(parents=True, exist_ok=True)
    with scratch(folder) as aside, connect(scratch=folder) as db:
        if known is None and source.concepts:
            files = map(Path, source.concepts)
            known = knower(build_catalogue(files, aside / "catalogue", source.encoding, progress))
        column = None if mapping is not None or source.strata is None else str(source.strata)
        source, whole = pool.drawn(pool.PoolDrawing(source, column, known, aside, progress))
        if whole:
            parts, own_files = survey(source)
        with scratch(folder) as spooled:
            found = ingest(db, parts, folder, spooled, progress, source.nil, known, earlier_texts)
            write_names(db, folder, found.concept_names, found.columns, source.columns)
        progress("Counting links, step", 3, STEPS)
        counts = tally(db, folder, found)
        labels = pool.spelt_as(whole.labels, counts.labels) if whole else counts.labels
        basis, links = _write_strata(db, folder, source, mapping, labels, found.columns, whole)
        progress("Looking for duplicates, step", 4, STEPS)
        counts.totals["duplicate"] = resolve_repeats(db, folder, found, counts.totals)
        progress("Forming clusters, step", 5, STEPS)
        sizes = _write_groups(db, folder, basis, list(links), found.columns)
        notes = list(found.notes[Note])
        if not found.mentions:
            notes.append(no_mentions.explanation(parts, found.read))
        summary = replace(
            _summary(db, folder, found, counts, sizes),
            unusual=oddities.unusual(db, folder, counts.totals["links"], known),
            nil=tuple(source.nil),
            own_files=_some(own_files),
            notes=tuple(notes),
        )
        if whole:
            summary = pool.with_whole(summary, whole, labels, links)
        return summary, basis, found.float_files


def _mapping(source: Source) -> strata.Strata | None:
    if source.strata is None:
        return None
    path = Path(source.strata)
    is_file = path.suffix.lower() == ".toml" or (bool(path.suffix) and path.is_file())
    return strata.read_mapping(path) if is_file else None


def _write_strata(
    db: Connection,
    folder: Path,
    source: Source,
    mapping: strata.Strata | None,
    written: Mapping[str, int],
    columns: list[str],
    whole: pool.WholeCounts | None,
) -> tuple[str, dict[str, int]]:
    """Return the basis, and each stratum's links."""
    spellings, labels = strata.spellings(written), strata.merged(written)
    shown = f"SELECT {strings(spellings)} AS value, {strings(spellings.values())} AS shown"
    write_parquet(db, shown, folder / "labels.parquet")
    basis, values = "label", labels
    if mapping is not None:
        chosen = strata.by_mapping(labels, mapping)
        if list(chosen) == [strata.OTHER] and strata.OTHER not in mapping:
            known = ", ".join(list(labels)[:20]) or "none"
            raise InputError(source.strata, f"no label of the corpus is named. It has: {known}.")
    elif source.strata is None:
        chosen = strata.by_default(labels)
    else:
        basis = _basis(source, columns)
        if basis != "label":
            values = _values(db, folder, basis)
            values = pool.spelt_as(whole.values, values) if whole else values
        chosen = strata.by_value(values)
    if len(chosen) > strata.MOST_STRATA:
        raise EntauditError(
            f"`strata` {source.strata} makes over {strata.MOST_STRATA} strata, and each needs "
            "verdicts of its own. Use a coarser column, or group labels in a TOML file."
        )
    number = {value: i for i, values in enumerate(chosen.values()) for value in values}
    if basis == "label":
        number = {label: number[spelling] for label, spelling in spellings.items()}
    query = f"SELECT {strings(number)} AS value, {numbers(number.values(), 'INTEGER')} AS stratum"
    write_parquet(db, query, folder / "strata.parquet")
    return basis, {name: sum(map(values.__getitem__, own)) for name, own in chosen.items()}


def _basis(source: Source, columns: list[str]) -> str:
    fields = {name: name for name in ("label", "doc_id", "location", "concept")}
    fields |= {column_name(name): role for role, name in source.columns.items() if role in fields}
    fields = {name: schema.extra_field(columns, name) for name in columns} | fields
    name = column_name(source.strata, fields)
    if name not in fields:
        raise UsageError(
            f"`strata` {source.strata} is neither a .toml file nor one of the corpus's columns: "
            f"{', '.join(fields)}."
        )
    return fields[name]


def _values(db: Connection, folder: Path, basis: str) -> dict[str, int]:
    query = f"""SELECT coalesce({basis}, ''), count(*) FROM {schema.mentions(folder)}
        WHERE concept IS NOT NULL GROUP BY 1 LIMIT {strata.MOST_STRATA + 2}"""
    return dict(db.execute(query).fetchall())


def _write_groups(
    db: Connection, folder: Path, basis: str, names: list[str], columns: list[str]
) -> list[Stratum]:
    groups = write_index(db, folder, basis, columns, folder)
    for name, values in groups._asdict().items():
        np.save(folder / f"{name}.npy", values)
    sizes, clusters, numbered = groups
    edges = np.searchsorted(numbered, np.arange(len(names) + 1, dtype=numbered.dtype))
    return [
        Stratum(name, int(sizes[first:last].sum()), _span(clusters[first:last]))
        for name, first, last in zip(names, edges, edges[1:], strict=False)
    ]


def _span(clusters: Numbers) -> int:
    return int(clusters[-1] - clusters[0]) + 1 if len(clusters) else 0


def _summary(
    db: Connection, folder: Path, found: Ingested, counts: MentionCounts, sizes: list[Stratum]
) -> Summary:
    totals = counts.totals
    content = f"{totals['links']} {totals['fingerprint']}"
    return Summary(
        documents=one(db, f"SELECT count(DISTINCT doc_id) FROM {schema.doc_ids(folder)}"),
        links=totals["links"],
        unlinked=totals["unlinked"],
        misaligned=totals["misaligned"],
        duplicates=totals["duplicate"],
        without_text=totals["without_text"],
        clusters=sum(stratum.clusters for stratum in sizes),
        strata=tuple(sizes),
        labels={label: n for label, n in strata.merged(counts.labels).items() if label},
        gutbrainie=_gutbrainie_scheme.has_labels(counts.labels),
        hash=hashlib.sha256(content.encode()).hexdigest(),
        files=_some(found.read),
        columns=tuple(found.columns),
        examples=tuple(examples(db, folder, found, totals)),
        ignored=dict(found.notes[Ignored]),
        skipped=_some(found.skipped),
        markers=oddities.spellings(db, folder) if totals["unlinked"] else {},
        rounded=totals["rounded"],
        unread=dict(found.notes[Unread].most_common(20)),
        repaired=dict(found.notes[Repaired]),
        inherited_texts=found.inherited_texts,
    )


def _some(names: list[str]) -> tuple[str, ...]:
    """A brat corpus may have a million files, and the summary is read by every command."""
    more = len(names) - _MOST_NAMES
    return (*names[:_MOST_NAMES], f"and {more:,} more") if more > 0 else tuple(names)
