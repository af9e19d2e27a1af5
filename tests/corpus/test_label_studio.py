"""Label Studio's JSON, its JSON-MIN, and the records that it writes to target storage."""

import gzip
import json

import pytest

from entaudit.errors import InputError
from tests.corpus.corpora import highlighted, read, write
from tests.corpus.tool_corpora import documents, mentions

TEXT = "Flu eased on zinc."
FLU = {"start": 0, "end": 3, "text": "Flu"}
ZINC = {"start": 13, "end": 17, "text": "zinc"}


def label(place, name="Sign", region="a"):
    value = place | {"labels": [name]}
    return {"id": region, "from_name": "ner", "to_name": "text", "type": "labels", "value": value}


def typed(place, concept, region="a"):
    value = place | {"text": [concept]}
    return {"id": region, "from_name": "code", "type": "textarea", "value": value}


def task(results, text=TEXT):
    return {"id": 4, "data": {"text": text}, "annotations": [{"result": results}]}


def short(**controls):
    regions = [FLU | {"labels": ["Sign"]}, ZINC | {"labels": ["Drug"]}]
    return {"text": TEXT, "id": 4, "ner": regions, **controls, "annotator": 1, "annotation_id": 9}


def links(path, **columns):
    return [(m.mention, m.label, m.concept) for m in mentions(path, columns=columns)]


@pytest.mark.parametrize(
    "address",
    [
        "/data/upload/2/9f8e7d6c-ward-note.txt",
        "/data/local-files/?d=notes%2Fward-note.txt",
        "s3://bucket/notes/ward-note.txt",
        "https://example.org/ward-note.txt?signature=a/b",
    ],
)
@pytest.mark.parametrize("is_short", [False, True])
def test_a_path_is_never_taken_for_the_text(tmp_path, cli, address, is_short):
    place = {"start": 13, "end": 17}
    record = task([label(place), typed(place, "X:1")], address)
    if is_short:
        record = short(ner=[place | {"labels": ["X:1"]}]) | {"text": address}
    path = write(tmp_path / "a.json", [record])
    refused = cli("inspect", path)
    assert refused.code
    assert "holds the path" in refused.err
    assert "--documents" in refused.err
    write(tmp_path / "texts" / "ward-note.txt", TEXT)
    _, (link,) = read(path, documents=tmp_path / "texts")
    assert (link.mention, highlighted(link), link.concept) == ("zinc", ["zinc"], "X:1")


def test_stated_mentions_of_a_task_with_a_path_are_links_without_a_text(tmp_path, cli):
    path = write(tmp_path / "a.json", [task([label(FLU), typed(FLU, "X:1")], "upload/1/n.txt")])
    summary, (link,) = read(path)
    assert (link.mention, summary.without_text, summary.misaligned) == ("Flu", 1, 0)
    assert "hold a path, not their text. Give the texts with --doc" in cli("inspect", path).out
    table = write(tmp_path / "texts.jsonl", {"doc_id": "4", "text": TEXT})
    assert read(path, documents=table, columns={"doc_id": "id"})[1][0].text == TEXT


def test_a_text_may_be_nothing_but_a_web_address(tmp_path):
    url = "https://example.org/a"
    host = {"start": 8, "end": 19, "text": "example.org"}
    path = write(tmp_path / "a.json", [task([label(host)], url), task([], url) | {"id": 5}])
    assert [document.text for document in documents(path)] == [url, url]


def test_a_region_without_offsets_is_a_mention_or_is_counted(tmp_path):
    results = [label({"text": "zinc"}), typed({}, "X:1"), label({}, region="b")]
    summary, (link,) = read(write(tmp_path / "a.json", [task(results)]))
    assert (link.mention, link.label, link.concept) == ("zinc", "Sign", "X:1")
    assert summary.ignored == {"annotations that have neither offsets nor words": 1}


