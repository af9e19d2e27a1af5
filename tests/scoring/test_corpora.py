import json
import random

import pytest

from entaudit import EntauditError, Source, ner
from entaudit.corpus.passages.writing import write_passages
from entaudit.corpus.snapshot.folder import build_snapshot
from entaudit.scoring.corpora import score_corpora
from entaudit.scoring.counts import Counts
from entaudit.scoring.gold import gold_in_passages
from entaudit.scoring.matcher import count_pairs, match
from tests.corpus.corpora import write

TEXT = "Flu and gout. Then cold."
FLU, GOUT, COLD = "0\t3\tFlu", "8\t12\tgout", "19\t23\tcold"


@pytest.fixture
def pubtator(tmp_path):
    def written(name, text=TEXT, **documents):
        lines = [
            line
            for doc, mentions in documents.items()
            for line in (
                f"{doc}|t|{text}".replace(". ", f".\n{doc}|a|"),
                *(f"{doc}\t{mention}" for mention in mentions),
            )
        ]
        return write(tmp_path / name, "\n".join(lines) + "\n")

    return written


@pytest.mark.parametrize(
    ("name", "precision", "recall"),
    [
        ("tmvar3_gene_pubtator", 0.902, 0.821),
        ("tmvar3_gene_hunflair2", 0.744, 0.789),
        ("tmvar3_gene_bern2", 0.402, 0.481),
        ("bc5cdr_disease_taggerone", 0.804, 0.775),
    ],
)
def test_real_linkers_whole_and_by_passage(data, tmp_path, name, precision, recall):
    gold, predicted = (data / f"linkers/{n}.txt" for n in (name.rpartition("_")[0] + "_gold", name))
    score = score_corpora(gold, predicted)
    assert (score.precision, score.recall) == pytest.approx((precision, recall), abs=0.001)
    if "bc5cdr" in name:
        passages = write_passages(build_snapshot(Source(predicted), tmp_path))
        truth = gold_in_passages(passages, gold).mentions
        every = passages.get(range(len(passages)))
        pairs = [pair for p in every for pair in match(truth.get(p.position, ()), p.mentions)]
        assert count_pairs(pairs).end_to_end == Counts(score.correct, score.predicted, score.gold)


def test_conll_agrees_with_ner_score(tmp_path):
    rng, tags = random.Random(1), ["O", "O", "O", "B-PER", "I-PER", "B-LOC", "I-LOC"]
    gold = [[(f"w{rng.randrange(2)}", rng.choice(tags)) for _ in range(5)] for _ in range(200)]
    guess = [[(w, rng.choice(tags) if rng.random() < 0.2 else t) for w, t in s] for s in gold]
    paths = [
        write(tmp_path / name, start + "\n\n".join("\n".join(map(" ".join, s)) for s in sentences))
        for name, start, sentences in (("gold", "-DOCSTART- O\n\n", gold), ("guess", "", guess))
    ]
    ours, theirs = score_corpora(*paths), ner.score_files(*paths)
    assert ours.as_dict() == theirs.as_dict()
    assert ours.intervals()["f1"] == theirs.interval()
    for label, counts in theirs.types.items():
        assert ours.labels[label].as_dict() == pytest.approx(counts.as_dict())


def test_documents_that_one_side_lacks(pubtator, tmp_path, cli):
    flu = [f"{FLU}\tD\t1"]
    gold, predicted = pubtator("gold", a=flu, b=flu), pubtator("predicted", a=flu * 2, c=flu)
    fields = json.loads(cli("score", gold, predicted, "--json").out)
    assert (fields["precision"], fields["recall"], fields["f1"], fields["documents"]) == (1,) * 4
    assert fields["only_gold"] == {"documents": 1, "scored": False, "examples": ["b"]}
    text = cli("score", gold, predicted, "--all-documents").out
    for expected in ("F1 0.5000", "lacks (b). Scored", "lacks (c). Scored", "1 duplicate mention"):
        assert expected in text
    table = write(tmp_path / "t.csv", "doc_id,start,mention,concept\na,0,Flu,1.0\n")
    score = score_corpora(gold, table)
    assert (score.precision, score.recall, score.only_gold.scored) == (1, 0.5, True)
    assert score_corpora(table, gold, all_documents=False).f1 == 1


