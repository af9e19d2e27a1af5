"""Workbooks as other programs write them, read as openpyxl reads them."""

import zipfile
from datetime import datetime, time, timedelta

import openpyxl
import pytest
from openpyxl.utils.escape import unescape

from entaudit.errors import InputError
from entaudit.files.cells import cell_text
from entaudit.files.notes_sheet import add_notes_sheet
from entaudit.files.table_reader import read_rows
from entaudit.files.table_writer import write_rows
from entaudit.files.xlsx_editor import copy_with_cells
from entaudit.files.xlsx_reader import sheet_tops

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
STRINGS = """<Override PartName="/xl/sharedStrings.xml" ContentType="application/vnd.openxmlformats\
-officedocument.spreadsheetml.sharedStrings+xml"/></Types>"""


def handwritten(path, rows, strings=""):
    openpyxl.Workbook().save(path)
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    parts["[Content_Types].xml"] = parts["[Content_Types].xml"].replace("</Types>", STRINGS)
    parts["xl/sharedStrings.xml"] = f'<sst xmlns="{MAIN}">{strings}</sst>'
    parts["xl/worksheets/sheet1.xml"] = f"""<worksheet xmlns="{MAIN}"><dimension ref="A1"/>
        <sheetData>{rows}</sheetData></worksheet>"""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return path


def by_openpyxl(path):
    with path.open("rb") as file:
        sheet = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets[0]
        sheet.reset_dimensions()
        return [[unescape(cell_text(value)) for value in row] for row in sheet.values]


def test_every_kind_of_cell_over_many_pieces_of_the_file(tmp_path):
    strings = """<si><r><t>E. </t></r><r><rPr><i/></rPr><t>coli</t></r></si><si><t/></si>
        <si><t>東京</t><rPh sb="0" eb="2"><t>トウキョウ</t></rPh></si><si><t>a_x000D_b</t></si>"""
    strings += "".join(f"<si><t>word {n}</t></si>" for n in range(900))
    rows = """<row r="2"><c r="B2" t="s"><v>903</v></c><c t="s"><v>0</v></c><c r="F2"/></row>
        <row><c><v>100000000000000001</v></c><c><v>2.50</v></c><c><v>3E2</v></c><c><v/></c>
        <c t="b"><v>0</v></c><c t="e"><v>#N/A</v></c><c t="str"><f>A1</f><v>kept</v></c>
        <c><f>1+1</f></c><c t="d"><v>2020-01-02T03:04:05</v></c>
        <c t="inlineStr"><is><r><t>a</t></r><r><t xml:space="preserve"> b</t></r></is></c></row>"""
    rows += "".join(f'<row r="{9 + n}"><c t="s"><v>{n}</v></c></row>' for n in range(900))
    path = handwritten(tmp_path / "a.xlsx", rows, strings)
    ((_, found),) = sheet_tops(path, 1000)
    assert found == by_openpyxl(path)
    assert (len(found), found[1]) == (908, ["", "word 899", "E. coli", "", "", ""])


def test_dates_and_times(tmp_path):
    book = openpyxl.Workbook()
    book.active.append([datetime(2020, 9, 2), time(3, 4), timedelta(hours=30), 44_000])
    book.save(tmp_path / "a.xlsx")
    expected = ["2020-09-02 00:00:00", "03:04:00", "1 day, 6:00:00", "44000"]
    assert sheet_tops(tmp_path / "a.xlsx", 9) == [("Sheet", [expected])]


@pytest.mark.parametrize(
    ("rows", "problem"),
    [
        ('<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>', "this row has 16384"),
        ('<row r="999999999"><c><v>1</v></c></row>', "more rows than"),
        ('<row><c t="s"><v>7</v></c></row>', "not a readable"),
        ("<row><c>", "not a readable"),
        (" " * (12 << 22), "unpacks to too much"),
    ],
    ids=["corners", "beyond", "no such string", "cut", "bomb"],
)
def test_damage_is_refused(tmp_path, rows, problem):
    header = '<row><c t="s"><v>0</v></c></row>'
    path = handwritten(tmp_path / "a.xlsx", header + rows, "<si><t>mention</t></si>")
    with pytest.raises(InputError, match=problem):
        list(read_rows(path, ["mention"]))


def test_a_sheet_of_notes_leaves_the_table_as_it_was(tmp_path):
    def table():
        sheet = openpyxl.load_workbook(path)["rows"]
        cells = [(cell.value, cell.style) for row in sheet for cell in row]
        return cells, sheet.row_dimensions[2].height, repr(sheet.data_validations)

    path, row = tmp_path / "a.xlsx", {"text": "</sheetData> &\n<b>", "start": 3, "verdict": None}
    write_rows(path, list(row), [row], {"verdict": ["correct", "wrong"]})
    before = table()
    add_notes_sheet(path, "guidelines", ["=Be kind"])
    assert table() == before
    assert before[0][3:] == [(row["text"], "text"), (3, "figure"), (None, "text")]
    assert sheet_tops(path, 9)[1] == ("guidelines", [["=Be kind"]])


def test_a_strict_workbook_is_read_and_edited(tmp_path):
    rows = """<row r="1"><c r="A1" t="s"><v>0</v></c><c r="B1" t="inlineStr"><is><t>day</t></is></c>
        </row><row r="2"><c r="A2" t="s"><v>1</v></c><c r="B2" t="d"><v>2020-01-02</v></c></row>"""
    usual = handwritten(tmp_path / "a.xlsx", rows, "<si><t>id</t></si><si><r><t>X:1</t></r></si>")
    strict = tmp_path / "strict.xlsx"
    with zipfile.ZipFile(usual) as archive, zipfile.ZipFile(strict, "w") as copy:
        for name in archive.namelist():
            content = archive.read(name).decode()
            for part in "spreadsheetml/2006/main", "officeDocument/2006/relationships":
                content = content.replace(
                    f"http://schemas.openxmlformats.org/{part}",
                    f"http://purl.oclc.org/ooxml/{part.replace('/2006', '')}",
                )
            copy.writestr(name, content.replace("<workbook ", '<workbook conformance="strict" '))
    assert sheet_tops(strict, 9) == [("Sheet", [["id", "day"], ["X:1", "2020-01-02"]])]
    copy_with_cells(strict, tmp_path / "edited.xlsx", "Sheet", 0, {2: "X:2"})
    assert [row.cells["id"] for row in read_rows(tmp_path / "edited.xlsx", ["id"])] == ["X:2"]
