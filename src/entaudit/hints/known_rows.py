"""Read what someone already knows of some mentions: verdicts, or gold concepts."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from entaudit.corpus.formats import offset
from entaudit.corpus.identity import IdStatements
from entaudit.corpus.markers import is_marker
from entaudit.corpus.references import reference_in
from entaudit.corpus.snapshot import places
from entaudit.corpus.snapshot.folder import Snapshot, temporary_snapshot
from entaudit.corpus.snapshot.places import Placed
from entaudit.corpus.source import Source
from entaudit.corpus.verdict_sheets import as_filled_in
from entaudit.corpus.verdict_words import UNSURE, VERDICTS, flag, read_verdict
from entaudit.errors import EntauditError, InputError
from entaudit.files import floats
from entaudit.files.streams import suffix
from entaudit.files.table_reader import (
    Layout,
    MissingColumnsError,
    column_name,
    read_layout,
    rows_of,
)
from entaudit.files.table_writer import restore
from entaudit.hints.matching import AS_STORED
from entaudit.progress import Progress
from entaudit.wording import MODEL_SUFFIX

_HEADERS = [
    (*place, said)
    for said in ("verdict", "correct", "concept")
    for place in (("link_id",), ("id",), ("doc_id", "start"))
]
_COLUMNS = ("link_id", "doc_id", "gold_concept")
_IDS = ("link_id", "id", "doc_id")
_CONCEPTS = ("concept", "replacement", "gold_concept")
_TABLES = (".csv", ".tsv", ".tab", ".txt", ".json", ".jsonl", ".ndjson", ".xlsx", ".xlsm", "")
# Beside such a column, `concept` is what was judged, and taking it for gold would pass every link.
_JUDGING = re.compile(
    r"verdict|(?<![a-z])(?:in)?correct|judge?ment|replacement"
    r"|^(?:is.?)?(?:wrong|valid|error|right|ok)$|^gold$|^(?:gold|true).?(?:concept|id|uri|cui)"
)


class Said(NamedTuple):
    """A row of a table of verdicts."""

    about: Placed
    verdict: str
    replacement: str
    decision: bool
    time: str
    context: str
    """The digest, in a `ref`, of the words in which the link was judged."""


class KnownRows(NamedTuple):
    """The verdicts or the gold are empty. A gold mention's concept is empty if it has none."""

    verdicts: list[Said]
    gold: list[Placed]
    links: list[Placed]
    """The corpus's links that the rows may be about."""
    tabular: bool = True
    """Whether the file could as well be a list of judged links."""
    statements: IdStatements = IdStatements()
    """What the gold says about its own ids."""


def read_rows(snapshot: Snapshot, path: Path, encoding: str, progress: Progress) -> KnownRows:
    layout = _layout(path, encoding)
    if layout and _has_verdicts(layout):
        rows = (_said(path, *row) for row in _table(snapshot, path, layout, encoding))
        said = [row for row in rows if row]
        return KnownRows(said, [], places.links_near(snapshot, [row.about for row in said]))
    nil, table = snapshot.summary.nil, _table(snapshot, path, layout, encoding) if layout else []
    _refuse_judged(path, (), _holding_verdicts([cells for _, cells, _ in table]))
    if layout and ("link_id" in layout.required or "mention" not in layout.names):
        _refuse_judged(path, layout.names)
        gold = [about for _, _, about in table]
        gold = [
            row._replace(concept="") if is_marker(row.concept) or row.concept in nil else row
            for row in gold
        ]
        return KnownRows([], gold, places.links_near(snapshot, gold))
    markers = cache(lambda: {concept for concept, _ in snapshot.concepts() if is_marker(concept)})

    def is_concept(value: str) -> bool:
        """The film `None` or the code `250.0` is one in the gold, if the corpus has such ids."""
        if floats.is_float(value):
            return not snapshot.takes_for_floats([value])
        return value in markers()

    source = Source([path], encoding=encoding, nil=nil)
    try:
        with temporary_snapshot(source, progress, is_concept) as theirs:
            _refuse_judged(path, theirs.summary.columns)
            if theirs.summary.hash == snapshot.summary.hash:
                raise InputError(path, "this is the corpus itself, which cannot be its own gold.")
            tabular = layout is not None or suffix(path) == ".parquet"
            gold = places.mentions(theirs, lender=snapshot)
            return KnownRows(
                verdicts=[],
                gold=gold,
                links=places.links_near(snapshot, gold, lender=theirs),
                tabular=tabular,
                statements=theirs.statements(),
            )
    except MissingColumnsError as error:
        problem = (
            "this holds neither verdicts nor gold links. A table needs the column link_id or id, "
            "or doc_id and start; and verdict, correct or concept."
        )
        found = re.search(r"the (?:columns are .*?|file is empty)\.(?= |$)", error.problem)
        raise InputError(
            path, f"{problem} Here, {found[0]}" if found else problem, error.line
        ) from None


