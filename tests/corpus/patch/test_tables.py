import csv
import gzip
import io
import random
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Font

from entaudit.errors import InputError

# In each, the second link's concept is OLD, and other cells say the same to mislead.
TEXTS = {
    "plain.csv": "id,mention,concept\n1,OLD,OLD\n2,OLD,@\n3,x,\n",
    "saved.csv": "\ufeffTitle\r\n\r\nID; Mention ;Concept;n\r\n1;a;NIL;007\r\n"
    ';;;\r\n2;"a;""b""\r\nc";@;1.0',
    "quoted.csv": '"id","mention","concept"\n"1","x","OLD"\n"2",",","@"\n',
    "padded.csv": 'id, mention, concept\n1, x, OLD\n2, "a, b", @\n',
    "bare.tsv": 'id\tmention\tconcept\n1\t"a\tOLD\n2\t"𝛽\t@\n',
    "rows.jsonl": '{"id":1,"mention":"a","concept":null}\n\n{}\n'
    '{ "id": 2, "mention": "\\u00e9", "x": {"concept": "OLD"}, "Concept" : "@", "n": 1.10 }',
    "array.json": '[{"id":1,"mention":"a","concept":"OLD"},{"id":2,"mention":"é","concept":"@"}]',
}


@pytest.mark.parametrize("name", TEXTS)
def test_only_the_concept_differs(tmp_path, patched, name):
    (tmp_path / name).write_bytes(TEXTS[name].replace("@", "OLD").encode())
    out = patched(tmp_path / name, [("2", "OLD", "NEW:1")])
    assert out.read_bytes() == TEXTS[name].replace("@", "NEW:1").encode()


def test_gzip_follows_the_name_of_the_copy(tmp_path, patched):
    corpus = tmp_path / "a.csv.gz"
    corpus.write_bytes(gzip.compress(b"id,mention,concept\n1,a,A\n"))
    assert gzip.decompress(patched(corpus, [("1", "A", "nil")]).read_bytes()).endswith(b"a,NIL\n")
    assert patched(corpus, [], "b.csv").read_bytes() == b"id,mention,concept\n1,a,A\n"


def test_other_column_names_and_encodings(tmp_path, patched):
    corpus, text = tmp_path / "a.csv", "id,span,concept,Entity ID\n1,é,A,{}\n"
    corpus.write_bytes(text.format("A").encode("cp1252"))
    options = {"columns": {"mention": "span", "concept": "Entity ID"}, "encoding": "cp1252"}
    out = patched(corpus, [("1", "A", "=ü")], **options)
    assert out.read_bytes() == text.format("'=ü").encode("cp1252")
    with pytest.raises(InputError, match="cp1252 cannot hold a replacement's 'β'"):
        patched(corpus, [("1", "A", "β")], **options)


def test_a_composite_replacement_survives_an_unquoted_pipe_table(tmp_path, patched, links_of):
    corpus = tmp_path / "a.csv"
    corpus.write_text('id|mention|concept\n1|"a|A\n2|b|A\n')
    out = patched(corpus, [("1", "A", "B|C"), ("2", "A", "D|E")])
    assert {link.mention: link.concept for link in links_of(out)} == {'"a': "B|C", "b": "D|E"}


@pytest.mark.parametrize("delimiter", ",;\t")
def test_random_tables_agree_with_the_csv_module(tmp_path, patched, delimiter):
    rng = random.Random(delimiter)

    def cell(alphabet):
        return "".join(rng.choices(alphabet, k=rng.randint(0, 4))) + rng.choice('x"')

    def as_text(rows):
        file = io.StringIO()
        csv.writer(file, delimiter=delimiter).writerows([["mention", "concept", "id"], *rows])
        return file.getvalue()

    rows = [[cell('a,;"\n é'), cell('a,;"'), str(n)] for n in range(300)]
    (tmp_path / "a.csv").write_bytes(as_text(rows).encode())
    changes = [(row[2], row[1], cell('b,;"')) for row in rng.sample(rows, 100)]
    for link_id, _, new in changes:
        rows[int(link_id)][1] = new
    with patched(tmp_path / "a.csv", changes).open(encoding="utf-8", newline="") as file:
        assert list(csv.reader(file, delimiter=delimiter))[1:] == rows


