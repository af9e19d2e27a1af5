"""`score` gives no credit that was not earned, and no figure that rests on nothing."""

import json

import pytest

from entaudit.scoring.corpora import score_corpora
from tests.corpus.corpora import write

HEADER = "doc_id,start,end,mention,label,concept\n"


@pytest.fixture
def table(tmp_path):
    def written(name, first, second):
        """Two mentions, each given as its label and concept."""
        return write(tmp_path / name, f"{HEADER}1,0,3,flu,{first}\n1,8,12,zinc,{second}\n")

    return written


def test_unlike_labels_are_wrong_and_rename_is_suggested(table, cli):
    gold = table("gold.csv", "Disease,X:1", "Chemical,X:2")
    predicted = table("predicted.csv", "Virus,X:1", "Metal,X:2")
    fields = json.loads(cli("score", gold, predicted, "--json").out)
    assert (fields["f1"], fields["outcomes"]["wrong_label"]) == (0, 2)
    assert (fields["labels"]["Disease"]["recall"], fields["labels"]["Virus"]["precision"]) == (0, 0)
    assert "--rename Virus=Disease" in cli("score", gold, predicted).out
    assert score_corpora(gold, predicted, rename={"Virus": "Disease"}).f1 == 0.5


@pytest.mark.parametrize(
    ("ours", "theirs", "f1"),
    [
        ("cell_line", "CellLine", 1),
        ("Cell line", "CELL-LINE", 1),
        ("Gene", "GeneOrGeneProduct", 0.5),
        ("CD4+", "CD4-", 0.5),
    ],
)
def test_only_plain_spellings_of_a_label_agree(table, ours, theirs, f1):
    gold = table("gold.csv", f"{ours},X:1", "Chemical,X:2")
    predicted = table("predicted.csv", f"{theirs},X:1", "Chemical,X:2")
    assert score_corpora(gold, predicted).f1 == f1
    if f1 == 1:
        for spelling in (ours, theirs):
            kept = score_corpora(gold, predicted, labels=[spelling])
            assert (kept.correct, kept.predicted, kept.gold) == (1, 1, 1)


def test_two_spellings_on_one_side_stay_two_labels(table):
    gold = table("gold.csv", "cell_line,X:1", "CellLine,X:2")
    assert score_corpora(gold, table("predicted.csv", "CellLine,X:1", "CellLine,X:2")).f1 == 0.5


def test_a_label_that_no_side_has_is_named(table, cli):
    gold = table("gold.csv", "Disease,X:1", "Chemical,X:2")
    options = "--label", "Disease", "--label", "Chemcal", "--rename", "Drug=Chemical"
    words = " ".join(cli("score", gold, gold, *options).out.split())
    assert "did nothing for them: Drug, Chemcal." in words


def test_matches_on_part_of_a_list_of_ids_are_counted(table, cli):
    gold = table("gold.csv", "D,X:1", "D,X:2|X:3")
    predicted = table("predicted.csv", "D,X:5|X:6|X:1", "D,X:3|X:2")
    fields = json.loads(cli("score", gold, predicted, "--json").out)
    assert (fields["f1"], fields["partial_matches"]) == (1, 1)
    assert "1 matched only in part" in cli("score", gold, predicted).out
    assert "in part" not in cli("score", gold, gold).out


def test_an_undefined_figure_is_not_zero(table, tmp_path, cli):
    gold = table("gold.csv", "Disease,X:1", "Chemical,X:2")
    record = {"id": "1", "text": "flu and zinc", "spans": []}
    nothing = write(tmp_path / "nothing.jsonl", json.dumps(record))
    fields = json.loads(cli("score", gold, nothing, "--json").out)
    assert (fields["precision"], fields["recall"], fields["f1"]) == (None, 0, 0)
    assert fields["intervals"]["precision"] == {"low": None, "high": None}
    assert fields["labels"]["Disease"]["precision"] is None
    assert "Precision is undefined" in cli("score", gold, nothing).out