def _layout(path: Path, encoding: str) -> Layout | None:
    if path.is_dir() or suffix(path) not in _TABLES:
        return None
    try:
        return read_layout(path, *_HEADERS, encoding=encoding)
    except MissingColumnsError:
        return None
    except InputError:
        if suffix(path) in (".json", ".txt"):  # another format's reader may do better
            return None
        raise


def _has_verdicts(layout: Layout) -> bool:
    return "verdict" in layout.names or "correct" in layout.names


def _holding_verdicts(rows: list[dict[str, str]]) -> Iterator[str]:
    words = {*VERDICTS, "incorrect", "too general"}
    for name in rows[0] if rows else ():
        filled = [cell.casefold() for cells in rows if (cell := cells.get(name))]
        if name not in ("mention", "text") and 2 * sum(c in words for c in filled) > len(filled):
            yield name


def _refuse_judged(path: Path, columns: Iterable[str], judged: Iterable[str] = ()) -> None:
    for name in (*filter(_JUDGING.search, columns), *judged):
        raise InputError(
            path,
            f"the column {name!r} suggests that these links were judged, and are not gold. Give "
            "verdicts as CSV, JSONL or xlsx, with the column verdict or correct, and link_id or "
            "id, or doc_id and start. Give gold links with the gold in concept, and without it.",
        )


def _table(
    snapshot: Snapshot, path: Path, layout: Layout, encoding: str
) -> list[tuple[int, dict[str, str], Placed]]:
    rows = [
        (
            line,
            {
                column_name(name, _COLUMNS): restore(path, cell).strip()
                for name, cell in row.items()
            },
        )
        for line, row, _ in rows_of(path, layout, encoding)
    ]
    if _has_verdicts(layout):
        rows = as_filled_in(path, rows)
    for name in (*_IDS, *_CONCEPTS):
        are_floats = floats.are_floats if name in _IDS else snapshot.takes_for_floats
        filled = [cells for _, cells in rows if cells.get(name)]
        if are_floats(cells[name] for cells in filled):
            for cells in filled:
                cells[name] = floats.as_whole(cells[name])
    about = places.with_padding(snapshot, [_about(path, line, cells) for line, cells in rows])
    return [(line, cells, row) for (line, cells), row in zip(rows, about, strict=True)]


def _about(path: Path, line: int, cells: dict[str, str]) -> Placed:
    try:
        start, end = (offset(cells[name]) if cells.get(name) else None for name in ("start", "end"))
    except ValueError as error:
        raise InputError(path, f"{error}.", line) from None
    # A sheet's ref keeps an id that a spreadsheet rewrites, as `007`.
    reference = reference_in(cells.get("ref", ""))
    return Placed(
        id=reference.link_id if reference else cells.get("link_id", cells.get("id", "")),
        doc_id=cells.get("doc_id", ""),
        start=start,
        end=end,
        location_start=AS_STORED,
        location=cells.get("location", "").lower(),
        mention=cells.get("mention", ""),
        label=cells.get("label", "").lower(),
        concept=cells.get("concept", ""),
    )


def _said(path: Path, line: int, cells: dict[str, str], about: Placed) -> Said | None:
    if cells.get("annotator", "").endswith(MODEL_SUFFIX):
        return None  # It would pass for a person's.
    try:
        verdict = read_verdict(cells.get("verdict") or cells.get("correct", ""))
        decision = verdict is not None and flag(cells.get("decision", ""), "decision")
    except EntauditError as error:
        raise InputError(path, f"{error}.", line) from None
    if verdict is None or (verdict == UNSURE and not decision):
        return None
    reference = reference_in(cells.get("ref", ""))
    return Said(
        about=about,
        verdict=verdict,
        replacement=cells.get("replacement") or cells.get("gold_concept", ""),
        decision=decision,
        time=cells.get("time", ""),
        context=reference.context if reference else "",
    )
