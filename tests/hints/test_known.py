from itertools import pairwise

import pytest

from entaudit.corpus.snapshot.folder import build_snapshot
from entaudit.corpus.source import Source
from entaudit.errors import InputError
from entaudit.hints.known import read_known
from tests.helpers import audit_of, read_csv, simulated_links, truth

CORPUS = """id,doc_id,start,end,mention,concept
1,7,0,5,Colic,D000001
2,7,10,15,fever,D000002
3,7,26,30,gout,D000003
4,7,32,36,acne,D000004
5,7,38,42,rash,D000005
6,8,0,4,BRAF,673
"""
GOLD = """7|t|Colic and fever
7|a|In severe gout, acne, rash.
7\t0\t5\tColic\tDisease\tMESH:D000001
7\t10\t15\tfever\tDisease\tMESH:D000009
7\t19\t30\tsevere gout\tDisease\tMESH:D000008
7\t32\t36\tacne\tDisease\t-1
7\t38\t42\trash\tDisease\tD000005|D000006

8|t|BRAF
8|a|
8\t0\t4\tBRAF\tGene\tNCBI Gene:673
"""


def by_id(snapshot, path):
    verdicts, replacements, unmatched, _ = read_known(snapshot, path)
    ids = {link.position: link.link_id for link in snapshot.links(verdicts)}
    return (
        {ids[position]: verdict for position, verdict in verdicts.items()},
        {ids[position]: concept for position, concept in replacements.items()},
        unmatched,
    )


@pytest.mark.parametrize(
    "table",
    [
        "link_id,verdict\n1,correct\n2, Wrong\n3,unsure\n4,\n9,wrong",
        "Checked in May\n\nID;Correct\n1;TRUE\n2;FALSE\n3;NA\n9;yes",
        "id,correct\n1.0,1.0\n2.0,0.0\n3.0,\n9.0,1.0",
        "Doc ID,start,end,correct\n7,0,5,1\n7,10,15,0\n7,26,31,1",
        "id,doc_id,start,verdict\n2,7,0,correct\n1,7,10,wrong\n3,7,27,wrong",
        '{"id": 1, "correct": true}\n{"id": 2, "correct": false}\n{"id": 9, "correct": true}',
    ],
)
def test_plain_tables(frozen, saved, table):
    assert by_id(frozen(CORPUS), saved(table)) == ({"1": "correct", "2": "wrong"}, {}, 1)


def test_an_id_counts_only_if_nothing_contradicts_it(frozen, saved):
    table = """id,doc_id,start,mention,concept,verdict
1,7,,colic,MESH:D000001,too general
2,8,,,,wrong
3,,27,,,wrong
4,,,rash,,wrong
5,,,,D000006,wrong
"""
    assert by_id(frozen(CORPUS), saved(table)) == ({"1": "too_general"}, {}, 4)


def test_ids_that_agree_by_chance_do_not_count(frozen, saved):
    rows = simulated_links(200)
    shifted = [
        {"id": row["id"], "mention": after["mention"], "correct": after["correct"]}
        for row, after in pairwise(rows)
    ]
    assert any(a["mention"] == b["mention"] for a, b in zip(rows, shifted, strict=False))
    with pytest.raises(InputError, match="no row matches"):
        read_known(frozen(rows), saved(shifted))


def test_several_rows_about_a_link(frozen, saved):
    table = """link_id,verdict,replacement,decision,time
1,correct,,,
1,wrong,A,,
2,correct,,,
2,correct,,,
2,wrong,B,yes,
3,wrong,C,,
3,wrong,D,,
3,unsure,,,
4,correct,,,
4,unsure,,yes,
5,correct,,yes,2026-01-01T10:00:00.500000Z
5,wrong,E,yes,2026-01-01T10:00:00Z
6,correct,,yes,
6,wrong,,yes,
"""
    verdicts = {"2": "wrong", "3": "wrong", "5": "correct"}
    assert by_id(frozen(CORPUS), saved(table)) == (verdicts, {"2": "B"}, 0)


def test_two_links_on_one_span_need_telling_apart(frozen, saved):
    snapshot = frozen(CORPUS + "7,7,0,5,Colic,X\n8,7,10,15,fever,X\n")
    table = saved("doc_id,start,concept,correct\n7,0,,1\n7,10,X,0")
    assert by_id(snapshot, table) == ({"8": "wrong"}, {}, 1)


def test_gold_links(frozen, saved):
    verdicts = {"1": "correct", "2": "wrong", "6": "correct"}
    replacements = {"2": "MESH:D000009"}
    assert by_id(frozen(CORPUS), saved(GOLD, ".txt")) == (verdicts, replacements, 1)


