"""Which of the rows that only their concept tells apart a patch means."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import accumulate

from entaudit.corpus.identity import Identity
from entaudit.corpus.model import NIL
from entaudit.corpus.patch.patch_file import PatchRow
from entaudit.corpus.snapshot.occurrences import Occurrence, numbered
from entaudit.files.cells import same_cell

OTHER_RELEASE = "Is this another release of the corpus?"
_MOVED = (
    "is one of several rows that only a concept tells apart, and those have changed. "
    f"{OTHER_RELEASE} If they lie in several files, give all of them at once."
)
_IN_DOUBT = (
    "is one of several identical rows, and another has the replacement: the patch may have been "
    "applied already. If not, write it again with `entaudit fix`, or give this row the value {} "
    "in a column named occurrence."
)

Match = tuple[PatchRow, Occurrence]
Fault = tuple[PatchRow, str]


def match_rows(
    changes: Sequence[PatchRow], found: Mapping[str, list[Occurrence]], identity: Identity
) -> tuple[list[Match], list[Fault]]:
    faults: list[Fault] = []
    groups: dict[Occurrence, list[PatchRow]] = defaultdict(list)
    for change in changes:
        groups[found[change.link_id][0]].append(change)
    matches: list[Match] = []
    doubtful = []
    for group in groups.values():
        rows = found[group[0].link_id]
        if rows[0].has_id:
            matches += _one_link(group, rows, faults)
            continue
        fresh, made = _by_id(group, rows, identity), None
        if all(change.occurrence for change in group):
            fresh = _by_occurrence(group, rows, identity) or fresh
        else:
            made = _by_replacement(group, rows)
        if fresh and made and fresh != made:
            doubtful.append((group, rows, fresh, made))
        elif meant := fresh or made or _by_concept(group, rows, identity):
            matches += zip(group, meant, strict=True)
        elif len(rows) == 1 and difference(group[0], rows[0], identity):
            matches.append((group[0], rows[0]))  # to be refused in plainer words
        else:
            faults += [(change, _MOVED) for change in group]
    # Without occurrences, only the patch's other rows can tell whether it has been applied.
    applied = {r.concept == c.replacement for c, r in matches if c.concept != c.replacement}
    for group, rows, fresh, made in doubtful:
        concepts = {row.concept for row in fresh}
        if applied == {True}:
            matches += zip(group, made, strict=True)
        elif applied == {False} or sum(row.concept in concepts for row in rows) == len(fresh):
            matches += zip(group, fresh, strict=True)
        else:
            numbers = {row: number for number, row in enumerate(rows, 1)}
            faults += [
                (change, _IN_DOUBT.format(numbers[row]))
                for change, row in zip(group, fresh, strict=True)
            ]
    return matches, faults


def _one_link(
    changes: Sequence[PatchRow], rows: Sequence[Occurrence], faults: list[Fault]
) -> list[Match]:
    """Rows that share an id must share a concept, or the corpus could not be read again."""
    first, *others = changes
    for change in others:
        if change.replacement != first.replacement:
            problem = (
                f"repeats link {first.link_id!r}, which line {first.line} changes differently."
            )
            faults.append((change, f"{problem} Keep one of the rows."))
    links = [row for row in rows if row.link_id] or rows
    return [(first, row) for row in links] + [(change, links[0]) for change in others]


def difference(change: PatchRow, row: Occurrence, identity: Identity) -> str | None:
    """Ids are often row numbers, so a matching concept alone may be luck."""
    if not _has_either(row, change, identity):
        return f"no longer has the concept {change.concept!r}: it has {row.concept!r}"
    mention = " ".join(row.mention.split())
    if change.mention and not same_cell(" ".join(change.mention.split()), mention):
        return f"was the mention {change.mention!r}, but is {row.mention!r}"
    if change.doc_id and row.doc_id and not same_cell(change.doc_id, row.doc_id):
        return f"was in document {change.doc_id!r}, but is in {row.doc_id!r}"
    if None not in (change.start, row.start) and change.start != row.start:
        return f"started at {change.start}, but starts at {row.start}"
    return None


def has_replacement(row: Occurrence, change: PatchRow, identity: Identity) -> bool:
    """Whether a change has been made. One that only respells a concept must be there as written."""
    if row.concept == change.replacement:
        return True
    return _has_concept(row, change.replacement, identity) and not _has_concept(
        row, change.concept, identity
    )


def _has_either(row: Occurrence, change: PatchRow, identity: Identity) -> bool:
    return any(_has_concept(row, c, identity) for c in (change.concept, change.replacement))


def _has_concept(row: Occurrence, concept: str, identity: Identity) -> bool:
    return identity.same(row.concept, concept, row.label)


def _by_id(
    changes: Sequence[PatchRow], rows: Sequence[Occurrence], identity: Identity
) -> list[Occurrence] | None:
    """The rows that `changes` mean if none has been made yet, or None if that cannot be."""
    named, counts = {row.link_id: row for row in rows}, Counter(row.concept for row in rows)
    meant = []
    for change in changes:
        row = named.get(change.link_id)
        if not row or not _has_concept(row, change.concept, identity):
            return None
        if change.copies not in (None, counts[row.concept]):
            return None
        meant.append(row)
    return meant


def _by_occurrence(
    changes: Sequence[PatchRow], rows: Sequence[Occurrence], identity: Identity
) -> list[Occurrence] | None:
    """The rows that `changes` mean, whichever have been made, or None if the rows have moved."""
    counts, meant = Counter(row.concept for row in rows), []
    for change in changes:
        if not change.occurrence or not 0 < change.occurrence <= len(rows):
            return None
        meant.append(row := rows[change.occurrence - 1])
        if not _has_either(row, change, identity):
            return None
        counts[row.concept] -= 1
        counts[change.concept] += 1
    fit = all(change.copies in (None, counts[change.concept]) for change in changes)
    return meant if fit and len(set(meant)) == len(meant) else None


def _by_replacement(
    changes: Sequence[PatchRow], rows: Sequence[Occurrence]
) -> list[Occurrence] | None:
    """The rows that `changes` mean if all have been made, or None if that cannot be."""
    waiting: dict[str, dict[str, list[PatchRow]]] = defaultdict(lambda: defaultdict(list))
    for change in sorted(changes, key=lambda change: -numbered(change.link_id)[1]):
        waiting[change.replacement][change.concept].append(change)
    seen, meant = _numbered_before(changes, rows) if rows[0].placed else Counter[str](), {}
    for row in rows:
        was = row.concept
        for old, queue in waiting[row.concept].items():
            if queue and numbered(queue[-1].link_id)[1] == seen[old] + 1:
                meant[queue.pop()], was = row, old
                break
        seen[was] += 1
    return [meant[change] for change in changes] if len(meant) == len(changes) else None


def _numbered_before(changes: Sequence[PatchRow], rows: Sequence[Occurrence]) -> Counter[str]:
    """Links at one place share their numbers. How many went before each concept, unpatched?"""
    counts = Counter(row.concept for row in rows)
    counts.update(change.concept for change in changes)
    counts.subtract(change.replacement for change in changes)
    concepts = sorted(counts.keys() - {NIL})
    totals = accumulate((counts[concept] for concept in concepts), initial=0)
    return Counter(dict(zip(concepts, totals, strict=False)))


def _by_concept(
    changes: Sequence[PatchRow], rows: Sequence[Occurrence], identity: Identity
) -> list[Occurrence] | None:
    """Among links at one place, the only one with each old concept, or else its replacement.

    Their ids shift if the audit counted a marker such as NA among them, and the reader does not.
    """
    meant = [
        [row for row in rows if _has_concept(row, change.concept, identity)]
        or [row for row in rows if has_replacement(row, change, identity)]
        for change in changes
    ]
    single = {alike[0]: None for alike in meant if len(alike) == 1}
    return list(single) if rows[0].placed and len(single) == len(changes) else None
