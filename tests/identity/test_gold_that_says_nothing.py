"""Gold of another vocabulary, or with no concept, gives no verdict."""

import pytest

import entaudit
from entaudit.hints.spec import Hints
from tests.helpers import finish, simulated_links, write_csv

ROWS = [{k: v for k, v in row.items() if k != "correct"} for row in simulated_links(60)]
GOLD = [row | {"concept": "R" + row["concept"][1:]} for row in ROWS]


def known_of(tmp_path, corpus, gold):
    """The verdict of each link that has one, by id, and the count of gold that said nothing."""
    hints = Hints(known=write_csv(tmp_path / "gold.csv", gold))
    corpus = write_csv(tmp_path / "links.csv", corpus)
    with entaudit.create_audit(tmp_path / "audit", corpus, hints=hints) as audit:
        verdicts = {link.link_id: said.verdict for link, said in audit.verdicts()}
        return verdicts, audit.hinted["uncompared"]


def links(*labelled):
    return [
        {"id": number, "mention": f"term {number}", "label": label, "concept": concept}
        for number, (label, concept) in enumerate(labelled)
    ]


@pytest.mark.parametrize("concept", ["UMLS:C0000001", "R:99999|UMLS:C0000001", "", "NIL", "-1"])
def test_those_links_are_sampled_and_counted(tmp_path, cli, concept):
    gold = [row | {"concept": concept} for row in GOLD[:25]] + GOLD[25:]
    corpus, gold = write_csv(tmp_path / "a.csv", ROWS), write_csv(tmp_path / "gold.csv", gold)
    run = cli("new", tmp_path / "audit", corpus, "--known", gold, "--margin", 0.001)
    assert "has no concept or is of another vocabulary: 25." in " ".join(run.out.split())
    with entaudit.Audit(tmp_path / "audit") as audit:
        assert {link.link_id for link in finish(audit)} == {row["id"] for row in ROWS[:25]}
        right = sum(row["concept"].startswith("R") for row in ROWS)
        assert audit.status().estimate == pytest.approx(right / len(ROWS))


def test_a_vocabulary_counts_only_under_the_labels_that_have_it(tmp_path):
    corpus = links(("Disease", "MESH:D000001"), ("Chemical", "CHEBI:1"), ("Chemical", "CHEBI:2"))
    gold = links(("Disease", "D000002"), ("Chemical", "MESH:D000003"), ("Chemical", "CHEBI:3"))
    assert known_of(tmp_path, corpus, gold) == ({"0": "wrong", "2": "wrong"}, 1)


def test_bare_numbers_are_compared_once_one_of_them_agrees(tmp_path):
    corpus = links(("Gene", "NCBIGene:1"), ("Gene", "NCBIGene:2"), ("Disease", "MESH:D000001"))
    gold = links(("Gene", "1"), ("Gene", "3"), ("Disease", "22298006"))
    assert known_of(tmp_path, corpus, gold) == ({"0": "correct", "1": "wrong"}, 1)


def test_another_file_may_settle_what_one_cannot(tmp_path):
    files = [
        write_csv(tmp_path / "gold.csv", [GOLD[0] | {"concept": ""}, GOLD[1] | {"concept": "R:0"}]),
        write_csv(tmp_path / "verdicts.csv", [{"id": ROWS[0]["id"], "verdict": "correct"}]),
    ]
    corpus = write_csv(tmp_path / "a.csv", ROWS)
    with entaudit.create_audit(tmp_path / "audit", corpus, hints=Hints(known=files)) as audit:
        assert (audit.hinted["known"], audit.hinted["uncompared"]) == (2, 0)