@pytest.mark.parametrize(
    "table",
    [
        "id,concept\n1,MESH:D000001\n2,NIL\n9,X",
        "link_id,mention,concept\n1,Colic,D000001\n2,fever,-\n3,rash,X",
        "id,mention,concept\n1,Colic,D000001\n2,fever,\n3,rash,X",
    ],
)
def test_gold_by_id(frozen, saved, table):
    assert by_id(frozen(CORPUS), saved(table)) == ({"1": "correct"}, {}, 1)


def test_what_may_be_another_spelling_stays_unknown(frozen, saved):
    snapshot = frozen("id,mention,concept\n1,NY,New_York\n2,NY,New_York\n3,NY,New_York\n4,x,HP:1")
    gold = "id,concept\n1,new york\n2,http://dbpedia.org/resource/New_York\n3,York\n4,HP:01"
    assert by_id(snapshot, saved(gold))[0] == {"2": "correct", "3": "wrong"}


def test_gold_of_another_vocabulary_is_refused_but_all_errors_are_not(frozen, saved):
    rows = simulated_links(30)
    snapshot = frozen(rows)
    with pytest.raises(InputError, match="another vocabulary"):
        read_known(snapshot, saved([{"id": row["id"], "concept": "Q5"} for row in rows]))
    known = read_known(snapshot, saved([{"id": row["id"], "concept": "R:999"} for row in rows]))
    assert list(known.verdicts.values()) == ["wrong"] * 30


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("id,verdict\n1,correct\n2,corect", "line 3: unknown verdict 'corect'"),
        ("id,correct\n1,0.7", "unknown verdict '0.7'"),
        ("id,verdict\n1,unsure\n2,", "no row has"),
        ("id,verdict\n9,wrong", "no row matches"),
        ("doc_id,start,verdict\n7,x,wrong", "line 2: the offset"),
        ("id,mention,concept\n1,Colic,\n", "no row has"),
        ("item,rating\n1,good", "neither verdicts nor gold.*item, rating"),
        ("", "neither verdicts nor gold"),
        (CORPUS, "the corpus itself"),
        ("mention,concept,verdict\nColic,D000001,wrong", "'verdict' suggests"),
        ("id,mention,concept,is_correct\n1,Colic,D000001,0", "'is_correct' suggests"),
        ("id,concept,gold_concept\n1,D000001,X", "'gold_concept' suggests"),
        ("link_id,concept,replacement\n1,D000001,X", "'replacement' suggests"),
    ],
)
def test_bad_files(frozen, saved, table, message):
    with pytest.raises(InputError, match=message):
        read_known(frozen(CORPUS), saved(table))


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".xlsx"])
def test_an_export_of_another_audit(tmp_path, frozen, cli, suffix):
    rows, export = simulated_links(300), tmp_path / f"verdicts{suffix}"
    with audit_of(tmp_path, rows) as audit:
        moved, relinked, *kept = judged = audit.next_links(annotator="Ana")
        for link in judged:
            audit.judge(link.link_id, truth(link), "Ana")
    assert cli("export", tmp_path / "audit", "-o", export).code == 0
    changes = {
        moved.link_id: {"text": f"The {moved.mention} was elsewhere."},
        relinked.link_id: {"concept": "X:1"},
    }
    snapshot = frozen([row | changes.get(row["id"], {}) for row in rows])
    assert by_id(snapshot, export) == ({link.link_id: truth(link) for link in kept}, {}, 2)


def test_a_sheet_finds_its_links_under_other_ids(tmp_path, frozen, saved, cli):
    rows = simulated_links(300)
    audit_of(tmp_path, rows).close()
    assert cli("next", tmp_path / "audit", "-o", tmp_path / "sheet.csv").code == 0
    sheet = [row | {"verdict": "wrong"} for row in read_csv(tmp_path / "sheet.csv")]
    snapshot = frozen([row | {"id": "new" + row["id"]} for row in rows])
    assert by_id(snapshot, saved(sheet)) == ({"new" + r["link_id"]: "wrong" for r in sheet}, {}, 0)


@pytest.mark.parametrize(
    ("corpus", "gold"), [("dev.json", "dev_entities.csv"), ("dev_entities.csv", "dev.json")]
)
def test_offsets_from_the_abstract_meet_those_from_the_title(data, tmp_path, saved, corpus, gold):
    folder = data / "gutbrainie"
    old = "http://purl.obolibrary.org/obo/NCIT_C45247"
    snapshot = build_snapshot(Source(folder / corpus), tmp_path / "snapshot")
    changed = (folder / gold).read_text(encoding="utf-8").replace(old, "NCBITaxon:1")
    known = read_known(snapshot, saved(changed, (folder / gold).suffix))
    links = snapshot.links(range(snapshot.summary.links))
    expected = {link.position: "wrong" if link.concept == old else "correct" for link in links}
    assert "wrong" in expected.values()
    assert known.verdicts == expected
