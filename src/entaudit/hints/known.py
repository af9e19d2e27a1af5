"""Verdicts that one already has, matched to a corpus's links.

A link that stays unknown only costs time, but a mistaken verdict spoils the estimate. So whatever
is in doubt stays unknown.
"""

import operator
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from entaudit.corpus.identity import BY_SPELLING, Identity, Likeness
from entaudit.corpus.markers import composite, is_marker
from entaudit.corpus.model import NIL
from entaudit.corpus.other_vocabularies import (
    GoldOnLink,
    OutputVocabularies,
    refuse_other_vocabulary,
)
from entaudit.corpus.references import context_digest
from entaudit.corpus.snapshot.folder import Snapshot
from entaudit.corpus.snapshot.normalisation import refuse_mixed_rows
from entaudit.corpus.snapshot.places import Placed
from entaudit.corpus.source import PathLike
from entaudit.corpus.verdict_words import CORRECT, UNSURE, WRONG
from entaudit.errors import InputError
from entaudit.files.cells import same_cell
from entaudit.hints.known_rows import Said, read_rows
from entaudit.hints.matching import Places
from entaudit.progress import Progress, silent

_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+Z")


class Known(NamedTuple):
    verdicts: dict[int, str]
    """By position: `correct`, `wrong` or `too_general`."""
    replacements: dict[int, str]
    """The right concept of an incorrect link, or `NIL`, where the file gives it."""
    unmatched: int
    """The rows that match no link."""
    uncompared: frozenset[int] = frozenset()
    """The links that stay unknown since their gold has no concept, or is of another vocabulary."""


def read_known(
    snapshot: Snapshot,
    path: PathLike,
    encoding: str = "utf-8",
    progress: Progress = silent,
    identity: Identity = BY_SPELLING,
) -> Known:
    """The verdicts that a file of verdicts, or of gold links, gives a corpus's links."""
    path = Path(path)
    rows = read_rows(snapshot, path, encoding, progress)
    said, gold, identity = rows.verdicts, rows.gold, identity.knowing(rows.statements)
    if not said and not any(row.concept for row in gold):
        raise InputError(
            path, "no row has a gold concept, or a person's verdict other than unsure."
        )
    progress("Matching what is known", 0, None)
    if said:
        known = _by_verdicts(snapshot, said, Places(rows.links), identity, path)
    else:
        known = _by_gold(snapshot, gold, Places(rows.links), identity, path, rows.tabular)
    if known.unmatched == len(said or gold):
        raise InputError(
            path,
            "no row matches a link of the corpus. A row needs a link's id, or its document and "
            f"offsets, and no other mention{' or concept' if said else ''} than the link's.",
        )
    return known


def merged(files: Sequence[Known], identity: Identity = BY_SPELLING) -> Known:
    """As within one file, a link stays unknown if its verdicts differ."""
    verdicts = _agreed([known.verdicts for known in files], operator.eq)
    named = _agreed([known.replacements for known in files], identity.same)
    replacements = {position: named[position] for position in verdicts if position in named}
    return Known(
        verdicts=verdicts,
        replacements=replacements,
        unmatched=sum(known.unmatched for known in files),
        uncompared=frozenset(p for known in files for p in known.uncompared if p not in verdicts),
    )


def _agreed(sources: Sequence[dict[int, str]], same: Callable[[str, str], bool]) -> dict[int, str]:
    last = {position: value for source in sources for position, value in source.items()}
    differing = {p for source in sources for p in source if not same(source[p], last[p])}
    return {position: last[position] for position in sorted(last.keys() - differing)}


def _matches(
    snapshot: Snapshot, rows: Sequence[Placed], index: Places, path: Path
) -> list[list[Placed]]:
    """For each row, the links at its place or else with its id."""
    share_ids = index.share_ids(rows)
    found = [index.at(row) or (index.with_id(row) if share_ids else []) for row in rows]
    unmatched = [row for row, links in zip(rows, found, strict=True) if not links]
    refuse_mixed_rows(snapshot, unmatched, f"{path} and the corpus")
    return found


