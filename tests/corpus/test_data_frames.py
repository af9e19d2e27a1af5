"""One data frame is one corpus, however it was saved."""

import pandas as pd
import pytest

from entaudit.corpus.memory import from_table
from entaudit.errors import EntauditError
from tests.corpus.corpora import highlighted, read, write

SAVERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
}


def saved(frame, folder, way, documents=None):
    if way == "memory":
        return read(from_table(frame, None if documents is None else pd.read_csv(documents)))
    SAVERS[way](frame, folder / f"links.{way}")
    return read(folder / f"links.{way}", documents=documents or ())


def test_whole_numbers_that_pandas_made_floats(tmp_path):
    texts = write(tmp_path / "texts.csv", "doc_id,text\n7,mice and men\n")
    frame = pd.DataFrame(
        {
            "id": [1, 2, None],
            "doc_id": [7, 7, None],
            "start": [0, 9, None],
            "mention": ["mice", "men", "and"],
            "concept": [10090, 9606, None],
        }
    )
    hashes = set()
    for way in [*SAVERS, "memory"]:
        summary, links = saved(frame, tmp_path, way, texts)
        assert [(k.link_id, k.doc_id, highlighted(k)) for k in links] == [
            ("2", "7", ["men"]),
            ("1", "7", ["mice"]),
        ]
        assert links[0].concept == "9606"
        hashes.add(summary.hash)
    assert len(hashes) == 1


def test_decimals_among_others_are_not_floats(tmp_path):
    rows = "doc_id,mention,concept\n7.0,diabetes,250.0\n7.1,hypertension,401.9\n"
    summary, links = read(write(tmp_path / "a.csv", rows))
    assert [(link.doc_id, link.concept) for link in links] == [("7.0", "250.0"), ("7.1", "401.9")]
    assert read(write(tmp_path / "b.csv", rows.replace("250.0", "250")))[0].hash != summary.hash


@pytest.mark.parametrize("way", [*SAVERS, "memory", "arrays"])
def test_a_list_of_ids_is_a_link_a_composite_or_nothing(tmp_path, way):
    concepts = [["X:1"], ["X:2", "Crohn's"], ["CUI-less"], [], None, ["a/é"]]
    frame = pd.DataFrame({"mention": list("abcdef"), "concept": concepts})
    if way == "arrays":  # what pandas makes of Parquet's lists
        frame.to_parquet(tmp_path / "lists")
        frame, way = pd.read_parquet(tmp_path / "lists"), "csv"
        assert saved(frame, tmp_path, "memory")[0].hash == saved(frame, tmp_path, way)[0].hash
    summary, links = saved(frame, tmp_path, way)
    assert [link.concept for link in links] == ["X:1", "X:2|Crohn's", "a/é"]
    assert summary.unlinked == 3


@pytest.mark.parametrize("way", ["csv", "parquet", "memory"])
def test_bytes_are_their_text(tmp_path, way):
    mentions = ["Crohn's", "Sjögren", "b'x'"]
    frame = pd.DataFrame({"mention": [m.encode() for m in mentions], "concept": [b"X:1"] * 3})
    _, links = saved(frame.assign(note=["b'day'", "a", "b"]), tmp_path, way)
    assert {(k.mention, k.concept, k.extra["note"]) for k in links} == {
        ("Crohn's", "X:1", "b'day'"),
        ("Sjögren", "X:1", "a"),
        ("b'x'", "X:1", "b"),
    }


@pytest.mark.parametrize("way", ["csv", "parquet", "memory"])
@pytest.mark.parametrize(("column", "number"), [("concept", 2**53 + 1), ("doc_id", 10**17 + 1)])
def test_a_float_that_has_lost_digits_is_refused(tmp_path, way, column, number):
    frame = pd.DataFrame({"mention": ["a", "b"], "concept": ["X", "Y"]})
    with pytest.raises(EntauditError, match="too large to keep all its digits"):
        saved(frame.assign(**{column: [number, None]}), tmp_path, way)
    _, links = saved(frame.assign(**{column: [2**53 - 1, None]}), tmp_path, "parquet")
    assert getattr(links[0], column) == str(2**53 - 1)


def test_a_float_that_has_kept_its_digits_is_read(tmp_path):
    frame = pd.DataFrame({"mention": ["a"], "concept": ["X"], "doc_id": [float(2**53 - 1)]})
    assert saved(frame, tmp_path, "csv")[1][0].doc_id == str(2**53 - 1)
    with pytest.raises(EntauditError, match="too large to keep all its digits"):
        saved(frame.assign(doc_id=pd.Series([2**24 + 1], dtype="float32")), tmp_path, "parquet")


def test_ids_that_a_spreadsheet_shortened_are_pointed_out(tmp_path, cli):
    path = write(tmp_path / "a.csv", 'mention;concept\na;1.2345E+017\nb;"4,5E+16"\nc;A+B\nd;1E5\n')
    summary, _ = read(path)
    assert (summary.links, summary.rounded) == (4, 2)
    assert "2 links: an id is in scientific notation" in cli("inspect", path).out


@pytest.mark.parametrize("way", ["csv", "parquet"])
def test_spans_with_spaces_or_dashes(tmp_path, way):
    frame = pd.DataFrame(
        {"spans": ["0-3", "13-17, 4-8", "4 8;13 17", None], "concept": list("WXYZ")}
    )
    frame = frame.assign(mention=["Gut", "lung pain", "lung pain", "and"], text="Gut lung and pain")
    _, links = saved(frame, tmp_path, way)
    fragments = ["lung", "pain"]
    assert [highlighted(link) for link in links] == [["and"], ["Gut"], fragments, fragments]
    with pytest.raises(EntauditError, match="spans must be written"):
        saved(frame.assign(spans="0-3-5"), tmp_path, way)


def test_partitions_come_only_from_below_the_path_given(tmp_path):
    run = tmp_path / "label=silver" / "concept=X"
    path = run / "seed=1" / "links.parquet"
    path.parent.mkdir(parents=True)
    pd.DataFrame({"mention": ["a"], "concept": ["Y"], "label": ["Gene"]}).to_parquet(path)
    for given, extra in (
        (path, {}),
        (path.parent, {}),
        (run, {"seed": "1"}),
        (tmp_path, {"seed": "1"}),
    ):
        _, (link,) = read(given)
        assert (link.label, link.concept, link.extra) == ("Gene", "Y", extra)


def test_a_null_partition_is_no_concept(tmp_path):
    frame = pd.DataFrame({"mention": ["a", "b"], "concept": ["X:1/2", None]})
    frame.to_parquet(tmp_path / "links", partition_cols=["concept"])
    summary, (link,) = read(tmp_path / "links")
    assert (link.concept, summary.markers) == ("X:1/2", {"": 1})


def test_negated_sssom_mappings_are_left_out(tmp_path):
    rows = [
        "#license: CC0",
        "subject_label\tpredicate_modifier\tobject_id",
        "a\t\tX:1",
        "b\tNot\tX:2",
    ]
    path = write(tmp_path / "a.sssom.tsv", "\n".join([*rows, "c\t\tsssom:NoTermFound"]))
    summary, (link,) = read(path, columns={"mention": "subject_label", "concept": "object_id"})
    assert (link.concept, summary.unlinked, list(summary.ignored.values())) == ("X:1", 1, [1])
