"""neleval's tables are read, and no other table without a header passes for a format."""

import json

import pytest

from entaudit.errors import EntauditError, InputError
from tests.corpus.corpora import highlighted, read, write
from tests.corpus.tool_corpora import jsonl, mentions

TEXT = "Ada met Bo in Rome"
GOLD = "d\t0\t2\tE0001\t1.0\tPER\nd\t8\t9\tNIL07\t1.0\tPER\nd\t14\t17\tE0002\t0.5\tGPE\n"


def test_neleval_is_scored_by_its_ids(tmp_path, cli):
    gold = write(tmp_path / "gold.tsv", GOLD)
    for ids, correct in (
        (GOLD, 2),
        (GOLD.replace("E0002", "E0009"), 1),
        (GOLD.replace("E0", "E9"), 0),
    ):
        result = json.loads(cli("score", gold, write(tmp_path / "p.tsv", ids), "--json").out)
        assert (result["gold"], result["correct"]) == (2, correct)


def test_neleval_takes_its_words_from_the_texts_and_its_end_is_inclusive(tmp_path, cli):
    path = write(tmp_path / "a.tsv", GOLD)
    texts = jsonl(tmp_path / "texts.jsonl", [{"doc_id": "d", "text": TEXT}])
    summary, links = read(path, documents=texts)
    assert sorted((k.mention, *highlighted(k), k.label, k.extra["score"]) for k in links) == [
        ("Ada", "Ada", "PER", "1.0"),
        ("Rome", "Rome", "GPE", "0.5"),
    ]
    assert summary.unlinked == 1
    assert "no words for 2 links" in cli("new", tmp_path / "audit", path).err
    other = write(tmp_path / "b.pubtator", f"d|t|{TEXT}\nd\t14\t18\tRome\tGPE\tE0002\n")
    assert json.loads(cli("score", path, other, "--json").out)["correct"] == 1


@pytest.mark.parametrize("offsets", [("0\t0", "4\t4"), ("0\t3", "8\t10")], ids=["tokens", "ends"])
def test_neleval_offsets_in_another_unit_are_refused(tmp_path, offsets):
    path = write(tmp_path / "a.tsv", "".join(f"d\t{o}\tE0001\t1\tPER\n" for o in offsets))
    texts = jsonl(tmp_path / "texts.jsonl", [{"doc_id": "d", "text": TEXT}])
    with pytest.raises(EntauditError, match=r"line 1: .* 2 of 2 spans do not mark whole words"):
        read(path, documents=texts)


def test_neleval_s_candidates_clusters_and_short_rows(tmp_path):
    rows = [
        "d\t0\t2\tAda_Byron\t0.2\tPER\tAda_(language)\t0.7\tMISC",
        'd\t8\t9\tNILbo\t1\t{"type": "PER", "reftype": "NAM"}',
        "d\t14\t17\tRoma\t",
        "d\t4\t6",
    ]
    path = write(tmp_path / "a", "\r\n".join(rows))
    assert [(m.concept, m.label, m.extra) for m in mentions(path, format="neleval")] == [
        ("Ada_(language)", "MISC", {"score": "0.7"}),
        ("NIL", "PER", {"reftype": "NAM", "score": "1", "cluster": "NILbo"}),
        ("Roma", "", {}),
        ("", "", {}),
    ]
    assert list(read(path, format="neleval")[0].ignored.values()) == [1]
    with pytest.raises(InputError, match=r"line 1: .* the score 'PER' is not a number"):
        mentions(write(path, "d\t0\t2\tE1\tPER\t1.0\n"), format="neleval")


ROWS = [
    {"word": word, "id": f"MESH:D00{n}", "title": word.title(), "code": f"S-10{n}"}
    | {"start": 10 * n, "end": 10 * n + len(word), "tag": "O" if n % 2 else "B-Disease"}
    for n, word in enumerate(["gout", "fever", "asthma", "flu", "anaemia", "acne"], 1)
]


@pytest.mark.parametrize(
    "layout",
    [
        "7 {start} {end} {word} {id} Disease",
        "7 {start} {end} {word} {title} Disease",
        "7 {start} {end} {word} {id} 0.{start}",
        "7 {start} {end} {word} Disease 0.{start}",
        "7 {start} {end} {word} 0.{start} Disease",
        "7 {start} {end} {word} 0.{start} {id}",
        "7 {start} {end} Disease {word} {id}",
        "7 {start} {end} {id} Disease {word}",
        "7 {start} {end} {id}",
        "7 Disease {word} {id} tagger",
        "7 Disease {start} {word} {id}",
        "{word} {start} {code}",
    ],
)
def test_a_table_in_another_order_is_asked_for_a_header(tmp_path, layout):
    lines = [layout.format(**row).replace(" ", "\t") + "\n" for row in ROWS]
    with pytest.raises(InputError, match="a table with no header"):
        read(write(tmp_path / "a.tsv", "".join(lines)))


@pytest.mark.parametrize("layout", ["doc7 {word} {tag}", "{start} {end} {word} {tag} {id}"])
def test_a_first_column_of_ids_is_not_read_as_tokens(tmp_path, layout):
    lines = [layout.format(**row).replace(" ", "\t") + "\n" for row in ROWS]
    with pytest.raises(InputError, match="the first column holds ids or offsets"):
        read(write(tmp_path / "a.tsv", "".join(lines)))
