"""The records that leave an audit of passages: texts with their spans, as JSON or JSONL."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from entaudit.annotation.sampled_passages import SampledPassage
from entaudit.annotation.verdicts import ERRORS, Entry, JudgedMention, Verdict
from entaudit.audit.recall import doccano, label_studio
from entaudit.audit.recall.records import PassageRecords
from entaudit.corpus.context import CONTEXT_CHARACTERS
from entaudit.corpus.model import Span
from entaudit.errors import UsageError
from entaudit.files.table_writer import write_rows

EXTENSIONS = (".jsonl", ".json")


def check_extension(path: Path) -> None:
    if path.suffix.lower() not in EXTENSIONS:
        raise UsageError(
            f"{path.name}: passages have spans, which a sheet cannot hold. Name a .jsonl or .json "
            "file."
        )


def reference(records: PassageRecords) -> str:
    """A record's `ref`. Another output on the same texts has the same passage ids."""
    return f"c{records.summary.hash[:8]}"


def place_of(spans: Sequence[Span]) -> dict[str, Any]:
    pieces = [{"start": start, "end": end} for start, end in spans]
    return pieces[0] if len(pieces) == 1 else {"span": pieces}


def write_records(path: Path, records: Iterable[dict[str, Any]]) -> None:
    rows = list(records)
    write_rows(path, list(rows[0]) if rows else [], rows)


def tasks(
    records: PassageRecords,
    passages: Sequence[SampledPassage],
    *,
    extension: str,
    annotator: str | None,
    decision: bool,
    guidelines: str,
) -> list[dict[str, Any]]:
    """Records of passages to judge. Label Studio can load those for .json, and doccano the rest."""
    found: list[dict[str, Any]] = []
    for passage in passages:
        task = _task(records, passage, annotator, decision)
        if guidelines and not found:
            task["meta"]["guidelines"] = guidelines
        if extension == label_studio.EXTENSION:
            task |= label_studio.task_fields(task, passage, guidelines)
        else:
            task["label"] = doccano.labels(passage)
        found.append(task)
    return found


def _task(
    records: PassageRecords, passage: SampledPassage, annotator: str | None, decision: bool
) -> dict[str, Any]:
    """A passage to judge. Only the lead's decision comes with what annotators said."""
    spans = [_span(passage, mention) for mention in passage.mentions]
    for span, mention in zip(spans, passage.mentions, strict=True):
        if mention.concept:
            span["concept_name"] = records.catalogue.name(mention.concept, mention.label)
    text = passage.own_text(passage.mentions)
    end = passage.start + len(text)
    meta: dict[str, Any] = {
        "before": passage.text[max(passage.start - CONTEXT_CHARACTERS, 0) : passage.start],
        "after": passage.text[end : end + CONTEXT_CHARACTERS],
        "labels_in_scope": ", ".join(records.summary.labels),
    }
    if decision:
        meta["versions"] = {
            vote.annotator: [_span(passage, mention) for mention in vote.mentions or ()]
            for vote in records.log.votes(passage.position)
        }
    return {
        **_passage(records, passage, text, spans),
        "done": False,
        "annotator": annotator,
        "note": "",
        "decision": decision,
        "meta": meta,
    }


def answer(records: PassageRecords, passage: SampledPassage, entry: Entry) -> dict[str, Any]:
    """One person's version, with all that `import` needs to restore it."""
    mentions = entry.mentions or ()
    spans = [_span(passage, mention) | {"given": mention.given} for mention in mentions]
    return {
        **_passage(records, passage, passage.own_text(mentions), spans),
        **{"done": True, "annotator": entry.annotator, "note": entry.note},
        **{"decision": entry.decision, "seconds": entry.seconds},
        "time": entry.time.isoformat().replace("+00:00", "Z"),
    }


def _passage(
    records: PassageRecords, passage: SampledPassage, text: str, spans: list[dict[str, Any]]
) -> dict[str, Any]:
    place = {"document": passage.doc_id, "offset": passage.start, "ref": reference(records)}
    return {"passage_id": passage.passage_id, "text": text, "spans": spans, **place}


def _span(passage: SampledPassage, mention: JudgedMention) -> dict[str, Any]:
    span = place_of(mention.spans) | {"text": passage.quote(mention.spans), "label": mention.label}
    if concept := mention.replacement or (mention.verdict not in ERRORS and mention.concept):
        span["concept"] = concept
    if mention.verdict is not Verdict.CORRECT:
        span["verdict"] = str(mention.verdict)
    return span
