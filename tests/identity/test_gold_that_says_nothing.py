"""Gold of another vocabulary, or with no concept, gives no verdict."""

import json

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


def placed(*labelled):
    """One mention in each document, for each label and concept. None leaves its mention out."""
    return [
        {"doc_id": f"d{number}", "start": 2, "end": 6, "mention": "term"}
        | {"label": each[0], "concept": each[1]}
        for number, each in enumerate(labelled)
        if each
    ]


def with_texts(tmp_path, corpus, gold):
    texts = [{"doc_id": f"d{n}", "text": "A term."} for n in range(len(corpus) + len(gold))]
    texts = write_csv(tmp_path / "texts.csv", texts)
    return write_csv(tmp_path / "a.csv", corpus), write_csv(tmp_path / "gold.csv", gold), texts


MIXED = [
    (("Disease", "MESH:D000001"), ("Disease", "UMLS:C0000001")),
    (("Disease", "MESH:D000002"), ("Disease", "MESH:D000002")),
    (("Disease", "MESH:D000003"), ("Disease", "MESH:D000003|UMLS:C0000003")),
    (("Disease", "OMIM:100100"), ("Disease", "MESH:D000004")),  # wrong
    (("Gene", "NCBIGene:1"), ("Gene", "1")),
    (("Gene", "NCBIGene:2"), ("Gene", "3")),  # wrong
    (None, ("Disease", "UMLS:C0000002")),
    (None, ("Disease", "MESH:D000005")),  # missed
    (None, ("Species", "NCBITaxon:9606")),  # missed
]


def test_score_and_a_replay_of_recall_leave_out_the_same_gold(tmp_path, cli):
    corpus, gold, texts = with_texts(tmp_path, *(placed(*s) for s in zip(*MIXED, strict=True)))
    fields = json.loads(cli("score", gold, corpus, "--json").out)
    counts = [fields[name] for name in ("correct", "predicted", "gold", "uncompared")]
    assert counts == [3, 5, 7, 2]
    assert (fields["mentions"]["gold"], fields["gold_facts"]["unlinked"]) == (9, 0)
    told = "2 gold mentions of another vocabulary"
    assert told in " ".join(cli("score", gold, corpus).out.split())

    replay = ["simulate", corpus, "--documents", texts, "--recall", "--gold", gold, "--replays", 1]
    replay += ["--label", "Disease", "--label", "Gene"]
    fields = json.loads(cli(*replay, "--json").out)
    assert (fields["truth"], fields["uncompared"]) == (pytest.approx(3 / 6), 2)
    assert told in " ".join(cli(*replay).out.split())


def test_score_agrees_with_known_and_with_gold_that_has_no_concept(tmp_path):
    def scored(concept):
        gold = [row | {"concept": concept} for row in GOLD[:25]] + GOLD[25:]
        files = write_csv(tmp_path / "g.csv", gold), write_csv(tmp_path / "a.csv", ROWS)
        return gold, entaudit.score_corpora(*files)

    (gold, foreign), (_, blank) = scored("UMLS:C0000001"), scored("")
    assert (foreign.as_dict(), foreign.outcomes) == (blank.as_dict(), blank.outcomes)
    verdicts, uncompared = known_of(tmp_path, ROWS, gold)
    assert (foreign.predicted, foreign.uncompared) == (len(verdicts), uncompared) == (35, 25)
    assert foreign.correct == list(verdicts.values()).count("correct")


def test_gold_that_is_wholly_of_another_vocabulary_is_refused_alike(tmp_path):
    gold = write_csv(tmp_path / "g.csv", [row | {"concept": "UMLS:C0000001"} for row in GOLD])
    corpus = write_csv(tmp_path / "a.csv", ROWS)
    messages = set()
    for attempt in (
        lambda: entaudit.create_audit(tmp_path / "audit", corpus, hints=Hints(known=gold)),
        lambda: entaudit.score_corpora(gold, corpus),
        lambda: entaudit.simulate(corpus, recall=True, gold=gold, replays=1),
    ):
        with pytest.raises(entaudit.EntauditError, match="of another vocabulary") as error:
            attempt()
        messages.add(str(error.value))
    assert len(messages) == 1


@pytest.mark.parametrize("command", [["plan"], ["simulate", "--truth", "correct"]], ids=str)
def test_replays_tell_of_known_gold_that_says_nothing(tmp_path, cli, command):
    gold = [row | {"concept": "UMLS:C0000001"} for row in GOLD[:25]] + GOLD[25:]
    corpus = write_csv(tmp_path / "a.csv", simulated_links(60))
    command = [*command, corpus, "--known", write_csv(tmp_path / "gold.csv", gold)]
    command += ["--replays", 1, "--design", "spread", "--margin", 0.1]
    assert json.loads(cli(*command, "--json").out)["uncompared"] == 25
    assert "is of another vocabulary: 25." in " ".join(cli(*command).out.split())
