"""An audit that finds no true mention has no recall, and stops to say so."""

import json

import pytest

import entaudit
from entaudit import JudgedMention, Settings
from tests.passages import write_jsonl


def output(folder, documents):
    """Each document is one sentence, with one link or two."""
    spans = [
        {"start": 0, "end": 4, "label": "Disease", "concept": "D:1"},
        {"start": 9, "end": 14, "label": "Disease", "concept": "D:2"},
    ]
    records = [
        {"id": f"d{number}", "text": "Gout and fever today.", "spans": spans[: 1 + number % 2]}
        for number in range(documents)
    ]
    return write_jsonl(folder / "output.jsonl", records)


def strike_out_everything(audit):
    while waiting := audit.next_passages():
        for passage in waiting:
            audit.judge(passage.passage_id, [], "Ana")


@pytest.mark.parametrize(
    ("documents", "target"), [(1, {}), (600, {}), (600, {"hours": 5}), (1, {"hours": 5})], ids=str
)
def test_with_every_mention_struck_out_recall_is_undefined(tmp_path, cli, documents, target):
    corpus, folder = output(tmp_path, documents), tmp_path / "a"
    with entaudit.create_audit(folder, corpus, Settings(**target), recall=True) as audit:
        strike_out_everything(audit)
    result = cli("status", folder, "--json", "--check")
    status = json.loads(result.out)
    assert (status["done"], status["target_met"], result.code) == (True, False, 4)
    assert status["judged"] <= 50
    assert [status[name] for name in ("estimate", "low", "high", "margin")] == [None] * 4
    assert (status["recall"]["estimate"], status["precision"]["estimate"]) == (None, 0)
    assert cli("status", folder).out.startswith("The recall is undefined")
    for name in ("r.md", "r.html"):
        assert cli("report", folder, "-o", tmp_path / name).code == 0
        assert "The recall is undefined" in (tmp_path / name).read_text(encoding="utf-8")

    cli("export", folder, "--gold", "-o", tmp_path / "g.jsonl")
    scored = cli("score", tmp_path / "g.jsonl", tmp_path / "g.predicted.jsonl")
    assert "Recall is undefined" in scored.out


def test_the_audit_goes_on_once_a_true_mention_is_marked(tmp_path):
    with entaudit.create_audit(tmp_path / "a", output(tmp_path, 600), recall=True) as audit:
        first = audit.next_passages()[0]
        strike_out_everything(audit)
        audit.judge(first.passage_id, [JudgedMention(((15, 20),), "Disease")], "Ana")
        assert (audit.status().done, audit.status().estimate) == (False, 0)


def test_a_sparse_corpus_is_not_given_up_on_while_its_links_are_unread(tmp_path):
    span = {"start": 0, "end": 4, "label": "Disease", "concept": "D:1"}
    records = [
        {
            "id": f"d{n}",
            "text": "Gout again." if n < 40 else "Well again.",
            "spans": [span][: n < 40],
        }
        for n in range(2000)
    ]
    corpus = write_jsonl(tmp_path / "output.jsonl", records)
    with entaudit.create_audit(tmp_path / "a", corpus, recall=True) as audit:
        for passage in audit.next_passages():
            audit.judge(passage.passage_id, [], "Ana")
        status = audit.status()
    assert (status.counted, status.done) == (30, False)
    assert status.answer.startswith("The recall is undefined so far")
