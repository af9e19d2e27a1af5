"""`ner tag` keeps the comments and the ids of its input's sentences."""

from pathlib import Path

import pytest

from entaudit.ner import load_tagger, read_sentences
from entaudit.ner.tagging import tag_file
from tests.helpers import read_csv, read_jsonl

STORED = Path(__file__).parent / "stored"
COLUMNS = (
    "# global.columns = ID FORM NER\n# newdoc id = d1\n\n# sent_id = a-1\n# text = Ann ran\n"
    "1\tAnn\tB-PER\n2\tran\tO\n\n1\tSo\tO\n2\t#\tO\n\n# sent_id = a-3\n1\tRome\tB-LOC\n2\tfell\tO\n"
)


@pytest.fixture(scope="module")
def tagger():
    pytest.importorskip("torch")
    return load_tagger(STORED / "blstm-crf", device="cpu")


def without_tags(path):
    return [line.partition("\t")[0] for line in path.read_text().splitlines()]


def test_comments_stay_above_their_sentences(tagger, write, tmp_path):
    tag_file(tagger, write("in.txt", COLUMNS), tmp_path / "out.txt")
    assert without_tags(tmp_path / "out.txt") == [
        *("# newdoc id = d1", "# sent_id = a-1", "# text = Ann ran", "Ann", "ran", ""),
        *("So", "#", ""),
        *("# sent_id = a-3", "Rome", "fell", ""),
    ]
    tag_file(tagger, tmp_path / "out.txt", tmp_path / "again.txt")
    assert (tmp_path / "again.txt").read_bytes() == (tmp_path / "out.txt").read_bytes()


def test_ids_pass_between_columns_and_jsonl(tagger, write, tmp_path):
    tag_file(tagger, write("in.txt", COLUMNS), tmp_path / "out.jsonl")
    rows = read_jsonl(tmp_path / "out.jsonl")
    assert [row.get("id") for row in rows] == ["a-1", None, "a-3"]
    assert "# text = Ann ran" in rows[0]["comments"]

    rows = write("in.jsonl", '{"id": "b\\n7", "tokens": ["Ann", "ran"]}\n')
    tag_file(tagger, rows, tmp_path / "out.txt")
    assert without_tags(tmp_path / "out.txt") == ["# sent_id = b 7", "Ann", "ran", ""]


def test_a_table_of_mentions_names_their_sentences(tagger, write, tmp_path):
    sentences = read_sentences(STORED / "corpus" / "test.txt")[:20]
    blocks = [f"# sent_id = {n}\n" + "\n".join(s.tokens) + "\n" for n, s in enumerate(sentences)]
    tag_file(tagger, write("in.txt", "\n".join(blocks)), tmp_path / "out.csv")
    mentions = read_csv(tmp_path / "out.csv")
    assert mentions
    for row in mentions:
        text = " ".join(sentences[int(row["sent_id"])].tokens)
        assert text[int(row["start"]) : int(row["end"])] == row["mention"]
