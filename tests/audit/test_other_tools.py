"""Passages for Label Studio and doccano, with each tool imitated. tests/tools runs the real one."""

import json
from xml.etree import ElementTree

import pytest

import entaudit
from entaudit import Verdict
from tests.helpers import read_jsonl
from tests.passages import write_jsonl
from tests.tools.output import MENTIONS, audit_of_output, place


@pytest.fixture
def links(tmp_path):
    with audit_of_output(tmp_path) as audit:
        yield audit


@pytest.fixture
def tags(tmp_path):
    with audit_of_output(tmp_path, concepts=False) as audit:
        yield audit


def written(audit, name):
    audit.write_next(path := audit.folder.parent / name, annotator="Ana")
    records = read_jsonl(path) if path.suffix == ".jsonl" else json.loads(path.read_bytes())
    return {record["document"]: record for record in records}


def imported(audit, records, **options):
    return audit.import_verdicts(
        write_jsonl(audit.folder.parent / "back.jsonl", records), **options
    )


def submitted(task):
    """Label Studio keeps a task's `data`, and starts an annotation from its prediction."""
    annotation = {"completed_by": 1, "result": task["predictions"][0]["result"]}
    return {"id": 1, "data": task["data"], "annotations": [annotation], "predictions": [1]}


def from_doccano(record):
    return {"id": 1, **record, "label": sorted(record["label"]), "Comments": []}


def verdicts(audit):
    return {passage.doc_id: entry.verdict for passage, entry in audit.verdicts()}


def as_0_2_0_wrote(record):
    later = ("label", "data", "predictions")
    return {name: value for name, value in record.items() if name not in later}


def test_label_studio_gets_every_mention_and_a_configuration_that_fits(links, tmp_path):
    tasks = written(links, "next.json").values()
    results = [(task["data"], r) for task in tasks for r in task["predictions"][0]["result"]]
    assert len(results) == len(MENTIONS)
    view = ElementTree.parse(tmp_path / "next.label-studio.xml")
    labels = [label.get("value") for label in view.iter("Label")]
    assert sorted(labels) == ["Disease", "Drug", "Sign & <symptom>"]
    for data, result in results:
        value = result["value"]
        assert data["text"][value["start"] : value["end"]] == value["text"]
        assert "\r" not in data["text"]
        assert value["labels"][0] in labels
        assert view.find(f"Labels[@name='{result['from_name']}']").get("toName") == "text"
        assert all(text.get("value")[1:] in data for text in view.iter("Text"))
    assert imported(links, map(submitted, tasks)).added == 4
    assert set(verdicts(links).values()) == {Verdict.CORRECT}


def test_a_configuration_that_someone_has_edited_is_not_replaced(links, tmp_path):
    (tmp_path / "next.label-studio.xml").write_text("<View>mine</View>")
    with pytest.raises(entaudit.InputError, match=r"next\.label-studio\.xml: this file exists"):
        links.write_next(tmp_path / "next.json")
    assert not (tmp_path / "next.json").exists()


def test_label_studio_s_storage_records_are_read_and_a_dragged_span_is_trimmed(links):
    task = submitted(written(links, "next.json")["astral"])
    (annotation,) = task.pop("annotations")
    start, end = place("astral", " aspirin")
    value = {"start": start, "end": end, "text": " aspirin", "labels": ["Drug"]}
    annotation["result"].append({"id": "x", "type": "labels", "value": value})
    assert imported(links, [annotation | {"task": task}]).added == 1
    ((_, entry),) = links.verdicts()
    assert [m.mention for m in entry.mentions if m.given is None] == ["aspirin"]


def test_mentions_without_a_label_are_shown_and_stay_without(tmp_path):
    spans = [{"start": 0, "end": 4, "concept": "D:1"}]
    corpus = write_jsonl(
        tmp_path / "a.jsonl", [{"id": "d", "text": "Gout is bad.", "spans": spans}]
    )
    with entaudit.create_audit(tmp_path / "audit", corpus, recall=True) as audit:
        assert written(audit, "next.jsonl")["d"]["label"] == [[0, 4, "(no label)"]]
        imported(audit, [submitted(written(audit, "next.json")["d"])])
        assert verdicts(audit) == {"d": Verdict.CORRECT}


def test_doccano_gets_its_own_list_in_utf_16_units(tags):
    records = written(tags, "next.jsonl")
    assert records["astral"]["label"][:2] == [[5, 10, "Disease"], [15, 31, "Disease"]]
    records["lines"]["label"].pop()
    assert imported(tags, map(from_doccano, records.values()), done=True).added == 4
    assert [name for name, verdict in verdicts(tags).items() if verdict != "correct"] == ["lines"]


def test_doccano_cannot_vouch_for_concepts_that_it_does_not_show(links):
    with pytest.raises(entaudit.InputError, match="suits only a tagger's audit"):
        imported(links, map(from_doccano, written(links, "next.jsonl").values()), done=True)


@pytest.mark.parametrize("edited", ["spans", "label"])
def test_whichever_list_was_edited_is_read(tags, edited):
    record = written(tags, "next.jsonl")["lines"] | {"done": True}
    record[edited].pop(0)
    imported(tags, [record])
    ((_, entry),) = tags.verdicts()
    assert [mention.mention for mention in entry.mentions] == ["dry\ncough"]
    record["label" if edited == "spans" else "spans"].pop()
    with pytest.raises(entaudit.InputError, match='both "spans" and "label"'):
        imported(tags, [record])


@pytest.mark.parametrize("tool", ["Label Studio", "doccano"])
def test_a_file_that_deletes_every_mention_is_questioned(tags, tool):
    """Neither tool shows the mentions of a file from 0.2.0."""
    records = map(as_0_2_0_wrote, written(tags, "next.jsonl").values())
    if tool == "doccano":
        unmarked = [from_doccano(record | {"label": []}) for record in records]
    else:
        unmarked = [{"data": record, "annotations": [{"result": []}]} for record in records]
    with pytest.raises(entaudit.InputError, match="deletes all 8 mentions"):
        imported(tags, unmarked, done=True)
    assert verdicts(tags) == {}
    assert imported(tags, unmarked, done=True, confirm_deletions=True).added == 4
    assert tags.status().precision.estimate == 0
    tags.export_verdicts(export := tags.folder.parent / "export.jsonl")
    assert tags.import_verdicts(export).unchanged == 4


def test_overlapping_mentions_that_doccano_dropped_are_questioned(tags):
    records = written(tags, "next.jsonl")
    del records["astral"]["label"][2], records["gap"]["label"][1]
    with pytest.raises(entaudit.InputError, match="allows overlapping spans"):
        imported(tags, map(from_doccano, records.values()), done=True)


def test_a_file_as_0_2_0_wrote_it_is_still_read(links):
    records = [as_0_2_0_wrote(record) for record in written(links, "next.json").values()]
    assert imported(links, records, done=True).added == 4
    assert set(verdicts(links).values()) == {Verdict.CORRECT}


def test_the_commands_name_the_configuration_and_the_way_to_confirm(tags, cli, tmp_path):
    said = cli("next", tags.folder, "-o", tmp_path / "next.json", "--annotator", "Ana").out
    assert "next.label-studio.xml" in said
    tasks = json.loads((tmp_path / "next.json").read_bytes())
    unmarked = [{"data": task["data"], "annotations": [{"result": []}]} for task in tasks]
    command = ("import", tags.folder, write_jsonl(tmp_path / "back.jsonl", unmarked))
    refused = cli(*command)
    assert (refused.code, "give --confirm-deletions" in refused.err) == (1, True)
    assert "4 new" in cli(*command, "--confirm-deletions").out