def test_an_answer_joins_its_region_by_id_and_one_without_a_region_is_named(tmp_path):
    results = [typed({}, "X:1"), label(FLU), label(ZINC, region="b"), typed({}, "X:2", "c")]
    summary, (link,) = read(write(tmp_path / "a.json", [task(results)]))
    assert (link.mention, link.concept, summary.unlinked) == ("Flu", "X:1", 1)
    assert "the field code (1). A control needs perRegion" in summary.unread_advice()


@pytest.mark.parametrize("ids", [["X:1", "X:2"], "X:1"])
def test_json_min_names_the_ids_that_it_does_not_place(tmp_path, cli, ids):
    path = write(tmp_path / "a.json", [short(code=ids)])
    said = cli("inspect", path).out
    assert "Not read, on unlinked mentions: the field code (2)" in said
    assert "full JSON" in said
    assert "full JSON" in cli("new", tmp_path / "audit", path).err


@pytest.mark.parametrize(
    "answer", [{"text": ["X:2"]}, {"taxonomy": [["Metals", "X:2"]]}, {"choices": ["X:2"]}]
)
def test_json_min_joins_an_answer_to_the_label_at_its_offsets(tmp_path, answer):
    path = write(tmp_path / "a.json", [short(code=[ZINC | answer])])
    assert links(path) == [("Flu", "Sign", ""), ("zinc", "Drug", "X:2")]


def test_json_min_with_only_a_taxonomy_and_with_answers_of_both_kinds(tmp_path):
    alone = {"text": TEXT, "code": [FLU | {"taxonomy": [["X:1"]]}], "annotation_id": 1}
    assert links(write(tmp_path / "a.json", [alone])) == [("Flu", "", "X:1")]
    mixed = short(code=["X:1", ZINC | {"text": ["X:2", "X:3"]}])
    summary, (link,) = read(write(tmp_path / "b.json", [mixed]))
    assert (link.mention, link.concept, list(summary.unread.values())) == ("zinc", "X:2|X:3", [1])


def test_a_json_min_task_that_nobody_annotated_is_not_a_text_without_mentions(tmp_path):
    waiting = {"text": "Gout.", "id": 5, "annotator": None, "annotation_id": None}
    summary, _ = read(write(tmp_path / "a.json", [short(), waiting]))
    assert (summary.documents, summary.ignored) == (1, {"tasks that have no annotations yet": 1})


def test_a_long_field_may_stand_before_the_text(tmp_path):
    path = tmp_path / "a.json.gz"
    path.write_bytes(gzip.compress(json.dumps([{"page": "x" * 200_000} | short()]).encode()))
    assert links(path) == [("Flu", "Sign", ""), ("zinc", "Drug", "")]


def test_one_storage_record_is_read_for_each_task_whatever_file_it_is_in(tmp_path):
    def store(number, task_id, user, results, **fields):
        who = {"id": user, "email": f"u{user}@example.org"}
        record = {"id": number, "result": results, "completed_by": who, **fields}
        write(tmp_path / str(number), record | {"task": {"id": task_id, "data": {"text": TEXT}}})

    both = [label(FLU), typed(FLU, "X:2"), label(ZINC, region="b"), typed(ZINC, "X:3", "b")]
    store(1, 7, 1, [label(FLU), typed(FLU, "X:1")])
    store(2, 7, 2, both)
    store(3, 8, 2, both, was_cancelled=True)
    store(4, 8, 1, [label(ZINC), typed(ZINC, "X:4")])
    summary, found = read(tmp_path)
    assert sorted((k.doc_id, k.concept) for k in found) == [
        ("7", "X:2"),
        ("7", "X:3"),
        ("8", "X:4"),
    ]
    assert sorted(summary.ignored.values()) == [1, 1]
    for name in "1", "U1@example.org":
        assert [concept for *_, concept in links(tmp_path, annotator=name)] == ["X:1", "X:4"]
    with pytest.raises(InputError, match="nothing is annotated by 'cy'"):
        links(tmp_path, annotator="cy")