def _by_verdicts(
    snapshot: Snapshot, rows: Sequence[Said], index: Places, identity: Identity, path: Path
) -> Known:
    found = _matches(snapshot, [row.about for row in rows], index, path)
    pairs = [
        (row, _meant(row.about, links, identity)) for row, links in zip(rows, found, strict=True)
    ]
    contexts = _contexts(snapshot, {p for row, meant in pairs if row.context for p in meant})
    by_link: dict[int, list[Said]] = defaultdict(list)
    unmatched = 0
    for row, meant in pairs:
        meant = [p for p in meant if not row.context or contexts.get(p) in (row.context, None)]
        unmatched += not meant
        for position in meant:
            by_link[position].append(row)
    verdicts, replacements = {}, {}
    for position, standing in sorted(by_link.items()):
        standing = _decisions(standing) or standing
        verdict, *others = {row.verdict for row in standing}
        if others or verdict == UNSURE:
            continue
        verdicts[position] = verdict
        given = sorted({row.replacement for row in standing} - {""})
        if len(identity.grouped(given)) == 1 and verdict != CORRECT:
            replacements[position] = NIL if is_marker(given[0]) else given[0]
    return Known(verdicts, replacements, unmatched)


def _meant(row: Placed, links: Sequence[Placed], identity: Identity) -> list[int]:
    """The positions that a verdict is about: one link, or a link and its duplicates."""
    if row.concept:
        links = [
            link
            for link in links
            if identity.same(link.concept, row.concept, link.label)
            or _is_altered(row.concept, link.concept)
        ]
    links = [link for link in links if link.id == row.id] or links
    links = [link for link in links if link.label == row.label] or links
    distinct = {link.trimmed()._replace(id="", concept="", position=0) for link in links}
    if len(distinct) != 1 or len(identity.grouped(link.concept for link in links)) != 1:
        return []
    return [link.position for link in links]


def _is_altered(cell: str, concept: str) -> bool:
    """Whether a spreadsheet may have made this cell of the concept. `250` is not `250.0`."""
    return "." not in cell + concept and same_cell(cell, concept)


def _contexts(snapshot: Snapshot, positions: Iterable[int]) -> dict[int, str]:
    """The digests that a `ref` would have here, for the links that have a text."""
    return {link.position: context_digest(link) for link in snapshot.links(positions) if link.text}


def _decisions(rows: Iterable[Said]) -> list[Said]:
    """The lead's rows, or the last of them if they are dated as in an export."""
    decisions = [row for row in rows if row.decision]
    if not all(_ISO_TIME.fullmatch(row.time) for row in decisions):
        return decisions
    last = max((row.time[:-1] for row in decisions), default="")
    return [row for row in decisions if row.time[:-1] == last]


def _by_gold(
    snapshot: Snapshot,
    rows: Sequence[Placed],
    index: Places,
    identity: Identity,
    path: Path,
    tabular: bool,
) -> Known:
    gold: dict[Placed, list[Placed]] = defaultdict(list)
    unmatched = 0
    for row, links in zip(rows, _matches(snapshot, rows, index, path), strict=True):
        # One span may be in a title and in an abstract, or in two sentences of a document.
        if len({(link.location_start, link.text) for link in links}) != 1:
            unmatched += 1
            continue
        for link in links:
            gold[link].append(row)
    # A list of errors repeats the corpus's concepts too, and would count as all correct.
    repeats = (any(row.concept == link.concept for row in there) for link, there in gold.items())
    if tabular and gold and all(repeats):
        raise InputError(
            path,
            "every row repeats the corpus's own concept, so this may be gold or a list of errors. "
            "Add a column verdict that says correct or wrong.",
        )
    pairs, verdicts, unlinked = {}, {}, []
    for link, there in gold.items():
        concepts = sorted({row.concept for row in there} - {""})
        if not concepts:
            unlinked.append(link.position)
            continue
        label, whole = there[0].label or link.label, composite(concepts)
        found = {
            identity.compare(link.concept, c, link.label, label): c for c in (whole, *concepts)
        }
        pairs[link.position] = GoldOnLink(
            concept=link.concept,
            gold=found.get(Likeness.SAME, whole),
            label=link.label,
            gold_label=label,
        )
        if Likeness.SAME in found:
            verdicts[link.position] = CORRECT
        elif found.keys() == {Likeness.DIFFERENT}:
            verdicts[link.position] = WRONG
    vocabularies = OutputVocabularies(set(pairs.values()), snapshot.concept_shapes, identity)
    foreign = {p: pair.gold for p, pair in pairs.items() if pair in vocabularies.uncompared}
    verdicts = {p: verdicts[p] for p in sorted(verdicts.keys() - foreign.keys())}
    if foreign and not verdicts:
        refuse_other_vocabulary(path, len(foreign), example=min(foreign.values()))
    return Known(
        verdicts=verdicts,
        replacements={p: pairs[p].gold for p, verdict in verdicts.items() if verdict == WRONG},
        unmatched=unmatched,
        uncompared=frozenset([*unlinked, *foreign]),
    )
