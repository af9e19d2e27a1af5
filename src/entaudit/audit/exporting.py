"""The rows that leave an audit: links to judge, and verdicts given."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from entaudit.annotation.verdicts import REASONS, Entry, Verdict
from entaudit.audit.records import Records
from entaudit.audit.tries import try_cells
from entaudit.concepts.evidence import described
from entaudit.corpus.context import context
from entaudit.corpus.model import Link
from entaudit.corpus.references import reference_to
from entaudit.files.notes_sheet import add_notes_sheet
from entaudit.files.table_writer import write_rows

LONGEST_TEXT = 100_000
"""A row holds a longer document only within `EXCERPT_REACH` characters of its mention."""
EXCERPT_REACH = 5_000
MOST_SYNONYMS, MOST_DEFINITIONS = 12, 2

# What to read comes first, then what to fill in, then what only `import` needs.
_TO_READ = ("link_id", "mention", "context", "concept", "concept_name", "definition")
_EVIDENCE = ("obsolete", "synonyms", "parents", "narrower", "better_matches")
_TO_FILL = ("verdict", "reason", "annotator", "note", "replacement")
_DETAILS = ("label", "stratum", "doc_id", "start", "end", "url", "decision", "ref")
_VERDICT_COLUMNS = (
    *("link_id", "verdict", "annotator", "seconds", "note", "replacement", "decision", "time"),
    *("mention", "label", "concept", "ref", "reason"),
)
_CHOICES = {"verdict": [str(verdict) for verdict in Verdict], "reason": REASONS}


def _link_cells(link: Link) -> dict[str, object]:
    return {
        "link_id": link.link_id,
        "mention": link.mention,
        "label": link.label,
        "concept": link.concept,
        "doc_id": link.doc_id,
        "start": link.spans[0][0] if link.spans else None,
        "end": link.spans[-1][1] if link.spans else None,
    }


def _evidence_cells(records: Records, link: Link) -> dict[str, str]:
    """What the page shows of the concept. A composite's parts are set apart by bars."""

    def named(pairs: Iterable[tuple[str, str]]) -> str:
        return "; ".join(f"{name} ({id_})" if name else id_ for id_, name in pairs)

    concepts = described(records.catalogue, link.mention, link.concept, link.label)
    other = records.alternatives(link)
    parts = {
        "concept_name": [c.name for c in concepts],
        "definition": ["\n".join(c.definitions[:MOST_DEFINITIONS]) for c in concepts],
        "synonyms": [
            "; ".join(c.synonyms[:MOST_SYNONYMS]) + "; …" * (len(c.synonyms) > MOST_SYNONYMS)
            for c in concepts
        ],
        "parents": [named(c.parents) for c in concepts],
        "obsolete": [
            f"{c.id} is obsolete" + f"; replaced by {named(c.replaced_by)}" * bool(c.replaced_by)
            for c in concepts
            if c.obsolete
        ],
        "url": [c.url or "" for c in concepts],
        "narrower": [named((c.id, c.name) for c in other.narrower) + "; …" * other.more_narrower],
        "better_matches": [named((c.id, c.name) for c in other.better)],
    }
    return {column: " | ".join(filter(None, cells)) for column, cells in parts.items()}


def write_links(
    path: Path,
    links: Sequence[Link],
    records: Records,
    annotator: str | None,
    decision: bool,
    rules: Sequence[str],
) -> None:
    """The `rules` are a workbook's second sheet, and elsewhere a cell of the first row."""
    corpus, suffix = records.corpus, path.suffix.lower()
    alike = {(link.mention, link.concept, link.label): link for link in links}
    evidence = {key: _evidence_cells(records, link) for key, link in alike.items()}

    def row(link: Link) -> dict[str, object]:
        text, start = link.text, 0
        if text and len(text) > LONGEST_TEXT:
            first, last = (link.spans[0][0], link.spans[-1][1]) if link.spans else (0, 0)
            start = max(first - EXCERPT_REACH, 0)
            text = text[start : min(last, first + LONGEST_TEXT) + EXCERPT_REACH]
        return {
            **_link_cells(link),
            "context": context(link),
            **evidence[link.mention, link.concept, link.label],
            "stratum": corpus.strata[link.stratum].name if link.stratum >= 0 else None,
            "annotator": annotator,
            "decision": "yes" if decision else None,
            "ref": str(reference_to(link, corpus.hash)),
            "text": text,
            "text_start": start,
            "guidelines": "\n\n".join(rules) if link is links[0] else None,
        }

    # A whole document would swamp a spreadsheet's row.
    text = ("text", "text_start") if suffix in (".json", ".jsonl") else ()
    workbook = suffix == ".xlsx"
    # Empty columns would only push the verdict out of sight.
    shown = [c for c in _EVIDENCE if not workbook or any(cells[c] for cells in evidence.values())]
    guidelines = ("guidelines",) if rules and not workbook else ()
    columns = (*_TO_READ, *shown, *_TO_FILL, *_DETAILS, *text, *guidelines)
    write_rows(path, columns, map(row, links), _CHOICES)
    if rules and workbook:
        add_notes_sheet(path, "guidelines", rules)


def write_verdicts(path: Path, verdicts: Sequence[tuple[Link, Entry]], records: Records) -> None:
    corpus = records.corpus
    tries = try_cells(records.question, corpus)
    rows = (
        {
            **_link_cells(link),
            "verdict": str(entry.verdict),
            "annotator": entry.annotator,
            "seconds": entry.seconds,
            "note": entry.note,
            "replacement": entry.replacement,
            "reason": entry.reason,
            "decision": "yes" if entry.decision else "",
            "time": entry.time.isoformat().replace("+00:00", "Z"),
            "ref": str(reference_to(link, corpus.hash)),
            **tries,
        }
        for link, entry in verdicts
    )
    write_rows(path, (*_VERDICT_COLUMNS, *tries), rows, _CHOICES)