def test_labels(pubtator):
    gold = pubtator("gold", a=[f"{FLU}\tVirus\t1", f"{GOUT}\tIllness\t2", f"{COLD}\tVirus\t3"])
    guess = pubtator("guess", a=[f"{FLU}\tvirus\t1", f"{GOUT}\tDisease\t2", f"{COLD}\tDisease\t3"])
    score = score_corpora(gold, guess)
    assert (score.correct, score.labels_compared, score.concepts.correct) == (1, "all", 3)
    assert (score.labels["Illness"].recall, score.labels["Disease"].precision) == (0, 0)
    assert score.likely_rename == ("Disease", "Illness")
    assert score_corpora(gold, guess, ignore_labels=True).f1 == 1
    renamed = score_corpora(gold, guess, rename={"disease": "Illness"}, labels=["illness"])
    assert (renamed.correct, renamed.predicted, renamed.gold) == (1, 2, 1)
    tagger = score_corpora(gold, pubtator("tagger", a=[f"{FLU}\tVirus", f"{GOUT}\tDisease"]))
    assert (tagger.correct, tagger.predicted, tagger.gold, tagger.concepts) == (1, 2, 3, None)


def test_the_paired_test_matches_the_sign_test(pubtator, cli):
    gold = pubtator("gold", **{doc: [f"{FLU}\tD\t1"] for doc in "abcde"})
    other = pubtator("other", **{doc: [f"{FLU}\tD\t{1 + (doc > 'a')}"] for doc in "abcde"})
    against = json.loads(cli("score", gold, gold, "--against", other, "--json").out)["against"]
    assert (against["f1"], against["difference"]) == pytest.approx((0.2, 0.8))
    assert against["p_value"] == pytest.approx(2 / 2**4, abs=0.01)


def test_offsets_into_an_abstract_or_a_sentence_meet_those_into_the_document(tmp_path):
    gold = write(tmp_path / "gold", f"1|t|Flu\n1|a|No. Flu\n1\t{FLU}\tD\tA\n1\t8\t11\tFlu\tD\tB\n")
    header = "pmid|start_idx|end_idx|location|text_span|label|uri\n"
    entities = write(tmp_path / "e.csv", header + "1|0|2|title|Flu|D|A\n1|4|6|abstract|Flu|D|B\n")
    assert score_corpora(entities, gold).f1 == 1
    rows = write(tmp_path / "r.csv", "doc_id,start,mention,concept,text\n1,4,Flu,B,No. Flu\n")
    assert score_corpora(gold, rows).as_dict() == Counts(1, 1, 2).as_dict()


def test_refusals(pubtator, tmp_path):
    gold = pubtator("gold", a=[f"{FLU}\tD\t1"])
    for other, message in (
        (pubtator("1", "Flu or gout.", a=[]), "different texts.*character 4 of document a"),
        (pubtator("2", b=[]), "no document in common"),
        (write(tmp_path / "3.csv", "doc_id,mention,concept\na,Flu,1\n"), "without offsets"),
    ):
        with pytest.raises(EntauditError, match=message):
            score_corpora(gold, other)


def test_gold_by_passage(pubtator, tmp_path):
    corpus = pubtator("corpus", a=[f"{FLU}\tD\t1"], b=[])
    passages = write_passages(build_snapshot(Source(corpus), tmp_path / "s"))
    crossing = "8\t18\tgout. Then\td\t2"
    gold = pubtator("gold", a=[crossing, f"{FLU}\tOther\t1"], b=[f"{COLD}\tD\t3"] * 2)
    found = gold_in_passages(passages, gold).mentions
    assert {at: [m.mention for m in found[at]] for at in found} == {0: ["gout. Then"], 3: ["cold"]}
    for other, message in (
        (pubtator("1", a=[crossing]), "the corpus has 1 document that .* lacks, such as b"),
        (pubtator("2", a=[crossing], b=[], c=[]), "1 document that the corpus lacks"),
        (pubtator("3", "Flu.", a=[], b=[]), "different texts for 2 documents"),
        (write(tmp_path / "4.csv", "doc_id,start,mention,concept\na,1,Flu,1\n"), "do not point"),
    ):
        with pytest.raises(EntauditError, match=message):
            gold_in_passages(passages, other)
