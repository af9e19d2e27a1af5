"""In a recall audit, a link that is ruled wrong is wrong, whatever is named in its place."""

from dataclasses import replace

import pytest

import entaudit
from entaudit import Settings, Verdict
from entaudit.annotation.store import Store
from tests.helpers import read_jsonl
from tests.passages import write_jsonl

# A link, and what replaces it. None accepts it.
RULINGS = [("X:1", None), ("X:1|X:2", None), ("X:1|X:2", "X:1"), ("X:3", "X:3"), ("X:4", "NIL")]


def judged(tmp_path, as_released):
    """The status of an audit in which all is judged, and the files of its gold sample."""
    records = [
        {"id": f"d{n}", "text": "A term.", "spans": [{"start": 2, "end": 6, "concept": concept}]}
        for n, (concept, _) in enumerate(RULINGS)
    ]
    output, folder = write_jsonl(tmp_path / "output.jsonl", records), tmp_path / "audit"
    entaudit.create_audit(folder, output, Settings(), recall=True).close()
    if as_released:
        store = Store(folder)
        store.execute("DELETE FROM facts WHERE name = 'rejections'")
        store.close()
    with entaudit.RecallAudit(folder) as audit:
        for passage in audit.next_passages(batch=True):
            (mention,), (_, named) = passage.mentions, RULINGS[int(passage.doc_id[1:])]
            if named:
                mention = replace(mention, verdict=Verdict.WRONG, replacement=named)
            audit.judge(passage.passage_id, [mention], "Ana")
        return audit.status(), audit.export_gold(tmp_path / "gold.jsonl")


def test_it_is_a_false_positive_in_the_status_and_in_the_score(tmp_path):
    status, sample = judged(tmp_path, as_released=False)
    score = entaudit.score_corpora(sample.gold, sample.predicted)
    assert (score.correct, score.predicted, score.gold) == (2, 5, 4)
    assert (status.precision.estimate, status.recall.estimate) == pytest.approx((2 / 5, 2 / 4))
    assert (score.concepts.correct, score.mentions.correct, status.caveat) == (2, 5, None)


def test_where_no_concept_fits_another_output_s_link_is_wrong_too(tmp_path):
    _, sample = judged(tmp_path, as_released=False)
    records = [
        {"doc_id": r["doc_id"], "text": r["text"], "spans": [r["spans"][0] | {"concept": "X:1"}]}
        for r in read_jsonl(tmp_path / "gold.predicted.jsonl")
    ]
    score = entaudit.score_corpora(sample.gold, write_jsonl(tmp_path / "other.jsonl", records))
    assert (score.correct, score.predicted, score.gold) == (3, 5, 4)


def test_an_audit_of_an_earlier_release_keeps_its_figures_and_says_so(tmp_path):
    status, sample = judged(tmp_path, as_released=True)
    assert (status.precision.estimate, status.recall.estimate) == (1, 1)
    assert "flatter the corpus on 3 links" in status.caveat
    assert entaudit.score_corpora(sample.gold, sample.predicted).f1 == 1
