"""A column of concepts that pandas wrote as floats is repaired on reading. ICD-9 codes are not."""

import json

import pandas as pd
import pytest

import entaudit
from entaudit.corpus.patch.apply import apply_patch
from entaudit.corpus.snapshot.folder import temporary_snapshot
from entaudit.corpus.source import Source
from entaudit.hints.spec import Hints
from entaudit.scoring.corpora import score_corpora
from tests.helpers import finish, read_csv, write_csv


def table(path, *concepts, first=0):
    rows = [
        {"doc_id": "d", "start": 10 * number, "mention": f"term{number}", "concept": concept}
        for number, concept in enumerate(concepts, first)
    ]
    return write_csv(path, rows)


def concepts_in(*paths, **options):
    with temporary_snapshot(Source(paths, **options)) as snapshot:
        return sorted(concept for concept, _ in snapshot.concepts())


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (["673.0", "", "7157.0"], ["673", "7157"]),
        (["673.0", "NA", "-1.0"], ["673"]),
        (["250.0", "401.9"], ["250.0", "401.9"]),
        (["250.0", "250"], ["250", "250.0"]),
        (["250.0", "V10"], ["250.0", "V10"]),
    ],
)
def test_only_a_whole_column_tells(tmp_path, written, read):
    assert concepts_in(table(tmp_path / "a.csv", *written)) == read


@pytest.mark.parametrize(("beside", "read"), [("7157", "250"), ("401.9", "250.0")])
def test_each_file_has_its_own_column_unless_the_corpus_has_decimals(tmp_path, beside, read):
    paths = table(tmp_path / "a.csv", "250.0", ""), table(tmp_path / "b.csv", beside, first=2)
    assert concepts_in(*paths) == [read, beside]


@pytest.mark.parametrize(("entries", "read"), [(["250"], "250"), (["250", "250.0"], "250.0")])
def test_an_entry_in_the_catalogue_keeps_the_column_as_written(tmp_path, entries, read):
    concepts = write_csv(tmp_path / "c.csv", [{"id": id_, "name": "diabetes"} for id_ in entries])
    assert concepts_in(table(tmp_path / "a.csv", "250.0"), concepts=[concepts]) == [read]


def test_floats_meet_whole_numbers_in_every_command(tmp_path):
    floats = table(tmp_path / "floats.csv", "673.0", "7157.0", "1.0", "")
    whole = table(tmp_path / "whole.csv", "NCBIGene:673", "7157", "2", "")
    assert score_corpora(whole, floats).correct == 2
    with entaudit.create_audit(tmp_path / "versus", floats, versus=whole) as audit:
        assert (audit.versus.shared, audit.versus.relinked) == (2, 1)
    with entaudit.create_audit(tmp_path / "known", whole, hints=Hints(known=floats)) as audit:
        assert (audit.hinted["known"], audit.hinted["known_correct"]) == (3, 2)
    with entaudit.create_audit(tmp_path / "after", floats, after=tmp_path / "known") as audit:
        assert (audit.release.unchanged, audit.release.relinked) == (2, 1)


def test_a_few_gold_codes_that_end_in_zero_are_no_floats(tmp_path):
    corpus = table(tmp_path / "a.csv", "250", "251.0", "401.9")
    hints = Hints(known=table(tmp_path / "gold.csv", "250.0", "251.0"))
    with entaudit.create_audit(tmp_path / "audit", corpus, hints=hints) as audit:
        verdicts = {link.concept: said.verdict for link, said in audit.verdicts()}
    assert verdicts == {"250": "wrong", "251.0": "correct"}


@pytest.mark.parametrize("suffix", [".csv", ".jsonl"])
def test_a_corrected_copy_is_still_a_column_of_floats(tmp_path, suffix):
    corpus, copy = tmp_path / f"a{suffix}", tmp_path / f"b{suffix}"
    frame = pd.DataFrame({"mention": ["BRAF", "p53", "it"], "concept": [672, 7157, None]})
    if suffix == ".csv":
        frame.to_csv(corpus, index=False)
    else:
        frame.to_json(corpus, orient="records", lines=True)
    with entaudit.create_audit(tmp_path / "audit", corpus) as audit:
        (wrong,) = (link for link in audit.next_links() if link.concept == "672")
        audit.judge(wrong.link_id, "wrong", "Ana", replacement="NCBIGene:673")
        audit.write_patch(tmp_path / "patch.csv")
    apply_patch(tmp_path / "patch.csv", corpus, copy)
    assert copy.read_text() == corpus.read_text().replace("672.0", "673.0")


def as_stored_before_version_4(tmp_path, corpus):
    """An audit that holds floats as written. A catalogue with such an entry brings that about."""
    concepts = write_csv(tmp_path / "c.csv", [{"id": "672.0", "name": "a gene"}])
    audit = entaudit.create_audit(tmp_path / "old", corpus, concepts=concepts)
    audit.close()
    (path,) = audit.folder.glob("*/snapshot.json")
    manifest = json.loads(path.read_text())
    del manifest["float_files"]
    path.write_text(json.dumps(manifest | {"version": 3}))
    return entaudit.Audit(audit.folder)


def test_an_audit_that_stored_floats_still_patches_and_precedes_its_corpus(tmp_path):
    corpus = tmp_path / "a.csv"
    corpus.write_text("mention,concept\nBRAF,672.0\np53,7157.0\nit,\n")
    with as_stored_before_version_4(tmp_path, corpus) as old:
        (wrong,) = (link for link in finish(old, lambda _: "correct") if link.concept == "672.0")
        old.judge(wrong.link_id, "wrong", "Ana", replacement="NCBIGene:673")
        old.write_patch(tmp_path / "patch.csv")
    assert apply_patch(tmp_path / "patch.csv", corpus, tmp_path / "b.csv").changed == 1
    assert read_csv(tmp_path / "b.csv")[0]["concept"] == "673"
    whole = tmp_path / "whole.csv"
    whole.write_text("mention,concept\nBRAF,673\np53,7157\n")
    with entaudit.create_audit(tmp_path / "new", whole, after=old.folder) as audit:
        assert (audit.release.unchanged, audit.release.relinked) == (1, 1)