def test_a_json_number_stays_a_number(tmp_path, patched):
    corpus, row = tmp_path / "a.jsonl", '{{"id": {}, "mention": "a", "concept": {}}}\n'.format
    corpus.write_text(row(1, 10) + row(2, 10))
    out = patched(corpus, [("1", "10", "11"), ("2", "10", "011")])
    assert out.read_text() == row(1, 11) + row(2, '"011"')


def workbook(path):
    book = openpyxl.Workbook()
    book.active["A1"] = "Notes"
    sheet = book.create_sheet("links & more")
    for row in [[], [None, "id", "mention", "concept", "sum"], [None, 1, "a", "A", "=B3+1"]]:
        sheet.append(row)
    sheet.append([None, 2, "b", 3577])
    sheet["D3"].font = Font(bold=True)
    chart = BarChart()
    chart.add_data(Reference(sheet, 2, 3, 2, 4))
    sheet.add_chart(chart)
    book.save(path)
    return path


def test_a_workbook_keeps_its_styles_formulas_and_other_parts(tmp_path, patched):
    corpus = workbook(tmp_path / "a.xlsx")
    out = patched(corpus, [("1", "A", "=<B&>"), ("2", "3577", "007")])
    sheet = openpyxl.load_workbook(out)["links & more"]
    assert list(sheet.values)[2:] == [(None, 1, "a", "=<B&>", "=B3+1"), (None, 2, "b", "007", None)]
    assert (sheet["D3"].data_type, sheet["D3"].font.bold) == ("s", True)
    with zipfile.ZipFile(corpus) as old, zipfile.ZipFile(out) as new:
        differing = [name for name in old.namelist() if old.read(name) != new.read(name)]
    assert differing == ["xl/worksheets/sheet2.xml"]


def test_a_formula_is_not_overwritten(tmp_path, patched):
    corpus = tmp_path / "b.xlsx"
    with zipfile.ZipFile(workbook(tmp_path / "a.xlsx")) as old, zipfile.ZipFile(corpus, "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"<v>3577", b"<f>3576+1</f><v>3577"))
    with pytest.raises(InputError, match="cell D4 is a formula"):
        patched(corpus, [("2", "3577", "1")])


def test_parquet_keeps_its_order_types_and_metadata(tmp_path, patched):
    count = 150_000  # more than one of DuckDB's row groups
    columns = {
        "id": pa.array(range(count, 0, -1), pa.int32()),
        "mention": ["a"] * count,
        "Concept": pa.array(["A", None] * (count // 2)).dictionary_encode(),
        "scores": [[0.5]] * count,
    }
    table = pa.table(columns, metadata={"made by": 'it\'s "us"'})
    pq.write_table(table, tmp_path / "it's [a].parquet", row_group_size=40_000, compression="zstd")
    out = patched(tmp_path / "it's [a].parquet", [("2", "A", "B'"), (str(count), "A", "NIL")])
    copy, expected = pq.read_table(out), table.to_pydict()
    expected["Concept"][0], expected["Concept"][-2] = "NIL", "B'"
    assert copy.to_pydict() == expected
    assert copy.schema.equals(table.schema, check_metadata=False)
    assert copy.schema.metadata == table.schema.metadata
    assert pq.read_metadata(out).row_group(0).column(0).compression == "ZSTD"


def test_a_parquet_column_of_numbers_takes_only_numbers(tmp_path, patched):
    corpus = tmp_path / "a.parquet"
    pq.write_table(pa.table({"id": [1, 2], "mention": ["a", "b"], "concept": [10, 10]}), corpus)
    out = patched(corpus, [("1", "10", "11"), ("2", "10", "NIL")])
    assert pq.read_table(out)["concept"].to_pylist() == [11, None]
    for misfit in ("MESH:1", "011", "1.6"):
        with pytest.raises(InputError, match=f"cannot hold '{misfit}'"):
            patched(corpus, [("1", "10", misfit)])


def test_a_partitioned_data_set_keeps_its_partitions(tmp_path, patched):
    rows = {"id": [1, 2, 3], "mention": list("abc"), "concept": list("AAA"), "label": list("xyz")}
    pq.write_to_dataset(pa.table(rows), tmp_path / "links", partition_cols=["label"])
    out = patched(tmp_path / "links", [("2", "A", "B")])
    assert pq.read_table(out).sort_by("id").to_pydict() == rows | {"concept": list("ABA")}
    assert sorted(path.name for path in out.iterdir()) == ["label=x", "label=y", "label=z"]
