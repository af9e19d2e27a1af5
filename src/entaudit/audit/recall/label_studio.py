"""Passages as Label Studio's tasks, the labeling configuration for them, and its annotations.

The tags `text` and `label` are named as in its own template for named entities. A region's concept
is its `meta`, which stays with the region when that is moved or relabelled.
"""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from entaudit.annotation.sampled_passages import SampledPassage
from entaudit.annotation.verdicts import Verdict
from entaudit.audit.recall.highlights import NO_LABEL, highlights
from entaudit.corpus.formats._label_studio import is_storage_record, regions, task_of
from entaudit.errors import EntauditError

EXTENSION = ".json"
"""Label Studio reads no JSON Lines."""

_KEPT_IN_DATA = ("passage_id", "document", "offset", "ref", "annotator", "decision")


def configuration_path(tasks: Path) -> Path | None:
    """Where the labeling configuration goes, if Label Studio can read this file of tasks."""
    return tasks.with_suffix(".label-studio.xml") if tasks.suffix.lower() == EXTENSION else None


def configuration(labels: Sequence[str], linked: bool) -> str:
    """The labeling configuration, as XML. If the mentions are `linked`, it asks about concepts."""
    view = Element("View")
    choices = SubElement(view, "Labels", name="label", toName="text")
    for label in labels or [""]:
        SubElement(choices, "Label", value=label or NO_LABEL)
    _add_context(view, "before")
    SubElement(view, "Text", name="text", value="$text")
    _add_context(view, "after")
    if linked:
        SubElement(view, "Header", value="Concepts: click a mention if its concept is not right")
        SubElement(view, "Text", name="concepts", value="$concepts")
    per_region = {"toName": "text", "perRegion": "true"}
    verdicts = SubElement(view, "Choices", per_region, name="verdict", showInline="true")
    for verdict in Verdict if linked else [Verdict.UNSURE]:
        SubElement(verdicts, "Choice", value=verdict.replace("_", " "))
    if linked:
        hint = "The right concept's id, or NIL if none fits"
        limits = {"maxSubmissions": "1", "editable": "true"}
        SubElement(view, "TextArea", per_region | limits, name="replacement", placeholder=hint)
    _add_context(view, "notes")
    indent(view)
    return tostring(view, encoding="unicode") + "\n"


def _add_context(view: Element, name: str) -> None:
    faint = SubElement(view, "View", style="opacity: 0.6")
    SubElement(faint, "Text", name=name, value=f"${name}")


def task_fields(record: Mapping[str, Any], passage: SampledPassage, rules: str) -> dict[str, Any]:
    """The `data` and `predictions` that make a task of one of our records."""
    data = {
        "text": as_displayed(record["text"]),
        "before": record["meta"]["before"],
        "after": record["meta"]["after"],
        "concepts": "\n".join(map(_concept_line, record["spans"])),
        "notes": "\n\n".join(filter(None, [_versions(record["meta"].get("versions", {})), rules])),
        **{name: record[name] for name in _KEPT_IN_DATA},
    }
    results = []
    for mention in highlights(passage):
        ((start, end),) = mention.spans
        value = {"start": start, "end": end, "text": data["text"][start:end]}
        result = {
            "id": f"mention{mention.given}",
            "from_name": "label",
            "to_name": "text",
            "type": "labels",
            "value": value | {"labels": [mention.label]},
        }
        if mention.concept:
            result["meta"] = {"text": [mention.concept]}
        results.append(result)
    return {"data": data, "predictions": [{"model_version": "entaudit", "result": results}]}


def as_displayed(text: str) -> str:
    """The text with a space for each carriage return, which would shift the regions after it."""
    return text.replace("\r", " ")


def _concept_line(span: Mapping[str, Any]) -> str:
    words = " ".join(span["text"].split())
    concept, name = span.get("concept", "no concept"), span.get("concept_name")
    if name and name != concept:
        return f"{words} → {name} ({concept})"
    return f"{words} → {concept}"


def _versions(versions: Mapping[str, Sequence[Mapping[str, Any]]]) -> str:
    """What each annotator found, for the lead who is to decide."""
    lines = []
    for annotator, spans in versions.items():
        found = []
        for span in spans:
            facts = [span[name] for name in ("label", "concept", "verdict") if span.get(name)]
            found.append(f"{span['text']} ({', '.join(facts)})")
        lines.append(f"{annotator}: {'; '.join(found) or 'no mention'}")
    return "\n".join(lines)


def is_export(record: Mapping[str, Any]) -> bool:
    """Whether Label Studio wrote the record."""
    if "annotation_id" in record:
        raise EntauditError(
            "this is Label Studio's JSON-MIN, which leaves out concepts. Export as JSON instead"
        )
    is_task = "data" in record and ("annotations" in record or "passage_id" not in record)
    return is_task or is_storage_record(record)


def answers(line: int, exported: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """One of our records for each annotation that was submitted, or else one that is not done."""
    task = task_of(exported) if is_storage_record(exported) else exported
    submitted = [each for each in task.get("annotations", ()) if not each.get("was_cancelled")]
    for annotation in submitted:
        record = task["data"] | {"answer": "accept", "seconds": annotation.get("lead_time")}
        author = annotation.get("completed_by")
        if isinstance(author, dict) and author.get("email"):
            record["annotator"] = author["email"]
        elif len(submitted) > 1:
            record["annotator"] = f"annotator {author}"
        record["spans"] = [
            {
                "span": [{"start": start, "end": end} for start, end in spans],
                "text": mention,
                "label": fields["label"],
                "concept": fields.get("replacement") or fields.get("meta"),
                "verdict": fields.get("verdict"),
            }
            for _, (_, spans, mention, fields) in regions(line, annotation)
            if "label" in fields
        ]
        yield record
    if not submitted:
        yield task["data"] | {"answer": "ignore", "spans": task["data"].get("spans", [])}
